//! What all the prefabs of one file share: the types, their versions, and the places for errors.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use ron::extensions::Extensions;

use super::written::{FilePlace, SourceFile};
use crate::codec::table::Codec;
use crate::component::ComponentId;
use crate::error::{Error, ErrorKind, nearest};
use crate::save::format::syntax::{Entries, PlacedKey};
use crate::world::World;

/// How many entities, components and links all the prefabs of a file may expand to.
const MOST_IN_A_FILE: usize = 1 << 21;

pub(super) struct FileContext<'f> {
    world: &'f World,
    file: &'f Arc<SourceFile>,
    pub extensions: Extensions,
    versions: HashMap<ComponentId, u32>,
    spent: Cell<usize>,
}

impl<'f> FileContext<'f> {
    pub fn new(
        world: &'f World,
        file: &'f Arc<SourceFile>,
        extensions: Extensions,
        versions: &Entries<'_, u32>,
    ) -> Result<Self, Error> {
        let mut context = Self {
            world,
            file,
            extensions,
            versions: HashMap::new(),
            spent: Cell::new(0),
        };
        for (id, version) in &versions.0 {
            let of_type = context.find_type(id)?;
            if context.versions.insert(of_type, *version).is_some() {
                return Err(context.repeated(id, "versions"));
            }
        }
        Ok(context)
    }

    /// `at` is a part of the file that begins at the place.
    pub fn error(&self, kind: ErrorKind, at: &str, cause: impl Display) -> Error {
        let offset = self.place(at).offset;
        self.file.source.error(offset, cause).of_kind(kind)
    }

    pub fn place(&self, at: &str) -> FilePlace {
        FilePlace {
            file: Arc::clone(self.file),
            offset: self.file.source.offset(at.as_bytes()),
        }
    }

    pub fn unknown<'n>(
        &self,
        at: &str,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Error {
        let guess =
            nearest(name, known).map_or(String::new(), |name| format!("; the nearest is {name:?}"));
        self.error(
            ErrorKind::Missing,
            at,
            format_args!("{what} {name:?}{guess}"),
        )
    }

    pub fn repeated(&self, key: &PlacedKey<'_>, field: &str) -> Error {
        self.error(
            ErrorKind::Duplicate,
            key.at,
            format_args!("`{field}` has {:?} twice; remove or rename one", key.text),
        )
    }

    /// The position of each name, or an error if one comes twice.
    pub fn by_name<'e, V>(
        &self,
        entries: &'e Entries<'_, V>,
        field: &str,
    ) -> Result<HashMap<&'e str, usize>, Error> {
        let mut positions = HashMap::new();
        for (at, (key, _)) in entries.0.iter().enumerate() {
            if key.text.is_empty() || (field == "children" && key.text.contains('/')) {
                let cause = "a name cannot be empty, and that of a part cannot have a `/`";
                return Err(self.error(ErrorKind::BadSave, key.at, cause));
            }
            if positions.insert(&*key.text, at).is_some() {
                return Err(self.repeated(key, field));
            }
        }
        Ok(positions)
    }

    pub fn find_type(&self, id: &PlacedKey<'_>) -> Result<ComponentId, Error> {
        self.world.component_with_id(&id.text).ok_or_else(|| {
            let mut known = Vec::from_iter(self.world.store.pools().map(|pool| pool.id()));
            known.sort_unstable();
            let known = known.iter().filter_map(|id| id.meta().id());
            let error = self.unknown(id.at, "no type has the id", &id.text, known);
            Error::new(
                error.kind(),
                format!(
                    "{error}; correct it, or give a type that `#[meta(id)]` and `register` the type"
                ),
            )
        })
    }

    /// The version in which the file writes a type. It is never guessed, as the same text may be valid in several.
    pub fn version(&self, id: ComponentId, key: &PlacedKey<'_>) -> Result<u32, Error> {
        if let Some(&version) = self.versions.get(&id) {
            return Ok(version);
        }
        let Some(codec) = Codec::of(id).filter(|codec| codec.has_had_other_versions()) else {
            return Ok(1);
        };
        let (name, present) = (&key.text, codec.version());
        let cause = format!(
            "{name:?} (`{id}`) has several versions, and the file names none; if it is written for version \
             {present}, the present one, add `versions: {{{name:?}: {present}}}` before `prefabs`, and otherwise \
             name the earlier version there"
        );
        Err(self.error(ErrorKind::BadSave, key.at, cause))
    }

    /// Counts entities, components and links towards the file's limit.
    pub fn spend(&self, amount: usize, at: &str) -> Result<(), Error> {
        self.spent.set(self.spent.get() + amount);
        if self.spent.get() > MOST_IN_A_FILE {
            let cause = format!(
                "the file expands to more than {MOST_IN_A_FILE} entities, components and links"
            );
            return Err(self.error(ErrorKind::Limit, at, cause));
        }
        Ok(())
    }
}
