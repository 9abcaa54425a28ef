//! Finding a part of a value by the names that lead to it.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{FieldError, FieldResult, Value};
use crate::error::Error;

/// The way to a field: a text such as `"bag.keys.0"`, or a slice of its names if those may have dots.
///
/// A name is that of a field, the position in a list or a tuple, or a key of a map as it is shown. The path goes straight
/// through an option and a variant. The empty path is the whole value, and so is `"0"` for a wrapper such as
/// `Health(i32)`.
pub trait FieldPath {
    #[doc(hidden)]
    fn names(&self) -> SmallVec<[&str; 4]>;
}

impl FieldPath for str {
    fn names(&self) -> SmallVec<[&str; 4]> {
        if self.is_empty() {
            return SmallVec::new();
        }
        self.split('.').collect()
    }
}

impl FieldPath for String {
    fn names(&self) -> SmallVec<[&str; 4]> {
        self.as_str().names()
    }
}

impl<S: AsRef<str>> FieldPath for [S] {
    fn names(&self) -> SmallVec<[&str; 4]> {
        self.iter().map(S::as_ref).collect()
    }
}

impl<P: FieldPath + ?Sized> FieldPath for &P {
    fn names(&self) -> SmallVec<[&str; 4]> {
        P::names(self)
    }
}

/// The position that a name stands for, in a list of this length.
pub(crate) fn position_in(name: &str, len: usize) -> FieldResult<usize> {
    let position = name.parse().ok().filter(|&position| position < len);
    position.ok_or_else(|| FieldError::new(format_args!("it is a list of {len}, with no `{name}`")))
}

/// How to go on from a value towards one of its parts.
enum PathStep {
    /// Go to the part at this position.
    Part(usize),
    /// Go to the content, and look for the same name there.
    Content,
    /// The name is the `0` of a wrapper, which the tree does not show.
    Stay,
}

impl Value {
    /// The part at a path.
    ///
    /// # Errors
    /// If there is none.
    pub fn field(&self, path: impl FieldPath) -> Result<&Self, Error> {
        Ok(self.at(&path.names())?)
    }

    pub(crate) fn at(&self, path: &[&str]) -> FieldResult<&Self> {
        let mut value = self;
        for (depth, name) in path.iter().enumerate() {
            let part = value.part(name);
            value = part.map_err(|error| error.within_all(&path[..depth]))?;
        }
        Ok(value)
    }

    /// As [`at`](Self::at). A record that lacks the last name gains it, as serde may have left that field out.
    pub(crate) fn at_mut(&mut self, path: &[&str]) -> FieldResult<&mut Self> {
        let mut value = self;
        for (depth, name) in path.iter().enumerate() {
            let part = value.part_mut(name, depth + 1 == path.len());
            value = part.map_err(|error| error.within_all(&path[..depth]))?;
        }
        Ok(value)
    }

    fn part(&self, name: &str) -> FieldResult<&Self> {
        Ok(match (self.step(name)?, self) {
            (PathStep::Part(at), Self::Record(fields)) => &fields[at].1,
            (PathStep::Part(at), Self::Map(entries)) => &entries[at].1,
            (PathStep::Part(at), Self::List(elements)) => &elements[at],
            (PathStep::Content, Self::Optional(Some(content)) | Self::Variant(_, content)) => {
                content.part(name)?
            }
            _ => self,
        })
    }

    fn part_mut(&mut self, name: &str, may_add: bool) -> FieldResult<&mut Self> {
        let step = match (self.step(name), &mut *self) {
            (Err(_), Self::Record(fields)) if may_add => {
                fields.push((name.to_owned().into(), Self::Unit));
                PathStep::Part(fields.len() - 1)
            }
            (step, _) => step?,
        };
        Ok(match (step, self) {
            (PathStep::Part(at), Self::Record(fields)) => &mut fields[at].1,
            (PathStep::Part(at), Self::Map(entries)) => &mut entries[at].1,
            (PathStep::Part(at), Self::List(elements)) => &mut elements[at],
            (PathStep::Content, Self::Optional(Some(content)) | Self::Variant(_, content)) => {
                content.part_mut(name, may_add)?
            }
            (_, whole) => whole,
        })
    }

    fn step(&self, name: &str) -> FieldResult<PathStep> {
        match self {
            Self::List(elements) => position_in(name, elements.len()).map(PathStep::Part),
            Self::Map(entries) => {
                let position = entries.iter().position(|(key, _)| key.is_key(name));
                let missing = || FieldError::new(format_args!("it has no key `{name}`"));
                position.map(PathStep::Part).ok_or_else(missing)
            }
            Self::Record(fields) => match fields.iter().position(|(own, _)| own == name) {
                Some(position) => Ok(PathStep::Part(position)),
                None if name == "0" => Ok(PathStep::Stay),
                None => Err(FieldError::no_field(
                    name,
                    fields.iter().map(|(own, _)| &**own),
                )),
            },
            Self::Variant(_, content) if !matches!(**content, Self::Unit) => Ok(PathStep::Content),
            Self::Optional(Some(content)) if name != "0" || content.has_positions() => {
                Ok(PathStep::Content)
            }
            _ if name == "0" => Ok(PathStep::Stay),
            other => Err(FieldError::new(format_args!(
                "{other} has no field `{name}`"
            ))),
        }
    }

    fn has_positions(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_))
    }

    /// What a path calls this key of a map.
    pub(crate) fn key_name(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            other => other.to_string().into(),
        }
    }

    /// Whether this key of a map is the one that a path calls `name`.
    fn is_key(&self, name: &str) -> bool {
        match self {
            Self::Int(number) => name.parse() == Ok(*number),
            other => other.key_name() == name,
        }
    }
}
