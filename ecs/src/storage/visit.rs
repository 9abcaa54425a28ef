//! What a store carries through a restore by the inspector.

use super::Boxed;
use crate::component::ComponentId;
use crate::entity::Entity;

/// What makes a restore a visit to another moment, from which the world can return without loss.
#[derive(Default)]
pub(crate) struct RestoreVisit {
    /// The transient components whose entities earlier visits have taken away.
    pub waiting: Vec<(Entity, Boxed)>,
    /// Whether the world stays at this moment, so that those entities will not come back.
    pub is_for_good: bool,
    /// These are nothing without their links, and so cannot wait.
    pub link_tags: Vec<ComponentId>,
}
