//! Components that belong to the world itself. No hook or listener is called for these.

use super::World;
use crate::component::access::Access;
use crate::component::{Component, ComponentId};
use crate::error::{Error, ErrorKind, or_panic};
use crate::util::panics::DeferredPanic;

/// `&mut T`, unless the type can only be replaced. The changes of resources are not tracked.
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
        self.resources.insert(value)
    }

    /// Sets the world's `T`. It is an error, and nothing changes, if it has one.
    pub fn add_resource<T: Component>(&mut self, value: T) -> Result<(), Error> {
        let id = ComponentId::of::<T>();
        if self.resource::<T>().is_some() {
            let message = format!(
                "the world already has resource `{id}`; use `insert_resource` to replace it"
            );
            return Err(Error::new(ErrorKind::Duplicate, message));
        }
        self.register_id(id)?;
        self.resources.insert(value);
        Ok(())
    }

    /// The world's `T`, if it has one.
    #[inline]
    pub fn resource<T: Component>(&self) -> Option<&T> {
        self.resources.get()
    }

    /// The world's `T`, to change.
    #[inline]
    pub fn resource_mut<T: Component>(&mut self) -> Option<Plain<'_, T>> {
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
    #[track_caller]
    pub fn resource_or_default<T: Component + Default>(&mut self) -> Plain<'_, T> {
        self.resource_or_insert_with(|_| T::default())
    }

    /// Takes the world's `T`, if it has one.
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
