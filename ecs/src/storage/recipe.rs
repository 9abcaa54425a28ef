//! Spawning one entity with no look-ups.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::sync::atomic::AtomicPtr;

use super::batch::SlotWriter;
use super::{Bundle, Mark, Shape, Store};
use crate::bits::{BLOCK, locate};
use crate::entity::{Entity, KindIndex};
use crate::error::Error;
use crate::per_type::hash_of;

const CACHED_RECIPES: usize = 32;

/// What a slotted bundle type comes to in this store.
#[derive(Default)]
struct Recipe {
    bundle: Option<TypeId>,
    kind: KindIndex,
    /// The indices of registered pools, in the order that the bundle lists its components.
    pools: Vec<u32>,
    /// For each of those, the page for the entity being spawned. Atomic only to be `Send + Sync`.
    pages: Vec<AtomicPtr<u8>>,
    is_observed: bool,
    /// It has a tracked component, or none at all.
    needs_marks: bool,
}

/// A direct-mapped cache. A type's position in it is a constant, once the compiler has folded it.
#[derive(Default)]
pub(super) struct Recipes([Recipe; CACHED_RECIPES]);

impl Recipes {
    #[inline(always)]
    fn position(bundle: TypeId) -> usize {
        hash_of(bundle) as usize % CACHED_RECIPES
    }

    pub fn forget(&mut self) {
        self.0.iter_mut().for_each(|recipe| recipe.bundle = None);
    }
}

impl Store {
    #[inline(always)]
    pub fn knows_recipe(&self, bundle: TypeId) -> bool {
        self.recipes.0[Recipes::position(bundle)].bundle == Some(bundle)
    }

    /// `shape` must be that of `bundle`, with its components registered.
    pub fn learn_recipe(
        &mut self,
        bundle: TypeId,
        shape: &Shape,
        kind: KindIndex,
        is_listening: bool,
    ) {
        let pool = |&id| self.pool(id).expect("the shape has been registered");
        let is_observed = shape.ids.iter().map(pool).any(|pool| pool.is_observed);
        let recipe = &mut self.recipes.0[Recipes::position(bundle)];
        recipe.pools.clear();
        recipe
            .pools
            .extend(shape.ids.iter().map(|id| id.index() as u32));
        recipe
            .pages
            .resize_with(shape.ids.len(), AtomicPtr::default);
        (recipe.bundle, recipe.kind) = (Some(bundle), kind);
        recipe.is_observed = is_listening || is_observed;
        recipe.needs_marks =
            shape.ids.is_empty() || shape.ids.iter().any(|id| id.info().is_tracked);
    }

    /// Spawns a slotted bundle whose recipe is known, and says whether anyone wants to hear of it.
    #[inline(always)]
    pub fn spawn<B: Bundle>(
        &mut self,
        bundle: B,
        reserved: Option<Entity>,
    ) -> Result<(Entity, bool), Error> {
        assert!(B::IS_SLOTTED && self.knows_recipe(TypeId::of::<B>()));
        let position = Recipes::position(TypeId::of::<B>());
        // SAFETY: the recipe is that of `B`, which puts a value in each page, runs no other code
        // and cannot panic. An `AtomicPtr` has the layout of a pointer.
        unsafe {
            let entity = self.seat(position, reserved)?;
            let recipe = &self.recipes.0[position];
            bundle.put(&mut SlotWriter::new(
                recipe.pages.as_ptr().cast(),
                entity.slot() % BLOCK,
            ));
            Ok((entity, recipe.is_observed))
        }
    }

    /// Makes an entity with a bit in each of a recipe's pools, and notes their pages in the recipe.
    /// It is not generic, as a copy for each place that spawns would be slow to compile.
    ///
    /// # Safety
    /// The recipe is known and its pools are slotted. The caller writes the values next.
    #[inline(never)]
    unsafe fn seat(&mut self, position: usize, reserved: Option<Entity>) -> Result<Entity, Error> {
        let recipe = &mut self.recipes.0[position % CACHED_RECIPES];
        let entity = self.entities.spawn_or_claim(recipe.kind, reserved)?;
        let (block, bit) = locate(entity.slot());
        let mut is_done = !recipe.needs_marks;
        for (&index, page) in recipe.pools.iter().zip(&mut recipe.pages) {
            // SAFETY: a recipe's pools are registered.
            let pool = unsafe {
                self.pools
                    .get_unchecked(index as usize)
                    .as_deref()
                    .unwrap_unchecked()
            };
            match pool.table().entry(block).map(|entry| (entry, entry.bits())) {
                Some((entry, bits @ 1..)) => {
                    debug_assert_eq!(bits & bit, 0);
                    entry.set_bits(bits | bit);
                    *page.get_mut() = entry.page();
                }
                _ => is_done = false,
            }
        }
        if !is_done {
            // SAFETY: the caller vouches for this.
            unsafe { self.finish_seat(position, entity) };
        }
        Ok(entity)
    }

    /// Opens the pages that were lacking, and leaves marks.
    ///
    /// # Safety
    /// As for [`seat`](Self::seat).
    #[inline(never)]
    unsafe fn finish_seat(&mut self, position: usize, entity: Entity) {
        let (block, bit) = locate(entity.slot());
        let count = self.recipes.0[position].pools.len();
        if count == 0 {
            self.mark_maybe_bare(entity);
        }
        for at in 0..count {
            let pool = self.lend_at(self.recipes.0[position].pools[at] as usize);
            // SAFETY: the pool is slotted, `&mut` is its writer, and the caller writes the value.
            let page = unsafe {
                let page = pool.page_to_fill(block);
                match pool.table().contains(entity.slot()) {
                    true => pool.mark(block, bit, Mark::Added),
                    false => pool.commit(block, bit),
                }
                page
            };
            *self.recipes.0[position].pages[at].get_mut() = page;
        }
    }
}
