//! Watching a mask for entities that enter it, are updated in it, and leave it.

mod collector;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

pub use collector::Collector;

use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::error::{Error, or_panic};
use crate::mask::{Mask, Scan};
use crate::storage::{Presence, Store};
use crate::util::bits::BitSet;
use crate::util::panics::{DeferredPanic, lock};
use crate::world::{DeferredQueues, ListenerId, Observer, Rank, World, WorldEvent};

/// What happens to an entity with regard to a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trigger {
    /// It began to match.
    Entered,
    /// It matches, and a component that the mask asks for was replaced. A write in place is not
    /// that: see [`Changed`](crate::Changed).
    Updated,
    /// It ceased to match, perhaps by being despawned.
    Left,
}

/// Receives the triggers of a watch.
trait TriggerSink: Send + 'static {
    fn tell(&self, entity: Entity, trigger: Trigger, queues: &mut DeferredQueues<'_>);

    fn is_expired(&self, _store: &Store) -> bool {
        false
    }
}

struct Watch<A> {
    mask: Mask,
    /// The keys of the entities that match.
    members: BitSet,
    sink: A,
}

impl<A: TriggerSink> Observer for Watch<A> {
    fn components(&self) -> Vec<ComponentId> {
        let mut ids: Vec<_> = self.mask.components().collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    fn follows_spawns(&self) -> bool {
        self.mask.inc().is_empty() && self.mask.any().next().is_none()
    }

    fn after_change(
        &mut self,
        event: WorldEvent,
        store: Presence<'_>,
        queues: &mut DeferredQueues<'_>,
    ) {
        let Some((entity, _)) = event.parts() else {
            return;
        };

        let was_member = self.members.contains(entity.key());
        let trigger = match (was_member, self.mask.matches(store, entity)) {
            (false, true) => {
                self.members.insert(entity.key());
                Trigger::Entered
            }
            (true, false) => {
                self.members.remove(entity.key());
                Trigger::Left
            }
            (true, true) if matches!(event, WorldEvent::Replaced(..)) => Trigger::Updated,
            _ => return,
        };
        self.sink.tell(entity, trigger, queues);
    }

    fn reset(&mut self, store: &Store) {
        self.members.clear();
        Scan::new(store.presence(), &self.mask, 0).for_each(|block, slots| {
            for slot in Slot::each((block, slots)) {
                self.members.insert(store.entities.entity_at(slot).key());
            }
        });
    }

    fn is_expired(&self, store: &Store) -> bool {
        self.sink.is_expired(store)
    }

    fn bytes(&self) -> usize {
        self.members.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.members.shrink_to_fit();
    }
}

type Callback = dyn FnMut(&mut World, Entity, Trigger) + Send;

/// Calls a user's callback, from the queue of hooks.
struct Watcher {
    callback: Mutex<Box<Callback>>,
    /// `Some` while the callback runs. Its own triggers can reach it then only if it loads or
    /// restores, and they wait here with the world's count of restores.
    waiting: Mutex<Option<VecDeque<(Entity, Trigger, u64)>>>,
}

impl Watcher {
    fn call(&self, world: &mut World, entity: Entity, trigger: Trigger) {
        let mut next = Some((entity, trigger, world.store.entities.restores()));
        match &mut *lock(&self.waiting) {
            Some(waiting) => return waiting.extend(next),
            idle => *idle = Some(VecDeque::new()),
        }
        let mut panics = DeferredPanic::default();
        while let Some((entity, trigger, restores)) = next {
            // After a restore, the handle could be that of another entity.
            if restores == world.store.entities.restores() {
                panics.catch(|| lock(&self.callback)(world, entity, trigger));
            }
            next = lock(&self.waiting).as_mut().and_then(VecDeque::pop_front);
        }
        *lock(&self.waiting) = None;
        panics.resume();
    }
}

impl TriggerSink for Arc<Watcher> {
    fn tell(&self, entity: Entity, trigger: Trigger, queues: &mut DeferredQueues<'_>) {
        let watcher = Arc::downgrade(self);
        queues.commands.push(move |world, _| {
            if let Some(watcher) = watcher.upgrade() {
                watcher.call(world, entity, trigger);
            }
        });
    }
}

impl World {
    /// Calls `watcher` for each entity that enters the mask from now on, is updated in it, or
    /// leaves it. [`remove_listener`](Self::remove_listener) ends that.
    ///
    /// The calls come in order, when the system or the world's method that caused them returns. A
    /// bundle counts as one change.
    ///
    /// ```
    /// # use ecs::{Trigger, prelude::*};
    /// # #[derive(Component)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Hidden;
    /// let (sender, triggers) = std::sync::mpsc::channel();
    /// let mut world = World::new();
    /// let shown = Mask::builder().inc::<Health>().exc::<Hidden>().build()?;
    /// world.watch(&shown, move |_, _, trigger| sender.send(trigger).unwrap());
    ///
    /// let thief = world.spawn(Health(5));
    /// world.insert(thief, Health(4))?;
    /// world.insert(thief, Hidden)?;
    /// let seen: Vec<_> = triggers.try_iter().collect();
    /// assert_eq!(seen, [Trigger::Entered, Trigger::Updated, Trigger::Left]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If another type in this world has the `#[meta(id)]` of one in the mask.
    #[track_caller]
    pub fn watch(
        &mut self,
        mask: &Mask,
        watcher: impl FnMut(&mut World, Entity, Trigger) + Send + 'static,
    ) -> ListenerId {
        let watcher = Watcher {
            callback: Mutex::new(Box::new(watcher)),
            waiting: Mutex::default(),
        };
        or_panic(self.add_watch(mask, Arc::new(watcher)))
    }

    fn add_watch(&mut self, mask: &Mask, sink: impl TriggerSink) -> Result<ListenerId, Error> {
        mask.components().try_for_each(|id| self.register_id(id))?;
        let watch = Watch {
            mask: mask.clone(),
            members: BitSet::default(),
            sink,
        };
        Ok(self.add_observer(Rank::Feature, Box::new(watch)))
    }
}
