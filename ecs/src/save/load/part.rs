//! A section whose type is known: checking it, and reading its values.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::mem::discriminant;

use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::index::Uniqueness;
use crate::meta::Meta;
use crate::relation::ChildOf;
use crate::save::codec::{Codec, Decoded};
use crate::save::document::{Encoded, Payload, Role, Section};
use crate::save::guard::WEIGHTLESS_ELEMENTS;
use crate::save::source::Source;
use crate::world::World;

pub(super) struct Part<'a, 's> {
    pub id: ComponentId,
    pub codec: &'static Codec,
    pub section: Section<Encoded<'a>>,
    source: &'a Source<'s>,
}

impl<'a, 's> Part<'a, 's> {
    /// Finds each section's type, and checks its structure. Also returns the ids that were skipped.
    pub fn resolve(
        world: &mut World,
        source: &'a Source<'s>,
        sections: Vec<Section<Encoded<'a>>>,
        entities: usize,
        skips_unknown: bool,
    ) -> Result<(Vec<Self>, Vec<String>), Error> {
        let (mut parts, mut skipped, mut seen) = (Vec::new(), BTreeSet::new(), HashSet::new());
        for section in sections {
            if section.id == ChildOf::meta().stable_name() {
                world.register_relation::<ChildOf>()?;
            }
            let id = world.component_with_id(&section.id);
            match id.zip(id.and_then(Codec::of)) {
                Some((id, codec)) => {
                    let is_new = seen.insert((id, discriminant(&section.role)));
                    let part = Self {
                        id,
                        codec,
                        section,
                        source,
                    };
                    part.check_structure(entities, is_new)?;
                    parts.push(part);
                }
                None if skips_unknown => _ = skipped.insert(section.id),
                None => {
                    let cause = match id {
                        Some(id) => format!(
                            "`{id}` has the id {:?}, but is not saved; give it `save`",
                            section.id
                        ),
                        None => format!(
                            "no type has the id {:?} ({}); correct it, or `register` the type",
                            section.id,
                            known_ids(world)
                        ),
                    };
                    let error = source.error(
                        section.values.offset,
                        cause + ", or load with `skip_unknown`",
                    );
                    return Err(error.of_kind(ErrorKind::Missing));
                }
            }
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
            Payload::Text(values) => self.source.offset(values[position].as_bytes()),
        }
    }

    fn check_structure(&self, entities: usize, is_new: bool) -> Result<(), Error> {
        let is_in_range = match (&self.section.role, &self.codec.linking) {
            _ if !is_new => return Err(self.error("is there twice")),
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
                    Payload::Text(_) => true,
                };
                has_data && first < u64::MAX / 2 && read_by_all <= first + u64::from(count)
            }
        };
        match is_in_range {
            true => Ok(()),
            false => Err(self.error("has a count or a position that is out of range")),
        }
    }

    pub fn decode(&self) -> Result<Box<dyn Decoded>, Error> {
        let (id, version, present) = (self.id, self.section.version, self.codec.version());
        let reader = self
            .codec
            .reader(version)
            .ok_or_else(|| match version > present {
                true => self.error(format_args!(
                    "has version {version}, but `{id}` is at version {present}; a newer program \
                     may have written it"
                )),
                false => self.error(format_args!(
                    "has version {version}, which `{id}` cannot read; add `migrate({version} = \
                     OldType)` to it"
                )),
            })?;
        reader
            .read(&self.section.values.payload, self.section.role.count())
            .map_err(|fault| {
                let advice = match self.section.values.payload {
                    Payload::Text(_) if version != present => format!(
                        "; if it is written for version {present} and not {version}, add \
                         `versions: {{{:?}: {present}}}`",
                        self.section.id
                    ),
                    _ => String::new(),
                };
                let cause = format!("in {:?} (`{id}`): {}{advice}", self.section.id, fault.cause);
                self.source.error(self.source.offset(fault.at), cause)
            })
    }

    /// Whether the values obey their type's rules, among themselves and beside the `neighbours`.
    pub fn check(&self, values: &dyn Decoded, neighbours: Option<&World>) -> Result<(), Error> {
        if let (Role::Links(ends), Some(linking)) = (&self.section.role, &self.codec.linking)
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
        for Uniqueness(first_repeat) in self.id.info().vtable.attachments() {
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

fn known_ids(world: &World) -> String {
    const MOST_LISTED: usize = 24;
    let all = world.store.pools().map(|pool| pool.id());
    let saved = all.filter(|&id| Codec::of(id).is_some());
    let ids: BTreeSet<_> = saved
        .map(|id| id.meta())
        .chain([ChildOf::meta()])
        .map(|meta| format!("{:?}", meta.stable_name()))
        .collect();
    let more = if ids.len() > MOST_LISTED {
        ", and more"
    } else {
        ""
    };
    format!(
        "the world knows {}{more}",
        Vec::from_iter(ids.into_iter().take(MOST_LISTED)).join(", ")
    )
}
