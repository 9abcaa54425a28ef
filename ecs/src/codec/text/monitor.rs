//! Noting, while text is read, what serde passes over in silence.

use std::cell::{Cell, RefCell};

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, Visitor};

use super::raw::RawText;
use crate::codec::guard::{Monitor, NameList, Nesting};

/// A field in the text that its struct does not read.
pub(super) struct IgnoredField {
    pub name: String,
    /// The fields that the struct does read.
    pub known: NameList,
    /// The address of the text of its value.
    pub address: usize,
    /// Its value is the struct's name, as `#[serde(tag)]` writes it.
    pub is_tag: bool,
}

/// What one reading of a value has come across.
#[derive(Default)]
pub(crate) struct TextNotes {
    last_field: RefCell<String>,
    pub(super) ignored: RefCell<Vec<IgnoredField>>,
    /// serde has buffered a part of the value, for `flatten`, `tag` or `untagged`. What it then does is not seen here.
    pub(super) is_buffered: Cell<bool>,
    /// A float was read that is so large that it may not be the number in the text.
    pub(super) has_large_float: Cell<bool>,
    /// Each float is compared with its text. That is slow, so it is left to a second reading.
    checks_floats: bool,
    /// The address of the text of the first number that its float cannot hold.
    pub(super) misread_number: Cell<Option<usize>>,
}

impl TextNotes {
    pub(super) fn checking_floats() -> Self {
        Self {
            checks_floats: true,
            ..Self::default()
        }
    }

    pub(super) fn monitor(&self) -> TextLevel<'_> {
        TextLevel {
            notes: self,
            nesting: Nesting::Fixed,
        }
    }
}

/// From here on, an `f32` cannot hold every whole number.
const LARGE_FLOAT: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// Whether a float is another number than `literal` says. A fraction is rounded, as it is in any program. But a whole
/// number must stay the same, and a finite one must stay finite.
pub(super) fn is_misread(literal: &str, float: f64) -> bool {
    let literal = literal.trim();
    if float.is_infinite() {
        return !literal.contains("inf");
    }
    let digits = literal.trim_start_matches(['+', '-']);
    digits
        .parse::<u128>()
        .is_ok_and(|whole| format!("{:.0}", float.abs()) != whole.to_string())
}

#[derive(Clone, Copy)]
pub(super) struct TextLevel<'n> {
    notes: &'n TextNotes,
    nesting: Nesting,
}

impl TextLevel<'_> {
    fn read_float<'de, F, D>(self, from: D) -> Result<F, D::Error>
    where
        F: DeserializeOwned + Into<f64> + Copy,
        D: Deserializer<'de>,
    {
        if !self.notes.checks_floats {
            let float = F::deserialize(from)?;
            if float.into().abs() >= LARGE_FLOAT {
                self.notes.has_large_float.set(true);
            }
            return Ok(float);
        }
        let RawText(literal) = RawText::deserialize(from)?;
        let float: F = ron::from_str(literal).map_err(de::Error::custom)?;
        if is_misread(literal, float.into()) && self.notes.misread_number.get().is_none() {
            self.notes.misread_number.set(Some(literal.as_ptr().addr()));
        }
        Ok(float)
    }
}

impl Monitor for TextLevel<'_> {
    fn enter<E: de::Error>(self, nesting: Nesting) -> Result<Self, E> {
        Ok(Self { nesting, ..self })
    }

    fn note_field(self, name: &str) {
        name.clone_into(&mut self.notes.last_field.borrow_mut());
    }

    fn note_any(self) {
        self.notes.is_buffered.set(true);
    }

    fn read_f32<'de, D: Deserializer<'de>, V: Visitor<'de>>(
        self,
        from: D,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        visitor.visit_f32(self.read_float(from)?)
    }

    fn read_f64<'de, D: Deserializer<'de>, V: Visitor<'de>>(
        self,
        from: D,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        visitor.visit_f64(self.read_float(from)?)
    }

    fn read_ignored<'de, D: Deserializer<'de>, V: Visitor<'de>>(
        self,
        from: D,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let name = self.notes.last_field.take();
        let Nesting::Struct(struct_name, known) = self.nesting else {
            return from.deserialize_ignored_any(visitor);
        };
        // The struct has the field, and its type is `IgnoredAny`.
        if known.contains(&name.as_str()) {
            return from.deserialize_ignored_any(visitor);
        }
        let RawText(value) = RawText::deserialize(from)?;
        let is_tag = !struct_name.is_empty()
            && ron::from_str::<String>(value).is_ok_and(|text| text == struct_name);
        self.notes.ignored.borrow_mut().push(IgnoredField {
            name,
            known,
            address: value.as_ptr().addr(),
            is_tag,
        });
        visitor.visit_unit()
    }
}
