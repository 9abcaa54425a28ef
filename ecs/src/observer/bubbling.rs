//! The way that an event takes along a relation.

use smallvec::SmallVec;

use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::Error;
use crate::world::World;

/// The entities that an event visits, in order.
pub(crate) type EventPath = SmallVec<[Entity; 16]>;

/// What `#[component(bubble = R)]` attaches to an event's type. The module of relations fills it in.
#[derive(Clone, Copy)]
pub(crate) struct Bubbling {
    /// Refuses a relation along which the event cannot bubble.
    pub check: fn(event: ComponentId) -> Result<(), Error>,
    /// Continues a path that has only its first entity.
    pub extend: fn(&World, &mut EventPath),
}

impl Bubbling {
    pub(super) fn of(event: ComponentId) -> Result<Option<Self>, Error> {
        let Some(&bubbling) = event.info().vtable.attachments::<Self>().next() else {
            return Ok(None);
        };
        (bubbling.check)(event)?;
        Ok(Some(bubbling))
    }
}
