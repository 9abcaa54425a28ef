//! Which entity of a world is the copy of which of the server's, and which values name which.

use std::collections::{BTreeSet, VecDeque};

use ecs::{Entity, EntityMap, Holder};
use foldhash::HashMap;

use super::store::Mark;
use crate::protocol::KindId;
use crate::wire::{Key, handle};

/// How many despawned entities keep their handles for events that are still on their way.
const MOST_BURIED: usize = 1 << 16;

#[derive(Default)]
pub struct Copies {
    /// Pairs the world's handles with the server's, for values. It still has those that are buried.
    pub map: EntityMap,
    /// By the server's handle.
    locals: HashMap<Entity, Entity>,
    buried: VecDeque<Entity>,
    /// Each value with a handle that it has.
    named: BTreeSet<(Key, KindId, Entity)>,
    /// The same, by that handle.
    naming: BTreeSet<(Entity, Key, KindId)>,
}

impl Copies {
    #[inline]
    pub fn local(&self, remote: Entity) -> Option<Entity> {
        self.locals.get(&remote).copied()
    }

    pub fn remote(&self, local: Entity) -> Option<Entity> {
        let remote = self.map.remote(local);
        remote.filter(|remote| self.locals.contains_key(remote))
    }

    #[inline]
    pub fn holder(&self, key: Key) -> Option<Holder> {
        match key.0 {
            Some(remote) => self.local(remote).map(Holder::Entity),
            None => Some(Holder::World),
        }
    }

    /// Also marks the values that name the entity, as they have had a dead handle for it.
    pub fn pair(&mut self, local: Entity, remote: Entity, marks: &mut Vec<Mark>) {
        if let Some(earlier) = self.map.remote(local) {
            self.unpair(earlier);
        }
        self.map.insert(local, remote);
        self.locals.insert(remote, local);
        let naming = self.naming.range((remote, Key::RESOURCES, 0)..);
        let naming = naming.take_while(|own| own.0 == remote);
        marks.extend(naming.map(|&(_, key, kind)| (key, Some(kind))));
    }

    /// Forgets an entity, but for its pair in the map, and returns its copy.
    pub fn unpair(&mut self, remote: Entity) -> Option<Entity> {
        self.forget_handles(remote.into(), None);
        self.locals.remove(&remote)
    }

    /// Keeps the pair of a despawned entity until [`forget_buried`](Self::forget_buried).
    pub fn bury(&mut self, local: Entity) {
        self.buried.push_back(local);
        if self.buried.len() > MOST_BURIED {
            let oldest = self.buried.pop_front().expect("there are many");
            self.map.remove(oldest);
        }
    }

    pub fn forget_buried(&mut self) {
        for local in self.buried.drain(..) {
            self.map.remove(local);
        }
    }

    /// Says which handles a value has now.
    pub fn note_handles(
        &mut self,
        key: Key,
        kind: KindId,
        handles: impl IntoIterator<Item = Entity>,
    ) {
        self.forget_handles(key, Some(kind));
        for handle in handles {
            self.named.insert((key, kind, handle));
            self.naming.insert((handle, key, kind));
        }
    }

    /// Those of one kind, or of all.
    fn forget_handles(&mut self, key: Key, kind: Option<KindId>) {
        if self.named.is_empty() {
            return;
        }
        let lowest = handle(0, 0).expect("that is the first handle");
        let from_there = self.named.range((key, kind.unwrap_or(0), lowest)..);
        let own =
            from_there.take_while(|own| own.0 == key && kind.is_none_or(|kind| kind == own.1));
        for entry @ (key, kind, handle) in Vec::from_iter(own.copied()) {
            self.named.remove(&entry);
            self.naming.remove(&(handle, key, kind));
        }
    }
}
