//! Working out what the spawn cache keeps about a bundle.

use std::sync::atomic::AtomicPtr;

use super::cache::{BundleInfo, BundlePool};
use crate::component::{BundleLayout, ComponentId};
use crate::entity::Kind;
use crate::storage::{Bitwise, Store};

impl Store {
    /// Caches the layout of a bundle type whose components are registered.
    pub fn cache_bundle(&mut self, layout: &BundleLayout, is_listening: bool) {
        let bundle = layout.bundle().expect("it is a type's layout");
        let mut info = self.new_info(layout.ids.iter().copied(), layout.kind);
        info.bundle = Some(bundle);
        info.is_observed |= is_listening;
        self.bundles.insert(bundle, info);
    }

    /// As [`cache_bundle`](Self::cache_bundle), for the part of a prefab.
    pub fn cache_bitwise(&mut self, kind: Kind, values: &[Bitwise], is_listening: bool) {
        let mut info = self.new_info(values.iter().map(Bitwise::id), kind);
        info.prefab_kind = Some(kind);
        info.is_observed |= is_listening;
        self.bundles.insert_bitwise(kind, info);
    }

    fn new_info(&mut self, ids: impl Iterator<Item = ComponentId>, kind: Kind) -> BundleInfo {
        let mut info = BundleInfo {
            kind: self.entities.kind_index(kind),
            ..BundleInfo::default()
        };
        for id in ids {
            let pool = self.pool(id).expect("the component is registered");
            info.is_observed |= pool.is_observed;
            info.has_more_to_do |= id.info().is_tracked;
            info.pools.push(BundlePool {
                index: id.index(),
                entry: AtomicPtr::default(),
            });
        }
        info.has_more_to_do |= info.pools.is_empty();
        info
    }
}
