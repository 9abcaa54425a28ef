//! Gathering the entities that meet a mask's triggers.

use std::mem::swap;

use super::{Trigger, TriggerSink, WhileDisabled};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::mask::Mask;
use crate::progress::{Collection, Owner, ProgressHandle, ProgressId, SystemProgress, keys};
use crate::selection::{Group, Span};
use crate::storage::Store;
use crate::util::panics::DeferredPanic;
use crate::world::{DeferredQueues, World, WorldId};

/// Gathers the entities that meet its triggers, once each, until it is cleared.
///
/// An entity stays collected even if it has since left the mask or been despawned. What has been
/// gathered is part of the world, so snapshots hold it. Dropping the collector ends the gathering.
///
/// ```
/// # use ecs::{Collector, Trigger, prelude::*};
/// # #[derive(Component)] struct Score(u32);
/// let mut world = World::new();
/// let mut scorers = Collector::new(&world);
/// let scored = Mask::builder().inc::<Score>().build()?;
/// scorers.watch(&scored, [Trigger::Entered, Trigger::Updated], &mut world)?;
///
/// let player = world.spawn(Score(0));
/// world.insert(player, Score(10))?;
/// assert_eq!(*scorers.entities(&mut world)?, [player]);
/// scorers.clear(&mut world)?;
/// assert!(scorers.entities(&mut world)?.is_empty());
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct Collector {
    world: WorldId,
    /// One for each mask.
    collections: Vec<ProgressHandle>,
}

/// Puts the entities that meet its triggers in a [`Collection`].
struct Gatherer {
    collection: ProgressId,
    triggers: Vec<Trigger>,
    /// An entity that leaves is taken out again, unless leaving is a trigger.
    keeps_only_members: bool,
}

impl TriggerSink for Gatherer {
    fn tell(&self, entity: Entity, trigger: Trigger, queues: &mut DeferredQueues<'_>) {
        let (id, is_wanted) = (self.collection, self.triggers.contains(&trigger));
        if is_wanted || (trigger == Trigger::Left && self.keeps_only_members) {
            queues.repairs.push(move |world, _| {
                _ = match world.store.progress.get_mut::<Collection>(id) {
                    Some(held) if is_wanted && !held.is_stopped => held.entities.insert(entity),
                    Some(held) => held.entities.remove(entity),
                    None => false,
                }
            });
        }
    }

    // One that gathers what enters needs none of this, as it gets every entity that is enabled.
    fn tell_of_disabled(
        &self,
        entity: Entity,
        happened: WhileDisabled,
        queues: &mut DeferredQueues<'_>,
    ) {
        if !self.triggers.contains(&Trigger::Updated) || self.triggers.contains(&Trigger::Entered) {
            return;
        }
        let id = self.collection;
        let is_taken_out = self.keeps_only_members && !self.triggers.contains(&Trigger::Left);
        queues.repairs.push(move |world, _| {
            let held = world.store.progress.get_mut::<Collection>(id);
            let Some(held) = held.filter(|held| !held.is_stopped) else {
                return;
            };
            _ = match happened {
                WhileDisabled::Began => {
                    is_taken_out && held.entities.contains(entity) && held.postponed.insert(entity)
                }
                WhileDisabled::Updated => held.postponed.insert(entity),
                WhileDisabled::Enabled => {
                    held.postponed.remove(entity) && held.entities.insert(entity)
                }
                WhileDisabled::Ended => held.postponed.remove(entity),
            };
        });
    }

    fn is_expired(&self, store: &Store) -> bool {
        !store.progress.is_in_use(self.collection)
    }
}

impl Collector {
    /// An active collector for this world, which watches nothing yet.
    pub fn new(world: &World) -> Self {
        Self {
            world: world.id(),
            collections: Vec::new(),
        }
    }

    /// Gathers the entities that meet one of `triggers` for the mask from now on.
    ///
    /// # Errors
    /// If the world is not the one that the collector was made for.
    pub fn watch(
        &mut self,
        mask: &Mask,
        triggers: impl IntoIterator<Item = Trigger>,
        world: &mut World,
    ) -> Result<(), Error> {
        let is_active = self.is_active(world)?;
        let triggers = Vec::from_iter(triggers);
        let owner = Owner {
            key: keys::collection(keys::COLLECTOR, &triggers, &mask.stable_name()),
            system: keys::COLLECTOR.to_owned(),
        };
        self.watch_as(owner, world, mask, triggers, false)?;
        self.catch_up(world)?;
        let newest = &self.collections[self.collections.len() - 1..];
        change(newest, &mut world.store, |held| {
            held.set_stopped(!is_active)
        });
        Ok(())
    }

    pub(crate) fn watch_as(
        &mut self,
        owner: Owner,
        world: &mut World,
        mask: &Mask,
        triggers: Vec<Trigger>,
        keeps_only_members: bool,
    ) -> Result<(), Error> {
        let transients = mask.inc().iter().copied().filter(|id| id.is_transient());
        let empty = Collection {
            transients: transients.collect::<Vec<_>>(),
            ..Collection::default()
        };
        let handle = world
            .store
            .claim_progress(owner, SystemProgress::Collected(empty));
        let gatherer = Gatherer {
            collection: handle.id,
            triggers,
            keeps_only_members,
        };
        world.add_watch(mask, gatherer)?;
        self.collections.push(handle);
        Ok(())
    }

    /// What has been gathered. Reading does not clear it.
    ///
    /// # Errors
    /// If the world is not the one that the collector was made for.
    pub fn entities(&self, world: &mut World) -> Result<Span, Error> {
        self.catch_up(world)?;
        Ok(self.gathered(&world.store))
    }

    pub(crate) fn gathered(&self, store: &Store) -> Span {
        Span::union(self.collections(store).map(|held| &held.entities))
    }

    fn collections<'w>(&self, store: &'w Store) -> impl Iterator<Item = &'w Collection> {
        (self.collections.iter()).filter_map(|handle| store.progress.get(handle.id))
    }

    /// Forgets what has been gathered.
    ///
    /// # Errors
    /// If the world is not the one that the collector was made for.
    pub fn clear(&self, world: &mut World) -> Result<(), Error> {
        self.catch_up(world)?;
        change(&self.collections, &mut world.store, Collection::clear);
        Ok(())
    }

    pub(crate) fn forget(&self, store: &mut Store) {
        change(&self.collections, store, |collection| {
            collection.entities.clear()
        });
    }

    /// Starts or stops gathering. Stopping clears it too.
    ///
    /// # Errors
    /// If the world is not the one that the collector was made for.
    pub fn set_active(&self, is_active: bool, world: &mut World) -> Result<(), Error> {
        self.catch_up(world)?;
        change(&self.collections, &mut world.store, |held| {
            held.set_stopped(!is_active)
        });
        Ok(())
    }

    /// Whether it gathers.
    ///
    /// # Errors
    /// If the world is not the one that the collector was made for.
    pub fn is_active(&self, world: &World) -> Result<bool, Error> {
        self.check_world(world)?;
        let first = self.collections(&world.store).next();
        Ok(first.is_none_or(|held| !held.is_stopped))
    }

    /// How many entities it holds, counting those of several masks more than once.
    pub(crate) fn len(&self, store: &Store) -> usize {
        self.collections(store)
            .map(|held| held.entities.len())
            .sum()
    }

    /// Drops the entities that don't match `mask` from the collection at that position.
    pub(crate) fn keep_matching(&self, position: usize, mask: &Mask, store: &mut Store) {
        let handle = &self.collections[position..=position];
        let mut entities = Group::new();
        change(handle, store, |held| {
            swap(&mut held.entities, &mut entities)
        });
        entities.retain(|entity| mask.matches(store.presence(), entity));
        change(handle, store, |held| {
            swap(&mut held.entities, &mut entities)
        });
    }

    /// Takes in what was changed through [`World::aspect`].
    fn catch_up(&self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        world.end_change(DeferredPanic::default());
        Ok(())
    }

    fn check_world(&self, world: &World) -> Result<(), Error> {
        if world.id() == self.world {
            return Ok(());
        }
        let message = format!(
            "this collector was made for {}, but was given {}; make one for each world",
            self.world,
            world.id()
        );
        Err(Error::new(ErrorKind::WrongWorld, message))
    }
}

fn change(handles: &[ProgressHandle], store: &mut Store, mut change: impl FnMut(&mut Collection)) {
    for handle in handles {
        store.progress.get_mut(handle.id).map(&mut change);
    }
}
