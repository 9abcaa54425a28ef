//! How the values of one type are written, hashed, read and put in a world.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fault::Fault;
use super::guard::{Limits, Probe};
use super::hasher::{Hasher, Unhashable};
use super::value::Payload;
use super::value::{check_end, read_binary, read_text, write_binary};
use crate::component::{Component, ComponentId, Descriptor, Key, TagComponent, Value};
use crate::entity::Entity;
use crate::relation::{self, LinkStore, Relation};
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// A type whose values can be in a save.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved",
    label = "needs serde",
    note = "add `#[derive(serde::Serialize, serde::Deserialize)]` to `{Self}`"
)]
pub trait Saveable: Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Saveable for T {}

/// The versions of `T` that can be read, of which the first is written.
pub struct Versions<T>(Codec, PhantomData<fn(T) -> T>);

impl<T: Send + Sync + 'static> Versions<T> {
    /// Only the present version.
    // The only bound on `Saveable`, so that a type without serde meets one error.
    pub fn new(version: u32) -> Self
    where
        T: Saveable,
    {
        Self(Codec::new::<T>(Vec::new(), |_, _, _, _| {}), PhantomData).migrate::<T>(version)
    }

    /// Has an earlier version read as an `Old`.
    #[must_use]
    pub fn migrate<Old: DeserializeOwned + 'static>(mut self, version: u32) -> Self
    where
        T: From<Old>,
    {
        self.0
            .readers
            .push((version, Box::new(T::from as fn(Old) -> T)));
        self
    }
}

/// What a reader reports besides the values.
#[derive(Default)]
pub(crate) struct Notes {
    /// In text, the fields that the type does not have, each with the position of its value.
    pub ignored: Vec<(usize, String)>,
    pub probe: Option<Probe>,
    /// A field that the type does not have is an error.
    pub is_strict: bool,
}

pub(crate) trait Reader: Send + Sync {
    fn read<'s>(
        &self,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut Notes,
    ) -> Result<Box<dyn Decoded>, Fault<'s>>;
}

impl<Old: DeserializeOwned, T: Send + Sync + 'static> Reader for fn(Old) -> T {
    fn read<'s>(
        &self,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut Notes,
    ) -> Result<Box<dyn Decoded>, Fault<'s>> {
        let mut values = Vec::new();
        match payload {
            Payload::Binary(bytes) => {
                let (limits, mut rest) = (Limits::new(bytes.len(), notes.probe.as_ref()), *bytes);
                values.reserve(count.min(bytes.len()));
                for _ in 0..count {
                    read_binary(&mut rest, &limits, |old| values.push(self(old)))?;
                }
                check_end(rest)?;
            }
            Payload::Text(texts, extensions) => {
                for (at, text) in texts.iter().enumerate() {
                    let ignore: &mut dyn FnMut(_) = &mut |field| notes.ignored.push((at, field));
                    let ignore = (!notes.is_strict).then_some(ignore);
                    values.push(self(read_text(text, *extensions, ignore)?));
                }
            }
        }
        Ok(Box::new(values))
    }
}

/// A `Vec` of values that have been read.
pub(crate) trait Decoded: Any {
    fn value(&self, position: usize) -> &Value;
    fn pop(&mut self) -> Option<Box<Value>>;
}

impl<T: Send + Sync + 'static> Decoded for Vec<T> {
    fn value(&self, position: usize) -> &Value {
        &self[position]
    }

    fn pop(&mut self) -> Option<Box<Value>> {
        Some(Box::new(Vec::pop(self)?))
    }
}

/// Where decoded values go. No hook is called.
pub(crate) enum Destination<'a> {
    /// Living entities that lack the component.
    Entities(&'a [Entity]),
    Resource,
    Events,
    /// Unless `is_quiet`, links are made as by [`World::link`].
    Links {
        ends: &'a [[Entity; 2]],
        is_quiet: bool,
    },
}

type Install = fn(Box<dyn Decoded>, Destination<'_>, &mut World, &mut DeferredPanic);

pub(crate) struct Codec {
    /// The present version is first.
    pub readers: Vec<(u32, Box<dyn Reader>)>,
    pub to_binary: fn(&[&Value], Vec<u8>) -> postcard::Result<Vec<u8>>,
    pub to_text: fn(&Value) -> &dyn erased_serde::Serialize,
    pub hash: fn(&[&Value], &mut Hasher) -> Result<(), Unhashable>,
    pub install: Install,
}

/// The value as it is written: a `T`, or nothing for a tag.
fn written<T: Saveable>(value: &Value) -> &T {
    let value: &Value = if TypeId::of::<T>() == TypeId::of::<()>() {
        &()
    } else {
        value
    };
    value
        .downcast_ref()
        .expect("a codec is given values of its own type")
}

pub(crate) fn typed<T: 'static>(values: Box<dyn Decoded>) -> Vec<T> {
    *(values as Box<dyn Any>)
        .downcast()
        .expect("a codec installs what it has read")
}

impl Codec {
    fn new<T: Saveable>(readers: Vec<(u32, Box<dyn Reader>)>, install: Install) -> Self {
        Self {
            readers,
            to_binary: |values, bytes| {
                write_binary(values.iter().map(|value| written::<T>(*value)), bytes)
            },
            to_text: |value| written::<T>(value),
            hash: |values, hasher| {
                values
                    .iter()
                    .try_for_each(|value| written::<T>(*value).serialize(&mut *hasher))
            },
            install,
        }
    }

    pub fn of(id: ComponentId) -> Option<&'static Self> {
        id.info().vtable.attachments().next()
    }

    /// Reads values of the present version from their bytes, while `probe` looks on.
    pub fn probe(
        &self,
        bytes: &[u8],
        count: usize,
        probe: Probe,
    ) -> (Option<Box<dyn Decoded>>, Probe) {
        let mut notes = Notes {
            probe: Some(probe),
            ..Notes::default()
        };
        let read = (self.readers[0].1).read(&Payload::Binary(bytes), count, &mut notes);
        (read.ok(), notes.probe.unwrap_or_default())
    }

    pub fn version(&self) -> u32 {
        self.readers[0].0
    }

    /// What to add to an error in text that was read as an earlier version.
    pub fn version_advice(&self, id: &str, version: u32) -> String {
        match self.version() {
            present if present == version => String::new(),
            present => format!(
                "; if it is written for version {present} and not {version}, add `versions: {{{id:?}: {present}}}`"
            ),
        }
    }

    /// The error completes a sentence that begins with the id.
    pub fn reader_for(&self, id: ComponentId, version: u32) -> Result<&dyn Reader, String> {
        let present = self.version();
        self.reader(version).ok_or_else(|| match version > present {
true => format!("has version {version}, but `{id}` is at version {present}; a newer program may have written it"),
false => format!("has version {version}, which `{id}` cannot read; add `migrate({version} = OldType)` to it"),
})
    }

    fn reader(&self, version: u32) -> Option<&dyn Reader> {
        self.readers
            .iter()
            .find(|(read, _)| *read == version)
            .map(|(_, reader)| &**reader)
    }
}

pub(crate) fn install<T: Component>(
    values: Box<dyn Decoded>,
    destination: Destination<'_>,
    world: &mut World,
    panics: &mut DeferredPanic,
) {
    let (key, values) = (Key::<T>::new(), typed::<T>(values).into_iter());
    match destination {
        Destination::Entities(entities) => {
            for (&entity, value) in entities.iter().zip(values) {
                panics.catch(|| _ = world.store.insert(&key, entity, value));
            }
        }
        Destination::Resource => {
            world.note_resource_change::<T>();
            values.for_each(|value| panics.catch(|| _ = world.resources.insert(value)))
        }
        Destination::Events => {
            values.for_each(|event| world.events.get_or_add(key.id()).put_back(event))
        }
        Destination::Links { .. } => {}
    }
}

fn install_links<R: Relation>(
    values: Box<dyn Decoded>,
    destination: Destination<'_>,
    world: &mut World,
    panics: &mut DeferredPanic,
) {
    if let Destination::Links { ends, is_quiet } = destination {
        for (&[source, target], data) in ends.iter().zip(typed::<R>(values)) {
            match is_quiet {
                true => relation::put_back(world, [source, target], data),
                false => panics.catch(|| _ = world.link(source, data, target)),
            }
        }
    }
}

impl<T: Component> Descriptor<T> {
    /// Has saves hold the type.
    pub fn save(&mut self, versions: Versions<T>) {
        self.attach(Codec {
            install: install::<T>,
            ..versions.0
        });
    }

    pub(crate) fn save_first_version(&mut self)
    where
        T: Saveable,
    {
        self.save(Versions::new(1));
    }

    /// Has saves hold a tag, which needs no serde.
    pub fn save_tag(&mut self)
    where
        T: TagComponent,
    {
        let make: fn(()) -> T = |()| T::make_tag();
        self.attach(Codec::new::<()>(vec![(1, Box::new(make))], install::<T>));
    }
}

impl<R: Relation> Descriptor<LinkStore<R>> {
    pub(crate) fn save_first_version_of_links(&mut self)
    where
        R: Saveable,
    {
        self.save_links(Versions::new(1));
    }

    /// Has saves hold the relation's links.
    pub fn save_links(&mut self, versions: Versions<R>) {
        self.attach(Codec {
            install: install_links::<R>,
            ..versions.0
        });
    }
}

/// Values that are still in their world.
pub(crate) struct Live<'w> {
    pub id: ComponentId,
    pub codec: &'static Codec,
    pub values: Vec<&'w Value>,
}
