//! What a save says, whatever its form. The binary form follows these declarations, so changing one
//! means a new format version.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::handles::Label;
use crate::progress::SavedProgress;

pub(super) struct Document<V> {
    /// Only the save of a whole world has this.
    pub layout: Option<Vec<Block>>,
    /// Sections name entities by their positions here.
    pub entities: Vec<Label>,
    pub sections: Vec<Section<V>>,
    pub progress: Vec<SavedProgress>,
}

/// 64 slots of a world.
#[derive(Serialize, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub(super) struct Block {
    pub kind: u64,
    /// That of each slot's next entity, or [`RETIRED`].
    pub generations: Vec<u32>,
}

pub(super) const RETIRED: u32 = 1 << 31;

/// The values of one type in one role.
#[derive(Serialize, Deserialize)]
pub(super) struct Section<V> {
    pub id: String,
    pub version: u32,
    pub role: Role,
    pub values: V,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Role {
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
pub(super) struct Owners(Vec<(u32, u32)>);

impl Owners {
    /// One past the last position.
    pub fn end(&self) -> u64 {
        self.0.iter().fold(0, |end, &(skipped, taken)| {
            end.saturating_add(u64::from(skipped) + u64::from(taken))
        })
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let runs = self.0.iter().scan(0, |end, &(skipped, taken)| {
            let start = *end + skipped as usize;
            *end = start + taken as usize;
            Some(start..*end)
        });
        runs.flatten()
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
pub(super) struct Encoded<'s> {
    /// Where the section begins.
    pub offset: usize,
    pub payload: Payload<'s>,
}

pub(super) enum Payload<'s> {
    Binary(&'s [u8]),
    Text(Vec<&'s str>),
}
