//! Parsing the structure of a text save. Values stay text until their types are known.

use std::collections::BTreeMap;
use std::fmt;

use once_cell::sync::Lazy;
use ron::extensions::Extensions;
use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::document::{Document, EncodedValues, Role, SavedBlock, Section};
use super::extras::{Extra, ExtraReader, Extras, Positions};
use super::syntax::{Entries, PlacedKey};
use super::version::check_format;
use crate::codec::fault::{Fault, offset_in};
use crate::codec::handles::Label;
use crate::codec::reader::Payload;
use crate::codec::text::{RawText, text_fault};
use crate::progress::SavedProgress;

/// All that can be relied on in a file of any format.
#[derive(Deserialize)]
#[serde(rename = "Save")]
struct SaveHeader {
    format: u32,
}

/// The fields of a text save.
#[derive(Default)]
struct TextSave<'s> {
    format: Option<u32>,
    versions: Entries<'s, u32>,
    resources: Entries<'s, RawText<'s>>,
    entities: Entries<'s, Entries<'s, RawText<'s>>>,
    links: Entries<'s, Vec<(PlacedKey<'s>, RawText<'s>, PlacedKey<'s>)>>,
    events: Entries<'s, TextQueue<'s>>,
    progress: Vec<SavedProgress>,
    layout: Option<Vec<SavedBlock>>,
    extras: BTreeMap<&'static str, RawText<'s>>,
}

#[derive(Deserialize)]
#[serde(rename = "Queue", deny_unknown_fields)]
struct TextQueue<'s> {
    first: u64,
    read_by_all: u64,
    #[serde(borrow)]
    values: Vec<RawText<'s>>,
}

static FIELDS: Lazy<Vec<&str>> = Lazy::new(|| {
    let own = [
        "format",
        "versions",
        "resources",
        "entities",
        "links",
        "events",
        "progress",
        "layout",
    ];
    [&own, Extras::TAGS].concat()
});

// This is not derived, so that the optional parts need to be listed only in `extras.rs`.
impl<'de> Deserialize<'de> for TextSave<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Save", &FIELDS, TextSave::default())
    }
}

impl<'de> Visitor<'de> for TextSave<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a save")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = Vec::new();
        while let Some(FieldName(name)) = fields.next_key()? {
            if seen.contains(&name) {
                return Err(A::Error::duplicate_field(name));
            }
            seen.push(name);
            match name {
                "format" => self.format = Some(fields.next_value()?),
                "versions" => self.versions = fields.next_value()?,
                "resources" => self.resources = fields.next_value()?,
                "entities" => self.entities = fields.next_value()?,
                "links" => self.links = fields.next_value()?,
                "events" => self.events = fields.next_value()?,
                "progress" => self.progress = fields.next_value()?,
                "layout" => self.layout = Some(fields.next_value()?),
                tag => {
                    self.extras.insert(tag, fields.next_value()?);
                }
            }
        }
        if self.format.is_none() {
            return Err(A::Error::missing_field("format"));
        }
        Ok(self)
    }
}

/// One of [`FIELDS`].
struct FieldName(&'static str);

impl<'de> Deserialize<'de> for FieldName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_identifier(FieldName(""))
    }
}

impl Visitor<'_> for FieldName {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_str<E: serde::de::Error>(self, name: &str) -> Result<Self, E> {
        let known = FIELDS.iter().find(|known| **known == name);
        known
            .map(|name| Self(name))
            .ok_or_else(|| E::unknown_field(name, &FIELDS))
    }
}

/// Reads the optional parts from the fields that hold them.
struct ExtraFields<'a, 's> {
    fields: &'a BTreeMap<&'static str, RawText<'s>>,
    extensions: Extensions,
    positions: &'a Positions,
}

impl<'s> ExtraReader for ExtraFields<'_, 's> {
    type Error = Fault<'s>;

    fn read<T: Extra>(&mut self, tag: &'static str) -> Result<Option<T>, Fault<'s>> {
        let Some(&RawText(text)) = self.fields.get(tag) else {
            return Ok(None);
        };
        let options = ron::Options::default().with_default_extension(self.extensions);
        let content = options
            .from_str(text)
            .map_err(|error| text_fault(text, &error))?;
        Ok(Some(T::from_text(content, self.positions)))
    }
}

/// Turns the maps of a text save into sections.
struct SectionList<'s> {
    text: &'s str,
    extensions: Extensions,
    versions: BTreeMap<String, u32>,
    sections: Vec<Section<EncodedValues<'s>>>,
}

/// The components of one type, as they are found entity by entity.
struct TextColumn<'s> {
    /// Where the id first stands.
    at: &'s str,
    owners: Vec<usize>,
    values: Vec<&'s str>,
}

impl<'s> SectionList<'s> {
    fn offset(&self, part: &str) -> usize {
        offset_in(self.text.as_bytes(), part.as_bytes())
    }

    fn add(&mut self, key: PlacedKey<'_>, role: Role, values: Vec<&'s str>) {
        self.sections.push(Section {
            version: self.versions.get(&key.text).copied().unwrap_or(1),
            values: EncodedValues {
                offset: self.offset(key.at),
                payload: Payload::Text(values, self.extensions),
            },
            id: key.text,
            role,
        });
    }

    /// Returns each id with its version and its offset.
    fn add_versions(
        &mut self,
        versions: Entries<'s, u32>,
    ) -> Result<Vec<(String, u32, usize)>, Fault<'s>> {
        let mut versioned = Vec::new();
        for (PlacedKey { text: id, at }, version) in versions.0 {
            if self.versions.insert(id.clone(), version).is_some() {
                return Err(Fault::new(
                    at,
                    format_args!("`versions` has {at} twice; remove one"),
                ));
            }
            versioned.push((id, version, self.offset(at)));
        }
        Ok(versioned)
    }

    /// Returns the labels of the entities, and the position of each label.
    fn add_entities(
        &mut self,
        entities: Entries<'s, Entries<'s, RawText<'s>>>,
    ) -> Result<(Vec<Label>, Positions), Fault<'s>> {
        let mut labels = Vec::new();
        let mut positions = Positions::new();
        let mut columns = BTreeMap::new();
        for (position, (key, components)) in entities.0.into_iter().enumerate() {
            let label = Label::parse(&key.text);
            labels.push(label.clone());
            if positions.insert(label, position as u32).is_some() {
                let cause = format!("two entities are labelled {:?}", key.text);
                return Err(Fault::new(key.at, cause));
            }
            for (PlacedKey { text: id, at }, RawText(value)) in components.0 {
                let column = columns.entry(id).or_insert_with(|| TextColumn {
                    at,
                    owners: Vec::new(),
                    values: Vec::new(),
                });
                if column.owners.last() == Some(&position) {
                    return Err(Fault::new(
                        at,
                        format_args!("entity {:?} has {at} twice", key.text),
                    ));
                }
                column.owners.push(position);
                column.values.push(value);
            }
        }
        for (text, TextColumn { at, owners, values }) in columns {
            let role = Role::Components(owners.into_iter().collect());
            self.add(PlacedKey { text, at }, role, values);
        }
        Ok((labels, positions))
    }

    fn add_links(
        &mut self,
        key: PlacedKey<'s>,
        links: Vec<(PlacedKey<'s>, RawText<'s>, PlacedKey<'s>)>,
        positions: &Positions,
    ) -> Result<(), Fault<'s>> {
        let position = |PlacedKey { text, at }: PlacedKey<'s>| {
            let position = positions.get(&Label::parse(&text)).copied();
            position.ok_or_else(|| Fault::new(at, format_args!("no entity is labelled {text:?}")))
        };
        let mut ends = Vec::new();
        let mut values = Vec::new();
        for (source, RawText(data), target) in links {
            ends.push([position(source)?, position(target)?]);
            values.push(data);
        }
        self.add(key, Role::Links(ends), values);
        Ok(())
    }

    fn add_events(&mut self, key: PlacedKey<'s>, queue: TextQueue<'s>) {
        let end = queue.first.saturating_add(queue.values.len() as u64);
        let role = Role::Events {
            first: queue.first,
            // A person may have deleted events.
            read_by_all: queue.read_by_all.min(end),
            count: queue.values.len() as u32,
        };
        let values = queue.values.into_iter().map(|RawText(value)| value);
        self.add(key, role, values.collect());
    }
}

fn parse(text: &str) -> Result<TextSave<'_>, Fault<'_>> {
    ron::from_str(text).or_else(|error| {
        // A newer format may have any structure, and then its number is the thing to report.
        if let Ok(SaveHeader { format }) = ron::from_str(text) {
            check_format(format, text.as_bytes())?;
        }
        Err(text_fault(text, &error))
    })
}

pub(super) fn read(text: &str) -> Result<Document<EncodedValues<'_>>, Fault<'_>> {
    let save = parse(text)?;
    let format = save.format.unwrap_or_default();
    check_format(format, text.as_bytes())?;
    let header = ron::Deserializer::from_str(text).map_err(|error| text_fault(text, &error))?;

    let mut list = SectionList {
        text,
        extensions: header.extensions(),
        versions: BTreeMap::new(),
        sections: Vec::new(),
    };
    let versioned = list.add_versions(save.versions)?;
    let (entities, positions) = list.add_entities(save.entities)?;
    for (key, RawText(value)) in save.resources.0 {
        list.add(key, Role::Resource, vec![value]);
    }
    for (key, links) in save.links.0 {
        list.add_links(key, links, &positions)?;
    }
    for (key, queue) in save.events.0 {
        list.add_events(key, queue);
    }

    let mut extras = Extras::read(&mut ExtraFields {
        fields: &save.extras,
        extensions: list.extensions,
        positions: &positions,
    })?;
    extras.versioned = versioned;
    Ok(Document {
        format,
        layout: save.layout,
        entities,
        sections: list.sections,
        progress: save.progress,
        extras,
    })
}
