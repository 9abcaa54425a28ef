//! Values that a pipeline shares among its systems.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::error::{Error, ErrorKind};
use crate::meta::short_name;

/// A value given to [`PipelineBuilder::inject`](crate::PipelineBuilder::inject), as an `#[inject]`
/// field or a parameter. Wrap it in an `Option` if it may be missing.
///
/// ```
/// # use ecs::prelude::*;
/// struct Rules {
///     armor: i32,
/// }
///
/// fn fight(rules: Injected<Rules>, music: Option<Injected<String>>) {
///     assert!(rules.armor == 2 && music.is_none());
/// }
///
/// let mut world = World::new();
/// let builder = Pipeline::builder().inject(Rules { armor: 2 }).add_system(fight);
/// builder.build_and_init(&mut world)?.run(&mut world)?;
/// # Ok::<(), ecs::Error>(())
/// ```
///
/// # Panics
/// The default is empty until a pipeline is built, and using it before then panics.
pub struct Injected<T: ?Sized>(Option<Arc<T>>);

impl<T: ?Sized> Injected<T> {
    pub(super) fn is_filled(&self) -> bool {
        self.0.is_some()
    }
}

/// Fills a field yourself, as in a unit test. A pipeline that has a `T` to inject replaces it.
impl<T: ?Sized> From<Arc<T>> for Injected<T> {
    fn from(value: Arc<T>) -> Self {
        Self(Some(value))
    }
}

impl<T: ?Sized> Default for Injected<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: ?Sized> Clone for Injected<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Deref for Injected<T> {
    type Target = T;

    #[inline]
    #[track_caller]
    fn deref(&self) -> &T {
        match &self.0 {
            Some(value) => value,
            None => panic!(
                "this `Injected<{}>` is empty; it is filled when it is an `#[inject]` field of a \
                 system in a pipeline that has been built",
                short_name(type_name::<T>())
            ),
        }
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Injected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Injected").field(&self.0).finish()
    }
}

/// What an `#[inject]` field can be.
#[diagnostic::on_unimplemented(
    message = "`#[inject]` cannot fill a field of type `{Self}`",
    label = "not an `Injected`",
    note = "write `Injected<{Self}>`, or `Option<Injected<{Self}>>` if it may be missing"
)]
pub trait InjectField {
    /// `place` names the field or parameter, for errors.
    fn fill(&mut self, injections: &Injections, place: &str) -> Result<(), Error>;
}

impl<T: ?Sized + Send + Sync + 'static> InjectField for Injected<T> {
    fn fill(&mut self, injections: &Injections, place: &str) -> Result<(), Error> {
        if let Some(value) = injections.get_unique(place)? {
            self.0 = Some(value);
        }
        if !self.is_filled() {
            return Err(missing(place, type_name::<T>()));
        }
        Ok(())
    }
}

impl<T: ?Sized + Send + Sync + 'static> InjectField for Option<Injected<T>> {
    fn fill(&mut self, injections: &Injections, place: &str) -> Result<(), Error> {
        if let Some(value) = injections.get_unique(place)? {
            *self = Some(Injected::from(value));
        }
        Ok(())
    }
}

fn missing(place: &str, type_name: &str) -> Error {
    let name = short_name(type_name);
    let remedy = if name.starts_with("dyn ") {
        format!("inject_shared::<{name}>(..)")
    } else {
        "inject(..)".to_owned()
    };
    let message = format!(
        "{place} needs a `{name}`, but none was injected; call `.{remedy}` on the builder, or ask \
         for `Option<Injected<{name}>>`"
    );
    Error::new(ErrorKind::Missing, message)
}

/// Fills one field of a struct system.
pub(crate) type Injector = Box<dyn Fn(&mut dyn Any, &Injections) -> Result<(), Error> + Send>;

/// The values that have been injected into a pipeline.
#[derive(Default)]
pub struct Injections(Vec<Injection>);

struct Injection {
    type_id: TypeId,
    type_name: &'static str,
    /// An `Arc` of that type.
    value: Box<dyn Any + Send + Sync>,
}

impl Injections {
    pub(crate) fn insert<T: ?Sized + Send + Sync + 'static>(&mut self, value: Arc<T>) {
        self.0.push(Injection {
            type_id: TypeId::of::<T>(),
            type_name: type_name::<T>(),
            value: Box::new(value),
        });
    }

    pub(crate) fn get<T: ?Sized + 'static>(&self) -> Option<Arc<T>> {
        let found = self.0.iter().find_map(|held| held.value.downcast_ref());
        found.cloned()
    }

    /// As [`get`](Self::get), but several values of the type are an error, which names `place`.
    fn get_unique<T: ?Sized + 'static>(&self, place: &str) -> Result<Option<Arc<T>>, Error> {
        if count_of_type(&self.0, TypeId::of::<T>()) > 1 {
            return Err(doubled(&format!("{place} needs one"), type_name::<T>()));
        }
        Ok(self.get())
    }

    /// One error for each type that was injected more than once.
    pub(crate) fn doubles(&self) -> impl Iterator<Item = Error> {
        self.0.iter().enumerate().filter_map(|(at, held)| {
            let is_second = count_of_type(&self.0[..at], held.type_id) == 1;
            is_second.then(|| doubled("a pipeline holds one", held.type_name))
        })
    }
}

fn count_of_type(injections: &[Injection], type_id: TypeId) -> usize {
    injections
        .iter()
        .filter(|held| held.type_id == type_id)
        .count()
}

fn doubled(context: &str, type_name: &str) -> Error {
    let message = format!(
        "{context} `{}`, but several were injected; inject it once, or wrap each \
         in a type of its own",
        short_name(type_name)
    );
    Error::new(ErrorKind::Duplicate, message)
}
