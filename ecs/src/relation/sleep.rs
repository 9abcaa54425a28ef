//! Trees that are switched off.
//!
//! Each entity of such a tree has `Disabled`, which is all that aspects look at, and a `TreeSleep` that says why. An
//! entity that has only `Disabled` is disabled on its own, and that means nothing to its children.

use super::{ChildOf, Outgoing};
use crate::component::access::ReplaceOnly;
use crate::component::probe::Probe;
use crate::component::{ComponentId, Disabled, built_in_component};
use crate::entity::Entity;
use crate::meta::built_in_meta;
use crate::storage::Presence;
use crate::util::panics::DeferredPanic;
use crate::world::{DeferredQueues, Follower, Rank, World, WorldEvent};

/// The part that an entity has in a sleeping tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum TreeSleep {
    /// The tree was switched off here. Switching on a tree further up does not wake it.
    Root,
    /// It is disabled only because its tree is.
    WithTree,
    /// It stays disabled when its tree wakes.
    OnItsOwn,
}

built_in_meta!(
    TreeSleep,
    id: Some("ecs.tree_sleep"),
    description: &["The entity is in a tree that is switched off. This says whether it wakes with the tree."],
);

built_in_component!(TreeSleep, ReplaceOnly<false>, |descriptor| {
    Probe(descriptor).find_clone();
    Probe(descriptor).find_copy();
    Probe(descriptor).find_debug();
    descriptor.on_first_use(|world| {
        world.add_follower(Rank::Feature, Box::new(SleepSync));
    });
    #[cfg(feature = "serde")]
    descriptor.save_first_version();
});

/// Follows what is done to single entities of sleeping trees. Only a world that has had such a tree has one.
struct SleepSync;

impl Follower for SleepSync {
    fn components(&self) -> Vec<ComponentId> {
        vec![
            ComponentId::of::<Disabled>(),
            ComponentId::of::<Outgoing<ChildOf>>(),
        ]
    }

    fn after_change(
        &mut self,
        event: WorldEvent,
        _: Presence<'_>,
        queues: &mut DeferredQueues<'_>,
    ) {
        let repairs = &mut queues.repairs;
        match event {
            WorldEvent::Replaced(entity, id) | WorldEvent::Removed(entity, id)
                if id.is_disabled_tag() =>
            {
                repairs.push(move |world, _| world.follow_own_switch(entity));
            }
            WorldEvent::Removed(entity, _) => {
                repairs.push(move |world, _| world.wake_if_parentless(entity));
            }
            _ => {}
        }
    }
}

impl World {
    pub(crate) fn sleep_of(&self, entity: Entity) -> Option<TreeSleep> {
        self.get(entity).copied()
    }

    /// Gives the entity this part in a sleeping tree and this state, unless it has them.
    pub(crate) fn set_sleep(
        &mut self,
        entity: Entity,
        sleep: Option<TreeSleep>,
        is_disabled: bool,
        panics: &mut DeferredPanic,
    ) {
        // An insertion fails only if the entity is gone, and then there is nothing to switch.
        if self.sleep_of(entity) != sleep {
            panics.catch(|| match sleep {
                Some(sleep) => _ = self.insert(entity, sleep),
                None => _ = self.remove::<TreeSleep>(entity),
            });
        }
        if self.has::<Disabled>(entity) != is_disabled {
            panics.catch(|| match is_disabled {
                true => _ = self.insert(entity, Disabled),
                false => _ = self.remove::<Disabled>(entity),
            });
        }
    }

    /// Puts `top` and its descendants to sleep. Those that sleep already keep their reason.
    pub(super) fn put_to_sleep(&mut self, top: Entity, panics: &mut DeferredPanic) {
        for entity in self.tree_of(top) {
            let sleep = match self.sleep_of(entity) {
                Some(sleep) => sleep,
                None if self.has::<Disabled>(entity) => TreeSleep::OnItsOwn,
                None => TreeSleep::WithTree,
            };
            self.set_sleep(entity, Some(sleep), true, panics);
        }
    }

    /// Wakes what sleeps only with the tree of `top`.
    pub(super) fn wake(&mut self, top: Entity, panics: &mut DeferredPanic) {
        for (entity, sleep) in self.sleepers_from(top) {
            self.set_sleep(entity, None, sleep == TreeSleep::OnItsOwn, panics);
        }
    }

    /// The sleepers among `top` and its descendants, parents first, without the trees below it that have been
    /// switched off themselves.
    pub(crate) fn sleepers_from(&self, top: Entity) -> Vec<(Entity, TreeSleep)> {
        let mut sleepers = Vec::new();
        let mut stack = vec![top];
        while let Some(entity) = stack.pop() {
            let sleep = self.sleep_of(entity);
            if sleep == Some(TreeSleep::Root) && entity != top {
                continue;
            }
            sleepers.extend(sleep.map(|sleep| (entity, sleep)));
            let first_child = stack.len();
            stack.extend(self.links::<ChildOf>().children(entity));
            stack[first_child..].reverse();
        }
        sleepers
    }

    /// Whether giving the child this parent may put it to sleep or wake it.
    #[inline]
    pub(super) fn may_change_sleep(&self, child: Entity, parent: Entity) -> bool {
        self.store.pool(ComponentId::of::<TreeSleep>()).is_some()
            && (self.has::<TreeSleep>(child) || self.has::<TreeSleep>(parent))
    }

    /// Calls `link`, and has the child sleep or wake with its new parent in the same change.
    #[cold]
    pub(super) fn change_parent(&mut self, child: Entity, link: &mut dyn FnMut(&mut Self)) {
        self.settle_repairs();
        let old_parent = self.links::<ChildOf>().target(child);
        self.as_one_change(|world, panics| {
            panics.catch(|| link(world));
            let parent = world.links::<ChildOf>().target(child);
            if parent == old_parent {
                return;
            }
            if parent.is_some_and(|parent| world.has::<TreeSleep>(parent)) {
                world.put_to_sleep(child, panics);
            } else if world.sleeps_with_parent(child) {
                world.wake(child, panics);
            }
        });
    }

    /// Wakes an entity that has left the tree with which it slept.
    pub(crate) fn wake_if_parentless(&mut self, entity: Entity) {
        if self.sleeps_with_parent(entity) && !self.has::<Outgoing<ChildOf>>(entity) {
            self.as_one_change(|world, panics| world.wake(entity, panics));
        }
    }

    fn sleeps_with_parent(&self, entity: Entity) -> bool {
        self.sleep_of(entity)
            .is_some_and(|sleep| sleep != TreeSleep::Root)
    }

    /// The game has inserted or removed the `Disabled` of an entity, so the tree no longer decides about it.
    fn follow_own_switch(&mut self, entity: Entity) {
        if !self.has::<Disabled>(entity) {
            self.remove::<TreeSleep>(entity);
        } else if self.sleep_of(entity) == Some(TreeSleep::WithTree) {
            _ = self.insert(entity, TreeSleep::OnItsOwn);
        }
    }
}
