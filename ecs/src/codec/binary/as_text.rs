//! Spelling a binary value as the text that a text save would have for it.

use serde::{Deserialize, Serialize};

use super::bytes::take;
use super::shape::{Form, Leaf, StructForm, ValueShape};
use crate::codec::fault::Fault;

/// One byte can stand for a long name, so the text of a section is limited to this many times its size.
const TEXT_PER_BYTE: usize = 256;
/// The text may be this much longer still, so that a small section never meets the limit.
const TEXT_ALLOWANCE: usize = 1 << 20;

type Spelt<'s> = Result<(), Fault<'s>>;

/// Turns values of one section into text, one at a time.
pub(crate) struct TextSpeller {
    text: String,
    /// How long the text of this value and all later ones may be.
    room: usize,
}

/// Has serde take a slice as bytes, and not as a sequence of numbers.
#[derive(Deserialize)]
struct ByteString<'s>(&'s [u8]);

impl Serialize for ByteString<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl TextSpeller {
    /// `len` is the size of the section.
    pub fn new(len: usize) -> Self {
        Self {
            text: String::new(),
            room: len
                .saturating_mul(TEXT_PER_BYTE)
                .saturating_add(TEXT_ALLOWANCE),
        }
    }

    /// Takes a value off the front of `bytes`.
    pub fn spell<'s>(
        &mut self,
        shape: &ValueShape,
        bytes: &mut &'s [u8],
    ) -> Result<&str, Fault<'s>> {
        self.room = self.room.saturating_sub(self.text.len());
        self.text.clear();
        self.value(shape, bytes)?;
        Ok(&self.text)
    }

    fn value<'s>(&mut self, shape: &ValueShape, bytes: &mut &'s [u8]) -> Spelt<'s> {
        if self.text.len() > self.room {
            let cause = "its names are far longer than its data";
            return Err(Fault::new(*bytes, cause));
        }
        let position = if shape.is_tagged() { take(bytes)? } else { 0 };
        let Some(form) = shape.forms.get::<usize>(position) else {
            return Err(Fault::new(*bytes, "the value does not have its shape"));
        };
        self.form(form, bytes)
    }

    fn form<'s>(&mut self, form: &Form, bytes: &mut &'s [u8]) -> Spelt<'s> {
        match form {
            Form::Leaf(leaf) => self.leaf(*leaf, bytes),
            Form::None => {
                self.text.push_str("None");
                Ok(())
            }
            Form::Some(inner) => {
                self.text.push_str("Some");
                self.tuple(std::slice::from_ref(inner), bytes)
            }
            Form::Newtype(inner) => self.tuple(std::slice::from_ref(inner), bytes),
            Form::Tuple(elements) => self.tuple(elements, bytes),
            Form::Seq(element) => self.collection(['[', ']'], None, element, bytes),
            Form::Map(key, value) => self.collection(['{', '}'], Some(key), value, bytes),
            Form::Struct(form) => self.fields(form, bytes),
            Form::Variant(name, content) => {
                self.name(name);
                match **content {
                    Form::Leaf(_) => Ok(()),
                    _ => self.form(content, bytes),
                }
            }
        }
    }

    fn leaf<'s>(&mut self, leaf: Leaf, bytes: &mut &'s [u8]) -> Spelt<'s> {
        match leaf {
            Leaf::Unit => self.tuple(&[], bytes),
            Leaf::Bool => self.literal::<bool>(bytes),
            Leaf::I8 => self.literal::<i8>(bytes),
            Leaf::I16 => self.literal::<i16>(bytes),
            Leaf::I32 => self.literal::<i32>(bytes),
            Leaf::I64 => self.literal::<i64>(bytes),
            Leaf::I128 => self.literal::<i128>(bytes),
            Leaf::U8 => self.literal::<u8>(bytes),
            Leaf::U16 => self.literal::<u16>(bytes),
            Leaf::U32 => self.literal::<u32>(bytes),
            Leaf::U64 => self.literal::<u64>(bytes),
            Leaf::U128 => self.literal::<u128>(bytes),
            Leaf::F32 => self.literal::<f32>(bytes),
            Leaf::F64 => self.literal::<f64>(bytes),
            Leaf::Char => self.literal::<char>(bytes),
            Leaf::Str => self.literal::<&str>(bytes),
            Leaf::Bytes => self.literal::<ByteString<'_>>(bytes),
        }
    }

    fn literal<'s, T: Deserialize<'s> + Serialize>(&mut self, bytes: &mut &'s [u8]) -> Spelt<'s> {
        let data: T = take(bytes)?;
        ron::ser::to_writer(&mut self.text, &data).map_err(|cause| Fault::new(*bytes, cause))
    }

    fn name(&mut self, name: &str) {
        let is_plain = |c: char| c.is_alphanumeric() || c == '_';
        if !name.chars().all(is_plain) || name.starts_with(char::is_numeric) {
            self.text.push_str("r#");
        }
        self.text.push_str(name);
    }

    fn separate(&mut self, position: usize) {
        if position > 0 {
            self.text.push_str(", ");
        }
    }

    fn tuple<'s>(&mut self, elements: &[ValueShape], bytes: &mut &'s [u8]) -> Spelt<'s> {
        if elements.is_empty() {
            take::<u8>(bytes)?;
        }
        self.text.push('(');
        for (position, element) in elements.iter().enumerate() {
            self.separate(position);
            self.value(element, bytes)?;
        }
        self.text.push(')');
        Ok(())
    }

    fn collection<'s>(
        &mut self,
        [open, close]: [char; 2],
        key: Option<&ValueShape>,
        value: &ValueShape,
        bytes: &mut &'s [u8],
    ) -> Spelt<'s> {
        let len: usize = take(bytes)?;
        self.text.push(open);
        for position in 0..len {
            self.separate(position);
            if let Some(key) = key {
                self.value(key, bytes)?;
                self.text.push_str(": ");
            }
            self.value(value, bytes)?;
        }
        self.text.push(close);
        Ok(())
    }

    fn fields<'s>(&mut self, form: &StructForm, bytes: &mut &'s [u8]) -> Spelt<'s> {
        self.text.push('(');
        for count in 0.. {
            let Some(position) = form.next_field(count, || take(bytes))? else {
                break;
            };
            let Some((name, shape)) = form.fields.get(position) else {
                return Err(Fault::new(*bytes, "the value does not have its shape"));
            };
            self.separate(count);
            self.name(name);
            self.text.push_str(": ");
            self.value(shape, bytes)?;
        }
        self.text.push(')');
        Ok(())
    }
}
