//! The definitions that the process has met. Ids are never freed, so equal definitions get one id.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use crate::codec::defined::describe;
use crate::component::ComponentId;
use crate::definition::{Definition, Schema};
use crate::error::{Error, ErrorKind};
use crate::util::panics::lock;

/// Each name makes the tables of a world longer, if the world uses that one or a later one.
const MOST_NAMES: usize = 1 << 14;
/// How many bytes all the different definitions of a process may have as text.
const MOST_BYTES: usize = 16 << 20;

#[derive(Default)]
struct DefinitionRegistry {
    by_text: HashMap<String, ComponentId>,
    /// The first version of each id. Snapshots and placement treat a transient type differently, so that is another type.
    by_name: HashMap<(String, bool), ComponentId>,
    bytes: usize,
}

/// Checks a definition, and returns the id of exactly that version. No world knows of it yet.
pub(crate) fn intern(definition: Definition) -> Result<ComponentId, Error> {
    static REGISTRY: LazyLock<Mutex<DefinitionRegistry>> = LazyLock::new(Mutex::default);
    let text = definition.check()?;
    let mut registry = lock(&REGISTRY);
    if let Some(&id) = registry.by_text.get(&text) {
        return Ok(id);
    }

    let name = (definition.id().to_owned(), definition.is_transient());
    let earlier = registry.by_name.get(&name).copied();
    let is_new_name = earlier.is_none();
    if (is_new_name && registry.by_name.len() >= MOST_NAMES)
        || registry.bytes + text.len() > MOST_BYTES
    {
        let message = format!(
            "cannot define `{}`: a process can meet {MOST_NAMES} ids of run-time types, and \
             {MOST_BYTES} bytes of different definitions",
            definition.id()
        );
        return Err(Error::new(ErrorKind::Limit, message));
    }
    let id = Schema::make_id(definition, earlier, describe);
    registry.by_name.entry(name).or_insert(id);
    registry.bytes += text.len();
    registry.by_text.insert(text, id);
    Ok(id)
}
