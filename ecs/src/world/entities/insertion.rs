//! Giving an entity the components of a bundle, and those that they require.
//!
//! The required values are made and checked before anything changes, as that may panic or fail.

use smallvec::SmallVec;

use crate::component::{
    Component, ComponentId, Key, Requirement, Requirements, Sink, StorageType, Value,
};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

pub(crate) type RequiredValues = SmallVec<[Boxed; 4]>;

/// Puts registered components on one living entity, calling hooks and dropping what is replaced.
pub struct Insertion<'w> {
    world: &'w mut World,
    entity: Entity,
    panics: DeferredPanic,
    /// A component went into an observed pool, or a listener has heard of the spawn.
    was_observed: bool,
    /// No observer is told, as the caller does that later.
    is_quiet: bool,
}

impl<'w> Insertion<'w> {
    #[inline]
    pub(crate) fn new(world: &'w mut World, entity: Entity) -> Self {
        Self {
            world,
            entity,
            panics: DeferredPanic::default(),
            was_observed: false,
            is_quiet: false,
        }
    }

    /// An insertion that tells no observer. End it with [`finish_quietly`](Self::finish_quietly).
    #[inline]
    pub(super) fn quiet(world: &'w mut World, entity: Entity) -> Self {
        Self {
            is_quiet: true,
            ..Self::new(world, entity)
        }
    }

    /// An insertion for an entity that has just come to life. It first tells the listeners of the spawn.
    pub(crate) fn spawned(world: &'w mut World, entity: Entity) -> Self {
        let mut insertion = Self::new(world, entity);
        if insertion.world.observers.is_listening {
            insertion.was_observed = true;
            insertion
                .world
                .notify_spawned(entity, &[], &mut insertion.panics);
        }
        insertion
    }

    pub(super) fn put_required(&mut self, values: RequiredValues) {
        for value in values {
            self.put_boxed(value);
        }
    }

    pub(crate) fn put_boxed(&mut self, value: Boxed) {
        let id = value.id();
        // A custom storage may panic.
        let inserted = self
            .panics
            .catch_value(|| self.world.store.insert_boxed(self.entity, value));
        let Some((old, is_observed)) = inserted else {
            return;
        };
        if is_observed {
            self.notify(id, old.as_ref().map(Boxed::value));
        }
        self.panics.catch(|| drop(old));
    }

    #[cold]
    fn notify(&mut self, id: ComponentId, old: Option<&Value>) {
        self.was_observed = true;
        if !self.is_quiet {
            self.world
                .notify_inserted(id, self.entity, old, &mut self.panics);
        }
    }

    /// Applies what the observers have queued, and continues the first panic, if there was one.
    #[inline]
    pub(crate) fn finish(mut self) {
        if self.was_observed {
            self.world.apply_deferred(&mut self.panics);
        }
        self.panics.resume();
    }

    /// Continues the first panic, if there was one, and says whether an observer has yet to be told.
    #[inline]
    pub(super) fn finish_quietly(self) -> bool {
        self.panics.resume();
        self.was_observed
    }
}

impl Sink for Insertion<'_> {
    #[inline]
    fn put<T: Component>(&mut self, value: T) {
        let key = Key::<T>::new();
        let mut old = None;
        let mut is_observed = false;
        let insert = || (old, is_observed) = self.world.store.insert(&key, self.entity, value);
        // Only a custom storage runs user code, which may panic.
        match const { T::STORAGE.storage_type() } {
            StorageType::Custom(_) => self.panics.catch(insert),
            _ => insert(),
        }
        if is_observed {
            self.notify(key.id(), old.as_ref().map(|old| old as &Value));
        }
        if std::mem::needs_drop::<T>() && old.is_some() {
            self.panics.catch(|| drop(old));
        }
    }
}

impl World {
    /// Makes and checks the required values for an entity, which is `None` if it has yet to be spawned.
    pub(crate) fn make_required(
        &mut self,
        entity: Option<Entity>,
        required: &Requirements,
    ) -> Result<RequiredValues, Error> {
        let mut values = RequiredValues::new();
        for requirement in required {
            self.register_id(requirement.id())?;
            let value = Boxed::required(requirement);
            self.cell().check_value(entity, value.id(), value.value())?;
            values.push(value);
        }
        Ok(values)
    }

    /// The values that the entity also needs if it is given `ids`. A component that it has already is only replaced,
    /// and brings nothing with it.
    pub(super) fn required_beside(
        &mut self,
        entity: Entity,
        ids: &[ComponentId],
    ) -> Result<RequiredValues, Error> {
        let gained = ids.iter().filter(|&&id| !self.has_id(entity, id));
        let has = |id| ids.contains(&id) || self.has_id(entity, id);
        let mut direct = gained.flat_map(|id| id.requirements());
        let missing = Requirement::missing(&mut direct, &has);
        self.check_not_steered(entity, ids, &missing)?;
        self.make_required(Some(entity), &missing)
    }

    /// Refuses to let transient components alone bring a component of the simulation with them. A peer that does not
    /// insert them would lack it.
    fn check_not_steered(
        &mut self,
        entity: Entity,
        ids: &[ComponentId],
        missing: &Requirements,
    ) -> Result<(), Error> {
        let mut required = missing.iter().map(|requirement| requirement.id());
        let Some(lasting) = required.find(|id| !id.is_left_out()) else {
            return Ok(());
        };
        if !ids.iter().all(|id| id.is_transient()) || self.store.is_cosmetic(entity) {
            return Ok(());
        }
        let message = format!(
            "`{}` is transient, so it cannot add the `{lasting}` that it requires to entity \
             {entity}; insert that first, or in the same bundle",
            ids[0]
        );
        Err(Error::new(ErrorKind::Missing, message))
    }

    /// Gives the entity those of the components required by `id` that it lacks.
    pub(in crate::world) fn add_required(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Result<(), Error> {
        let has = |id| self.has_id(entity, id);
        let missing = Requirement::missing(&mut id.requirements().iter(), &has);
        self.check_not_steered(entity, &[id], &missing)?;
        let values = self.make_required(Some(entity), &missing)?;
        let mut insertion = Insertion::new(self, entity);
        insertion.put_required(values);
        insertion.finish();
        Ok(())
    }
}
