//! Reading what a person has typed as a tree. Whether that fits its type is checked when it is written.
//!
//! It takes a value as the page shows it, and also RON's spellings of tuples, wrappers, characters and comments.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::value::{Error as SerdeError, StrDeserializer};

use super::tokens::{is_in_word, tokens};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::value::Value;

/// Reading is recursive, so brackets may be only this deep.
const DEEPEST: usize = 128;
/// Stands for a value of which nothing is known.
const UNKNOWN: &Value = &Value::Unit;

const A_VALUE: &str = "a value";

/// The handle that a text such as `12v0` stands for.
pub(crate) fn handle(text: &str) -> Option<Entity> {
    Entity::deserialize(StrDeserializer::<SerdeError>::new(text)).ok()
}

/// Reads one value. `like` is the one that it replaces, which settles what the text leaves open: a bare word may be a
/// text or a variant, and `None` an option or a variant.
pub(crate) fn read(text: &str, like: &Value) -> Result<Value, Error> {
    let is_meant = |token: &&str| {
        !token.trim().is_empty() && !token.starts_with("//") && !token.starts_with("/*")
    };
    let tokens: Vec<_> = tokens(text).filter(is_meant).collect();
    let mut reader = TypedReader {
        rest: &tokens,
        depth: 0,
    };
    match (reader.whole(like), like) {
        (Err(_), Value::Text(_)) if !text.contains('"') => Ok(text.trim().into()),
        (Err(_), Value::Int(_) | Value::LargeInt(_) | Value::Float(_)) if !tokens.is_empty() => {
            Err(not_a_number(text.trim()))
        }
        (result, _) => result,
    }
}

fn not_a_number(text: &str) -> Error {
    let advice = match text.parse::<f64>() {
        Ok(_) => " that fits any type",
        Err(_) if text.contains(',') => "; write it as in 1234.5, without commas",
        Err(_) => "",
    };
    mistake(format!("`{text}` is not a number{advice}"))
}

fn mistake(message: String) -> Error {
    Error::new(ErrorKind::BadValue, message)
}

struct TypedReader<'t> {
    rest: &'t [&'t str],
    depth: usize,
}

impl<'t> TypedReader<'t> {
    fn whole(&mut self, like: &Value) -> Result<Value, Error> {
        let value = self.value(like)?;
        match self.rest.first() {
            Some(token) => Err(mistake(format!(
                "the value is complete, so remove `{token}` and what follows it"
            ))),
            None => Ok(value),
        }
    }

    fn missing(&self, wanted: &str) -> Error {
        mistake(match self.rest.first() {
            Some(token) => format!("{wanted} is missing before `{token}`"),
            None if self.depth <= 1 && wanted == A_VALUE => "type a value".to_owned(),
            None => format!("{wanted} is missing at the end"),
        })
    }

    fn take_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<&'t str> {
        let (&token, rest) = self.rest.split_first()?;
        if !is_wanted(token) {
            return None;
        }
        self.rest = rest;
        Some(token)
    }

    fn take(&mut self, mark: &str) -> bool {
        self.take_if(|token| token == mark).is_some()
    }

    fn expect(&mut self, mark: &str) -> Result<(), Error> {
        if !self.take(mark) {
            return Err(self.missing(&format!("a `{mark}`")));
        }
        Ok(())
    }

    fn take_word(&mut self) -> Option<&'t str> {
        self.take_if(|token| token.chars().all(is_in_word))
    }

    fn value(&mut self, like: &Value) -> Result<Value, Error> {
        if self.depth == DEEPEST {
            return Err(mistake(format!("it is nested more than {DEEPEST} deep")));
        }
        self.depth += 1;
        let value = if self.take("(") {
            self.in_parentheses(like)
        } else if self.take("[") {
            self.list("]", like)
        } else if self.take("{") {
            self.map(like)
        } else if let Some(word) = self.take_word() {
            self.after_word(word, like)
        } else if let Some(token) = self.take_if(|token| token.contains(['"', '\''])) {
            quoted(token, like)
        } else {
            Err(self.missing(A_VALUE))
        };
        self.depth -= 1;
        value
    }

    /// Reads items with commas between them, and the bracket that closes them.
    fn items<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self, usize) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self, items.len())?);
            if self.take(close) {
                break;
            }
            if self.rest.is_empty() {
                return Err(self.missing(&format!("a `{close}`")));
            }
            if !self.take(",") {
                return Err(self.missing(&format!("a comma or a `{close}`")));
            }
        }
        Ok(items)
    }

    fn list(&mut self, close: &str, like: &Value) -> Result<Value, Error> {
        let known: &[Value] = match like {
            Value::List(elements) => elements,
            _ => &[],
        };
        let elements = self.items(close, |reader, position| {
            let like = known.get(position).or(known.last());
            reader.value(like.unwrap_or(UNKNOWN))
        });
        elements.map(Value::List)
    }

    fn map(&mut self, like: &Value) -> Result<Value, Error> {
        let (like_key, like_value) = match like {
            Value::Map(entries) if !entries.is_empty() => (&entries[0].0, &entries[0].1),
            _ => (UNKNOWN, UNKNOWN),
        };
        let mut keys = HashSet::new();
        let entries = self.items("}", |reader, _| {
            let key = reader.value(like_key)?;
            // A map would keep the later entry, and drop the other in silence.
            if !keys.insert(key.to_string()) {
                return Err(mistake(format!("the key `{key}` is given twice")));
            }
            reader.expect(":")?;
            Ok((key, reader.value(like_value)?))
        });
        entries.map(Value::Map)
    }

    fn record(&mut self, like: &Value) -> Result<Value, Error> {
        let fields = self.items(")", |reader, _| {
            let word = reader.take_word();
            let word = word.ok_or_else(|| reader.missing("the name of a field"))?;
            let name = word.trim_start_matches("r#");
            reader.expect(":")?;
            let like = like.field([name].as_slice()).unwrap_or(UNKNOWN);
            Ok((name.to_owned(), reader.value(like)?))
        });
        fields.map(Value::record)
    }

    /// Reads what follows `(`: nothing, a record, a tuple, or the content of a wrapper.
    fn in_parentheses(&mut self, like: &Value) -> Result<Value, Error> {
        if self.take(")") {
            return Ok(Value::Unit);
        }
        if self.rest.get(1) == Some(&":") {
            return self.record(like);
        }
        if self.has_comma_before_closing() {
            return self.list(")", like);
        }
        let content = self.value(like)?;
        self.expect(")")?;
        Ok(content)
    }

    fn has_comma_before_closing(&self) -> bool {
        let mut open = 0;
        for &token in self.rest {
            match token {
                "," if open == 0 => return true,
                ")" | "]" | "}" if open == 0 => break,
                ")" | "]" | "}" => open -= 1,
                "(" | "[" | "{" => open += 1,
                _ => {}
            }
        }
        false
    }

    fn after_word(&mut self, word: &str, like: &Value) -> Result<Value, Error> {
        let has_content = self.take("(");
        match (word, like) {
            (_, Value::Variant(name, content)) if name == word => {
                self.variant(word, has_content, content)
            }
            // The content of one variant says nothing about that of another.
            (_, Value::Variant(..)) if is_name(word) => self.variant(word, has_content, UNKNOWN),
            ("Some", _) if has_content => {
                let like = match like {
                    Value::Optional(Some(content)) => content,
                    _ => UNKNOWN,
                };
                Ok(Some(self.in_parentheses(like)?).into())
            }
            // RON lets a struct begin with the name of its type.
            (_, Value::Record(_)) if has_content => self.in_parentheses(like),
            _ if has_content => self.variant(word, true, UNKNOWN),
            _ => match (literal(word)?, like) {
                (Some(literal), _) => Ok(literal),
                (None, Value::Text(_)) => Ok(word.into()),
                (None, _) => self.variant(word, false, UNKNOWN),
            },
        }
    }

    fn variant(&mut self, word: &str, has_content: bool, like: &Value) -> Result<Value, Error> {
        let name = word.trim_start_matches("r#").to_owned();
        let content = if has_content {
            self.in_parentheses(like)?
        } else {
            Value::Unit
        };
        Ok(Value::Variant(name.into(), Box::new(content)))
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// What a word stands for, unless it is a name.
fn literal(word: &str) -> Result<Option<Value>, Error> {
    let value = match word {
        "true" => true.into(),
        "false" => false.into(),
        "None" => Value::Optional(None),
        "NaN" => f64::NAN.into(),
        "inf" => f64::INFINITY.into(),
        "-inf" => f64::NEG_INFINITY.into(),
        _ if is_name(word) => return Ok(None),
        _ => {
            let value = handle(word).map(Value::from).or_else(|| number(word));
            value.ok_or_else(|| mistake(format!("`{word}` is not a number or a handle")))?
        }
    };
    Ok(Some(value))
}

fn number(word: &str) -> Option<Value> {
    if let Ok(whole) = ron::from_str::<i128>(word) {
        return Some(whole.into());
    }
    if let Ok(whole) = ron::from_str::<u128>(word) {
        return Some(whole.into());
    }
    let fraction = ron::from_str::<f64>(word).ok()?;
    fraction.is_finite().then_some(fraction.into())
}

/// Reads a string or a character. RON has handles in quotes too.
fn quoted(token: &str, like: &Value) -> Result<Value, Error> {
    let text = if token.starts_with('\'') {
        ron::from_str::<char>(token).map(String::from)
    } else {
        ron::from_str::<String>(token)
    };
    let text = text.map_err(|_| bad_quotes(token))?;
    Ok(match (handle(&text), like) {
        (Some(entity), Value::Entity(_)) => entity.into(),
        _ => text.into(),
    })
}

fn bad_quotes(token: &str) -> Error {
    let cause = if token.starts_with('\'') {
        "is not one character in single quotes; put a text in double quotes"
    } else if token.len() > 1 && token.ends_with('"') && !token.ends_with("\\\"") {
        "has a backslash that stands for nothing; type two to get one"
    } else {
        "lacks its closing quote"
    };
    mistake(format!("`{token}` {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_shown_is_read_as_it_was() {
        for text in [
            r#"(name: "a\\\", (b\n", id: "3v0", mood: Chase(3v0), by: {[1, 2]: None})"#,
            "[(), true, -7, 340282366920938463463374607431768211455, 1e300, -inf, NaN]",
            "Some(Move(x: 0.5, to: Pair([1, Some(2)])))",
        ] {
            assert_eq!(read(text, UNKNOWN).unwrap().to_string(), text);
        }
    }

    #[test]
    fn the_spellings_of_ron_are_read_too() {
        let text = "(r#type: ((0x10), 'c', r#\"\"\"#), /* two */ b: Pair(1_000, 2,)) // done";
        let shown = r#"(type: [16, "c", "\""], b: Pair([1000, 2]))"#;
        assert_eq!(read(text, UNKNOWN).unwrap().to_string(), shown);
    }

    #[test]
    fn the_replaced_value_settles_what_a_word_is() {
        let variant = |name: &'static str| Value::Variant(name.into(), Box::default());
        assert_eq!(read("None", &variant("Axe")).unwrap(), variant("None"));
        assert_eq!(read("None", UNKNOWN).unwrap(), Value::Optional(None));
        let holding = Value::Variant("Hold".into(), Box::new(variant("Axe")));
        let resting = Value::Variant("Rest".into(), Box::new(true.into()));
        assert_eq!(read("Rest(true)", &holding).unwrap(), resting);
        for bare in ["Ann", "Ann's lamb"] {
            assert_eq!(read(bare, &"".into()).unwrap(), bare.into());
        }
    }

    #[test]
    fn malformed_text_is_refused_with_what_to_change() {
        let deep = "[".repeat(100_000);
        for (text, message) in [
            (" ", "type a value"),
            ("(1", "a `)` is missing at the end"),
            ("[1, 2", "a `]` is missing at the end"),
            ("[1 2]", "a comma or a `]` is missing before `2`"),
            ("(a: , b: 1)", "a value is missing before `,`"),
            ("(a: 1, 2)", "a `:` is missing before `)`"),
            ("{1: 2, 1: 3}", "the key `1` is given twice"),
            ("\"a", "`\"a` lacks its closing quote"),
            (r#""C:\games""#, "type two to get one"),
            ("'ab'", "put a text in double quotes"),
            ("1e999", "not a number"),
            ("1) (", "remove `)` and what follows it"),
            (&deep, "nested"),
        ] {
            let error = read(text, UNKNOWN).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
        let error = read("1,5", &0.5.into()).unwrap_err().to_string();
        assert!(error.contains("without commas"), "{error}");
    }
}
