//! Spawning one entity with no look-ups.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::ptr::NonNull;

use crate::component::{Bundle, BundleLayout, ChangeFlag, Component, ComponentId, Sink};
use crate::entity::{Entity, KindIndex};
use crate::error::Error;
use crate::storage::pool::{Entry, RawPool};
use crate::storage::store::Store;
use crate::util::bits::cold_path;
use crate::util::per_type::hash_of;

const CACHED_RECIPES: usize = 32;

/// What a slotted bundle type comes to in this store.
#[derive(Default)]
struct Recipe {
    bundle: Option<TypeId>,
    kind: KindIndex,
    /// One for each component, in the order that the bundle lists them.
    parts: Vec<Part>,
    /// The block of the parts' entries. `None` if a table may have moved since they were found.
    block: Option<usize>,
    is_observed: bool,
    /// It has a tracked component, or none at all.
    needs_flags: bool,
}

struct Part {
    /// The index of a registered pool.
    pool: usize,
    /// In that pool's table, or an empty one if the table is too short.
    entry: NonNull<Entry>,
}

// SAFETY: this stands for a shared reference to an entry, which is `Sync`.
unsafe impl Send for Part {}
// SAFETY: as for `Send`.
unsafe impl Sync for Part {}

impl Recipe {
    #[inline(always)]
    fn find_entries(&mut self, pools: &[Option<Box<RawPool>>], block: usize) {
        static EMPTY: Entry = Entry::new();
        for part in &mut self.parts {
            let pool = pools[part.pool].as_ref();
            part.entry = pool
                .and_then(|pool| pool.table().entry(block))
                .unwrap_or(&EMPTY)
                .into();
        }
        self.block = Some(block);
    }
}

/// A direct-mapped cache. A type's position in it is a constant, once the compiler has folded it.
#[derive(Default)]
pub(in crate::storage) struct Recipes([Recipe; CACHED_RECIPES]);

impl Recipes {
    #[inline(always)]
    fn position(bundle: TypeId) -> usize {
        hash_of(bundle) as usize % CACHED_RECIPES
    }

    pub fn forget(&mut self) {
        self.0.iter_mut().for_each(|recipe| recipe.bundle = None);
    }

    /// For when a pool's table may move.
    pub fn forget_entries(&mut self) {
        self.0.iter_mut().for_each(|recipe| recipe.block = None);
    }
}

impl Store {
    #[inline(always)]
    pub fn knows_recipe<B: Bundle>(&self) -> bool {
        let bundle = TypeId::of::<B>();
        self.recipes.0[Recipes::position(bundle)].bundle == Some(bundle)
    }

    /// `layout` must be that of `bundle`, with its components registered.
    pub fn learn_recipe(
        &mut self,
        bundle: TypeId,
        layout: &BundleLayout,
        kind: KindIndex,
        is_listening: bool,
    ) {
        let pool = |&id| self.pool(id).expect("the shape has been registered");
        let is_observed = layout.ids.iter().map(pool).any(|pool| pool.is_observed);
        let recipe = &mut self.recipes.0[Recipes::position(bundle)];
        recipe.parts.clear();
        recipe.parts.extend(layout.ids.iter().map(|id| Part {
            pool: id.index(),
            entry: NonNull::dangling(),
        }));
        (recipe.bundle, recipe.kind, recipe.block) = (Some(bundle), kind, None);
        recipe.is_observed = is_listening || is_observed;
        recipe.needs_flags =
            layout.ids.is_empty() || layout.ids.iter().any(|id| id.info().is_tracked);
    }

    /// Spawns a slotted bundle whose recipe is known, and says whether anyone wants to hear of it.
    #[inline(always)]
    pub fn spawn<B: Bundle>(
        &mut self,
        bundle: B,
        reserved: Option<Entity>,
    ) -> Result<(Entity, bool), Error> {
        assert!(B::IS_SLOTTED && self.knows_recipe::<B>());
        let position = Recipes::position(TypeId::of::<B>());
        // SAFETY: the recipe is that of `B`, which puts each value, runs no other code and cannot panic.
        let entity = unsafe { self.alloc_entity(position, reserved) }?;
        let recipe = &self.recipes.0[position];
        bundle.put(&mut BundleWriter {
            next_part: recipe.parts.as_ptr(),
            slot: self.entities.last_slot_of(entity).offset(),
        });
        Ok((entity, recipe.is_observed))
    }

    /// Makes an entity with a bit in each of a recipe's pools, and leaves the recipe at its block.
    /// It is not generic, as a copy for each place that spawns would be slow to compile.
    ///
    /// # Safety
    /// The recipe is known and its pools are slotted. The caller writes the values next.
    #[inline(never)]
    unsafe fn alloc_entity(
        &mut self,
        position: usize,
        reserved: Option<Entity>,
    ) -> Result<Entity, Error> {
        let recipe = &mut self.recipes.0[position % CACHED_RECIPES];
        let entity = self.entities.spawn_or_claim(recipe.kind, reserved)?;
        let (block, bit) = self.entities.last_slot_of(entity).locate();
        if recipe.block != Some(block) {
            cold_path();
            recipe.find_entries(&self.pools, block);
        }
        let mut is_done = !recipe.needs_flags;
        for part in &recipe.parts {
            debug_assert!(
                (self.pools[part.pool].as_ref())
                    .and_then(|pool| pool.table().entry(block))
                    .is_none_or(|entry| part.entry == entry.into())
            );
            // SAFETY: the recipe has a block, so no table has moved since the entry was found.
            let entry = unsafe { part.entry.as_ref() };
            debug_assert_eq!(entry.bits() & bit, 0);
            match entry.bits() {
                0 => {
                    cold_path();
                    is_done = false
                }
                bits => entry.set_bits(bits | bit),
            }
        }
        if !is_done {
            // SAFETY: the caller vouches for this.
            unsafe { self.finish_alloc(position, entity) };
        }
        Ok(entity)
    }

    /// Opens the pages that were lacking, and leaves marks.
    ///
    /// # Safety
    /// As for [`alloc_entity`](Self::alloc_entity).
    #[inline(never)]
    unsafe fn finish_alloc(&mut self, position: usize, entity: Entity) {
        let (block, bit) = self.entities.last_slot_of(entity).locate();
        let count = self.recipes.0[position].parts.len();
        if count == 0 {
            self.mark_maybe_empty(entity);
        }
        for at in 0..count {
            let pool = self.prepare_write_at(self.recipes.0[position].parts[at].pool);
            // SAFETY: the pool is slotted, `&mut` is its writer, and the caller writes the value.
            unsafe {
                if pool.table().bits(block) & bit != 0 {
                    pool.set_flag(block, bit, ChangeFlag::Added);
                } else {
                    pool.page_to_fill(block);
                    pool.commit(block, bit);
                }
            }
        }
        let recipe = &mut self.recipes.0[position];
        if recipe.block.is_none() {
            recipe.find_entries(&self.pools, block);
        }
    }
}

/// Writes the values of an entity that has just been seated.
struct BundleWriter {
    next_part: *const Part,
    slot: usize,
}

impl Sink for BundleWriter {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: `Bundle` puts what it lists, in that order, so the next part is that of `T`. Its
        // entry is that of the entity's block, and has a page in which the slot awaits its value.
        unsafe {
            debug_assert_eq!((*self.next_part).pool, ComponentId::of::<T>().index());
            let page = (*self.next_part).entry.as_ref().page();
            page.cast::<T>().add(self.slot).write(value);
            self.next_part = self.next_part.add(1);
        }
    }
}
