//! What is wrong with a value, and in which of its fields.

use std::fmt::{self, Display};

use serde::de::{Expected, Unexpected};

use super::Value;
use crate::error::{Error, ErrorKind, nearest};

/// How many characters of a value or a name an error shows.
const LONGEST_QUOTE: usize = 60;

/// A mistake in a value. It is boxed so that a result with a number fits in registers.
#[derive(Debug)]
pub struct FieldError(Box<FieldMistake>);

#[derive(Debug)]
struct FieldMistake {
    /// The names that lead to the field, from the innermost.
    path: Vec<String>,
    cause: String,
    /// If a variant is unknown, those that its enum has.
    variants: &'static [&'static str],
}

pub(crate) type FieldResult<T = ()> = Result<T, FieldError>;

fn shortened(text: impl Display) -> String {
    let mut text = text.to_string();
    if let Some((end, _)) = text.char_indices().nth(LONGEST_QUOTE) {
        text.replace_range(end.., "…");
    }
    text
}

impl FieldError {
    #[cold]
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(Box::new(FieldMistake {
            path: Vec::new(),
            cause: cause.to_string(),
            variants: &[],
        }))
    }

    /// `wanted` completes "it takes".
    #[cold]
    pub(crate) fn wrong_type(wanted: &str, given: &Value) -> Self {
        Self::new(format_args!("it takes {wanted}, not {}", shortened(given)))
    }

    #[cold]
    pub(crate) fn out_of_range(given: &Value, limit: impl Display) -> Self {
        Self::new(format_args!("{given:?} is out of range; {limit}"))
    }

    #[cold]
    pub(crate) fn no_field<'n>(name: &str, known: impl IntoIterator<Item = &'n str>) -> Self {
        let guess = nearest(name, known).map(|guess| format!("; the nearest is `{guess}`"));
        let name = shortened(name);
        Self::new(format_args!(
            "it has no field `{name}`{}",
            guess.unwrap_or_default()
        ))
    }

    /// The same mistake, as seen from the value that has the field `name`.
    #[cold]
    pub(crate) fn within(mut self, name: impl Display) -> Self {
        self.0.path.push(shortened(name));
        self
    }

    /// As [`within`](Self::within), for a whole path.
    #[cold]
    pub(crate) fn within_all(self, path: &[impl Display]) -> Self {
        path.iter().rev().fold(self, Self::within)
    }

    pub(crate) fn variants(&self) -> &'static [&'static str] {
        self.0.variants
    }

    /// The error for a value of the type `owner`.
    #[cold]
    pub(crate) fn of(self, owner: impl Display) -> Error {
        let message = if self.0.path.is_empty() {
            format!("`{owner}`: {self}")
        } else {
            format!("`{owner}`, {self}")
        };
        Error::new(ErrorKind::BadValue, message)
    }
}

impl From<FieldError> for Error {
    #[cold]
    fn from(mistake: FieldError) -> Self {
        Self::new(ErrorKind::BadValue, mistake.to_string())
    }
}

impl Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.path.is_empty() {
            let names = Vec::from_iter(self.0.path.iter().rev().map(String::as_str));
            write!(f, "field `{}`: ", names.join("."))?;
        }
        f.write_str(&self.0.cause)
    }
}

impl std::error::Error for FieldError {}

impl serde::ser::Error for FieldError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

/// What a visitor of serde's expects, in the words that other mistakes use.
fn wanted_in_words(expected: &dyn Expected) -> String {
    let text = expected.to_string();
    let last_word = text.rsplit(' ').next().unwrap_or_default();
    match text.as_str() {
        "f32" | "f64" => "a number".to_owned(),
        "a boolean" => "true or false".to_owned(),
        "a string" => "text".to_owned(),
        "a sequence" => "a list".to_owned(),
        "variant identifier" => "the name of a variant".to_owned(),
        _ if text.trim_start_matches(['i', 'u']).parse::<u8>().is_ok() => {
            format!("a whole number that fits `{text}`")
        }
        _ if text.starts_with("struct ") || text.contains(" tagged enum ") => {
            format!("the fields of `{last_word}`")
        }
        _ => text,
    }
}

fn given_in_words(given: Unexpected<'_>) -> String {
    match given {
        Unexpected::Bool(truth) => truth.to_string(),
        Unexpected::Unsigned(number) => number.to_string(),
        Unexpected::Signed(number) => number.to_string(),
        Unexpected::Float(number) => format!("{number:?}"),
        Unexpected::Str(text) => shortened(format_args!("{text:?}")),
        Unexpected::Unit => "()".to_owned(),
        Unexpected::Option => "an option".to_owned(),
        Unexpected::Seq => "a list".to_owned(),
        Unexpected::Map => "fields".to_owned(),
        other => other.to_string(),
    }
}

// A type with `tag`, `untagged` or `flatten` is read through a buffer of serde's own, which reports its mistakes here.
impl serde::de::Error for FieldError {
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        match message.strip_prefix("data did not match any variant of untagged enum ") {
            Some(name) => Self::new(format_args!("it fits none of the variants of `{name}`")),
            None => Self::new(message),
        }
    }

    fn invalid_type(given: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let wanted = wanted_in_words(expected);
        Self::new(format_args!(
            "it takes {wanted}, not {}",
            given_in_words(given)
        ))
    }

    fn invalid_value(given: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(given, expected)
    }

    fn invalid_length(len: usize, expected: &dyn Expected) -> Self {
        Self::new(format_args!("it takes {expected}, not a list of {len}"))
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new("it has no default, so it must be given").within(name)
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::new("it is given twice").within(name)
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self::no_field(name, known.iter().copied())
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        let name = shortened(name);
        let cause = format!("it has no variant `{name}`, but {}", known.join(", "));
        let mut error = Self::new(cause);
        error.0.variants = known;
        error
    }
}
