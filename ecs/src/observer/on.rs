//! The parameter through which an observer gets its event.

use std::any::{Any, type_name};
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::component::Component;
use crate::entity::Entity;
use crate::meta::short_name;
use crate::system::Receiver;

/// The first parameter of an observer. It derefs to the event.
///
/// | `E` | The observer is called when |
/// |---|---|
/// | A type that derives `Component` | Such an event is aimed at an entity with [`trigger`](crate::World::trigger) |
/// | [`Add<T>`](crate::Add), [`Replace<T>`](crate::Replace), [`Remove<T>`](crate::Remove) | An entity has gained, replaced or lost a `T` |
/// | [`Link<R>`](crate::Link), [`Unlink<R>`](crate::Unlink) | A link of the relation `R` has been made or cut |
///
/// An observer may change a triggered event, and those after it see that.
///
/// ```
/// # use ecs::{On, prelude::*};
/// # #[derive(Component)] struct Armour(i32);
/// # #[derive(Component)] struct Health(i32);
/// #[derive(Component)]
/// #[component(bubble = ChildOf)]
/// struct Damage(i32);
///
/// fn absorb(mut hit: On<Damage>, armour: Inc<&Armour>) {
///     hit.0 -= armour.get(hit.target()).map_or(0, |armour| armour.0);
///     if hit.0 <= 0 {
///         hit.stop();
///     }
/// }
///
/// fn wound(hit: On<Damage>, mut health: Inc<&mut Health>) {
///     if let Some(health) = health.get_mut(hit.target()) {
///         health.0 -= hit.0;
///     }
/// }
///
/// let mut world = World::new();
/// world.add_observer(absorb)?;
/// world.add_observer(wound)?;
/// let knight = world.spawn(Health(20));
/// let helmet = world.spawn_child(knight, Armour(5))?;
/// world.trigger(helmet, Damage(8))?;
/// assert_eq!(world.get::<Health>(knight).unwrap().0, 17);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "Observer", alias = "EntityEvent")]
pub struct On<'w, E>(&'w mut Delivery<E>);

impl<E> On<'_, E> {
    /// The entity that the event has reached. For a triggered event it is alive. For a change it may be dead by now.
    #[inline]
    pub fn target(&self) -> Entity {
        self.0.state.target
    }
}

impl<E: Component> On<'_, E> {
    /// The entity at which the event was aimed. It differs from the [`target`](Self::target) once the event has
    /// bubbled, and may then be dead.
    #[inline]
    #[doc(alias = "original_event_target")]
    pub fn origin(&self) -> Entity {
        self.0.origin
    }

    /// Ends the event: no further observer hears it, at this entity or any other.
    #[inline]
    #[doc(alias = "propagate")]
    pub fn stop(&mut self) {
        self.0.state.is_stopped = true;
    }
}

impl<E> Deref for On<'_, E> {
    type Target = E;

    #[inline]
    fn deref(&self) -> &E {
        &self.0.event
    }
}

impl<E> DerefMut for On<'_, E> {
    #[inline]
    fn deref_mut(&mut self) -> &mut E {
        &mut self.0.event
    }
}

impl<E: fmt::Debug> fmt::Debug for On<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("On")
            .field("event", &self.0.event)
            .field("target", &self.target())
            .finish_non_exhaustive()
    }
}

// An observer is called as a method of its event's `Delivery`, so `On` claims nothing and needs no `unsafe`.
#[diagnostic::do_not_recommend]
impl<E> Receiver<Delivery<E>> for On<'_, E> {
    type Of<'a>
        = On<'a, E>
    where
        E: 'a;

    #[inline]
    fn from_mut(delivery: &mut Delivery<E>) -> On<'_, E> {
        On(delivery)
    }
}

/// An event on its way.
pub struct Delivery<E> {
    event: E,
    origin: Entity,
    state: DeliveryState,
}

/// What changes while an event is on its way.
pub(super) struct DeliveryState {
    pub target: Entity,
    pub is_stopped: bool,
}

impl<E> Delivery<E> {
    #[inline]
    pub(super) fn new(event: E, target: Entity) -> Self {
        Self {
            event,
            origin: target,
            state: DeliveryState {
                target,
                is_stopped: false,
            },
        }
    }
}

/// A [`Delivery`] of any type, so that the code which delivers is compiled once.
pub(super) trait AnyDelivery: Any {
    fn state(&mut self) -> &mut DeliveryState;

    /// How errors and the profile name the event.
    fn label(&self) -> String;
}

impl<E: 'static> AnyDelivery for Delivery<E> {
    fn state(&mut self) -> &mut DeliveryState {
        &mut self.state
    }

    fn label(&self) -> String {
        format!("On<{}>", short_name(type_name::<E>()))
    }
}
