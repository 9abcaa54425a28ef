//! How features follow changes. Unlike hooks, they act when a change is complete, and at once.

use super::hooks::ListenerId;
use super::observers::{Change, Registry};
use crate::component::{ComponentId, Value};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::Store;
use crate::util::bits::grow;
use crate::util::panics::{DeferredPanic, lock, unlocked};
use crate::world::World;
use crate::world::commands::Commands;

/// Something that happened to an entity during the change that has just ended.
#[derive(Clone, Copy)]
pub(crate) struct Happening {
    pub entity: Entity,
    /// The component that got a new value, if that is what happened.
    pub replaced: Option<ComponentId>,
    /// `None` for a spawn or a despawn.
    pub(crate) component: Option<ComponentId>,
}

pub(crate) struct DeferredQueues<'a> {
    /// Applied before the world is used again, even between two commands of a system.
    pub repairs: Commands<'a>,
    /// Applied with the commands of hooks.
    pub commands: Commands<'a>,
}

pub(crate) trait Reactor: Send {
    /// The components whose changes it follows.
    fn components(&self) -> Vec<ComponentId>;

    /// Whether it follows every spawn and despawn too.
    fn follows_lives(&self) -> bool {
        false
    }

    /// May refuse a value of a `replace_only` type. There is no entity if it is being spawned.
    fn check(&self, _entity: Option<Entity>, _value: &Value) -> Result<(), Error> {
        Ok(())
    }

    /// Called when a hook is, with the values.
    fn on_change(&mut self, _entity: Entity, _change: Change<'_>) {}

    /// Called when the change is complete. Systems may be running, so it reads only presence bits.
    fn after_change(
        &mut self,
        _happening: Happening,
        _store: &Store,
        _reactions: &mut DeferredQueues<'_>,
    ) {
    }

    /// Called when it is added, and when the world's content has been replaced.
    fn reset(&mut self, _store: &Store) {}

    /// Whether nobody needs it any more.
    fn is_expired(&self, _store: &Store) -> bool {
        false
    }
}

#[derive(Default)]
pub(crate) struct Reactors {
    pub all: Vec<(ListenerId, Box<dyn Reactor>)>,
    /// Positions in `all`, by [`ComponentId::index`].
    by_component: Vec<Vec<usize>>,
    of_lives: Vec<usize>,
    journal: Vec<Happening>,
}

impl Reactors {
    pub fn reindex(&mut self) {
        self.by_component.clear();
        self.of_lives.clear();
        for (position, (_, reactor)) in self.all.iter().enumerate() {
            for id in reactor.components() {
                grow(&mut self.by_component, id.index() + 1, Vec::new);
                self.by_component[id.index()].push(position);
            }
            self.of_lives
                .extend(reactor.follows_lives().then_some(position));
        }
    }

    pub fn follow(&self, component: Option<ComponentId>) -> bool {
        !followers(&self.by_component, &self.of_lives, component).is_empty()
    }

    pub fn on_change(
        &mut self,
        id: ComponentId,
        entity: Entity,
        change: Change<'_>,
        panics: &mut DeferredPanic,
    ) {
        for &position in followers(&self.by_component, &[], Some(id)) {
            panics.catch(|| self.all[position].1.on_change(entity, change));
        }
        let replaced = matches!(change, Change::Replaced { .. }).then_some(id);
        self.note(Happening {
            entity,
            replaced,
            component: Some(id),
        });
    }

    pub fn note(&mut self, happening: Happening) {
        if self.follow(happening.component) {
            self.journal.push(happening);
        }
    }
}

fn followers<'a>(
    by_component: &'a [Vec<usize>],
    of_lives: &'a [usize],
    component: Option<ComponentId>,
) -> &'a [usize] {
    match component {
        Some(id) => by_component.get(id.index()).map_or(&[], Vec::as_slice),
        None => of_lives,
    }
}

impl Registry {
    pub fn conclude_change(&mut self, store: &Store) {
        let Reactors {
            all,
            by_component,
            of_lives,
            journal,
        } = &mut self.reactors;
        let mut queues = DeferredQueues {
            repairs: Commands::new(&self.repairs.queue, &store.entities),
            commands: Commands::new(&self.commands.queue, &store.entities),
        };
        for happening in journal.drain(..) {
            for &position in followers(by_component, of_lives, happening.component) {
                all[position].1.after_change(happening, store, &mut queues);
            }
        }
    }
}

impl World {
    /// The reactor's components must be registered.
    pub(crate) fn add_reactor(&mut self, mut reactor: Box<dyn Reactor>) -> ListenerId {
        let (id, registry) = (ListenerId::next(), unlocked(&mut self.observers.registry));
        registry.conclude_change(&self.store);
        reactor.reset(&self.store);
        registry.reactors.all.push((id, reactor));
        self.mark_observed_pools();
        id
    }

    pub(crate) fn remove_spent_reactors(&mut self) {
        let reactors = &mut unlocked(&mut self.observers.registry).reactors.all;
        let before = reactors.len();
        reactors.retain(|(_, reactor)| !reactor.is_expired(&self.store));
        if reactors.len() < before {
            self.mark_observed_pools();
        }
    }

    pub(crate) fn start_reactors_afresh(&mut self, panics: &mut DeferredPanic) {
        for (_, reactor) in &mut unlocked(&mut self.observers.registry).reactors.all {
            panics.catch(|| reactor.reset(&self.store));
        }
    }

    /// Ends a change that a pool's writer made.
    pub(crate) fn conclude_change(&self) {
        lock(&self.observers.registry).conclude_change(&self.store);
    }

    /// Asks the reactors whether the value may be stored. Its type must be registered.
    #[inline(never)]
    pub(crate) fn check_value(
        &self,
        entity: Option<Entity>,
        id: ComponentId,
        value: &Value,
    ) -> Result<(), Error> {
        if !self.is_observed(id) {
            return Ok(());
        }
        let reactors = &lock(&self.observers.registry).reactors;
        let followers = followers(&reactors.by_component, &[], Some(id));
        followers
            .iter()
            .try_for_each(|&position| reactors.all[position].1.check(entity, value))
    }
}
