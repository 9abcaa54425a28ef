//! The optional parts of a save.
//!
//! To add one, give [`Extras`] a field and list that in `extras!`. Both forms then write it under the field's name
//! unless it has its default value, and read it. `gather.rs` fills it, and `load/` uses it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::definition::SavedDefinition;
use super::names::SectionNames;
use super::owners::Owners;
use crate::codec::handles::Label;
use crate::world::WorldRules;

#[derive(Default)]
pub(crate) struct Extras {
    /// The definitions of the run-time types of which the save has values.
    pub definitions: Vec<SavedDefinition>,
    /// The entities that have lost their last lasting component, which the next flush despawns.
    pub emptied: Owners,
    /// For each event type that no system reads, the end of its queue at the start of each recent frame.
    pub event_ages: BTreeMap<String, Vec<u64>>,
    /// The capacity of each event type for which the game has set one.
    pub event_capacities: BTreeMap<String, u64>,
    /// The number that the game has given its version.
    pub game_version: Option<u32>,
    /// A pipeline had been initialised on the world.
    pub is_started: bool,
    /// The ids of all the saved types that the game knew, whether or not it had values of them.
    pub known: Option<Vec<String>>,
    /// Each slot that has another's index, with that index.
    pub moved: Vec<(u32, u32)>,
    /// The names in each pipeline that had been initialised.
    pub pipelines: Option<Vec<Vec<String>>>,
    /// In binary, the `ages` of each piece of progress, if any has some. Text has them in the progress itself.
    pub reader_ages: Vec<Vec<u64>>,
    /// The entities that the next flush may move, as blocks with their slots.
    pub recent: Vec<(u32, u64)>,
    /// For each required type, the entities that have had it removed.
    pub removed: BTreeMap<String, Owners>,
    pub rules: Option<WorldRules>,
    /// The entities that are kept alive by components which the save leaves out.
    pub spared: Owners,
    /// In binary, the path of the system of each piece of progress. Text has it in the progress itself.
    pub systems: Vec<String>,

    /// Format 2 only: the types that were left out for lack of `save`. The readers only step over it.
    #[allow(dead_code)]
    pub left_out: Vec<String>,
    /// Format 2 only: the id of each component that required a saved one, with the id of that one.
    pub requires: Vec<[String; 2]>,
    /// Format 2 only: in binary, the names in each section's values.
    pub names: Vec<SectionNames>,

    /// No part of a file: in text, the ids under `versions`, each with its version and its offset.
    pub versioned: Vec<(String, u32, usize)>,
}

/// Is shown each optional part in turn. A form implements this to write the parts.
pub(super) trait ExtraWriter {
    fn write<T: Extra>(&mut self, tag: &'static str, content: &T);
}

/// Is asked for each optional part in turn. A form implements this to read the parts.
pub(super) trait ExtraReader {
    type Error;

    /// `None` if the file lacks the part.
    fn read<T: Extra>(&mut self, tag: &'static str) -> Result<Option<T>, Self::Error>;
}

macro_rules! extras {
    ($($field:ident)*; $($old_field:ident)*) => {
        impl Extras {
            pub(super) const TAGS: &[&str] = &[$(stringify!($field),)* $(stringify!($old_field)),*];

            pub(super) fn write(&self, writer: &mut impl ExtraWriter) {
                $(write_unless_default(writer, stringify!($field), &self.$field);)*
            }

            pub(super) fn read<R: ExtraReader>(reader: &mut R) -> Result<Self, R::Error> {
                Ok(Self {
                    $($field: reader.read(stringify!($field))?.unwrap_or_default(),)*
                    $($old_field: reader.read(stringify!($old_field))?.unwrap_or_default(),)*
                    versioned: Vec::new(),
                })
            }
        }
    };
}

// These are in the order of their names, which is that of a binary file. Those after the semicolon are only read.
extras! {
    definitions emptied event_ages event_capacities game_version is_started known moved pipelines
    reader_ages recent removed rules spared systems;
    left_out names requires
}

fn write_unless_default<T: Extra + Default + PartialEq>(
    writer: &mut impl ExtraWriter,
    tag: &'static str,
    content: &T,
) {
    if *content != T::default() {
        writer.write(tag, content);
    }
}

/// The position of each entity of a text save, by its label.
pub(super) type Positions = HashMap<Label, u32>;

/// The content of an optional part. Text names entities by their labels, and so needs a type of its own for some.
pub(super) trait Extra: Sized {
    type Binary: Serialize + DeserializeOwned;
    type Text: Serialize + DeserializeOwned;

    fn to_binary(&self) -> Option<&Self::Binary>;
    fn from_binary(binary: Self::Binary) -> Self;
    fn to_text(&self, labels: &[Label]) -> Option<Self::Text>;
    fn from_text(text: Self::Text, positions: &Positions) -> Self;
}

/// Implements [`Extra`] for types that are the same in both forms.
macro_rules! plain_extras {
    ($($Type:ty),*) => {$(
        impl Extra for $Type {
            type Binary = Self;
            type Text = Self;

            fn to_binary(&self) -> Option<&Self> {
                Some(self)
            }

            fn from_binary(binary: Self) -> Self {
                binary
            }

            fn to_text(&self, _: &[Label]) -> Option<Self> {
                Some(self.clone())
            }

            fn from_text(text: Self, _: &Positions) -> Self {
                text
            }
        }
    )*};
}

plain_extras!(
    bool,
    u32,
    WorldRules,
    Vec<String>,
    Vec<Vec<String>>,
    Vec<[String; 2]>
);
plain_extras!(
    Vec<(u32, u32)>,
    Vec<(u32, u64)>,
    Vec<Vec<u64>>,
    Vec<SectionNames>,
    Vec<SavedDefinition>
);
plain_extras!(BTreeMap<String, u64>, BTreeMap<String, Vec<u64>>);

/// A part that is there even if it is empty. A file has only the content.
impl<T: Extra> Extra for Option<T> {
    type Binary = T::Binary;
    type Text = T::Text;

    fn to_binary(&self) -> Option<&T::Binary> {
        self.as_ref()?.to_binary()
    }

    fn from_binary(binary: T::Binary) -> Self {
        Some(T::from_binary(binary))
    }

    fn to_text(&self, labels: &[Label]) -> Option<T::Text> {
        self.as_ref()?.to_text(labels)
    }

    fn from_text(text: T::Text, positions: &Positions) -> Self {
        Some(T::from_text(text, positions))
    }
}

fn labels_of(owners: &Owners, labels: &[Label]) -> Vec<String> {
    owners
        .positions()
        .map(|at| labels[at].to_string())
        .collect()
}

/// A label that no entity has is that of one which a person has deleted.
fn owners_of(labels: &[String], positions: &Positions) -> Owners {
    let known = labels
        .iter()
        .filter_map(|label| positions.get(&Label::parse(label)));
    let ascending: BTreeSet<usize> = known.map(|&at| at as usize).collect();
    ascending.into_iter().collect()
}

impl Extra for Owners {
    type Binary = Self;
    type Text = Vec<String>;

    fn to_binary(&self) -> Option<&Self> {
        Some(self)
    }

    fn from_binary(binary: Self) -> Self {
        binary
    }

    fn to_text(&self, labels: &[Label]) -> Option<Vec<String>> {
        Some(labels_of(self, labels))
    }

    fn from_text(text: Vec<String>, positions: &Positions) -> Self {
        owners_of(&text, positions)
    }
}

impl Extra for BTreeMap<String, Owners> {
    type Binary = Self;
    type Text = BTreeMap<String, Vec<String>>;

    fn to_binary(&self) -> Option<&Self> {
        Some(self)
    }

    fn from_binary(binary: Self) -> Self {
        binary
    }

    fn to_text(&self, labels: &[Label]) -> Option<Self::Text> {
        let entries = self
            .iter()
            .map(|(id, owners)| (id.clone(), labels_of(owners, labels)));
        Some(entries.collect())
    }

    fn from_text(text: Self::Text, positions: &Positions) -> Self {
        let entries = text
            .into_iter()
            .map(|(id, labels)| (id, owners_of(&labels, positions)));
        entries.collect()
    }
}

impl Extras {
    /// One past the highest position of an entity that any part names.
    pub(super) fn entities_end(&self) -> u64 {
        let sets = self.removed.values().chain([&self.emptied, &self.spared]);
        sets.map(Owners::end).max().unwrap_or(0)
    }
}
