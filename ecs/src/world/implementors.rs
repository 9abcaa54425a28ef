//! The component types that implement a trait of the user's.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::sync::Arc;

use super::World;
use crate::component::access::Access;
use crate::component::{AnyValue, Component, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::meta::short_name;

/// Turns the values of one type into the trait object `D`.
pub(crate) trait Cast<D: ?Sized>: Send + Sync {
    fn id(&self) -> ComponentId;
    fn is_replace_only(&self) -> bool;
    fn shared<'a>(&self, value: &'a AnyValue) -> &'a D;
    fn exclusive<'a>(&self, value: &'a mut AnyValue) -> &'a mut D;
}

/// The functions that were given to [`World::register_as`].
struct CastFunctions<T, D: ?Sized> {
    shared: fn(&T) -> &D,
    exclusive: fn(&mut T) -> &mut D,
}

impl<T: Component, D: ?Sized> Cast<D> for CastFunctions<T, D> {
    fn id(&self) -> ComponentId {
        ComponentId::of::<T>()
    }

    fn is_replace_only(&self) -> bool {
        T::Access::IS_REPLACE_ONLY
    }

    fn shared<'a>(&self, value: &'a AnyValue) -> &'a D {
        let value = value
            .downcast_ref()
            .expect("the value is from the type's pool");
        (self.shared)(value)
    }

    fn exclusive<'a>(&self, value: &'a mut AnyValue) -> &'a mut D {
        let value = value
            .downcast_mut()
            .expect("the value is from the type's pool");
        (self.exclusive)(value)
    }
}

/// The types that implement `D`, in the order of their names. Each system that has claimed them holds a clone.
pub(crate) type Implementors<D> = Arc<Vec<Box<dyn Cast<D>>>>;

/// The [`Implementors`] of each trait object.
pub(super) type ImplementorsByTrait = HashMap<TypeId, Box<AnyValue>>;

impl World {
    /// Registers the component `T` as implementing a trait, so that [`ByTrait`](crate::ByTrait) finds it. See that
    /// for an example.
    ///
    /// `D` is the trait object, such as `dyn Shape`. Both functions are `|c| c`, which only the caller can write, as
    /// it knows the types. Registering a type again does nothing.
    ///
    /// # Errors
    /// If a pipeline exists in which a system takes the trait, as that system has not declared its use of `T`.
    #[doc(alias = "register_component_as")]
    pub fn register_as<T: Component, D: ?Sized + 'static>(
        &mut self,
        shared: fn(&T) -> &D,
        exclusive: fn(&mut T) -> &mut D,
    ) -> Result<(), Error> {
        let id = ComponentId::of::<T>();
        self.register_id(id)?;
        let all = self.implementors::<D>();
        if all.iter().any(|cast| cast.id() == id) {
            return Ok(());
        }
        let Some(all) = Arc::get_mut(all) else {
            let message = format!(
                "`{id}` cannot be registered as `{}`, because a system that takes that trait has \
                 been built and would not see it; register every type before building the pipeline",
                short_name(type_name::<D>())
            );
            return Err(Error::new(ErrorKind::WrongState, message));
        };
        all.push(Box::new(CastFunctions { shared, exclusive }));
        all.sort_by_key(|cast| (cast.id().meta().declared_name(), cast.id()));
        Ok(())
    }

    pub(crate) fn implementors<D: ?Sized + 'static>(&mut self) -> &mut Implementors<D> {
        let all = self
            .traits
            .entry(TypeId::of::<D>())
            .or_insert_with(|| Box::new(Implementors::<D>::default()));
        all.downcast_mut().expect("it is filed under its trait")
    }
}
