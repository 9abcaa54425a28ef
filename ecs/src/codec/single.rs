//! One value as text, outside any save: for prefabs, copies and the inspector.

use std::fmt::Display;

use ron::extensions::Extensions;
use serde::Serialize;

use super::fault::Fault;
use super::handles::{Label, Remap, handles_in};
use super::hasher::StableHasher;
use super::reader::{Payload, ReadNotes, Reader};
use super::table::Codec;
use super::text::{Strictness, write_value};
use crate::component::{ComponentId, Value};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};

/// Reads one value. A field that its type lacks is an error.
pub(crate) fn read<'s>(
    reader: &dyn Reader,
    text: &'s str,
    extensions: Extensions,
) -> Result<Box<Value>, Fault<'s>> {
    read_with(reader, text, extensions, Strictness::Strict)
}

fn read_with<'s>(
    reader: &dyn Reader,
    text: &'s str,
    extensions: Extensions,
    strictness: Strictness,
) -> Result<Box<Value>, Fault<'s>> {
    let payload = Payload::Text(vec![text], extensions);
    let mut values = reader.read(&payload, 1, &mut ReadNotes::new(strictness))?;
    Ok(values.pop().expect("one value has been read"))
}

/// Reads a value that a person has written under the id `name`. Its handles become placeholders, and the label of each
/// is returned too.
pub(crate) fn read_labelled<'s>(
    id: ComponentId,
    name: &str,
    version: u32,
    text: &'s str,
    extensions: Extensions,
) -> Result<(Box<Value>, Vec<String>), Fault<'s>> {
    let refusal = |cause: &str| Fault::new(text.trim_start(), format_args!("it {cause}"));
    let Some(codec) = Codec::of(id) else {
        return Err(refusal("cannot be read; give the type `save`"));
    };
    let placeholders = Remap {
        gives_placeholders: true,
        ..Remap::default()
    };
    let (value, remap) = placeholders.apply(|| {
        let reader = codec.reader_for(id, version);
        read(reader.map_err(|cause| refusal(&cause))?, text, extensions)
    });
    let value = value.map_err(|mut fault| {
        fault.cause += &codec.version_advice(name, version);
        fault
    })?;
    let mut labels = vec![String::new(); remap.handles.len()];
    for (label, placeholder) in remap.handles {
        labels[placeholder.generation() as usize] = label.to_string();
    }
    Ok((value, labels))
}

/// Changes the handles for which `map` has others, through the type's `map_entities` or else through serde.
pub(crate) fn map_handles(
    id: ComponentId,
    value: &mut Box<Value>,
    map: &mut dyn FnMut(Entity) -> Option<Entity>,
) -> Result<(), Error> {
    let can_hold_handles = id.info().needs_drop || id.info().layout.size() >= size_of::<Entity>();
    if !id.map_entities(&mut **value, map) && can_hold_handles {
        map_through_serde(id, value, map)?;
    }
    Ok(())
}

/// Writes the value and reads it again. A value without any handle to change stays as it is.
fn map_through_serde(
    id: ComponentId,
    value: &mut Box<Value>,
    map: &mut dyn FnMut(Entity) -> Option<Entity>,
) -> Result<(), Error> {
    let Some(codec) = Codec::of(id) else {
        return Ok(());
    };
    let refusal = |cause: &dyn Display| {
        let message = format!(
            "the handles in a `{id}` cannot be changed through serde: {cause}; give the type \
             `map_entities = ..`"
        );
        Error::new(ErrorKind::NotCloneable, message)
    };
    let written = (codec.erase)(&**value);
    let mut outcome = Ok(());
    let held = handles_in(|| outcome = written.serialize(&mut StableHasher::default()));
    outcome.map_err(|cause| refusal(&cause))?;

    let change = |old: Entity| Some((Label::Handle(old), map(old)?));
    let remap = Remap {
        handles: held.into_iter().filter_map(change).collect(),
        keeps_others: true,
        ..Remap::default()
    };
    if remap.handles.is_empty() {
        return Ok(());
    }
    let text = write_value(written).map_err(|cause| refusal(&cause))?;
    let read = || {
        read_with(
            codec.reader(),
            &text,
            Extensions::empty(),
            Strictness::Lenient,
        )
    };
    let (mapped, _) = remap.apply(read);
    *value = mapped.map_err(|fault| refusal(&fault))?;
    Ok(())
}
