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
        self.0 = injections.get_unique(place)?.or(self.0.take());
        match self.0 {
            Some(_) => Ok(()),
            None => Err(missing(place, type_name::<T>())),
        }
    }
}

impl<T: ?Sized + Send + Sync + 'static> InjectField for Option<Injected<T>> {
    fn fill(&mut self, injections: &Injections, place: &str) -> Result<(), Error> {
        *self = injections
            .get_unique(place)?
            .map(Injected::from)
            .or(self.take());
        Ok(())
    }
}

impl<T: ?Sized> Injected<T> {
    pub(super) fn is_filled(&self) -> bool {
        self.0.is_some()
    }
}

fn missing(place: &str, type_name: &str) -> Error {
    let name = short_name(type_name);
    let remedy = match name.starts_with("dyn ") {
        true => format!("inject_shared::<{name}>(..)"),
        false => "inject(..)".to_owned(),
    };
    let message = format!(
        "{place} needs a `{name}`, but none was injected; call `.{remedy}` on the builder, or ask \
         for `Option<Injected<{name}>>`"
    );
    Error::new(ErrorKind::Missing, message)
}

/// Fills one field of a struct system.
pub(crate) type Injector = Box<dyn Fn(&mut dyn Any, &Injections) -> Result<(), Error> + Send>;

/// Each entry is an `Arc` of the type that it is filed under.
#[derive(Default)]
pub struct Injections(Vec<(TypeId, &'static str, Box<dyn Any + Send + Sync>)>);

impl Injections {
    pub(crate) fn insert<T: ?Sized + Send + Sync + 'static>(&mut self, value: Arc<T>) {
        self.0
            .push((TypeId::of::<T>(), type_name::<T>(), Box::new(value)));
    }

    pub(crate) fn get<T: ?Sized + 'static>(&self) -> Option<Arc<T>> {
        self.0
            .iter()
            .find_map(|(_, _, value)| value.downcast_ref().cloned())
    }

    fn get_unique<T: ?Sized + 'static>(&self, place: &str) -> Result<Option<Arc<T>>, Error> {
        match self.count(TypeId::of::<T>()) {
            0 | 1 => Ok(self.get()),
            _ => Err(doubled(&format!("{place} needs one"), type_name::<T>())),
        }
    }

    fn count(&self, type_id: TypeId) -> usize {
        self.0.iter().filter(|(held, ..)| *held == type_id).count()
    }

    /// One error for each type that was injected more than once.
    pub(crate) fn doubles(&self) -> impl Iterator<Item = Error> {
        let is_second = |&(at, (type_id, ..)): &(usize, &(TypeId, _, _))| {
            let earlier = self.0[..at].iter();
            earlier.filter(|(held, ..)| held == type_id).count() == 1
        };
        let seconds = self.0.iter().enumerate().filter(is_second);
        seconds.map(|(_, (_, name, _))| doubled("a pipeline holds one", name))
    }
}

fn doubled(context: &str, type_name: &str) -> Error {
    let message = format!(
        "{context} `{}`, but several were injected; inject it once, or wrap each in a type of its own",
        short_name(type_name)
    );
    Error::new(ErrorKind::Duplicate, message)
}
