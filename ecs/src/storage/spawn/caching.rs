//! Working out what the spawn cache keeps about a bundle.

use std::borrow::Borrow;
use std::sync::atomic::AtomicPtr;

use super::cache::{BundleInfo, BundlePool};
use crate::component::{BundleLayout, ComponentId};
use crate::entity::Kind;
use crate::storage::{Boxed, RawPool, Store};

impl Store {
    /// Caches the layout of a bundle type whose components are registered.
    pub fn cache_bundle(&mut self, layout: &BundleLayout, is_listening: bool) {
        let bundle = layout.bundle().expect("it is a type's layout");
        let mut info = self.new_info(layout.ids.iter().copied(), layout.kind, Vec::new());
        info.bundle = Some(bundle);
        info.is_observed |= is_listening;
        self.bundles.insert(bundle, info);
    }

    /// Caches a list of erased values, and returns the position of its info. `None` unless all their types are
    /// registered, in those versions, and slotted.
    #[cold]
    pub(super) fn cache_erased(
        &mut self,
        kind: Kind,
        values: &[impl Borrow<Boxed>],
    ) -> Option<usize> {
        let ids = values.iter().map(|value| value.borrow().id());
        let has_pages = |id: ComponentId| {
            let is_registered = |pool: &RawPool| pool.id().is_same_version(id);
            self.pool(id).is_some_and(is_registered) && id.info().storage_type.is_slotted()
        };
        if !ids.clone().all(has_pages) {
            return None;
        }
        // Reuse the old list, so that two kinds which keep taking one position over don't keep allocating.
        let (position, evicted) = self.bundles.evict_erased(kind);
        let mut info = self.new_info(ids, kind, evicted.pools);
        info.erased_kind = Some(kind);
        self.bundles.infos[position] = info;
        Some(position)
    }

    /// Forgets the kinds that neither a block nor a cached bundle has. Nothing visible changes.
    #[cold]
    pub fn forget_unused_kinds(&mut self) {
        let held = self.bundles.kinds_mut();
        self.entities.placement().forget_unused_kinds(held);
    }

    /// The info for some registered components. Of `pools`, only the capacity is used.
    fn new_info(
        &mut self,
        ids: impl Iterator<Item = ComponentId>,
        kind: Kind,
        mut pools: Vec<BundlePool>,
    ) -> BundleInfo {
        pools.clear();
        let mut info = BundleInfo {
            kind: self.entities.kind_index(kind),
            pools,
            is_copy: true,
            ..BundleInfo::default()
        };
        for id in ids {
            let pool = self.pool(id).expect("the component is registered");
            info.is_observed |= pool.is_observed;
            info.has_more_to_do |= id.info().is_tracked;
            info.is_copy &= id.is_copy();
            info.pools.push(BundlePool {
                id,
                entry: AtomicPtr::default(),
            });
        }
        info.has_more_to_do |= info.pools.is_empty();
        info
    }
}
