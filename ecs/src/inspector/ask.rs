//! What the page can ask for.

use serde::Deserialize;

use super::edits::Edit;
use super::listing::Listing;
use super::timeline::Moment;
use super::types::{Address, Key};
use crate::entity::Entity;
use crate::pipeline::Advance;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(super) enum Ask {
    Overview,
    Entities(Listing),
    Entity {
        entity: Entity,
    },
    Resources,
    Pipeline,
    Memory,
    /// A value of this type to start from.
    Template {
        key: Key,
    },
    Plot {
        #[serde(flatten)]
        address: Address,
        path: Vec<String>,
    },
    Writers(Address),
    Pause,
    Advance {
        by: Advance,
    },
    Scrub(Moment),
    Undo,
    #[serde(untagged)]
    Edit {
        #[serde(flatten)]
        edit: Edit,
        /// The kinds of warning that the person has agreed to.
        #[serde(default)]
        accepted: Vec<String>,
        gesture: Option<u64>,
    },
}
