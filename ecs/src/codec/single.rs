//! One value as text, outside any save: for prefabs, copies and the inspector.
//!
//! That takes `save`, or else serde's traits on a type that is not generic.

use ron::extensions::Extensions;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fault::Fault;
use super::handles::{Label, Remap, handles_in};
use super::hasher::Hasher;
use super::table::{Codec, Notes, Reader};
use super::value::Payload;
use super::value::read_text;
use super::value::write_value;
use crate::component::probe::Probe;
use crate::component::{Component, ComponentId, Descriptor, TagComponent, Value};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};

/// Is told of each field that the type lacks. Without one, such a field is an error.
type Ignore<'a> = Option<&'a mut dyn FnMut(String)>;

type Read<'s> = Result<Box<Value>, Fault<'s>>;

struct TextForm {
    erase: fn(&Value) -> Option<&dyn erased_serde::Serialize>,
    read: for<'s> fn(&'s str, Extensions, Ignore<'_>) -> Read<'s>,
    #[cfg(feature = "inspector")]
    blank: fn() -> Option<Box<Value>>,
}

impl<T: Component + Serialize + DeserializeOwned> Probe<'_, T> {
    /// `T` is `Serialize` and `Deserialize`.
    pub fn find_serde(self) {
        self.0.attach(TextForm {
            erase: |value| Some(value.downcast_ref::<T>()?),
            #[cfg(feature = "inspector")]
            blank: || {
                // In the binary form, zeros are read as zeros, empty collections and first variants.
                let (mut zeros, mut blank) = (&[0; 4096][..], None);
                _ = crate::codec::value::read_binary(
                    &mut zeros,
                    &crate::codec::guard::Limits::new(0, None),
                    |value: T| blank = Some(Box::new(value) as _),
                );
                blank
            },
            read: |text, extensions, ignore| {
                Ok(Box::new(read_text::<T>(text, extensions, ignore)?))
            },
        });
    }
}

impl<T: TagComponent> Descriptor<T> {
    pub(crate) fn tag_as_text(&mut self) {
        self.attach(TextForm {
            erase: |_| Some(&()),
            #[cfg(feature = "inspector")]
            blank: || Some(Box::new(T::make_tag())),
            read: |text, extensions, ignore| {
                read_text(text, extensions, ignore).map(|()| Box::new(T::make_tag()) as _)
            },
        });
    }
}

fn text_form(id: ComponentId) -> Option<&'static TextForm> {
    id.info().vtable.attachments().next()
}

#[cfg(feature = "inspector")]
pub(crate) fn has_text_form(id: ComponentId) -> bool {
    Codec::of(id).is_some() || text_form(id).is_some()
}

/// A value for a person to fill in, if the type accepts one.
#[cfg(feature = "inspector")]
pub(crate) fn blank(id: ComponentId) -> Option<Box<Value>> {
    (text_form(id)?.blank)()
}

pub(crate) fn serializable(id: ComponentId, value: &Value) -> Option<&dyn erased_serde::Serialize> {
    match Codec::of(id) {
        Some(codec) => Some((codec.to_text)(value)),
        None => (text_form(id)?.erase)(value),
    }
}

fn read_with<'s>(
    reader: &dyn Reader,
    text: &'s str,
    extensions: Extensions,
    ignore: Ignore<'_>,
) -> Read<'s> {
    let mut notes = Notes {
        is_strict: ignore.is_none(),
        ..Notes::default()
    };
    let mut values = reader.read(&Payload::Text(vec![text], extensions), 1, &mut notes)?;
    if let Some(ignore) = ignore {
        notes
            .ignored
            .into_iter()
            .for_each(|(_, field)| ignore(field));
    }
    Ok(values.pop().expect("it has read one"))
}

/// Reads a value of the type's present version. `None` if the type has no text form.
pub(crate) fn read<'s>(id: ComponentId, text: &'s str, ignore: Ignore<'_>) -> Option<Read<'s>> {
    Some(match Codec::of(id) {
        Some(codec) => read_with(&*codec.readers[0].1, text, Extensions::empty(), ignore),
        None => (text_form(id)?.read)(text, Extensions::empty(), ignore),
    })
}

/// Reads a value that a person has written under the id `name`. Its handles become placeholders,
/// and the label of each is returned too.
pub(crate) fn read_labelled<'s>(
    id: ComponentId,
    name: &str,
    version: u32,
    text: &'s str,
    extensions: Extensions,
) -> Result<(Box<Value>, Vec<String>), Fault<'s>> {
    let read = || match (Codec::of(id), text_form(id)) {
        (Some(codec), _) => {
            let refusal = |cause| Fault::new(text.trim_start(), format_args!("it {cause}"));
            let reader = codec.reader_for(id, version).map_err(refusal);
            let read = reader.and_then(|reader| read_with(reader, text, extensions, None));
            read.map_err(|fault| Fault {
                cause: fault.cause + &codec.version_advice(name, version),
                ..fault
            })
        }
        (None, Some(form)) => (form.read)(text, extensions, None),
        (None, None) => Err(Fault::new(
            text.trim_start(),
            "it cannot be read; give the type `save`",
        )),
    };
    let (value, remap) = Remap {
        gives_placeholders: true,
        ..Remap::default()
    }
    .apply(read);
    let mut labels = vec![String::new(); remap.handles.len()];
    for (label, placeholder) in remap.handles {
        labels[placeholder.generation() as usize] = label.to_string();
    }
    Ok((value?, labels))
}

/// Changes the handles for which `map` has others, by writing the value and reading it again.
/// A value without any such handle stays as it is.
pub(crate) fn map_handles(
    id: ComponentId,
    value: &mut Box<Value>,
    map: &mut dyn FnMut(Entity) -> Option<Entity>,
) -> Result<(), Error> {
    let Some(written) = serializable(id, &**value) else {
        return Ok(());
    };
    let mut outcome = Ok(());
    let held = handles_in(|| outcome = written.serialize(&mut Hasher::default()));
    let refusal = |cause: &dyn std::fmt::Display| {
        let message = format!(
            "the handles in a `{id}` cannot be changed through serde: {cause}; give the type \
             `map_entities = ..`"
        );
        Error::new(ErrorKind::NotCloneable, message)
    };
    outcome.map_err(|cause| refusal(&cause))?;
    let changes = held
        .into_iter()
        .filter_map(|old| Some((Label::Handle(old), map(old)?)));
    let remap = Remap {
        handles: changes.collect(),
        keeps_others: true,
        ..Remap::default()
    };
    if !remap.handles.is_empty() {
        let text = write_value(written).map_err(|cause| refusal(&cause))?;
        if let (Some(read), _) = remap.apply(|| read(id, &text, Some(&mut drop))) {
            *value = read.map_err(|fault| refusal(&fault.cause))?;
        }
    }
    Ok(())
}
