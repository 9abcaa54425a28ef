//! Reading values from text.

use std::collections::HashSet;

use ron::error::{SpannedError, SpannedResult};
use ron::extensions::Extensions;
use serde::de::DeserializeSeed;

use super::checks::{ParseText, TextCheck};
use super::monitor::TextNotes;
use crate::codec::erase::Erase;
use crate::codec::fault::Fault;
use crate::codec::guard::guard;
use crate::component::AnyValue;
use crate::error::nearest;

/// What becomes of text that its type does not take in as it stands.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Strictness {
    /// A field that the type lacks is an error, and so is a number that its float cannot hold.
    #[default]
    Strict,
    /// The field is skipped, but the number is an error.
    SkipsUnknownFields,
    /// Neither is an error. Formats 1 and 2 are read this way, as every such file that once opened must still open.
    Lenient,
}

/// What reading needs to know of a type.
pub(crate) struct TextType<'t> {
    pub parse: ParseText<'t>,
    pub erase: Erase,
    /// The text is of an earlier version, which `parse` converts.
    pub is_converted: bool,
}

/// Reads one value with no checks but those of its type.
///
/// ron has to see the real types, and not erased ones. It recognises the buffer that serde uses for `untagged`, `tag`
/// and `flatten` by its type name, and loses the names of variants otherwise.
pub(crate) fn parse<'s, S: DeserializeSeed<'s>>(
    seed: S,
    text: &'s str,
    options: &ron::Options,
    notes: &TextNotes,
) -> SpannedResult<S::Value> {
    let mut parser = ron::Deserializer::from_str_with_options(text, options)?;
    let value = seed.deserialize(guard(notes.monitor(), &mut parser));
    let whole = value.and_then(|value| parser.end().map(|()| value));
    whole.map_err(|cause| parser.span_error(cause))
}

/// Reads values of one type in turn.
pub(crate) struct TextReading {
    options: ron::Options,
    strictness: Strictness,
    /// The fields that a trial has shown the type to read, so that each is tried once.
    read_kin: HashSet<u64>,
    /// The fields of the last value that its type lacks.
    pub skipped: Vec<String>,
    /// serde has read the last value through its buffer, as it does for `untagged`.
    pub was_buffered: bool,
}

impl TextReading {
    pub fn new(extensions: Extensions, strictness: Strictness) -> Self {
        Self {
            options: ron::Options::default().with_default_extension(extensions),
            strictness,
            read_kin: HashSet::new(),
            skipped: Vec::new(),
            was_buffered: false,
        }
    }

    /// Lets values be nested this many steps of ron's parser deep.
    pub fn with_depth(mut self, steps: usize) -> Self {
        self.options = self.options.with_recursion_limit(steps);
        self
    }

    pub(in crate::codec) fn read<'s>(
        &mut self,
        of_type: &TextType<'_>,
        text: &'s str,
    ) -> Result<Box<AnyValue>, Fault<'s>> {
        let notes = TextNotes::default();
        let check = TextCheck {
            text,
            options: &self.options,
            notes: &notes,
            parse: of_type.parse,
            erase: of_type.erase,
            writes_what_it_reads: !of_type.is_converted,
        };
        let is_strict = self.strictness == Strictness::Strict;
        let value = (of_type.parse)(text, &self.options, &notes).map_err(|error| {
            let misspelling = check.misspelling(&error).filter(|_| is_strict);
            misspelling.unwrap_or_else(|| check.place(&error, text_fault(text, &error)))
        })?;
        if self.strictness != Strictness::Lenient {
            check.check_floats()?;
            check.check_parts(&*value, is_strict.then_some(&mut self.read_kin))?;
        }
        // In a strict reading that has passed, all that was ignored is written by the type itself.
        let ignored = notes.ignored.take().into_iter();
        let skipped = ignored.filter(|field| !is_strict && !field.is_tag);
        self.skipped = skipped.map(|field| field.name).collect();
        self.was_buffered = notes.is_buffered.get();
        Ok(value)
    }
}

/// Places an error of ron's in the text, and suggests the nearest name if one is unknown.
pub(crate) fn text_fault<'s>(text: &'s str, error: &SpannedError) -> Fault<'s> {
    let ron::error::Position { line, col } = error.span.start;
    let earlier_lines = text.split_inclusive('\n').take(line.saturating_sub(1));
    let line_start: usize = earlier_lines.map(str::len).sum();
    let rest = &text[line_start..];
    let column = rest.char_indices().nth(col.saturating_sub(1));
    let column_start = column.map_or(rest.len(), |(at, _)| at);

    let mut fault = Fault::new(rest[column_start..].trim_start(), &error.code);
    if let ron::Error::NoSuchStructField {
        expected, found, ..
    }
    | ron::Error::NoSuchEnumVariant {
        expected, found, ..
    } = &error.code
        && let Some(guess) = nearest(found, expected.iter().copied())
    {
        fault.cause += &format!("; the nearest is `{guess}`");
    }
    if let ron::Error::Message(message) = &error.code {
        // serde has no error of its own for an `untagged` enum that has no variant of this shape.
        fault.is_own_check = !message.starts_with("data did not match any variant");
    }
    fault
}
