//! `Entity`'s serde impls, which change handles while a save is loaded.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::entity::Entity;
use crate::selection::{Group, Span};

/// What a save calls an entity: the handle that it had, or a name that a person gave it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Handle(Entity),
    Name(Box<str>),
}

impl Label {
    pub fn parse(text: &str) -> Self {
        let parts = text
            .split_once('v')
            .and_then(|(index, generation)| handle(index.parse().ok()?, generation.parse().ok()?));
        parts.map_or_else(|| Self::Name(text.into()), Self::Handle)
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

pub(crate) fn handle(index: u32, generation: u32) -> Option<Entity> {
    Some(Entity::new(index as usize, generation.checked_mul(2)?))
}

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

thread_local! {
    static REMAP: RefCell<Option<Remap>> = const { RefCell::new(None) };
    /// The handles that have been serialised during [`handles_in`].
    static WRITTEN: RefCell<Option<Vec<Entity>>> = const { RefCell::new(None) };
}

/// The handles that `write` serialises.
pub(crate) fn handles_in(write: impl FnOnce()) -> Vec<Entity> {
    struct Restore(Option<Vec<Entity>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            WRITTEN.set(self.0.take());
        }
    }
    let _outer = Restore(WRITTEN.replace(Some(Vec::new())));
    write();
    WRITTEN.take().unwrap_or_default()
}

impl Remap {
    /// Has this thread's deserialisers use it during `decode`, and then gives it back.
    pub fn apply<R>(self, decode: impl FnOnce() -> R) -> (R, Self) {
        struct Restore(Option<Remap>);

        impl Drop for Restore {
            fn drop(&mut self) {
                REMAP.set(self.0.take());
            }
        }

        let _outer = Restore(REMAP.replace(Some(self)));
        (decode(), REMAP.take().unwrap_or_default())
    }

    fn resolve(&mut self, label: Label) -> Result<Entity, String> {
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
                // No world has this slot. Different handles stay different, as they may be keys.
                let dead = Entity::new(u32::MAX as usize, (self.handles.len() as u32) << 1);
                self.handles.insert(Label::Handle(entity), dead);
                Ok(dead)
            }
        }
    }
}

/// A string such as `"12v0"` in a form for people, and else the index and the generation.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WRITTEN.with_borrow_mut(|written| written.as_mut().map(|written| written.push(*self)));
        match serializer.is_human_readable() {
            true => serializer.collect_str(self),
            false => (self.index(), self.generation()).serialize(serializer),
        }
    }
}

/// During [`World::load`](crate::World::load), this gives the handle that the entity has there.
impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let label = if deserializer.is_human_readable() {
            Label::parse(&String::deserialize(deserializer)?)
        } else {
            let (index, generation) = Deserialize::deserialize(deserializer)?;
            Label::Handle(
                handle(index, generation)
                    .ok_or_else(|| D::Error::custom("no handle has this generation"))?,
            )
        };
        let resolved = REMAP.with_borrow_mut(|remap| match (remap, label) {
            (Some(remap), label) => remap.resolve(label),
            (None, Label::Handle(entity)) => Ok(entity),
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
