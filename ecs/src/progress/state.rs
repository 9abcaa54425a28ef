//! The kinds of progress, and the one form in which all of them are saved.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::mark::Mark;
use crate::component::{ChangeFlag, ComponentId};
use crate::entity::Entity;
use crate::selection::Group;
use crate::util::bits::BitSet;
use crate::util::buffers::Buffers;

/// Counts towards the next run: frames for `every`, and nanoseconds for `fixed_step`.
#[derive(Clone, Default)]
pub(crate) struct RunCounter {
    pub count: u64,
    /// For `fixed_step`, the name of the system or group and the length of its step.
    pub step: Option<(Arc<str>, Duration)>,
}

/// The slots whose component has been given `flag` since their reader last looked.
#[derive(Clone)]
pub(crate) struct UnseenChanges {
    pub id: ComponentId,
    pub flag: ChangeFlag,
    pub slots: BitSet,
    /// Whether the reader is a cache, such as an index. Such a reader is not saved, and sees a restore as a change.
    pub is_cache: bool,
}

impl UnseenChanges {
    pub fn new(id: ComponentId, flag: ChangeFlag, is_cache: bool) -> Self {
        Self {
            id,
            flag,
            slots: BitSet::new(),
            is_cache,
        }
    }
}

/// A resource type, and whether it has changed since its reader last looked.
#[derive(Clone)]
pub(crate) struct UnseenResourceChange(pub ComponentId, pub bool);

/// How far a system has read the events of one type.
#[derive(Clone)]
pub(crate) struct EventCursor {
    pub id: ComponentId,
    /// The position of the next event that it is to get.
    pub next: u64,
    /// If the type has a lifetime, the end of the queue at the start of each of the reader's latest frames.
    pub frame_starts: VecDeque<u64>,
    /// For a view, whether `next` has been set.
    pub has_begun: bool,
}

impl EventCursor {
    pub fn new(id: ComponentId) -> Self {
        Self {
            id,
            next: 0,
            frame_starts: VecDeque::new(),
            has_begun: false,
        }
    }

    /// Has a view start afresh, without having missed anything.
    pub fn begin_at(&mut self, position: u64) {
        self.next = position;
        self.frame_starts.clear();
        self.has_begun = true;
    }

    /// The events before this position have outlived their lifetime for this reader.
    pub fn first_unexpired(&self) -> u64 {
        let lifetime = self.id.info().vtable.event_lifetime;
        let start = lifetime.and_then(|frames| self.frame_starts.iter().nth_back(frames as usize));
        start.copied().unwrap_or(0)
    }
}

/// What a collector has gathered for one mask.
#[derive(Clone, Default)]
pub(crate) struct CollectedEntities {
    pub entities: Group,
    /// Disabled entities that were updated. They are gathered once they are enabled.
    pub postponed: Group,
    pub is_stopped: bool,
    /// The transient components that the mask asks for.
    pub transients: Vec<ComponentId>,
}

impl CollectedEntities {
    /// Stops or resumes gathering. Stopping also forgets what has been gathered.
    pub fn set_stopped(&mut self, is_stopped: bool) {
        self.is_stopped = is_stopped;
        if is_stopped {
            self.clear();
        }
    }

    pub fn clear(&mut self) {
        self.entities.clear();
        self.postponed.clear();
    }

    /// The lowest bit of the number says whether the collector is stopped. The other bits count the postponed
    /// entities, which come last.
    pub(super) fn save(&self, saved: &mut SavedProgress) {
        let postponed_count = self.postponed.len() as u64;
        saved.number = postponed_count << 1 | u64::from(self.is_stopped);
        saved.entities.clear();
        saved
            .entities
            .extend(self.entities.iter().chain(&self.postponed));
    }

    pub(super) fn load(&mut self, saved: &SavedProgress) {
        // A damaged file may count more postponed entities than it lists.
        let total = saved.entities.len();
        let postponed_count = (saved.number >> 1).min(total as u64) as usize;
        let (gathered, postponed) = saved.entities.split_at(total - postponed_count);
        self.is_stopped = saved.number & 1 != 0;
        self.clear();
        self.entities.extend(gathered.iter().copied());
        self.postponed.extend(postponed.iter().copied());
    }
}

/// One of the kinds of [`SystemProgress`].
pub(crate) trait ProgressKind: Clone {
    fn erase(self) -> SystemProgress;
    fn of(progress: &SystemProgress) -> Option<&Self>;
    fn of_mut(progress: &mut SystemProgress) -> Option<&mut Self>;
}

/// One thing that a world remembers for one system.
#[allow(
    clippy::large_enum_variant,
    reason = "there is one for each reader, and a box would be one more look-up"
)]
pub(crate) enum SystemProgress {
    Runs(RunCounter),
    Changes(UnseenChanges),
    Resource(UnseenResourceChange),
    Events(EventCursor),
    Collected(CollectedEntities),
    /// `noticed` is the number that the mark had when its entry last looked.
    Mark {
        mark: Mark,
        noticed: u8,
    },
}

/// Implements [`ProgressKind`] for the type that a variant holds.
macro_rules! progress_kind {
    ($Variant:ident, $Kind:ty) => {
        impl ProgressKind for $Kind {
            fn erase(self) -> SystemProgress {
                SystemProgress::$Variant(self)
            }

            #[inline]
            fn of(progress: &SystemProgress) -> Option<&Self> {
                match progress {
                    SystemProgress::$Variant(state) => Some(state),
                    _ => None,
                }
            }

            #[inline]
            fn of_mut(progress: &mut SystemProgress) -> Option<&mut Self> {
                match progress {
                    SystemProgress::$Variant(state) => Some(state),
                    _ => None,
                }
            }
        }
    };
}

progress_kind!(Runs, RunCounter);
progress_kind!(Changes, UnseenChanges);
progress_kind!(Resource, UnseenResourceChange);
progress_kind!(Events, EventCursor);
progress_kind!(Collected, CollectedEntities);

/// Progress in a snapshot or a save. Its size follows from its content, whatever the world's size.
///
/// Saves contain the names of these fields. A kind leaves those that it has no use for empty.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub(crate) struct SavedProgress {
    pub key: String,
    /// See [`Owner::system`](super::Owner::system). It is empty in a save of format 1.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "String::is_empty"))]
    pub system: String,
    /// Orders the entries that have the same key. In a file, it is the number at the end of the key.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub order: u64,
    /// In a snapshot, the serial of the entry that this was taken from. In progress that is read from a file, zero.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub serial: u64,
    /// A count, a position or some flags, depending on the kind.
    pub number: u64,
    /// Blocks, each with some of its slots.
    pub slots: Vec<(u32, u64)>,
    pub entities: Vec<Entity>,
    /// See [`EventCursor::frame_starts`].
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub ages: Vec<u64>,
}

buffers!(SavedProgress {
    slots,
    entities,
    ages
});

impl SavedProgress {
    pub(super) fn set_slots(&mut self, set: &BitSet) {
        self.slots.clear();
        let words = set.words().map(|(block, slots)| (block as u32, slots));
        self.slots.extend(words);
    }

    pub(super) fn add_slots_to(&self, set: &mut BitSet) {
        for &(block, slots) in &self.slots {
            set.insert_bits(block as usize, slots);
        }
    }

    /// Keeps only the slots that are in a set. `set` gives the set's slots in a block.
    #[cfg(feature = "serde")]
    pub fn keep_slots(&mut self, set: impl Fn(usize) -> u64) {
        self.slots.retain_mut(|(block, slots)| {
            *slots &= set(*block as usize);
            *slots != 0
        });
    }
}

impl SystemProgress {
    /// Whether snapshots and saves hold this progress.
    pub fn is_saved(&self) -> bool {
        !matches!(self, Self::Changes(changes) if changes.is_cache)
    }

    /// Overwrites the content of `saved`, and reuses its buffers.
    pub(super) fn save(&self, saved: &mut SavedProgress) {
        saved.number = 0;
        saved.slots.clear();
        saved.entities.clear();
        saved.ages.clear();
        match self {
            Self::Runs(counter) => saved.number = counter.count,
            Self::Events(cursor) => {
                saved.number = cursor.next;
                saved.ages.extend(&cursor.frame_starts);
            }
            Self::Resource(UnseenResourceChange(_, is_unseen)) => {
                saved.number = u64::from(*is_unseen);
            }
            Self::Changes(changes) => saved.set_slots(&changes.slots),
            Self::Collected(collected) => collected.save(saved),
            Self::Mark { mark, .. } => saved.number = mark.get().into(),
        }
    }

    /// Undoes [`save`](Self::save).
    pub fn load(&mut self, saved: &SavedProgress) {
        match self {
            Self::Runs(counter) => counter.count = saved.number,
            Self::Events(cursor) => {
                cursor.next = saved.number;
                cursor.frame_starts.clear();
                cursor.frame_starts.extend(&saved.ages);
            }
            Self::Resource(UnseenResourceChange(_, is_unseen)) => *is_unseen = saved.number != 0,
            Self::Changes(changes) => {
                changes.slots.clear();
                saved.add_slots_to(&mut changes.slots);
            }
            Self::Collected(collected) => collected.load(saved),
            Self::Mark { mark, noticed } => {
                *noticed = u8::try_from(saved.number).unwrap_or(0);
                mark.set(*noticed);
            }
        }
    }
}

impl Buffers for SystemProgress {
    fn bytes(&self) -> usize {
        match self {
            Self::Changes(changes) => changes.slots.bytes(),
            Self::Collected(collected) => collected.entities.bytes() + collected.postponed.bytes(),
            Self::Runs(_) | Self::Resource(_) | Self::Events(_) | Self::Mark { .. } => 0,
        }
    }

    fn shrink_to_fit(&mut self) {
        match self {
            Self::Changes(changes) => changes.slots.shrink_to_fit(),
            Self::Collected(collected) => {
                collected.entities = collected.entities.iter().collect();
                collected.postponed = collected.postponed.iter().collect();
            }
            Self::Runs(_) | Self::Resource(_) | Self::Events(_) | Self::Mark { .. } => {}
        }
    }
}
