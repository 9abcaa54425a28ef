//! The table of functions by which the values of one type are written, hashed, read and put in a world.

use std::any::{TypeId, type_name};
use std::convert::identity;
use std::marker::PhantomData;
use std::mem::discriminant;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

use super::binary;
use super::erase::Erase;
use super::fault::WriteResult;
use super::hasher::StableHasher;
use super::install::{Install, install, install_links};
use super::reader::{Reader, SavedReader, TextReader};
use super::tree::{Build, build};
use crate::component::probe::Probe;
use crate::component::{AnyValue, Component, ComponentId, Descriptor, TagComponent};
use crate::relation::{LinkStore, Relation};

/// A type whose values can be in a save.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved",
    label = "needs serde",
    note = "add `#[derive(serde::Serialize, serde::Deserialize)]` to `{Self}`"
)]
pub trait Saveable: Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Saveable for T {}

/// What can be done with the values of a type through serde.
///
/// A type has one if it is saved or a tag, or if it has serde's traits and is not generic.
pub(crate) struct Codec {
    pub erase: Erase,
    /// A reader for each version, with the present one first.
    pub(super) readers: Vec<(u32, Box<dyn Reader>)>,
    /// Makes a value for a person to fill in, if the type accepts one.
    pub blank: fn() -> Option<Box<AnyValue>>,
    /// Makes a compiled type's value from a tree.
    pub(super) build: Build,
    /// Other types do without these functions, which would only lengthen a game's build.
    pub(super) saving: Option<Saving>,
}

/// What only the codec of a saved type has.
#[derive(Clone, Copy)]
pub(crate) struct Saving {
    pub(super) write: fn(Erase, &[&AnyValue], &mut binary::BinaryList) -> WriteResult,
    pub(super) hash: fn(Erase, &[&AnyValue], &mut StableHasher) -> WriteResult,
    /// Whether two values of an enum are of one variant. Any other type has only one.
    pub is_same_variant: fn(&AnyValue, &AnyValue) -> bool,
    pub install: Install,
}

/// A type that has `save`.
#[derive(Clone, Copy)]
pub(crate) struct SavedType {
    pub id: ComponentId,
    pub codec: &'static Codec,
    pub saving: &'static Saving,
}

impl SavedType {
    pub fn of(id: ComponentId) -> Option<Self> {
        let codec = Codec::of(id)?;
        let saving = codec.saving.as_ref()?;
        Some(Self { id, codec, saving })
    }

    pub fn write(self, values: &[&AnyValue], list: &mut binary::BinaryList) -> WriteResult {
        (self.saving.write)(self.codec.erase, values, list)
    }

    pub fn hash(self, values: &[&AnyValue], hasher: &mut StableHasher) -> WriteResult {
        (self.saving.hash)(self.codec.erase, values, hasher)
    }
}

pub(crate) fn is_saved(id: ComponentId) -> bool {
    SavedType::of(id).is_some()
}

impl Codec {
    pub fn of(id: ComponentId) -> Option<&'static Self> {
        // The derive finds serde's traits before it applies `save`, which has the fuller codec.
        id.info().vtable.attachments().last()
    }

    /// Hashes one value, whether or not its type is saved.
    pub fn hash(&self, value: &AnyValue, hasher: &mut StableHasher) -> WriteResult {
        match &self.saving {
            Some(saving) => (saving.hash)(self.erase, &[value], hasher),
            None => self.erase.of(value).serialize(hasher),
        }
    }

    pub fn version(&self) -> u32 {
        self.readers[0].0
    }

    pub fn has_had_other_versions(&self) -> bool {
        self.version() != 1 || self.readers.len() > 1
    }

    /// The reader of the present version.
    pub fn reader(&self) -> &dyn Reader {
        &*self.readers[0].1
    }

    /// The error completes a sentence that begins with the type's id.
    pub fn reader_for(&self, id: ComponentId, version: u32) -> Result<&dyn Reader, String> {
        let present = self.version();
        match self.readers.iter().find(|(known, _)| *known == version) {
            Some((_, reader)) => Ok(&**reader),
            None if version > present => Err(format!(
                "has version {version}, but `{id}` is at version {present}; a newer program may \
                 have written it"
            )),
            None => Err(format!(
                "has version {version}, which `{id}` cannot read; add `migrate({version} = \
                 OldType)` to it"
            )),
        }
    }

    /// What to add to an error in text that was read as an earlier version.
    pub fn version_advice(&self, id: &str, version: u32) -> String {
        let present = self.version();
        if version == present {
            return String::new();
        }
        format!(
            "; if it is written for version {present} and not {version}, add \
             `versions: {{{id:?}: {present}}}`"
        )
    }
}

/// The value as it is written: a `T`, or nothing if `T` is `()` and the value a tag.
pub(super) fn written<T: 'static>(value: &AnyValue) -> &T {
    let is_tag = TypeId::of::<T>() == TypeId::of::<()>();
    let value: &AnyValue = if is_tag { &() } else { value };
    value
        .downcast_ref()
        .expect("a codec is given values of its own type")
}

fn erase<T: Serialize + 'static>(value: &AnyValue) -> &dyn erased_serde::Serialize {
    written::<T>(value)
}

fn blank<T: Saveable>() -> Option<Box<AnyValue>> {
    // By position, zeros are read as zeros, empty collections and first variants.
    let reader = super::positional::PositionalReader::new(0, None);
    let value: T = reader.read(&mut &[0; 4096][..]).ok()?;
    Some(Box::new(value))
}

fn text_reader<T: Saveable>() -> TextReader<T, T> {
    TextReader {
        convert: identity,
        erase: Erase::Typed(erase::<T>),
        is_converted: false,
    }
}

impl Codec {
    fn new<T: Saveable>(version: u32, reader: impl Reader + 'static) -> Self {
        Self {
            erase: Erase::Typed(erase::<T>),
            readers: vec![(version, Box::new(reader))],
            blank: blank::<T>,
            build: build::<T>,
            saving: None,
        }
    }

    fn of_tag<T: TagComponent>(reader: impl Reader + 'static) -> Self {
        Self {
            blank: || Some(Box::new(T::make_tag())),
            build: |tree, made| {
                build::<()>(tree, &mut None)?;
                *made = Some(Box::new(T::make_tag()));
                Ok(())
            },
            ..Self::new::<()>(1, reader)
        }
    }
}

impl Saving {
    fn new<T: Saveable>() -> Self {
        Self {
            write: |_, values, list| {
                let values = values.iter().map(|value| written::<T>(*value));
                binary::write(values, list)
            },
            hash: |_, values, hasher| {
                for value in values {
                    written::<T>(*value).serialize(&mut *hasher)?;
                }
                Ok(())
            },
            is_same_variant: |a, b| discriminant(written::<T>(a)) == discriminant(written::<T>(b)),
            install: |_, _, _, _, _| unreachable!("the descriptor says where the values go"),
        }
    }
}

/// What a tag is read as: `()`, or in text also the tag's name, as RON allows for any unit struct.
struct TagUnit<T>(PhantomData<T>);

impl<'de, T> Deserialize<'de> for TagUnit<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let path = type_name::<T>().split('<').next().unwrap_or_default();
        let name = path.rsplit("::").next().unwrap_or_default();
        deserializer.deserialize_unit_struct(name, IgnoredAny)?;
        Ok(Self(PhantomData))
    }
}

fn tag_reader<T: TagComponent>() -> TextReader<TagUnit<T>, T> {
    TextReader {
        convert: |_| T::make_tag(),
        erase: Erase::Typed(erase::<()>),
        is_converted: false,
    }
}

/// The versions of `T` that can be read, of which the first is written.
pub struct Versions<T> {
    codec: Codec,
    saving: Saving,
    of_type: PhantomData<fn(T) -> T>,
}

impl<T: Send + Sync + 'static> Versions<T> {
    /// Only the present version.
    // This is the only bound on `Saveable`, so that a type without serde meets one error.
    pub fn new(version: u32) -> Self
    where
        T: Saveable,
    {
        Self {
            codec: Codec::new::<T>(version, SavedReader(text_reader::<T>())),
            saving: Saving::new::<T>(),
            of_type: PhantomData,
        }
    }

    /// Has an earlier version read as an `Old`.
    #[must_use]
    pub fn migrate<Old: DeserializeOwned + 'static>(mut self, version: u32) -> Self
    where
        T: From<Old>,
    {
        let reader = SavedReader(TextReader::<Old, T> {
            convert: T::from,
            erase: self.codec.erase,
            is_converted: true,
        });
        self.codec.readers.push((version, Box::new(reader)));
        self
    }

    fn into_codec(self, install: Install) -> Codec {
        Codec {
            saving: Some(Saving {
                install,
                ..self.saving
            }),
            ..self.codec
        }
    }
}

impl<T: Component + Serialize + DeserializeOwned> Probe<'_, T> {
    /// `T` is `Serialize` and `Deserialize`.
    pub fn find_serde(self) {
        self.0.attach(Codec::new::<T>(1, text_reader::<T>()));
    }
}

impl<R: Relation + Serialize + DeserializeOwned> Probe<'_, LinkStore<R>> {
    /// The relation is `Serialize` and `Deserialize`.
    pub fn find_link_serde(self) {
        self.0.attach(Codec::new::<R>(1, text_reader::<R>()));
    }
}

impl<T: Component> Descriptor<T> {
    /// Has saves hold the type.
    pub fn save(&mut self, versions: Versions<T>) {
        self.attach(versions.into_codec(install::<T>));
    }

    pub(crate) fn save_first_version(&mut self)
    where
        T: Saveable,
    {
        self.save(Versions::new(1));
    }
}

impl<T: TagComponent> Descriptor<T> {
    /// Lets prefab files and the inspector read a tag, which needs no serde.
    pub(crate) fn tag_as_text(&mut self) {
        self.attach(Codec::of_tag::<T>(tag_reader::<T>()));
    }

    /// Has saves hold a tag.
    pub fn save_tag(&mut self) {
        self.save(Versions {
            codec: Codec::of_tag::<T>(SavedReader(tag_reader::<T>())),
            saving: Saving::new::<()>(),
            of_type: PhantomData,
        });
    }
}

impl<R: Relation> Descriptor<LinkStore<R>> {
    /// Has saves hold the relation's links.
    pub fn save_links(&mut self, versions: Versions<R>) {
        self.attach(versions.into_codec(install_links::<R>));
    }

    pub(crate) fn save_first_version_of_links(&mut self)
    where
        R: Saveable,
    {
        self.save_links(Versions::new(1));
    }
}
