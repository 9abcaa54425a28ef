//! A deserializer that leads a type's `Deserialize` to one of its parts, and notes what is asked for there.
//!
//! It stops at that part, so it seldom has to make up a value. That is why a type that checks its input can be probed.

use std::any::TypeId;
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::de::value::{Error, StrDeserializer, U32Deserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};

use super::node::Leaf;

pub type Names = &'static [&'static str];

/// One step from a part of a type to a part inside it.
#[derive(Clone, Copy)]
pub enum Step {
    /// By position: an element, the content of an option or a wrapper, or 0 for a map's key and 1 for its value.
    Nth(usize),
    /// A field or a variant.
    Named(&'static str),
    /// Goes no further, and makes the part up. Each `u32` in it is [`MARK`].
    Mark,
}

pub const MARK: u32 = 0x5eed;

/// What a `Deserialize` asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Leaf(Leaf),
    Optional,
    List,
    Map,
    Tuple(usize),
    Struct(Names),
    Enum(Names),
    Unknown,
}

#[derive(Default)]
pub struct Findings {
    /// The shape at the end of the path, with the type of the visitor that has asked for it.
    pub shape: Cell<Option<(Shape, TypeId)>>,
    /// A number for the last name on the path, which its aliases share.
    pub member: Cell<Option<u64>>,
}

#[derive(Clone, Copy)]
pub enum Probe<'a> {
    Following(&'a [Step], &'a Findings),
    /// Makes up a value, to get past it. It has so many levels left, as a type may contain itself.
    MakingUp {
        levels: u8,
        number: u32,
    },
}

const FILLER: Probe<'static> = Probe::MakingUp {
    levels: 16,
    number: 1,
};

fn stop() -> Error {
    Error::custom("the probe has ended")
}

impl<'a> Probe<'a> {
    /// The next step, and the probe for the parts. There is no step if all of them are to be made up.
    fn enter<V>(self, shape: Shape) -> Result<(Option<Step>, Self), Error> {
        match self {
            Self::Following([], findings) => {
                findings.shape.set(Some((shape, typeid::of::<V>())));
                Err(stop())
            }
            Self::Following([Step::Mark, ..], _) => Ok((
                None,
                Self::MakingUp {
                    levels: 0,
                    number: MARK,
                },
            )),
            Self::Following([step, rest @ ..], findings) => {
                Ok((Some(*step), Self::Following(rest, findings)))
            }
            Self::MakingUp { levels, number } => {
                let is_leaf = matches!(shape, Shape::Leaf(_));
                let levels = levels.checked_sub((!is_leaf).into()).ok_or_else(stop)?;
                Ok((None, Self::MakingUp { levels, number }))
            }
        }
    }

    fn number(self) -> u32 {
        match self {
            Self::MakingUp { number, .. } => number,
            Self::Following(..) => 1,
        }
    }

    /// Gives a name to the seed that tells fields or variants apart.
    fn name<'de, S: DeserializeSeed<'de>>(self, name: &str, seed: S) -> Result<S::Value, Error> {
        let member = seed.deserialize(StrDeserializer::new(name))?;
        if let Self::Following([], findings) = self {
            // The derive turns a name into a variant of a private enum.
            let mut hasher = DefaultHasher::new();
            std::mem::discriminant(&member).hash(&mut hasher);
            findings.member.set(Some(hasher.finish()));
        }
        Ok(member)
    }
}

/// The elements of a list or a tuple, or the keys and values of a map in turn.
struct Parts<'a> {
    position: usize,
    len: usize,
    step: Option<Step>,
    inner: Probe<'a>,
}

impl<'a> Parts<'a> {
    /// `len` is how many there are if all are made up.
    fn new((step, inner): (Option<Step>, Probe<'a>), len: usize) -> Self {
        let len = match step {
            Some(Step::Nth(position)) => position + 1,
            Some(_) => 2,
            None => len,
        };
        Self {
            position: 0,
            len,
            step,
            inner,
        }
    }

    fn next<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        if self.position >= self.len {
            return Ok(None);
        }
        self.position += 1;
        match self.step {
            Some(Step::Named(name)) if self.position == 1 => self.inner.name(name, seed),
            Some(Step::Nth(_)) if self.position < self.len => seed.deserialize(FILLER),
            _ => seed.deserialize(self.inner),
        }
        .map(Some)
    }
}

impl<'de> de::SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next(seed)
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.next(seed)?.ok_or_else(stop)
    }
}

impl<'de, 'a> de::EnumAccess<'de> for Parts<'a> {
    type Error = Error;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Probe<'a>), Error> {
        let variant = match self.step {
            Some(Step::Named(name)) => self.inner.name(name, seed)?,
            _ => seed.deserialize(U32Deserializer::new(0))?,
        };
        Ok((variant, self.inner))
    }
}

impl<'de> de::VariantAccess<'de> for Probe<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.enter::<()>(Shape::Leaf(Leaf::Unit)).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_struct("", names, visitor)
    }
}

/// Each leaf with the call that makes one up. Numbers are not zero, as some types refuse that.
macro_rules! leaves {
    ($($method:ident $Leaf:ident $visit:ident($($value:expr)?),)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.enter::<V>(Shape::Leaf(Leaf::$Leaf))?;
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    leaves! {
        deserialize_unit Unit visit_unit(),
        deserialize_bool Bool visit_bool(false),
        deserialize_i8 I8 visit_i8(1),
        deserialize_i16 I16 visit_i16(1),
        deserialize_i32 I32 visit_i32(1),
        deserialize_i64 I64 visit_i64(1),
        deserialize_i128 I128 visit_i128(1),
        deserialize_u8 U8 visit_u8(1),
        deserialize_u16 U16 visit_u16(1),
        deserialize_u64 U64 visit_u64(1),
        deserialize_u128 U128 visit_u128(1),
        deserialize_f32 F32 visit_f32(1.0),
        deserialize_f64 F64 visit_f64(1.0),
        deserialize_char Char visit_char('a'),
        deserialize_str Text visit_str("a"),
        deserialize_string Text visit_str("a"),
        deserialize_bytes Bytes visit_bytes(&[]),
        deserialize_byte_buf Bytes visit_bytes(&[]),
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.enter::<V>(Shape::Unknown)?;
        visitor.visit_unit()
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.enter::<V>(Shape::Leaf(Leaf::U32))?;
        visitor.visit_u32(self.number())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.enter::<V>(Shape::Optional)? {
            (Some(_), inner) => visitor.visit_some(inner),
            (None, _) => visitor.visit_none(),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (_, inner) = self.enter::<V>(Shape::Tuple(1))?;
        visitor.visit_newtype_struct(inner)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Parts::new(self.enter::<V>(Shape::List)?, 0))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Parts::new(self.enter::<V>(Shape::Tuple(len))?, len))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(Parts::new(self.enter::<V>(Shape::Map)?, 0))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let parts = Parts::new(self.enter::<V>(Shape::Struct(names))?, names.len());
        match parts.step {
            Some(_) => visitor.visit_map(parts),
            None => visitor.visit_seq(parts),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(Parts::new(self.enter::<V>(Shape::Enum(names))?, 0))
    }
}
