//! What relations give observers: events for links, and a path for events that bubble.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use super::{LinkStore, Relation};
use crate::component::{AnyValue, Component, ComponentId, Descriptor};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::observer::{Bubbling, EventPath, Observable, Subject};
use crate::world::{World, WorldEvent};

macro_rules! link_event {
    ($(#[$doc:meta])* $Event:ident, $Change:ident, $value:ident) => {
        $(#[$doc])*
        pub struct $Event<R> {
            /// The entity from which the link leads, such as the child.
            pub source: Entity,
            /// The entity to which it leads, such as the parent. [`On::target`](crate::On::target) gives this too.
            pub target: Entity,
            relation: PhantomData<fn() -> R>,
        }

        impl<R: Relation> Observable for $Event<R> {
            fn subject() -> Result<Subject, Error> {
                Ok(Subject {
                    id: ComponentId::of::<LinkStore<R>>(),
                    hook: Some(|change, recipient, commands| {
                        if let WorldEvent::$Change(source, _) = change.event
                            && let Some(&target) = change.$value.and_then(AnyValue::downcast_ref)
                        {
                            let relation = PhantomData;
                            recipient.send(Self { source, target, relation }, target, commands);
                        }
                    }),
                })
            }
        }

        impl<R> fmt::Debug for $Event<R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($Event))
                    .field("source", &self.source)
                    .field("target", &self.target)
                    .finish()
            }
        }
    };
}

link_event! {
    /// What an observer hears when a link of `R` has been made, by any route.
    ///
    /// Giving a source another target is an [`Unlink`] and then a `Link`. Giving a link new data is neither.
    ///
    /// ```
    /// # use ecs::{Link, On, prelude::*};
    /// #[derive(Relation)]
    /// struct Wears;
    ///
    /// #[derive(TagComponent)]
    /// struct Dressed;
    ///
    /// let mut world = World::new();
    /// world.add_observer(|link: On<Link<Wears>>, mut commands: Commands| commands.insert(link.source, Dressed))?;
    /// let [knight, helmet] = [(); 2].map(|()| world.spawn(()));
    /// world.link(knight, Wears, helmet)?;
    /// assert!(world.has::<Dressed>(knight));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    Link, Added, new
}

link_event! {
    /// What an observer hears when a link of `R` has been cut, also because one of its ends was despawned.
    Unlink, Removed, old
}

impl<T: Component> Descriptor<T> {
    /// Has a triggered event of the type go on along the links of `R`.
    pub fn bubble<R: Relation>(&mut self) {
        self.attach(Bubbling {
            check: check_bubbling::<R>,
            extend: extend_path::<R>,
        });
    }
}

fn check_bubbling<R: Relation>(event: ComponentId) -> Result<(), Error> {
    let relation = ComponentId::of::<LinkStore<R>>();
    let reason = if R::IS_MANY_TO_MANY {
        "it is `many_to_many`; name a relation with one target, or have an observer trigger the \
         event at each of `links.targets(..)`"
    } else if relation.is_transient() && !event.is_transient() {
        "it is transient, so a peer may lack the links; if the event is for this machine alone, \
         mark it `transient` too"
    } else {
        return Ok(());
    };
    let message = format!("`{event}` cannot bubble along `{relation}`, as {reason}");
    Err(Error::new(ErrorKind::Conflict, message))
}

/// Up to this length, searching a path is quicker than making a set of it.
const SHORT_PATH: usize = 32;

/// Follows the links from the path's one entity, until they end or come round to an entity that it has.
fn extend_path<R: Relation>(world: &World, path: &mut EventPath) {
    let links = world.links::<R>();
    let mut far_part: Option<HashSet<Entity>> = None;
    let mut last = path[0];
    while let Some(next) = links.target(last) {
        if !R::IS_HIERARCHY {
            let is_near = path.iter().take(SHORT_PATH).any(|&seen| seen == next);
            let is_long = path.len() >= SHORT_PATH;
            if is_near || is_long && !far_part.get_or_insert_default().insert(next) {
                return;
            }
        }
        path.push(next);
        last = next;
    }
}
