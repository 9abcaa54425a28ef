//! Component values as text, and back.

use std::fmt::{self, Write};

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;

use super::fields::tokens;
use crate::codec::handles::{self, handles_in};
use crate::codec::single;
use crate::codec::table::Codec;
use crate::codec::text::escape_chars;
use crate::component::{AnyValue, ComponentId, SkipsFields};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Boxed;

/// A value whose text is longer than this is cut off, and cannot be edited.
const LONGEST: usize = 20_000;
/// Ends a text that has been cut off.
const ELLIPSIS: char = '…';

/// A writer that fails once it is full, which stops the writing of a large value early.
struct BoundedText {
    text: String,
    limit: usize,
}

impl BoundedText {
    fn new(limit: usize) -> Self {
        Self {
            text: String::new(),
            limit,
        }
    }

    fn is_full(&self) -> bool {
        self.text.len() >= self.limit
    }
}

impl Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for c in text.chars() {
            if self.is_full() {
                return Err(fmt::Error);
            }
            self.text.push(c);
        }
        Ok(())
    }
}

/// A value as people read it.
pub(super) struct ValueText {
    pub text: String,
    /// Whether the text is RON, and whole, so that it can be read again.
    pub is_editable: bool,
}

/// The value as RON, or else as `Debug` writes it. `None` if the type has neither serde nor `Debug`.
pub(super) fn show(id: ComponentId, value: &AnyValue) -> Option<ValueText> {
    show_up_to(id, value, LONGEST)
}

pub(super) fn show_up_to(id: ComponentId, value: &AnyValue, longest: usize) -> Option<ValueText> {
    show_as_ron(id, value, longest).or_else(|| show_as_debug(id, value, longest))
}

/// The value's text, if it can be read again.
pub(super) fn editable_text(id: ComponentId, value: &AnyValue) -> Option<String> {
    let shown = show(id, value)?;
    shown.is_editable.then_some(shown.text)
}

/// `None` if the type lacks serde, or if writing fails for another reason than the value's length.
fn show_as_ron(id: ComponentId, value: &AnyValue, longest: usize) -> Option<ValueText> {
    let value = &Codec::of(id)?.erase.of(value);
    let one_line = PrettyConfig::new().depth_limit(0);
    let mut out = BoundedText::new(longest);
    let mut is_whole = false;
    let handles = handles_in(|| {
        is_whole = ron::ser::to_writer_pretty(&mut out, value, one_line).is_ok();
    });
    if !is_whole && !out.is_full() {
        return None;
    }

    // Handles are written as strings, but shown without quotes. A string that only looks like one keeps them.
    let mut text = String::new();
    for token in tokens(&escape_chars(out.text)) {
        let unquoted = token.trim_matches('"');
        let is_handle = handle(unquoted).is_some_and(|entity| handles.contains(&entity));
        text.push_str(if is_handle { unquoted } else { token });
    }
    if !is_whole {
        text.push(ELLIPSIS);
    }
    Some(ValueText {
        text,
        is_editable: is_whole,
    })
}

fn show_as_debug(id: ComponentId, value: &AnyValue, longest: usize) -> Option<ValueText> {
    let mut out = write_debug(id, value, longest)?;
    if out.is_full() {
        out.text.push(ELLIPSIS);
    }
    Some(ValueText {
        text: out.text,
        is_editable: false,
    })
}

fn write_debug(id: ComponentId, value: &AnyValue, longest: usize) -> Option<BoundedText> {
    let value = id
        .has_debug()
        .then_some(crate::component::Debugged(id, value))?;
    let mut out = BoundedText::new(longest);
    // If writing fails, the part that was written is still worth showing.
    _ = write!(out, "{value:?}");
    Some(out)
}

/// The handle that a text such as `12v0` stands for.
pub(super) fn handle(text: &str) -> Option<Entity> {
    let (index, generation) = text.split_once('v')?;
    handles::handle(index.parse().ok()?, generation.parse().ok()?)
}

/// Turns a text as it is shown into RON, in which handles are strings.
pub(super) fn with_quoted_handles(text: &str) -> String {
    let quote_handle = |token: &str| match handle(token) {
        Some(entity) => format!("\"{entity}\""),
        None => token.to_owned(),
    };
    tokens(text).map(quote_handle).collect()
}

pub(super) fn parse(id: ComponentId, text: &str) -> Result<Boxed, Error> {
    let name = id.meta().name();
    let Some(codec) = Codec::of(id) else {
        let message = format!("`{name}` cannot be edited; derive `Serialize` and `Deserialize`");
        return Err(Error::new(ErrorKind::BadSave, message));
    };
    let quoted = with_quoted_handles(text);
    let value = single::read(codec.reader(), &quoted, Extensions::empty()).map_err(|fault| {
        let cause = fault.to_string().replace("`r#", "`");
        Error::new(
            ErrorKind::BadSave,
            format!("this is not a `{name}`: {cause}"),
        )
    })?;
    Ok(Boxed::from_value(id, value))
}

/// Whether writing the value as `text` and reading it again loses some of it, as with `#[serde(skip)]`.
pub(super) fn is_lossy(id: ComponentId, value: &AnyValue, text: &str) -> bool {
    if id
        .info()
        .vtable
        .attachments::<SkipsFields>()
        .next()
        .is_some()
    {
        return true;
    }
    // The derive knows only of the type's own fields. The loss of a nested one shows in `Debug`.
    let Ok(read_again) = parse(id, text) else {
        return false;
    };
    sorted_debug_bytes(id, read_again.value()) != sorted_debug_bytes(id, value)
}

/// The bytes of a value's `Debug` text. They are sorted, as equal maps may print their entries in different orders.
fn sorted_debug_bytes(id: ComponentId, value: &AnyValue) -> Option<Vec<u8>> {
    let mut bytes = write_debug(id, value, 4 * LONGEST)?.text.into_bytes();
    bytes.sort_unstable();
    Some(bytes)
}
