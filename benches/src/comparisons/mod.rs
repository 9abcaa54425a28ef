//! Workloads for which the baseline is one peer, plain memory, or aspect-ecs itself.

mod costs;
mod games;
mod hierarchies;
mod mixed;
mod observers;
mod prefabs;
mod regrouping;
pub mod rollback;
mod saving;
pub mod scripting;
mod shapes;
mod styles;
mod threads;
mod tracking;
pub mod variant;

use std::rc::Rc;

use crate::measure::Contender;
use variant::Variant;

pub struct Comparison {
    pub name: String,
    pub what: String,

    /// The contenders do the same work, so their checksums must be equal.
    pub agrees: bool,
    /// The first is measured against the fastest of the rest.
    pub contenders: Box<dyn Fn() -> Vec<Contender>>,
}

impl Comparison {
    fn new<const N: usize>(
        name: &str,
        what: &str,

        contenders: impl Fn() -> [Contender; N] + 'static,
    ) -> Self {
        Self {
            name: name.to_owned(),
            what: what.to_owned(),
            agrees: true,
            contenders: Box::new(move || contenders().into()),
        }
    }

    fn of_unlike_worlds(self) -> Self {
        Self {
            agrees: false,
            ..self
        }
    }
}

/// One world of a whole game. Our styles are measured in one race with the peers.
pub struct WholeGame {
    /// The name of the game, which has several worlds.
    pub game: &'static str,
    pub world: &'static str,
    pub what: &'static str,
    pub ours: Rc<dyn Fn(Variant) -> Contender>,
    pub peers: Box<dyn Fn() -> [Contender; 3]>,
}

pub fn whole_games() -> Vec<WholeGame> {
    let mut all = games::all();
    all.extend(mixed::all());
    all
}

pub fn all() -> Vec<Comparison> {
    [
        threads::all(),
        regrouping::all(),
        hierarchies::all(),
        prefabs::all(),
        observers::all(),
        scripting::all(),
        styles::all(),
        tracking::all(),
        rollback::all(),
        saving::all(),
        costs::all(),
        shapes::all(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
