//! Changes to everything that a mask matches, a block at a time.
//!
//! Hooks fire for each entity, and their commands are applied when the whole change is done.

use crate::component::{Component, ComponentId, Key, StorageType, TagComponent};
use crate::entity::Slot;
use crate::error::or_panic;
use crate::mask::{Batch, Mask, Scan};
use crate::util::panics::DeferredPanic;
use crate::world::World;

impl World {
    /// Despawns every entity that matches, and says how many there were.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(TagComponent)] struct Bullet;
    /// # #[derive(TagComponent)] struct Player;
    /// let mut world = World::new();
    /// world.spawn(Player);
    /// world.spawn_batch((0..500).map(|_| Bullet));
    /// assert_eq!(world.despawn_matching(&Mask::builder().inc::<Bullet>().build()?), 500);
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn despawn_matching(&mut self, mask: &Mask) -> usize {
        self.change_blocks(mask, &mut |world, block, slots, panics| {
            world.despawn_slots(block, slots, panics);
            slots
        })
    }

    /// Despawns every entity, disabled or not, and says how many there were. Resources and hooks stay.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Score(u32);
    /// let mut world = World::new();
    /// world.insert_resource(Score(7));
    /// world.spawn(Score(1));
    /// world.despawn_all();
    /// assert!(world.is_empty() && world.resource::<Score>().is_some());
    /// ```
    #[doc(alias = "clear", alias = "clear_entities")]
    pub fn despawn_all(&mut self) -> usize {
        self.despawn_matching(&Mask::everything())
    }

    /// Adds a tag to every entity that matches and lacks it, and says how many there were.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(TagComponent)] struct Enemy;
    /// # #[derive(TagComponent)] struct Frozen;
    /// let mut world = World::new();
    /// world.spawn_batch((0..100).map(|_| Enemy));
    /// let enemies = Mask::builder().inc::<Enemy>().build()?;
    /// assert_eq!(world.tag_matching::<Frozen>(&enemies), 100);
    /// assert_eq!(world.remove_matching::<Frozen>(&enemies), 100);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If another type in this world has the tag's `#[meta(id)]`, or a unique key that the tag
    /// requires is taken.
    #[track_caller]
    pub fn tag_matching<T: TagComponent>(&mut self, mask: &Mask) -> usize {
        let key = Key::<T>::new();
        or_panic(self.register_id(key.id()));
        if const { T::HAS_REQUIREMENTS } {
            return self.tag_one_by_one::<T>(mask);
        }
        let is_bits = matches!(T::STORAGE.storage_type(), StorageType::Bits);
        self.change_blocks(mask, &mut |world, block, slots, panics| {
            let slots = slots & !world.store.table(key.id()).bits(block);
            if is_bits && !world.cell().is_observed(key.id()) {
                world.store.fill_tags::<T>(block, slots);
                return slots;
            }
            for slot in Slot::each((block, slots)) {
                let entity = world.store.entities.entity_at(slot);
                panics.catch(|| {
                    world.store.insert(&key, entity, T::make_tag());
                });
                world.notify_inserted(key.id(), entity, None, panics);
            }
            slots
        })
    }

    /// As [`tag_matching`](Self::tag_matching), for a tag that requires other components.
    fn tag_one_by_one<T: TagComponent>(&mut self, mask: &Mask) -> usize {
        let id = ComponentId::of::<T>();
        let mut untagged = Vec::new();
        Scan::new(self.store.presence(), mask, 0).for_each(|block, slots| {
            let slots = slots & !self.store.table(id).bits(block);
            self.store.entities.list(block, slots, &mut untagged);
        });
        let mut tagged = 0;
        self.as_one_change(|world, panics| {
            for entity in untagged {
                panics.catch(|| {
                    or_panic(world.insert(entity, T::make_tag()));
                    tagged += 1;
                });
            }
        });
        tagged
    }

    /// Drops the `T` of every entity that matches, and says how many had one.
    /// See [`tag_matching`](Self::tag_matching) for an example.
    pub fn remove_matching<T: Component>(&mut self, mask: &Mask) -> usize {
        let id = ComponentId::of::<T>();
        self.change_blocks(mask, &mut |world, block, slots, panics| {
            world.discard_slots(id, block, slots, panics)
        })
    }

    /// Drops every entity's `T`, and says how many had one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Damage(i32);
    /// let mut world = World::new();
    /// world.spawn_batch([Damage(1), Damage(2)]);
    /// assert_eq!(world.clear_pool::<Damage>(), 2);
    /// ```
    pub fn clear_pool<T: Component>(&mut self) -> usize {
        let holders = or_panic(Mask::builder().inc::<T>().include_disabled().build());
        self.remove_matching::<T>(&holders)
    }

    /// Drops the values that `slots` have, and returns the slots that had one.
    pub(crate) fn discard_slots(
        &mut self,
        id: ComponentId,
        block: usize,
        slots: u64,
        panics: &mut DeferredPanic,
    ) -> u64 {
        let slots = slots & self.store.table(id).bits(block);
        if slots != 0 {
            if self.cell().is_observed(id) {
                for slot in Slot::each((block, slots)) {
                    self.notify_removing(id, slot, panics);
                }
            }
            self.store.discard(id, block, slots, panics);
        }
        slots
    }

    /// Calls `change` with the matches of each block, and counts the slots that it returns as changed.
    fn change_blocks(
        &mut self,
        mask: &Mask,
        change: &mut dyn FnMut(&mut World, usize, u64, &mut DeferredPanic) -> u64,
    ) -> usize {
        let mut panics = DeferredPanic::default();
        let mut batch = Batch::new();
        let mut from = 0;
        let mut changed = 0;
        loop {
            // A change stays within its block, so the matches that were found in later blocks stay valid.
            let matches = Scan::new(self.store.presence(), mask, 0)
                .limited_to(from..usize::MAX)
                .next_batch(&mut batch);
            let Some(&(last, _)) = matches.last() else {
                break;
            };
            for &(block, slots) in matches.iter().filter(|(_, slots)| *slots != 0) {
                changed += change(self, block, slots, &mut panics).count_ones() as usize;
            }
            from = last + 1;
        }
        self.end_change(panics);
        changed
    }
}
