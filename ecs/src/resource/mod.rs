//! What belongs to a world rather than to an entity: one value or one queue for each type.

mod events;
mod resources;

pub(crate) use events::{EventQueue, Events};
pub(crate) use resources::Resources;
