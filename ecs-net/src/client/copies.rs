//! Which entity of a world is the copy of which of the server's, and which values name which.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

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
    /// Each with when it was.
    buried: VecDeque<(u64, Entity)>,
    now: u64,
    /// By the server's handle of a target, so that one more child is added without a look at its siblings.
    highest_ranks: HashMap<Entity, BTreeMap<KindId, u64>>,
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
        self.highest_ranks.remove(&remote);
        self.locals.remove(&remote)
    }

    /// Keeps the pair of a despawned entity until [`forget_buried`](Self::forget_buried).
    pub fn bury(&mut self, local: Entity) {
        self.buried.push_back((self.now, local));
        if self.buried.len() > MOST_BURIED {
            self.forget_oldest();
        }
    }

    /// Lets a tick pass, and forgets the pairs that have been buried for at least so many.
    pub fn forget_buried(&mut self, ticks: u64) {
        self.now += 1;
        while self
            .buried
            .front()
            .is_some_and(|&(since, _)| self.now - since >= ticks)
        {
            self.forget_oldest();
        }
    }

    fn forget_oldest(&mut self) {
        // After a restore, the world may have given the handle to a new copy.
        let oldest = self.buried.pop_front().map(|(_, local)| local);
        if let Some(local) = oldest.filter(|&local| self.remote(local).is_none()) {
            self.map.remove(local);
        }
    }

    /// Notes the rank of a link to an entity, and says whether that is higher than all before it.
    pub fn note_rank(&mut self, target: Entity, kind: KindId, rank: u64) -> bool {
        let highest = self.highest_ranks.entry(target).or_default();
        let earlier = highest.get(&kind).copied();
        highest.insert(kind, earlier.map_or(rank, |earlier| earlier.max(rank)));
        earlier.is_none_or(|earlier| rank > earlier)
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
