//! Reading a value to show it, without walking all of a huge one.

use std::fmt::{self, Write};

use ron::ser::PrettyConfig;

use crate::by_id::ComponentRef;
use crate::value::Value;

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

    fn into_shown(mut self) -> ShownValue {
        if self.is_full() {
            self.text.push(ELLIPSIS);
        }
        ShownValue::Text(self.text)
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

/// A value as the page gets it.
pub(crate) enum ShownValue {
    /// All of the value, which can be edited.
    Tree(Value),
    /// The start of a huge value, or what `Debug` writes.
    Text(String),
}

impl ShownValue {
    pub fn text(&self) -> String {
        match self {
            Self::Tree(tree) => tree.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// `None` if the type has neither fields nor `Debug`.
pub(crate) fn show(value: ComponentRef<'_>) -> Option<ShownValue> {
    show_up_to(value, LONGEST)
}

pub(crate) fn show_up_to(value: ComponentRef<'_>, longest: usize) -> Option<ShownValue> {
    show_by_serde(value, longest).or_else(|| show_by_debug(value, longest))
}

/// The value's tree, if it can be edited.
pub(crate) fn tree(value: ComponentRef<'_>) -> Option<Value> {
    match show_by_serde(value, LONGEST)? {
        ShownValue::Tree(tree) => Some(tree),
        ShownValue::Text(_) => None,
    }
}

/// `None` if the type has no fields, or if writing fails for another reason than the value's length.
fn show_by_serde(value: ComponentRef<'_>, longest: usize) -> Option<ShownValue> {
    // Making a tree cannot be stopped halfway, so the value is first measured by writing it, which can.
    let one_line = PrettyConfig::new().depth_limit(0);
    let mut out = BoundedText::new(longest);
    match ron::ser::to_writer_pretty(&mut out, &value, one_line) {
        Ok(()) => value.to_value().ok().map(ShownValue::Tree),
        Err(_) => out.is_full().then(|| out.into_shown()),
    }
}

fn show_by_debug(value: ComponentRef<'_>, longest: usize) -> Option<ShownValue> {
    if !value.is_debug() {
        return None;
    }
    let mut out = BoundedText::new(longest);
    // If writing fails, the part that was written is still worth showing.
    _ = write!(out, "{value:?}");
    Some(out.into_shown())
}
