//! Commands, events, states, copies and prefab files do what they say, or fail aloud.

/// Declares saved components, each after its id.
macro_rules! saved {
    ($($id:literal $item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[component(save = $id)]
        $item
    )*};
}

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod copies;
mod costs;
mod diary;
mod events;
mod links;
mod order;
mod prefab_files;
mod required;
mod sleeping;
mod states;

use common::assert_mentions;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

type Outcome = Result<(), ecs::Error>;

saved! {
    "health" #[derive(Default)] struct Health(i32);
    "score" struct Score(u32);
}
