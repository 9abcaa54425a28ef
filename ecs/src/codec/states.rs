//! Saving `State<S>` and `DespawnOnExit<S>`, through whatever saves `S`.
//!
//! They exist for types without serde too, so none of this can ask for its traits. The versions
//! and migrations of `S` hold for them.

use ron::value::RawValue;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use super::fault::Fault;
use super::table::{Codec, Decoded, Notes, Reader, install, typed};
use super::value::Payload;
use super::value::{text_fault, write_binary};
use crate::component::{Component, ComponentId, ComponentVTable, Descriptor, Value};
use crate::state::{DespawnOnExit, State, StateValues};

/// A component that holds values of a state type.
trait Wrapper: Component {
    fn written(value: &Value) -> &dyn erased_serde::Serialize;

    /// `inner` reads the state type.
    fn read<'s>(
        inner: &dyn Reader,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut Notes,
    ) -> Result<Vec<Self>, Fault<'s>>;
}

struct WrapperReader<W>(Box<dyn Reader>, std::marker::PhantomData<W>);

impl<W: Wrapper> Reader for WrapperReader<W> {
    fn read<'s>(
        &self,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut Notes,
    ) -> Result<Box<dyn Decoded>, Fault<'s>> {
        Ok(Box::new(W::read(&*self.0, payload, count, notes)?))
    }
}

fn save<W: Wrapper, S: Component>(descriptor: &mut Descriptor<W>) {
    let Some(inner) = ComponentVTable::of::<S>().into_attachment::<Codec>() else {
        return;
    };
    let wrap = |(version, inner)| {
        (
            version,
            Box::new(WrapperReader::<W>(inner, Default::default())) as _,
        )
    };
    descriptor.attach(Codec {
        readers: inner.readers.into_iter().map(wrap).collect(),
        to_binary: |values, bytes| {
            write_binary(values.iter().map(|value| W::written(*value)), bytes)
        },
        to_text: W::written,
        hash: |values, hasher| {
            values
                .iter()
                .try_for_each(|value| W::written(*value).serialize(&mut *hasher))
        },
        install: install::<W>,
    });
}

fn written<S: Component>(state: &S) -> &dyn erased_serde::Serialize {
    let codec = Codec::of(ComponentId::of::<S>()).expect("the state type is saved");
    (codec.to_text)(state)
}

fn own<W: Wrapper>(value: &Value) -> &W {
    value
        .downcast_ref()
        .expect("a codec is given values of its own type")
}

impl<S: Component + Clone> Wrapper for DespawnOnExit<S> {
    fn written(value: &Value) -> &dyn erased_serde::Serialize {
        written(&own::<Self>(value).0)
    }

    fn read<'s>(
        inner: &dyn Reader,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut Notes,
    ) -> Result<Vec<Self>, Fault<'s>> {
        Ok(typed(inner.read(payload, count, notes)?)
            .into_iter()
            .map(Self)
            .collect())
    }
}

// The binary reader below relies on this order.
impl<S: Component> Serialize for StateValues<S> {
    fn serialize<To: Serializer>(&self, serializer: To) -> Result<To::Ok, To::Error> {
        let mut fields = serializer.serialize_struct("State", 3)?;
        fields.serialize_field("is_entered", &self.is_entered)?;
        fields.serialize_field("next", &self.next.as_ref().map(written))?;
        fields.serialize_field("current", written(&self.current))?;
        fields.end()
    }
}

#[derive(Deserialize)]
#[serde(rename = "State", deny_unknown_fields)]
struct StateText<'s> {
    #[serde(default)]
    is_entered: bool,
    #[serde(default, borrow)]
    next: Option<&'s RawValue>,
    #[serde(borrow)]
    current: &'s RawValue,
}

/// Whether a state was entered, whether it has a next value, and its one or two values.
fn split<'s>(payload: &Payload<'s>, count: usize) -> Result<(bool, bool, Payload<'s>), Fault<'s>> {
    const ONLY_A_RESOURCE: &str = "a state can only be a resource";
    match *payload {
        Payload::Binary(&[is_entered @ 0..2, has_next @ 0..2, ref rest @ ..]) if count == 1 => {
            Ok((is_entered == 1, has_next == 1, Payload::Binary(rest)))
        }
        Payload::Binary(bytes) if count == 1 => Err(Fault::new(bytes, "this is not a state")),
        Payload::Binary(bytes) => Err(Fault::new(bytes, ONLY_A_RESOURCE)),
        Payload::Text(ref texts, extensions) => {
            let &[text] = &texts[..] else {
                return Err(Fault::new(
                    texts.first().copied().unwrap_or_default(),
                    ONLY_A_RESOURCE,
                ));
            };
            let options = ron::Options::default().with_default_extension(extensions);
            let state: StateText<'s> = options
                .from_str(text)
                .map_err(|error| text_fault(text, error))?;
            let values = state
                .next
                .into_iter()
                .chain([state.current])
                .map(RawValue::get_ron);
            Ok((
                state.is_entered,
                state.next.is_some(),
                Payload::Text(values.collect(), extensions),
            ))
        }
    }
}

impl<S: Component + Clone> Wrapper for State<S> {
    fn written(value: &Value) -> &dyn erased_serde::Serialize {
        &own::<Self>(value).values
    }

    fn read<'s>(
        inner: &dyn Reader,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut Notes,
    ) -> Result<Vec<Self>, Fault<'s>> {
        let (is_entered, has_next, values) = split(payload, count)?;
        let mut values = typed::<S>(inner.read(&values, 1 + usize::from(has_next), notes)?);
        // Both values are parts of the section's only one.
        notes.ignored.iter_mut().for_each(|(at, _)| *at = 0);
        let (current, next) = (values.pop(), values.pop());
        Ok(Vec::from_iter(current.map(|current| {
            Self::with(StateValues {
                is_entered,
                next,
                current,
            })
        })))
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
