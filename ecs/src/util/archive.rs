//! Copies of a table's pages at several moments, which share the pages that are equal.
//!
//! A frame lists a region for every 64 pages, and a region lists its pages. Both count their users, and are
//! copied only when a frame that shares them has to differ. What is freed keeps its buffers for the next use.

use super::bits::{BLOCK, Ones, all_indices, grow};
use super::buffers::Buffers;
use super::version::{Stamp, Version};

/// The id that stands for no region or no page. It is past the end of every list, so `get` finds nothing for it.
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
    /// A function that gives, for a region, a bit for each page that may have anything.
    pub occupied: Occupied,
    /// A function that gives the [`Stamp`] of a page.
    pub stamp: Stamps,
}

/// A table in which each of the first `pages` pages may have something.
pub(crate) fn dense<Stamps>(
    pages: usize,
    stamp: Stamps,
) -> LiveTable<impl Fn(usize) -> u64 + Copy, Stamps> {
    let occupied = move |region: usize| {
        let pages_left = pages.saturating_sub(region * BLOCK);
        if pages_left >= BLOCK {
            !0
        } else {
            (1 << pages_left) - 1
        }
    };
    LiveTable {
        pages,
        occupied,
        stamp,
    }
}

/// 64 neighbouring pages of a frame.
#[derive(Clone, Copy)]
struct Region {
    /// The id of each page, or [`NONE`].
    pages: [u32; BLOCK],
    /// A bit for each of `pages` that is not [`NONE`].
    occupied: u64,
    /// How many frames list the region.
    users: u32,
}

/// What the directory knows about the copy of one page.
#[derive(Clone, Copy, Default)]
struct ArchivedPage {
    stamp: Stamp,
    /// How many regions list the page.
    users: u32,
}

const EMPTY: Region = Region {
    pages: [NONE; BLOCK],
    occupied: 0,
    users: 0,
};

/// An archive without the content of its pages. It is not generic, so this code is compiled once.
#[derive(Default)]
struct Directory {
    /// For each frame, the ids of its regions.
    frames: Vec<Vec<u32>>,
    regions: Vec<Region>,
    pages: Vec<ArchivedPage>,
    free_regions: Vec<u32>,
    free_pages: Vec<u32>,
}

impl Directory {
    #[inline]
    fn region(&self, frame: usize, region: usize) -> &Region {
        self.frames
            .get(frame)
            .and_then(|ids| ids.get(region))
            .and_then(|&id| self.regions.get(id as usize))
            .unwrap_or(&EMPTY)
    }

    #[inline]
    fn stamp(&self, page: u32) -> Stamp {
        self.pages
            .get(page as usize)
            .map_or(Stamp::default(), |page| page.stamp)
    }

    /// Makes `frame` equal to `base`.
    fn share(&mut self, frame: usize, base: usize) {
        grow(&mut self.frames, frame.max(base) + 1, Vec::new);
        if frame == base {
            return;
        }
        let mut regions = std::mem::take(&mut self.frames[frame]);
        // Free from the last to the first, so that the pages are reused in their old order, which suits prefetching.
        for &id in regions.iter().rev() {
            self.release_region(id);
        }
        regions.clone_from(&self.frames[base]);
        for &id in regions.iter().filter(|&&id| id != NONE) {
            self.regions[id as usize].users += 1;
        }
        self.frames[frame] = regions;
    }

    /// Takes one user from a region, and frees it if that was the last.
    fn release_region(&mut self, id: u32) {
        let Some(region) = self.regions.get_mut(id as usize) else {
            return;
        };
        region.users -= 1;
        if region.users == 0 {
            let pages = region.pages;
            for &page in pages.iter().rev() {
                self.release_page(page);
            }
            self.free_regions.push(id);
        }
    }

    /// Takes one user from a page, and frees it if that was the last.
    #[inline]
    fn release_page(&mut self, id: u32) {
        let Some(page) = self.pages.get_mut(id as usize) else {
            return;
        };
        page.users -= 1;
        if page.users == 0 {
            self.free_pages.push(id);
        }
    }

    /// Gives the frame a copy of the region that no other frame uses, and returns its id.
    fn own_region(&mut self, frame: usize, region: usize) -> usize {
        grow(&mut self.frames[frame], region + 1, || NONE);
        let old = self.frames[frame][region];
        let copy = *self.region(frame, region);
        if copy.users == 1 {
            return old as usize;
        }
        for at in Ones(copy.occupied) {
            let page = copy.pages[at] as usize;
            self.pages[page].users += 1;
        }
        self.release_region(old);
        let id = self.free_regions.pop().unwrap_or(self.regions.len() as u32);
        grow(&mut self.regions, id as usize + 1, || EMPTY);
        self.regions[id as usize] = Region { users: 1, ..copy };
        self.frames[frame][region] = id;
        id as usize
    }

    /// Takes a page out of an owned region. If `is_wanted`, a page that no other region uses takes its place, and
    /// the result is that page's id.
    fn replace_page(&mut self, region: usize, at: usize, is_wanted: bool) -> Option<usize> {
        let old = std::mem::replace(&mut self.regions[region].pages[at], NONE);
        self.release_page(old);
        self.regions[region].occupied &= !(1 << at);
        if !is_wanted {
            return None;
        }
        let id = self.free_pages.pop().unwrap_or(self.pages.len() as u32);
        grow(&mut self.pages, id as usize + 1, Default::default);
        self.pages[id as usize] = ArchivedPage {
            stamp: Stamp::whole(Version::NONE),
            users: 1,
        };
        self.regions[region].pages[at] = id;
        self.regions[region].occupied |= 1 << at;
        Some(id as usize)
    }
}

buffers!(Directory { frames, regions, pages, free_regions, free_pages } each { frames });

/// The frames of one table. `P` holds the copy of one page. A frame that was never recorded is empty.
#[derive(Default)]
pub(crate) struct Archive<P> {
    directory: Directory,
    /// The content of each page, by its id in the directory.
    copies: Vec<P>,
}

impl<P: Default> Archive<P> {
    /// How many regions the frame and a table of `pages` pages span.
    pub fn regions(&self, frame: usize, pages: usize) -> usize {
        let recorded = self.directory.frames.get(frame).map_or(0, Vec::len);
        recorded.max(pages.div_ceil(BLOCK))
    }

    /// No page of the frame is at this position or past it.
    pub fn end(&self, frame: usize) -> usize {
        for region in (0..self.regions(frame, 0)).rev() {
            let occupied = self.directory.region(frame, region).occupied;
            if let Some(last) = occupied.checked_ilog2() {
                return region * BLOCK + last as usize + 1;
            }
        }
        0
    }

    /// The pages of a region in which the frame differs from the live table.
    #[inline]
    pub fn differences(
        &self,
        frame: usize,
        region: usize,
        live: &LiveTable<impl Fn(usize) -> u64, impl Fn(usize) -> Stamp>,
    ) -> u64 {
        let held = self.directory.region(frame, region);
        let occupied = (live.occupied)(region);
        // The pages that only the frame has differ in any case.
        let mut differences = held.occupied & !occupied;
        for at in Ones(occupied) {
            let live_stamp = (live.stamp)(region * BLOCK + at);
            let held_stamp = self.directory.stamp(held.pages[at]);
            differences |= u64::from(live_stamp != held_stamp) << at;
        }
        differences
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
            let owned = self.directory.own_region(frame, region);
            let occupied = (live.occupied)(region);
            for at in Ones(differences) {
                let page = region * BLOCK + at;
                let stamp = if occupied >> at & 1 == 1 {
                    (live.stamp)(page)
                } else {
                    Stamp::default()
                };
                if let Some(id) = self.directory.replace_page(owned, at, stamp.bits != 0) {
                    grow(&mut self.copies, id + 1, P::default);
                    copy(page, &mut self.copies[id]);
                    // Set the stamp last, so that a copy which has panicked is equal to no page.
                    self.directory.pages[id].stamp = stamp;
                }
            }
        }
    }

    /// The stamp and the copy of a page, if the frame has it.
    #[inline]
    pub fn get(&self, frame: usize, page: usize) -> Option<(Stamp, &P)> {
        let id = self.directory.region(frame, page / BLOCK).pages[page % BLOCK];
        let copy = self.copies.get(id as usize)?;
        Some((self.directory.stamp(id), copy))
    }

    /// The pages that a frame has, in ascending order.
    pub fn pages(&self, frame: usize) -> impl Iterator<Item = (usize, Stamp, &P)> {
        let regions = 0..self.regions(frame, 0);
        let with_pages = move |region| (region, self.directory.region(frame, region).occupied);
        all_indices(regions.map(with_pages)).filter_map(move |page| {
            let (stamp, copy) = self.get(frame, page)?;
            Some((page, stamp, copy))
        })
    }

    /// The bytes that the archive holds. `own` gives the bytes that a copy has on the heap.
    pub fn bytes(&self, own: impl Fn(&P) -> usize) -> usize {
        self.directory.bytes() + self.copies.bytes() + self.copies.iter().map(own).sum::<usize>()
    }
}

/// Returns a frame's entry in a plain list, which grows as needed. This is for data that is copied whole into each
/// frame rather than shared in pages.
pub(crate) fn frame_mut<T: Default>(frames: &mut Vec<T>, frame: usize) -> &mut T {
    if frames.len() <= frame {
        frames.resize_with(frame + 1, T::default);
    }
    &mut frames[frame]
}
