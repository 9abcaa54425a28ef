//! `Debug` for worlds and entities.

use std::fmt::{self, Debug, Formatter, Write};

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
        let name = id.meta().name();
        let plain = start_of(&value, name.len() + 1);
        let rest = plain.strip_prefix(name);
        if rest.is_none_or(|rest| rest.starts_with(char::is_alphanumeric)) {
            write!(f, "{id:?}: ")?;
        }
        value.fmt(f)
    }
}

/// At least the first `len` bytes of a value's text. Formatting stops there, as the value may be huge.
fn start_of(value: &dyn Debug, len: usize) -> String {
    struct Start {
        text: String,
        len: usize,
    }

    impl Write for Start {
        fn write_str(&mut self, more: &str) -> fmt::Result {
            self.text.extend(more.chars().take(self.len));
            if self.text.len() < self.len {
                Ok(())
            } else {
                Err(fmt::Error)
            }
        }
    }

    let text = String::new();
    let mut start = Start { text, len };
    // An error only says that there is enough.
    let _ = write!(start, "{value:?}");
    start.text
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
