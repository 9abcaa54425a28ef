//! What a world has worked out about each bundle type, so that spawning one needs no look-ups.

use std::any::TypeId;
use std::collections::HashMap;
use std::hash::BuildHasherDefault;
use std::ptr;
use std::sync::atomic::AtomicPtr;

use crate::component::BundleLayout;
use crate::entity::KindIndex;
use crate::storage::pool::Entry;
use crate::storage::{RawPool, Store};
use crate::util::per_type::{AlreadyHashed, hash_of};

/// This many positions are found from a type's hash alone, which the compiler works out.
const DIRECT_POSITIONS: usize = 32;

#[inline(always)]
fn direct_position(bundle: TypeId) -> usize {
    hash_of(bundle) as usize % DIRECT_POSITIONS
}

#[derive(Default)]
pub(super) struct BundleInfo {
    pub bundle: Option<TypeId>,
    pub kind: KindIndex,
    /// One for each component, in the order that the bundle lists them.
    pub parts: Vec<Part>,
    /// The block that the parts' entries belong to. `None` if a table may have moved since.
    pub block: Option<usize>,
    pub is_observed: bool,
    /// Setting bits is not all that a spawn takes: a component is tracked, or there is none.
    pub has_more_to_do: bool,
}

pub(super) struct Part {
    /// The index of a registered pool.
    pub pool: usize,
    /// An entry of that pool's table, or an empty one if the table is too short.
    pub entry: AtomicPtr<Entry>,
}

impl BundleInfo {
    #[inline(always)]
    pub fn find_entries(&mut self, pools: &[Option<Box<RawPool>>], block: usize) {
        static EMPTY: Entry = Entry::new();
        for part in &mut self.parts {
            let pool = pools[part.pool].as_ref();
            let entry = pool.and_then(|pool| pool.table().entry(block));
            *part.entry.get_mut() = ptr::from_ref(entry.unwrap_or(&EMPTY)).cast_mut();
        }
        self.block = Some(block);
    }
}

#[derive(Default)]
pub(crate) struct SpawnCache {
    pub(super) infos: Vec<BundleInfo>,
    /// The positions of the types whose direct position another had taken.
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
        match self.is_direct(bundle) {
            true => Some(direct_position(bundle)),
            false => find_other(self, bundle),
        }
    }

    #[inline(always)]
    pub fn is_direct(&self, bundle: TypeId) -> bool {
        let info = self.infos.get(direct_position(bundle));
        info.is_some_and(|info| info.bundle == Some(bundle))
    }

    pub fn kind(&self, position: usize) -> KindIndex {
        self.infos[position].kind
    }

    fn insert(&mut self, bundle: TypeId, info: BundleInfo) -> usize {
        let len = self.infos.len().max(DIRECT_POSITIONS);
        self.infos.resize_with(len, BundleInfo::default);
        let direct = direct_position(bundle);
        if self.infos[direct].bundle.is_none() {
            self.infos[direct] = info;
            return direct;
        }
        self.infos.push(info);
        self.others.insert(bundle, len);
        len
    }

    /// Must be called before any pool's table moves.
    pub(in crate::storage) fn forget_entries(&mut self) {
        self.infos.iter_mut().for_each(|info| info.block = None);
    }
}

impl Store {
    /// Caches the layout of a bundle type whose components are registered.
    pub fn cache_bundle(&mut self, layout: &BundleLayout, is_listening: bool) {
        let pool = |&id| self.pool(id).expect("the component is registered");
        let (ids, bundle) = (&layout.ids, layout.bundle().expect("it is a type's layout"));
        let parts = ids.iter().map(|id| Part {
            pool: id.index(),
            entry: AtomicPtr::default(),
        });
        let info = BundleInfo {
            bundle: Some(bundle),
            parts: parts.collect(),
            block: None,
            is_observed: ids.iter().map(pool).any(|pool| pool.is_observed) || is_listening,
            has_more_to_do: ids.is_empty() || ids.iter().any(|id| id.info().is_tracked),
            kind: self.entities.kind_index(layout.kind),
        };
        self.bundles.insert(bundle, info);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_that_share_a_direct_position_all_stay() {
        macro_rules! ids {
            ($($T:ty)*) => { [$(TypeId::of::<$T>(), TypeId::of::<[$T; 1]>(), TypeId::of::<($T,)>()),*] };
        }
        let ids = ids!(u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 char bool);
        let mut cache = SpawnCache::default();
        let positions = ids.map(|id| {
            assert_eq!(cache.find(id), None);
            let mut info = BundleInfo::default();
            (info.bundle, info.block) = (Some(id), Some(0));
            cache.insert(id, info)
        });
        assert_eq!(ids.map(|id| cache.find(id)), positions.map(Some));
        cache.forget_entries();
        assert!(cache.infos.iter().all(|info| info.block.is_none()));
    }
}
