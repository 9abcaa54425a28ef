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
        key: ComponentKey,
    },
    Plot {
        #[serde(flatten)]
        address: UnresolvedAddress,
        path: Vec<String>,
    },
    Writers(UnresolvedAddress),
    Pause,
    Advance {
        by: Advance,
    },
    Scrub(TimelineMoment),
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
