//! Copies of a graph, in pages of 64 links or lists.

use std::ops::Range;

use super::{EMPTY, GraphHeader, LinkGraph, LinkId, LinkList, LinkNode, TARGET, VACANT};
use crate::util::archive::{Archive, LiveTable, Recording, dense, frame_mut};
use crate::util::bits::{BLOCK, indices};
use crate::util::buffers::Buffers;
use crate::util::version::{Stamp, Version};

/// The copies of one graph in all frames.
#[derive(Default)]
pub(in crate::relation) struct GraphArchive {
    links: Archive<Vec<LinkNode>>,
    lists: Archive<Vec<[LinkList; 2]>>,
    /// For each frame, the header and the length of the table of links.
    headers: Vec<(GraphHeader, usize)>,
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

impl LinkGraph {
    /// How many pages the table of links has. The last may be short.
    pub fn link_pages(&self) -> usize {
        self.links.len().div_ceil(BLOCK)
    }

    /// The positions of a page's links.
    pub fn page(&self, page: usize) -> Range<usize> {
        let start = (page * BLOCK).min(self.links.len());
        let end = (start + BLOCK).min(self.links.len());
        start..end
    }

    /// The stamp of a page of links. A page that has no version is given `now`.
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
        let pages = self.lists.pages();
        LiveTable {
            pages,
            occupied: |region| self.lists.used_pages().word(region),
            stamp: move |page| Stamp::whole(self.list_versions.of(page, pages, now)),
        }
    }

    /// The link that comes before this one, in the list that fixes the order of all others.
    #[cfg(feature = "serde")]
    pub fn predecessor(&self, link: LinkId) -> Option<LinkId> {
        let side = if self.is_many_to_many() {
            super::ALL
        } else {
            TARGET
        };
        super::some_link(self.links[link as usize].previous[side])
    }

    pub(in crate::relation) fn record(&self, archive: &mut GraphArchive, recording: Recording) {
        *frame_mut(&mut archive.headers, recording.frame) = (self.header, self.links.len());

        let live_links = self.live_links(recording.now);
        archive.links.record(recording, &live_links, |page, copy| {
            copy.clear();
            copy.reserve_exact(BLOCK);
            copy.extend_from_slice(&self.links[self.page(page)]);
        });

        let live_lists = self.live_lists(recording.now);
        archive.lists.record(recording, &live_lists, |page, copy| {
            let lists = self.lists.page(page).expect("the page is in use");
            lists.as_slice().clone_into(copy);
        });
    }

    /// Makes the graph equal to a frame, and calls `on_restored` with each page of links that it overwrites. Returns
    /// the length of the table of links.
    pub(in crate::relation) fn restore(
        &mut self,
        archive: &GraphArchive,
        frame: usize,
        on_restored: &mut dyn FnMut(usize),
    ) -> usize {
        let GraphArchive {
            links,
            lists,
            headers,
        } = archive;
        let (header, len) = headers.get(frame).copied().unwrap_or_default();
        let now = Version::fresh();

        for region in 0..links.regions(frame, self.link_pages()) {
            let differences = links.differences(frame, region, &self.live_links(now));
            for page in indices(region, differences) {
                let Some((stamp, saved)) = links.get(frame, page) else {
                    self.restore_links(page, &[]);
                    continue;
                };
                self.restore_links(page, saved);
                self.link_versions.set(page, stamp.version);
                on_restored(page);
            }
        }
        self.links.truncate(len);
        self.link_versions.resize(self.link_pages());
        self.header = header;
        self.names.clear();

        for region in 0..lists.regions(frame, self.lists.pages()) {
            let differences = lists.differences(frame, region, &self.live_lists(now));
            for page in indices(region, differences) {
                match lists.get(frame, page) {
                    Some((stamp, saved)) => self.restore_lists(page, saved, stamp.version),
                    None => self.restore_lists(page, &[[EMPTY; 2]; BLOCK], Version::NONE),
                }
            }
        }
        len
    }

    /// Overwrites a page of links, and brings up to date what follows from them. Pages must come in ascending order,
    /// as links past the end of the table are appended.
    fn restore_links(&mut self, page: usize, saved: &[LinkNode]) {
        for offset in 0..BLOCK {
            let id = (page * BLOCK + offset) as LinkId;
            let old = self.links.get(id as usize).copied();
            let new = saved.get(offset).copied();
            if old == new {
                continue;
            }
            // The table of first targets is made again when it is next asked for.
            self.first_targets.take();
            if let Some(old) = old
                && old.rank != VACANT
            {
                self.order.note_change(old.ends);
                // An earlier page may have brought back a link with the same ends, whose entry must stay.
                if let Some(by_ends) = &mut self.by_ends
                    && by_ends.get(&old.ends) == Some(&id)
                {
                    by_ends.remove(&old.ends);
                }
            }
            let Some(new) = new else {
                continue;
            };
            if new.rank != VACANT {
                self.order.note_change(new.ends);
                if let Some(by_ends) = &mut self.by_ends {
                    by_ends.insert(new.ends, id);
                }
            }
            match self.links.get_mut(id as usize) {
                Some(link) => *link = new,
                None => self.links.push(new),
            }
        }
        self.link_versions.resize(self.link_pages());
    }

    /// Overwrites a page of lists, and brings the set of targets up to date.
    fn restore_lists(&mut self, page: usize, saved: &[[LinkList; 2]], version: Version) {
        let restored = self.lists.page_mut(page);
        restored.copy_from_slice(saved);
        let mut targets = 0;
        for lists in restored.iter().rev() {
            targets = targets << 1 | u64::from(lists[TARGET].len > 0);
        }
        self.targets.remove_bits(page, !0);
        self.targets.insert_bits(page, targets);
        self.list_versions.resize(self.lists.pages());
        self.list_versions.set(page, version);
    }
}
