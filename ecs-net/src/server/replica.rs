//! What the server remembers of each replicated entity, and of the resources.

use ecs::Entity;
use smallvec::{SmallVec, smallvec};

use crate::components::{ClientId, Room};
use crate::links::LinkState;
use crate::protocol::KindId;
use crate::schema::Schema;
use crate::wire::{Encoded, EncodedRef, Key};

/// One component or resource, with when it has changed.
pub struct Tracked {
    pub kind: KindId,
    /// `None` once it has been removed.
    pub value: Option<Encoded>,
    /// When it last came, went, or changed in a way that its fields cannot tell.
    pub replaced_at: u64,
    /// When each field last changed.
    pub field_ticks: SmallVec<[u64; 3]>,
}

/// Where a client's view of a replica is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Viewer {
    pub peer: u32,
    pub view: u32,
}

pub struct Replica {
    pub key: Key,
    /// Sorted by kind.
    pub values: Vec<Tracked>,
    pub links: Vec<LinkState>,
    /// The values for which the others have left no room, with their lengths.
    pub left_out: Vec<(KindId, usize)>,
    pub owner: Option<ClientId>,
    pub room: Option<Room>,
    pub viewers: Vec<Viewer>,
    pub born_at: u64,
    /// When a value that all viewers get last changed.
    pub changed_at: u64,
}

impl Replica {
    pub fn new(key: Key, tick: u64) -> Self {
        Self {
            key,
            values: Vec::new(),
            links: Vec::new(),
            left_out: Vec::new(),
            owner: None,
            room: None,
            viewers: Vec::new(),
            born_at: tick,
            changed_at: tick,
        }
    }

    /// How many bytes its values have, but for that of one kind.
    pub fn bytes_without(&self, kind: KindId) -> usize {
        let others = self.values.iter().filter(|tracked| tracked.kind != kind);
        let values = others.filter_map(|tracked| tracked.value.as_ref());
        values.map(|value| value.bytes.len()).sum()
    }

    /// Takes on a value or its removal, and says whether that is a change.
    pub fn set(
        &mut self,
        kind: KindId,
        schema: &Schema,
        new: Option<EncodedRef<'_>>,
        tick: u64,
    ) -> bool {
        let position = self.values.partition_point(|tracked| tracked.kind < kind);
        let known = self.values.get_mut(position);
        let Some(tracked) = known.filter(|tracked| tracked.kind == kind) else {
            if new.is_some() {
                let tracked = Tracked {
                    kind,
                    value: new.map(EncodedRef::to_owned),
                    replaced_at: tick,
                    field_ticks: smallvec![0; schema.field_count()],
                };
                self.values.insert(position, tracked);
            }
            return new.is_some();
        };
        if tracked.value.as_ref().map(Encoded::view) == new {
            return false;
        }
        match (&mut tracked.value, new) {
            (Some(old), Some(new)) if !old.is_text && !new.is_text => {
                let pairs = schema.fields(&old.bytes).zip(schema.fields(new.bytes));
                for ((old, new), changed_at) in pairs.zip(&mut tracked.field_ticks) {
                    if old != new {
                        *changed_at = tick;
                    }
                }
                old.assign(new);
            }
            (value, new) => {
                *value = new.map(EncodedRef::to_owned);
                tracked.replaced_at = tick;
            }
        }
        true
    }
}

/// By [`Key::id`].
pub struct Replicas(Vec<Option<Box<Replica>>>);

impl Replicas {
    /// There is one for the resources from the start.
    pub fn new() -> Self {
        Self(vec![Some(Box::new(Replica::new(Key::RESOURCES, 0)))])
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&Replica> {
        let replica = self.0.get(key.id() as usize)?.as_deref();
        replica.filter(|replica| replica.key == key)
    }

    #[inline]
    pub fn get_mut(&mut self, key: Key) -> Option<&mut Replica> {
        let replica = self.0.get_mut(key.id() as usize)?.as_deref_mut();
        replica.filter(|replica| replica.key == key)
    }

    pub fn insert(&mut self, replica: Replica) {
        let id = replica.key.id() as usize;
        if self.0.len() <= id {
            self.0.resize_with(id + 1, || None);
        }
        self.0[id] = Some(Box::new(replica));
    }

    pub fn remove(&mut self, entity: Entity) -> Option<Replica> {
        let key = Key::from(entity);
        let place = self.0.get_mut(key.id() as usize)?;
        place.take_if(|replica| replica.key == key).map(|own| *own)
    }
}
