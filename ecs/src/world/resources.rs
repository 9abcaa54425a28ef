//! Components that belong to the world itself. No hook or listener is called for these.

use super::World;
use crate::component::access::Access;
use crate::component::{Component, ComponentId};
use crate::error::{Error, ErrorKind, or_panic};
use crate::util::panics::DeferredPanic;

/// `&mut T`, unless the type can only be replaced.
type Plain<'a, T> = <<T as Component>::Access as Access>::Plain<'a, T>;

impl World {
    /// Sets the world's `T`, and returns the one that it had.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] struct Gravity(f32);
    /// let mut world = World::new();
    /// world.insert_resource(Gravity(9.8));
    /// assert!(world.add_resource(Gravity(1.6)).is_err());
    /// world.resource_mut::<Gravity>().unwrap().0 = 3.7;
    /// assert_eq!(world.remove_resource(), Some(Gravity(3.7)));
    /// assert_eq!(world.resource::<Gravity>(), None);
    /// ```
    ///
    /// # Panics
    /// If another type in this world has the `#[meta(id)]` of `T`.
    #[track_caller]
    pub fn insert_resource<T: Component>(&mut self, value: T) -> Option<T> {
        or_panic(self.register_id(ComponentId::of::<T>()));
        self.note_resource_change::<T>();
        self.set_up.note_inserted(ComponentId::of::<T>());
        self.resources.insert(value)
    }

    /// Gives the world a `T` that it does not have yet.
    ///
    /// # Errors
    /// If the world has a `T`. Nothing changes then.
    pub fn add_resource<T: Component>(&mut self, value: T) -> Result<(), Error> {
        self.check_linkage()?;
        let id = ComponentId::of::<T>();
        if self.resource::<T>().is_some() {
            let message = format!(
                "the world already has resource `{id}`; use `insert_resource` to replace it"
            );
            return Err(Error::new(ErrorKind::Duplicate, message));
        }
        self.register_id(id)?;
        self.insert_resource(value);
        Ok(())
    }

    /// The world's `T`, if it has one. A state `S` is the resource [`State<S>`](crate::State).
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(1));
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// ```
    #[doc(alias = "get_resource")]
    #[inline]
    pub fn resource<T: Component>(&self) -> Option<&T> {
        self.resources.get()
    }

    /// The world's `T`, to change. If the type is tracked, this call counts as a change.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(1));
    /// world.resource_mut::<Score>().unwrap().0 += 1;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 2);
    /// ```
    #[doc(alias = "get_resource_mut")]
    #[inline]
    pub fn resource_mut<T: Component>(&mut self) -> Option<Plain<'_, T>> {
        if const { !T::Access::IS_REPLACE_ONLY } {
            self.note_resource_change::<T>();
        }
        self.resources.get_mut().map(T::Access::plain)
    }

    /// The world's `T`, made from the world first if there is none.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Camera(Entity);
    /// # #[derive(Component, Default)] struct Score(u32);
    /// let mut world = World::new();
    /// let camera = world.resource_or_insert_with(|world| Camera(world.spawn(()))).0;
    /// assert!(world.is_alive(camera));
    ///
    /// world.resource_or_default::<Score>().0 += 1;
    /// assert_eq!(world.resource_or_default::<Score>().0, 1);
    /// ```
    #[track_caller]
    pub fn resource_or_insert_with<T: Component>(
        &mut self,
        make: impl FnOnce(&mut World) -> T,
    ) -> Plain<'_, T> {
        if self.resource::<T>().is_none() {
            let value = make(self);
            self.insert_resource(value);
        }
        self.resource_mut::<T>()
            .expect("it was there, or has been inserted")
    }

    /// The world's `T`, set to its default first if there is none.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.resource_or_default::<Score>().0 += 1;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// ```
    #[doc(alias = "init_resource")]
    #[track_caller]
    pub fn resource_or_default<T: Component + Default>(&mut self) -> Plain<'_, T> {
        self.resource_or_insert_with(|_| T::default())
    }

    #[inline]
    pub(crate) fn note_resource_change<T: Component>(&self) {
        if const { T::Access::IS_TRACKED } {
            self.assert_linkage();
            self.store.note_resource_change(ComponentId::of::<T>());
        }
    }

    /// Whether the world has a `State` of this type, or a pipeline that is about to give it one.
    pub(crate) fn has_state_of(&self, id: ComponentId) -> bool {
        let kept = self.state_keepers().map(|keeper| keeper.state());
        let mut resources = kept.chain(self.resources.unordered_ids());
        resources.any(|resource| resource.info().vtable.state_of == Some(id.info().type_id))
    }

    /// Calls `f` with the world and its `T` together.
    ///
    /// The resource is out of the world meanwhile, so a save or a snapshot is an error then, unless
    /// the type is transient. It goes back even if `f` panics, but not if the world has been given
    /// another by then.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Spawner { left: u32 }
    ///
    /// #[derive(TagComponent)]
    /// struct Orc;
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Spawner { left: 3 });
    /// world.resource_scope::<Spawner, _>(|world, spawner| {
    ///     world.spawn(Orc);
    ///     spawner.left -= 1;
    /// })?;
    /// assert_eq!(world.resource::<Spawner>().unwrap().left, 2);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the world has no `T`, or if `f` leaves a world in which another type has the `#[meta(id)]` of `T`.
    pub fn resource_scope<T: Component, R>(
        &mut self,
        f: impl FnOnce(&mut World, Plain<'_, T>) -> R,
    ) -> Result<R, Error> {
        self.check_linkage()?;
        let id = ComponentId::of::<T>();
        let Some(mut value) = self.remove_resource::<T>() else {
            let advice = if self.has_state_of(id) {
                format!("it is a state, so ask for `State<{id}>`")
            } else {
                "call `world.insert_resource` first".to_owned()
            };
            let message = format!("the world has no resource `{id}`; {advice}");
            return Err(Error::new(ErrorKind::Missing, message));
        };
        // Saves and snapshots are refused for as long as this hold lives.
        let _hold = (!id.is_transient()).then(|| self.resources_out.clone());
        let mut panics = DeferredPanic::default();
        let result = panics.catch_value(|| f(self, T::Access::plain(&mut value)));
        let put_back = panics.catch_value(|| self.put_resource_back(value));
        panics.resume();
        let (result, put_back) = result.zip(put_back).expect("neither has panicked");
        put_back.map(|()| result)
    }

    /// Ends a [`resource_scope`](Self::resource_scope). The value is dropped if it cannot go back.
    fn put_resource_back<T: Component>(&mut self, value: T) -> Result<(), Error> {
        // The scope may have put another world in this place, which has not met the type.
        if let Err(error) = self.register_id(ComponentId::of::<T>()) {
            // Rust leaks a return value if a destructor panics while the function returns.
            drop(value);
            return Err(error);
        }
        if self.resource::<T>().is_none() {
            self.resources.insert(value);
            if const { !T::Access::IS_REPLACE_ONLY } {
                self.note_resource_change::<T>();
            }
        }
        Ok(())
    }

    /// Takes the world's `T`, if it has one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(1));
    /// assert_eq!(world.remove_resource::<Score>().unwrap().0, 1);
    /// assert!(world.resource::<Score>().is_none());
    /// ```
    pub fn remove_resource<T: Component>(&mut self) -> Option<T> {
        self.resources.remove()
    }

    /// Drops every resource.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Score(u32);
    /// let mut world = World::new();
    /// world.insert_resource(Score(3));
    /// world.clear_resources();
    /// assert!(world.resource::<Score>().is_none());
    /// ```
    pub fn clear_resources(&mut self) {
        let mut panics = DeferredPanic::default();
        self.resources.clear(&mut panics);
        panics.resume();
    }
}
