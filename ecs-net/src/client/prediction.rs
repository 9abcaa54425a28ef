//! Playing the game ahead of the server, in a world of its own.
//!
//! When an update comes, that world goes back to the update's tick, and is made to match it. If that has changed anything,
//! the inputs since are played again. The game's world is never rolled back, so its own entities, hooks and events are
//! not disturbed.

use std::collections::{BTreeMap, BTreeSet};

use ecs::{Change, ChangeReader, ComponentId, Entity, Error, ErrorKind, History, Holder};
use ecs::{Pipeline, PipelineBuilder, World};

use super::guesses::{Guesses, pair_up};
use super::inputs::Inputs;
use super::mirror::Mirror;
use super::state::State;
use super::store::{Mark, Store};
use crate::components::{Owner, Replicated};
use crate::limits::MOST_LEAD;
use crate::links::{LinkState, find_link};
use crate::protocol::{Kinds, Role, name_of};
use crate::stats::Stats;
use crate::wire::{Encoded, Key};

/// The client that predicts.
pub struct Player {
    pub owner: Owner,
    pub encoded: Encoded,
}

impl Player {
    pub fn owns(&self, state: &State, kinds: &Kinds) -> bool {
        state.value(kinds.owner) == Some(self.encoded.view())
    }
}

/// What the server has confirmed.
pub struct Confirmed<'a> {
    pub store: &'a Store,
    pub tick: u64,
    /// Whether all that the client owns is as in that tick. Some of it may be large, or wait for the budget.
    pub has_own: bool,
    pub kinds: &'a Kinds,
    pub player: &'a Player,
}

pub struct Prediction {
    world: World,
    pipeline: Pipeline,
    history: History,
    mirror: Mirror,
    reader: ChangeReader,
    guesses: Guesses,
    /// The tick that the world is at.
    tick: u64,
    /// The latest tick at which it was made to match the server's.
    matched: u64,
    /// See [`spare_outdated`](Self::spare_outdated).
    spared_since: BTreeMap<Key, u64>,
    /// The provisional handles that the server's have taken the place of.
    pub taken_over: Vec<(Entity, Entity)>,
}

impl Prediction {
    pub fn new(builder: PipelineBuilder, kinds: &Kinds) -> Result<Self, Error> {
        let mut state = kinds.iter().filter(|kind| kind.mail.is_none());
        if let Some(kind) = state.find(|kind| !kind.id.is_cloneable() && !kind.id.is_transient()) {
            let name = &kind.name;
            let message = format!("prediction rolls `{name}` back; derive `Clone` for it");
            return Err(Error::new(ErrorKind::NotCloneable, message));
        }
        let mut world = World::new();
        let mut guesses = Guesses::new(&mut world);
        let pipeline = builder.build_and_init(&mut world)?;
        let mut mirror = Mirror::default();
        guesses.note_spawns(0, &world, None, &mut mirror.copies.map);
        Ok(Self {
            world,
            pipeline,
            history: History::new(MOST_LEAD as usize + 1),
            mirror,
            reader: kinds.change_reader()?,
            guesses,
            tick: 0,
            matched: 0,
            spared_since: BTreeMap::new(),
            taken_over: Vec::new(),
        })
    }

    /// Hears what has changed in the store.
    pub fn note(&mut self, marks: &[Mark]) {
        self.mirror.marks.extend(marks);
    }

    /// Takes the server's latest word into account, and plays on to the newest input.
    pub fn advance(
        &mut self,
        confirmed: &Confirmed<'_>,
        inputs: &Inputs,
        stats: &mut Stats,
    ) -> Result<(), Error> {
        if confirmed.tick > self.matched {
            self.reconcile(confirmed, stats)?;
        }
        while self.tick < inputs.newest {
            self.step(confirmed, inputs)?;
        }
        Ok(())
    }

    fn step(&mut self, confirmed: &Confirmed<'_>, inputs: &Inputs) -> Result<(), Error> {
        self.tick += 1;
        let me = confirmed.player.owner;
        if let Some((input, kind)) = inputs.at(self.tick).zip(confirmed.kinds.input) {
            let kind = &confirmed.kinds[kind];
            for entity in self.owned(me) {
                if self.world.has_id(entity, kind.id) {
                    kind.put(
                        input.view(),
                        &self.mirror.copies.map,
                        &mut self.world,
                        entity.into(),
                    )?;
                }
            }
        }
        let ran = self.pipeline.run(&mut self.world);
        self.guesses.note_spawns(
            self.tick,
            &self.world,
            Some(me),
            &mut self.mirror.copies.map,
        );
        self.history.record(self.tick, &mut self.world)?;
        ran
    }

    fn owned(&self, me: Owner) -> Vec<Entity> {
        let holders = self
            .world
            .holders_of(ComponentId::of::<Owner>())
            .into_iter();
        let own = holders.filter_map(|holder| match holder {
            Holder::Entity(entity) if self.world.get(entity) == Some(&me) => Some(entity),
            _ => None,
        });
        own.filter(|&entity| self.world.has::<Replicated>(entity))
            .collect()
    }

    fn reconcile(&mut self, confirmed: &Confirmed<'_>, stats: &mut Stats) -> Result<(), Error> {
        let Confirmed {
            store, tick, kinds, ..
        } = *confirmed;
        let present = self.tick;
        let was_predicted = present >= tick;
        if present > tick {
            self.history.restore(tick, &mut self.world)?;
        }
        self.tick = tick;
        self.matched = tick;
        let own = BTreeSet::from_iter(self.owned(confirmed.player.owner));

        let dropped = self.settle_guesses(confirmed)?;
        for change in self.reader.read(&self.world)? {
            self.invalidate(change, kinds);
        }
        let spared = self.spare_outdated(confirmed);
        let written = self.mirror.write(&mut self.world, kinds, store);
        self.mirror.marks.extend(spared);
        self.mirror.copies.forget_buried(0);
        self.guesses.ignore_spawns();
        let differences = self.reader.read(&self.world)?;

        // If the server agrees with all that was predicted, the later ticks hold as they are.
        if differences.is_empty() && dropped.is_empty() && present > tick {
            self.tick = present;
            self.history.restore(present, &mut self.world)?;
            return written;
        }
        self.guesses.undo_after(tick, &mut self.mirror.copies.map);
        if was_predicted && !(differences.is_empty() && dropped.is_empty()) {
            let is_own = |entity: Entity| own.contains(&entity);
            let marker = ComponentId::of::<Replicated>();
            let wrong = differences
                .iter()
                .filter(|change| source_of(change.holder).is_some_and(is_own));
            let wrong = wrong.map(|change| change.id);
            let wrong = wrong.chain(dropped.into_iter().any(is_own).then_some(marker));
            count_rollback(wrong.collect(), kinds, stats);
        }
        written
    }

    /// Takes out the marks of the client's own entities of which the store has only an earlier state. Their prediction is
    /// the better guess, unless they have waited too long.
    fn spare_outdated(&mut self, confirmed: &Confirmed<'_>) -> Vec<Mark> {
        let earlier = std::mem::take(&mut self.spared_since);
        if confirmed.has_own {
            return Vec::new();
        }
        let Mirror { copies, marks, .. } = &mut self.mirror;
        let mut spared = Vec::from_iter(marks.extract_if(.., |&mut (key, _)| {
            let is_outdated = confirmed.store.get(key).is_some_and(|state| {
                state.tick < confirmed.tick && confirmed.player.owns(state, confirmed.kinds)
            });
            let since = earlier.get(&key).copied().unwrap_or(confirmed.tick);
            let is_spared =
                is_outdated && copies.holder(key).is_some() && confirmed.tick < since + MOST_LEAD;
            self.spared_since.extend(is_spared.then_some((key, since)));
            is_spared
        }));
        spared.sort_unstable();
        spared.dedup();
        spared
    }

    /// Has the server's new entities take over the spawns that were predicted. It despawns and returns the others.
    fn settle_guesses(&mut self, confirmed: &Confirmed<'_>) -> Result<Vec<Entity>, Error> {
        let Confirmed {
            store,
            kinds,
            player,
            ..
        } = *confirmed;
        let guesses = self.guesses.take_until(confirmed.tick);
        let is_own = |local, provisional: Option<Entity>| {
            provisional.is_some() && self.world.is_alive(local)
        };
        let own = Vec::from_iter(
            guesses
                .iter()
                .filter(|guess| is_own(guess.local, guess.provisional)),
        );
        let guessed = own
            .iter()
            .map(|guess| self.capture(guess.local, store, kinds));
        let guessed = guessed.collect::<Result<Vec<_>, _>>()?;

        let Mirror { copies, marks, .. } = &mut self.mirror;
        let come_or_gone = marks
            .iter()
            .filter(|mark| mark.1.is_none() && !own.is_empty());
        let handles = come_or_gone.filter_map(|(key, _)| key.0);
        let new = BTreeSet::from_iter(handles.filter(|&remote| copies.local(remote).is_none()));
        let new = new
            .into_iter()
            .filter_map(|remote| Some((remote, store.get(remote.into())?)));
        let (handles, arrived): (Vec<_>, Vec<_>) =
            new.filter(|(_, state)| player.owns(state, kinds)).unzip();
        let mut kept = BTreeSet::new();
        for (guess, real) in own.iter().zip(pair_up(&guessed, &arrived)) {
            if let Some((provisional, real)) = guess.provisional.zip(real) {
                copies.pair(guess.local, handles[real], marks);
                self.taken_over.push((provisional, handles[real]));
                kept.insert(guess.local);
            }
        }

        let mut dropped = Vec::new();
        let mut waiting = Vec::new();
        for guess in guesses
            .into_iter()
            .filter(|guess| !kept.contains(&guess.local))
        {
            // The server's entity may still be on its way.
            if guess.provisional.is_some()
                && !confirmed.has_own
                && confirmed.tick < guess.tick + MOST_LEAD
            {
                waiting.push(guess);
                continue;
            }
            guess.unpair(&mut self.mirror.copies.map);
            if self.world.despawn(guess.local) {
                dropped.push(guess.local);
            }
        }
        self.guesses.put_back(waiting);
        Ok(dropped)
    }

    /// What the game's systems have changed must be written again, even if the server has nothing new to say about it.
    fn invalidate(&mut self, change: Change, kinds: &Kinds) {
        let role = match change.holder {
            Holder::World => Role::Resource,
            Holder::Entity(_) => Role::Component,
            Holder::Link(..) => Role::Relation,
        };
        let key = match source_of(change.holder) {
            Some(local) => self.mirror.copies.remote(local).map(Key::from),
            None => Some(Key::RESOURCES),
        };
        let kind = kinds.find(change.id, role);
        if kind.is_some() || change.id == ComponentId::of::<Replicated>() {
            self.mirror.marks.extend(key.map(|key| (key, kind)));
        }
    }

    fn capture(&self, local: Entity, store: &Store, kinds: &Kinds) -> Result<State, Error> {
        let map = &self.mirror.copies.map;
        let mut state = map
            .encoding(|| State::capture(kinds, &self.world, local))
            .0?;
        let confirmed = map
            .remote(local)
            .and_then(|remote| store.get(remote.into()));
        let confirmed = confirmed.map_or(&[][..], |state| &state.links[..]);
        let mut links = std::mem::take(&mut state.links).into_vec();
        links.retain_mut(|link| {
            let Some(target) = map.remote(link.target) else {
                return false;
            };
            // This world's ranks are not the server's. A link that is only predicted is newer than all of those.
            link.target = target;
            link.rank = find_link(confirmed, link.kind, target).map_or(u64::MAX, |own| own.rank);
            true
        });
        links.sort_unstable_by_key(LinkState::key);
        state.links = links.into();
        Ok(state)
    }

    /// The present states of the client's own entities, and of `others` as far as they are alive.
    pub fn states(
        &self,
        me: Owner,
        others: impl Iterator<Item = Entity>,
        store: &Store,
        kinds: &Kinds,
    ) -> Result<BTreeMap<Entity, State>, Error> {
        let map = &self.mirror.copies.map;
        let others = others.filter_map(|remote| map.local(remote));
        let mut states = BTreeMap::new();
        for local in self.owned(me).into_iter().chain(others) {
            let remote = map
                .remote(local)
                .filter(|remote| !states.contains_key(remote));
            if let Some(remote) = remote.filter(|_| self.world.is_alive(local)) {
                states.insert(remote, self.capture(local, store, kinds)?);
            }
        }
        Ok(states)
    }
}

/// `wrong` has the types in which the client's own entities were not as predicted.
fn count_rollback(mut wrong: BTreeSet<ComponentId>, kinds: &Kinds, stats: &mut Stats) {
    // An input that came late is a cause, and shows in what it steers.
    if let Some(input) = kinds.input {
        wrong.remove(&kinds[input].id);
    }
    stats.rollbacks += 1;
    stats.corrections += u64::from(!wrong.is_empty());
    for id in wrong {
        *stats.corrections_by_type.entry(name_of(id)).or_default() += 1;
    }
}

fn source_of(holder: Holder) -> Option<Entity> {
    match holder {
        Holder::World => None,
        Holder::Entity(entity) | Holder::Link(entity, _) => Some(entity),
    }
}
