//! Restoring the game's own world, so that the inspector can return from an earlier moment.

use super::snapshots::{SnapshotTicket, Snapshots};
use crate::error::Error;
use crate::relation::RelationVTable;
use crate::world::{RestoreVisit, World};

/// What the inspector's restores of the game's world have left behind.
#[derive(Default)]
pub(super) struct OwnRestores {
    /// Their share of the world's count of restores.
    pub count: u64,
    pub visit: RestoreVisit,
}

impl OwnRestores {
    /// Unless it `is_for_good`, the transient components of the entities that go wait for those to come back.
    pub fn restore(
        &mut self,
        snapshots: &Snapshots,
        snapshot: &SnapshotTicket,
        is_for_good: bool,
        world: &mut World,
    ) -> Result<(), Error> {
        let relations = world
            .relations()
            .into_iter()
            .filter_map(RelationVTable::find);
        self.visit.link_tags = relations.flat_map(|relation| (relation.tags)()).collect();
        self.visit.is_for_good = is_for_good;
        let before = world.store.entities.restores();
        let restore = |world: &mut World| snapshots.restore(snapshot, world);
        let outcome = world.restore_as_visit(&mut self.visit, restore);
        self.count += world.store.entities.restores() - before;
        outcome
    }
}
