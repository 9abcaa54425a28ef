//! A value as text for people.

use std::fmt::{self, Formatter};

use super::Value;

/// It looks like RON, except that handles have no quotes.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("()"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::LargeInt(number) => write!(f, "{number}"),
            // The digits that widening adds would only be noise.
            Self::Float(number) if is_widened(*number) => write!(f, "{:?}", *number as f32),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Entity(entity) => write!(f, "{entity}"),
            Self::Optional(None) => f.write_str("None"),
            Self::Optional(Some(content)) => write!(f, "Some({content})"),
            Self::List(elements) => {
                enclosed(f, ['[', ']'], elements, |f, element| write!(f, "{element}"))
            }
            Self::Record(fields) => enclosed(f, ['(', ')'], fields, |f, (name, value)| {
                write!(f, "{name}: {value}")
            }),
            Self::Map(entries) => enclosed(f, ['{', '}'], entries, |f, (key, value)| {
                write!(f, "{key}: {value}")
            }),
            Self::Variant(name, content) => match **content {
                Self::Unit => f.write_str(name),
                Self::Record(_) => write!(f, "{name}{content}"),
                _ => write!(f, "{name}({content})"),
            },
        }
    }
}

/// Whether a number is an `f32`, and small enough that its shortest form as one has all its whole digits.
fn is_widened(number: f64) -> bool {
    const LARGEST_EXACT: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
    f64::from(number as f32) == number && number.abs() <= LARGEST_EXACT
}

fn enclosed<T>(
    f: &mut Formatter<'_>,
    [open, close]: [char; 2],
    items: &[T],
    write_item: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    write!(f, "{open}")?;
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            f.write_str(", ")?;
        }
        write_item(f, item)?;
    }
    write!(f, "{close}")
}

/// As `Display`, except that a float alone has all its digits, so that two which differ never look alike.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float(number) => write!(f, "{number:?}"),
            other => write!(f, "{other}"),
        }
    }
}
