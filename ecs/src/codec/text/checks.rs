//! Finding the field at fault when text has not been read as it stands.
//!
//! For `flatten`, `tag` and `untagged`, serde reads from a buffer of its own, where no monitor can follow. So a field
//! is tested from outside: the value is read again with something in that field which no type accepts. If that changes
//! nothing, the type does not read the field.

use std::collections::{HashMap, HashSet};

use ron::error::{SpannedError, SpannedResult};
use serde::Serialize;

use super::monitor::{IgnoredField, TextNotes, is_misread};
use super::parts::{TextPart, TextParts};
use super::write::write_value;
use crate::codec::erase::Erase;
use crate::codec::fault::{Fault, offset_in};
use crate::codec::hasher::StableHasher;
use crate::component::AnyValue;
use crate::error::nearest;

/// A value that only a type which takes anything can read.
const POISON: &str = r#"{[()]: b"?"}"#;

/// How often one value is read again, so that the time stays in proportion to its size.
const MOST_TRIALS: usize = 64;

/// Reads the text of one value.
pub(crate) type ParseText<'t> =
    &'t dyn Fn(&str, &ron::Options, &TextNotes) -> SpannedResult<Box<AnyValue>>;

/// One reading of a value's text, and the means to read it again.
pub(super) struct TextCheck<'c, 's> {
    pub text: &'s str,
    pub options: &'c ron::Options,
    pub notes: &'c TextNotes,
    pub parse: ParseText<'c>,
    pub erase: Erase,
    /// The value is not converted from an earlier version, so it writes the fields that it has read.
    pub writes_what_it_reads: bool,
}

impl<'s> TextCheck<'_, 's> {
    /// Names the field in which reading has failed.
    pub fn place(&self, error: &SpannedError, mut fault: Fault<'s>) -> Fault<'s> {
        let parts = TextParts::of(self.text, self.options);
        let culprit = match &error.code {
            ron::Error::InvalidValueForType { expected, .. } if self.notes.is_buffered.get() => {
                self.find_in_buffer(&parts, expected, error)
            }
            _ => None,
        };
        if let Some(part) = culprit {
            fault.at = part.text.trim_start().as_bytes();
        }
        let part = culprit.or_else(|| parts.at(fault.at.as_ptr().addr()));
        fault.field = part.and_then(|part| parts.field_name(part));
        // The text of a struct's last field ends where a missing one is noticed.
        if let ron::Error::MissingStructField { .. } = error.code {
            fault.field = None;
        }
        fault
    }

    /// An error in serde's buffer has no place. Poison in an earlier field changes the error, and in a later one it
    /// does not. So the field at fault is the last in which poison is refused for the same reason.
    fn find_in_buffer<'p>(
        &self,
        parts: &'p TextParts<'s>,
        reason: &str,
        original: &SpannedError,
    ) -> Option<&'p TextPart<'s>> {
        let mut fields: Vec<_> = parts.0.iter().filter(|part| part.name.is_some()).collect();
        fields.sort_by_key(|part| std::cmp::Reverse(part.text.as_ptr()));
        fields.into_iter().take(MOST_TRIALS).find(|part| {
            let Err(SpannedError { code, .. }) = self.read_poisoned(part) else {
                return false;
            };
            let has_same_reason = matches!(
                &code,
                ron::Error::InvalidValueForType { expected, .. } if expected == reason
            );
            has_same_reason && code != original.code
        })
    }

    /// If a field is missing and its struct has an unknown one, that one is likely misspelt.
    pub fn misspelling(&self, error: &SpannedError) -> Option<Fault<'s>> {
        let ron::Error::MissingStructField { field, .. } = error.code else {
            return None;
        };
        let ignored = self.notes.ignored.borrow();
        let is_beside = |other: &&IgnoredField| !other.is_tag && other.known.contains(&field);
        let misspelt = ignored.iter().find(is_beside)?;
        let parts = TextParts::of(self.text, self.options);
        let part = parts.starting_at(misspelt.address)?;
        Some(self.unknown_field(&parts, part, misspelt.known))
    }

    /// Fails if a float that was read is not the number in the text.
    pub fn check_floats(&self) -> Result<(), Fault<'s>> {
        if !self.notes.has_large_float.get() {
            return Ok(());
        }
        let notes = TextNotes::checking_floats();
        _ = (self.parse)(self.text, self.options, &notes);
        let Some(address) = notes.misread_number.get() else {
            return Ok(());
        };
        let parts = TextParts::of(self.text, self.options);
        let part = parts.starting_at(address).unwrap_or(&parts.0[0]);
        Err(misread_number(&parts, part))
    }

    /// Fails if `value` has not taken in all of the text. `read_kin` has the fields that were found to be read in
    /// earlier values. It is `None` if fields may be skipped.
    pub fn check_parts(
        &self,
        value: &AnyValue,
        read_kin: Option<&mut HashSet<u64>>,
    ) -> Result<(), Fault<'s>> {
        let ignored = self.notes.ignored.borrow();
        let has_unknown = read_kin.is_some() && ignored.iter().any(|field| !field.is_tag);
        if !has_unknown && !self.notes.is_buffered.get() {
            return Ok(());
        }
        let written = self.written(value).unwrap_or_default();
        if written == self.text.trim() {
            return Ok(());
        }
        let parts = TextParts::of(self.text, self.options);
        let written = TextParts::of(&written, self.options);
        let by_path: HashMap<_, _> = written.0.iter().map(|part| (part.path, part)).collect();
        for part in &parts.0 {
            if by_path
                .get(&part.path)
                .is_some_and(|new| is_rounded(part, new))
            {
                return Err(misread_number(&parts, part));
            }
        }
        let Some(read_kin) = read_kin else {
            return Ok(());
        };

        // A field that the type writes is its own, even if it does not read it.
        let by_address: HashMap<_, _> =
            ignored.iter().map(|field| (field.address, field)).collect();
        let mut suspects = Vec::new();
        for part in &parts.0 {
            if part.name.is_none() || by_path.contains_key(&part.path) {
                continue;
            }
            match by_address.get(&part.text.as_ptr().addr()) {
                Some(field) if field.is_tag => {}
                Some(field) => return Err(self.unknown_field(&parts, part, field.known)),
                None => suspects.push(part),
            }
        }
        if !self.notes.is_buffered.get() {
            return Ok(());
        }
        match self.first_unread(suspects, value, read_kin) {
            Some(part) => {
                let parent = parts.parent(part).map(|parent| parent.path);
                let siblings = written
                    .0
                    .iter()
                    .filter(|other| written.parent(other).map(|parent| parent.path) == parent);
                let known: Vec<_> = siblings.filter_map(|other| other.name.as_deref()).collect();
                Err(self.unknown_field(&parts, part, &known))
            }
            None => Ok(()),
        }
    }

    /// The suspects are fields that the value does not write. That may also be for `alias` or `skip_serializing_if`.
    fn first_unread<'p>(
        &self,
        suspects: Vec<&'p TextPart<'s>>,
        value: &AnyValue,
        read_kin: &mut HashSet<u64>,
    ) -> Option<&'p TextPart<'s>> {
        let original = self.hash(value)?;
        let untried = suspects
            .into_iter()
            .filter(|part| read_kin.insert(part.kin));
        untried.take(MOST_TRIALS).find(|part| {
            self.read_poisoned(part)
                .is_ok_and(|poisoned| self.hash(&*poisoned) == Some(original))
        })
    }

    fn written(&self, value: &AnyValue) -> Option<String> {
        if !self.writes_what_it_reads {
            return None;
        }
        write_value(&self.erase.of(value)).ok()
    }

    /// The order of elements is left out, as two equal `HashSet`s have different ones.
    fn hash(&self, value: &AnyValue) -> Option<u64> {
        let mut hasher = StableHasher::ignoring_order();
        self.erase.of(value).serialize(&mut hasher).ok()?;
        Some(hasher.finish())
    }

    fn read_poisoned(&self, part: &TextPart<'_>) -> SpannedResult<Box<AnyValue>> {
        let start = offset_in(self.text.as_bytes(), part.text.as_bytes());
        let mut text = self.text.to_owned();
        text.replace_range(start..start + part.text.len(), POISON);
        (self.parse)(&text, self.options, &TextNotes::default())
    }

    fn unknown_field(
        &self,
        parts: &TextParts<'s>,
        part: &TextPart<'s>,
        known: &[&str],
    ) -> Fault<'s> {
        let name = part.name.as_deref().unwrap_or_default();
        let mut cause = format!("the type has no field `{name}`");
        if let Some(guess) = nearest(name, known.iter().copied()) {
            cause += &format!("; the nearest is `{guess}`");
        }
        let value_start = offset_in(self.text.as_bytes(), part.text.as_bytes());
        let name_start = self.text[..value_start].rfind(name).unwrap_or(value_start);
        Fault {
            field: parts
                .parent(part)
                .and_then(|parent| parts.field_name(parent)),
            is_unknown_field: true,
            ..Fault::new(&self.text[name_start..], cause)
        }
    }
}

/// Whether serde's buffer has cast a number to a float that cannot hold it.
fn is_rounded(old: &TextPart<'_>, new: &TextPart<'_>) -> bool {
    let Ok(wide) = old.text.trim().parse::<f64>() else {
        return false;
    };
    let narrow = wide as f32;
    let new = new.text.trim();
    // A float is written with a point, with an exponent or as `inf`. Its text does not say how wide it is.
    let is_float = new.contains(['.', 'e', 'i']);
    if is_float && new.parse() == Ok(wide) {
        return is_misread(old.text, wide);
    }
    is_float && new.parse() == Ok(narrow) && is_misread(old.text, narrow.into())
}

fn misread_number<'s>(parts: &TextParts<'s>, part: &TextPart<'s>) -> Fault<'s> {
    let number = part.text.trim();
    Fault {
        field: parts.field_name(part),
        ..Fault::new(
            number,
            format_args!("its type of float cannot hold {number}"),
        )
    }
}
