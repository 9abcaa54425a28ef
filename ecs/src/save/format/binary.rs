//! The binary form of a whole save.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::document::{Document, EncodedValues, LiveValues, SavedBlock, Section};
use super::extras::{Extra, ExtraReader, ExtraWriter, Extras};
use super::version::{FIRST_EXACT_FORMAT, check_format};
use crate::codec::binary::{BinaryList, append, check_end, take};
use crate::codec::fault::{Fault, offset_in};
use crate::codec::handles::{Label, handle};
use crate::codec::reader::Payload;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::progress::{SavedProgress, keys};

/// No text begins like this.
pub(super) const MAGIC: [u8; 4] = *b"\x89ECS";

#[derive(Serialize, Deserialize)]
struct BinaryProgress {
    key: String,
    number: u64,
    slots: Vec<(u32, u64)>,
    entities: Vec<Entity>,
}

pub(crate) fn write(document: &Document<LiveValues<'_>>) -> Result<Vec<u8>, Error> {
    // Most values take about as much room in a save as in memory, and most entities a few bytes.
    let room = |live: &LiveValues<'_>| live.values.len() * live.of_type.id.info().layout.size();
    let value_bytes: usize = document
        .sections
        .iter()
        .map(|section| room(&section.values))
        .sum();
    let mut bytes = Vec::with_capacity(value_bytes + 5 * document.entities.len() + 1024);
    bytes.extend(MAGIC);
    bytes.extend(document.format.to_le_bytes());
    append(&mut bytes, &document.layout);
    write_entities(&document.entities, &mut bytes);

    append(&mut bytes, &document.sections.len());
    let mut list = BinaryList::default();
    for section in &document.sections {
        let LiveValues {
            of_type,
            values: live,
        } = &section.values;
        list.data.clear();
        list.data.reserve(room(&section.values));
        of_type.write(live, &mut list).map_err(|cause| {
            let message = format!("`{}` cannot be written: {cause}", of_type.id);
            Error::new(ErrorKind::BadSave, message)
        })?;
        append(&mut bytes, &(&section.id, section.version, &section.role));
        append_with_length(&mut bytes, &[&list.shape, &list.data]);
    }

    append(&mut bytes, &document.progress.len());
    for saved in &document.progress {
        let key = keys::numbered(&saved.key, saved.order);
        append(
            &mut bytes,
            &(key, saved.number, &saved.slots, &saved.entities),
        );
    }

    let mut parts = BinaryExtras::default();
    document.extras.write(&mut parts);
    let systems: Vec<_> = document
        .progress
        .iter()
        .map(|saved| saved.system.clone())
        .collect();
    if !systems.is_empty() {
        parts.write("systems", &systems);
    }
    if document.progress.iter().any(|saved| !saved.ages.is_empty()) {
        let ages: Vec<_> = document
            .progress
            .iter()
            .map(|saved| saved.ages.clone())
            .collect();
        parts.write("reader_ages", &ages);
    }
    parts.0.sort_by_key(|&(tag, _)| tag);
    append(&mut bytes, &parts.0.len());
    for (tag, content) in &parts.0 {
        append(&mut bytes, tag);
        append_with_length(&mut bytes, &[content]);
    }

    let checksum = xxh3_64(&bytes);
    bytes.extend(checksum.to_le_bytes());
    Ok(bytes)
}

fn append_with_length(bytes: &mut Vec<u8>, pieces: &[&[u8]]) {
    append(
        bytes,
        &pieces.iter().map(|piece| piece.len()).sum::<usize>(),
    );
    for piece in pieces {
        bytes.extend_from_slice(piece);
    }
}

/// Each entity is written as the number of indices between it and the one before, and its generation.
fn write_entities(labels: &[Label], bytes: &mut Vec<u8>) {
    append(bytes, &labels.len());
    let mut next_index = 0;
    for label in labels {
        let Label::Handle(entity) = label else {
            unreachable!("only a person gives an entity a name")
        };
        let skipped = entity.index().wrapping_sub(next_index);
        next_index = entity.index() + 1;
        append(bytes, &(skipped, entity.generation()));
    }
}

/// The tag and the content of each optional part that is written.
#[derive(Default)]
struct BinaryExtras(Vec<(&'static str, Vec<u8>)>);

impl ExtraWriter for BinaryExtras {
    fn write<T: Extra>(&mut self, tag: &'static str, content: &T) {
        if let Some(content) = content.to_binary() {
            let mut bytes = Vec::new();
            append(&mut bytes, content);
            self.0.push((tag, bytes));
        }
    }
}

/// The tag and the content of each optional part that a file has.
struct FoundExtras<'s>(Vec<(&'s str, &'s [u8])>);

impl<'s> ExtraReader for FoundExtras<'s> {
    type Error = Fault<'s>;

    fn read<T: Extra>(&mut self, tag: &'static str) -> Result<Option<T>, Fault<'s>> {
        let Some(&(_, mut content)) = self.0.iter().rfind(|(found, _)| *found == tag) else {
            return Ok(None);
        };
        let part = T::from_binary(take(&mut content)?);
        check_end(content)?;
        Ok(Some(part))
    }
}

fn read_extras<'s>(bytes: &mut &'s [u8]) -> Result<Extras, Fault<'s>> {
    let parts: Vec<(&str, &[u8])> = take(bytes)?;
    if let Some(&(tag, _)) = parts.iter().find(|(tag, _)| !Extras::TAGS.contains(tag)) {
        let cause = format!("it has a part {tag:?}, which a newer program may have written");
        return Err(Fault::new(tag, cause));
    }
    Extras::read(&mut FoundExtras(parts))
}

/// Checks what surrounds the body of a file, and returns the format and that body.
fn open(bytes: &[u8]) -> Result<(u32, &[u8]), Fault<'_>> {
    if !bytes.starts_with(&MAGIC) && !MAGIC.starts_with(bytes) {
        return Err(Fault::new(bytes, "it is not a save"));
    }
    let cut_short = || Fault::new(&bytes[bytes.len()..], "it is cut short");
    let after_magic = bytes.get(MAGIC.len()..).unwrap_or_default();
    let (format_bytes, rest) = after_magic.split_first_chunk().ok_or_else(cut_short)?;
    let format = u32::from_le_bytes(*format_bytes);
    check_format(format, format_bytes)?;
    let (body, checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
    if xxh3_64(&bytes[..bytes.len() - checksum.len()]) != u64::from_le_bytes(*checksum) {
        let cause = "its checksum is wrong, so it is damaged or cut short";
        return Err(Fault::new(checksum, cause));
    }
    Ok((format, body))
}

fn read_entities<'s>(bytes: &mut &'s [u8], format: u32) -> Result<Vec<Label>, Fault<'s>> {
    let start = *bytes;
    let count: usize = take(bytes)?;
    let mut labels = Vec::with_capacity(count.min(bytes.len()));
    let mut next_index = Some(0_u32);
    for _ in 0..count {
        let (skipped, generation): (u32, u32) = take(bytes)?;
        // In format 1 no entity had moved, so indices could only rise.
        let index = match format {
            1 => next_index.and_then(|next| next.checked_add(skipped)),
            _ => next_index.map(|next| next.wrapping_add(skipped)),
        };
        let Some(entity) = index.and_then(|index| handle(index, generation)) else {
            return Err(Fault::new(start, "an entity's handle is out of range"));
        };
        next_index = entity.index().checked_add(1);
        labels.push(Label::Handle(entity));
    }
    Ok(labels)
}

pub(super) fn read(bytes: &[u8]) -> Result<Document<EncodedValues<'_>>, Fault<'_>> {
    let (format, mut rest) = open(bytes)?;
    let layout: Option<Vec<SavedBlock>> = take(&mut rest)?;
    let entities = read_entities(&mut rest, format)?;
    let sections: Vec<Section<&[u8]>> = take(&mut rest)?;
    let progress: Vec<BinaryProgress> = take(&mut rest)?;
    let start_of_extras = rest;
    let mut extras = match format {
        1 => Extras::default(),
        _ => read_extras(&mut rest)?,
    };
    check_end(rest)?;
    if extras.entities_end() > entities.len() as u64 {
        let cause = "a list of entities names one that the save lacks";
        return Err(Fault::new(start_of_extras, cause));
    }

    let mut systems = std::mem::take(&mut extras.systems).into_iter();
    let mut ages = std::mem::take(&mut extras.reader_ages).into_iter();
    let progress = progress.into_iter().map(|progress| SavedProgress {
        key: progress.key,
        system: systems.next().unwrap_or_default(),
        number: progress.number,
        slots: progress.slots,
        entities: progress.entities,
        ages: ages.next().unwrap_or_default(),
        ..SavedProgress::default()
    });
    let payload = if format >= FIRST_EXACT_FORMAT {
        Payload::Binary
    } else {
        Payload::Positional
    };
    let sections = sections.into_iter().map(|section| Section {
        values: EncodedValues {
            offset: offset_in(bytes, section.values),
            payload: payload(section.values),
        },
        id: section.id,
        version: section.version,
        role: section.role,
    });
    Ok(Document {
        format,
        layout,
        entities,
        sections: sections.collect(),
        progress: progress.collect(),
        extras,
    })
}
