//! `Debug` for worlds and entities.

use std::fmt::{self, Debug, Formatter};

use super::{EntityMut, EntityRef, World};
use crate::component::{ComponentId, Value};
use crate::entity::Slot;
use crate::mask::{Mask, Scan};

/// Keeps the dump of a large world readable.
const MOST_ENTITIES_SHOWN: usize = 100;

/// A component's value if it has `Debug`, and else its name.
pub(crate) struct Shown<'a>(pub ComponentId, pub &'a Value);

impl Debug for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(id, value) = *self;
        let Some(value) = id.info().vtable.debug.and_then(|debug| debug(value)) else {
            return id.fmt(f);
        };
        // A derived `Debug` starts with the type's name, so only a different one is added.
        let plain = format!("{value:?}");
        let rest = plain.strip_prefix(id.meta().name());
        if rest.is_none_or(|rest| rest.starts_with(char::is_alphanumeric)) {
            write!(f, "{id:?}: ")?;
        }
        value.fmt(f)
    }
}

impl Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let shown = |id| Some(Shown(id, self.world.store.value(id, self.id())?));
        write!(f, "{} ", self.id())?;
        f.debug_list()
            .entries(self.components().into_iter().filter_map(shown))
            .finish()
    }
}

impl Debug for EntityMut<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

/// Shows the resources and the first 100 entities.
impl Debug for World {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let resources = self.resources.ids().into_iter();
        let resources = resources.filter_map(|id| Some(Shown(id, self.resources.value(id)?)));
        let all = Mask::everything();
        let entities = Slot::all(Scan::new(self.store.presence(), &all, 0).one_by_one())
            .filter_map(|slot| self.entity(self.store.entities.entity_at(slot)).ok());
        let mut world = f.debug_struct("World");
        world.field("len", &self.len());
        world.field("resources", &resources.collect::<Vec<_>>());
        world.field(
            "entities",
            &entities.take(MOST_ENTITIES_SHOWN).collect::<Vec<_>>(),
        );
        match self.len() > MOST_ENTITIES_SHOWN {
            true => world.finish_non_exhaustive(),
            false => world.finish(),
        }
    }
}
