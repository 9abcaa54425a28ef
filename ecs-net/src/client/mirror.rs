//! Making a world match a set of states, by ordinary changes.

use std::collections::{BTreeSet, VecDeque};

use ecs::{DynamicBundle, Entity, Error, ErrorKind, Holder, World};

use super::blend::{Blends, Journey};
use super::copies::Copies;
use super::linking::{Outgoing, put_in_order};
use super::state::State;
use super::store::{Mark, Store};
use crate::components::Replicated;
use crate::links::find_link;
use crate::outcome::Outcome;
use crate::protocol::{KindId, Kinds, Role};
use crate::wire::{Encoded, Key};

/// What a world should be.
pub trait Source {
    /// Whether a marked value is often right already, and so is compared before it is written.
    const COMPARES: bool = false;

    fn state(&self, key: Key) -> Option<&State>;

    /// How the interpolated values of a state get there. With `None`, they jump.
    fn journey(&self, _: Key, _: &State) -> Option<Journey> {
        None
    }
}

/// For a world that predicts. A write of what it has predicted would show its systems a change twice.
impl Source for Store {
    const COMPARES: bool = true;

    #[inline]
    fn state(&self, key: Key) -> Option<&State> {
        self.get(key)
    }
}

#[derive(Default)]
pub struct Mirror {
    pub copies: Copies,
    pub blends: Blends,
    /// Where the world may differ from the source.
    pub marks: Vec<Mark>,
    /// The copies that are about to be despawned.
    doomed: VecDeque<Entity>,
}

impl Mirror {
    /// Brings the world up to date where it is marked. What the world refuses for now is tried again next time.
    ///
    /// When only a part of the server's changes has come, two entities may hold one unique key, or links form a cycle.
    pub fn write(
        &mut self,
        world: &mut World,
        kinds: &Kinds,
        source: &impl Source,
    ) -> Result<(), Error> {
        let mut writing = Writing {
            mirror: self,
            world,
            kinds,
            source,
            outcome: Outcome::default(),
        };
        writing.entities();
        // The marks stay until all is written, so a hook that panics loses none.
        let marks = &mut writing.mirror.marks;
        marks.sort();
        marks.dedup();
        let count = marks.len();
        let relinked = writing.values(count);
        writing.links(relinked);
        writing.mirror.marks.drain(..count);
        writing.outcome.finish()
    }
}

struct Writing<'a, S> {
    mirror: &'a mut Mirror,
    world: &'a mut World,
    kinds: &'a Kinds,
    source: &'a S,
    outcome: Outcome,
}

impl<S: Source> Writing<'_, S> {
    /// Spawns and despawns, so that each mark that is left is of one kind, and has its entity.
    fn entities(&mut self) {
        let is_in_doubt = |&&(key, kind): &&Mark| kind.is_none() || !self.has_copy(key);
        let in_doubt = self.mirror.marks.iter().filter(is_in_doubt);
        let mut in_doubt = Vec::from_iter(in_doubt.map(|&(key, _)| key));
        in_doubt.sort();
        in_doubt.dedup();
        let source = self.source;
        let gone = in_doubt.iter().filter(|&&key| source.state(key).is_none());
        self.despawn(gone.filter_map(|key| key.0));

        // All are paired before any gets its values, so that hooks see whole entities with living handles.
        let mut empty = Vec::new();
        for key in in_doubt {
            let Some(state) = source.state(key) else {
                continue;
            };
            match (self.mirror.copies.holder(key), key.0) {
                (Some(holder), _) if self.has_copy(key) => self.compare(key, holder, state),
                (_, remote) => empty.extend(
                    remote
                        .and_then(|remote| self.spawn(remote))
                        .zip(Some((key, state))),
                ),
            }
        }
        for (local, (key, state)) in empty {
            self.fill(local, key, state);
        }
    }

    /// The world may have despawned a copy by itself, or after a restore have given its handle to an entity of its own.
    #[inline]
    fn has_copy(&self, key: Key) -> bool {
        let is_copy = |local| self.world.has::<Replicated>(local);
        key.0
            .is_none_or(|remote| self.mirror.copies.local(remote).is_some_and(is_copy))
    }

    fn despawn(&mut self, gone: impl Iterator<Item = Entity>) {
        let Mirror { copies, doomed, .. } = self.mirror;
        doomed.extend(gone.filter_map(|remote| copies.unpair(remote)));
        // An entity that the client may still see must not go with its parent.
        for (_, kind) in self.kinds.with_role(Role::Relation) {
            for &target in doomed.iter() {
                for source in self.world.sources_by_id(target, kind.id) {
                    if copies.remote(source).is_some() {
                        self.world.remove_by_id((source, target), kind.id);
                    }
                }
            }
        }
        while let Some(entity) = doomed.pop_front() {
            copies.bury(entity);
            if self.world.has::<Replicated>(entity) {
                self.world.despawn(entity);
            }
        }
    }

    fn spawn(&mut self, remote: Entity) -> Option<Entity> {
        let local = self.outcome.note(self.world.try_spawn(()))?;
        self.mirror
            .copies
            .pair(local, remote, &mut self.mirror.marks);
        Some(local)
    }

    /// If the world refuses the values together, they go one by one.
    fn fill(&mut self, local: Entity, key: Key, state: &State) {
        let Mirror { copies, marks, .. } = self.mirror;
        marks.extend(state.links.iter().map(|link| (key, Some(link.kind))));
        let mut bundle = DynamicBundle::new().with(Replicated);
        let mut outcome = Ok(());
        for (id, value) in state.values() {
            let kind = &self.kinds[id];
            if kind.may_have_handles(value) {
                copies.note_handles(key, id, kind.handles(value));
            }
            outcome = outcome.and(kind.add_to(value, &copies.map, &mut bundle));
        }
        if outcome
            .and_then(|()| self.world.insert_bundle(local, bundle))
            .is_err()
        {
            marks.extend(state.values().map(|(id, _)| (key, Some(id))));
            // This fails only if a hook has despawned the entity.
            let _ = self.world.insert(local, Replicated);
        }
        self.remove_extras(local.into(), state);
    }

    /// Marks all that differs between a state and what the world has already.
    fn compare(&mut self, key: Key, holder: Holder, state: &State) {
        self.remove_extras(holder, state);
        let Mirror { copies, marks, .. } = self.mirror;
        for (id, value) in state.values() {
            let kind = &self.kinds[id];
            let shown = kind.encode_at(self.world, holder, &copies.map);
            let is_same = shown.is_some_and(|shown| shown.view() == value);
            // A blend may be heading elsewhere, and handles have to be noted.
            if !is_same || kind.blend.is_some() || kind.may_have_handles(value) {
                marks.push((key, Some(id)));
            }
        }
        if key != Key::RESOURCES {
            let relations = self.kinds.with_role(Role::Relation);
            marks.extend(relations.map(|(id, _)| (key, Some(id))));
        }
    }

    /// Removes the protocol's types that the server does not have there. A component may have brought one along that it
    /// requires, or the world have a resource from an earlier connection.
    fn remove_extras(&mut self, holder: Holder, state: &State) {
        let role = if holder == Holder::World {
            Role::Resource
        } else {
            Role::Component
        };
        for id in self.world.components_of(holder) {
            let kind = self.kinds.find(id, role);
            if let Some(kind) = kind.filter(|&kind| state.value(kind).is_none()) {
                self.remove(holder, kind);
            }
        }
    }

    fn remove(&mut self, holder: Holder, kind: KindId) {
        if let Holder::Entity(entity) = holder {
            self.mirror.blends.stop(entity, kind);
        }
        self.world.remove_by_id(holder, self.kinds[kind].id);
    }

    /// Writes the components and resources that the first `count` marks name, and returns those of relations.
    fn values(&mut self, count: usize) -> Vec<(KindId, Key)> {
        let mut relinked = Vec::new();
        let mut refused = Vec::new();
        for position in 0..count {
            let (key, kind) = self.mirror.marks[position];
            match kind {
                Some(kind) if self.kinds[kind].role == Role::Relation => relinked.push((kind, key)),
                Some(kind) => refused.extend(self.value(key, kind).err().map(|_| (key, kind))),
                None => {}
            }
        }
        // Values that swap unique keys are in each other's way, so all that were refused are first taken out.
        for &(key, kind) in &refused {
            if let Some(holder) = self.mirror.copies.holder(key) {
                self.remove(holder, kind);
            }
        }
        for (key, kind) in refused {
            let written = self.value(key, kind);
            self.postpone_if_refused(written, key, kind);
        }
        relinked
    }

    #[inline]
    fn value(&mut self, key: Key, id: KindId) -> Result<(), Error> {
        let Mirror { copies, blends, .. } = self.mirror;
        let Some((holder, state)) = copies.holder(key).zip(self.source.state(key)) else {
            return Ok(());
        };
        let kind = &self.kinds[id];
        let Some(value) = state.value(id) else {
            copies.note_handles(key, id, None);
            self.remove(holder, id);
            return Ok(());
        };
        if kind.may_have_handles(value) {
            copies.note_handles(key, id, kind.handles(value));
        }
        if let (Some(_), Holder::Entity(entity)) = (&kind.blend, holder)
            && let Some(journey) = self.source.journey(key, state)
        {
            let shown = || kind.encode_at(self.world, holder, &copies.map);
            if blends.set_out((entity, id), value, journey, shown, kind) {
                return Ok(());
            }
        }
        let is_right = |shown: Encoded| shown.view() == value;
        if S::COMPARES
            && kind
                .encode_at(self.world, holder, &copies.map)
                .is_some_and(is_right)
        {
            return Ok(());
        }
        let was_there = kind.put(value, &copies.map, self.world, holder)?;
        if !was_there {
            self.remove_extras(holder, state);
        }
        Ok(())
    }

    fn postpone_if_refused(&mut self, written: Result<(), Error>, key: Key, kind: KindId) {
        let Err(error) = written else {
            return;
        };
        match error.kind() {
            ErrorKind::Duplicate | ErrorKind::Conflict => self.mirror.marks.push((key, Some(kind))),
            // A hook has despawned the entity. It comes back with its next change.
            ErrorKind::NotAlive => {}
            _ => self.outcome.fail(error),
        }
    }

    fn links(&mut self, mut relinked: Vec<(KindId, Key)>) {
        relinked.sort();
        for of_kind in relinked.chunk_by(|a, b| a.0 == b.0) {
            let id = of_kind[0].0;
            let kind = &self.kinds[id];
            let outgoing = |&(_, key): &(KindId, Key)| {
                let source = self.mirror.copies.local(key.0?)?;
                let wanted = self.source.state(key)?.links_of(id);
                Some((
                    key,
                    Outgoing {
                        id,
                        kind,
                        source,
                        wanted,
                    },
                ))
            };
            let mut all = Vec::from_iter(of_kind.iter().filter_map(outgoing));
            // Links that are made in the order of their ranks need no sorting afterwards.
            all.sort_by_cached_key(|(_, own)| own.wanted.iter().map(|link| link.rank).max());
            // All are cut before any is made, as old and new links together could form a cycle.
            for (_, outgoing) in &all {
                outgoing.cut(self.world, &self.mirror.copies.map);
            }
            let mut lists = BTreeSet::new();
            for (key, outgoing) in all {
                self.mirror.copies.note_handles(key, id, outgoing.handles());
                let made = outgoing.make(self.world, &mut self.mirror.copies, &mut lists);
                self.postpone_if_refused(made, key, id);
            }
            let copies = &self.mirror.copies;
            put_in_order(kind, lists, self.world, |source, target| {
                let state = self.source.state(copies.remote(source)?.into())?;
                Some(find_link(&state.links, id, copies.remote(target)?)?.rank)
            });
        }
    }
}
