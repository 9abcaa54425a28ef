//! Which entities are alive, and where.

use std::sync::Mutex;

use super::placement::{KindIndex, Placement};
use super::{Entity, HandleTable, Kind, Moves, Slot};
use crate::error::{Error, ErrorKind};
use crate::util::bits::{BLOCK, BitSet, Fours, Ones, pop_lowest};
use crate::util::panics::{lock, unlocked};

/// A capacity or a size hint makes room for at most this many entities, as it may be wrong.
pub(crate) const LARGEST_HINT: usize = 1 << 24;

#[derive(Default)]
pub(crate) struct EntityTable {
    pub(super) handles: HandleTable,
    /// The slots in which an entity lives.
    pub(super) alive: BitSet,
    pub(super) len: usize,
    pub(super) restores: u64,
    /// It is behind a lock, because `Commands` reserve handles while systems read the other fields.
    pub(super) placement: Mutex<Placement>,
}

impl EntityTable {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// How often the entities have been replaced as a whole, which ends every reservation.
    #[inline]
    pub fn restores(&self) -> u64 {
        self.restores
    }

    /// The number of blocks that have ever held an entity.
    #[inline]
    pub fn blocks(&self) -> usize {
        self.handles.blocks()
    }

    #[inline]
    pub fn handles(&self) -> &HandleTable {
        &self.handles
    }

    #[inline]
    pub fn placement(&mut self) -> &mut Placement {
        unlocked(&mut self.placement)
    }

    /// The entity's slot, if it is alive.
    #[inline]
    pub fn slot_of(&self, entity: Entity) -> Option<Slot> {
        self.handles.finder().find(entity)
    }

    /// The slot that the entity has or is reserved in, or had if it has just been despawned.
    #[inline]
    pub fn last_slot_of(&self, entity: Entity) -> Slot {
        self.handles.slot(entity.key())
    }

    /// The handle of the entity that lives in the slot, or else of the next one that will.
    #[inline]
    pub fn entity_at(&self, slot: Slot) -> Entity {
        self.handles.entity_at(slot)
    }

    /// Appends the handles of the living entities in `slots` of `block`, in the order of their slots.
    #[inline]
    pub fn list(&self, block: usize, slots: u64, list: &mut Vec<Entity>) {
        self.list_fours_first(
            block,
            Fours {
                firsts: 0,
                rest: slots,
            },
            list,
        );
    }

    /// As [`list`](Self::list), in the order of a walk.
    #[inline]
    pub fn list_as_walked(&self, block: usize, slots: u64, list: &mut Vec<Entity>) {
        if slots != !0 && Fours::are_useful(slots) {
            self.list_fours_first(block, Fours::of(slots), list);
        } else {
            self.list(block, slots, list);
        }
    }

    #[inline]
    fn list_fours_first(&self, block: usize, slots: Fours, list: &mut Vec<Entity>) {
        #[inline]
        fn append(list: &mut Vec<Entity>, slots: Fours, handle: impl Fn(usize) -> Entity) {
            // Extend from ranges, whose length is trusted, so that the capacity is checked only once for each.
            if slots.rest == !0 {
                list.extend((0..BLOCK).map(handle));
                return;
            }
            for first in Ones(slots.firsts) {
                // The mask changes nothing, but shows the compiler that the four are in bounds.
                let first = first & (BLOCK - 4);
                list.extend((first..first + 4).map(&handle));
            }
            for offset in Ones(slots.rest) {
                list.push(handle(offset));
            }
        }
        let (entry_blocks, _) = self.handles.by_slot().as_chunks::<BLOCK>();
        if let Some(entries) = entry_blocks.get(block) {
            append(list, slots, move |offset| entries[offset].handle());
        } else {
            let (generation_blocks, _) = self.handles.generations().as_chunks::<BLOCK>();
            let generations = &generation_blocks[block];
            let first = block * BLOCK;
            append(list, slots, move |offset| {
                Entity::new(first + offset, generations[offset])
            });
        }
    }

    /// Adds the [`Entity::key`]s of the entities in `slots` of `block`.
    pub fn add_keys(&self, block: usize, slots: u64, keys: &mut BitSet) {
        if self.handles.is_unmoved(block) {
            keys.insert_bits(block, slots);
            return;
        }
        for slot in Slot::each((block, slots)) {
            keys.insert(self.handles.index(slot));
        }
    }

    #[inline]
    pub fn alive(&self) -> &BitSet {
        &self.alive
    }

    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.slot_of(entity).is_some()
    }

    /// The entity's slot, or an error that says why it has none.
    #[inline]
    pub fn check_alive(&self, entity: Entity) -> Result<Slot, Error> {
        let slot = self.slot_of(entity);
        slot.ok_or_else(|| self.not_alive(entity, "it cannot be used"))
    }

    /// Says why `entity` is not alive, and then the `consequence`.
    #[cold]
    pub fn not_alive(&self, entity: Entity, consequence: &str) -> Error {
        let in_use = lock(&self.placement).in_use(self.last_slot_of(entity).block());
        let message = if self.is_reserved(entity, in_use) {
            format!(
                "entity {entity} is only reserved until its commands are applied, so \
                 {consequence}; use `commands.insert`, or put the component in `commands.spawn`"
            )
        } else {
            format!(
                "entity {entity} is not alive, so {consequence}; check a kept handle with \
                 `is_alive` first"
            )
        };
        Error::new(ErrorKind::NotAlive, message)
    }

    pub fn kind_index(&mut self, kind: Kind) -> KindIndex {
        self.placement().index_of(kind)
    }

    /// The block that `kind` fills next and its free slots, of which the caller must
    /// [`occupy`](Self::occupy) at least one.
    #[inline]
    pub fn vacancy(&mut self, kind: KindIndex) -> Result<(usize, u64), Error> {
        let (block, free) = self.placement().vacancy(kind)?;
        self.grow_to(block);
        Ok((block, free))
    }

    /// Makes the tables cover `block`.
    #[inline]
    pub(super) fn grow_to(&mut self, block: usize) {
        if block >= self.blocks() {
            self.handles.grow_to(block + 1);
        }
    }

    /// Brings entities to life in the free `slots`, and appends their handles.
    #[inline]
    pub fn occupy(&mut self, block: usize, slots: u64, spawned: &mut Vec<Entity>) {
        let before = spawned.len();
        self.placement().take(block, slots);
        self.alive.insert_bits(block, slots);
        self.handles.revive_all(block, slots, spawned);
        self.len += spawned.len() - before;
    }

    #[inline(always)]
    pub fn spawn(&mut self, kind: KindIndex) -> Result<(Entity, Slot), Error> {
        let slot = self.placement().take_lowest(kind)?;
        Ok((self.revive(slot), slot))
    }

    /// As [`spawn`](Self::spawn), in the usual case that the entity joins others of `block`. Otherwise nothing changes.
    #[inline]
    pub fn spawn_simply(&mut self, kind: KindIndex, block: usize) -> Option<(Entity, Slot)> {
        let alive = self.alive.occupied_word_mut(block)?;
        let placement = self.placement.get_mut().ok()?;
        let slot = placement.take_lowest_simply(kind, block)?;
        *alive |= slot.bit();
        self.len += 1;
        Some((self.handles.revive(slot), slot))
    }

    /// Spawns a new entity of this kind, or brings the reserved one to life.
    #[inline]
    pub fn spawn_or_claim(
        &mut self,
        kind: KindIndex,
        reserved: Option<Entity>,
    ) -> Result<(Entity, Slot), Error> {
        match reserved {
            None => self.spawn(kind),
            Some(entity) if self.claim(entity) => Ok((entity, self.last_slot_of(entity))),
            Some(entity) => Err(self.not_alive(entity, "its reservation is gone")),
        }
    }

    #[inline(always)]
    fn revive(&mut self, slot: Slot) -> Entity {
        self.grow_to(slot.block());
        let entity = self.handles.revive(slot);
        self.alive.insert(slot.position());
        self.len += 1;
        entity
    }

    /// Ends the living entities in `slots`.
    #[inline]
    pub fn despawn(&mut self, block: usize, slots: u64) {
        debug_assert_eq!(self.alive.word(block) & slots, slots);
        if slots == 0 {
            return;
        }
        // Expire the first slot outside the loop, so a single despawn compiles without one.
        let mut rest = slots;
        self.expire(Slot::new(block, pop_lowest(&mut rest)));
        for slot in Slot::each((block, rest)) {
            self.expire(slot);
        }
        self.alive.remove_bits(block, slots);
        self.placement().release(block, slots);
    }

    #[inline]
    fn expire(&mut self, slot: Slot) {
        if !self.handles.expire(slot) {
            self.placement().retire(slot);
        }
        self.len -= 1;
    }

    /// Sets a handle aside. It is not alive until it is claimed.
    pub fn reserve(&self, kind: Kind) -> Result<Entity, Error> {
        let mut placement = lock(&self.placement);
        let kind = placement.index_of(kind);
        let slot = placement.take_lowest(kind)?;
        Ok(self.entity_at(slot))
    }

    /// Whether the entity is reserved. `in_use` has the slots of its block that are alive or reserved.
    #[inline]
    fn is_reserved(&self, entity: Entity, in_use: u64) -> bool {
        let slot = self.last_slot_of(entity);
        let reserved = in_use & !self.alive.word(slot.block());
        reserved & slot.bit() != 0 && self.entity_at(slot) == entity
    }

    /// Brings a reserved entity to life. False if it is not reserved here.
    #[inline]
    pub fn claim(&mut self, entity: Entity) -> bool {
        let slot = self.last_slot_of(entity);
        let in_use = self.placement().in_use(slot.block());
        let is_reserved = self.is_reserved(entity, in_use);
        if is_reserved {
            self.revive(slot);
        }
        is_reserved
    }

    /// Takes a spawn back, so that the living entity is only reserved.
    pub fn unclaim(&mut self, entity: Entity) {
        let slot = self.last_slot_of(entity);
        self.handles
            .change_generation(slot, |generation| generation & !1);
        self.alive.remove(slot.position());
        self.len -= 1;
    }

    /// Frees an entity's slot, if it is still only reserved. Someone may have kept the handle, so it is never issued
    /// again.
    pub fn cancel(&mut self, entity: Entity) {
        if self.claim(entity) {
            let (block, bit) = self.last_slot_of(entity).locate();
            self.despawn(block, bit);
        }
    }

    /// Frees a reserved slot whose handle nobody has kept, as if it had never been reserved.
    pub fn unreserve(&mut self, entity: Entity) {
        let (block, bit) = self.last_slot_of(entity).locate();
        debug_assert_ne!(self.placement().in_use(block) & bit, 0);
        self.placement().release(block, bit);
    }

    /// Carries out a [complete](Moves::complete) list of moves. The caller updates the pools and the placement.
    pub fn relocate(&mut self, moves: &Moves, scratch: &mut Vec<u32>) {
        let highest = moves.blocks().iter().map(|moves| moves.block).max();
        self.grow_to(highest.unwrap_or(0));
        moves.apply_to(&mut self.alive, scratch);

        // Read every index that moves before writing any, as one may go to a slot that another has yet to leave.
        scratch.clear();
        for moves in moves.blocks() {
            for from in Slot::each((moves.block, moves.leaving)) {
                scratch.push(self.handles.index(from) as u32);
            }
        }
        let mut indices = scratch.iter();
        for moves in moves.blocks() {
            for (offset, &index) in Ones(moves.leaving).zip(&mut indices) {
                self.handles.assign(moves.target(offset), index as usize);
            }
        }
        self.handles.end_moves();
        self.alive.trim();
    }

    /// Stops counting any living entity as recently spawned.
    pub fn settle_all(&mut self) {
        unlocked(&mut self.placement).settle_all(&self.alive);
    }

    /// Visits the living entities that were spawned since [`settle_all`](Self::settle_all), a block
    /// at a time, with that block's kind.
    #[inline]
    pub fn each_recent(&self, mut visit: impl FnMut(usize, u64, Kind)) {
        lock(&self.placement).each_recent(|block, slots, kind| {
            let living = slots & self.alive.word(block);
            if living != 0 {
                visit(block, living, kind);
            }
        });
    }

    /// Makes room for about this many entities in all, and says for how many blocks that is.
    pub fn reserve_for(&mut self, entities: usize) -> usize {
        let blocks = entities.min(LARGEST_HINT).div_ceil(BLOCK);
        self.handles.reserve(blocks);
        self.placement().reserve(blocks);
        blocks
    }
}

buffers!(EntityTable {
    handles,
    alive,
    placement
});

#[cfg(test)]
mod tests {
    use super::*;

    fn spawn(table: &mut EntityTable, kind: KindIndex) -> Result<Entity, Error> {
        Ok(table.spawn(kind)?.0)
    }

    fn despawn(table: &mut EntityTable, entity: Entity) {
        let (block, bit) = table.last_slot_of(entity).locate();
        table.despawn(block, bit);
    }

    #[test]
    fn a_slot_retires_when_its_generations_run_out() {
        let mut table = EntityTable::default();
        let kind = table.kind_index(Kind::default());
        let first = spawn(&mut table, kind).unwrap();
        despawn(&mut table, first);
        for slot in Slot::each((0, !0)) {
            table.handles.change_generation(slot, |_| u32::MAX - 1);
        }
        let mut issued = vec![first];
        for index in 0..BLOCK {
            let last = spawn(&mut table, kind).unwrap();
            assert_eq!((last.key(), last.generation()), (index, u32::MAX / 2));
            despawn(&mut table, last);
            assert!(!table.claim(last));
            issued.push(last);
        }
        assert_eq!(spawn(&mut table, kind).unwrap().key(), BLOCK);
        assert!(issued.iter().all(|&entity| !table.is_alive(entity)));
        assert_eq!(table.len(), 1);
    }

    #[test]
    fn a_full_world_is_an_error_even_when_its_highest_slot_retires() {
        let mut table = EntityTable::default();
        let kind = table.kind_index(Kind::default());
        let highest = std::iter::from_fn(|| spawn(&mut table, kind).ok())
            .last()
            .unwrap();
        assert_eq!(table.len(), super::super::placement::MAX_BLOCKS * BLOCK);
        despawn(&mut table, highest);
        let slot = table.last_slot_of(highest);
        table.handles.change_generation(slot, |_| u32::MAX - 1);
        let last = spawn(&mut table, kind).unwrap();
        despawn(&mut table, last);
        for full in [spawn(&mut table, kind), table.reserve(Kind::default())] {
            assert_eq!(full.unwrap_err().kind(), ErrorKind::Limit);
        }
        assert!(!table.is_alive(highest) && !table.is_alive(last));
    }

    #[test]
    fn a_cancelled_handle_is_never_issued_again() {
        let mut table = EntityTable::default();
        let reserved = table.reserve(Kind::default()).unwrap();
        assert!(!table.is_alive(reserved));
        table.cancel(reserved);
        let next = table.reserve(Kind::default()).unwrap();
        assert_eq!((next.index(), next.generation()), (reserved.index(), 1));
        assert!(!table.claim(reserved));
        assert!(table.claim(next));
        table.cancel(next);
        assert!(table.is_alive(next));
    }
}
