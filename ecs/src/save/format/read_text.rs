//! Parsing the structure of a text save. Values stay text until their types are known.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ron::value::RawValue;
use serde::Deserialize;

use super::document::{Block, Document, Encoded, Extras, Role, Section};
use super::syntax::{Entries, PlacedKey, present};
use super::version::check_format;
use crate::codec::fault::{Fault, offset_in};
use crate::codec::handles::Label;
use crate::codec::value::Payload;
use crate::codec::value::text_fault;
use crate::progress::SavedProgress;

#[derive(Deserialize)]
#[serde(rename = "Save")]
struct Header {
    format: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Save<'s> {
    format: u32,
    #[serde(default, deserialize_with = "present")]
    game_version: Option<u32>,
    #[serde(default, borrow)]
    versions: Entries<'s, u32>,
    #[serde(default, borrow)]
    resources: Entries<'s, &'s RawValue>,
    #[serde(default, borrow)]
    entities: Entries<'s, Entries<'s, &'s RawValue>>,
    #[serde(default, borrow)]
    links: Entries<'s, Vec<(PlacedKey<'s>, &'s RawValue, PlacedKey<'s>)>>,
    #[serde(default, borrow)]
    events: Entries<'s, Queue<'s>>,
    #[serde(default)]
    progress: Vec<SavedProgress>,
    #[serde(default)]
    event_ages: BTreeMap<String, Vec<u64>>,
    #[serde(default)]
    left_out: Vec<String>,
    #[serde(default)]
    requires: Vec<[String; 2]>,
    #[serde(default)]
    spared: Vec<String>,
    #[serde(default)]
    moved: Vec<(u32, u32)>,
    #[serde(default)]
    recent: Vec<(u32, u64)>,
    #[serde(default)]
    is_started: bool,
    #[serde(default, deserialize_with = "present")]
    layout: Option<Vec<Block>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Queue<'s> {
    first: u64,
    read_by_all: u64,
    #[serde(borrow)]
    values: Vec<&'s RawValue>,
}

pub(crate) fn read(text: &str) -> Result<Document<Encoded<'_>>, Fault<'_>> {
    let save: Save<'_> = match ron::from_str(text) {
        Ok(save) => save,
        Err(error) => {
            // A newer format may have any layout, and that is the thing to say.
            ron::from_str(text).map_or(Ok(()), |Header { format }| {
                check_format(format, text.as_bytes())
            })?;
            return Err(text_fault(text, error));
        }
    };
    check_format(save.format, text.as_bytes())?;
    let header = ron::Deserializer::from_str(text).map_err(|error| text_fault(text, error))?;
    let (mut versions, mut versioned) = (BTreeMap::new(), Vec::new());
    for (PlacedKey { text: id, at }, version) in save.versions.0 {
        if versions.insert(id.clone(), version).is_some() {
            return Err(Fault::new(
                at,
                format_args!("`versions` has {at} twice; remove one"),
            ));
        }
        versioned.push((id, version, offset_in(text.as_bytes(), at.as_bytes())));
    }
    let section = |key: PlacedKey<'_>, role, values| Section {
        version: versions.get(&key.text).copied().unwrap_or(1),
        id: key.text,
        role,
        values: Encoded {
            offset: offset_in(text.as_bytes(), key.at.as_bytes()),
            payload: Payload::Text(values, header.extensions()),
        },
    };

    let (mut entities, mut positions) = (Vec::new(), HashMap::new());
    let mut columns = BTreeMap::new();
    for (position, (key, components)) in save.entities.0.into_iter().enumerate() {
        entities.push(Label::parse(&key.text));
        if positions
            .insert(Label::parse(&key.text), position as u32)
            .is_some()
        {
            return Err(Fault::new(
                key.at,
                format_args!("two entities are labelled {:?}", key.text),
            ));
        }
        for (PlacedKey { text, at }, value) in components.0 {
            let (_, owners, values) = columns.entry(text).or_insert((at, Vec::new(), Vec::new()));
            if owners.last() == Some(&position) {
                return Err(Fault::new(
                    at,
                    format_args!("entity {:?} has {at} twice", key.text),
                ));
            }
            owners.push(position);
            values.push(value.get_ron());
        }
    }
    let mut sections = Vec::new();
    for (text, (at, owners, values)) in columns {
        sections.push(section(
            PlacedKey { text, at },
            Role::Components(owners.into_iter().map(|at| at..at + 1).collect()),
            values,
        ));
    }
    for (key, value) in save.resources.0 {
        sections.push(section(key, Role::Resource, vec![value.get_ron()]));
    }
    for (key, links) in save.links.0 {
        let (mut ends, mut values) = (Vec::new(), Vec::new());
        for (source, data, target) in links {
            let [source, target] = [source, target].map(|PlacedKey { text, at }| {
                positions
                    .get(&Label::parse(&text))
                    .copied()
                    .ok_or_else(|| Fault::new(at, format_args!("no entity is labelled {text:?}")))
            });
            ends.push([source?, target?]);
            values.push(data.get_ron());
        }
        sections.push(section(key, Role::Links(ends), values));
    }
    for (key, queue) in save.events.0 {
        let role = Role::Events {
            first: queue.first,
            // A person may have deleted events.
            read_by_all: queue
                .read_by_all
                .min(queue.first.saturating_add(queue.values.len() as u64)),
            count: queue.values.len() as u32,
        };
        let values = queue.values.into_iter().map(RawValue::get_ron);
        sections.push(section(key, role, values.collect()));
    }
    // A label that no entity has is that of one which a person has deleted.
    let spared = save
        .spared
        .iter()
        .filter_map(|label| positions.get(&Label::parse(label)));
    let spared = BTreeSet::from_iter(spared.map(|&at| at as usize));
    let extras = Extras {
        spared: spared.into_iter().map(|at| at..at + 1).collect(),
        left_out: save.left_out,
        game_version: save.game_version,
        requires: save.requires,
        moved: save.moved,
        recent: save.recent,
        is_started: save.is_started,
        event_ages: save.event_ages,
        names: Vec::new(),
        versioned,
    };
    Ok(Document {
        extras,
        layout: save.layout,
        entities,
        sections,
        progress: save.progress,
    })
}
