//! `Entity`'s serde impls, which change handles while a save is loaded.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;
use std::thread::LocalKey;

use serde::de::{Error as _, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::entity::{DeadHandles, Entity};
use crate::selection::{Group, Span};

/// What a save calls an entity: the handle that it had, or a name that a person gave it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Handle(Entity),
    Name(Box<str>),
}

impl Label {
    pub fn parse(text: &str) -> Self {
        let as_handle = || {
            let (index, generation) = text.split_once('v')?;
            handle(index.parse().ok()?, generation.parse().ok()?)
        };
        as_handle().map_or_else(|| Self::Name(text.into()), Self::Handle)
    }
}

struct LabelVisitor;

impl Visitor<'_> for LabelVisitor {
    type Value = Label;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the label of an entity, such as \"12v0\"")
    }

    fn visit_str<E>(self, text: &str) -> Result<Label, E> {
        Ok(Label::parse(text))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Handle(handle) => handle.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// The handle that has this index and generation, if any can.
pub(crate) fn handle(index: u32, generation: u32) -> Option<Entity> {
    Some(Entity::new(index as usize, generation.checked_mul(2)?))
}

/// The entities that labels stand for while values are read.
#[derive(Default)]
pub(crate) struct Remap {
    pub handles: HashMap<Label, Entity>,
    /// Handles that are not listed mean what they did, as the whole world comes back.
    pub keeps_others: bool,
    /// Each label that is not listed gets the next placeholder.
    pub gives_placeholders: bool,
    /// The handles that were met and are not listed.
    pub others: BTreeSet<Entity>,
}

/// One direction of an [`EntityMap`](super::EntityMap), while it is in use.
#[derive(Default)]
pub(super) struct Translation {
    /// Whether it applies to the handles that are serialised, or else to those that are deserialised.
    pub is_encoding: bool,
    pub handles: Arc<HashMap<Entity, Entity>>,
    /// What the handles that are not listed have become.
    pub unmapped: DeadHandles,
}

impl Translation {
    /// Has this thread use the translation during `run`, and then gives it back.
    pub fn apply<R>(self, run: impl FnOnce() -> R) -> (R, Self) {
        with_local(&TRANSLATION, self, run)
    }
}

fn translated(handle: Entity, is_encoding: bool) -> Entity {
    TRANSLATION.with_borrow_mut(|translation| match translation {
        Some(translation) if translation.is_encoding == is_encoding => {
            let listed = translation.handles.get(&handle).copied();
            listed.unwrap_or_else(|| translation.unmapped.of(handle))
        }
        _ => handle,
    })
}

thread_local! {
    static REMAP: RefCell<Option<Remap>> = const { RefCell::new(None) };
    /// The handles that have been serialised during [`handles_in`].
    static WRITTEN: RefCell<Option<Vec<Entity>>> = const { RefCell::new(None) };
    static TRANSLATION: RefCell<Option<Translation>> = const { RefCell::new(None) };
}

/// Puts back what a thread-local held before, even if the user's code has panicked meanwhile.
struct OuterValue<T: 'static> {
    key: &'static LocalKey<RefCell<Option<T>>>,
    value: Option<T>,
}

impl<T> Drop for OuterValue<T> {
    fn drop(&mut self) {
        self.key.set(self.value.take());
    }
}

/// Has a thread-local hold `value` during `run`, and then gives the value back.
fn with_local<T: Default, R>(
    key: &'static LocalKey<RefCell<Option<T>>>,
    value: T,
    run: impl FnOnce() -> R,
) -> (R, T) {
    let _outer = OuterValue {
        key,
        value: key.replace(Some(value)),
    };
    let result = run();
    (result, key.take().unwrap_or_default())
}

/// The handles that `write` serialises.
pub(crate) fn handles_in(write: impl FnOnce()) -> Vec<Entity> {
    let ((), handles) = with_local(&WRITTEN, Vec::new(), write);
    handles
}

/// During [`handles_in`], the handle that has just been serialised as this text, if one has. It is then left out of the
/// result, so that the same text in a string of the value's own is not taken for it.
pub(super) fn claim_written(text: &str) -> Option<Entity> {
    WRITTEN.with_borrow_mut(|written| {
        let written = written.as_mut().filter(|written| !written.is_empty())?;
        let label = Label::parse(text);
        let position = written
            .iter()
            .position(|&handle| Label::Handle(handle) == label)?;
        Some(written.swap_remove(position))
    })
}

impl Remap {
    /// Has this thread's deserialisers use the map during `decode`, and then gives it back.
    pub fn apply<R>(self, decode: impl FnOnce() -> R) -> (R, Self) {
        with_local(&REMAP, self, decode)
    }

    pub fn resolve(&mut self, label: Label) -> Result<Entity, String> {
        match (self.handles.get(&label), label) {
            (Some(&entity), _) => Ok(entity),
            (None, label) if self.gives_placeholders => {
                let placeholder = Entity::placeholder(self.handles.len());
                self.handles.insert(label, placeholder);
                Ok(placeholder)
            }
            (None, Label::Name(name)) => Err(format!("no entity is labelled {name:?}")),
            (None, Label::Handle(entity)) => {
                self.others.insert(entity);
                if self.keeps_others {
                    return Ok(entity);
                }
                let dead = Entity::nowhere(self.handles.len());
                self.handles.insert(Label::Handle(entity), dead);
                Ok(dead)
            }
        }
    }
}

/// A string such as `"12v0"` in a form for people, and else the index and the generation.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let handle = translated(*self, true);
        WRITTEN.with_borrow_mut(|written| {
            if let Some(written) = written {
                written.push(handle);
            }
        });
        if serializer.is_human_readable() {
            return serializer.collect_str(&handle);
        }
        (handle.index(), handle.generation()).serialize(serializer)
    }
}

/// During [`World::load`](crate::World::load), this gives the handle that the entity has there.
impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let label = if deserializer.is_human_readable() {
            deserializer.deserialize_str(LabelVisitor)?
        } else {
            let (index, generation) = Deserialize::deserialize(deserializer)?;
            let out_of_range = || D::Error::custom("no handle has this generation");
            Label::Handle(handle(index, generation).ok_or_else(out_of_range)?)
        };
        let resolved = REMAP.with_borrow_mut(|remap| match (remap, label) {
            (Some(remap), label) => remap.resolve(label),
            (None, Label::Handle(entity)) => Ok(translated(entity, false)),
            (None, Label::Name(name)) => Err(format!("{name:?} is not a handle such as \"12v0\"")),
        });
        resolved.map_err(D::Error::custom)
    }
}

macro_rules! as_list {
    ($($Selection:ident from $from_list:path),*) => {$(
        /// A list of handles.
        impl Serialize for $Selection {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self)
            }
        }

        /// A handle that comes again is left out.
        impl<'de> Deserialize<'de> for $Selection {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Vec::<Entity>::deserialize(deserializer).map($from_list)
            }
        }
    )*};
}
as_list!(Span from Span::without_repeats, Group from Group::from_iter);
