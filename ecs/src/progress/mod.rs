//! What a world remembers for systems: how far each has counted, and what each has yet to see.
//!
//! This decides what systems do next, so it lives in the world, where snapshots and saves hold it.
//! They know a memo by its key, which is the same whenever the same pipelines are built.

pub(crate) mod keys;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use crate::component::{ChangeFlag, ComponentId};
use crate::entity::Entity;
use crate::selection::Group;
use crate::util::bits::BitSet;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// `number` counts towards a paced system's next run.
    RunRate,
    /// `slots` have gained the mark since they were last cleared.
    Changes(ComponentId, ChangeFlag),
    /// As `ChangeFlags` with `Changed`, for a cache, which snapshots and saves leave out. `number` is zero
    /// while the cache must start afresh.
    Cache(ComponentId),
    /// `number` is the position of the next event to read.
    Events(ComponentId),
    /// `entities` have been collected, and `number` is zero while more are.
    Collection,
}

impl Role {
    pub(crate) fn is_kept(self) -> bool {
        !matches!(self, Self::Cache(_))
    }
}

#[derive(Default)]
pub(crate) struct SystemProgress {
    pub number: u64,
    pub slots: BitSet,
    pub entities: Group,
}

/// Saves contain the names of these fields.
///
/// A memo in a snapshot or a save. Its size follows from its content, whatever the world's size.
#[derive(Clone, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub(crate) struct SavedProgress {
    pub key: String,
    pub number: u64,
    /// Blocks, each with some of its slots.
    pub slots: Vec<(u32, u64)>,
    pub entities: Vec<Entity>,
}

impl SavedProgress {
    fn fill_from(&mut self, entry: &Entry) {
        self.key.clone_from(&entry.key);
        self.number = entry.memo.number;
        self.slots.clear();
        self.slots.extend(
            entry
                .memo
                .slots
                .words()
                .map(|(block, slots)| (block as u32, slots)),
        );
        self.entities.clear();
        self.entities.extend(&entry.memo.entities);
    }

    pub(crate) fn fill(&self, memo: &mut SystemProgress) {
        memo.number = self.number;
        memo.slots.clear();
        self.slots
            .iter()
            .for_each(|&(block, slots)| memo.slots.insert_bits(block as usize, slots));
        memo.entities.clear();
        memo.entities.extend(self.entities.iter().copied());
    }
}

/// Finds a memo in its own world, and nothing in any other or once the place is reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ProgressId {
    position: usize,
    serial: u64,
}

/// Keeps a memo in use.
#[derive(Debug)]
pub(crate) struct ProgressHandle {
    pub id: ProgressId,
    token: Arc<()>,
}

impl ProgressHandle {
    pub fn has_outlived_its_world(&self) -> bool {
        Arc::weak_count(&self.token) == 0
    }
}

pub(crate) struct Entry {
    pub key: String,
    pub role: Role,
    pub memo: SystemProgress,
    serial: u64,
    token: Weak<()>,
}

impl Entry {
    fn is_leased(&self) -> bool {
        self.token.strong_count() > 0
    }
}

#[derive(Default)]
pub(crate) struct ProgressTable {
    entries: Vec<Entry>,
    /// Restored or loaded for systems that have not been built yet.
    pub(crate) unclaimed: Vec<SavedProgress>,
}

impl ProgressTable {
    /// A memo under `name`, or a numbered variant if that is in use. Says whether it is a new one.
    pub(crate) fn claim(&mut self, name: &str, role: Role) -> (ProgressHandle, bool) {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let (mut key, mut number) = (name.to_owned(), 1);
        while self.leased().any(|entry| entry.key == key) {
            number += 1;
            key = keys::numbered(name, number);
        }
        let inherited = self
            .unclaimed
            .iter()
            .position(|kept| kept.key == key && role.is_kept());
        let mut memo = SystemProgress::default();
        if let Some(at) = inherited {
            self.unclaimed.remove(at).fill(&mut memo);
        }
        let token = Arc::new(());
        let entry = Entry {
            key,
            role,
            memo,
            serial: NEXT_SERIAL.fetch_add(1, Relaxed),
            token: Arc::downgrade(&token),
        };
        let vacant = self.entries.iter().position(|entry| !entry.is_leased());
        let id = ProgressId {
            position: vacant.unwrap_or(self.entries.len()),
            serial: entry.serial,
        };
        match vacant {
            Some(at) => self.entries[at] = entry,
            None => self.entries.push(entry),
        }
        (ProgressHandle { id, token }, inherited.is_none())
    }

    #[inline]
    pub fn get(&self, id: ProgressId) -> Option<&SystemProgress> {
        let entry = self.entries.get(id.position)?;
        (entry.serial == id.serial).then_some(&entry.memo)
    }

    #[inline]
    pub fn get_mut(&mut self, id: ProgressId) -> Option<&mut SystemProgress> {
        let entry = self.entries.get_mut(id.position)?;
        (entry.serial == id.serial).then_some(&mut entry.memo)
    }

    pub fn is_leased(&self, id: ProgressId) -> bool {
        self.get(id).is_some() && self.entries[id.position].is_leased()
    }

    pub(crate) fn leased(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_leased())
    }

    pub(crate) fn leased_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries.iter_mut().filter(|entry| entry.is_leased())
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &SystemProgress> {
        self.leased()
            .filter(move |entry| entry.role == role)
            .map(|entry| &entry.memo)
    }

    /// Fills `kept` with the memos of the wanted roles, reusing its buffers.
    pub fn capture(&self, kept: &mut Vec<SavedProgress>, is_wanted: impl Fn(Role) -> bool) {
        let entries = || {
            self.leased()
                .filter(|entry| entry.role.is_kept() && is_wanted(entry.role))
        };
        kept.resize_with(entries().count(), SavedProgress::default);
        kept.iter_mut()
            .zip(entries())
            .for_each(|(kept, entry)| kept.fill_from(entry));
        kept.extend_from_slice(&self.unclaimed);
    }

    /// Once the game runs, the systems that are still missing are gone for good.
    #[inline]
    pub fn forget_unclaimed(&mut self) {
        if !self.unclaimed.is_empty() {
            self.unclaimed.clear();
        }
    }
}
