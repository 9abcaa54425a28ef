//! What snapshots do with the links of all of a world's relations.

use smallvec::SmallVec;

use super::archive::RelationArchive;
use super::vtable::{RelationVTable, has_no_links};
use crate::component::ComponentId;
use crate::storage::DroppedValues;
use crate::util::archive::Recording;
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// An archive for each relation that has been recorded in any frame.
#[derive(Default)]
pub(crate) struct LinkArchive(Vec<(ComponentId, Box<dyn RelationArchive>)>);

impl LinkArchive {
    /// The relations that have links in a frame.
    pub fn relations(&self, frame: usize) -> impl Iterator<Item = ComponentId> {
        self.0
            .iter()
            .filter(move |(_, archive)| archive.has_links(frame))
            .map(|&(id, _)| id)
    }

    fn holds(&self, id: ComponentId) -> bool {
        self.0.iter().any(|&(held, _)| held == id)
    }

    pub fn record(&mut self, world: &World, recording: Recording, panics: &mut DeferredPanic) {
        for id in world.store.internals.unordered_ids() {
            if !id.is_transient()
                && !self.holds(id)
                && let Some(relation) = RelationVTable::find(id)
                && let Some(archive) = relation.new_archive()
            {
                self.0.push((id, archive));
            }
        }
        for (_, archive) in &mut self.0 {
            panics.catch(|| archive.record(world, recording));
        }
    }

    pub fn restore(&self, frame: usize, world: &mut World, panics: &mut DeferredPanic) {
        let internals = &mut world.store.internals;
        let never_recorded: Vec<_> = internals
            .unordered_ids()
            .filter(|&id| !id.is_transient() && !self.holds(id))
            .collect();
        for id in never_recorded {
            panics.catch(|| drop(internals.take(id)));
        }
        for (id, archive) in &self.0 {
            if archive.has_links(frame) || world.store.internals.value(*id).is_some() {
                panics.catch(|| archive.restore(frame, world));
            }
        }
    }
}

impl Buffers for LinkArchive {
    fn bytes(&self) -> usize {
        let in_archives: usize = self.0.iter().map(|(_, archive)| archive.bytes()).sum();
        self.0.bytes() + in_archives
    }
}

/// Prepares the stores for a snapshot, so that it does not copy the room of links that have been cut.
pub(crate) fn trim_stores(world: &mut World) {
    let ids: SmallVec<[ComponentId; 16]> = world.store.internals.unordered_ids().collect();
    for id in ids {
        if let Some(relation) = RelationVTable::find(id) {
            (relation.trim)(world);
        }
        // A system that only asks for a relation's links is enough to make their store. Drop such an empty store if
        // it cannot be cloned, or the snapshot would be refused for it.
        if !id.has_clone() && has_no_links(world, id) {
            world.store.internals.take(id);
        }
    }
}

/// Removes the tags of each relation that has no links, without calling any observer. A restore leaves such tags
/// behind if the `Clone` of a relation panics, as its store then stays empty.
pub(crate) fn drop_stray_tags(world: &mut World, panics: &mut DeferredPanic) {
    let stray_tags: Vec<_> = world
        .store
        .pools()
        .filter_map(|pool| RelationVTable::find(pool.id()))
        .filter(|relation| (relation.is_empty)(world))
        .flat_map(|relation| (relation.tags)())
        .collect();
    for tag in stray_tags {
        let blocks: Vec<_> = world.store.table(tag).occupied().collect();
        for block in blocks {
            world.store.discard(tag, block, !0, panics);
        }
    }
}

/// Cuts the links that a restore or a load has not replaced, of the entities whose tags it has dropped.
pub(crate) fn cut_dropped_links(
    world: &mut World,
    dropped: &DroppedValues,
    panics: &mut DeferredPanic,
) {
    if dropped.is_empty() {
        return;
    }
    for id in world.store.internals.ids() {
        let Some(relation) = RelationVTable::find(id).filter(|_| id.is_left_out()) else {
            continue;
        };
        let tags = (relation.tags)();
        let untagged = dropped
            .iter()
            .filter(|(_, value)| tags.contains(&value.id()));
        let entities: Vec<_> = untagged.map(|&(entity, _)| entity).collect();
        (relation.prune)(world, &entities, panics);
    }
}
