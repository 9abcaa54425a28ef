//! Spawning several entities as one change, which happens wholly or not at all.
//!
//! They come to life one by one, but nobody is told until all are whole. So a failure can take it all
//! back. Only a `map_entities` function sees a handle before then, and it must not keep one.

use std::sync::Arc;

use smallvec::SmallVec;

use super::dynamic::Components;
use super::insertion::Insertion;
use crate::component::{ComponentId, Requirements};
use crate::entity::{Entity, Kind};
use crate::error::{Error, ErrorKind};
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// Entities that are being spawned together, and that no observer has been told of yet.
pub(crate) struct Draft<'w> {
    /// The draft's entities must be changed only through the draft.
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
        let mut panics = DeferredPanic::default();
        let mut outcome = Ok(());
        panics.catch(|| {
            outcome = fill(self);
            if outcome.is_ok() && self.is_observed {
                outcome = self.check_keys();
            }
        });
        if outcome.is_err() || panics.happened() {
            self.undo(panics);
        }
        outcome
    }

    /// The handle that the next entity must get, if it has one already.
    #[inline]
    fn next_reserved(&self) -> Option<Entity> {
        self.reserved.filter(|_| self.entities.is_empty())
    }

    /// Adds an entity that has no components yet.
    #[inline]
    pub fn spawn(&mut self, kind: Kind) -> Result<Entity, Error> {
        let reserved = self.next_reserved();
        let table = &mut self.world.store.entities;
        let index = table.kind_index(kind);
        let (entity, _) = table.spawn_or_claim(index, reserved)?;
        self.entities.push(entity);
        if kind == Kind::default() {
            self.world.store.mark_maybe_empty(entity);
        }
        Ok(entity)
    }

    /// As [`spawn`](Self::spawn), for an entity that starts with copies of `values`. Each must be
    /// [copied as bytes](Boxed::is_copied_as_bytes).
    #[inline(always)]
    pub fn spawn_with(&mut self, kind: Kind, values: &[Arc<Boxed>]) -> Result<Entity, Error> {
        #[cold]
        fn register(world: &mut World, values: &[Arc<Boxed>]) -> Result<(), Error> {
            for value in values {
                world.register_id(value.id())?;
            }
            Ok(())
        }
        let reserved = self.next_reserved();
        let spawner = match self.world.store.erased_spawner(kind, values) {
            Some(spawner) => spawner,
            None => {
                register(self.world, values)?;
                let spawner = self.world.store.erased_spawner(kind, values);
                spawner.expect("the components are registered and slotted")
            }
        };
        self.is_observed |= spawner.is_observed();
        let entity = spawner.spawn_copies(reserved)?;
        self.entities.push(entity);
        Ok(entity)
    }

    /// Gives the entity a copy of `value`. It must lack the component, here and in the next two methods.
    #[inline]
    pub fn put_copy(&mut self, entity: Entity, value: &Boxed) -> Result<(), Error> {
        let id = value.id();
        self.world.register_id(id)?;
        let present = self.world.store.version_of(id);
        if !present.is_same_version(id) {
            return self.put(entity, Boxed::converted(id, value.value(), present)?);
        }
        self.is_observed |= self.world.store.insert_copy(entity, value);
        Ok(())
    }

    pub fn put(&mut self, entity: Entity, value: Boxed) -> Result<(), Error> {
        self.world.register_id(value.id())?;
        let value = self.world.store.conform(value)?;
        let (_, is_observed) = self.world.store.insert_boxed(entity, value);
        self.is_observed |= is_observed;
        Ok(())
    }

    #[inline]
    pub fn put_required(&mut self, entity: Entity, required: &Requirements) -> Result<(), Error> {
        for requirement in required {
            self.put(entity, Boxed::required(requirement))?;
        }
        Ok(())
    }

    /// Gives the entity these components. Unlike the methods above, it replaces the values that the entity has.
    #[inline]
    pub fn put_all(&mut self, entity: Entity, components: impl Components) -> Result<(), Error> {
        for &id in &components.layout()?.ids {
            self.world.register_id(id)?;
        }
        components.check_versions(self.world)?;
        let mut insertion = Insertion::quiet(self.world, entity);
        components.insert_into(&mut insertion);
        self.is_observed |= insertion.finish_quietly();
        Ok(())
    }

    /// Checks the unique keys against those of the world, and against each other.
    fn check_keys(&self) -> Result<(), Error> {
        let world = &*self.world;
        if !world.observers.has_unique_keys {
            return Ok(());
        }
        let mut unique = Vec::new();
        for &entity in &self.entities {
            for id in world.store.components_of(entity) {
                if id.info().vtable.first_repeat.is_some()
                    && let Some(value) = world.store.value(id, entity)
                {
                    unique.push((id, value));
                }
            }
        }
        unique.sort_by_key(|&(id, _)| id);
        for of_type in unique.chunk_by(|a, b| a.0 == b.0) {
            let (id, _) = of_type[0];
            let values: Vec<_> = of_type.iter().map(|&(_, value)| value).collect();
            for &value in &values {
                world.cell().check_value(None, id, value)?;
            }
            if let Some(first_repeat) = id.info().vtable.first_repeat
                && first_repeat(&values).is_some()
            {
                return Err(repeated(id));
            }
        }
        Ok(())
    }

    /// Takes every entity back. A handle that the caller had reserved stays reserved.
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
        self.announce_with(&[]);
    }

    /// As [`announce`](Self::announce). It then tells of these links, each with its relation.
    #[inline]
    pub fn announce_with(&mut self, links: &[(ComponentId, [Entity; 2])]) {
        #[inline(never)]
        fn announce(world: &mut World, entities: &[Entity], links: &[(ComponentId, [Entity; 2])]) {
            let mut panics = DeferredPanic::default();
            for &entity in entities {
                let ids = world.store.components_of(entity);
                world.notify_spawned(entity, &ids, &mut panics);
            }
            world.notify_new_links(links, &mut panics);
            world.end_change(panics);
        }
        if self.is_observed {
            announce(self.world, &self.entities, links);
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
