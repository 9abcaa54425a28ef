//! Gathering the entities that meet a mask's triggers.

use std::mem;

use super::{Trigger, TriggerSink, WhileDisabled};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::mask::{Mask, Scan};
use crate::progress::{CollectedEntities, CollectionId, Owner, ProgressHandle, ProgressKind, keys};
use crate::selection::Span;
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
    /// The [`CollectedEntities`] of each mask.
    collections: Vec<ProgressHandle>,
}

/// Puts the entities that meet its triggers in a [`CollectedEntities`].
pub(super) struct Gatherer {
    pub collection: CollectionId,
    pub triggers: Vec<Trigger>,
    /// Whether an entity that leaves the mask is taken out again. It never is if leaving is a trigger.
    pub keeps_only_members: bool,
}

impl TriggerSink for Gatherer {
    fn tell(&self, entity: Entity, trigger: Trigger, queues: &mut DeferredQueues<'_>) {
        let is_wanted = self.triggers.contains(&trigger);
        let is_taken_out = trigger == Trigger::Left && self.keeps_only_members;
        if !is_wanted && !is_taken_out {
            return;
        }
        let id = self.collection;
        queues.repairs.push(move |world, _| {
            let Some(collected) = world.store.progress.collected_mut(id) else {
                return;
            };
            if is_wanted && !collected.is_stopped {
                collected.entities.insert(entity);
            } else {
                collected.entities.remove(entity);
            }
        });
    }

    /// Postpones the updates of a disabled entity until it is enabled.
    fn tell_of_disabled(
        &self,
        entity: Entity,
        happened: WhileDisabled,
        queues: &mut DeferredQueues<'_>,
    ) {
        // A gatherer of what enters needs none of this, as it gets every entity that is enabled anyway.
        if !self.triggers.contains(&Trigger::Updated) || self.triggers.contains(&Trigger::Entered) {
            return;
        }
        let id = self.collection;
        let is_taken_out = self.keeps_only_members && !self.triggers.contains(&Trigger::Left);
        queues.repairs.push(move |world, _| {
            let Some(collected) = world.store.progress.collected_mut(id) else {
                return;
            };
            if collected.is_stopped {
                return;
            }
            match happened {
                WhileDisabled::Began => {
                    // The entity is about to be taken out for leaving, but its update must not be lost.
                    if is_taken_out && collected.entities.contains(entity) {
                        collected.postponed.insert(entity);
                    }
                }
                WhileDisabled::Updated => {
                    collected.postponed.insert(entity);
                }
                WhileDisabled::Enabled => {
                    if collected.postponed.remove(entity) {
                        collected.entities.insert(entity);
                    }
                }
                WhileDisabled::Ended => {
                    collected.postponed.remove(entity);
                }
            }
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
        let triggers: Vec<_> = triggers.into_iter().collect();
        let owner = Owner {
            key: keys::collection(keys::COLLECTOR, &triggers, &mask.stable_name()),
            system: keys::COLLECTOR.to_owned(),
        };
        self.watch_as(owner, world, mask, triggers, false)?;
        self.catch_up(world)?;
        // A collection that was loaded is as the saved game had it, unless this collector has been stopped since.
        if !is_active
            && let Some(newest) = self.collections.last()
            && let Some(collected) = collected_mut(newest, &mut world.store)
        {
            collected.set_stopped(true);
        }
        Ok(())
    }

    /// As [`watch`](Self::watch), with what is gathered filed under `owner`. See [`Gatherer`] for the last argument.
    pub(crate) fn watch_as(
        &mut self,
        owner: Owner,
        world: &mut World,
        mask: &Mask,
        triggers: Vec<Trigger>,
        keeps_only_members: bool,
    ) -> Result<(), Error> {
        let transients = mask.inc().iter().copied().filter(|id| id.is_transient());
        let empty = CollectedEntities {
            transients: transients.collect(),
            ..CollectedEntities::default()
        };
        let is_view = owner.is_view();
        // No save says what a view has seen, so all that is there already is new to it.
        let gets_present = is_view && triggers.contains(&Trigger::Entered);
        let handle = world.store.claim_progress(owner, empty.erase());
        let gatherer = Gatherer {
            collection: CollectionId::Claimed(handle.id),
            triggers,
            keeps_only_members,
        };
        world.add_watch(mask, gatherer, is_view)?;
        if gets_present {
            let mut present = Vec::new();
            let store = &mut world.store;
            Scan::new(store.presence(), mask, 0)
                .for_each(|block, slots| store.entities.list(block, slots, &mut present));
            if let Some(collected) = collected_mut(&handle, store) {
                collected.entities.extend(present);
            }
        }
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

    /// What has been gathered for all masks, without catching up first.
    pub(crate) fn gathered(&self, store: &Store) -> Span {
        Span::union(self.collections(store).map(|collected| &collected.entities))
    }

    fn collections<'w>(&self, store: &'w Store) -> impl Iterator<Item = &'w CollectedEntities> {
        self.collections
            .iter()
            .filter_map(|handle| store.progress.get(handle.id))
    }

    /// Applies `change` to what has been gathered for each mask.
    fn change_all(&self, store: &mut Store, change: impl Fn(&mut CollectedEntities)) {
        for handle in &self.collections {
            if let Some(collected) = collected_mut(handle, store) {
                change(collected);
            }
        }
    }

    /// Forgets what has been gathered.
    ///
    /// # Errors
    /// If the world is not the one that the collector was made for.
    pub fn clear(&self, world: &mut World) -> Result<(), Error> {
        self.catch_up(world)?;
        self.change_all(&mut world.store, CollectedEntities::clear);
        Ok(())
    }

    /// Forgets what has been gathered, but keeps the disabled entities that are postponed.
    pub(crate) fn forget(&self, store: &mut Store) {
        self.change_all(store, |collected| collected.entities.clear());
    }

    /// Starts or stops gathering. Stopping clears it too.
    ///
    /// # Errors
    /// If the world is not the one that the collector was made for.
    pub fn set_active(&self, is_active: bool, world: &mut World) -> Result<(), Error> {
        self.catch_up(world)?;
        self.change_all(&mut world.store, |collected| {
            collected.set_stopped(!is_active);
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
        Ok(first.is_none_or(|collected| !collected.is_stopped))
    }

    /// How many entities it holds, counting those of several masks more than once.
    pub(crate) fn len(&self, store: &Store) -> usize {
        self.collections(store)
            .map(|collected| collected.entities.len())
            .sum()
    }

    /// Drops the entities that don't match `mask` from the collection at that position.
    pub(crate) fn keep_matching(&self, position: usize, mask: &Mask, store: &mut Store) {
        let handle = &self.collections[position];
        let Some(collected) = collected_mut(handle, store) else {
            return;
        };
        // The entities are taken out meanwhile, as the mask reads the store that holds them.
        let mut entities = mem::take(&mut collected.entities);
        entities.retain(|entity| mask.matches(store.presence(), entity));
        if let Some(collected) = collected_mut(handle, store) {
            collected.entities = entities;
        }
    }

    /// Takes in what was changed through [`World::aspect`].
    fn catch_up(&self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        world.end_change(DeferredPanic::default());
        Ok(())
    }

    fn check_world(&self, world: &World) -> Result<(), Error> {
        if world.id() == self.world {
            return world.check_linkage();
        }
        self.world.check_same_linkage(world.id())?;
        let message = format!(
            "this collector was made for {}, but was given {}; make one for each world",
            self.world,
            world.id()
        );
        Err(Error::new(ErrorKind::WrongWorld, message))
    }
}

fn collected_mut<'w>(
    handle: &ProgressHandle,
    store: &'w mut Store,
) -> Option<&'w mut CollectedEntities> {
    store.progress.get_mut(handle.id)
}
