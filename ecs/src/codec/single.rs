//! One value as text, outside any save: for prefabs and copies.

use std::collections::HashMap;
use std::fmt::Display;

use ron::extensions::Extensions;
use serde::Serialize;

use super::fault::Fault;
use super::handles::{Label, Remap, handles_in};
use super::hasher::StableHasher;
use super::reader::{Payload, ReadNotes, Reader};
use super::table::Codec;
use super::text::{Strictness, write_value};
use crate::component::{AnyValue, ComponentId};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};

/// Reads one value. A field that its type lacks is an error.
fn read<'s>(
    reader: &dyn Reader,
    text: &'s str,
    extensions: Extensions,
) -> Result<Box<AnyValue>, Fault<'s>> {
    read_with(reader, text, extensions, Strictness::Strict)
}

fn read_with<'s>(
    reader: &dyn Reader,
    text: &'s str,
    extensions: Extensions,
    strictness: Strictness,
) -> Result<Box<AnyValue>, Fault<'s>> {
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
) -> Result<(Box<AnyValue>, Vec<String>), Fault<'s>> {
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

/// Changes the handles for which `map` has others. If the derive cannot reach one of those, the value goes through
/// serde, which is right only for a value that is as good as one that has been read.
pub(crate) fn map_handles(
    id: ComponentId,
    value: &mut Box<AnyValue>,
    map: &mut dyn FnMut(Entity) -> Option<Entity>,
) -> Result<(), Error> {
    let hidden = hidden_handles(id, &mut **value);
    let mut held = id.reached_handles(&mut **value);
    held.extend(&hidden);
    // `map` may number the handles as it meets them, which must not depend on the order within a hash table.
    held.sort_unstable();
    let change = |old| Some((old, map(old)?));
    let changes: HashMap<_, _> = held.into_iter().filter_map(change).collect();
    if hidden.iter().any(|handle| changes.contains_key(handle)) {
        *value = round_trip(id, &**value, &changes)?;
        return Ok(());
    }
    id.map_entities(&mut **value, &mut |old| changes.get(&old).copied());
    Ok(())
}

/// The handles that serde shows in a value, unless the type's own `map_entities` answers for them.
pub(crate) fn shown_handles(id: ComponentId, value: &AnyValue) -> Vec<Entity> {
    let info = id.info();
    let has_own_mapping = info.vtable.map_entities.is_some() && !info.vtable.is_mapping_derived;
    let can_hold_handles = info.needs_drop || info.layout.size() >= size_of::<Entity>();
    let Some(codec) = Codec::of(id).filter(|_| can_hold_handles && !has_own_mapping) else {
        return Vec::new();
    };
    // A value that cannot be written, such as a skipped variant, can still be copied.
    handles_in(|| {
        _ = codec
            .erase
            .of(value)
            .serialize(&mut StableHasher::default())
    })
}

/// The handles that serde shows in a value, and that the derive cannot reach. The value ends up as it was.
pub(crate) fn hidden_handles(id: ComponentId, value: &mut AnyValue) -> Vec<Entity> {
    let shown = shown_handles(id, value);
    if shown.is_empty() || id.info().vtable.map_entities.is_none() {
        return shown;
    }
    // One handle may be in two places, of which the derive reaches only one. So those that it reaches are swapped
    // for stand-ins that the value does not hold, and serde is asked again.
    let reached = id.reached_handles(value);
    let mut taken = [&shown[..], &reached[..]].concat();
    taken.sort_unstable();
    let unused = (0..).map(Entity::nowhere);
    let unused = unused.filter(|stand_in| taken.binary_search(stand_in).is_err());
    let stand_ins: Vec<_> = unused.take(reached.len()).collect();
    let swap = |value: &mut AnyValue, from: &[Entity], to: &[Entity]| {
        id.map_entities(value, &mut |old| Some(to[from.binary_search(&old).ok()?]));
    };
    swap(value, &reached, &stand_ins);
    let mut hidden = shown_handles(id, value);
    swap(value, &stand_ins, &reached);
    hidden.retain(|handle| stand_ins.binary_search(handle).is_err());
    hidden
}

/// Writes the value and reads it again, with these handles changed. The result may differ in other ways too.
pub(crate) fn round_trip(
    id: ComponentId,
    value: &AnyValue,
    changes: &HashMap<Entity, Entity>,
) -> Result<Box<AnyValue>, Error> {
    let refusal = |cause: &dyn Display| {
        let message = format!(
            "the handles in a `{id}` cannot be changed through serde: {cause}; derive \
             `MapEntities` for the types inside it that hold them"
        );
        Error::new(ErrorKind::NotCloneable, message)
    };
    let codec = Codec::of(id).expect("serde has shown a handle in the value");
    let changes = changes.iter().map(|(&old, &new)| (Label::Handle(old), new));
    let remap = Remap {
        handles: changes.collect(),
        keeps_others: true,
        ..Remap::default()
    };
    let text = write_value(&codec.erase.of(value)).map_err(|cause| refusal(&cause))?;
    let read = || {
        read_with(
            codec.reader(),
            &text,
            Extensions::empty(),
            Strictness::Lenient,
        )
    };
    let (mapped, _) = remap.apply(read);
    mapped.map_err(|fault| refusal(&fault))
}
