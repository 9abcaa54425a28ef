//! Changing the version of a type that is defined at run time, and taking in the values of other versions.

use super::spawn::cache::SpawnCache;
use super::store::registered;
use super::{Boxed, RawPool, Store};
use crate::component::{AnyValue, ComponentId};
use crate::error::Error;

impl Store {
    /// The version of the type that the store has, or else `id` itself.
    #[inline]
    pub fn version_of(&self, id: ComponentId) -> ComponentId {
        self.pool(id).map_or(id, RawPool::id)
    }

    /// The value in the store's version of its type.
    #[inline]
    pub fn conform(&self, value: Boxed) -> Result<Boxed, Error> {
        let present = self.version_of(value.id());
        if present.is_same_version(value.id()) {
            return Ok(value);
        }
        Boxed::converted(value.id(), value.value(), present)
    }

    /// Fails where [`conform`](Self::conform) would. It is for callers that have yet to change anything.
    #[inline]
    pub fn check_conforms(&self, id: ComponentId, value: &AnyValue) -> Result<(), Error> {
        let present = self.version_of(id);
        if !present.is_same_version(id) {
            Boxed::converted(id, value, present)?;
        }
        Ok(())
    }

    /// Gives a registered type's pool another version. `values` take the places of the present ones, in the order of
    /// their slots, and count as changed.
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    pub fn change_version(&mut self, id: ComponentId, values: Vec<Boxed>) {
        self.merge();
        self.deliver_changes(id);
        // The cache points into the old pool's table.
        self.bundles = SpawnCache::default();
        self.tracked.retain(|&tracked| tracked != id);
        if id.info().is_tracked {
            self.tracked.push(id);
        }
        let pool = registered(&mut self.pools, id.index());
        pool.change_version(id, values, &self.entities);
        // A merge counts the new pages.
        self.prepare_write(id);
    }
}
