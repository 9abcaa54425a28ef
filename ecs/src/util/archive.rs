//! Copies of a table's pages at several moments, which share the pages that are equal.
//!
//! A frame lists a region for every 64 pages, and a region lists its pages. Both count their users, and are
//! copied only when a frame that shares them has to differ. What is freed keeps its buffers for the next use.

use super::bits::{BLOCK, Ones, all_indices, grow};
use super::version::{Stamp, Version};
use crate::util::buffers::Buffers;

const NONE: u32 = u32::MAX;

/// Which frame of an archive is overwritten.
#[derive(Clone, Copy)]
pub(crate) struct Recording {
    pub frame: usize,
    /// The frame that is most like the new content, and shares its pages with it. It may be `frame` itself.
    pub base: usize,
    /// The version for the pages that lack one.
    pub now: Version,
}

/// A table as it is now.
#[derive(Clone, Copy)]
pub(crate) struct LiveTable<Occupied, Stamps> {
    /// No page from this one on has anything.
    pub pages: usize,
    /// The pages of a region that may have anything.
    pub occupied: Occupied,
    pub stamp: Stamps,
}

/// A table in which each of the first `pages` pages may have something.
pub(crate) fn dense<Stamps>(
    pages: usize,
    stamp: Stamps,
) -> LiveTable<impl Fn(usize) -> u64 + Copy, Stamps> {
    let occupied = move |region: usize| match pages.saturating_sub(region * BLOCK) {
        BLOCK.. => !0,
        len => (1 << len) - 1,
    };
    LiveTable {
        pages,
        occupied,
        stamp,
    }
}

#[derive(Clone, Copy)]
struct Region {
    pages: [u32; BLOCK],
    occupied: u64,
    users: u32,
}

const EMPTY: Region = Region {
    pages: [NONE; BLOCK],
    occupied: 0,
    users: 0,
};

/// All of an archive but the content, so that this code is compiled once.
#[derive(Default)]
struct Directory {
    frames: Vec<Vec<u32>>,
    regions: Vec<Region>,
    /// Each with its number of users.
    pages: Vec<(Stamp, u32)>,
    free_regions: Vec<u32>,
    free_pages: Vec<u32>,
}

impl Directory {
    #[inline]
    fn region(&self, frame: usize, region: usize) -> &Region {
        let id = self
            .frames
            .get(frame)
            .and_then(|regions| regions.get(region));
        id.and_then(|&id| self.regions.get(id as usize))
            .unwrap_or(&EMPTY)
    }

    #[inline]
    fn stamp(&self, page: u32) -> Stamp {
        self.pages
            .get(page as usize)
            .map_or(Stamp::default(), |&(stamp, _)| stamp)
    }

    /// Makes `frame` equal to `base`.
    fn share(&mut self, frame: usize, base: usize) {
        grow(&mut self.frames, frame.max(base) + 1, Vec::new);
        if frame == base {
            return;
        }
        // Freed from the last to the first, the pages are reused in their old order, which suits prefetching.
        let mut regions = std::mem::take(&mut self.frames[frame]);
        regions.iter().rev().for_each(|&id| self.release_region(id));
        regions.clone_from(&self.frames[base]);
        for &id in regions.iter().filter(|&&id| id != NONE) {
            self.regions[id as usize].users += 1;
        }
        self.frames[frame] = regions;
    }

    fn release_region(&mut self, id: u32) {
        let Some(region) = self.regions.get_mut(id as usize) else {
            return;
        };
        region.users -= 1;
        if region.users == 0 {
            let pages = region.pages;
            pages.iter().rev().for_each(|&page| self.release_page(page));
            self.free_regions.push(id);
        }
    }

    #[inline]
    fn release_page(&mut self, id: u32) {
        if let Some((_, users)) = self.pages.get_mut(id as usize) {
            *users -= 1;
            if *users == 0 {
                self.free_pages.push(id);
            }
        }
    }

    /// Gives the frame a copy of the region that no other frame uses.
    fn own_region(&mut self, frame: usize, region: usize) -> usize {
        grow(&mut self.frames[frame], region + 1, || NONE);
        let (old, copy) = (self.frames[frame][region], *self.region(frame, region));
        if copy.users == 1 {
            return old as usize;
        }
        Ones(copy.occupied).for_each(|at| self.pages[copy.pages[at] as usize].1 += 1);
        self.release_region(old);
        let id = self.free_regions.pop().unwrap_or(self.regions.len() as u32);
        grow(&mut self.regions, id as usize + 1, || EMPTY);
        self.regions[id as usize] = Region { users: 1, ..copy };
        self.frames[frame][region] = id;
        id as usize
    }

    /// Takes a page out of an owned region. If `is_wanted`, one that no other region uses takes its place.
    fn replace_page(&mut self, region: usize, at: usize, is_wanted: bool) -> Option<usize> {
        let old = std::mem::replace(&mut self.regions[region].pages[at], NONE);
        self.release_page(old);
        self.regions[region].occupied &= !(1 << at);
        if !is_wanted {
            return None;
        }
        let id = self.free_pages.pop().unwrap_or(self.pages.len() as u32);
        grow(&mut self.pages, id as usize + 1, Default::default);
        self.pages[id as usize] = (Stamp::whole(Version::NONE), 1);
        self.regions[region].pages[at] = id;
        self.regions[region].occupied |= 1 << at;
        Some(id as usize)
    }
}

buffers!(Directory { frames, regions, pages, free_regions, free_pages } each { frames });

/// `P` holds the copy of one page. A frame that was never recorded is empty.
#[derive(Default)]
pub(crate) struct Archive<P> {
    directory: Directory,
    copies: Vec<P>,
}

impl<P: Default> Archive<P> {
    /// How many regions the frame and a table of `pages` pages span.
    pub fn regions(&self, frame: usize, pages: usize) -> usize {
        self.directory
            .frames
            .get(frame)
            .map_or(0, Vec::len)
            .max(pages.div_ceil(BLOCK))
    }

    /// No page of the frame is at this position or past it.
    pub fn end(&self, frame: usize) -> usize {
        let end = |region| {
            Some(
                region * BLOCK
                    + self
                        .directory
                        .region(frame, region)
                        .occupied
                        .checked_ilog2()? as usize
                    + 1,
            )
        };
        (0..self.regions(frame, 0)).rev().find_map(end).unwrap_or(0)
    }

    /// The pages of a region in which the frame differs from the live table.
    #[inline]
    pub fn differences(
        &self,
        frame: usize,
        region: usize,
        live: &LiveTable<impl Fn(usize) -> u64, impl Fn(usize) -> Stamp>,
    ) -> u64 {
        let (held, occupied) = (
            self.directory.region(frame, region),
            (live.occupied)(region),
        );
        Ones(occupied).fold(held.occupied & !occupied, |differences, at| {
            let differs = (live.stamp)(region * BLOCK + at) != self.directory.stamp(held.pages[at]);
            differences | u64::from(differs) << at
        })
    }

    /// Makes a frame equal to the live table. `copy` fills the copy of each page that differs from the base's.
    #[inline]
    pub fn record(
        &mut self,
        Recording { frame, base, .. }: Recording,
        live: &LiveTable<impl Fn(usize) -> u64, impl Fn(usize) -> Stamp>,
        mut copy: impl FnMut(usize, &mut P),
    ) {
        self.directory.share(frame, base);
        for region in 0..self.regions(frame, live.pages) {
            let differences = self.differences(frame, region, live);
            if differences == 0 {
                continue;
            }
            let (owned, occupied) = (
                self.directory.own_region(frame, region),
                (live.occupied)(region),
            );
            for at in Ones(differences) {
                let page = region * BLOCK + at;
                let stamp = if occupied >> at & 1 == 1 {
                    (live.stamp)(page)
                } else {
                    Stamp::default()
                };
                if let Some(id) = self.directory.replace_page(owned, at, stamp.bits != 0) {
                    grow(&mut self.copies, id + 1, P::default);
                    // The stamp comes last, so that a copy which has panicked is equal to no page.
                    copy(page, &mut self.copies[id]);
                    self.directory.pages[id].0 = stamp;
                }
            }
        }
    }

    #[inline]
    pub fn get(&self, frame: usize, page: usize) -> Option<(Stamp, &P)> {
        let id = self.directory.region(frame, page / BLOCK).pages[page % BLOCK];
        Some((self.directory.stamp(id), self.copies.get(id as usize)?))
    }

    /// The pages that a frame has, in ascending order.
    pub fn pages(&self, frame: usize) -> impl Iterator<Item = (usize, Stamp, &P)> {
        let pages = move |region| (region, self.directory.region(frame, region).occupied);
        all_indices((0..self.regions(frame, 0)).map(pages)).filter_map(move |page| {
            let (stamp, copy) = self.get(frame, page)?;
            Some((page, stamp, copy))
        })
    }

    /// `own` gives the bytes that a copy has on the heap.
    pub fn bytes(&self, own: impl Fn(&P) -> usize) -> usize {
        self.directory.bytes() + self.copies.bytes() + self.copies.iter().map(own).sum::<usize>()
    }
}

/// A frame's part of what is copied whole each time.
pub(crate) fn frame_mut<T: Default>(frames: &mut Vec<T>, frame: usize) -> &mut T {
    while frames.len() <= frame {
        frames.push(T::default());
    }
    &mut frames[frame]
}
