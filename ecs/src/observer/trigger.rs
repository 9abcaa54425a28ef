//! Aiming an event at an entity.

use super::bubbling::EventPath;
use super::deliver::Audience;
use super::on::{AnyDelivery, Delivery};
use crate::component::{Component, ComponentId};
use crate::entity::Entity;
use crate::error::Error;
use crate::util::panics::DeferredPanic;
use crate::world::{Commands, LoopCommands, World, log_if_dead};

impl World {
    /// Aims an event at an entity, and calls the event's observers at once, in the order of adding.
    ///
    /// When they all have been called, their commands are applied. An event with `#[component(bubble = R)]` then goes
    /// on to the entity's target by `R`, and to that one's, until an observer stops it. That path is fixed when the
    /// event is triggered. It has each entity once, and one that has died meanwhile is passed over.
    ///
    /// No [`EventReader`](crate::EventReader) gets the event. See [`On`](crate::On) for an example.
    ///
    /// # Errors
    /// If the entity is not alive, an observer or one of its commands fails, or observers set each other off more than
    /// 100 deep. When an observer fails or panics, its commands are dropped. The others at that entity are still
    /// called, and the event goes no further.
    #[doc(alias = "trigger_targets", alias = "emit")]
    pub fn trigger<E: Component>(&mut self, target: Entity, event: E) -> Result<(), Error> {
        let mut delivery = Delivery::new(event, target);
        self.trigger_and_check(ComponentId::of::<E>(), &mut delivery)
    }

    fn trigger_and_check(
        &mut self,
        id: ComponentId,
        delivery: &mut dyn AnyDelivery,
    ) -> Result<(), Error> {
        self.check_linkage()?;
        // A change through `World::aspect` came before the event, and may have cut a link.
        self.end_change(DeferredPanic::default());
        let target = delivery.state().target;
        if !self.is_alive(target) {
            let consequence = format!("`{id}` cannot be aimed at it");
            return Err(self.store.entities.not_alive(target, &consequence));
        }
        let mut panics = DeferredPanic::default();
        let failures = self.failures_of(|world| world.bubble(id, delivery, &mut panics));
        panics.resume();
        Error::check_all(failures)
    }

    /// Takes an event from its target, which is alive, along its path.
    fn bubble(
        &mut self,
        subject: ComponentId,
        delivery: &mut dyn AnyDelivery,
        panics: &mut DeferredPanic,
    ) {
        let table = self.observer_table();
        let list = table.and_then(|table| table.lists.get(subject.index()));
        let Some(list) = list.filter(|list| !list.entries.is_empty()) else {
            return;
        };
        let mut path = EventPath::new();
        path.push(delivery.state().target);
        if let Some(bubbling) = list.bubbling {
            (bubbling.extend)(self, &mut path);
        }
        let audience = Audience {
            subject,
            only: None,
        };
        self.deliver(audience, delivery, &path, panics);
    }
}

impl Commands<'_> {
    /// Queues [`World::trigger`]. The observers and their commands come before the next command of this queue.
    ///
    /// If an observer fails, so does the system that has queued this, with the observer's error.
    ///
    /// ```
    /// # use ecs::{On, prelude::*};
    /// #[derive(TagComponent)]
    /// struct Touched;
    ///
    /// let mut world = World::new();
    /// world.add_observer(|touch: On<Touched>, mut commands: Commands| commands.despawn(touch.target()))?;
    /// let bubble = world.spawn(());
    /// world.run_once(move |mut commands: Commands| commands.trigger(bubble, Touched))?;
    /// assert!(!world.is_alive(bubble));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn trigger<E: Component>(&mut self, target: Entity, event: E) {
        self.push_for(target, |world, target| {
            if !world.is_alive(target) {
                return log_if_dead("trigger", target, world);
            }
            world.assert_linkage();
            let mut delivery = Delivery::new(event, target);
            let mut panics = DeferredPanic::default();
            world.bubble(ComponentId::of::<E>(), &mut delivery, &mut panics);
            panics.catch(|| drop(delivery));
            panics.resume();
        });
    }
}

impl LoopCommands<'_> {
    /// As [`Commands::trigger`].
    pub fn trigger<E: Component>(&mut self, target: Entity, event: E) {
        self.queue(move |commands| commands.trigger(target, event));
    }
}
