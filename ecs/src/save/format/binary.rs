//! The binary form.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::document::{Block, Document, Encoded, Extras, Section};
use super::names;
use super::version::FORMAT;
use super::version::check_format;
use crate::codec::fault::{Fault, offset_in};
use crate::codec::handles::{Label, handle};
use crate::codec::table::Live;
use crate::codec::value::Payload;
use crate::codec::value::{check_end, explain, write_binary};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::progress::{SavedProgress, keys};

/// No text begins like this.
pub(crate) const MAGIC: [u8; 4] = *b"\x89ECS";

/// The tags of the optional parts.
const EVENT_AGES: &str = "event_ages";
const GAME_VERSION: &str = "game_version";
const IS_STARTED: &str = "is_started";
const LEFT_OUT: &str = "left_out";
const MOVED: &str = "moved";
const NAMES: &str = "names";
const RECENT: &str = "recent";
const REQUIRES: &str = "requires";
const SPARED: &str = "spared";
const SYSTEMS: &str = "systems";

/// Written with its length, in one piece.
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

fn extra(
    tag: &'static str,
    content: &impl Serialize,
    is_empty: bool,
) -> Option<postcard::Result<(&'static str, Bytes)>> {
    (!is_empty).then(|| Ok((tag, Bytes(write_binary([content], Vec::new())?))))
}

pub(crate) fn write(document: &Document<Live<'_>>) -> Result<Vec<u8>, Error> {
    let refusal = |what: &dyn std::fmt::Display, cause| {
        Error::new(
            ErrorKind::BadSave,
            format!("`{what}` cannot be written: {}", explain(cause)),
        )
    };
    let (mut sections, mut all_names) = (Vec::new(), Vec::new());
    for Section {
        id,
        version,
        role,
        values: live,
    } in &document.sections
    {
        // Most values take about as much room in a save as in memory.
        let room = Vec::with_capacity(live.values.len() * live.id.info().layout.size());
        let values =
            (live.codec.to_binary)(&live.values, room).map_err(|cause| refusal(&live.id, cause))?;
        sections.push((id, version, role, Bytes(values)));
        all_names.push(names::record(live)?);
    }
    let mut next_index = 0;
    let mut entities = Vec::with_capacity(document.entities.len());
    for label in &document.entities {
        if let Label::Handle(entity) = label {
            let skipped = entity
                .index()
                .wrapping_sub(std::mem::replace(&mut next_index, entity.index() + 1));
            entities.push((skipped, entity.generation()));
        }
    }
    let progress = Vec::from_iter(document.progress.iter().map(|saved| {
        (
            keys::numbered(&saved.key, saved.order),
            saved.number,
            &saved.slots,
            &saved.entities,
        )
    }));
    let systems = Vec::from_iter(document.progress.iter().map(|saved| &saved.system));
    let Extras {
        is_started,
        moved,
        recent,
        spared,
        left_out,
        event_ages,
        requires,
        game_version,
        ..
    } = &document.extras;
    let extras = [
        extra(EVENT_AGES, event_ages, event_ages.is_empty()),
        game_version.and_then(|version| extra(GAME_VERSION, &version, false)),
        extra(IS_STARTED, is_started, !is_started),
        extra(LEFT_OUT, left_out, left_out.is_empty()),
        extra(MOVED, moved, moved.is_empty()),
        extra(
            NAMES,
            &all_names,
            all_names.iter().all(|names| names.met.is_empty()),
        ),
        extra(RECENT, recent, recent.is_empty()),
        extra(REQUIRES, requires, requires.is_empty()),
        extra(SPARED, spared, spared.is_empty()),
        extra(SYSTEMS, &systems, systems.is_empty()),
    ];
    let extras: Vec<_> = Result::from_iter(extras.into_iter().flatten())
        .map_err(|cause| refusal(&"World", cause))?;
    let values: usize = sections
        .iter()
        .map(|(.., Bytes(values))| values.len())
        .sum();
    let mut bytes = Vec::with_capacity(values + 5 * entities.len() + 1024);
    bytes.extend([MAGIC, FORMAT.to_le_bytes()].as_flattened());
    let body = (&document.layout, entities, sections, progress, extras);
    let mut bytes = write_binary([&body], bytes).map_err(|cause| refusal(&"World", cause))?;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

#[derive(Deserialize)]
struct Body<'s> {
    layout: Option<Vec<Block>>,
    /// How many slots lie before each entity and after the last, and its generation.
    entities: Vec<(u32, u32)>,
    #[serde(borrow)]
    sections: Vec<Section<&'s [u8]>>,
    progress: Vec<Progress>,
}

#[derive(Deserialize)]
struct Progress(String, u64, Vec<(u32, u64)>, Vec<Entity>);

/// Reads a value off the front of `bytes`, and gives the rest.
fn parse<'s, T: Deserialize<'s>>(bytes: &'s [u8]) -> Result<(T, &'s [u8]), Fault<'s>> {
    let mut deserializer = postcard::Deserializer::from_bytes(bytes);
    let parsed = T::deserialize(&mut deserializer);
    let rest = deserializer.finalize().unwrap_or(bytes);
    Ok((
        parsed.map_err(|cause| Fault::new(rest, explain(cause)))?,
        rest,
    ))
}

fn parse_all<'s, T: Deserialize<'s>>(bytes: &'s [u8]) -> Result<T, Fault<'s>> {
    let (parsed, rest) = parse(bytes)?;
    check_end(rest).map(|()| parsed)
}

fn read_extras<'s>(bytes: &'s [u8], progress: &mut [SavedProgress]) -> Result<Extras, Fault<'s>> {
    let mut extras = Extras::default();
    for (tag, content) in parse_all::<Vec<(&str, &[u8])>>(bytes)? {
        match tag {
            EVENT_AGES => extras.event_ages = parse_all(content)?,
            GAME_VERSION => extras.game_version = Some(parse_all(content)?),
            IS_STARTED => extras.is_started = parse_all(content)?,
            LEFT_OUT => extras.left_out = parse_all(content)?,
            MOVED => extras.moved = parse_all(content)?,
            NAMES => extras.names = parse_all(content)?,
            RECENT => extras.recent = parse_all(content)?,
            REQUIRES => extras.requires = parse_all(content)?,
            SPARED => extras.spared = parse_all(content)?,
            SYSTEMS => {
                for (saved, system) in progress.iter_mut().zip(parse_all::<Vec<_>>(content)?) {
                    saved.system = system;
                }
            }
            _ => {
                return Err(Fault::new(
                    tag,
                    format_args!("it has a part {tag:?}, which a newer program may have written"),
                ));
            }
        }
    }
    Ok(extras)
}

pub(crate) fn read(bytes: &[u8]) -> Result<Document<Encoded<'_>>, Fault<'_>> {
    if !bytes.starts_with(&MAGIC) && !MAGIC.starts_with(bytes) {
        return Err(Fault::new(bytes, "it is not a save"));
    }
    let cut_short = || Fault::new(&bytes[bytes.len()..], "it is cut short");
    let (format, rest) = bytes
        .get(MAGIC.len()..)
        .and_then(<[u8]>::split_first_chunk)
        .ok_or_else(cut_short)?;
    check_format(u32::from_le_bytes(*format), format)?;
    let has_extras = u32::from_le_bytes(*format) > 1;
    let (body, checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
    if xxh3_64(&bytes[..bytes.len() - checksum.len()]) != u64::from_le_bytes(*checksum) {
        return Err(Fault::new(
            checksum,
            "its checksum is wrong, so it is damaged or cut short",
        ));
    }
    let (read, rest) = parse::<Body<'_>>(body)?;
    let saved = |Progress(key, number, slots, entities)| SavedProgress {
        key,
        number,
        slots,
        entities,
        ..SavedProgress::default()
    };
    let mut progress = Vec::from_iter(read.progress.into_iter().map(saved));
    let extras = match has_extras {
        true => read_extras(rest, &mut progress)?,
        false => check_end(rest).map(|()| Extras::default())?,
    };
    if extras.spared.end() > read.entities.len() as u64 {
        return Err(Fault::new(
            rest,
            "the list of entities with transient components names one that the save lacks",
        ));
    }

    let mut next_index = Some(0_u32);
    let mut label = |(skipped, generation)| {
        // In format 1 no entity had moved, so indices could only rise.
        let index = Some(next_index?.wrapping_add(skipped))
            .filter(|&index| has_extras || index >= skipped)?;
        next_index = index.checked_add(1);
        handle(index, generation).map(Label::Handle)
    };
    let mut entities = Vec::with_capacity(read.entities.len());
    for entity in read.entities {
        entities.push(
            label(entity).ok_or_else(|| Fault::new(body, "an entity's handle is out of range"))?,
        );
    }
    let encoded = |values| Encoded {
        offset: offset_in(bytes, values),
        payload: Payload::Binary(values),
    };
    let sections = read.sections.into_iter().map(|section| Section {
        values: encoded(section.values),
        id: section.id,
        version: section.version,
        role: section.role,
    });
    Ok(Document {
        layout: read.layout,
        entities,
        sections: sections.collect(),
        progress,
        extras,
    })
}
