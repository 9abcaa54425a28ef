//! The values that own nothing, and so can stay in registers in a loop over rows.

use super::Value;
use crate::entity::Entity;

/// A number, a boolean or a handle.
#[derive(Clone, Copy)]
pub enum PlainValue {
    Bool(bool),
    Int(i128),
    /// Widening an `f32` and narrowing it again would take a check of its range.
    Single(f32),
    Float(f64),
    Entity(Entity),
}

impl PlainValue {
    #[inline(always)]
    pub(crate) fn of(value: &Value) -> Option<Self> {
        match *value {
            Value::Bool(truth) => Some(Self::Bool(truth)),
            Value::Int(number) => Some(Self::Int(number)),
            Value::Float(number) => Some(Self::Float(number)),
            Value::Entity(entity) => Some(Self::Entity(entity)),
            _ => None,
        }
    }
}

impl From<PlainValue> for Value {
    #[inline]
    fn from(plain: PlainValue) -> Self {
        match plain {
            PlainValue::Bool(truth) => Self::Bool(truth),
            PlainValue::Int(number) => Self::Int(number),
            PlainValue::Single(number) => number.into(),
            PlainValue::Float(number) => Self::Float(number),
            PlainValue::Entity(entity) => Self::Entity(entity),
        }
    }
}
