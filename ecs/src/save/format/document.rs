//! What a save says, whatever its form. The binary form follows these declarations, so changing one means a new
//! format.

use serde::{Deserialize, Serialize};

use super::extras::Extras;
use super::owners::Owners;
use crate::codec::handles::Label;
use crate::codec::reader::Payload;
use crate::codec::table::SavedType;
use crate::component::AnyValue;
use crate::progress::SavedProgress;

/// A save, with values that are [`LiveValues`] before it is written and [`EncodedValues`] once it is parsed.
pub(crate) struct Document<V> {
    pub format: u32,
    /// Only the save of a whole world has a layout.
    pub layout: Option<Vec<SavedBlock>>,
    /// Sections name entities by their positions here.
    pub entities: Vec<Label>,
    pub sections: Vec<Section<V>>,
    /// Each key is without its number, which is in `order`.
    pub progress: Vec<SavedProgress>,
    pub extras: Extras,
}

/// Values that are still in their world.
pub(crate) struct LiveValues<'w> {
    pub of_type: SavedType,
    pub values: Vec<&'w AnyValue>,
}

/// Values that are still in their file.
pub(crate) struct EncodedValues<'s> {
    /// Where the section begins.
    pub offset: usize,
    pub payload: Payload<'s>,
}

/// 64 slots of a world.
#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename = "Block", deny_unknown_fields)]
pub(crate) struct SavedBlock {
    pub kind: u64,
    /// The generation of the next entity with each index, or [`RETIRED`].
    pub generations: Vec<u32>,
}

/// The generation of an index that no entity will have again.
pub(crate) const RETIRED: u32 = 1 << 31;

/// The values of one type in one role.
#[derive(Serialize, Deserialize)]
pub(crate) struct Section<V> {
    pub id: String,
    pub version: u32,
    pub role: Role,
    pub values: V,
}

/// What the values of a section are in the world.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Role {
    Components(Owners),
    Resource,
    /// The source and the target of each link.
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
            Self::Components(owners) => owners.runs().map(|run| run.len()).sum(),
            Self::Resource => 1,
            Self::Links(links) => links.len(),
            Self::Events { count, .. } => *count as usize,
        }
    }
}
