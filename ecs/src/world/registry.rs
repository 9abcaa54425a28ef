//! The component types that a world has met.

use super::World;
use crate::component::{Bundle, BundleLayout, ComponentId};
use crate::entity::KindIndex;
use crate::error::{Error, ErrorKind};
use crate::storage::RawPool;

impl World {
    /// Makes a component type, or each in a tuple of them, known to this world.
    ///
    /// Any use of a type does that too, and so does building a pipeline that names it. This is for
    /// a world that is to load a save with types that it has not used yet.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// # #[component(save = "gold")] struct Gold(u32);
    /// # let mut world = World::new();
    /// world.register::<(Gold, Health)>()?;
    /// assert!(world.component_with_id("gold").is_some());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If two types share a `#[meta(id)]`.
    #[doc(alias = "register_type", alias = "register_component")]
    pub fn register<B: Bundle>(&mut self) -> Result<(), Error> {
        self.register_layout(BundleLayout::of::<B>()?)?;
        Ok(())
    }

    /// Gives the type a pool, if it has none.
    #[inline]
    pub(crate) fn register_id(&mut self, id: ComponentId) -> Result<(), Error> {
        self.store.linkage.check_same(id.linkage())?;
        match self.store.pool(id) {
            Some(_) => Ok(()),
            None => self.register_new(id),
        }
    }

    #[cold]
    fn register_new(&mut self, id: ComponentId) -> Result<(), Error> {
        for meta_id in id.meta().ids() {
            if let Some(&other) = self.by_meta_id.get(meta_id) {
                return Err(shared_meta_id(meta_id, other, id));
            }
        }
        let is_observed = self.observers.follow(id);
        let pool = self.store.add_pool(id, self.config.pool_capacity);
        pool.is_observed = is_observed;
        if self.is_staging() {
            self.store.show_disabled();
        }
        for meta_id in id.meta().ids() {
            self.by_meta_id.insert(meta_id, id);
        }
        self.install_declared_hooks(id);
        // A pool queues a repair to add required components, so the world must look for repairs from now on.
        self.observers.exist |= !id.requirements().is_empty();
        for required in id.requirements() {
            self.register_id(required.id())?;
        }
        if let Some(on_register) = self.on_register {
            on_register(self, id);
        }
        Ok(())
    }

    /// Has [`component_with_id`](Self::component_with_id) give out this version of a registered run-time type.
    #[cfg(feature = "serde")]
    pub(crate) fn note_version(&mut self, id: ComponentId) {
        self.by_meta_id.insert(id.meta().stable_name(), id);
    }

    /// Registers all of a layout's components, and gives the kind under which it is placed.
    #[inline]
    pub(super) fn register_layout(&mut self, layout: &BundleLayout) -> Result<KindIndex, Error> {
        self.check_linkage()?;
        let cached = layout
            .bundle()
            .and_then(|bundle| self.store.bundles.find(bundle));
        match cached {
            Some(position) => Ok(self.store.bundles.kind(position)),
            None => self.register_new_layout(layout),
        }
    }

    #[inline(never)]
    fn register_new_layout(&mut self, layout: &BundleLayout) -> Result<KindIndex, Error> {
        for &id in layout.ids.iter() {
            self.register_id(id)?;
        }
        if layout.bundle().is_some() {
            self.store.cache_bundle(layout, self.observers.is_listening);
        }
        Ok(self.store.entities.kind_index(layout.kind))
    }

    /// Every component and resource type that this world, or a pipeline built on it, has used.
    ///
    /// ```
    /// # use ecs::{ComponentId, prelude::*};
    /// #[derive(Component)]
    /// #[meta(id = "mass", group = "Physics/Bodies", tags("tunable"))]
    /// struct Mass(f32);
    ///
    /// let mut world = World::new();
    /// world.spawn(Mass(1.0));
    /// let mass = ComponentId::of::<Mass>();
    /// assert_eq!(world.components(), [mass]);
    /// assert_eq!(world.component_with_id("mass"), Some(mass));
    /// assert_eq!(world.components_in_group("Physics"), [mass]);
    /// assert_eq!(world.components_with_tag("tunable"), [mass]);
    /// ```
    pub fn components(&self) -> Vec<ComponentId> {
        self.components_where(|_| true)
    }

    /// The one of [`components`](Self::components) with this `#[meta(id)]` or alias.
    pub fn component_with_id(&self, id: &str) -> Option<ComponentId> {
        self.by_meta_id.get(id).copied()
    }

    /// Those of [`components`](Self::components) in this `#[meta(group)]` or one below it.
    pub fn components_in_group(&self, path: &str) -> Vec<ComponentId> {
        self.components_where(|id| id.meta().is_in_group(path))
    }

    /// Those of [`components`](Self::components) that have this among their `#[meta(tags)]`.
    pub fn components_with_tag(&self, tag: &str) -> Vec<ComponentId> {
        self.components_where(|id| id.meta().tags().contains(&tag))
    }

    fn components_where(&self, keep: impl Fn(ComponentId) -> bool) -> Vec<ComponentId> {
        let all = self.store.pools().map(RawPool::id);
        let mut ids: Vec<_> = all.filter(|&id| !id.is_internal() && keep(id)).collect();
        ids.sort_unstable();
        ids
    }
}

/// The error for two types that both answer to `meta_id`.
fn shared_meta_id(meta_id: &str, first: ComponentId, second: ComponentId) -> Error {
    if let Some(defined) = [first, second]
        .iter()
        .position(|id| id.defined_type().is_some())
    {
        let other = [second, first][defined].meta().type_name();
        let message = format!(
            "a run-time type and the type `{other}` both have the id {meta_id:?}; give one of them \
             another"
        );
        return Error::new(ErrorKind::Duplicate, message);
    }
    let is_own_id = |id: ComponentId| id.meta().id() == Some(meta_id);
    let as_alias = if is_own_id(first) && is_own_id(second) {
        ""
    } else {
        ", perhaps as an alias"
    };
    let message = format!(
        "`{}` and `{}` both have `#[meta(id = {meta_id:?})]`{as_alias}; give one of them \
         another id, such as one from `TypeMeta::generate_id()`",
        first.meta().type_name(),
        second.meta().type_name()
    );
    Error::new(ErrorKind::Duplicate, message)
}
