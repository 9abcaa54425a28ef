//! Beginning and ending entities.

use super::dynamic::Components;
use super::insertion::Insertion;
use crate::component::{Bundle, BundleLayout};
use crate::entity::{Entity, Slot};
use crate::error::{Error, or_panic};
use crate::selection::Span;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// Gives a bundle type's layout. Cold functions take this, so that they are not compiled for each bundle type.
type LayoutFn = fn() -> Result<&'static BundleLayout, Error>;

impl World {
    /// Makes an entity with a component, a tuple of them, a bundle, or `()`.
    ///
    /// Entities with the same set of components are stored together. Giving one all that it starts with
    /// here is quickest. If it gets more before the next [`flush`](Self::flush), that moves it.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Position(f32);
    /// # #[derive(TagComponent)] struct Player;
    /// let mut world = World::new();
    /// let hero = world.spawn((Position(0.0), Player));
    /// assert!(world.has::<Player>(hero));
    /// ```
    ///
    /// # Panics
    /// Where [`try_spawn`](Self::try_spawn) returns an error.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, components: impl Components) -> Entity {
        or_panic(self.try_spawn(components))
    }

    /// As [`spawn`](Self::spawn), but it returns an error where that panics.
    ///
    /// # Errors
    /// If a component is named twice, two component types share a `#[meta(id)]`, a unique key is taken, or
    /// the world is full.
    #[inline]
    pub fn try_spawn(&mut self, components: impl Components) -> Result<Entity, Error> {
        components.spawn_in(self, None)
    }

    /// Brings a reserved entity to life.
    #[inline]
    pub(crate) fn spawn_reserved(
        &mut self,
        entity: Entity,
        components: impl Components,
    ) -> Result<(), Error> {
        components.spawn_in(self, Some(entity)).map(drop)
    }

    #[inline(always)]
    pub(crate) fn spawn_bundle<B: Bundle>(
        &mut self,
        bundle: B,
        reserved: Option<Entity>,
    ) -> Result<Entity, Error> {
        if const { !B::IS_SLOTTED || B::REQUIRES } {
            return self.spawn_and_insert(bundle, reserved);
        }
        if const { B::MAY_BE_REFUSED } {
            self.register_layout(BundleLayout::of::<B>()?)?;
            bundle.check(self, None)?;
        }
        let spawner = match self.store.spawner::<B>() {
            Some(spawner) => spawner,
            None => {
                self.register_bundle(BundleLayout::of::<B>)?;
                self.store.spawner().expect("it has been cached")
            }
        };
        let (entity, is_observed) = spawner.spawn(bundle, reserved)?;
        if is_observed {
            self.react_to_spawn(entity, BundleLayout::of::<B>);
        }
        Ok(entity)
    }

    #[cold]
    fn register_bundle(&mut self, layout: LayoutFn) -> Result<(), Error> {
        self.register_layout(layout()?).map(drop)
    }

    #[cold]
    fn react_to_spawn(&mut self, entity: Entity, layout: LayoutFn) {
        let mut panics = DeferredPanic::default();
        self.notify_spawned(entity, &or_panic(layout()).ids, &mut panics);
        self.end_change(panics);
    }

    /// Spawns an empty entity and inserts the components one by one. This is for components that cannot simply be
    /// written to a page, or that require others.
    pub(crate) fn spawn_and_insert(
        &mut self,
        bundle: impl Components,
        reserved: Option<Entity>,
    ) -> Result<Entity, Error> {
        let kind = self.register_layout(bundle.layout()?)?;
        bundle.check(self, None)?;
        let layout = bundle.layout()?;
        let gains = layout.has_requirements.then(|| self.gains_of_spawn(layout));
        let gains = gains.transpose()?;
        let (entity, _) = self.store.entities.spawn_or_claim(kind, reserved)?;
        self.store.mark_maybe_empty(entity);
        let mut insertion = Insertion::spawned(self, entity);
        if gains.is_some() {
            insertion.defer_additions();
        }
        bundle.insert_into(&mut insertion);
        if let Some(gains) = gains {
            insertion.put_gains(gains);
        }
        insertion.finish();
        Ok(entity)
    }

    /// Spawns an entity for each bundle, with the handles that single spawns would give, but faster.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Position(f32);
    /// let mut world = World::new();
    /// let stars = world.spawn_batch((0..1000).map(|i| Position(i as f32)));
    /// assert_eq!(world.get::<Position>(stars[999]).unwrap().0, 999.0);
    /// ```
    ///
    /// # Panics
    /// As [`spawn`](Self::spawn). If the iterator panics, what it gave before stays spawned.
    #[inline]
    #[track_caller]
    pub fn spawn_batch<B: Components>(&mut self, bundles: impl IntoIterator<Item = B>) -> Span {
        B::spawn_all(bundles.into_iter(), self)
    }

    #[inline]
    #[track_caller]
    pub(super) fn spawn_bundles<B: Bundle>(&mut self, bundles: impl Iterator<Item = B>) -> Span {
        let layout = or_panic(BundleLayout::of::<B>());
        let kind = or_panic(self.register_layout(layout));
        let is_observed = layout.ids.iter().any(|&id| self.cell().is_observed(id));
        if is_observed || !B::IS_SLOTTED || B::REQUIRES || layout.ids.is_empty() {
            return self.spawn_each(bundles);
        }
        or_panic(self.store.spawn_batch(kind, bundles))
    }

    #[track_caller]
    pub(super) fn spawn_each(&mut self, bundles: impl Iterator<Item = impl Components>) -> Span {
        let mut spawned = Vec::new();
        // `collect` would trust the iterator's size hint, which may be far too large.
        for bundle in bundles {
            spawned.push(self.spawn(bundle));
        }
        // A hook may have replaced the world, whose handles would then start over.
        Span::without_repeats(spawned)
    }

    /// Ends an entity and drops its components. Its children go with it. Returns `false` if it was not alive.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// assert!(world.despawn(orc));
    /// assert!(!world.despawn(orc));
    /// ```
    #[doc(alias = "despawn_recursive")]
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let Some((block, bit)) = self.store.entities.slot_of(entity).map(Slot::locate) else {
            return false;
        };
        let mut panics = DeferredPanic::default();
        if self.despawn_slots(block, bit, &mut panics) {
            self.apply_deferred(&mut panics);
        }
        panics.resume();
        true
    }

    /// Ends the living entities in `slots`, and says whether any observer was called.
    #[inline]
    pub(crate) fn despawn_slots(
        &mut self,
        block: usize,
        slots: u64,
        panics: &mut DeferredPanic,
    ) -> bool {
        let is_observed = self.observers.exist
            && (self.observers.is_listening || self.store.is_block_observed(block));
        if is_observed {
            self.assert_linkage();
            self.notify_despawning((block, slots), panics);
        }
        self.store.despawn(block, slots, panics);
        is_observed
    }
}
