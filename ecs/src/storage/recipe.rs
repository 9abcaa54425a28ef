//! Spawning one entity with no look-ups.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use super::{Bundle, Shape, Sink, Store};
use crate::bits::{BLOCK, locate};
use crate::component::access::Access;
use crate::component::{Component, Key};
use crate::entity::{Entity, KindIndex};
use crate::error::Error;
use crate::per_type::AlreadyHashed;

const CACHED_RECIPES: usize = 32;

/// What a bundle type comes to in this store.
#[derive(Default)]
struct Recipe {
    bundle: Option<TypeId>,
    kind: KindIndex,
    /// The indices of registered pools, in the order that the bundle lists its components.
    pools: Vec<u32>,
    is_observed: bool,
    /// It has no component, or one whose storage may panic before taking it.
    may_be_bare: bool,
}

/// A direct-mapped cache. A type's position in it is a constant, once the compiler has folded it.
#[derive(Default)]
pub(super) struct Recipes([Recipe; CACHED_RECIPES]);

impl Recipes {
    #[inline(always)]
    fn position(bundle: TypeId) -> usize {
        let mut hasher = AlreadyHashed::default();
        bundle.hash(&mut hasher);
        hasher.finish() as usize % CACHED_RECIPES
    }

    pub fn forget(&mut self) {
        self.0.iter_mut().for_each(|recipe| recipe.bundle = None);
    }
}

impl Store {
    #[inline(always)]
    pub fn knows_recipe<B: Bundle>(&self) -> bool {
        self.recipes.0[Recipes::position(TypeId::of::<B>())].bundle == Some(TypeId::of::<B>())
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
        let observed = shape
            .ids
            .iter()
            .map(pool)
            .filter(|pool| pool.is_observed)
            .count();
        let recipe = &mut self.recipes.0[Recipes::position(bundle)];
        recipe.pools.clear();
        recipe
            .pools
            .extend(shape.ids.iter().map(|id| id.index() as u32));
        (recipe.bundle, recipe.kind) = (Some(bundle), kind);
        recipe.is_observed = is_listening || observed > 0;
        recipe.may_be_bare = shape.ids.is_empty() || shape.is_irregular;
    }

    /// Spawns a bundle whose recipe is known, and says whether anyone wants to hear of it.
    #[inline(always)]
    pub fn spawn<B: Bundle>(
        &mut self,
        bundle: B,
        reserved: Option<Entity>,
    ) -> Result<(Entity, bool), Error> {
        assert!(self.knows_recipe::<B>());
        let recipe = &self.recipes.0[Recipes::position(TypeId::of::<B>())];
        let (next_pool, is_observed, may_be_bare) = (
            recipe.pools.as_ptr(),
            recipe.is_observed,
            recipe.may_be_bare,
        );
        let entity = self.entities.spawn_or_claim(recipe.kind, reserved)?;
        if may_be_bare {
            self.mark_maybe_bare(entity);
        }
        bundle.put(&mut Newborn {
            store: self,
            next_pool,
            entity,
        });
        Ok((entity, is_observed))
    }

    /// Has a pool cover a block, and gives that its page.
    ///
    /// # Safety
    /// The pool is slotted, and the caller sets a bit in the block next.
    #[cold]
    unsafe fn open_for_spawn(&mut self, pool: usize, block: usize) -> *mut u8 {
        let id = self.pools[pool]
            .as_ref()
            .expect("a recipe's pools are registered")
            .id();
        // SAFETY: the caller vouches for this.
        unsafe { self.lend(id).page_to_fill(block) }
    }
}

/// Gives a new entity the components of a recipe.
struct Newborn<'a> {
    store: &'a mut Store,
    next_pool: *const u32,
    entity: Entity,
}

impl Newborn<'_> {
    /// Sets the entity's bit in the recipe's next pool, and gives the page in which to write its value.
    ///
    /// # Safety
    /// The recipe has a further pool, which is slotted. The caller writes the value next.
    #[inline(always)]
    unsafe fn claim_slot(&mut self) -> *mut u8 {
        let (block, bit) = locate(self.entity.slot());
        // SAFETY: a recipe's pools are registered, and `&mut Store` is their writer.
        unsafe {
            let index = self.next_pool.read() as usize;
            let entry = |store: &Store| {
                let pool = store
                    .pools
                    .get_unchecked(index)
                    .as_deref()
                    .unwrap_unchecked();
                pool.table().entry(block).map(std::ptr::from_ref)
            };
            let (entry, bits, page) = match entry(self.store).map(|entry| (entry, (*entry).bits()))
            {
                Some((entry, bits @ 1..)) => (entry, bits, (*entry).page()),
                _ => {
                    let page = self.store.open_for_spawn(index, block);
                    (entry(self.store).unwrap_unchecked(), 0, page)
                }
            };
            debug_assert_eq!(bits & bit, 0);
            (*entry).set_bits(bits | bit);
            page
        }
    }
}

impl Sink for Newborn<'_> {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        if const { !T::STORAGE.arrangement().is_slotted() || T::Access::IS_TRACKED } {
            self.store.insert(&Key::new(), self.entity, value);
        } else {
            // SAFETY: `Bundle` puts what it lists, in that order, so the recipe's next pool is that of
            // `T`. The entity is new and no component comes twice, so its slot is vacant.
            unsafe {
                debug_assert_eq!(self.next_pool.read() as usize, Key::<T>::new().id().index());
                self.claim_slot()
                    .cast::<T>()
                    .add(self.entity.slot() % BLOCK)
                    .write(value);
            }
        }
        self.next_pool = self.next_pool.wrapping_add(1);
    }
}
