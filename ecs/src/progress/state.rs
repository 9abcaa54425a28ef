//! The kinds of progress, and the one form in which all of them are saved.

use crate::component::{ChangeFlag, ComponentId};
use crate::entity::Entity;
use crate::selection::Group;
use crate::util::bits::BitSet;
use crate::util::buffers::Buffers;
use std::sync::Arc;
use std::time::Duration;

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
    /// The reader is a cache such as an index. It is not saved, and a restore is a change to it.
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

/// An event type, and the position of the next event to read.
#[derive(Clone)]
pub(crate) struct EventCursor(pub ComponentId, pub u64);

/// What a collector has gathered for one mask.
#[derive(Clone, Default)]
pub(crate) struct Collection {
    pub entities: Group,
    /// Disabled entities that were updated. They are gathered once they are enabled.
    pub postponed: Group,
    pub is_stopped: bool,
    /// The transient components that the mask asks for.
    pub transients: Vec<ComponentId>,
}

impl Collection {
    /// Stopping clears it too.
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
}

/// One of the kinds of [`SystemProgress`].
pub(crate) trait ProgressKind: Clone {
    fn erase(self) -> SystemProgress;
    fn of(progress: &SystemProgress) -> Option<&Self>;
    fn of_mut(progress: &mut SystemProgress) -> Option<&mut Self>;
}

macro_rules! system_progress {
    ($($Variant:ident($Kind:ty)),*) => {
        /// One thing that a world remembers for one system.
        #[allow(clippy::large_enum_variant, reason = "there is one for each reader, and a box would be one more look-up")]
        pub(crate) enum SystemProgress { $($Variant($Kind)),* }

        $(impl ProgressKind for $Kind {
            fn erase(self) -> SystemProgress {
                SystemProgress::$Variant(self)
            }

            #[inline]
            fn of(progress: &SystemProgress) -> Option<&Self> {
                if let SystemProgress::$Variant(state) = progress { Some(state) } else { None }
            }

            #[inline]
            fn of_mut(progress: &mut SystemProgress) -> Option<&mut Self> {
                if let SystemProgress::$Variant(state) = progress { Some(state) } else { None }
            }
        })*
    };
}

system_progress! {
    Runs(RunCounter), Changes(UnseenChanges), Resource(UnseenResourceChange), Events(EventCursor), Collected(Collection)
}

/// Progress in a snapshot or a save. Its size follows from its content, whatever the world's size.
///
/// Saves contain the names of these fields. A kind leaves those that it has no use for empty.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub(crate) struct SavedProgress {
    pub key: String,
    /// See [`Owner::system`](super::Owner::system). Format 1 has none.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "String::is_empty"))]
    pub system: String,
    /// Orders those that have the same key. In a file, it is the number at the end of the key.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub order: u64,
    /// In a snapshot, that of the entry which this was taken from. Otherwise zero.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub serial: u64,
    pub number: u64,
    /// Blocks, each with some of its slots.
    pub slots: Vec<(u32, u64)>,
    pub entities: Vec<Entity>,
}

#[cfg(feature = "serde")]
impl SavedProgress {
    /// Keeps only the slots that are in a set, which gives those of each block.
    pub fn keep_slots(&mut self, set: impl Fn(usize) -> u64) {
        self.slots.retain_mut(|(block, slots)| {
            *slots &= set(*block as usize);
            *slots != 0
        });
    }
}

impl SystemProgress {
    pub fn is_saved(&self) -> bool {
        !matches!(self, Self::Changes(changes) if changes.is_cache)
    }

    /// Overwrites the number, slots and entities of `saved`, and reuses its buffers.
    pub(super) fn save(&self, saved: &mut SavedProgress) {
        saved.number = 0;
        saved.slots.clear();
        saved.entities.clear();
        match self {
            Self::Runs(RunCounter { count: number, .. }) | Self::Events(EventCursor(_, number)) => {
                saved.number = *number
            }
            Self::Resource(UnseenResourceChange(_, is_unseen)) => {
                saved.number = (*is_unseen).into()
            }
            Self::Changes(changes) => {
                let narrow = |(block, slots)| (block as u32, slots);
                saved.slots.extend(changes.slots.words().map(narrow));
            }
            Self::Collected(collection) => {
                // The postponed entities come last, and the number's upper bits count them.
                saved.number =
                    u64::from(collection.is_stopped) | (collection.postponed.len() as u64) << 1;
                saved
                    .entities
                    .extend(collection.entities.iter().chain(&collection.postponed));
            }
        }
    }

    pub fn load(&mut self, saved: &SavedProgress) {
        match self {
            Self::Runs(RunCounter { count: number, .. }) | Self::Events(EventCursor(_, number)) => {
                *number = saved.number
            }
            Self::Resource(UnseenResourceChange(_, is_unseen)) => *is_unseen = saved.number != 0,
            Self::Changes(changes) => {
                changes.slots.clear();
                for &(block, slots) in &saved.slots {
                    changes.slots.insert_bits(block as usize, slots);
                }
            }
            Self::Collected(collection) => {
                let postponed = (saved.number >> 1).min(saved.entities.len() as u64) as usize;
                let (gathered, postponed) =
                    saved.entities.split_at(saved.entities.len() - postponed);
                collection.is_stopped = saved.number & 1 != 0;
                collection.clear();
                collection.entities.extend(gathered.iter().copied());
                collection.postponed.extend(postponed.iter().copied());
            }
        }
    }
}

impl Buffers for SystemProgress {
    fn bytes(&self) -> usize {
        match self {
            Self::Changes(changes) => changes.slots.bytes(),
            Self::Collected(collection) => {
                collection.entities.bytes() + collection.postponed.bytes()
            }
            Self::Runs(_) | Self::Resource(_) | Self::Events(_) => 0,
        }
    }

    fn shrink_to_fit(&mut self) {
        match self {
            Self::Changes(changes) => changes.slots.shrink_to_fit(),
            Self::Collected(held) => {
                held.entities = held.entities.iter().collect();
                held.postponed = held.postponed.iter().collect();
            }
            Self::Runs(_) | Self::Resource(_) | Self::Events(_) => {}
        }
    }
}
