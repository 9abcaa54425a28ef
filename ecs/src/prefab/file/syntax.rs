//! A prefab file as it is written, with its values still as text.

use ron::error::SpannedError;
use ron::extensions::Extensions;
use serde::Deserialize;

use crate::codec::text::{RawText, text_fault};
use crate::error::{Error, ErrorKind};
use crate::save::format::source::SaveSource;
use crate::save::format::syntax::{Entries, PlacedKey, present};

/// How deep parts may lie below their root, and how long a chain of `is_a` may be.
pub(super) const DEEPEST: usize = 32;

/// Enough steps of RON's parser for parts that are that deep, with their values.
const PARSER_STEPS: usize = 320;

#[derive(Deserialize)]
#[serde(rename = "Prefabs", deny_unknown_fields)]
pub(super) struct PrefabFile<'s> {
    #[serde(default, borrow)]
    pub versions: Entries<'s, u32>,
    #[serde(borrow)]
    pub prefabs: Entries<'s, PrefabDefinition<'s>>,
}

/// What a file says about a prefab or one of its parts.
#[derive(Deserialize)]
#[serde(rename = "Prefab", deny_unknown_fields)]
pub(super) struct PrefabDefinition<'s> {
    #[serde(default, borrow, deserialize_with = "present")]
    pub is_a: Option<PlacedKey<'s>>,
    #[serde(default, borrow)]
    pub remove_components: Vec<PlacedKey<'s>>,
    #[serde(default, borrow)]
    pub remove_children: Vec<PlacedKey<'s>>,
    #[serde(default, borrow)]
    pub components: Entries<'s, RawText<'s>>,
    #[serde(default, borrow)]
    pub children: Entries<'s, PrefabDefinition<'s>>,
    #[serde(default, borrow)]
    pub links: Entries<'s, Vec<(PlacedKey<'s>, RawText<'s>, PlacedKey<'s>)>>,
}

impl<'s> PrefabFile<'s> {
    /// Also returns the extensions that the file's header enables.
    pub fn parse(source: &'s SaveSource<'_>) -> Result<(Self, Extensions), Error> {
        let SaveSource::Text(text) = source else {
            unreachable!("a prefab file is read as text")
        };
        let refusal = |error: SpannedError| {
            let fault = text_fault(text, &error);
            let offset = source.offset(fault.at);
            if error.code != ron::Error::ExceededRecursionLimit {
                return source.error(offset, fault);
            }
            let cause =
                format!("this is nested too deep; parts may lie {DEEPEST} below their root");
            source.error(offset, cause).of_kind(ErrorKind::Limit)
        };
        let options = ron::Options::default().with_recursion_limit(PARSER_STEPS);
        let file = options.from_str(text).map_err(refusal)?;
        let header = ron::Deserializer::from_str(text).map_err(refusal)?;
        Ok((file, header.extensions()))
    }

    /// The id of each component that the file names.
    pub fn ids(&self) -> Vec<&str> {
        let mut ids = Vec::from_iter(self.versions.0.iter().map(|(id, _)| &*id.text));
        for (_, prefab) in &self.prefabs.0 {
            prefab.visit(&mut |part| {
                ids.extend(part.components.0.iter().map(|(id, _)| &*id.text));
                ids.extend(part.remove_components.iter().map(|id| &*id.text));
            });
        }
        ids
    }
}

impl PrefabDefinition<'_> {
    /// Whether this changes an inherited child that is made from the prefab `is_a`. If not, it replaces that child.
    pub fn keeps(&self, is_a: Option<&str>) -> bool {
        let own = self.is_a.as_ref();
        own.is_none_or(|own| Some(&*own.text) == is_a)
    }

    /// Shows this definition and all below it.
    pub fn visit<'d>(&'d self, visit: &mut dyn FnMut(&'d Self)) {
        visit(self);
        for (_, child) in &self.children.0 {
            child.visit(visit);
        }
    }
}
