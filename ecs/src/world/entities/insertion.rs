//! Giving an entity the components of a bundle, and those that they require.
//!
//! The required values are made and checked before anything changes, as that may panic or fail.

use smallvec::SmallVec;

use crate::component::{
    AnyValue, BundleLayout, Component, ComponentId, ComponentIds, Key, Requirement, Requirements,
    Sink, StorageType, hook_order,
};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

type RequiredValues = SmallVec<[Boxed; 4]>;

/// What an entity gains from a bundle that has requirements.
pub(super) struct Gains {
    required: RequiredValues,
    /// The types of `required`, and those of the bundle that are new to the entity.
    ids: ComponentIds,
}

/// Puts registered components on one living entity, calling hooks and dropping what is replaced.
pub struct Insertion<'w> {
    world: &'w mut World,
    entity: Entity,
    panics: DeferredPanic,
    /// A component went into an observed pool, or a listener has heard of the spawn.
    was_observed: bool,
    /// No observer is told, as the caller does that later.
    is_quiet: bool,
    /// Observers hear of new components only when all are in place, so that they hear in one order.
    defers_additions: bool,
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
            defers_additions: false,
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

    /// Call this before a bundle with requirements is put in, and [`put_gains`](Self::put_gains) after.
    #[inline]
    pub(super) fn defer_additions(&mut self) {
        self.defers_additions = true;
    }

    /// Puts in the required values, and tells the observers of all the new components.
    pub(super) fn put_gains(&mut self, gains: Gains) {
        self.put_required(gains.required);
        if self.was_observed {
            for id in hook_order(&gains.ids) {
                self.world
                    .notify_inserted(id, self.entity, None, &mut self.panics);
            }
        }
    }

    fn put_required(&mut self, values: RequiredValues) {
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
    fn notify(&mut self, id: ComponentId, old: Option<&AnyValue>) {
        self.was_observed = true;
        let is_deferred = self.defers_additions && old.is_none();
        if !self.is_quiet && !is_deferred {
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
            self.notify(key.id(), old.as_ref().map(|old| old as &AnyValue));
        }
        if std::mem::needs_drop::<T>() && old.is_some() {
            self.panics.catch(|| drop(old));
        }
    }
}

impl World {
    /// Makes and checks the required values for an entity, which is `None` if it has yet to be spawned.
    fn make_required(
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

    /// What an entity gains if it is spawned with a bundle.
    pub(super) fn gains_of_spawn(&mut self, layout: &BundleLayout) -> Result<Gains, Error> {
        let required = self.make_required(None, &layout.required)?;
        let mut ids = ComponentIds::from_slice(&layout.ids);
        ids.extend(required.iter().map(Boxed::id));
        Ok(Gains { required, ids })
    }

    /// What the entity gains if it is given a bundle. A component that it has already is only replaced, and brings
    /// nothing with it.
    pub(super) fn gains_of_insertion(
        &mut self,
        entity: Entity,
        layout: &BundleLayout,
    ) -> Result<Gains, Error> {
        let given = layout.ids.iter().copied();
        let mut ids: ComponentIds = given.filter(|&id| !self.has_id(entity, id)).collect();
        let is_settled =
            |id| layout.ids.contains(&id) || layout.waived.contains(&id) || self.has_id(entity, id);
        let mut missing = Requirement::missing(
            &mut ids.iter().flat_map(|id| id.requirements()),
            &is_settled,
        );
        self.replace_defaults(entity, &mut missing);
        self.check_not_steered(entity, &layout.ids, &missing)?;
        let required = self.make_required(Some(entity), &missing)?;
        ids.extend(required.iter().map(Boxed::id));
        Ok(Gains { required, ids })
    }

    /// Puts the values that the entity's present components spell out in the place of defaults.
    fn replace_defaults(&self, entity: Entity, missing: &mut Requirements) {
        if !missing.iter().any(|requirement| requirement.is_default()) {
            return;
        }
        let present = self.store.components_of(entity);
        let direct: Requirements = present.iter().flat_map(|id| id.requirements()).collect();
        for requirement in missing.iter_mut().filter(|missing| missing.is_default()) {
            *requirement = Requirement::spelt_out(requirement.id(), &direct).unwrap_or(requirement);
        }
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
        let mut missing = Requirement::missing(&mut id.requirements().iter(), &has);
        self.replace_defaults(entity, &mut missing);
        self.check_not_steered(entity, &[id], &missing)?;
        let values = self.make_required(Some(entity), &missing)?;
        let mut insertion = Insertion::new(self, entity);
        insertion.put_required(values);
        insertion.finish();
        Ok(())
    }
}
