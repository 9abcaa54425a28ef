//! The part of a store that anyone may read at any time.

use std::ptr::NonNull;

use super::{PageTable, RawPool, Store};
use crate::component::{AnyValue, ComponentId};
use crate::entity::EntityTable;
use crate::linkage::Linkage;
use crate::progress::ProgressTable;

/// Says who is alive and who has which component, and reaches no value. Unlike `&Store`, it may be
/// used while systems write pools.
#[derive(Clone, Copy)]
pub(crate) struct Presence<'w>(&'w Store);

impl Store {
    #[inline]
    pub fn presence(&self) -> Presence<'_> {
        Presence(self)
    }
}

impl<'w> Presence<'w> {
    #[inline]
    pub fn linkage(self) -> Linkage {
        self.0.linkage
    }

    #[inline]
    pub fn entities(self) -> &'w EntityTable {
        &self.0.entities
    }

    /// A pool. Sharing it is sound, as the safe methods of `&RawPool` reach no value.
    #[inline]
    pub fn pool(self, id: ComponentId) -> Option<&'w RawPool> {
        self.0.pool(id)
    }

    /// As [`pool`](Self::pool), by [`ComponentId::index`].
    #[inline]
    pub fn pool_at(self, index: usize) -> Option<&'w RawPool> {
        self.0.pools.get(index)?.as_deref()
    }

    #[inline]
    pub fn table(self, id: ComponentId) -> &'w PageTable {
        self.0.table(id)
    }

    /// Whether the world has ever met the tag `Disabled`.
    #[inline]
    pub fn knows_disabled(self) -> bool {
        self.0.disabled.is_some()
    }

    /// Who has `Disabled`, unless the world has never met that tag.
    #[inline]
    pub fn disabled(self) -> Option<&'w PageTable> {
        let index = self.0.disabled?;
        Some(self.pool_at(index)?.table())
    }

    /// Whether the values are too many to stay in the processor's nearer caches. Walks prefetch only then, as
    /// prefetching what is cached already costs time.
    #[inline]
    pub fn is_large(self) -> bool {
        self.0.page_bytes > 8 << 20
    }

    /// What a feature keeps under this [`ComponentId::index`]. Only a system that has claimed the value may follow
    /// the pointer.
    #[inline]
    pub fn internal(self, index: usize) -> Option<NonNull<AnyValue>> {
        self.0.internals.pointer(index)
    }

    #[inline]
    pub fn progress(self) -> &'w ProgressTable {
        &self.0.progress
    }
}
