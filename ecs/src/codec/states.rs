//! Saving `State<S>` and `DespawnOnExit<S>`, through whatever saves `S`.
//!
//! These two exist for types without serde too, so nothing here can ask for serde's traits. The versions and
//! migrations of `S` hold for both.

use std::marker::PhantomData;

use ron::extensions::Extensions;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use super::binary;
use super::erase::Erase;
use super::fault::{Fault, WriteResult};
use super::hasher::StableHasher;
use super::install::install;
use super::reader::{BinarySection, Payload, ReadNotes, ReadResult, Reader};
use super::table::{Codec, SavedType, Saving, written};
use super::text::{RawText, text_fault};
use crate::component::{AnyValue, Component, ComponentId, ComponentVTable, Descriptor};
use crate::state::{DespawnOnExit, State, StateValues};
use crate::value::FieldError;

/// A component that holds values of a state type.
trait StateHolder: Component {
    fn erase(&self) -> &dyn erased_serde::Serialize;

    /// This does not go through `erase`, which would hide from the hasher that a collection is a `HashSet`.
    fn hash(&self, hasher: &mut StableHasher) -> WriteResult;

    /// `inner` reads the state type.
    fn read<'s>(
        inner: &dyn Reader,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut ReadNotes,
    ) -> Result<Vec<Self>, Fault<'s>>;
}

struct HolderReader<H> {
    inner: Box<dyn Reader>,
    holder: PhantomData<H>,
}

impl<H: StateHolder> Reader for HolderReader<H> {
    fn read<'s>(
        &self,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut ReadNotes,
    ) -> ReadResult<'s> {
        Ok(Box::new(H::read(&*self.inner, payload, count, notes)?))
    }
}

/// Has saves hold `H` if they hold `S`.
fn save<H: StateHolder, S: Component>(descriptor: &mut Descriptor<H>) {
    let inner = ComponentVTable::of::<S>().into_attachment::<Codec>();
    let Some(inner) = inner.filter(|codec| codec.saving.is_some()) else {
        return;
    };
    let mut readers: Vec<(u32, Box<dyn Reader>)> = Vec::new();
    for (version, inner) in inner.readers {
        let holder = PhantomData::<H>;
        readers.push((version, Box::new(HolderReader { inner, holder })));
    }
    let saving = Saving {
        write: |_, values, list| {
            let values = values.iter().map(|value| written::<H>(*value).erase());
            binary::write(values, list)
        },
        is_same_variant: |_, _| true,
        hash: |_, values, hasher| {
            for value in values {
                written::<H>(*value).hash(hasher)?;
            }
            Ok(())
        },
        install: install::<H>,
    };
    descriptor.attach(Codec {
        erase: Erase::Typed(|value| written::<H>(value).erase()),
        readers,
        blank: || None,
        build: |_, _| {
            Err(FieldError::new(
                "it is changed by its own methods, and not by field",
            ))
        },
        saving: Some(saving),
    });
}

fn state_type<S: Component>() -> SavedType {
    SavedType::of(ComponentId::of::<S>()).expect("the state type is saved")
}

fn erase_state<S: Component>(state: &S) -> &dyn erased_serde::Serialize {
    state_type::<S>().codec.erase.typed(state)
}

fn hash_state<S: Component>(state: &S, hasher: &mut StableHasher) -> WriteResult {
    let state: &AnyValue = state;
    state_type::<S>().hash(&[state], hasher)
}

impl<S: Component + Clone> StateHolder for DespawnOnExit<S> {
    fn erase(&self) -> &dyn erased_serde::Serialize {
        erase_state(&self.0)
    }

    fn hash(&self, hasher: &mut StableHasher) -> WriteResult {
        hash_state(&self.0, hasher)
    }

    fn read<'s>(
        inner: &dyn Reader,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut ReadNotes,
    ) -> Result<Vec<Self>, Fault<'s>> {
        let states = inner.read(payload, count, notes)?.into_vec::<S>();
        Ok(states.into_iter().map(Self).collect())
    }
}

// Formats 1 and 2 are read by position, which relies on this order.
impl<S: Component> Serialize for StateValues<S> {
    fn serialize<To: Serializer>(&self, serializer: To) -> Result<To::Ok, To::Error> {
        let mut fields = serializer.serialize_struct("State", 3)?;
        fields.serialize_field("is_entered", &self.is_entered)?;
        fields.serialize_field("next", &self.next.as_ref().map(erase_state))?;
        fields.serialize_field("current", erase_state(&self.current))?;
        fields.end()
    }
}

#[derive(Deserialize)]
#[serde(rename = "State", deny_unknown_fields)]
struct StateText<'s> {
    #[serde(default)]
    is_entered: bool,
    #[serde(default, borrow)]
    next: Option<RawText<'s>>,
    #[serde(borrow)]
    current: RawText<'s>,
}

/// Reads the `count` values of a state, of which the current one is last.
fn read_values<'s, S: Component>(
    inner: &dyn Reader,
    values: &Payload<'s>,
    count: usize,
    is_entered: bool,
    notes: &mut ReadNotes,
) -> Result<StateValues<S>, Fault<'s>> {
    let mut values = inner.read(values, count, notes)?.into_vec::<S>();
    // Both values are parts of the section's only one.
    for (position, _) in &mut notes.skipped {
        *position = 0;
    }
    let current = values.pop().expect("the current value has been read");
    Ok(StateValues {
        is_entered,
        next: values.pop(),
        current,
    })
}

fn read_state_text<'s, S: Component>(
    inner: &dyn Reader,
    text: &'s str,
    extensions: Extensions,
    notes: &mut ReadNotes,
) -> Result<StateValues<S>, Fault<'s>> {
    let options = ron::Options::default().with_default_extension(extensions);
    let state: StateText<'s> = options
        .from_str(text)
        .map_err(|error| text_fault(text, &error))?;
    let values = state.next.into_iter().chain([state.current]);
    let texts: Vec<_> = values.map(|RawText(text)| text).collect();
    let count = texts.len();
    let values = Payload::Text(texts, extensions);
    read_values(inner, &values, count, state.is_entered, notes)
}

impl<S: Component + Clone> StateHolder for State<S> {
    fn erase(&self) -> &dyn erased_serde::Serialize {
        &self.values
    }

    fn hash(&self, hasher: &mut StableHasher) -> WriteResult {
        let values = &self.values;
        (values.is_entered, values.next.is_some()).serialize(&mut *hasher)?;
        for state in values.next.iter().chain([&values.current]) {
            hash_state(state, hasher)?;
        }
        Ok(())
    }

    fn read<'s>(
        inner: &dyn Reader,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut ReadNotes,
    ) -> Result<Vec<Self>, Fault<'s>> {
        let values = match *payload {
            _ if count != 1 => {
                return Err(Fault::new(
                    payload.start(),
                    "a state can only be a resource",
                ));
            }
            Payload::Text(ref texts, extensions) => {
                read_state_text(inner, texts[0], extensions, notes)?
            }
            Payload::Binary(bytes) => {
                let mut section = BinarySection::open(bytes, count, notes.strictness)?;
                let read = read_state_text(inner, section.spell()?, Extensions::empty(), notes);
                let values = read.map_err(|fault| fault.moved_to(bytes))?;
                section.finish()?;
                values
            }
            Payload::Positional(&[is_entered @ 0..2, has_next @ 0..2, ref rest @ ..]) => {
                let count = 1 + usize::from(has_next);
                read_values(
                    inner,
                    &Payload::Positional(rest),
                    count,
                    is_entered == 1,
                    notes,
                )?
            }
            Payload::Positional(bytes) => return Err(Fault::new(bytes, "this is not a state")),
        };
        Ok(vec![Self::with(values)])
    }
}

impl<S: Component + Clone> Descriptor<State<S>> {
    pub(crate) fn save_state(&mut self) {
        save::<State<S>, S>(self);
    }
}

impl<S: Component + Clone> Descriptor<DespawnOnExit<S>> {
    pub(crate) fn save_scope(&mut self) {
        save::<DespawnOnExit<S>, S>(self);
    }
}
