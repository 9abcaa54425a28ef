//! The spawns that a prediction has made, until the server's entities take them over.
//!
//! The server does not know of them, so nothing on the wire says which is which. A spawn of the client's own goes by a
//! provisional handle, which stays the same when its tick is replayed.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, channel};

use ecs::{Entity, EntityMap, World};

use super::state::State;
use crate::components::{Owner, Replicated};
use crate::wire::handle;

/// No entity of a server has this index.
const PROVISIONAL_INDEX: u32 = u32::MAX - 32;

pub fn is_provisional(entity: Entity) -> bool {
    entity.index() == PROVISIONAL_INDEX
}

pub struct Guess {
    pub tick: u64,
    pub local: Entity,
    /// Only a spawn of the client's own has one.
    pub provisional: Option<Entity>,
}

pub struct Guesses {
    spawned: Receiver<Entity>,
    /// Oldest first.
    open: Vec<Guess>,
    /// By the tick of a spawn, and its place among the client's own in that tick.
    handles: BTreeMap<(u64, usize), Entity>,
    issued: u32,
}

impl Guesses {
    pub fn new(world: &mut World) -> Self {
        let (sender, spawned) = channel();
        world.on_add::<Replicated>(move |entity, _, _| _ = sender.send(entity));
        Self {
            spawned,
            open: Vec::new(),
            handles: BTreeMap::new(),
            issued: 0,
        }
    }

    /// Passes over the spawns since the last call, which were the mirror's.
    pub fn ignore_spawns(&mut self) {
        self.spawned.try_iter().for_each(drop);
    }

    /// Notes the spawns since the last call, which were the game's.
    pub fn note_spawns(
        &mut self,
        tick: u64,
        world: &World,
        me: Option<Owner>,
        map: &mut EntityMap,
    ) {
        let mut own = 0;
        for local in self.spawned.try_iter() {
            if !world.is_alive(local) || map.remote(local).is_some() {
                continue;
            }
            let is_mine = me.is_some() && world.get::<Owner>(local) == me.as_ref();
            let provisional = is_mine.then(|| {
                own += 1;
                *self.handles.entry((tick, own)).or_insert_with(|| {
                    self.issued = (self.issued + 1) % (1 << 31);
                    handle(PROVISIONAL_INDEX, self.issued).expect("the generation is in range")
                })
            });
            if let Some(provisional) = provisional {
                map.insert(local, provisional);
            }
            self.open.push(Guess {
                tick,
                local,
                provisional,
            });
        }
    }

    /// Takes those of this tick and earlier ones, on which the server has now had its say.
    pub fn take_until(&mut self, tick: u64) -> Vec<Guess> {
        self.handles.retain(|&(own, _), _| own > tick);
        let settled = self.open.partition_point(|guess| guess.tick <= tick);
        self.open.drain(..settled).collect()
    }

    /// Keeps some of those open after all.
    pub fn put_back(&mut self, guesses: Vec<Guess>) {
        self.open.splice(..0, guesses);
    }

    /// Forgets those of later ticks, which are about to be played again.
    pub fn undo_after(&mut self, tick: u64, map: &mut EntityMap) {
        let kept = self.open.partition_point(|guess| guess.tick <= tick);
        for guess in self.open.drain(kept..) {
            guess.unpair(map);
        }
    }
}

impl Guess {
    pub fn unpair(&self, map: &mut EntityMap) {
        if let Some(local) = self.provisional.and_then(|own| map.local(own)) {
            map.remove(local);
        }
    }
}

/// For each guess, the position of the server's new entity that it was, if any.
///
/// Equal entities are paired first. Otherwise the server's must have all the components that the guess has.
pub fn pair_up(guessed: &[State], arrived: &[&State]) -> Vec<Option<usize>> {
    let is_equal = |guess: &State, real: &State| {
        guess
            .values()
            .all(|(kind, value)| real.value(kind) == Some(value))
    };
    let is_alike =
        |guess: &State, real: &State| guess.values().all(|(kind, _)| real.value(kind).is_some());
    let mut pairs = vec![None; guessed.len()];
    let mut free = Vec::from_iter(0..arrived.len());
    for suits in [is_equal, is_alike] {
        for (guess, pair) in guessed.iter().zip(&mut pairs).filter(|own| own.1.is_none()) {
            let found = free.iter().position(|&real| suits(guess, arrived[real]));
            *pair = found.map(|found| free.remove(found));
        }
    }
    pairs
}
