//! The events for a component that comes, is replaced or goes.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use super::subject::{ChangeHook, Observable, Subject};
use crate::component::{AnyValue, Component, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::world::WorldEvent;

/// What an observer is given of a component `T`, as the `V` of [`Add`], [`Replace`] and [`Remove`].
///
/// An observer is called when the change is over, and by then the value may be with whoever has removed it. So it gets
/// an excerpt, which is made at the moment of the change. By default that is a clone, and `()` is nothing. Implement
/// this for a component that is not `Clone`, or of which a small part is enough.
///
/// ```
/// # use ecs::{Excerpt, On, Remove, prelude::*};
/// # #[derive(Component, Default)] struct Mixer { stopped: Vec<u32> }
/// #[derive(Component)]
/// struct Sound {
///     channel: u32,
///     samples: Vec<f32>,
/// }
///
/// impl Excerpt<Sound> for u32 {
///     fn of(sound: &Sound) -> u32 {
///         sound.channel
///     }
/// }
///
/// fn silence(gone: On<Remove<Sound, u32>>, mut mixer: ResMut<Mixer>) {
///     mixer.stopped.push(gone.value);
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Mixer::default());
/// world.add_observer(silence)?;
/// let bell = world.spawn(Sound { channel: 3, samples: Vec::new() });
/// world.despawn(bell);
/// assert_eq!(world.resource::<Mixer>().unwrap().stopped, [3]);
/// # Ok::<(), ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an excerpt of `{T}`",
    note = "implement `Excerpt<{T}>` for `{Self}`, to say how it is made"
)]
pub trait Excerpt<T>: Send + 'static {
    /// Makes the excerpt.
    fn of(component: &T) -> Self;
}

/// A clone. It panics unless `T` is `Clone` or a tag, which is checked when an observer is added.
// A bound would leave out the tags, which need no `Clone` anywhere else.
impl<T: Component> Excerpt<T> for T {
    fn of(component: &T) -> T {
        let id = ComponentId::of::<T>();
        let copier = id.info().vtable.clone.as_deref();
        let clone = copier.and_then(|copier| copier.copy_typed(component));
        clone.unwrap_or_else(|| not_cloneable(id).panic())
    }
}

impl<T: Component> Excerpt<T> for () {
    fn of(_: &T) {}
}

/// What an observer hears when an entity has gained a `T`, by any route. See [`Remove`] for an example.
#[doc(alias = "OnAdd")]
pub struct Add<T, V = T> {
    /// A clone of the value as it was added, or another [`Excerpt`].
    pub value: V,
    component: PhantomData<fn() -> T>,
}

/// What an observer hears when a `T` has been inserted over another. A change in place is no replacement.
#[doc(alias = "OnReplace", alias = "OnSet")]
pub struct Replace<T, V = T> {
    /// A clone of the value that has gone, or another [`Excerpt`].
    pub old: V,
    /// The same of the value that has taken its place.
    pub new: V,
    component: PhantomData<fn() -> T>,
}

/// What an observer hears when an entity has lost a `T`, also by being despawned.
///
/// A value that is inserted over is heard as a [`Replace`] instead. Nothing is heard when the world is dropped.
///
/// ```
/// # use ecs::{On, Remove, prelude::*};
/// #[derive(Component, Clone)]
/// struct Seat(usize);
///
/// #[derive(Component)]
/// struct FreeSeats(Vec<usize>);
///
/// fn vacate(gone: On<Remove<Seat>>, mut free: ResMut<FreeSeats>) {
///     free.0.push(gone.value.0);
/// }
///
/// let mut world = World::new();
/// world.insert_resource(FreeSeats(Vec::new()));
/// world.add_observer(vacate)?;
/// let guest = world.spawn(Seat(4));
/// world.despawn(guest);
/// assert_eq!(world.resource::<FreeSeats>().unwrap().0, [4]);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "OnRemove")]
pub struct Remove<T, V = T> {
    /// A clone of the value that has gone, or another [`Excerpt`].
    pub value: V,
    component: PhantomData<fn() -> T>,
}

impl<T: Component, V: Excerpt<T>> Observable for Add<T, V> {
    fn subject() -> Result<Subject, Error> {
        subject::<T, V>(|change, recipient, commands| {
            if let WorldEvent::Added(entity, _) = change.event {
                let event = Self {
                    value: excerpt::<T, V>(change.new),
                    component: PhantomData,
                };
                recipient.send(event, entity, commands);
            }
        })
    }
}

impl<T: Component, V: Excerpt<T>> Observable for Replace<T, V> {
    fn subject() -> Result<Subject, Error> {
        subject::<T, V>(|change, recipient, commands| {
            if let WorldEvent::Replaced(entity, _) = change.event {
                let event = Self {
                    old: excerpt::<T, V>(change.old),
                    new: excerpt::<T, V>(change.new),
                    component: PhantomData,
                };
                recipient.send(event, entity, commands);
            }
        })
    }
}

impl<T: Component, V: Excerpt<T>> Observable for Remove<T, V> {
    fn subject() -> Result<Subject, Error> {
        subject::<T, V>(|change, recipient, commands| {
            if let WorldEvent::Removed(entity, _) = change.event {
                let event = Self {
                    value: excerpt::<T, V>(change.old),
                    component: PhantomData,
                };
                recipient.send(event, entity, commands);
            }
        })
    }
}

fn subject<T: Component, V: 'static>(hook: ChangeHook) -> Result<Subject, Error> {
    let id = ComponentId::of::<T>();
    if TypeId::of::<V>() == TypeId::of::<T>() && !id.has_clone() {
        return Err(not_cloneable(id));
    }
    let hook = Some(hook);
    Ok(Subject { id, hook })
}

fn excerpt<T: Component, V: Excerpt<T>>(value: Option<&AnyValue>) -> V {
    let value = value.and_then(AnyValue::downcast_ref::<T>);
    V::of(value.expect("a change comes with the values that it concerns"))
}

#[cold]
fn not_cloneable(id: ComponentId) -> Error {
    let message = format!(
        "an observer gets a clone of the value, but `{id}` is not `Clone`; derive that, or name \
         what it needs of the value, as in `Remove<{id}, V>`, where `V` is `()` or implements \
         `Excerpt<{id}>`"
    );
    Error::new(ErrorKind::NotCloneable, message)
}

impl<T, V: fmt::Debug> fmt::Debug for Add<T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Add").field("value", &self.value).finish()
    }
}

impl<T, V: fmt::Debug> fmt::Debug for Replace<T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replace")
            .field("old", &self.old)
            .field("new", &self.new)
            .finish()
    }
}

impl<T, V: fmt::Debug> fmt::Debug for Remove<T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remove")
            .field("value", &self.value)
            .finish()
    }
}
