//! The types that the fields of a definition can have.

use serde::{Deserialize, Serialize};

use crate::entity::Entity;
use crate::value::Value;

/// The type of a field in a [`Definition`](crate::Definition).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the Rust type of its name")]
pub enum FieldType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    /// A `String`.
    Text,
    Entity,
    Optional(Box<FieldType>),
    /// A `Vec`.
    List(Box<FieldType>),
    /// A struct, with at least one field.
    Record(Vec<FieldDefinition>),
}

impl FieldType {
    /// An option of this type.
    pub fn optional(self) -> Self {
        Self::Optional(Box::new(self))
    }

    /// A list of this type.
    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    /// The type of a default that has no Rust type: `I64` for a whole number, `F64` for a float, and for a list that
    /// of its first element. `None` if the value does not say, or has more than `levels` levels.
    pub(super) fn of(value: &Value, levels: usize) -> Option<Self> {
        let inner = |value| Self::of(value, levels.checked_sub(1)?);
        Some(match value {
            Value::Bool(_) => Self::Bool,
            Value::Int(_) => Self::I64,
            Value::Float(_) => Self::F64,
            Value::Text(_) => Self::Text,
            Value::Entity(_) => Self::Entity,
            Value::Optional(content) => inner(content.as_deref()?)?.optional(),
            Value::List(elements) => inner(elements.first()?)?.list(),
            Value::Record(fields) => {
                let mut defined = Vec::new();
                for (name, default) in fields {
                    defined.push(FieldDefinition::new(name, inner(default)?, default.clone()));
                }
                Self::Record(defined)
            }
            _ => return None,
        })
    }

    /// The fields of the record that this is, or that it holds as an option or a list.
    pub(super) fn inner_fields(&self) -> &[FieldDefinition] {
        match self {
            Self::Optional(inner) | Self::List(inner) => inner.inner_fields(),
            Self::Record(fields) => fields,
            _ => &[],
        }
    }
}

/// One field of a [`Definition`](crate::Definition), or of a record in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FieldDefinition {
    /// Letters, digits and `_`, not beginning with a digit.
    pub name: String,
    /// What the field holds.
    #[serde(rename = "type")]
    pub field_type: FieldType,
    /// What it holds unless a value is given. [`Value::Unit`] stands for zero, false, none, an empty text or list, a
    /// handle that names no entity, or a record's own defaults.
    #[serde(default)]
    pub default: Value,
}

impl FieldDefinition {
    /// A field for [`FieldType::Record`].
    pub fn new(name: &str, field_type: FieldType, default: impl Into<Value>) -> Self {
        Self {
            name: name.to_owned(),
            field_type,
            default: default.into(),
        }
    }
}

/// The default of a field, which also gives the field its type. See [`Definition::field`](crate::Definition::field).
#[diagnostic::on_unimplemented(
    message = "a field of a definition cannot have the type `{Self}`",
    note = "use `bool`, a number of up to 64 bits, `&str`, `String`, `Entity` or `Value`, or an \
            `Option` or a `Vec` of those"
)]
pub trait FieldDefault: Into<Value> {
    /// `None` if only a value can tell.
    #[doc(hidden)]
    fn field_type() -> Option<FieldType>;
}

macro_rules! plain_defaults {
    ($($Type:ty => $Variant:ident),*) => {$(
        impl FieldDefault for $Type {
            fn field_type() -> Option<FieldType> {
                Some(FieldType::$Variant)
            }
        }
    )*};
}

plain_defaults! {
    bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32,
    u64 => U64, f32 => F32, f64 => F64, &str => Text, String => Text, Entity => Entity
}

impl FieldDefault for Value {
    fn field_type() -> Option<FieldType> {
        None
    }
}

impl<T: FieldDefault> FieldDefault for Option<T> {
    fn field_type() -> Option<FieldType> {
        T::field_type().map(FieldType::optional)
    }
}

impl<T: FieldDefault> FieldDefault for Vec<T> {
    fn field_type() -> Option<FieldType> {
        T::field_type().map(FieldType::list)
    }
}
