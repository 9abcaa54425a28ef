//! Copies of a graph, in pages of 64 links or lists.

use std::ops::Range;

use super::{EMPTY, Graph, Header, Link, LinkId, List, TARGET, VACANT};
use crate::util::archive::{Archive, LiveTable, Recording, dense, frame_mut};
use crate::util::bits::{BLOCK, indices};
use crate::util::buffers::Buffers;
use crate::util::version::{Stamp, Version};

#[derive(Default)]
pub(in crate::relation) struct GraphArchive {
    links: Archive<Vec<Link>>,
    lists: Archive<Vec<[List; 2]>>,
    /// By frame, with the length of the table of links.
    headers: Vec<(Header, usize)>,
}

impl GraphArchive {
    pub fn has_links(&self, frame: usize) -> bool {
        self.headers
            .get(frame)
            .is_some_and(|(header, _)| header.len > 0)
    }
}

impl Buffers for GraphArchive {
    fn bytes(&self) -> usize {
        self.links.bytes(Buffers::bytes) + self.lists.bytes(Buffers::bytes) + self.headers.bytes()
    }
}

impl Graph {
    pub fn link_pages(&self) -> usize {
        self.links.len().div_ceil(BLOCK)
    }

    /// The positions of a page's links.
    pub fn page(&self, page: usize) -> Range<usize> {
        (page * BLOCK).min(self.links.len())..((page + 1) * BLOCK).min(self.links.len())
    }

    pub fn link_stamp(&self, page: usize, now: Version) -> Stamp {
        Stamp::whole(self.link_versions.of(page, self.link_pages(), now))
    }

    pub fn live_links(
        &self,
        now: Version,
    ) -> LiveTable<impl Fn(usize) -> u64, impl Fn(usize) -> Stamp> {
        dense(self.link_pages(), move |page| self.link_stamp(page, now))
    }

    fn live_lists(
        &self,
        now: Version,
    ) -> LiveTable<impl Fn(usize) -> u64, impl Fn(usize) -> Stamp> {
        let pages = self.lists.len() / BLOCK;
        dense(pages, move |page| {
            Stamp::whole(self.list_versions.of(page, pages, now))
        })
    }

    /// The link that comes before this one, in the list that fixes the order of all others.
    #[cfg(feature = "serde")]
    pub fn predecessor(&self, link: LinkId) -> Option<LinkId> {
        super::some(
            self.links[link as usize].previous[if self.by_ends.is_some() {
                super::ALL
            } else {
                TARGET
            }],
        )
    }

    pub(in crate::relation) fn record(&self, archive: &mut GraphArchive, recording: Recording) {
        *frame_mut(&mut archive.headers, recording.frame) = (self.header, self.links.len());
        archive
            .links
            .record(recording, &self.live_links(recording.now), |page, copy| {
                copy.clear();
                copy.reserve_exact(BLOCK);
                copy.extend_from_slice(&self.links[self.page(page)]);
            });
        archive
            .lists
            .record(recording, &self.live_lists(recording.now), |page, copy| {
                self.lists[page * BLOCK..][..BLOCK].clone_into(copy);
            });
    }

    /// Tells `restored` of each page of links that it overwrites. Returns the length of the table of links.
    pub(in crate::relation) fn restore(
        &mut self,
        archive: &GraphArchive,
        frame: usize,
        restored: &mut dyn FnMut(usize),
    ) -> usize {
        let ((header, len), now) = (
            archive.headers.get(frame).copied().unwrap_or_default(),
            Version::fresh(),
        );
        for region in 0..archive.links.regions(frame, self.link_pages()) {
            let differences = archive
                .links
                .differences(frame, region, &self.live_links(now));
            for page in indices(region, differences) {
                let saved = archive.links.get(frame, page);
                self.restore_links(page, saved.map_or(&[], |(_, links)| links));
                if let Some((stamp, _)) = saved {
                    self.link_versions.set(page, stamp.version);
                    restored(page);
                }
            }
        }
        self.links.truncate(len);
        self.link_versions.resize(self.link_pages());
        self.header = header;

        // The lists never get shorter, as the order of `parents_first` may remember any key.
        for region in 0..archive.lists.regions(frame, self.lists.len() / BLOCK) {
            let differences = archive
                .lists
                .differences(frame, region, &self.live_lists(now));
            for page in indices(region, differences) {
                let saved = archive.lists.get(frame, page);
                self.grow_lists(page + 1);
                let lists = &mut self.lists[page * BLOCK..][..BLOCK];
                lists.copy_from_slice(saved.map_or(&[[EMPTY; 2]; BLOCK], |(_, lists)| lists));
                let targets = lists.iter().rev().fold(0, |bits, lists| {
                    bits << 1 | u64::from(lists[TARGET].len > 0)
                });
                self.targets.remove_bits(page, !0);
                self.targets.insert_bits(page, targets);
                self.list_versions.set(
                    page,
                    saved.map_or(Version::NONE, |(stamp, _)| stamp.version),
                );
            }
        }
        len
    }

    /// Also brings up to date what follows from the links. Pages come in ascending order.
    fn restore_links(&mut self, page: usize, saved: &[Link]) {
        for at in 0..BLOCK {
            let id = (page * BLOCK + at) as LinkId;
            let (old, new) = (self.links.get(id as usize).copied(), saved.get(at).copied());
            if old == new {
                continue;
            }
            self.first_targets.take();
            if let Some(Link { ends, .. }) = old.filter(|link| link.rank != VACANT) {
                self.order.note_change(ends);
                // An earlier page may have brought back a link with the same ends.
                if let Some(by_ends) = self
                    .by_ends
                    .as_mut()
                    .filter(|by_ends| by_ends.get(&ends) == Some(&id))
                {
                    by_ends.remove(&ends);
                }
            }
            if let Some(Link { ends, .. }) = new.filter(|link| link.rank != VACANT) {
                self.order.note_change(ends);
                self.by_ends
                    .as_mut()
                    .map(|by_ends| by_ends.insert(ends, id));
            }
            match (old, new) {
                (Some(_), Some(new)) => self.links[id as usize] = new,
                _ => self.links.extend(new),
            }
        }
        self.link_versions.resize(self.link_pages());
    }
}
