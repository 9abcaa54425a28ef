//! A section whose type is known: checking it, and reading its values.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::mem::discriminant;

use super::definitions::SavedVersions;
use super::format::document::{Document, EncodedValues, Role, Section};
use super::format::names::{self, SectionNames};
use super::format::source::SaveSource;
use super::types::TypeFinder;
use crate::codec::defined::convert;
use crate::codec::fault::Fault;
use crate::codec::positional::WEIGHTLESS_ELEMENTS;
use crate::codec::reader::{Decoded, Payload, ReadNotes};
use crate::codec::table::SavedType;
use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::progress::SavedProgress;
use crate::relation::RelationVTable;
use crate::world::World;

pub(super) struct TypedSection<'a, 's> {
    pub of_type: SavedType,
    /// For a run-time type, the other version that the save has, if it has one.
    saved_as: Option<SavedType>,
    /// The type is the save's own, as the program has not defined it.
    pub is_adopted: bool,
    pub encoded: Section<EncodedValues<'a>>,
    /// In a binary save of format 2, the names that the values had.
    names: Option<SectionNames>,
    source: &'a SaveSource<'s>,
}

impl<'a, 's> TypedSection<'a, 's> {
    /// Takes a document's sections, finds the type of each, and checks its structure. Also returns the ids that were
    /// skipped.
    pub fn resolve(
        world: &World,
        source: &'a SaveSource<'s>,
        document: &mut Document<EncodedValues<'a>>,
        skips_unknown: bool,
    ) -> Result<(Vec<Self>, Vec<String>), Error> {
        let types = TypeFinder::new(world, document.sections.iter().map(|section| &*section.id));
        let versions = SavedVersions::new(std::mem::take(&mut document.extras.definitions))?;
        let mut skipped = BTreeSet::new();
        let mut find = |id: &str, offset| {
            let adopted = versions.adoptable(id, world).and_then(SavedType::of);
            let found = adopted.or_else(|| types.find(id));
            if found.is_none() && !skips_unknown {
                let error = source.error(offset, types.explain_missing(id));
                return Err(error.of_kind(ErrorKind::Missing));
            }
            if found.is_none() {
                skipped.insert(id.to_owned());
            }
            Ok(found)
        };

        let mut sections = Vec::new();
        let mut seen = HashSet::new();
        let mut all_names = std::mem::take(&mut document.extras.names).into_iter();
        for encoded in std::mem::take(&mut document.sections) {
            let names = all_names.next();
            let Some(of_type) = find(&encoded.id, encoded.values.offset)? else {
                continue;
            };
            let is_other_version =
                |saved: &ComponentId| *saved == of_type.id && !saved.is_same_version(of_type.id);
            let saved_as = versions.get(&encoded.id).filter(is_other_version);
            let section = Self {
                of_type,
                saved_as: saved_as.and_then(SavedType::of),
                is_adopted: versions.adoptable(&encoded.id, world).is_some(),
                encoded,
                names,
                source,
            };
            if !seen.insert((section.id(), discriminant(section.role()))) {
                return Err(section.error("is there twice, perhaps under an alias"));
            }
            section.check_structure(document.entities.len())?;
            sections.push(section);
        }

        // A person may have written the id in one place and an alias in the other.
        for (id, version, offset) in &document.extras.versioned {
            let found = find(id, *offset)?.map(|of_type| of_type.id);
            for section in sections
                .iter_mut()
                .filter(|section| Some(section.id()) == found)
            {
                section.encoded.version = *version;
            }
        }
        // The order of a file's fields means nothing.
        sections.sort_by_key(Self::id);
        Ok((sections, skipped.into_iter().collect()))
    }

    pub fn id(&self) -> ComponentId {
        self.of_type.id
    }

    pub fn role(&self) -> &Role {
        &self.encoded.role
    }

    /// `cause` completes a sentence that begins with the section's id.
    fn error(&self, cause: impl Display) -> Error {
        let cause = format!("{:?} {cause}", self.encoded.id);
        self.source.error(self.encoded.values.offset, cause)
    }

    /// Where a value is, as nearly as the form allows.
    pub fn offset(&self, position: usize) -> usize {
        match &self.encoded.values.payload {
            Payload::Text(values, _) => self.source.offset(values[position].as_bytes()),
            Payload::Binary(_) | Payload::Positional(_) => self.encoded.values.offset,
        }
    }

    fn check_structure(&self, entities: usize) -> Result<(), Error> {
        let is_relation = RelationVTable::find(self.id()).is_some();
        let is_in_range = match *self.role() {
            Role::Links(_) if !is_relation => return Err(self.error("is not a relation")),
            Role::Links(ref ends) => ends
                .as_flattened()
                .iter()
                .all(|&end| (end as usize) < entities),
            _ if is_relation => {
                return Err(self.error("is a relation, so it belongs under `links`"));
            }
            Role::Events { .. } if self.id().definition().is_some() => {
                return Err(self.error("is defined at run time, so it cannot be an event"));
            }
            Role::Components(ref owners) => owners.end() <= entities as u64,
            Role::Resource => true,
            Role::Events {
                first,
                read_by_all,
                count,
            } => {
                let most_events = match self.encoded.values.payload {
                    Payload::Binary(bytes) => bytes.len().saturating_add(MOST_WEIGHTLESS_EVENTS),
                    Payload::Positional(bytes) => bytes.len().saturating_add(WEIGHTLESS_ELEMENTS),
                    Payload::Text(..) => usize::MAX,
                };
                count as usize <= most_events
                    && first < u64::MAX / 2
                    && read_by_all <= first + u64::from(count)
            }
        };
        if !is_in_range {
            return Err(self.error("has a count or a position that is out of range"));
        }
        Ok(())
    }

    /// Reads the values, and checks that they obey their type's rules, among themselves and beside the `neighbours`.
    pub fn read(
        &self,
        notes: &mut ReadNotes,
        neighbours: Option<&World>,
    ) -> Result<Box<dyn Decoded>, Error> {
        let codec = self.saved_as.unwrap_or(self.of_type).codec;
        let reader = codec.reader_for(self.id(), self.encoded.version);
        let reader = reader.map_err(|cause| self.error(cause))?;
        let values = reader.read(&self.encoded.values.payload, self.role().count(), notes);
        let values = values.map_err(|fault| self.explain(&fault))?;
        if let Some(saved_as) = self.saved_as {
            let converted = convert(&*values, saved_as.id, self.id());
            return converted.map_err(|(at, error)| self.source.error(self.offset(at), error));
        }
        self.check_names(&*values)?;
        match self.role() {
            Role::Links(ends) => self.check_links(ends)?,
            Role::Components(_) => self.check_keys(&*values, neighbours)?,
            Role::Resource | Role::Events { .. } => {}
        }
        Ok(values)
    }

    /// The fields that the save's definition has, and the present one lacks.
    pub fn dropped_fields(&self) -> Vec<String> {
        let saved = self.saved_as.and_then(|saved| saved.id.definition());
        let both = saved.zip(self.id().definition());
        both.map_or_else(Vec::new, |(saved, present)| {
            saved.fields_lacking_in(present)
        })
    }

    fn is_present_version(&self) -> bool {
        self.encoded.version == self.of_type.codec.version()
    }

    fn explain(&self, fault: &Fault<'_>) -> Error {
        let Section {
            id,
            version,
            values,
            ..
        } = &self.encoded;
        let is_text = matches!(values.payload, Payload::Text(..));
        let advice = if self.id().definition().is_some() {
            String::new()
        } else if is_text && !self.is_present_version() {
            self.of_type.codec.version_advice(id, *version)
        } else if fault.is_unknown_field {
            "; if the field was renamed, give it `#[serde(alias)]`, and if it was removed, raise \
             the type's `version` or load with `skip_unknown`"
                .to_owned()
        } else if !is_text && self.is_present_version() {
            "; if the type has changed since the save, raise its `version`".to_owned()
        } else {
            String::new()
        };
        let cause = format!("in {id:?} (`{}`): {fault}{advice}", self.id());
        self.source.error(self.source.offset(fault.at), cause)
    }

    fn check_names(&self, values: &dyn Decoded) -> Result<(), Error> {
        if let Payload::Positional(bytes) = self.encoded.values.payload
            && let Some(names) = &self.names
            && self.is_present_version()
            && let Some(moved) = names::find_moved(names, self.of_type.codec, bytes, values)
        {
            return Err(self.error(format_args!(
                "was saved when {moved} of `{}` stood at another position; raise the type's \
                 `version`, and read this one with `migrate({} = OldType)`",
                self.id(),
                self.encoded.version
            )));
        }
        Ok(())
    }

    fn check_links(&self, ends: &[[u32; 2]]) -> Result<(), Error> {
        let relation = RelationVTable::find(self.id());
        let Some((at, fault)) = relation.and_then(|relation| (relation.first_fault)(ends)) else {
            return Ok(());
        };
        let cause = format!("link {} of {:?} {fault}", at + 1, self.encoded.id);
        Err(self.source.error(self.offset(at), cause))
    }

    fn check_keys(&self, values: &dyn Decoded, neighbours: Option<&World>) -> Result<(), Error> {
        let id = self.id();
        let Some(first_repeat) = id.info().vtable.first_repeat else {
            return Ok(());
        };
        let values = values.values();
        if let Some(at) = first_repeat(&values) {
            let cause = format!("`{id}` is unique, but an earlier entity of the save has this key");
            let error = self.source.error(self.offset(at), cause);
            return Err(error.of_kind(ErrorKind::Duplicate));
        }
        let Some(world) = neighbours else {
            return Ok(());
        };
        for (at, value) in values.into_iter().enumerate() {
            let checked = world.cell().check_value(None, id, value);
            checked.map_err(|error| error.while_doing(self.source.place(self.offset(at))))?;
        }
        Ok(())
    }
}

/// The events of a tag take no bytes. A section may have as many of them as a queue holds by default.
const MOST_WEIGHTLESS_EVENTS: usize = 1 << 20;

/// A set of slots takes memory up to its highest one, so none may lie outside the world.
pub(super) fn check_progress(progress: &[SavedProgress], blocks: usize) -> Result<(), Error> {
    for saved in progress {
        if saved
            .slots
            .iter()
            .any(|&(block, _)| block as usize >= blocks)
        {
            let message = format!(
                "the progress of {:?} names slots outside the layout",
                saved.key
            );
            return Err(Error::new(ErrorKind::BadSave, message));
        }
    }
    Ok(())
}
