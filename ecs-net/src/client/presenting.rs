//! Choosing what the game's world shows: the predicted state of the client's own entities, and the server's of the rest.

use std::collections::BTreeMap;

use ecs::{Entity, Error};

use super::blend::Journey;
use super::delay::Progress;
use super::mirror::Mirror;
use super::prediction::{Player, Prediction};
use super::state::State;
use super::store::Store;
use crate::protocol::Kinds;
use crate::wire::Key;

/// An entity that has had to wait for its turn takes at most this many ticks to reach its new value.
const LONGEST_JOURNEY: u64 = 16;

/// The server's state that is on show.
pub struct Shown<'a> {
    pub store: &'a Store,
    pub progress: Progress,
    /// The server's tick that is on show. The store may be ahead of it, if an update was lost.
    pub tick: u64,
    /// The client's own tick.
    pub now: u64,
}

impl Shown<'_> {
    fn journey(&self, old_tick: u64, new_tick: u64) -> Journey {
        let mut ticks = 1 + self.progress.tick.saturating_sub(self.tick);
        // Under a tight budget, the next value will take about as long to come as this one has.
        if !self.progress.is_whole {
            ticks = ticks.max(new_tick.saturating_sub(old_tick));
        }
        let start = self.now - 1;
        let end = start + ticks.min(LONGEST_JOURNEY);
        Journey { start, end }
    }
}

#[derive(Default)]
pub struct Presenter {
    pub mirror: Mirror,
    /// The entities that are shown as predicted.
    predicted: BTreeMap<Entity, State>,
}

impl Presenter {
    /// Tells the mirror of what has changed in the store. `player` is there if the client predicts.
    pub fn show_confirmed(
        &mut self,
        changed: &[Key],
        shown: &Shown<'_>,
        player: Option<&Player>,
        kinds: &Kinds,
    ) {
        for &key in changed {
            if key
                .0
                .is_some_and(|entity| self.predicted.contains_key(&entity))
            {
                continue;
            }
            // One of the client's own that is not predicted has been despawned since, and must not come back.
            let is_own = |state: &&State| player.is_some_and(|player| player.owns(state, kinds));
            let state = shown.store.get(key).filter(|state| !is_own(state));
            let journey = |old_tick| {
                let state = state.filter(|_| kinds.interpolates)?;
                Some(shown.journey(old_tick, state.tick))
            };
            self.mirror.set(key, state, kinds, journey);
        }
    }

    pub fn show_predicted(
        &mut self,
        prediction: &mut Prediction,
        shown: &Shown<'_>,
        player: &Player,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        for (provisional, real) in prediction.taken_over.drain(..) {
            self.mirror.rename(provisional, real);
            if let Some(state) = self.predicted.remove(&provisional) {
                self.predicted.insert(real, state);
            }
        }
        // The store that is on show is late. An entity that has changed hands stays predicted until that knows.
        let is_own_there = |entity: &Entity| {
            let state = shown.store.get((*entity).into());
            state.is_some_and(|state| player.owns(state, kinds))
        };
        let leaving = self.predicted.keys().copied().filter(is_own_there);
        let states = prediction.states(player.owner, leaving, kinds)?;

        let journey = Journey {
            start: shown.now - 1,
            end: shown.now,
        };
        for (&entity, state) in &states {
            self.mirror
                .set(entity.into(), Some(state), kinds, |_| Some(journey));
        }
        let earlier = std::mem::replace(&mut self.predicted, states);
        let ended = Vec::from_iter(earlier.into_keys().map(Key::from));
        self.show_confirmed(&ended, shown, Some(player), kinds);
        Ok(())
    }
}
