//! The binary form.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::FORMAT;
use super::codec::Live;
use super::document::{Block, Document, Encoded, Payload, Section};
use super::fault::{Fault, check_format, offset_in};
use super::handles::{Label, handle};
use super::value::{check_end, explain, write_binary};
use crate::error::{Error, ErrorKind};
use crate::progress::SavedProgress;

/// No text begins like this.
pub(super) const MAGIC: [u8; 4] = *b"\x89ECS";

/// Written with its length, in one piece.
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

pub(super) fn write(document: &Document<Live<'_>>) -> Result<Vec<u8>, Error> {
    let refusal = |what: &dyn std::fmt::Display, cause| {
        Error::new(
            ErrorKind::BadSave,
            format!("`{what}` cannot be written: {}", explain(cause)),
        )
    };
    let mut sections = Vec::new();
    for Section {
        id,
        version,
        role,
        values: live,
    } in &document.sections
    {
        let values = (live.codec.to_binary)(&live.values, Vec::new())
            .map_err(|cause| refusal(&live.id, cause))?;
        sections.push((id, version, role, Bytes(values)));
    }
    let mut next_index = 0;
    let entities = document.entities.iter().filter_map(|label| {
        let Label::Handle(entity) = label else {
            return None;
        };
        let skipped = entity.index() - std::mem::replace(&mut next_index, entity.index() + 1);
        Some((skipped, entity.generation()))
    });
    let entities = Vec::from_iter(entities);
    let body = (&document.layout, entities, sections, &document.progress);
    let mut bytes = write_binary([&body], [MAGIC, FORMAT.to_le_bytes()].concat())
        .map_err(|cause| refusal(&"World", cause))?;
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
    progress: Vec<SavedProgress>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Document<Encoded<'_>>, Fault<'_>> {
    if !bytes.starts_with(&MAGIC) && !MAGIC.starts_with(bytes) {
        return Err(Fault::new(bytes, "it is not a save"));
    }
    let cut_short = || Fault::new(&bytes[bytes.len()..], "it is cut short");
    let (format, rest) = bytes
        .get(MAGIC.len()..)
        .and_then(<[u8]>::split_first_chunk)
        .ok_or_else(cut_short)?;
    check_format(u32::from_le_bytes(*format), format)?;
    let (body, checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
    if xxh3_64(&bytes[..bytes.len() - checksum.len()]) != u64::from_le_bytes(*checksum) {
        return Err(Fault::new(
            checksum,
            "its checksum is wrong, so it is damaged or cut short",
        ));
    }
    let mut deserializer = postcard::Deserializer::from_bytes(body);
    let parsed = Body::deserialize(&mut deserializer);
    let rest = deserializer.finalize().unwrap_or(body);
    let read = parsed.map_err(|cause| Fault::new(rest, explain(cause)))?;
    check_end(rest)?;

    let mut next_index = Some(0_u32);
    let entities = read.entities.into_iter().map(|(skipped, generation)| {
        let index = next_index?.checked_add(skipped)?;
        next_index = index.checked_add(1);
        handle(index, generation).map(Label::Handle)
    });
    let entities = entities
        .collect::<Option<_>>()
        .ok_or_else(|| Fault::new(body, "an entity's handle is out of range"))?;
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
        progress: read.progress,
    })
}
