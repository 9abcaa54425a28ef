//! What a world keeps from one checksum to the next.

use crate::component::ComponentId;
use crate::util::bits::grow;
use crate::util::version::Stamp;

/// For each page of each table, its hash, and the stamp that it had then.
#[derive(Default)]
pub(crate) struct PageHashes {
    pub entities: Vec<(Stamp, u64)>,
    /// Indexed by [`ComponentId::index`].
    types: Vec<Vec<(Stamp, u64)>>,
}

impl PageHashes {
    /// The hashes of the pages of a component or a relation.
    pub fn of(&mut self, id: ComponentId) -> &mut Vec<(Stamp, u64)> {
        grow(&mut self.types, id.index() + 1, Vec::new);
        &mut self.types[id.index()]
    }
}

buffers!(PageHashes { entities, types } each { types });
