//! A section whose type is known: checking it, and reading its values.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::mem::discriminant;

use super::types::Types;
use crate::codec::guard::WEIGHTLESS_ELEMENTS;
use crate::codec::table::{Codec, Decoded, Notes};
use crate::codec::value::Payload;
use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::relation::RelationVTable;
use crate::save::format::document::{Document, Encoded, Extras, Role, Section};
use crate::save::format::names;
use crate::save::format::source::SaveSource;
use crate::world::World;

pub(super) struct Part<'a, 's> {
    pub id: ComponentId,
    pub codec: &'static Codec,
    pub section: Section<Encoded<'a>>,
    /// The section's position in the save.
    pub position: usize,
    source: &'a SaveSource<'s>,
}

impl<'a, 's> Part<'a, 's> {
    /// Finds each section's type, and checks its structure. Also returns the ids that were skipped.
    pub fn resolve(
        world: &World,
        source: &'a SaveSource<'s>,
        document: &mut Document<Encoded<'a>>,
        skips_unknown: bool,
    ) -> Result<(Vec<Self>, Vec<String>), Error> {
        let types = Types::new(world, document.sections.iter().map(|section| &*section.id));
        let (mut parts, mut skipped, mut seen) = (Vec::new(), BTreeSet::new(), HashSet::new());
        let mut find = |id: &str, offset| match types.find(id) {
            Some(found) => Ok(Some(found)),
            None if skips_unknown => {
                skipped.insert(id.to_owned());
                Ok(None)
            }
            None => Err(source
                .error(offset, types.explain_missing(id))
                .of_kind(ErrorKind::Missing)),
        };
        for (position, section) in std::mem::take(&mut document.sections)
            .into_iter()
            .enumerate()
        {
            if let Some((id, codec)) = find(&section.id, section.values.offset)? {
                let is_new = seen.insert((id, discriminant(&section.role)));
                let part = Self {
                    id,
                    codec,
                    section,
                    position,
                    source,
                };
                part.check_structure(document.entities.len(), is_new)?;
                parts.push(part);
            }
        }
        for (id, version, offset) in &document.extras.versioned {
            // A person may have written the id in one place and an alias in the other.
            let found = find(id, *offset)?.map(|(id, _)| id);
            let of_type = parts.iter_mut().filter(|part| Some(part.id) == found);
            of_type.for_each(|part| part.section.version = *version);
        }
        // The order of a file's fields means nothing.
        parts.sort_by_key(|part| part.id);
        Ok((parts, skipped.into_iter().collect()))
    }

    fn error(&self, cause: impl Display) -> Error {
        self.source.error(
            self.section.values.offset,
            format_args!("{:?} {cause}", self.section.id),
        )
    }

    /// Where a value is, as nearly as the form allows.
    fn offset(&self, position: usize) -> usize {
        match &self.section.values.payload {
            Payload::Binary(_) => self.section.values.offset,
            Payload::Text(values, _) => self.source.offset(values[position].as_bytes()),
        }
    }

    fn check_structure(&self, entities: usize, is_new: bool) -> Result<(), Error> {
        let is_in_range = match (&self.section.role, RelationVTable::find(self.id)) {
            _ if !is_new => return Err(self.error("is there twice, perhaps under an alias")),
            (Role::Links(_), None) => return Err(self.error("is not a relation")),
            (Role::Links(ends), Some(_)) => ends
                .as_flattened()
                .iter()
                .all(|&end| (end as usize) < entities),
            (_, Some(_)) => return Err(self.error("is a relation, so it belongs under `links`")),
            (Role::Components(owners), None) => owners.end() <= entities as u64,
            (Role::Resource, None) => true,
            (
                &Role::Events {
                    first,
                    read_by_all,
                    count,
                },
                None,
            ) => {
                let has_data = match self.section.values.payload {
                    Payload::Binary(bytes) => {
                        count as usize <= bytes.len().saturating_add(WEIGHTLESS_ELEMENTS)
                    }
                    Payload::Text(..) => true,
                };
                has_data && first < u64::MAX / 2 && read_by_all <= first + u64::from(count)
            }
        };
        match is_in_range {
            true => Ok(()),
            false => Err(self.error("has a count or a position that is out of range")),
        }
    }

    /// Reads and checks the values. `ignored` gets each field that the type lacks, with its offset.
    pub fn read(
        &self,
        extras: &Extras,
        neighbours: Option<&World>,
        ignored: &mut Vec<(usize, String)>,
    ) -> Result<Box<dyn Decoded>, Error> {
        let mut notes = Notes::default();
        let values = self.decode(&mut notes)?;
        let describe = |(at, field)| {
            (
                self.offset(at),
                format!("`{field}` in {:?}", self.section.id),
            )
        };
        ignored.extend(notes.ignored.into_iter().map(describe));
        if let Payload::Binary(bytes) = self.section.values.payload
            && let Some(names) = extras.names.get(self.position)
            && self.section.version == self.codec.version()
            && let Some(moved) = names::find_moved(
                names,
                self.codec,
                bytes,
                &*values,
                self.section.role.count(),
            )
        {
            let (id, version) = (self.id, self.section.version);
            return Err(self.error(format_args!(
                "was saved when {moved} of `{id}` stood at another position; raise the type's \
                 `version`, and read this one with `migrate({version} = OldType)`"
            )));
        }
        self.check(&*values, neighbours).map(|()| values)
    }

    fn decode(&self, notes: &mut Notes) -> Result<Box<dyn Decoded>, Error> {
        let (id, version, present) = (self.id, self.section.version, self.codec.version());
        let reader = (self.codec.reader_for(id, version)).map_err(|cause| self.error(cause))?;
        reader
            .read(
                &self.section.values.payload,
                self.section.role.count(),
                notes,
            )
            .map_err(|fault| {
                let advice = match self.section.values.payload {
                    Payload::Text(..) => self.codec.version_advice(&self.section.id, version),
                    Payload::Binary(_)
                        if version == present && !fault.cause.contains("`version`") =>
                    {
                        "; if the type has changed since the save, raise its `version`".to_owned()
                    }
                    _ => String::new(),
                };
                let cause = format!("in {:?} (`{id}`): {}{advice}", self.section.id, fault.cause);
                self.source.error(self.source.offset(fault.at), cause)
            })
    }

    /// Whether the values obey their type's rules, among themselves and beside the `neighbours`.
    fn check(&self, values: &dyn Decoded, neighbours: Option<&World>) -> Result<(), Error> {
        if let (Role::Links(ends), Some(linking)) =
            (&self.section.role, RelationVTable::find(self.id))
            && let Some((at, fault)) = (linking.first_fault)(ends)
        {
            return Err(self.source.error(
                self.offset(at),
                format_args!("link {} of {:?} {fault}", at + 1, self.section.id),
            ));
        }
        let Role::Components(_) = &self.section.role else {
            return Ok(());
        };
        if let Some(first_repeat) = self.id.info().vtable.first_repeat {
            let values = Vec::from_iter((0..self.section.role.count()).map(|at| values.value(at)));
            if let Some(at) = first_repeat(&values) {
                let id = self.id;
                let cause =
                    format!("`{id}` is unique, but an earlier entity of the save has this key");
                let error = self.source.error(self.offset(at), cause);
                return Err(error.of_kind(ErrorKind::Duplicate));
            }
            for (at, &value) in values.iter().enumerate() {
                let checked = neighbours.map_or(Ok(()), |world| {
                    world.cell().check_value(None, self.id, value)
                });
                checked.map_err(|error| error.while_doing(self.source.place(self.offset(at))))?;
            }
        }
        Ok(())
    }
}
