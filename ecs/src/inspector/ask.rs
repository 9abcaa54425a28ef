//! What the page can ask for.

use serde::Deserialize;

use super::edits::Edit;
use super::listing::Listing;
use super::timeline::TimelineMoment;
use super::types::{ComponentKey, UnresolvedAddress};
use crate::entity::Entity;
use crate::pipeline::Advance;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(super) enum Ask {
    /// The timeline, the latest edit, and the world's types and prefabs.
    Overview,
    Entities(Listing),
    Entity {
        entity: Entity,
    },
    Resources,
    Pipeline,
    Memory,
    /// A value of this type for a person to start from.
    Template {
        key: ComponentKey,
    },
    /// The number at `path` inside a value, over time.
    Plot {
        #[serde(flatten)]
        address: UnresolvedAddress,
        path: Vec<String>,
    },
    /// The systems that wrote a value, or could have.
    Writers(UnresolvedAddress),
    Pause,
    Advance {
        by: Advance,
    },
    /// Shows another kept moment in the world.
    Scrub(TimelineMoment),
    Undo,
    #[serde(untagged)]
    Edit {
        #[serde(flatten)]
        edit: Edit,
        /// The kinds of warning that the person has agreed to.
        #[serde(default)]
        accepted: Vec<String>,
        /// The edits of one drag share this number, and are undone together.
        gesture: Option<u64>,
    },
}
