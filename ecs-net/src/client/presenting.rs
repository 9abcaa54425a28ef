//! Choosing what the game's world shows: the predicted state of the client's own entities, and the server's of the rest.

use std::collections::BTreeMap;

use ecs::{Entity, Error, World};

use super::blend::Journey;
use super::connection::Shown;
use super::mirror::{Mirror, Source};
use super::prediction::{Player, Prediction};
use super::state::State;
use super::store::Mark;
use crate::protocol::Kinds;
use crate::wire::Key;

/// An entity that has had to wait for its turn takes at most this many ticks to reach its new value.
const LONGEST_JOURNEY: u64 = 16;

#[derive(Default)]
pub struct Presenter {
    pub mirror: Mirror,
    /// The entities that are shown as predicted.
    predicted: BTreeMap<Entity, State>,
}

impl Presenter {
    /// Takes the marks of the store that is on show.
    pub fn note_confirmed(&mut self, mut marks: Vec<Mark>, predicts: bool, kinds: &Kinds) {
        // Its owner decides whether an entity is shown from the store at all.
        for mark in marks
            .iter_mut()
            .filter(|mark| predicts && mark.1 == Some(kinds.owner))
        {
            mark.1 = None;
        }
        marks.retain(|(key, _)| key.0.is_none_or(|own| !self.predicted.contains_key(&own)));
        self.mirror.marks.append(&mut marks);
    }

    pub fn note_predicted(
        &mut self,
        prediction: &mut Prediction,
        shown: &Shown<'_>,
        player: &Player,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let Mirror { copies, marks, .. } = &mut self.mirror;
        for (provisional, real) in prediction.taken_over.drain(..) {
            self.predicted.remove(&provisional);
            if let (Some(local), None) = (copies.local(provisional), copies.local(real)) {
                copies.pair(local, real, marks);
            } else if let (Some(buried), None) = (copies.map.local(provisional), copies.local(real))
            {
                copies.map.insert(buried, real);
            }
            marks.extend([provisional, real].map(|entity| (entity.into(), None)));
        }
        // The store that is on show is late. An entity that has changed hands stays predicted until that knows.
        let is_own_there = |entity: &Entity| {
            let state = shown.store.get((*entity).into());
            state.is_some_and(|state| player.owns(state, kinds))
        };
        let leaving = self.predicted.keys().copied().filter(is_own_there);
        let states = prediction.states(player.owner, leaving, shown.store, kinds)?;

        let mut earlier = std::mem::replace(&mut self.predicted, states);
        for (&entity, state) in &self.predicted {
            match earlier.remove(&entity) {
                Some(old) => marks.extend(
                    old.differences(state)
                        .map(|kind| (entity.into(), Some(kind))),
                ),
                None => marks.push((entity.into(), None)),
            }
        }
        marks.extend(earlier.into_keys().map(|entity| (entity.into(), None)));
        Ok(())
    }

    /// `player` is there if the client predicts.
    pub fn write(
        &mut self,
        world: &mut World,
        shown: &Shown<'_>,
        player: Option<&Player>,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let scene = Scene {
            predicted: &self.predicted,
            shown,
            player,
            kinds,
        };
        self.mirror.write(world, kinds, &scene)
    }
}

struct Scene<'a> {
    predicted: &'a BTreeMap<Entity, State>,
    shown: &'a Shown<'a>,
    player: Option<&'a Player>,
    kinds: &'a Kinds,
}

impl Source for Scene<'_> {
    #[inline]
    fn state(&self, key: Key) -> Option<&State> {
        let confirmed = self.shown.store.get(key);
        let Some((player, entity)) = self.player.zip(key.0) else {
            return confirmed;
        };
        // One of the client's own that is not predicted has been despawned since, and must not come back.
        let confirmed = confirmed.filter(|state| !player.owns(state, self.kinds));
        self.predicted.get(&entity).or(confirmed)
    }

    fn journey(&self, key: Key, state: &State) -> Option<Journey> {
        let Shown {
            progress,
            tick,
            now,
            ..
        } = *self.shown;
        let mut ticks = 1;
        if !self.predicted.contains_key(&key.0?) {
            ticks += progress.tick.saturating_sub(tick);
            // Under a tight budget, the next value will take about as long to come as this one has.
            if !progress.is_whole {
                ticks = ticks.max(state.waited.into());
            }
        }
        let start = now - 1;
        let end = start + ticks.min(LONGEST_JOURNEY);
        Some(Journey { start, end })
    }
}
