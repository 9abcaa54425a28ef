//! The shape of a list of values: every structure, type and name that any of them has.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::bytes::{append, take};
use crate::codec::fault::Fault;

/// How many levels a value may have below its top.
pub(crate) const DEEPEST: usize = 128;

/// The name of a field or of a variant. It is borrowed from the type while writing.
pub(super) type ShapeName = Cow<'static, str>;

/// What has been seen at one place in the values, such as in one field or in the elements of one list.
#[derive(Default)]
pub(crate) struct ValueShape {
    /// In the order in which they were first met.
    pub(super) forms: Vec<Form>,
    /// The only form, if it is a leaf. Most places are like that, and this finds them with one comparison.
    pub(super) only_leaf: Option<Leaf>,
}

/// A value without parts. The binary form holds the position of each variant, so new ones go at the end.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Leaf {
    Unit,
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
    Char,
    Str,
    Bytes,
}

/// One of the things that a value at some place can be.
// With a tag of its own, telling the forms apart takes one comparison.
#[repr(u8)]
pub(super) enum Form {
    Leaf(Leaf),
    None,
    Some(ValueShape),
    Newtype(ValueShape),
    Tuple(Vec<ValueShape>),
    Seq(ValueShape),
    Map(ValueShape, ValueShape),
    Struct(StructForm),
    /// The content is a unit, a newtype, a tuple or a struct.
    Variant(ShapeName, Box<Form>),
}

/// All the structs that were seen at one place.
pub(super) struct StructForm {
    pub fields: Vec<(ShapeName, ValueShape)>,
    /// Every value has all the fields, in this order, so the data need not say which it has.
    pub is_regular: bool,
}

impl StructForm {
    /// The position of the field that follows `count` others in a value, if one does.
    ///
    /// `take_number` reads from the data, where each field of an irregular struct has its position plus one, and zero
    /// ends them.
    #[inline]
    pub fn next_field<E>(
        &self,
        count: usize,
        take_number: impl FnOnce() -> Result<usize, E>,
    ) -> Result<Option<usize>, E> {
        if self.is_regular && !self.fields.is_empty() {
            return Ok((count < self.fields.len()).then_some(count));
        }
        Ok(take_number()?.checked_sub(1))
    }
}

/// How the binary form begins a [`Form`]. Its shapes follow, so that reading them can stop at a depth.
#[derive(Serialize, Deserialize)]
enum FormHead<'s> {
    Leaf(Leaf),
    None,
    Some,
    Newtype,
    Tuple { len: usize },
    Seq,
    Map,
    Struct { len: usize, is_regular: bool },
    Variant(&'s str),
}

impl ValueShape {
    /// Whether each value begins with the position of its form.
    ///
    /// That is so for options and enums from their first value on, although one form would not need it. Otherwise the
    /// values that are written already would have to be written again when a second variant turns up.
    #[inline]
    pub(super) fn is_tagged(&self) -> bool {
        match &self.forms[..] {
            [] => false,
            [only] => matches!(only, Form::None | Form::Some(_) | Form::Variant(..)),
            _ => true,
        }
    }

    pub(super) fn add(&mut self, form: Form) {
        self.only_leaf = match form {
            Form::Leaf(leaf) if self.forms.is_empty() => Some(leaf),
            _ => None,
        };
        self.forms.push(form);
    }

    /// Whether all values are `()`, as those of a tag are. A list of those has no data.
    pub fn is_unit(&self) -> bool {
        self.only_leaf == Some(Leaf::Unit)
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>) {
        append(bytes, &self.forms.len());
        for form in &self.forms {
            form.write(bytes);
        }
    }

    /// Reads a shape off the front of `bytes`.
    pub fn read<'s>(bytes: &mut &'s [u8]) -> Result<Self, Fault<'s>> {
        Self::read_at(bytes, 0)
    }

    fn read_at<'s>(bytes: &mut &'s [u8], depth: usize) -> Result<Self, Fault<'s>> {
        if depth > DEEPEST {
            let cause = format!("the value is nested more than {DEEPEST} deep");
            return Err(Fault::new(*bytes, cause));
        }
        let count: usize = take(bytes)?;
        let mut shape = Self::default();
        shape.forms.reserve_exact(count.min(1));
        for _ in 0..count {
            let head = take(bytes)?;
            shape.add(Form::read(head, bytes, depth)?);
        }
        Ok(shape)
    }
}

impl Form {
    fn head(&self) -> FormHead<'_> {
        match self {
            Self::Leaf(leaf) => FormHead::Leaf(*leaf),
            Self::None => FormHead::None,
            Self::Some(_) => FormHead::Some,
            Self::Newtype(_) => FormHead::Newtype,
            Self::Tuple(elements) => FormHead::Tuple {
                len: elements.len(),
            },
            Self::Seq(_) => FormHead::Seq,
            Self::Map(..) => FormHead::Map,
            Self::Struct(form) => FormHead::Struct {
                len: form.fields.len(),
                is_regular: form.is_regular,
            },
            Self::Variant(name, _) => FormHead::Variant(name),
        }
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        append(bytes, &self.head());
        match self {
            Self::Leaf(_) | Self::None => {}
            Self::Some(inner) | Self::Newtype(inner) | Self::Seq(inner) => inner.write(bytes),
            Self::Tuple(elements) => {
                for element in elements {
                    element.write(bytes);
                }
            }
            Self::Map(key, value) => {
                key.write(bytes);
                value.write(bytes);
            }
            Self::Struct(form) => {
                for (name, field) in &form.fields {
                    append(bytes, name);
                    field.write(bytes);
                }
            }
            Self::Variant(_, content) => content.write(bytes),
        }
    }

    fn read<'s>(head: FormHead<'_>, bytes: &mut &'s [u8], depth: usize) -> Result<Self, Fault<'s>> {
        let inner = |bytes: &mut &'s [u8]| ValueShape::read_at(bytes, depth + 1);
        Ok(match head {
            FormHead::Leaf(leaf) => Self::Leaf(leaf),
            FormHead::None => Self::None,
            FormHead::Some => Self::Some(inner(bytes)?),
            FormHead::Newtype => Self::Newtype(inner(bytes)?),
            FormHead::Tuple { len } => {
                let elements = (0..len).map(|_| inner(bytes));
                Self::Tuple(elements.collect::<Result<_, _>>()?)
            }
            FormHead::Seq => Self::Seq(inner(bytes)?),
            FormHead::Map => Self::Map(inner(bytes)?, inner(bytes)?),
            FormHead::Struct { len, is_regular } => {
                let mut fields = Vec::new();
                for _ in 0..len {
                    let name: String = take(bytes)?;
                    fields.push((name.into(), inner(bytes)?));
                }
                Self::Struct(StructForm { fields, is_regular })
            }
            FormHead::Variant(name) => {
                let content = take(bytes)?;
                let (FormHead::Leaf(Leaf::Unit)
                | FormHead::Newtype
                | FormHead::Tuple { .. }
                | FormHead::Struct { .. }) = content
                else {
                    return Err(Fault::new(*bytes, "no variant can have this content"));
                };
                let content = Self::read(content, bytes, depth)?;
                Self::Variant(name.to_owned().into(), Box::new(content))
            }
        })
    }
}
