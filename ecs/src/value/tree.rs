//! The tree, and making one from Rust's own types.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::entity::Entity;

/// A component's value, or a part of one, as scripts and tools see it.
///
/// It says nothing about width: a `u8` and an `i64` are both an `Int`. A wrapper such as `Health(i32)` is its content.
///
/// ```
/// use ecs::Value;
///
/// let bag = Value::record([("coins", Value::from(3)), ("keys", Value::from(["red", "blue"]))]);
/// assert_eq!(bag.to_string(), r#"(coins: 3, keys: ["red", "blue"])"#);
/// assert_eq!(bag.field("keys.1")?.to::<String>()?, "blue");
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Value {
    /// No data, as in a tag. Given for a record of a run-time type, it stands for the defaults, and for an option,
    /// for none.
    #[default]
    Unit,
    /// True or false.
    Bool(bool),
    /// A whole number. A float field takes it too, if it can hold it exactly.
    Int(i128),
    /// A `u128` that is too large for `Int`.
    LargeInt(u128),
    /// An `f64`, or an `f32` that has been widened.
    Float(f64),
    /// A string or a character.
    Text(String),
    /// A handle.
    Entity(Entity),
    /// An option. Such a field also takes the bare content.
    Optional(Option<Box<Value>>),
    /// A list, a set, an array or a tuple.
    List(Vec<Value>),
    /// Fields with their names. Their order does not count for `==`.
    Record(Vec<(Cow<'static, str>, Value)>),
    /// The keys and values of a compiled type's map, in the order that the map has.
    Map(Vec<(Value, Value)>),
    /// The name and the content of a variant of a compiled enum. A variant without content may be given as `Text`.
    Variant(Cow<'static, str>, Box<Value>),
}

impl Value {
    /// A record with these fields.
    pub fn record<N, V>(fields: impl IntoIterator<Item = (N, V)>) -> Self
    where
        N: Into<Cow<'static, str>>,
        V: Into<Value>,
    {
        let field = |(name, value): (N, V)| (name.into(), value.into());
        Self::Record(fields.into_iter().map(field).collect())
    }

    /// What an option holds, for a field that is one. A bare value stands for itself, and `Unit` for none.
    pub(crate) fn as_optional(&self) -> Option<&Self> {
        match self {
            Self::Optional(content) => content.as_deref(),
            Self::Unit => None,
            bare => Some(bare),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unit, Self::Unit) => true,
            (Self::Bool(own), Self::Bool(other)) => own == other,
            (Self::Int(own), Self::Int(other)) => own == other,
            (Self::LargeInt(own), Self::LargeInt(other)) => own == other,
            (Self::Float(own), Self::Float(other)) => own == other,
            (Self::Text(own), Self::Text(other)) => own == other,
            (Self::Entity(own), Self::Entity(other)) => own == other,
            (Self::Optional(own), Self::Optional(other)) => own == other,
            (Self::List(own), Self::List(other)) => own == other,
            (Self::Map(own), Self::Map(other)) => own == other,
            (Self::Variant(own_name, own), Self::Variant(name, other)) => {
                own_name == name && own == other
            }
            (Self::Record(own), Self::Record(other)) => {
                own.len() == other.len() && by_name(own) == by_name(other)
            }
            _ => false,
        }
    }
}

fn by_name<'v>(fields: &'v [(Cow<'static, str>, Value)]) -> Vec<&'v (Cow<'static, str>, Value)> {
    let mut sorted = Vec::from_iter(fields);
    sorted.sort_by_key(|(name, _)| name);
    sorted
}

macro_rules! from_plain {
    ($($Variant:ident: $($Type:ty),*;)*) => {$($(
        impl From<$Type> for Value {
            #[inline]
            fn from(plain: $Type) -> Self {
                Self::$Variant(plain.into())
            }
        }
    )*)*};
}

from_plain! {
    Bool: bool;
    Int: i8, i16, i32, i64, i128, u8, u16, u32, u64;
    Float: f32, f64;
    Text: char, &str, String;
    Entity: Entity;
}

impl From<u128> for Value {
    fn from(number: u128) -> Self {
        i128::try_from(number).map_or(Self::LargeInt(number), Self::Int)
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Int(number as i128)
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Unit
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        Self::Optional(option.map(|content| Box::new(content.into())))
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(elements: Vec<T>) -> Self {
        Self::List(elements.into_iter().map(T::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(elements: [T; N]) -> Self {
        Vec::from(elements).into()
    }
}
