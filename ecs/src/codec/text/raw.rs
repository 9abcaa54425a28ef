//! The text of a value whose type is not known yet.

use std::fmt;

use ron::value::RawValue;
use serde::de::{Error as _, Visitor};
use serde::{Deserialize, Deserializer};

/// A value as it stands in a RON file.
///
/// ron's `RawValue` parses the text a second time without the file's extensions. So it refuses `Some(x: 1)`, which
/// `unwrap_variant_newtypes` allows.
#[derive(Clone, Copy)]
pub(crate) struct RawText<'s>(pub &'s str);

impl<'de: 's, 's> Deserialize<'de> for RawText<'s> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut text = "";
        <&RawValue>::deserialize(Interceptor {
            inner: deserializer,
            text: &mut text,
        })?;
        Ok(Self(text))
    }
}

/// Passes on the request of a `RawValue`, whose name is private to ron, and keeps the answer.
struct Interceptor<'t, 'de, D> {
    inner: D,
    text: &'t mut &'de str,
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Interceptor<'_, 'de, D> {
    type Error = D::Error;

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        *self.text = self.inner.deserialize_newtype_struct(name, BorrowedText)?;
        visitor.visit_borrowed_str("()")
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, D::Error> {
        Err(D::Error::custom("expected a request for raw RON"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

struct BorrowedText;

impl<'de> Visitor<'de> for BorrowedText {
    type Value = &'de str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a RON value")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<&'de str, E> {
        Ok(text)
    }
}
