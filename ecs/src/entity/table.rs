//! Which entities are alive.

use std::sync::Mutex;

use super::placement::{Kind, KindIndex, Placement};
use super::{Entity, EntitySnapshot, Slot};
use crate::error::{Error, ErrorKind};
use crate::util::bits::{BLOCK, BitSet, Ones, buffer_bytes, cold_path, grow, make_room};
use crate::util::panics::{lock, unlocked};

/// A capacity or a size hint makes room for at most this many entities, as it may be wrong.
pub(crate) const LARGEST_HINT: usize = 1 << 24;

#[derive(Default)]
pub(crate) struct EntityTable {
    /// One per slot, in whole blocks. See [`Entity::new`].
    generations: Vec<u32>,
    alive: BitSet,
    len: usize,
    restores: u64,
    /// Locked, because `Commands` reserve handles while systems read the rest.
    placement: Mutex<Placement>,
}

impl EntityTable {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// How often the entities have been replaced as a whole, which ends every reservation.
    #[inline(always)]
    pub fn restores(&self) -> u64 {
        self.restores
    }

    /// The number of blocks that have ever held an entity.
    #[inline]
    pub fn blocks(&self) -> usize {
        self.generations.len() / BLOCK
    }

    #[inline]
    pub fn generations(&self) -> &[u32] {
        &self.generations
    }

    #[inline]
    pub fn alive(&self) -> &BitSet {
        &self.alive
    }

    #[inline(always)]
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
        let in_use = lock(&self.placement).in_use(Slot::of(entity).block());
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
        unlocked(&mut self.placement).index_of(kind)
    }

    /// The block that `kind` fills next and its free slots, of which the caller must
    /// [`occupy`](Self::occupy) at least one.
    #[inline]
    pub fn vacancy(&mut self, kind: KindIndex) -> Result<(usize, u64), Error> {
        let (block, free) = unlocked(&mut self.placement).vacancy(kind)?;
        self.grow_to(block);
        Ok((block, free))
    }

    #[inline]
    fn grow_to(&mut self, block: usize) {
        #[cold]
        fn lengthen(generations: &mut Vec<u32>, len: usize) {
            grow(generations, len, || 0);
        }
        if block >= self.blocks() {
            lengthen(&mut self.generations, (block + 1) * BLOCK);
        }
    }

    pub fn occupy(&mut self, block: usize, slots: u64) {
        unlocked(&mut self.placement).take(block, slots);
        let generations = &mut self.generations[block * BLOCK..][..BLOCK];
        if slots == !0 {
            generations
                .iter_mut()
                .for_each(|raw_generation| *raw_generation += 1);
        } else {
            Ones(slots).for_each(|offset| generations[offset] += 1);
        }
        self.alive.insert_bits(block, slots);
        self.len += slots.count_ones() as usize;
    }

    #[inline(always)]
    pub fn spawn(&mut self, kind: KindIndex) -> Result<Entity, Error> {
        let slot = unlocked(&mut self.placement).take_lowest(kind)?;
        Ok(self.revive(slot))
    }

    /// A new entity, or the one that was reserved.
    #[inline(always)]
    pub fn spawn_or_claim(
        &mut self,
        kind: KindIndex,
        reserved: Option<Entity>,
    ) -> Result<Entity, Error> {
        match reserved {
            None => self.spawn(kind),
            Some(entity) if self.claim(entity) => Ok(entity),
            Some(entity) => Err(self.not_alive(entity, "its reservation is gone")),
        }
    }

    #[inline(always)]
    fn revive(&mut self, slot: Slot) -> Entity {
        if slot.position() >= self.generations.len() {
            self.grow_to(slot.block());
        }
        self.generations[slot.position()] |= 1;
        let entity = self.entity_at(slot);
        self.alive.insert(slot.position());
        self.len += 1;
        entity
    }

    /// Ends the living entities in `slots`.
    #[inline]
    pub fn despawn(&mut self, block: usize, slots: u64) {
        debug_assert_eq!(self.alive.word(block) & slots, slots);
        let mut retired = 0;
        let (generations, mut len) = (&mut self.generations[block * BLOCK..][..BLOCK], self.len);
        for offset in Ones(slots) {
            if generations[offset] == u32::MAX {
                cold_path();
                generations[offset] -= 1;
                retired |= 1 << offset;
            } else {
                generations[offset] += 1;
            }
            len -= 1;
        }
        self.len = len;
        self.alive.remove_bits(block, slots);
        unlocked(&mut self.placement).release(block, slots, retired);
    }

    /// Sets a handle aside. It is not alive until it is claimed.
    pub fn reserve(&self, kind: Kind) -> Result<Entity, Error> {
        let mut placement = lock(&self.placement);
        let kind = placement.index_of(kind);
        let slot = placement.take_lowest(kind)?;
        Ok(slot.entity(self.raw_generation(slot)))
    }

    fn raw_generation(&self, slot: Slot) -> u32 {
        self.generations.get(slot.position()).copied().unwrap_or(0)
    }

    /// `in_use` has the slots of the entity's block that are alive or reserved.
    #[inline]
    fn is_reserved(&self, entity: Entity, in_use: u64) -> bool {
        let slot = Slot::of(entity);
        in_use & slot.locate().1 != 0 && self.raw_generation(slot) == entity.raw_generation() - 1
    }

    /// Brings a reserved entity to life. False if it is not reserved here.
    #[inline]
    pub fn claim(&mut self, entity: Entity) -> bool {
        let in_use = unlocked(&mut self.placement).in_use(Slot::of(entity).block());
        let is_reserved = self.is_reserved(entity, in_use);
        if is_reserved {
            self.revive(Slot::of(entity));
        }
        is_reserved
    }

    /// Frees a reserved slot, if it still is. Its handle may have been kept, so it is used up.
    pub fn cancel(&mut self, entity: Entity) {
        if self.claim(entity) {
            let (block, bit) = Slot::of(entity).locate();
            self.despawn(block, bit);
        }
    }

    /// Frees a reserved slot whose handle nobody has seen, as if it had never been reserved.
    #[cfg(feature = "serde")]
    pub fn unreserve(&mut self, entity: Entity) {
        let (block, bit) = Slot::of(entity).locate();
        unlocked(&mut self.placement).release(block, bit, 0);
    }

    pub fn capture(&self, snapshot: &mut EntitySnapshot) {
        let placement = lock(&self.placement);
        snapshot.generations.clone_from(&self.generations);
        snapshot.blocks.clear();
        snapshot.blocks.extend(
            (0..self.blocks()).map(|block| placement.snapshot(block, self.alive.word(block))),
        );
        snapshot.trim();
    }

    /// The table never gets shorter, so a slot that some set or index remembers stays in bounds.
    pub fn restore(&mut self, snapshot: &EntitySnapshot) {
        grow(&mut self.generations, snapshot.generations.len(), || 0);
        let (used, unused) = self.generations.split_at_mut(snapshot.generations.len());
        used.copy_from_slice(&snapshot.generations);
        unused.fill(0);
        self.alive.clear();
        for (block, state) in snapshot.blocks.iter().enumerate() {
            self.alive.insert_bits(block, state.alive);
        }
        (self.len, self.restores) = (snapshot.len(), self.restores + 1);
        unlocked(&mut self.placement).restore(&snapshot.blocks);
    }

    /// Makes room for about this many entities in all, and says for how many blocks that is.
    pub fn reserve_for(&mut self, entities: usize) -> usize {
        let blocks = entities.min(LARGEST_HINT).div_ceil(BLOCK);
        make_room(&mut self.generations, blocks * BLOCK);
        unlocked(&mut self.placement).reserve(blocks);
        blocks
    }

    pub fn bytes(&self) -> usize {
        buffer_bytes(&self.generations) + self.alive.bytes() + lock(&self.placement).bytes()
    }

    /// Stamps stay, or old handles would come back to life.
    pub fn shrink_to_fit(&mut self) {
        self.generations.shrink_to_fit();
        self.alive.shrink_to_fit();
        unlocked(&mut self.placement).shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn despawn(table: &mut EntityTable, entity: Entity) {
        let (block, bit) = Slot::of(entity).locate();
        table.despawn(block, bit);
    }

    #[test]
    fn a_slot_retires_when_its_generations_run_out() {
        let mut table = EntityTable::default();
        let kind = table.kind_index(Kind::default());
        let first = table.spawn(kind).unwrap();
        despawn(&mut table, first);
        table.generations.fill(u32::MAX - 1);
        let mut issued = vec![first];
        for index in 0..BLOCK {
            let last = table.spawn(kind).unwrap();
            assert_eq!((last.key(), last.generation()), (index, u32::MAX / 2));
            despawn(&mut table, last);
            assert!(!table.claim(last));
            issued.push(last);
        }
        assert_eq!(table.spawn(kind).unwrap().key(), BLOCK);
        assert!(issued.iter().all(|&entity| !table.is_alive(entity)));
        assert_eq!(table.len(), 1);
    }

    #[test]
    fn a_full_world_is_an_error_even_when_its_highest_slot_retires() {
        let mut table = EntityTable::default();
        let kind = table.kind_index(Kind::default());
        let highest = std::iter::from_fn(|| table.spawn(kind).ok())
            .last()
            .unwrap();
        assert_eq!(table.len(), super::super::placement::MAX_BLOCKS * BLOCK);
        despawn(&mut table, highest);
        table.generations[highest.key()] = u32::MAX - 1;
        let last = table.spawn(kind).unwrap();
        despawn(&mut table, last);
        for full in [table.spawn(kind), table.reserve(Kind::default())] {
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
