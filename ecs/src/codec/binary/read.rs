//! A deserialiser for values whose type asks for exactly what their shape has.
//!
//! That is nearly every value, and it needs no rules. At the first difference this reader gives up without a message,
//! and the caller reads the value as text, which has the rules and the messages.

use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::shape::{Form, Leaf, StructForm, ValueShape};
use crate::codec::guard::NameList;
use crate::util::bits::cold_path;

/// Reads a value off the front of `bytes`. `None` leaves them as they were.
///
/// `has_chosen` is set if the type is offered a variant or a field by its name, which it may take for another.
#[inline(always)]
pub(crate) fn read_unchanged<'de, S: DeserializeSeed<'de>>(
    seed: S,
    shape: &ValueShape,
    bytes: &mut &'de [u8],
    has_chosen: &mut bool,
) -> Option<S::Value> {
    let mut input = Input {
        rest: bytes,
        has_failed: false,
        has_chosen: false,
    };
    let value = input.part(shape, |reader| seed.deserialize(reader)).ok()?;
    if input.has_failed {
        return None;
    }
    *bytes = input.rest;
    *has_chosen |= input.has_chosen;
    Some(value)
}

#[derive(Debug)]
struct GivenUp;

impl fmt::Display for GivenUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the type does not ask for what the data has")
    }
}

impl std::error::Error for GivenUp {}

impl de::Error for GivenUp {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

type Attempt<T> = Result<T, GivenUp>;

struct Input<'de> {
    rest: &'de [u8],
    /// A user's `Deserialize` may swallow an error and go on. What it reads afterwards would be out of step.
    has_failed: bool,
    has_chosen: bool,
}

impl<'de> Input<'de> {
    #[inline(always)]
    fn give_up<T>(&mut self) -> Attempt<T> {
        cold_path();
        self.has_failed = true;
        Err(GivenUp)
    }

    #[inline(always)]
    fn take<T: Deserialize<'de>>(&mut self) -> Attempt<T> {
        let Ok((data, rest)) = postcard::take_from_bytes(self.rest) else {
            return self.give_up();
        };
        self.rest = rest;
        Ok(data)
    }

    /// The length of a collection. Each element takes a byte, so a type may safely reserve room for as many.
    #[inline(always)]
    fn take_length(&mut self) -> Attempt<usize> {
        let len: usize = self.take()?;
        if len > self.rest.len() {
            return self.give_up();
        }
        Ok(len)
    }

    /// Has `read` read one value, and checks that it has not simply left it there.
    #[inline(always)]
    fn part<T>(
        &mut self,
        shape: &ValueShape,
        read: impl FnOnce(ValueReader<'_, 'de>) -> Attempt<T>,
    ) -> Attempt<T> {
        let before = self.rest.len();
        let value = read(ValueReader { shape, input: self });
        let has_read = self.rest.len() != before;
        self.finish(value, has_read)
    }

    /// Fails unless a visitor has succeeded and has taken all the parts that it was offered.
    #[inline(always)]
    fn finish<T>(&mut self, value: Attempt<T>, is_complete: bool) -> Attempt<T> {
        if value.is_err() || !is_complete {
            cold_path();
            self.has_failed = true;
        }
        value
    }

    #[inline(always)]
    fn newtype<T>(
        &mut self,
        form: &Form,
        read: impl FnOnce(ValueReader<'_, 'de>) -> Attempt<T>,
    ) -> Attempt<T> {
        let Form::Newtype(inner) = form else {
            return self.give_up();
        };
        self.part(inner, read)
    }

    #[inline(always)]
    fn tuple<V: Visitor<'de>>(&mut self, form: &Form, len: usize, visitor: V) -> Attempt<V::Value> {
        match form {
            Form::Tuple(elements) if elements.len() == len => {
                self.elements(elements.iter(), visitor)
            }
            _ => self.give_up(),
        }
    }

    /// Offers the parts of a tuple, or those of a struct by position.
    #[inline(always)]
    fn elements<'s, V: Visitor<'de>>(
        &mut self,
        shapes: impl ExactSizeIterator<Item = &'s ValueShape>,
        visitor: V,
    ) -> Attempt<V::Value> {
        if shapes.len() == 0 {
            self.take::<u8>()?;
        }
        self.sequence(shapes, visitor)
    }

    #[inline(always)]
    fn sequence<'s, V: Visitor<'de>>(
        &mut self,
        shapes: impl ExactSizeIterator<Item = &'s ValueShape>,
        visitor: V,
    ) -> Attempt<V::Value> {
        let mut access = ElementReader {
            shapes,
            input: self,
        };
        let value = visitor.visit_seq(&mut access);
        let is_complete = access.shapes.len() == 0;
        self.finish(value, is_complete)
    }

    #[inline(always)]
    fn fields<V: Visitor<'de>>(
        &mut self,
        form: &Form,
        wanted: NameList,
        visitor: V,
    ) -> Attempt<V::Value> {
        let Form::Struct(form) = form else {
            return self.give_up();
        };
        let names = form.fields.iter().map(|(name, _)| &**name);
        if form.is_regular && form.fields.len() == wanted.len() && names.eq(wanted.iter().copied())
        {
            return self.elements(form.fields.iter().map(|(_, shape)| shape), visitor);
        }
        // Offering the fields by name lets serde apply `default` and `alias`, as it does in text.
        self.has_chosen = true;
        let mut access = FieldReader {
            form,
            count: 0,
            current: None,
            is_complete: false,
            input: self,
        };
        let value = visitor.visit_map(&mut access);
        let is_complete = access.is_complete;
        self.finish(value, is_complete)
    }
}

/// Reads one value at a place that has this shape.
struct ValueReader<'r, 'de> {
    shape: &'r ValueShape,
    input: &'r mut Input<'de>,
}

impl<'r, 'de> ValueReader<'r, 'de> {
    #[inline(always)]
    fn form(&mut self) -> Attempt<&'r Form> {
        let position = if self.shape.is_tagged() {
            self.input.take()?
        } else {
            0
        };
        match self.shape.forms.get(position) {
            Some(form) => Ok(form),
            None => self.input.give_up(),
        }
    }

    /// As [`form`](Self::form), where the type asks for one that is no option or variant.
    #[inline(always)]
    fn plain_form(&mut self) -> Attempt<&'r Form> {
        match &self.shape.forms[..] {
            [only] => Ok(only),
            _ => {
                cold_path();
                self.form()
            }
        }
    }

    #[inline(always)]
    fn leaf<T: Deserialize<'de>>(self, wanted: Leaf) -> Attempt<T> {
        if self.shape.only_leaf != Some(wanted) {
            Self::take_tag_of_leaf(self.shape, self.input, wanted)?;
        }
        self.input.take()
    }

    #[cold]
    #[inline(never)]
    fn take_tag_of_leaf(shape: &ValueShape, input: &mut Input<'de>, wanted: Leaf) -> Attempt<()> {
        match (ValueReader { shape, input }).form()? {
            Form::Leaf(leaf) if *leaf == wanted => Ok(()),
            _ => input.give_up(),
        }
    }
}

macro_rules! leaves {
    ($($method:ident => $Leaf:ident, $visit:ident;)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Attempt<V::Value> {
            visitor.$visit(self.leaf(Leaf::$Leaf)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for ValueReader<'_, 'de> {
    type Error = GivenUp;

    leaves! {
        deserialize_bool => Bool, visit_bool;
        deserialize_i8 => I8, visit_i8;
        deserialize_i16 => I16, visit_i16;
        deserialize_i32 => I32, visit_i32;
        deserialize_i64 => I64, visit_i64;
        deserialize_i128 => I128, visit_i128;
        deserialize_u8 => U8, visit_u8;
        deserialize_u16 => U16, visit_u16;
        deserialize_u32 => U32, visit_u32;
        deserialize_u64 => U64, visit_u64;
        deserialize_u128 => U128, visit_u128;
        deserialize_f32 => F32, visit_f32;
        deserialize_f64 => F64, visit_f64;
        deserialize_char => Char, visit_char;
        deserialize_str => Str, visit_borrowed_str;
        deserialize_string => Str, visit_borrowed_str;
        deserialize_bytes => Bytes, visit_borrowed_bytes;
        deserialize_byte_buf => Bytes, visit_borrowed_bytes;
    }

    // serde reads this way for `flatten`, `tag` and `untagged`, and for a field that the type lacks.
    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Attempt<V::Value> {
        self.input.give_up()
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    #[inline(always)]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Attempt<V::Value> {
        self.leaf::<u8>(Leaf::Unit)?;
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Attempt<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        match self.form()? {
            Form::None => visitor.visit_none(),
            Form::Some(inner) => self.input.part(inner, |reader| visitor.visit_some(reader)),
            _ => self.input.give_up(),
        }
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        visitor: V,
    ) -> Attempt<V::Value> {
        let form = self.plain_form()?;
        self.input
            .newtype(form, |reader| visitor.visit_newtype_struct(reader))
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(mut self, len: usize, visitor: V) -> Attempt<V::Value> {
        let form = self.plain_form()?;
        self.input.tuple(form, len, visitor)
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Attempt<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        fields: NameList,
        visitor: V,
    ) -> Attempt<V::Value> {
        let form = self.plain_form()?;
        self.input.fields(form, fields, visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        let Form::Seq(element) = self.form()? else {
            return self.input.give_up();
        };
        let len = self.input.take_length()?;
        self.input
            .sequence(std::iter::repeat_n(element, len), visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Attempt<V::Value> {
        let Form::Map(key, value) = self.form()? else {
            return self.input.give_up();
        };
        let mut access = EntryReader {
            key,
            value,
            keys_left: self.input.take_length()?,
            is_value_next: false,
            input: self.input,
        };
        let map = visitor.visit_map(&mut access);
        let is_complete = access.keys_left == 0 && !access.is_value_next;
        self.input.finish(map, is_complete)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        _: NameList,
        visitor: V,
    ) -> Attempt<V::Value> {
        let Form::Variant(name, content) = self.form()? else {
            return self.input.give_up();
        };
        self.input.has_chosen = true;
        let value = visitor.visit_enum(VariantReader {
            name,
            content,
            input: self.input,
        });
        self.input.finish(value, true)
    }

    fn is_human_readable(&self) -> bool {
        true
    }
}

struct ElementReader<'r, 'de, I> {
    shapes: I,
    input: &'r mut Input<'de>,
}

impl<'s, 'de, I: ExactSizeIterator<Item = &'s ValueShape>> SeqAccess<'de>
    for ElementReader<'_, 'de, I>
{
    type Error = GivenUp;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<Option<S::Value>> {
        let Some(shape) = self.shapes.next() else {
            return Ok(None);
        };
        let element = self.input.part(shape, |reader| seed.deserialize(reader))?;
        Ok(Some(element))
    }

    #[inline(always)]
    fn size_hint(&self) -> Option<usize> {
        Some(self.shapes.len())
    }
}

struct EntryReader<'r, 'de> {
    key: &'r ValueShape,
    value: &'r ValueShape,
    keys_left: usize,
    is_value_next: bool,
    input: &'r mut Input<'de>,
}

impl<'de> MapAccess<'de> for EntryReader<'_, 'de> {
    type Error = GivenUp;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<Option<S::Value>> {
        if self.keys_left == 0 {
            return Ok(None);
        }
        if std::mem::replace(&mut self.is_value_next, true) {
            return self.input.give_up();
        }
        self.keys_left -= 1;
        let key = self
            .input
            .part(self.key, |reader| seed.deserialize(reader))?;
        Ok(Some(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<S::Value> {
        self.is_value_next = false;
        self.input
            .part(self.value, |reader| seed.deserialize(reader))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.keys_left)
    }
}

/// Offers the fields of a struct by name.
struct FieldReader<'r, 'de> {
    form: &'r StructForm,
    count: usize,
    /// The shape of the field whose name has just been offered.
    current: Option<&'r ValueShape>,
    is_complete: bool,
    input: &'r mut Input<'de>,
}

impl<'de> MapAccess<'de> for FieldReader<'_, 'de> {
    type Error = GivenUp;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<Option<S::Value>> {
        if self.current.is_some() || self.is_complete {
            return self.input.give_up();
        }
        let Some(position) = self.form.next_field(self.count, || self.input.take())? else {
            self.is_complete = true;
            return Ok(None);
        };
        self.count += 1;
        let Some((name, shape)) = self.form.fields.get(position) else {
            return self.input.give_up();
        };
        self.current = Some(shape);
        seed.deserialize(StrDeserializer::new(name)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Attempt<S::Value> {
        let Some(shape) = self.current.take() else {
            return self.input.give_up();
        };
        self.input.part(shape, |reader| seed.deserialize(reader))
    }
}

struct VariantReader<'r, 'de> {
    name: &'r str,
    content: &'r Form,
    input: &'r mut Input<'de>,
}

impl<'de> EnumAccess<'de> for VariantReader<'_, 'de> {
    type Error = GivenUp;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Attempt<(S::Value, Self)> {
        let variant = seed.deserialize(StrDeserializer::new(self.name))?;
        Ok((variant, self))
    }
}

impl<'de> VariantAccess<'de> for VariantReader<'_, 'de> {
    type Error = GivenUp;

    fn unit_variant(self) -> Attempt<()> {
        match self.content {
            Form::Leaf(_) => Ok(()),
            _ => self.input.give_up(),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Attempt<S::Value> {
        self.input
            .newtype(self.content, |reader| seed.deserialize(reader))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Attempt<V::Value> {
        self.input.tuple(self.content, len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: NameList, visitor: V) -> Attempt<V::Value> {
        self.input.fields(self.content, fields, visitor)
    }
}
