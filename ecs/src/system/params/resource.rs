//! The parameters for resources.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::safe::RESOURCES;
use super::{ReadToken, SafeParam, WriteToken, safe_params};
use crate::component::access::{Access, InPlace};
use crate::component::{Component, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::system::{Context, Setup, Unavailable};

/// Reads a resource: the one `T` that belongs to the world itself. A resource type derives `Component`.
///
/// The system fails if the world has no `T`. Take an `Option<Res<T>>` if it may be missing.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
/// # #[derive(Component, Clone, Default)] struct Score(u32);
/// # let mut world = World::new();
/// fn heal(score: Res<Score>, mut all: Inc<&mut Health>) {
///     all.for_each(|health| health.0 += score.0 as i32);
/// }
///
/// world.insert_resource(Score(1));
/// let orc = world.spawn(Health(3));
/// world.run_once(heal)?;
/// assert_eq!(world.get(orc), Some(&Health(4)));
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "Resource")]
#[derive(Debug)]
pub struct Res<'w, T>(&'w T);

/// Changes a resource. See [`Res`]. To write a generic `T`, add the bound [`Writable`](crate::Writable).
///
/// The system fails if the world has no `T`. Take an `Option<ResMut<T>>` if it may be missing.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Default)] struct Score(u32);
/// # let mut world = World::new();
/// fn reward(mut score: ResMut<Score>) {
///     score.0 += 10;
/// }
///
/// world.insert_resource(Score(1));
/// world.run_once(reward)?;
/// assert_eq!(world.resource::<Score>().unwrap().0, 11);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct ResMut<'w, T> {
    value: &'w mut T,
    /// The flag that a write sets. Only a tracked type has one.
    has_changed: Option<&'w AtomicBool>,
}

impl<T: fmt::Debug> fmt::Debug for ResMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ResMut").field(&self.value).finish()
    }
}

impl<T> Deref for Res<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T: Component<Access: InPlace>> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        if const { T::Access::IS_TRACKED } {
            self.note_change();
        }
        self.value
    }
}

impl<T> ResMut<'_, T> {
    /// Sets a new value and returns the old one, which works for a `replace_only` type too.
    pub fn replace(&mut self, value: T) -> T {
        self.note_change();
        std::mem::replace(self.value, value)
    }

    #[inline]
    fn note_change(&self) {
        if let Some(has_changed) = self.has_changed {
            has_changed.store(true, Relaxed);
        }
    }
}

fn missing(id: ComponentId) -> Error {
    let message = format!(
        "the world has no resource `{id}`; call `world.insert_resource` first, or take \
         `Option<Res<{id}>>`"
    );
    Error::new(ErrorKind::Missing, message)
}

fn missing_as_state(id: ComponentId) -> Error {
    let message = format!(
        "the world has no resource `{id}`, as that is a state; take `Res<State<{id}>>` and call \
         `get`, or `ResMut<State<{id}>>` and call `set`"
    );
    Error::new(ErrorKind::Missing, message)
}

/// Makes the error for a resource that is not there.
type MissingResource = fn() -> Error;

/// The error for a missing `T`. It is chosen at set-up, as a running system may not look at other resources.
fn error_if_missing<T: Component>(setup: &Setup<'_>) -> MissingResource {
    if setup.world.has_state_of(ComponentId::of::<T>()) {
        || missing_as_state(ComponentId::of::<T>())
    } else {
        || missing(ComponentId::of::<T>())
    }
}

impl<T: Component> SafeParam for Res<'_, T> {
    type Param<'w> = Res<'w, T>;
    type State = (ReadToken<T, RESOURCES>, MissingResource);

    fn init(setup: &mut Setup<'_>) -> Self::State {
        (ReadToken::resource(setup), error_if_missing::<T>(setup))
    }

    #[inline]
    fn get<'w>(
        (token, missing): &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let Some(value) = token.read(context) else {
            return Err(Unavailable::Missing(*missing));
        };
        Ok(Res(value))
    }
}

impl<T: Component> SafeParam for ResMut<'_, T> {
    type Param<'w> = ResMut<'w, T>;
    type State = (WriteToken<T, RESOURCES>, MissingResource);

    fn init(setup: &mut Setup<'_>) -> Self::State {
        (WriteToken::resource(setup), error_if_missing::<T>(setup))
    }

    #[inline]
    fn get<'w>(
        (token, missing): &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let has_changed = token.change_flag(context);
        let Some(value) = token.write(context) else {
            return Err(Unavailable::Missing(*missing));
        };
        Ok(ResMut { value, has_changed })
    }
}

safe_params! {
    #[diagnostic::do_not_recommend]
    [T: Component] Res<'_, T>;
    #[diagnostic::do_not_recommend]
    [T: Component] ResMut<'_, T>;
}
