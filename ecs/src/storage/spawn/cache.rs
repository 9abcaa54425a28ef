//! What a world has worked out about each bundle, so that spawning one needs no look-ups.
//!
//! A bundle type is found by its `TypeId`. A list of erased values, as a dynamic bundle or a part of a prefab has, is
//! found by its kind.

use std::any::TypeId;
use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::BuildHasherDefault;
use std::ptr;
use std::sync::atomic::AtomicPtr;

use crate::component::ComponentId;
use crate::entity::{Kind, KindIndex};
use crate::storage::pool::PageEntry;
use crate::storage::{Boxed, RawPool};
use crate::util::per_type::{AlreadyHashed, hash_of};

/// This many positions are found from a type's hash alone, which the compiler works out.
const DIRECT_POSITIONS: usize = 32;
/// The positions after those are for lists of erased values, by their kind. A list that needs a position takes it over.
const ERASED_POSITIONS: usize = 32;

#[inline]
fn direct_position(bundle: TypeId) -> usize {
    hash_of(bundle) as usize % DIRECT_POSITIONS
}

#[inline]
fn erased_position(kind: Kind) -> usize {
    DIRECT_POSITIONS + kind.0 as usize % ERASED_POSITIONS
}

/// What a spawn needs to know about one list of components.
#[derive(Default)]
pub(super) struct BundleInfo {
    /// The bundle type that has this list.
    pub bundle: Option<TypeId>,
    pub kind: KindIndex,
    /// For a list of erased values, the kind that `kind` stands for.
    pub erased_kind: Option<Kind>,
    /// One for each component, in the order that the bundle lists them.
    pub pools: Vec<BundlePool>,
    /// The block that the entries of `pools` belong to. `None` if a table may have moved since.
    pub block: Option<usize>,
    pub is_observed: bool,
    /// A spawn takes more than setting bits, because a component is tracked or the bundle is empty.
    pub has_more_to_do: bool,
    /// Every component is `Copy`, so the same bytes may be given to many entities.
    pub is_copy: bool,
}

/// The pool of one of a bundle's components.
pub(super) struct BundlePool {
    /// A registered component.
    pub id: ComponentId,
    /// The pool's entry for [`BundleInfo::block`], or an empty one if its table is too short. The pointer is atomic
    /// only so that the cache is `Send` and `Sync`.
    pub entry: AtomicPtr<PageEntry>,
}

impl BundleInfo {
    /// Points each of the bundle's pools at its entry for `block`.
    #[inline(always)]
    pub fn find_entries(&mut self, pools: &[Option<Box<RawPool>>], block: usize) {
        static EMPTY: PageEntry = PageEntry::new();
        for cached in &mut self.pools {
            let pool = pools[cached.id.index()].as_ref();
            let entry = pool.and_then(|pool| pool.table().entry(block));
            *cached.entry.get_mut() = ptr::from_ref(entry.unwrap_or(&EMPTY)).cast_mut();
        }
        self.block = Some(block);
    }
}

#[derive(Default)]
pub(crate) struct SpawnCache {
    pub(super) infos: Vec<BundleInfo>,
    /// The positions of the bundle types whose direct position was taken by another.
    others: HashMap<TypeId, usize, BuildHasherDefault<AlreadyHashed>>,
}

impl SpawnCache {
    /// The position of the bundle type's info, if it has one.
    #[inline(always)]
    pub fn find(&self, bundle: TypeId) -> Option<usize> {
        #[cold]
        #[inline(never)]
        fn find_other(cache: &SpawnCache, bundle: TypeId) -> Option<usize> {
            cache.others.get(&bundle).copied()
        }
        if self.is_direct(bundle) {
            Some(direct_position(bundle))
        } else {
            find_other(self, bundle)
        }
    }

    #[inline]
    fn is_direct(&self, bundle: TypeId) -> bool {
        let info = self.infos.get(direct_position(bundle));
        info.is_some_and(|info| info.bundle == Some(bundle))
    }

    pub fn kind(&self, position: usize) -> KindIndex {
        self.infos[position].kind
    }

    /// The position of the info for this kind whose pools are those of `values`, in order, if it is cached.
    #[inline]
    pub(super) fn find_erased(&self, kind: Kind, values: &[impl Borrow<Boxed>]) -> Option<usize> {
        let position = erased_position(kind);
        let info = self.infos.get(position)?;
        if info.erased_kind != Some(kind) || info.pools.len() != values.len() {
            return None;
        }
        let mut pairs = info.pools.iter().zip(values);
        let has_same_pools =
            pairs.all(|(pool, value)| pool.id.is_same_version(value.borrow().id()));
        has_same_pools.then_some(position)
    }

    /// Adds the info of a bundle type, and returns its position.
    pub(super) fn insert(&mut self, bundle: TypeId, info: BundleInfo) -> usize {
        self.make_fixed_positions();
        let direct = direct_position(bundle);
        if self.infos[direct].bundle.is_none() {
            self.infos[direct] = info;
            return direct;
        }
        let position = self.infos.len();
        self.infos.push(info);
        self.others.insert(bundle, position);
        position
    }

    /// Takes over the position for a kind's erased values. Returns it, and the info that was there.
    pub(super) fn evict_erased(&mut self, kind: Kind) -> (usize, BundleInfo) {
        self.make_fixed_positions();
        let position = erased_position(kind);
        (position, std::mem::take(&mut self.infos[position]))
    }

    fn make_fixed_positions(&mut self) {
        if self.infos.is_empty() {
            self.infos
                .resize_with(DIRECT_POSITIONS + ERASED_POSITIONS, BundleInfo::default);
        }
    }

    /// Every index of a kind that the cache holds.
    pub(super) fn kinds_mut(&mut self) -> Vec<&mut KindIndex> {
        self.infos.iter_mut().map(|info| &mut info.kind).collect()
    }

    /// Must be called before any pool's table moves.
    pub(in crate::storage) fn forget_entries(&mut self) {
        for info in &mut self.infos {
            info.block = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_that_share_a_direct_position_all_stay() {
        macro_rules! ids {
            ($($T:ty)*) => {
                [$(TypeId::of::<$T>(), TypeId::of::<[$T; 1]>(), TypeId::of::<($T,)>()),*]
            };
        }
        let ids = ids!(u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 char bool);
        let mut cache = SpawnCache::default();
        let positions = ids.map(|id| {
            assert_eq!(cache.find(id), None);
            let info = BundleInfo {
                bundle: Some(id),
                block: Some(0),
                ..BundleInfo::default()
            };
            cache.insert(id, info)
        });
        assert_eq!(ids.map(|id| cache.find(id)), positions.map(Some));
        cache.forget_entries();
        assert!(cache.infos.iter().all(|info| info.block.is_none()));
    }
}
