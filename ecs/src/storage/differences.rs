//! What a store remembers so that it can tell views what a restore or a load has changed.

use crate::component::ComponentId;
use crate::entity::Entity;
use crate::progress::ProgressHandle;
use crate::util::bits::BitSet;
use crate::util::buffers::Buffers;
use crate::util::moment::{Moment, WriteTimes};

/// The writes to a component type whose changes some view reads.
pub(super) struct PoolWrites {
    pub id: ComponentId,
    /// The changes that are not in `times` yet. They wait here until a snapshot or a restore needs them.
    pub recent: ProgressHandle,
    pub times: WriteTimes,
}

/// What a store keeps for the sake of views. It stays empty in a world that has none.
#[derive(Default)]
pub(crate) struct Differences {
    /// Whether a view has ever had progress in this world.
    pub are_wanted: bool,
    pub(super) pools: Vec<PoolWrites>,
    /// The resources whose changes some view reads, each with its last write.
    pub(super) resources: Vec<(ComponentId, Moment)>,
    /// When this world was as the latest restore has made it.
    pub since: Moment,
    /// The entities that the latest restore or load has ended. Other entities may have their handles now.
    pub ended: Vec<Entity>,
    /// The slots in which it has ended an entity or brought one to life.
    pub renewed: BitSet,
}

impl Differences {
    /// Notes a write to a resource.
    pub fn note_resource(&mut self, id: ComponentId) {
        if let Some((_, written)) = self.resources.iter_mut().find(|(known, _)| *known == id) {
            *written = Moment::now();
        }
    }
}

impl Buffers for Differences {
    fn bytes(&self) -> usize {
        let times: usize = self.pools.iter().map(|pool| pool.times.bytes()).sum();
        times + self.ended.bytes() + self.renewed.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.ended = Vec::new();
        self.renewed = BitSet::new();
    }
}
