//! The codec of a type that is defined at run time.

use std::any::Any;

use serde::Serialize;

use super::binary;
use super::erase::Erase;
use super::fault::Fault;
use super::install::Destination;
use super::reader::{BinarySection, Decoded, Payload, ReadNotes, ReadResult, Reader, read_texts};
use super::table::{Codec, Saving};
use super::text::{self, TextNotes, TextType};
use crate::component::{AnyValue, ComponentId, ComponentVTable};
use crate::definition::{Schema, ValueSeed};
use crate::error::{Error, or_panic};
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// Gives a new version its codec.
pub(crate) fn describe(schema: &'static Schema, vtable: &mut ComponentVTable) {
    let saving = Saving {
        write: |erase, values, list| {
            binary::write(values.iter().map(|&value| erase.of(value)), list)
        },
        hash: |erase, values, hasher| {
            for &value in values {
                erase.of(value).serialize(&mut *hasher)?;
            }
            Ok(())
        },
        is_same_variant: |_, _| true,
        install,
    };
    vtable.attach(Codec {
        erase: Erase::Defined(schema),
        readers: vec![(1, Box::new(DefinedReader(schema)))],
        // The schema does both of these itself.
        blank: || None,
        build: |_, _| unreachable!("the type is not compiled"),
        saving: (!schema.definition.is_transient()).then_some(saving),
    });
}

/// The values that have been read, each in its box.
#[derive(Default)]
struct DefinedValues(Vec<Box<AnyValue>>);

impl Decoded for DefinedValues {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn value(&self, position: usize) -> &AnyValue {
        &*self.0[position]
    }

    fn push(&mut self, value: Box<AnyValue>) {
        self.0.push(value);
    }

    fn pop(&mut self) -> Option<Box<AnyValue>> {
        self.0.pop()
    }
}

/// Converts values that have been read as the version `from`. An error comes with the position of its value.
pub(crate) fn convert(
    values: &dyn Decoded,
    from: ComponentId,
    to: ComponentId,
) -> Result<Box<dyn Decoded>, (usize, Error)> {
    let mut converted = DefinedValues::default();
    for position in 0..values.len() {
        let value = Boxed::converted(from, values.value(position), to);
        converted.push(value.map_err(|error| (position, error))?.into_value());
    }
    Ok(Box::new(converted))
}

struct DefinedReader(&'static Schema);

impl Reader for DefinedReader {
    fn read<'s>(
        &self,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut ReadNotes,
    ) -> ReadResult<'s> {
        let seed = ValueSeed(self.0);
        let of_type = &TextType {
            parse: &|text, options, notes: &TextNotes| text::parse(seed, text, options, notes),
            erase: Erase::Defined(self.0),
            is_converted: false,
        };
        let mut values = Box::new(DefinedValues::default());
        match *payload {
            Payload::Text(ref texts, extensions) => {
                read_texts(of_type, texts, extensions, values, notes)
            }
            Payload::Binary(bytes) => {
                let mut section = BinarySection::open(bytes, count, notes.strictness)?;
                for _ in 0..count {
                    match section.read_unchanged(seed, notes) {
                        Some(value) => values.push(value),
                        None => section.read_as_text(of_type, &mut *values, notes)?,
                    }
                }
                section.finish()?;
                Ok(values)
            }
            Payload::Positional(bytes) => {
                let cause = "a binary save of format 1 or 2 does not name its fields, so only a \
                             compiled type can read it; load it with that type, and save it again";
                Err(Fault::new(bytes, cause))
            }
        }
    }
}

fn install(
    id: ComponentId,
    values: Box<dyn Decoded>,
    destination: Destination<'_>,
    world: &mut World,
    panics: &mut DeferredPanic,
) {
    let values: Box<dyn Any> = values;
    let values = values.downcast::<DefinedValues>();
    let values = values.expect("a codec is given what it has read").0;
    let values = values.into_iter().map(|value| Boxed::from_value(id, value));
    // A value can fail to go in only if a hook's command has defined its type again during the load.
    match destination {
        Destination::Entities(entities) => {
            for (&entity, value) in entities.iter().zip(values) {
                panics.catch(|| drop(world.store.insert_boxed(entity, value)));
            }
        }
        Destination::Resource => {
            world.store.note_resource_change(id);
            for value in values {
                panics.catch(|| drop(world.resources.put(or_panic(world.store.conform(value)))));
            }
        }
        Destination::Events | Destination::Links { .. } => {
            unreachable!("a load has checked that a run-time type has no events or links")
        }
    }
}
