//! Gathering the entities that meet a mask's triggers.

use super::{Trigger, TriggerSink};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::mask::Mask;
use crate::progress::{Collection, ProgressHandle, ProgressId, SystemProgress, keys};
use crate::selection::Span;
use crate::storage::Store;
use crate::util::panics::DeferredPanic;
use crate::world::{DeferredQueues, World, WorldId};

/// Gathers the entities that meet its triggers, once each, until it is cleared.
///
/// An entity stays collected even if it has since left the mask or been despawned. What has been
/// gathered is part of the world, so snapshots hold it. Dropping the collector ends the gathering.
/// Every method is an error with any world but the one that it was made for.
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
            queues.repairs.run(move |world| {
                _ = match world.store.progress.get_mut::<Collection>(id) {
                    Some(held) if is_wanted && !held.is_stopped => held.entities.insert(entity),
                    Some(held) => held.entities.remove(entity),
                    None => false,
                }
            });
        }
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
    pub fn watch(
        &mut self,
        mask: &Mask,
        triggers: impl IntoIterator<Item = Trigger>,
        world: &mut World,
    ) -> Result<(), Error> {
        let is_active = self.is_active(world)?;
        let triggers = triggers.into_iter().collect();
        self.watch_as(keys::COLLECTOR, world, mask, triggers, false)?;
        self.set_active(is_active, world)
    }

    pub(crate) fn watch_as(
        &mut self,
        owner: &str,
        world: &mut World,
        mask: &Mask,
        triggers: Vec<Trigger>,
        keeps_only_members: bool,
    ) -> Result<(), Error> {
        let key = keys::collection(owner, &triggers, &mask.stable_name());
        let empty = SystemProgress::Collected(Collection::default());
        let handle = world.store.claim_progress(&key, empty);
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
    pub fn clear(&self, world: &mut World) -> Result<(), Error> {
        self.catch_up(world)?;
        self.forget(&mut world.store);
        Ok(())
    }

    pub(crate) fn forget(&self, store: &mut Store) {
        self.change(store, |collection| collection.entities.clear());
    }

    /// Starts or stops gathering. Stopping clears it too.
    pub fn set_active(&self, is_active: bool, world: &mut World) -> Result<(), Error> {
        self.catch_up(world)?;
        self.change(&mut world.store, |held| held.is_stopped = !is_active);
        if !is_active {
            self.forget(&mut world.store);
        }
        Ok(())
    }

    /// Whether it gathers.
    pub fn is_active(&self, world: &World) -> Result<bool, Error> {
        self.check_world(world)?;
        Ok(self.collections(&world.store).all(|held| !held.is_stopped))
    }

    fn change(&self, store: &mut Store, mut change: impl FnMut(&mut Collection)) {
        for handle in &self.collections {
            store.progress.get_mut(handle.id).map(&mut change);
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
