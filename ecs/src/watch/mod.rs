//! Watching a mask for entities that enter it, are updated in it, and leave it.

mod collector;
mod replacement;
mod waiting;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

pub use collector::Collector;

use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::{Error, or_panic};
use crate::mask::{Mask, Scan};
use crate::storage::{Presence, Store};
use crate::util::bits::BitSet;
use crate::util::buffers::Buffers;
use crate::util::moment::{Moment, WriteTimes};
use crate::util::panics::{DeferredPanic, lock};
use crate::world::{DeferredQueues, Follower, ListenerId, Rank, World, WorldEvent};

/// What happens to an entity with regard to a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trigger {
    /// It began to match.
    Entered,
    /// It matches, and a component that the mask asks for was replaced. A write in place is not
    /// that: see [`Changed`](crate::Changed).
    Updated,
    /// It ceased to match, perhaps by being despawned or disabled.
    Left,
}

/// What happens to an entity that would match a mask if it were not disabled.
#[derive(Clone, Copy)]
enum WhileDisabled {
    /// It matched until it was disabled.
    Began,
    /// A component that the mask asks for was replaced.
    Updated,
    /// It was enabled, and so matches again.
    Enabled,
    /// It would not match any more.
    Ended,
}

/// Receives the triggers of a watch.
trait TriggerSink: Send + 'static {
    /// See [`Follower::calls_user`].
    #[cfg(feature = "inspector")]
    const CALLS_USER: bool = false;

    fn tell(&self, entity: Entity, trigger: Trigger, queues: &mut DeferredQueues<'_>);

    /// Tells what has happened to a disabled entity. This comes before any trigger that the same change fires.
    fn tell_of_disabled(&self, _: Entity, _: WhileDisabled, _: &mut DeferredQueues<'_>) {}

    /// Whether nobody needs the triggers any more, so that the watch can be removed.
    fn is_expired(&self, _store: &Store) -> bool {
        false
    }
}

/// Follows which entities match a mask, and tells its sink of each change.
struct MaskWatch<A> {
    mask: Mask,
    /// The keys of the entities that match.
    members: BitSet,
    /// The same mask, except that it does not skip disabled entities.
    with_disabled: Mask,
    /// The keys of the entities that match only `with_disabled`.
    disabled: BitSet,
    sink: A,
    view: Option<Box<ViewMemory>>,
}

/// Where an entity stands with regard to a mask.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Outside,
    Member,
    /// It would match if it were not disabled.
    Disabled,
}

/// What the watch of a view needs in order to follow a restore.
struct ViewMemory {
    /// When each entity last came to have the mask's components, or had one replaced.
    updates: WriteTimes,
    /// Buffers for the keys of the members and of the disabled entities after a restore.
    next: [BitSet; 2],
}

impl<A: TriggerSink> MaskWatch<A> {
    fn standing(&self, entity: Entity, store: Presence<'_>) -> Standing {
        let may_be_disabled = || self.mask.skipped_entities(store).is_some();
        if self.mask.matches(store, entity) {
            Standing::Member
        } else if may_be_disabled() && self.with_disabled.matches(store, entity) {
            Standing::Disabled
        } else {
            Standing::Outside
        }
    }

    /// Takes on an entity's new standing, and tells the sink what has happened.
    fn follow(
        &mut self,
        entity: Entity,
        standing: Standing,
        is_update: bool,
        queues: &mut DeferredQueues<'_>,
    ) {
        let key = entity.key();
        let is_member = standing == Standing::Member;
        let was_member = self.members.contains(key);
        let is_disabled = standing == Standing::Disabled;
        let was_disabled = self.disabled.contains(key);
        if let Some(view) = &mut self.view
            && standing != Standing::Outside
            && (is_update || !was_member && !was_disabled)
        {
            view.updates.note(key, Moment::now());
        }
        let happened = match (was_disabled, is_disabled) {
            (false, true) if was_member => Some(WhileDisabled::Began),
            (true, true) if is_update => Some(WhileDisabled::Updated),
            (true, false) if is_member => Some(WhileDisabled::Enabled),
            (true, false) => Some(WhileDisabled::Ended),
            _ => None,
        };
        if was_disabled != is_disabled {
            self.disabled.set(key, is_disabled);
        }
        if let Some(happened) = happened {
            self.sink.tell_of_disabled(entity, happened, queues);
        }
        let trigger = match (was_member, is_member) {
            (false, true) => Trigger::Entered,
            (true, false) => Trigger::Left,
            (true, true) if is_update => Trigger::Updated,
            _ => return,
        };
        self.members.set(key, is_member);
        self.sink.tell(entity, trigger, queues);
    }

    fn find_members(&mut self, store: &Store) {
        self.members.clear();
        self.disabled.clear();
        let entities = &store.entities;
        let disabled = self.mask.skipped_entities(store.presence());
        Scan::new(store.presence(), &self.with_disabled, 0).for_each(|block, slots| {
            let skipped = disabled.map_or(0, |disabled| disabled.bits(block));
            entities.add_keys(block, slots & skipped, &mut self.disabled);
            entities.add_keys(block, slots & !skipped, &mut self.members);
        });
    }
}

impl<A: TriggerSink> Follower for MaskWatch<A> {
    fn components(&self) -> Vec<ComponentId> {
        let mut ids = self.mask.components();
        ids.extend(self.mask.skipped_tag());
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    fn follows_spawns(&self) -> bool {
        // A mask that asks for no component can match an entity that has none.
        self.mask.inc().is_empty() && self.mask.any().next().is_none()
    }

    #[cfg(feature = "inspector")]
    fn calls_user(&self) -> bool {
        A::CALLS_USER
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

        let is_update =
            matches!(event, WorldEvent::Replaced(_, id) if self.mask.skipped_tag() != Some(id));
        let standing = self.standing(entity, store);
        self.follow(entity, standing, is_update, queues);
    }

    fn reset(&mut self, store: &Store) {
        // A view keeps its members, so that it can compare them with the new ones.
        if self.view.is_none() {
            self.find_members(store);
        }
    }

    fn after_replacement(&mut self, store: &Store, queues: &mut DeferredQueues<'_>) {
        self.follow_replacement(store, queues);
    }

    fn is_expired(&self, store: &Store) -> bool {
        self.sink.is_expired(store)
    }

    fn bytes(&self) -> usize {
        let of_view = self.view.as_ref().map_or(0, |view| view.updates.bytes());
        self.members.bytes() + self.disabled.bytes() + of_view
    }

    fn shrink_to_fit(&mut self) {
        self.members.shrink_to_fit();
        self.disabled.shrink_to_fit();
    }
}

type WatcherCallback = dyn FnMut(&mut World, Entity, Trigger) + Send;

/// One call of a [`Watcher`]'s callback.
struct WatcherCall {
    entity: Entity,
    trigger: Trigger,
    /// The world's count of restores when the call was asked for.
    restores: u64,
}

/// Calls a user's callback, from the queue of the hooks' commands.
struct Watcher {
    callback: Mutex<Box<WatcherCallback>>,
    /// This is `Some` while the callback runs. If the callback loads or restores, the triggers that it has fired
    /// arrive before it returns, and wait here.
    waiting: Mutex<Option<VecDeque<WatcherCall>>>,
}

impl Watcher {
    fn call(&self, world: &mut World, entity: Entity, trigger: Trigger) {
        let call = WatcherCall {
            entity,
            trigger,
            restores: world.store.entities.restores(),
        };
        let mut waiting = lock(&self.waiting);
        if let Some(calls) = &mut *waiting {
            calls.push_back(call);
            return;
        }
        *waiting = Some(VecDeque::new());
        drop(waiting);

        let mut panics = DeferredPanic::default();
        let mut next = Some(call);
        while let Some(call) = next {
            // Skip a call from before a restore, as its handle could now be that of another entity.
            if call.restores == world.store.entities.restores() {
                panics.catch(|| lock(&self.callback)(world, call.entity, call.trigger));
            }
            next = lock(&self.waiting).as_mut().and_then(VecDeque::pop_front);
        }
        *lock(&self.waiting) = None;
        panics.resume();
    }
}

impl TriggerSink for Arc<Watcher> {
    #[cfg(feature = "inspector")]
    const CALLS_USER: bool = true;

    fn tell(&self, entity: Entity, trigger: Trigger, queues: &mut DeferredQueues<'_>) {
        // The reference is weak, so that a watcher that is removed meanwhile is not called.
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
        or_panic(self.add_watch(mask, Arc::new(watcher), false))
    }

    fn add_watch(
        &mut self,
        mask: &Mask,
        sink: impl TriggerSink,
        is_view: bool,
    ) -> Result<ListenerId, Error> {
        for id in mask.components() {
            self.register_id(id)?;
        }
        let mut watch = MaskWatch {
            mask: mask.clone(),
            members: BitSet::default(),
            with_disabled: mask.clone().including_disabled(),
            disabled: BitSet::default(),
            sink,
            view: None,
        };
        if is_view {
            watch.find_members(&self.store);
            watch.view = Some(Box::new(ViewMemory {
                updates: WriteTimes::new(),
                next: Default::default(),
            }));
        }
        Ok(self.add_follower(Rank::Feature, Box::new(watch)))
    }
}
