//! The handles inside the values that are copied or moved: whether they can be changed, and to what.

use std::collections::HashMap;

#[cfg(feature = "serde")]
use crate::codec::single::{hidden_handles, round_trip, shown_handles};
#[cfg(feature = "serde")]
use crate::codec::table::Codec;
use crate::component::{AnyValue, ComponentId};
use crate::entity::{DeadHandles, Entity};
use crate::error::{Error, ErrorKind};
#[cfg(feature = "serde")]
use crate::storage::Boxed;

/// Fails if the value holds a handle that `must_change`, and that cannot be changed without touching the rest.
#[cfg(feature = "serde")]
pub(super) fn check_reached(
    id: ComponentId,
    value: &mut AnyValue,
    must_change: &dyn Fn(Entity) -> bool,
) -> Result<(), Error> {
    check_fields(id)?;
    if hidden_handles(id, value).into_iter().any(must_change) {
        return Err(out_of_reach(id));
    }
    Ok(())
}

/// Without serde, all that is known of a value is what its derive has seen.
#[cfg(not(feature = "serde"))]
pub(super) fn check_reached(
    id: ComponentId,
    _: &mut AnyValue,
    _: &dyn Fn(Entity) -> bool,
) -> Result<(), Error> {
    check_fields(id)
}

/// As [`check_reached`], for all the handles of a value that is still in its world.
#[cfg(feature = "serde")]
pub(super) fn check_all_reached(id: ComponentId, value: &AnyValue) -> Result<(), Error> {
    if shown_handles(id, value).is_empty() {
        return check_fields(id);
    }
    // The check needs a value that it may change. Any likeness will do, as it is dropped afterwards.
    let mut likeness = match Boxed::clone_of(id, value) {
        Some(clone) => clone.into_value(),
        None => round_trip(id, value, &HashMap::new())?,
    };
    check_reached(id, &mut *likeness, &|_| true)
}

#[cfg(not(feature = "serde"))]
pub(super) fn check_all_reached(id: ComponentId, _: &AnyValue) -> Result<(), Error> {
    check_fields(id)
}

/// Fails if the derive has seen handles that it cannot reach, and serde cannot say which they are.
fn check_fields(id: ComponentId) -> Result<(), Error> {
    #[cfg(feature = "serde")]
    if Codec::of(id).is_some() {
        return Ok(());
    }
    if id.info().vtable.has_unreached_field {
        return Err(out_of_reach(id));
    }
    Ok(())
}

fn out_of_reach(id: ComponentId) -> Error {
    let message = format!(
        "`{id}` holds a handle that its derive cannot reach, so the handle would name the wrong \
         entity; derive `MapEntities` for the type inside it that holds the handle, or give `{id}` \
         `map_entities = ..`"
    );
    Error::new(ErrorKind::NotCloneable, message)
}

/// What the handles of one world become in another. Those of the entities that stay behind become dead ones.
pub(super) struct Crossing {
    handles: HashMap<Entity, Entity>,
    dead: DeadHandles,
}

impl Crossing {
    /// `travellers` has the old and the new handle of each entity that crosses.
    pub fn new(travellers: impl Iterator<Item = (Entity, Entity)>) -> Self {
        Self {
            handles: travellers.collect(),
            dead: DeadHandles::default(),
        }
    }

    pub fn map(&mut self, id: ComponentId, value: &mut AnyValue) {
        // The list is sorted, so the dead handles do not depend on the order within a hash table.
        for handle in id.reached_handles(value) {
            if !self.handles.contains_key(&handle) {
                let dead = self.dead.of(handle);
                self.handles.insert(handle, dead);
            }
        }
        id.map_entities(value, &mut |old| self.handles.get(&old).copied());
    }
}
