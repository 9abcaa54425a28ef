//! The server's state, as far as it has arrived.

use std::borrow::Cow;
use std::ops::Range;

use ecs::Error;

use super::parsing::{ParsedRecord, parse};
use super::staging::Staged;
use super::state::State;
use super::table::IdTable;
use crate::links::differing_links;
use crate::protocol::{KindId, Kinds};
use crate::wire::{Key, Reader, RecordKind};

/// Something that has changed: one kind of an entity or of the resources, or else whether there is such an entity.
pub type Mark = (Key, Option<KindId>);

/// How far a store has come. See [`UpdateHeader`](crate::wire::UpdateHeader).
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub tick: u64,
    pub released: u64,
    pub is_whole: bool,
    pub has_own: bool,
}

/// The records of an update, or one large record.
pub struct Batch<'a> {
    pub records: Cow<'a, [u8]>,
    pub tick: u64,
    /// `None` for a large record.
    pub progress: Option<Progress>,
}

#[derive(Default)]
pub struct Store {
    /// By [`Key::id`].
    stored: IdTable<(Key, State)>,
    /// What has changed since this list was last taken.
    pub marks: Vec<Mark>,
    memory: usize,
}

impl Store {
    #[inline]
    pub fn get(&self, key: Key) -> Option<&State> {
        let (own, state) = self.stored.get(key.id())?;
        (*own == key).then_some(state)
    }

    /// Applies all the records of a tick, or none. It gives the bytes that the values of each kind have taken.
    pub fn apply(
        &mut self,
        batch: &Batch<'_>,
        kinds: &Kinds,
        memory_limit: usize,
    ) -> Result<Vec<usize>, Error> {
        let tick = batch.tick;
        let most_records = if batch.progress.is_some() {
            usize::MAX
        } else {
            1
        };
        let mut parsed = parse(Reader(&batch.records), kinds, most_records)?;
        let mut olds = Vec::with_capacity(parsed.records.len());
        // This loop is short, so that the processor can wait for many entities' memory at once.
        parsed.records.retain(|record| {
            let old = self.stored.get(record.id).map(|(_, state)| state);
            // A large record travels apart, so it may have overtaken this one.
            let is_news = old.is_none_or(|old| old.tick < tick);
            olds.extend(is_news.then_some(old));
            is_news
        });
        let room = memory_limit.saturating_sub(self.memory);
        let staged = Staged::new(&parsed, &olds, kinds, room)?;

        self.memory = self.memory + staged.gained - staged.lost;
        self.marks.reserve(parsed.records.len());
        for (record, values) in parsed.records.into_iter().zip(&staged.records) {
            match record.kind {
                RecordKind::Delta => self.change(record, &staged, values.clone(), tick),
                RecordKind::Full => self.replace(record, &staged, values.clone(), tick),
                RecordKind::Gone => {
                    let old = self.stored.remove(record.id);
                    self.marks.extend(old.map(|(key, _)| (key, None)));
                }
            }
        }
        Ok(staged.wire_bytes)
    }

    #[inline]
    fn change(
        &mut self,
        record: ParsedRecord<'_>,
        staged: &Staged,
        values: Range<usize>,
        tick: u64,
    ) {
        let (key, state) = self
            .stored
            .get_mut(record.id)
            .expect("staging has found it");
        state.waited = (tick - state.tick).try_into().unwrap_or(u8::MAX);
        state.tick = tick;
        for (kind, value) in staged.values(values) {
            state.set(kind, value);
            self.marks.push((*key, Some(kind)));
        }
        if let Some(links) = record.links {
            let differing = differing_links(&state.links, &links);
            self.marks
                .extend(differing.map(|link| (*key, Some(link.kind))));
            state.links = links;
        }
    }

    fn replace(
        &mut self,
        record: ParsedRecord<'_>,
        staged: &Staged,
        values: Range<usize>,
        tick: u64,
    ) {
        let key = record.key;
        let mut state = State::default();
        state.tick = tick;
        state.links = record.links.unwrap_or_default();
        for (kind, value) in staged.values(values) {
            state.push(kind, value.expect("a full record removes nothing"));
        }
        match self.stored.get(record.id) {
            Some((own, old)) if *own == key => {
                let differing = old.differences(&state);
                self.marks.extend(differing.map(|kind| (key, Some(kind))));
            }
            old => {
                self.marks.extend(old.map(|&(own, _)| (own, None)));
                self.marks.push((key, None));
            }
        }
        self.stored.insert(record.id, (key, state));
    }
}
