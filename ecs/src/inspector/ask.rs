//! What the page can ask for.

use serde::Deserialize;

use super::editing::consent::Consent;
use super::editing::making::EditRequest;
use super::reading::types::{ComponentKey, UnresolvedAddress};
use super::showing::listing::Listing;
use super::time::timeline::TimelineMoment;
use crate::entity::Entity;
use crate::pipeline::Advance;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(super) enum Ask {
    /// Several questions that are answered in one poll, so that all the answers are of one moment.
    Together {
        asks: Vec<Ask>,
    },
    /// The timeline, the latest edit, the world's types and prefabs, and the titles of the panels.
    Overview,
    Entities(Listing),
    Entity {
        entity: Entity,
    },
    Resources,
    Definitions,
    Pipeline,
    Memory,
    Panel {
        title: String,
    },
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
        /// The value whose writers the page is showing.
        watched: Option<UnresolvedAddress>,
    },
    /// Shows another kept moment in the world.
    Scrub(TimelineMoment),
    Undo {
        version: Option<u64>,
        #[serde(default)]
        consent: Consent,
    },
    #[serde(untagged)]
    Edit(EditRequest),
}
