//! The definitions that a save carries, and what a load makes of them.

use std::collections::HashMap;

use crate::by_id::intern;
use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::save::format::definition::SavedDefinition;
use crate::world::World;

/// How many types one save may define.
const MOST_DEFINITIONS: usize = 1 << 12;

/// The versions that a save's run-time types had, by their ids.
#[derive(Default)]
pub(super) struct SavedVersions(HashMap<&'static str, ComponentId>);

impl SavedVersions {
    pub fn new(definitions: Vec<SavedDefinition>) -> Result<Self, Error> {
        let bad_save = |message| Error::new(ErrorKind::BadSave, message);
        if definitions.len() > MOST_DEFINITIONS {
            return Err(bad_save(format!(
                "it defines more than {MOST_DEFINITIONS} types"
            )));
        }
        // All are checked first, so that a damaged save leaves no definition behind in the process.
        for SavedDefinition(definition) in &definitions {
            definition
                .check()
                .map_err(|error| error.of_kind(ErrorKind::BadSave))?;
            if definition.is_transient() {
                return Err(bad_save(format!(
                    "it defines `{}` as transient",
                    definition.id()
                )));
            }
        }
        let mut versions = HashMap::new();
        for SavedDefinition(definition) in definitions {
            let id = intern(definition)?;
            if versions.insert(id.meta().stable_name(), id).is_some() {
                return Err(bad_save(format!("it defines `{id}` twice")));
            }
        }
        Ok(Self(versions))
    }

    pub fn get(&self, id: &str) -> Option<ComponentId> {
        self.0.get(id).copied()
    }

    /// The save's version of a type, if the program has none of its own.
    pub fn adoptable(&self, id: &str, world: &World) -> Option<ComponentId> {
        let own = world.component_with_id(id);
        let is_missing = own.is_none_or(|own| world.adopted.contains(&own));
        self.get(id).filter(|_| is_missing)
    }
}

/// Fails if taking on these versions would convert values that an earlier save has brought, as those could lose fields.
pub(super) fn check_no_other_versions(ids: &[ComponentId], world: &World) -> Result<(), Error> {
    for &id in ids {
        let is_other = !world.store.version_of(id).is_same_version(id);
        let has_components = world.store.table(id).occupied().next().is_some();
        if is_other && (has_components || world.resources.value(id).is_some()) {
            let message = format!(
                "it defines `{id}` otherwise than the save from which the world has such values; \
                 define the type before the load"
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }
    }
    Ok(())
}
