//! What a prefab of a file keeps, so that later files can build on it.

use std::sync::Arc;

use super::blueprint::PrefabBlueprint;
use super::outline::PartOutline;

pub(in crate::prefab) struct Ancestor {
    pub(super) lineage: Lineage,
    pub(super) blueprint: PrefabBlueprint,
}

/// What the limits need to know of a prefab.
#[derive(Clone)]
pub(super) struct Lineage {
    pub outline: Arc<PartOutline>,
    /// The length of its longest chain of `is_a`.
    pub chain: usize,
}
