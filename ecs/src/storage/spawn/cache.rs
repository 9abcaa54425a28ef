//! What a world has worked out about each bundle type, so that spawning one needs no look-ups.

use std::any::TypeId;
use std::collections::HashMap;
use std::hash::BuildHasherDefault;
use std::ptr;
use std::sync::atomic::AtomicPtr;

use crate::component::BundleLayout;
use crate::component::ComponentId;
use crate::entity::Kind;
use crate::entity::KindIndex;
use crate::storage::Bitwise;
use crate::storage::pool::PageEntry;
use crate::storage::{RawPool, Store};
use crate::util::per_type::{AlreadyHashed, hash_of};

/// This many positions are found from a type's hash alone, which the compiler works out.
const DIRECT_POSITIONS: usize = 32;
/// The positions after those are for the parts of prefabs, by their kind. One that needs a position takes it over.
const PREFAB_POSITIONS: usize = 32;

#[inline(always)]
fn direct_position(bundle: TypeId) -> usize {
    hash_of(bundle) as usize % DIRECT_POSITIONS
}

#[inline(always)]
fn prefab_position(kind: Kind) -> usize {
    DIRECT_POSITIONS + kind.0 as usize % PREFAB_POSITIONS
}

#[derive(Default)]
pub(super) struct BundleInfo {
    pub bundle: Option<TypeId>,
    pub kind: KindIndex,
    /// For the part of a prefab, the kind that `kind` stands for.
    pub prefab_kind: Option<Kind>,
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
    pub entry: AtomicPtr<PageEntry>,
}

impl BundleInfo {
    #[inline(always)]
    pub fn find_entries(&mut self, pools: &[Option<Box<RawPool>>], block: usize) {
        static EMPTY: PageEntry = PageEntry::new();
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
    fn is_direct(&self, bundle: TypeId) -> bool {
        let info = self.infos.get(direct_position(bundle));
        info.is_some_and(|info| info.bundle == Some(bundle))
    }

    pub fn kind(&self, position: usize) -> KindIndex {
        self.infos[position].kind
    }

    /// The position of the info whose parts are those of `values`, if it is cached.
    #[inline(always)]
    pub fn find_bitwise(&self, kind: Kind, values: &[Bitwise]) -> Option<usize> {
        let info = self.infos.get(prefab_position(kind))?;
        let has_same_pools = info.parts.len() == values.len()
            && info
                .parts
                .iter()
                .zip(values)
                .all(|(part, value)| part.pool == value.index());
        (info.prefab_kind == Some(kind) && has_same_pools).then_some(prefab_position(kind))
    }

    fn insert(&mut self, bundle: TypeId, info: BundleInfo) -> usize {
        let len = self.infos.len().max(DIRECT_POSITIONS + PREFAB_POSITIONS);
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
        let bundle = layout.bundle().expect("it is a type's layout");
        let info = BundleInfo {
            bundle: Some(bundle),
            ..self.new_info(layout.ids.iter().copied(), layout.kind, is_listening)
        };
        self.bundles.insert(bundle, info);
    }

    /// As [`cache_bundle`](Self::cache_bundle), for the part of a prefab.
    pub fn cache_bitwise(&mut self, kind: Kind, values: &[Bitwise], is_listening: bool) {
        let info = BundleInfo {
            prefab_kind: Some(kind),
            ..self.new_info(values.iter().map(Bitwise::id), kind, is_listening)
        };
        let infos = &mut self.bundles.infos;
        infos.resize_with(
            infos.len().max(DIRECT_POSITIONS + PREFAB_POSITIONS),
            BundleInfo::default,
        );
        infos[prefab_position(kind)] = info;
    }

    fn new_info(
        &mut self,
        ids: impl Iterator<Item = ComponentId> + Clone,
        kind: Kind,
        is_listening: bool,
    ) -> BundleInfo {
        let is_observed = |id| {
            self.pool(id)
                .expect("the component is registered")
                .is_observed
        };
        let parts = ids
            .clone()
            .map(|id| Part {
                pool: id.index(),
                entry: AtomicPtr::default(),
            })
            .collect::<Vec<_>>();
        BundleInfo {
            is_observed: ids.clone().any(is_observed) || is_listening,
            has_more_to_do: parts.is_empty() || ids.clone().any(|id| id.info().is_tracked),
            parts,
            kind: self.entities.kind_index(kind),
            ..BundleInfo::default()
        }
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
