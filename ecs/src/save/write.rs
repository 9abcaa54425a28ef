//! Writing a save, and making sure that it would load again.

use std::collections::HashMap;
use std::mem::discriminant;

use super::compare;
use super::format::source::SaveSource;
use super::format::{binary, write_text};
use super::gather::LiveDocument;
use super::section::{TypedSection, check_progress};
use crate::codec::handles::Remap;
use crate::codec::reader::{Payload, ReadNotes};
use crate::codec::text::Strictness;
use crate::error::{Error, ErrorKind};
use crate::world::World;

/// Writes a document that was gathered from `world`, and reads it back.
pub(super) fn write(
    world: &World,
    document: &LiveDocument<'_>,
    is_text: bool,
) -> Result<Vec<u8>, Error> {
    let written = if is_text {
        write_text::write(document).map(String::into_bytes)
    } else {
        binary::write(document)
    };
    let bytes = written.map_err(|error| error.while_doing("cannot save"))?;
    let unchanged = Remap {
        keeps_others: true,
        ..Remap::default()
    };
    let (outcome, _) = unchanged.apply(|| read_back(world, &bytes, document));
    outcome.map_err(|error| error.while_doing("cannot save, as it would not load again"))?;
    Ok(bytes)
}

/// Reads all of a save with the checks of a load, and compares the values with those that were `written`.
fn read_back(world: &World, bytes: &[u8], written: &LiveDocument<'_>) -> Result<(), Error> {
    let source = SaveSource::new(bytes)?;
    let mut document = source.parse()?;
    let (sections, _) = TypedSection::resolve(world, &source, &mut document, false)?;
    let blocks = document.layout.map_or(0, |layout| layout.len());
    check_progress(&document.progress, blocks)?;

    let mut originals = HashMap::new();
    for section in &written.sections {
        let key = (section.values.of_type.id, discriminant(&section.role));
        originals.insert(key, &section.values);
    }
    for section in &sections {
        let mut notes = ReadNotes::new(Strictness::Strict);
        let values = section.read(&mut notes, None)?;
        let bytes = match section.encoded.values.payload {
            // The type has asked for just the structure that it wrote, so there is nothing to compare.
            Payload::Binary(_) if !notes.has_read_text && !notes.has_chosen => continue,
            Payload::Binary(bytes) if !notes.has_read_text => Some(bytes),
            _ => None,
        };
        let original = originals[&(section.id(), discriminant(section.role()))];
        compare::check(original, &*values, bytes, notes.was_buffered).map_err(|cause| {
            Error::new(
                ErrorKind::BadSave,
                format!("in `{}`, {cause}", section.id()),
            )
        })?;
    }
    Ok(())
}
