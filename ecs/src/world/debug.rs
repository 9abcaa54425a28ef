//! `Debug` for worlds and entities.

use std::fmt::{self, Debug, Formatter};

use super::{EntityMut, EntityRef, World};
use crate::component::{AnyValue, ComponentId, Debugged};
use crate::entity::Slot;
use crate::mask::{Mask, Scan};

/// Keeps the dump of a large world readable.
const MOST_ENTITIES_SHOWN: usize = 100;

/// A component's value if it has `Debug`, and else its name.
pub(crate) struct Shown<'a>(pub ComponentId, pub &'a AnyValue);

impl Debug for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(id, value) = *self;
        if !id.has_debug() {
            return id.fmt(f);
        }
        let value = Debugged(id, value);
        // A derived `Debug` starts with the type's name, so the name is added only if the text lacks it.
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
        let ids = self.resources.ids().into_iter();
        let resources: Vec<_> = ids
            .filter_map(|id| Some(Shown(id, self.resources.value(id)?)))
            .collect();

        let everything = Mask::everything();
        let scan = Scan::new(self.store.presence(), &everything, 0);
        let entities: Vec<_> = Slot::all(scan.one_by_one())
            .filter_map(|slot| self.entity(self.store.entities.entity_at(slot)).ok())
            .take(MOST_ENTITIES_SHOWN)
            .collect();

        let mut world = f.debug_struct("World");
        world.field("len", &self.len());
        world.field("resources", &resources);
        world.field("entities", &entities);
        if self.len() > MOST_ENTITIES_SHOWN {
            world.finish_non_exhaustive()
        } else {
            world.finish()
        }
    }
}
