//! The types that an observer can hear, and where their events come from.

use super::deliver::Audience;
use super::on::Delivery;
use crate::component::{Component, ComponentId};
use crate::entity::Entity;
use crate::error::Error;
use crate::util::panics::DeferredPanic;
use crate::world::{ChangeEvent, Commands, ListenerId};

/// The `E` of an [`On`](crate::On).
#[diagnostic::on_unimplemented(
    message = "an observer cannot hear `{Self}`",
    label = "not an event",
    note = "an event that is triggered needs `#[derive(Component)]`",
    note = "changes are heard as `Add<T>`, `Replace<T>`, `Remove<T>`, `Link<R>` and `Unlink<R>`",
    note = "in `Remove<T, V>` and its like, `V` must implement `Excerpt<T>`"
)]
pub trait Observable: Send + 'static {
    /// An error says why no observer can hear the type.
    fn subject() -> Result<Subject, Error>;
}

#[diagnostic::do_not_recommend]
impl<E: Component> Observable for E {
    fn subject() -> Result<Subject, Error> {
        Ok(Subject {
            id: ComponentId::of::<E>(),
            hook: None,
        })
    }
}

/// Makes an event of a change, if it is of the right kind, and sends that to the recipient.
pub(crate) type ChangeHook = fn(ChangeEvent<'_>, Recipient, &mut Commands<'_>);

/// What an observer is about.
pub struct Subject {
    /// The type of the event that is triggered, or of the component or the links that change.
    pub(crate) id: ComponentId,
    /// A triggered event has none.
    pub(crate) hook: Option<ChangeHook>,
}

/// The observer for which a hook works.
#[derive(Clone, Copy)]
pub(crate) struct Recipient {
    pub(super) subject: ComponentId,
    pub(super) observer: ListenerId,
}

impl Recipient {
    /// Queues a call of the observer.
    pub fn send<E: Observable>(self, event: E, target: Entity, commands: &mut Commands<'_>) {
        commands.push(move |world, _| {
            let mut delivery = Delivery::new(event, target);
            let mut panics = DeferredPanic::default();
            let audience = Audience {
                subject: self.subject,
                only: Some(self.observer),
            };
            world.deliver(audience, &mut delivery, &[target], &mut panics);
            panics.catch(|| drop(delivery));
            panics.resume();
        });
    }
}
