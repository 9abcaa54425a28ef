//! Telling apart entities that have the same handle.
//!
//! After a restore, the handles that were given out since the snapshot are given out again, perhaps to quite different
//! entities. So each restore begins a new *timeline*, and an entity is known by its handle together with the timeline
//! in which it was spawned. That is noted when a snapshot first sees it, so spawning pays nothing.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use smallvec::SmallVec;

use crate::entity::{Entity, EntityBlock};
use crate::util::bits::{Ones, grow_with_copies};

/// Unique in the process, until the counter wraps round after four billion restores.
#[derive(Clone, Copy, PartialEq)]
struct TimelineId(u32);

impl Default for TimelineId {
    fn default() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// The timelines in which the entities of one block were spawned, each with their slots. Usually there is one.
#[derive(Default)]
pub(super) struct BlockBirths(SmallVec<[(TimelineId, u64); 1]>);

impl BlockBirths {
    fn of(&self, offset: usize) -> Option<TimelineId> {
        let (timeline, _) = self.0.iter().find(|(_, slots)| slots >> offset & 1 == 1)?;
        Some(*timeline)
    }

    pub fn bytes(&self) -> usize {
        usize::from(self.0.spilled()) * self.0.capacity() * size_of::<(TimelineId, u64)>()
    }
}

/// The timeline of each entity that a snapshot has seen.
#[derive(Default)]
pub(super) struct Births {
    present: TimelineId,
    /// For each index, the raw generation that it had when it was last seen alive, and that entity's timeline.
    seen: Vec<(u32, TimelineId)>,
}

buffers!(Births { seen });

/// No living entity has an even raw generation.
const UNSEEN: (u32, TimelineId) = (0, TimelineId(0));

/// The living entities of a block, each with its offset.
fn entities(block: &EntityBlock) -> impl Iterator<Item = (usize, Entity)> {
    Ones(block.alive).filter_map(|offset| Some((offset, block.entity(offset)?)))
}

impl Births {
    fn of(&self, entity: Entity) -> Option<TimelineId> {
        let &(generation, timeline) = self.seen.get(entity.key())?;
        (generation == entity.raw_generation()).then_some(timeline)
    }

    fn set(&mut self, entity: Entity, timeline: TimelineId) {
        grow_with_copies(&mut self.seen, entity.key() + 1, UNSEEN);
        self.seen[entity.key()] = (entity.raw_generation(), timeline);
    }

    /// Fills `births` for a block that has just been copied.
    pub fn record(&mut self, block: &EntityBlock, births: &mut BlockBirths) {
        births.0.clear();
        for (offset, entity) in entities(block) {
            let timeline = self.of(entity).unwrap_or(self.present);
            self.set(entity, timeline);
            match births.0.iter_mut().find(|(known, _)| *known == timeline) {
                Some((_, slots)) => *slots |= 1 << offset,
                None => births.0.push((timeline, 1 << offset)),
            }
        }
    }

    /// Whether a living entity is the very one that the copy of a block has at `offset`.
    pub fn is_same(
        &self,
        entity: Entity,
        block: &EntityBlock,
        births: &BlockBirths,
        offset: usize,
    ) -> bool {
        block.entity(offset) == Some(entity) && self.of(entity) == births.of(offset)
    }

    /// Takes on the entities of a block that is restored.
    pub fn restore(&mut self, block: &EntityBlock, births: &BlockBirths) {
        for &index in &block.indices {
            if let Some(seen) = self.seen.get_mut(index as usize) {
                *seen = UNSEEN;
            }
        }
        for (offset, entity) in entities(block) {
            if let Some(timeline) = births.of(offset) {
                self.set(entity, timeline);
            }
        }
    }

    pub fn begin_timeline(&mut self) {
        self.present = TimelineId::default();
    }
}
