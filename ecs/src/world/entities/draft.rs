//! Spawning several entities as one change, which happens wholly or not at all.
//!
//! They come to life one by one, but nobody is told until all are whole. So a failure can take it all
//! back. Only a `map_entities` function sees a handle before then, and it must not keep one.

use smallvec::SmallVec;

use super::insertion::{Components, Insertion};
use crate::component::{ComponentId, Requirements};
use crate::entity::{Entity, Kind};
use crate::error::{Error, ErrorKind};
use crate::storage::{Bitwise, Boxed};
use crate::util::panics::DeferredPanic;
use crate::world::World;

pub(crate) struct Draft<'w> {
    /// Its entities must be changed only through the draft.
    pub world: &'w mut World,
    pub entities: SmallVec<[Entity; 4]>,
    /// The handle for the first entity, if it has one already.
    reserved: Option<Entity>,
    /// Some observer has to be told.
    pub is_observed: bool,
}

impl<'w> Draft<'w> {
    #[inline]
    pub fn new(world: &'w mut World, reserved: Option<Entity>) -> Self {
        Self {
            is_observed: world.observers.is_listening,
            world,
            entities: SmallVec::new(),
            reserved,
        }
    }

    /// Runs `fill`, and takes all of it back if that fails or panics, or if a unique key is taken.
    #[inline]
    pub fn fill(&mut self, fill: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let (mut panics, mut outcome) = (DeferredPanic::default(), Ok(()));
        panics.catch(|| {
            outcome = fill(self).and_then(|()| {
                if self.is_observed {
                    self.check_keys()
                } else {
                    Ok(())
                }
            })
        });
        if outcome.is_err() || panics.happened() {
            self.undo(panics);
        }
        outcome
    }

    #[inline]
    pub fn spawn(&mut self, kind: Kind) -> Result<Entity, Error> {
        let table = &mut self.world.store.entities;
        let index = table.kind_index(kind);
        let (entity, _) =
            table.spawn_or_claim(index, self.reserved.filter(|_| self.entities.is_empty()))?;
        self.entities.push(entity);
        if kind == Kind::default() {
            self.world.store.mark_maybe_empty(entity);
        }
        Ok(entity)
    }

    /// As [`spawn`](Self::spawn), for an entity that starts with copies of `values`.
    #[inline(always)]
    pub fn spawn_with(&mut self, kind: Kind, values: &[Bitwise]) -> Result<Entity, Error> {
        #[cold]
        fn cache(world: &mut World, kind: Kind, values: &[Bitwise]) -> Result<(), Error> {
            values
                .iter()
                .try_for_each(|value| world.register_id(value.id()))?;
            world
                .store
                .cache_bitwise(kind, values, world.observers.is_listening);
            Ok(())
        }
        let reserved = self.reserved.filter(|_| self.entities.is_empty());
        let (entity, is_observed) = loop {
            match self.world.store.spawn_bitwise(kind, values, reserved, true) {
                Some(spawned) => break spawned?,
                None => cache(self.world, kind, values)?,
            }
        };
        self.is_observed |= is_observed;
        self.entities.push(entity);
        Ok(entity)
    }

    /// The entity must lack the component, here and in the methods below.
    #[inline]
    pub fn put_copy(&mut self, entity: Entity, value: &Boxed) -> Result<(), Error> {
        self.world.register_id(value.id())?;
        self.is_observed |= self.world.store.insert_copy(entity, value);
        Ok(())
    }

    pub fn put(&mut self, entity: Entity, value: Boxed) -> Result<(), Error> {
        self.world.register_id(value.id())?;
        self.is_observed |= self.world.store.insert_boxed(entity, value).1;
        Ok(())
    }

    #[inline]
    pub fn put_required(&mut self, entity: Entity, required: &Requirements) -> Result<(), Error> {
        (required.iter()).try_for_each(|requirement| self.put(entity, Boxed::required(requirement)))
    }

    #[inline]
    pub fn put_all(&mut self, entity: Entity, components: impl Components) -> Result<(), Error> {
        (components.layout()?.ids.iter()).try_for_each(|&id| self.world.register_id(id))?;
        self.is_observed |= Insertion::quietly(self.world, entity, components);
        Ok(())
    }

    /// Checks the unique keys against those of the world, and against each other.
    fn check_keys(&self) -> Result<(), Error> {
        let (world, mut unique) = (&*self.world, Vec::new());
        if !world.observers.has_unique_keys {
            return Ok(());
        }
        for &entity in &self.entities {
            let ids = world
                .store
                .components_of(entity)
                .into_iter()
                .filter(|id| id.info().vtable.first_repeat.is_some());
            unique.extend(ids.filter_map(|id| Some((id, world.store.value(id, entity)?))));
        }
        unique.sort_by_key(|&(id, _)| id);
        for of_type in unique.chunk_by(|a, b| a.0 == b.0) {
            let (id, values) = (
                of_type[0].0,
                of_type.iter().map(|&(_, value)| value).collect::<Vec<_>>(),
            );
            values
                .iter()
                .try_for_each(|value| world.cell().check_value(None, id, *value))?;
            if id
                .info()
                .vtable
                .first_repeat
                .is_some_and(|first_repeat| first_repeat(&values).is_some())
            {
                return Err(repeated(id));
            }
        }
        Ok(())
    }

    #[cold]
    fn undo(&mut self, mut panics: DeferredPanic) {
        for entity in self.entities.drain(..) {
            self.world.store.unspawn(entity, &mut panics);
            if self.reserved != Some(entity) {
                self.world.store.entities.unreserve(entity);
            }
        }
        panics.resume();
    }

    /// Tells the observers, and applies what they queue.
    #[inline]
    pub fn announce(&mut self) {
        #[inline(never)]
        fn announce(world: &mut World, entities: &[Entity]) {
            let mut panics = DeferredPanic::default();
            for &entity in entities {
                world.notify_spawned(entity, &world.store.components_of(entity), &mut panics);
            }
            world.end_change(panics);
        }
        if self.is_observed {
            announce(self.world, &self.entities);
        }
    }
}

#[cold]
fn repeated(id: ComponentId) -> Error {
    let message = format!(
        "`{id}` is unique, but two of the new entities would have one key; give each its own"
    );
    Error::new(ErrorKind::Duplicate, message)
}
