//! Reading a value as one of Rust's own types. These are also the rules for what a field takes.

use super::{FieldError, FieldResult, PlainValue, Value};
use crate::entity::Entity;
use crate::error::Error;

/// A type that a [`Value`] can be read as: a number, `bool`, `char`, `String`, [`Entity`], `Value` itself, or an
/// `Option` or a `Vec` of those.
#[diagnostic::on_unimplemented(
    message = "a field cannot be read as `{Self}`",
    note = "read it as a number, `bool`, `char`, `String`, `Entity` or `Value`, or as an `Option` \
            or a `Vec` of those"
)]
pub trait FromValue: Sized {
    #[doc(hidden)]
    fn from_value(value: &Value) -> Result<Self, FieldError>;

    /// A shortcut for the commonest cases of `from_value`, which has the last word where this gives `None`.
    #[doc(hidden)]
    #[inline(always)]
    fn from_plain(_: PlainValue) -> Option<Self> {
        None
    }
}

impl Value {
    /// The value as a `T`.
    ///
    /// # Errors
    /// If it has another type, or is out of the range of `T`.
    #[inline]
    pub fn to<T: FromValue>(&self) -> Result<T, Error> {
        Ok(T::from_value(self)?)
    }
}

macro_rules! whole_numbers {
    ($($Type:ty)*) => {$(
        impl FromValue for $Type {
            #[inline]
            fn from_value(value: &Value) -> FieldResult<Self> {
                let number = match *value {
                    Value::Int(number) => number.try_into().ok(),
                    Value::LargeInt(number) => number.try_into().ok(),
                    _ => return Err(FieldError::wrong_type("a whole number", value)),
                };
                number.ok_or_else(|| {
                    let limit = format!("it takes {} to {}", Self::MIN, Self::MAX);
                    FieldError::out_of_range(value, limit)
                })
            }

            #[inline(always)]
            fn from_plain(plain: PlainValue) -> Option<Self> {
                match plain {
                    PlainValue::Int(number) => number.try_into().ok(),
                    _ => None,
                }
            }
        }
    )*};
}

whole_numbers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! floats {
    ($($Type:ident)*) => {$(
        impl FromValue for $Type {
            /// A fraction is rounded, as it is in any program. But a whole number must stay the same, and a finite one
            /// must stay finite.
            #[inline]
            fn from_value(value: &Value) -> FieldResult<Self> {
                let (number, is_held) = match *value {
                    Value::Float(wide) => {
                        let number = wide as Self;
                        (number, number.is_finite() || !wide.is_finite())
                    }
                    Value::Int(whole) => {
                        let number = whole as Self;
                        // The cast back stops at the largest whole number, which no float holds.
                        (number, number as i128 == whole && whole != i128::MAX)
                    }
                    _ => return Err(FieldError::wrong_type("a number", value)),
                };
                if !is_held {
                    let limit = concat!("an `", stringify!($Type), "` cannot hold it");
                    return Err(FieldError::out_of_range(value, limit));
                }
                Ok(number)
            }

            #[inline(always)]
            fn from_plain(plain: PlainValue) -> Option<Self> {
                match plain {
                    PlainValue::Single(number) => Some(number as Self),
                    PlainValue::Float(wide) => Some(wide as Self).filter(|number| number.is_finite()),
                    _ => None,
                }
            }
        }
    )*};
}

floats!(f32 f64);

impl FromValue for bool {
    #[inline]
    fn from_value(value: &Value) -> FieldResult<Self> {
        match *value {
            Value::Bool(truth) => Ok(truth),
            _ => Err(FieldError::wrong_type("true or false", value)),
        }
    }

    #[inline(always)]
    fn from_plain(plain: PlainValue) -> Option<Self> {
        match plain {
            PlainValue::Bool(truth) => Some(truth),
            _ => None,
        }
    }
}

impl FromValue for Entity {
    #[inline]
    fn from_value(value: &Value) -> FieldResult<Self> {
        match *value {
            Value::Entity(entity) => Ok(entity),
            _ => Err(FieldError::wrong_type("a handle", value)),
        }
    }

    #[inline(always)]
    fn from_plain(plain: PlainValue) -> Option<Self> {
        match plain {
            PlainValue::Entity(entity) => Some(entity),
            _ => None,
        }
    }
}

impl Value {
    pub(crate) fn as_text(&self) -> FieldResult<&str> {
        match self {
            Self::Text(text) => Ok(text),
            _ => Err(FieldError::wrong_type("text", self)),
        }
    }

    pub(crate) fn as_list(&self) -> FieldResult<&[Self]> {
        match self {
            Self::List(elements) => Ok(elements),
            _ => Err(FieldError::wrong_type("a list", self)),
        }
    }
}

impl FromValue for String {
    fn from_value(value: &Value) -> FieldResult<Self> {
        Ok(value.as_text()?.to_owned())
    }
}

impl FromValue for char {
    fn from_value(value: &Value) -> FieldResult<Self> {
        let only = value.as_text().ok().and_then(|text| text.parse().ok());
        only.ok_or_else(|| FieldError::wrong_type("one character", value))
    }
}

impl FromValue for Value {
    #[inline]
    fn from_value(value: &Value) -> FieldResult<Self> {
        Ok(value.clone())
    }

    #[inline(always)]
    fn from_plain(plain: PlainValue) -> Option<Self> {
        Some(plain.into())
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> FieldResult<Self> {
        value.as_optional().map(T::from_value).transpose()
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> FieldResult<Self> {
        let element = |(at, value)| T::from_value(value).map_err(|error| error.within(at));
        value.as_list()?.iter().enumerate().map(element).collect()
    }
}
