//! Making a world match a set of states, by ordinary changes.
//!
//! The mirror is first told what each entity should be, and notes what differs from last time. Then it writes all that.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ecs::{DynamicBundle, Entity, EntityMap, Error, ErrorKind, Holder, World};
use foldhash::HashMap;
use smallvec::SmallVec;

use super::blend::{Blend, Journey, Moment};
use super::linking::{Outgoing, put_in_order};
use super::state::State;
use crate::components::Replicated;
use crate::links::{differing_links, find_link};
use crate::outcome::Outcome;
use crate::protocol::{KindId, Kinds, Role};
use crate::wire::{Encoded, Key};

/// How many despawned entities keep their handles for events that are still on their way.
const MOST_BURIED: usize = 1 << 16;

struct Entry {
    key: Key,
    /// `None` until the world has it.
    holder: Option<Holder>,
    /// What it should be.
    state: State,
    /// The kinds for which the world may have something else. If there are any, the entry is in the list of work.
    stale: SmallVec<[KindId; 4]>,
    is_listed: bool,
    /// The handles in its values and links.
    named: Vec<(KindId, Entity)>,
    blends: Vec<Blend>,
}

#[derive(Default)]
pub struct Mirror {
    /// Pairs the world's handles with the server's.
    pub map: EntityMap,
    entries: Vec<Option<Entry>>,
    positions: HashMap<Key, usize>,
    vacant: Vec<usize>,
    work: Vec<usize>,
    /// The entries that name each handle. Their values are written again when that entity arrives.
    referrers: BTreeSet<(Entity, usize, KindId)>,
    blending: BTreeSet<usize>,
    /// The world's entities that are to be despawned.
    doomed: Vec<Entity>,
    /// Those that have been, but are still in the map.
    buried: VecDeque<Entity>,
}

impl Mirror {
    #[inline]
    fn entry(&mut self, position: usize) -> &mut Entry {
        self.entries[position].as_mut().expect("it is in use")
    }

    pub fn state(&self, key: Key) -> Option<&State> {
        Some(&self.entries[*self.positions.get(&key)?].as_ref()?.state)
    }

    pub fn local(&self, remote: Entity) -> Option<Entity> {
        self.state(remote.into()).and(self.map.local(remote))
    }

    /// Says what an entity or the resources should be. Its interpolated values take the journey that `journey` gives for
    /// the tick of their old state.
    pub fn set(
        &mut self,
        key: Key,
        new: Option<&State>,
        kinds: &Kinds,
        journey: impl Fn(u64) -> Option<Journey>,
    ) {
        let Some(new) = new else {
            return self.remove(key);
        };
        let position = self.positions.get(&key).copied();
        let position = position.unwrap_or_else(|| self.add(key));
        let old = &self.entry(position).state;
        let journey = journey(old.tick);
        let has_same_kinds = old
            .values
            .iter()
            .map(|own| own.0)
            .eq(new.values.iter().map(|own| own.0));
        if !has_same_kinds {
            self.reshape(position, new, kinds);
        }
        for (index, (kind, value)) in new.values.iter().enumerate() {
            let entry = self.entry(position);
            let old = &mut entry.state.values[index].1;
            if old == value {
                continue;
            }
            let had_handles = kinds[*kind].may_have_handles(old.view());
            if let Some(journey) = journey.filter(|_| kinds[*kind].blend.is_some()) {
                entry.set_out(*kind, journey, kinds);
                self.blending.insert(position);
            }
            self.entry(position).state.values[index]
                .1
                .assign(value.view());
            self.mark(position, *kind);
            if had_handles || value.is_text {
                self.note_handles(position, *kind, kinds);
            }
        }
        let state = &mut self.entry(position).state;
        state.tick = new.tick;
        if state.links != new.links {
            let changed: BTreeSet<_> = differing_links(&state.links, &new.links)
                .map(|link| link.kind)
                .collect();
            state.links.clone_from(&new.links);
            for kind in changed {
                self.mark(position, kind);
                self.note_handles(position, kind, kinds);
            }
        }
    }

    /// Adds the values that are new, and drops those that have gone.
    fn reshape(&mut self, position: usize, new: &State, kinds: &Kinds) {
        let entry = self.entry(position);
        let old = std::mem::take(&mut entry.state.values);
        let mut kept = BTreeMap::from_iter(old);
        let mut changed = Vec::new();
        entry.state.values.reserve_exact(new.values.len());
        for (kind, value) in &new.values {
            let value = kept.remove(kind).unwrap_or_else(|| {
                changed.push(*kind);
                value.clone()
            });
            entry.state.values.push((*kind, value));
        }
        entry.blends.retain(|blend| !kept.contains_key(&blend.kind));
        for kind in changed.into_iter().chain(kept.into_keys()) {
            self.mark(position, kind);
            self.note_handles(position, kind, kinds);
        }
    }

    fn add(&mut self, key: Key) -> usize {
        let position = self.vacant.pop().unwrap_or(self.entries.len());
        if position == self.entries.len() {
            self.entries.push(None);
        }
        self.entries[position] = Some(Entry {
            key,
            holder: None,
            state: State::default(),
            stale: SmallVec::new(),
            is_listed: true,
            named: Vec::new(),
            blends: Vec::new(),
        });
        self.positions.insert(key, position);
        self.work.push(position);
        position
    }

    fn remove(&mut self, key: Key) {
        let Some(position) = self.positions.remove(&key) else {
            return;
        };
        let entry = self.entries[position].take().expect("it is in use");
        self.vacant.push(position);
        self.blending.remove(&position);
        for (kind, named) in entry.named {
            self.referrers.remove(&(named, position, kind));
        }
        if let Some(Holder::Entity(entity)) = entry.holder {
            self.doomed.push(entity);
        }
    }

    #[inline]
    fn mark(&mut self, position: usize, kind: KindId) {
        let entry = self.entry(position);
        if !entry.stale.contains(&kind) {
            entry.stale.push(kind);
        }
        if !std::mem::replace(&mut entry.is_listed, true) {
            self.work.push(position);
        }
    }

    fn note_handles(&mut self, position: usize, id: KindId, kinds: &Kinds) {
        let entry = self.entries[position].as_mut().expect("it is in use");
        for (_, named) in entry.named.extract_if(.., |(kind, _)| *kind == id) {
            self.referrers.remove(&(named, position, id));
        }
        let links = entry.state.links_of(id);
        let values = entry
            .state
            .value(id)
            .into_iter()
            .chain(links.iter().map(|link| &link.data));
        let inside = values.flat_map(|value| kinds[id].handles(value.view()));
        for named in inside.chain(links.iter().map(|link| link.target)) {
            if self.referrers.insert((named, position, id)) {
                entry.named.push((id, named));
            }
        }
    }

    /// Has a value written again, as the world has changed it by itself.
    pub fn invalidate(&mut self, key: Key, kind: KindId) {
        if let Some(&position) = self.positions.get(&key) {
            self.mark(position, kind);
        }
    }

    /// Lets an entity that the world has made by itself stand for one of the server's.
    pub fn adopt(&mut self, local: Entity, remote: Entity, state: &State, kinds: &Kinds) {
        self.set(remote.into(), Some(state), kinds, |_| None);
        let position = self.positions[&remote.into()];
        self.entry(position).holder = Some(local.into());
        self.pair(local, remote);
    }

    /// Gives an entity another of the server's handles, unless that is in use.
    pub fn rename(&mut self, old: Entity, new: Entity) {
        if self.positions.contains_key(&new.into()) {
            return;
        }
        let Some(position) = self.positions.remove(&old.into()) else {
            return;
        };
        self.positions.insert(new.into(), position);
        self.entry(position).key = new.into();
        if let Some(local) = self.map.local(old) {
            self.pair(local, new);
        }
    }

    fn pair(&mut self, local: Entity, remote: Entity) {
        self.map.insert(local, remote);
        let naming = self
            .referrers
            .range((remote, 0, 0)..=(remote, usize::MAX, KindId::MAX));
        for (_, position, kind) in Vec::from_iter(naming.copied()) {
            self.mark(position, kind);
        }
    }

    /// Lets go of the handles of despawned entities.
    pub fn forget_buried(&mut self) {
        for entity in self.buried.drain(..) {
            self.map.remove(entity);
        }
    }

    /// Brings the world up to date. What it refuses for now is tried again next time.
    ///
    /// When only a part of the server's changes has come, two entities may hold one unique key, or links form a cycle.
    pub fn write(&mut self, world: &mut World, kinds: &Kinds) -> Result<(), Error> {
        let mut outcome = Outcome::default();
        self.despawn_doomed(world, kinds);
        // An entity that arrives adds those that name it to the work.
        let mut done = 0;
        while let Some(&position) = self.work.get(done) {
            outcome.note(self.provide_holder(position, world, kinds));
            done += 1;
        }

        let mut refused = Vec::new();
        let mut relinked = Vec::new();
        for position in std::mem::take(&mut self.work) {
            let Some(entry) = self.entries[position]
                .as_mut()
                .filter(|entry| entry.is_listed)
            else {
                continue;
            };
            entry.is_listed = false;
            let mut has_gained = false;
            for id in std::mem::take(&mut entry.stale) {
                if kinds[id].role == Role::Relation {
                    relinked.push((id, position));
                } else if entry
                    .write_value(id, world, &self.map, kinds, &mut has_gained)
                    .is_err()
                {
                    refused.push((id, position));
                }
            }
            if has_gained {
                entry.remove_extras(world, kinds);
            }
        }
        self.retry(refused, world, kinds, &mut outcome);
        self.write_links(relinked, world, kinds, &mut outcome);
        outcome.finish()
    }

    fn despawn_doomed(&mut self, world: &mut World, kinds: &Kinds) {
        let doomed = std::mem::take(&mut self.doomed);
        // An entity that the client may still see must not go with its parent.
        for (_, kind) in kinds.with_role(Role::Relation) {
            for &target in &doomed {
                for source in world.sources_by_id(target, kind.id) {
                    if self
                        .map
                        .remote(source)
                        .is_some_and(|remote| self.state(remote.into()).is_some())
                    {
                        world.remove_by_id((source, target), kind.id);
                    }
                }
            }
        }
        for entity in doomed {
            world.despawn(entity);
            self.buried.push_back(entity);
        }
        let excess = self.buried.len().saturating_sub(MOST_BURIED);
        for entity in self.buried.drain(..excess) {
            self.map.remove(entity);
        }
    }

    /// Spawns an entry's entity if it is new, or if the world has despawned it by itself.
    fn provide_holder(
        &mut self,
        position: usize,
        world: &mut World,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let Some(entry) = &mut self.entries[position] else {
            return Ok(());
        };
        let remote = match (entry.holder, entry.key.0) {
            (Some(Holder::Entity(local)), Some(remote)) if !world.is_alive(local) => remote,
            (Some(_), _) => return Ok(()),
            (None, Some(remote)) => remote,
            (None, None) => {
                entry.holder = Some(Holder::World);
                entry.remove_extras(world, kinds);
                return Ok(());
            }
        };
        // The values with handles wait until all entities are there. If the world refuses the others, they go one by one.
        let has_handles = |kind: KindId| entry.named.iter().any(|named| named.0 == kind);
        let mut bundle = DynamicBundle::new().with(Replicated);
        let mut later = SmallVec::from_iter(entry.named.iter().map(|named| named.0));
        for (kind, value) in entry.state.values.iter().filter(|own| !has_handles(own.0)) {
            kinds[*kind].add_to(value.view(), &self.map, &mut bundle)?;
        }
        let local = world.try_spawn(bundle).or_else(|_| {
            later.extend(entry.state.values.iter().map(|own| own.0));
            world.try_spawn(Replicated)
        })?;
        later.sort_unstable();
        later.dedup();
        entry.stale = later;
        entry.holder = Some(local.into());
        entry.blends.clear();
        entry.remove_extras(world, kinds);
        self.pair(local, remote);
        Ok(())
    }

    /// Values that swap unique keys are in each other's way, so all that were refused are first taken out.
    fn retry(
        &mut self,
        refused: Vec<(KindId, usize)>,
        world: &mut World,
        kinds: &Kinds,
        outcome: &mut Outcome,
    ) {
        for &(id, position) in &refused {
            if let Some(holder) = self.entry(position).holder {
                world.remove_by_id(holder, kinds[id].id);
            }
        }
        for (id, position) in refused {
            let entry = self.entries[position].as_mut().expect("it is in use");
            let written = entry.write_value(id, world, &self.map, kinds, &mut false);
            self.postpone_if_refused(written, position, id, outcome);
        }
    }

    fn postpone_if_refused(
        &mut self,
        written: Result<(), Error>,
        position: usize,
        kind: KindId,
        outcome: &mut Outcome,
    ) {
        let Err(error) = written else {
            return;
        };
        if matches!(
            error.kind(),
            ErrorKind::Duplicate | ErrorKind::Conflict | ErrorKind::NotAlive
        ) {
            self.mark(position, kind);
        } else {
            outcome.fail(error);
        }
    }

    fn write_links(
        &mut self,
        mut relinked: Vec<(KindId, usize)>,
        world: &mut World,
        kinds: &Kinds,
        outcome: &mut Outcome,
    ) {
        relinked.sort_by_key(|&(id, _)| id);
        for of_kind in relinked.chunk_by(|a, b| a.0 == b.0) {
            let id = of_kind[0].0;
            // All are cut before any is made, as old and new links together could form a cycle.
            for outgoing in of_kind
                .iter()
                .filter_map(|&(_, position)| self.outgoing(position, id, kinds))
            {
                outgoing.cut(world);
            }
            let mut lists = BTreeSet::new();
            for &(_, position) in of_kind {
                let outgoing = self.outgoing(position, id, kinds);
                let made = outgoing.map_or(Ok(()), |outgoing| outgoing.make(world, &mut lists));
                self.postpone_if_refused(made, position, id, outcome);
            }
            put_in_order(&kinds[id], lists, world, |source, target| {
                let links = &self.state(self.map.remote(source)?.into())?.links;
                Some(find_link(links, id, self.map.remote(target)?)?.rank)
            });
        }
    }

    fn outgoing<'a>(
        &'a self,
        position: usize,
        kind: KindId,
        kinds: &'a Kinds,
    ) -> Option<Outgoing<'a>> {
        let entry = self.entries[position].as_ref()?;
        let Some(Holder::Entity(source)) = entry.holder else {
            return None;
        };
        Some(Outgoing {
            kind: &kinds[kind],
            source,
            wanted: entry.state.links_of(kind),
            map: &self.map,
        })
    }

    /// Gives the interpolated components their values for a moment.
    pub fn blend(&mut self, world: &mut World, kinds: &Kinds, moment: Moment) -> Result<(), Error> {
        let mut outcome = Outcome::default();
        self.blending.retain(|&position| {
            let entry = self.entries[position].as_mut().expect("it is in use");
            let Some(Holder::Entity(entity)) = entry.holder else {
                return false;
            };
            entry.blends.retain_mut(|blend| {
                let to = entry
                    .state
                    .value(blend.kind)
                    .filter(|_| world.is_alive(entity));
                let Some(to) = to else {
                    return false;
                };
                outcome.note(blend.write(
                    &kinds[blend.kind],
                    to,
                    moment,
                    &self.map,
                    (world, entity),
                ));
                !blend.is_over(moment.tick)
            });
            !entry.blends.is_empty()
        });
        outcome.finish()
    }
}

impl Entry {
    /// Starts a blend from the value that is on show. The new value comes afterwards.
    fn set_out(&mut self, kind: KindId, journey: Journey, kinds: &Kinds) {
        let old: &Encoded = self.state.value(kind).expect("it is being replaced");
        let earlier = self.blends.iter().position(|blend| blend.kind == kind);
        let earlier = earlier.map(|position| self.blends.swap_remove(position));
        let midway = earlier.and_then(|blend| blend.on_the_way(&kinds[kind], old, journey.start));
        let from = midway.unwrap_or_else(|| old.clone());
        self.blends.push(Blend::new(kind, from, journey));
    }

    #[inline]
    fn write_value(
        &mut self,
        id: KindId,
        world: &mut World,
        map: &EntityMap,
        kinds: &Kinds,
        has_gained: &mut bool,
    ) -> Result<(), Error> {
        let kind = &kinds[id];
        let Some(holder) = self.holder else {
            return Ok(());
        };
        let Some(value) = self.state.value(id) else {
            world.remove_by_id(holder, kind.id);
            return Ok(());
        };
        if let Some(blend) = self.blends.iter_mut().find(|blend| blend.kind == id) {
            blend.invalidate();
            return Ok(());
        }
        if let Holder::Entity(entity) = holder {
            *has_gained |= !world.has_id(entity, kind.id);
        }
        kind.put(value.view(), map, world, holder)
    }

    /// Removes the protocol's types that the server does not have there. A component may have brought one along that it
    /// requires, or the world have a resource from an earlier connection.
    fn remove_extras(&self, world: &mut World, kinds: &Kinds) {
        let Some(holder) = self.holder else {
            return;
        };
        let role = self.key.0.map_or(Role::Resource, |_| Role::Component);
        for id in world.components_of(holder) {
            if kinds
                .find(id, role)
                .is_some_and(|kind| self.state.value(kind).is_none())
            {
                world.remove_by_id(holder, id);
            }
        }
    }
}
