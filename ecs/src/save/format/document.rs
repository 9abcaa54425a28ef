//! What a save says, whatever its form. The binary form follows these declarations, so changing one
//! means a new format version.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::codec::handles::Label;
use crate::codec::value::Payload;
use crate::progress::SavedProgress;

pub(crate) struct Document<V> {
    /// Only the save of a whole world has this.
    pub layout: Option<Vec<Block>>,
    /// Sections name entities by their positions here.
    pub entities: Vec<Label>,
    pub sections: Vec<Section<V>>,
    /// Each key is without its number, which is in `order`.
    pub progress: Vec<SavedProgress>,
    pub extras: Extras,
}

/// What format 2 added. In a file each is optional, so that later formats can add more.
#[derive(Default)]
pub(crate) struct Extras {
    /// The entities that had a transient component.
    pub spared: Owners,
    /// Each slot that has another's index, with that index.
    pub moved: Vec<(u32, u32)>,
    /// The entities that the next flush may move, as blocks with their slots.
    pub recent: Vec<(u32, u64)>,
    /// A pipeline had been initialised on the world.
    pub is_started: bool,
    /// The number that the game has given the save.
    pub game_version: Option<u32>,
    /// The types whose values were left out for lack of `save`.
    pub left_out: Vec<String>,
    /// For each event type with a lifetime, the end of its queue at the start of each recent frame.
    pub event_ages: BTreeMap<String, Vec<u64>>,
    /// The id of a component, with that of each saved one that it required.
    pub requires: Vec<[String; 2]>,
    /// In binary, one for each section.
    pub names: Vec<Names>,
    /// In text, the ids under `versions`, each with its version and its offset.
    pub versioned: Vec<(String, u32, usize)>,
}

/// The names of fields and variants that a binary section's values had. Their bytes have only
/// positions.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Names {
    pub met: Vec<Name>,
    /// All the variants of each enum that was met.
    pub enums: Vec<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Name {
    /// The first of the section's values that has it.
    pub value: u32,
    /// A hash of the way from that value to the struct or enum.
    pub path: u64,
    pub is_variant: bool,
    pub position: u32,
    pub name: String,
}

/// 64 slots of a world.
#[derive(Serialize, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct Block {
    pub kind: u64,
    /// That of each slot's next entity, or [`RETIRED`].
    pub generations: Vec<u32>,
}

pub(crate) const RETIRED: u32 = 1 << 31;

/// The values of one type in one role.
#[derive(Serialize, Deserialize)]
pub(crate) struct Section<V> {
    pub id: String,
    pub version: u32,
    pub role: Role,
    pub values: V,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Role {
    Components(Owners),
    Resource,
    /// The source and the target of each.
    Links(Vec<[u32; 2]>),
    Events {
        first: u64,
        read_by_all: u64,
        count: u32,
    },
}

impl Role {
    /// How many values there are.
    pub fn count(&self) -> usize {
        match self {
            Self::Components(owners) => owners.0.iter().map(|&(_, taken)| taken as usize).sum(),
            Self::Resource => 1,
            Self::Links(links) => links.len(),
            Self::Events { count, .. } => *count as usize,
        }
    }
}

/// Ascending positions: how many entities to skip, how many to take, and so on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Owners(Vec<(u32, u32)>);

impl Owners {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
    /// One past the last position.
    pub fn end(&self) -> u64 {
        self.0.iter().fold(0, |end, &(skipped, taken)| {
            end.saturating_add(u64::from(skipped) + u64::from(taken))
        })
    }

    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().scan(0, |end, &(skipped, taken)| {
            let start = *end + skipped as usize;
            *end = start + taken as usize;
            Some(start..*end)
        })
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.runs().flatten()
    }
}

/// Joins ascending ranges of positions.
impl FromIterator<Range<usize>> for Owners {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let (mut runs, mut end) = (Vec::<(u32, u32)>::new(), 0);
        for range in ranges {
            match runs.last_mut() {
                Some((_, taken)) if range.start == end => *taken += range.len() as u32,
                _ => runs.push(((range.start - end) as u32, range.len() as u32)),
            }
            end = range.end;
        }
        Self(runs)
    }
}

/// Values that are still in their file.
pub(crate) struct Encoded<'s> {
    /// Where the section begins.
    pub offset: usize,
    pub payload: Payload<'s>,
}
