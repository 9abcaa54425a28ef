//! Entity handles, and the choice of slot for a new entity.

mod block;
mod dead;
mod handles;
mod kind;
#[cfg(feature = "serde")]
mod layout;
mod moves;
mod placement;
mod slot;
mod snapshot;
mod table;

use std::fmt;
use std::num::NonZeroU64;

pub(crate) use block::{EntityBlock, SavedBlocks};
pub(crate) use dead::DeadHandles;
pub(crate) use handles::{Finder, HandleEntry, HandleTable};
pub(crate) use kind::Kind;
#[cfg(feature = "serde")]
pub(crate) use layout::EntityLayout;
pub(crate) use moves::{BlockMoves, Moves};
pub(crate) use placement::{KindIndex, MAX_BLOCKS, Placement};
pub(crate) use slot::Slot;
pub(crate) use table::{EntityTable, LARGEST_HINT};

/// The index of every placeholder. It is past the last block, so no world gives it out.
const PLACEHOLDER_INDEX: u32 = u32::MAX - 1;

/// A handle to an entity: an index, and the generation of that index.
///
/// It takes 8 bytes, and so does `Option<Entity>`. Once the entity is despawned, no call accepts
/// the handle again, even after its index is reused. It does not know its world: for that, see
/// [`LongEntity`](crate::LongEntity).
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
/// # let mut world = World::new();
/// let orc = world.spawn(Health(5));
/// world.despawn(orc);
/// let elf = world.spawn(Health(9));
/// assert_ne!(orc, elf);
/// assert!(world.get::<Health>(orc).is_none());
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// An index's raw generation counts spawns and despawns, so it is odd exactly while it is in use.
    /// Every handle has an odd raw generation, and one comparison tells whether it is alive.
    #[inline(always)]
    pub(crate) fn new(index: usize, raw_generation: u32) -> Self {
        Self(NonZeroU64::MIN | ((index as u64) << 32 | u64::from(raw_generation)))
    }

    /// The [`index`](Self::index), for tables that are keyed by who an entity is. Where its values
    /// are is a [`Slot`].
    #[inline(always)]
    pub(crate) const fn key(self) -> usize {
        self.index() as usize
    }

    #[inline(always)]
    pub(crate) const fn raw_generation(self) -> u32 {
        self.0.get() as u32
    }

    /// A handle that no world has, which stands for a part of a prefab.
    pub(crate) fn placeholder(number: usize) -> Self {
        Self::new(PLACEHOLDER_INDEX as usize, (number as u32) << 1)
    }

    /// A handle that is dead in every world. Different numbers give different handles, as those may be keys.
    pub(crate) fn nowhere(number: usize) -> Self {
        Self::new(u32::MAX as usize, (number as u32) << 1)
    }

    /// The number that a [`placeholder`](Self::placeholder) was made from, or `None` for any other handle.
    pub(crate) fn placeholder_number(self) -> Option<usize> {
        (self.index() == PLACEHOLDER_INDEX).then_some(self.generation() as usize)
    }

    /// A small number that no other living entity of the world has. It never changes.
    #[inline]
    pub const fn index(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// How many handles had this index before this one.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.raw_generation() / 2
    }

    /// The handle as a number, for scripts, physics engines and networks.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The handle with these bits, or `None` if no handle can have them.
    ///
    /// Any result is safe to use: one that the world never issued is simply not alive.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// let mut world = World::new();
    /// let entity = world.spawn(());
    /// assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
    /// assert_eq!(Entity::from_bits(0), None);
    /// assert!(!world.is_alive(Entity::from_bits(u64::MAX).unwrap()));
    /// ```
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU64::new(bits) {
            Some(bits) if bits.get() % 2 == 1 => Some(Self(bits)),
            _ => None,
        }
    }
}

impl From<Entity> for u64 {
    fn from(entity: Entity) -> Self {
        entity.to_bits()
    }
}

/// Prints the index and the generation, as in `12v0`.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.generation())
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
