//! The fields and strings in the text of a value, each with the text that it takes up.
//!
//! ron does not say where a name or a comma stands, which a merge must know. It has checked the text by now, so this
//! only has to find where each token ends.

use crate::codec::fault::offset_in;

/// The text without the spaces and comments around it.
pub(super) fn trimmed(text: &str) -> &str {
    let mut tokens = tokens(text);
    let Some(first) = tokens.next() else {
        return text;
    };
    span(text, first, tokens.last().unwrap_or(first))
}

/// Each string in the text, as it is written and as it is read.
pub(super) fn strings(text: &str) -> impl Iterator<Item = (&str, String)> {
    tokens(text).filter_map(|token| Some((token, string_in(token)?)))
}

/// A struct, a tuple, a variant with data, or a map whose keys are strings.
pub(super) struct Compound<'t> {
    /// The name before the bracket. It may be empty.
    pub name: &'t str,
    pub opening: &'t str,
    pub fields: Vec<CompoundField<'t>>,
}

pub(super) struct CompoundField<'t> {
    /// A field of a tuple has none.
    pub name: Option<String>,
    /// From its name to the end of its value.
    pub text: &'t str,
    pub value: &'t str,
    /// `text`, and the comma after it if there is one.
    pub with_comma: &'t str,
}

impl<'t> Compound<'t> {
    /// `None` for any other value, such as a number or a list.
    pub fn of(text: &'t str) -> Option<Self> {
        let mut tokens = tokens(text);
        let first = tokens.next()?;
        let (name, opening) = match first {
            "(" | "{" => (&first[..0], first),
            "[" => return None,
            _ => (first, tokens.next().filter(|&token| token == "(")?),
        };
        let mut fields = Vec::new();
        let mut field = Vec::new();
        let mut depth = 0;
        for token in tokens {
            if depth == 0 && matches!(token, "," | ")" | "}") {
                if !field.is_empty() {
                    fields.push(CompoundField::of(text, &field, token)?);
                }
                field.clear();
                continue;
            }
            match token {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            field.push(token);
        }
        let compound = Self {
            name,
            opening,
            fields,
        };
        let is_named = |field: &CompoundField<'_>| field.name.is_some();
        (!compound.is_in_braces() || compound.fields.iter().all(is_named)).then_some(compound)
    }

    pub fn is_in_braces(&self) -> bool {
        self.opening == "{"
    }

    pub fn is_tuple(&self) -> bool {
        self.fields.iter().any(|field| field.name.is_none())
    }

    /// What is in it, if it is `Some(..)` around another compound.
    pub fn content_of_some(&self) -> Option<Self> {
        match &self.fields[..] {
            [content] if self.name == "Some" && self.is_tuple() => Self::of(content.value),
            _ => None,
        }
    }
}

impl<'t> CompoundField<'t> {
    /// The text before its value.
    pub fn key(&self) -> &'t str {
        &self.text[..self.text.len() - self.value.len()]
    }

    /// `end` is the comma or the bracket that follows the field's tokens.
    fn of(whole: &'t str, tokens: &[&'t str], end: &'t str) -> Option<Self> {
        let (&first, &last) = (tokens.first()?, tokens.last()?);
        let (name, value_start) = match *tokens {
            [key, ":", value_start, ..] => {
                let bare = || key.trim_start_matches("r#").to_owned();
                (Some(string_in(key).unwrap_or_else(bare)), value_start)
            }
            _ => (None, first),
        };
        Some(Self {
            name,
            text: span(whole, first, last),
            value: span(whole, value_start, last),
            with_comma: span(whole, first, if end == "," { end } else { last }),
        })
    }
}

/// The part of `whole` from the start of `first` to the end of `last`.
fn span<'t>(whole: &'t str, first: &str, last: &str) -> &'t str {
    let start_of = |part: &str| offset_in(whole.as_bytes(), part.as_bytes());
    &whole[start_of(first)..start_of(last) + last.len()]
}

fn string_in(token: &str) -> Option<String> {
    if !token.contains('"') {
        return None;
    }
    ron::from_str(token).ok()
}

/// All the tokens but spaces and comments.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    let all = std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let token;
        (token, rest) = rest.split_at(token_len(first, rest).unwrap_or(rest.len()));
        Some(token)
    });
    all.filter(|token| !token.starts_with(is_space) && !token.starts_with('/'))
}

/// RON also takes the two marks of direction for spaces.
fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

/// The length of the token that `text` begins with, or `None` if it takes up all the text.
fn token_len(first: char, text: &str) -> Option<usize> {
    let ends_word = |character| is_space(character) || "()[]{},:/\"'".contains(character);
    match first {
        '/' if text.starts_with("/*") => block_comment_len(text),
        '/' => text.find('\n'),
        '"' | '\'' => quoted_len(first, text),
        _ if ends_word(first) => Some(first.len_utf8()),
        _ => {
            let (word, rest) = text.split_at(text.find(ends_word)?);
            let prefix = word.trim_end_matches('#');
            if !matches!(prefix, "r" | "br") || !rest.starts_with('"') {
                return Some(word.len());
            }
            // A raw string ends with as many `#` as it begins with.
            let closing = format!("\"{}", &word[prefix.len()..]);
            Some(word.len() + 1 + rest[1..].find(&closing)? + closing.len())
        }
    }
}

fn quoted_len(quote: char, text: &str) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    loop {
        let (at, character) = characters.next()?;
        // A `char` is never empty, so `'''` is one token.
        let may_end = quote == '"' || at > 1;
        if character == '\\' {
            characters.next();
        } else if character == quote && may_end {
            return Some(at + 1);
        }
    }
}

/// Such comments may be nested.
fn block_comment_len(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        let (length, change) = match text.as_bytes().get(at..at + 2)? {
            b"/*" => (2, 1),
            b"*/" => (2, -1),
            _ => (1, 0),
        };
        at += length;
        depth += change;
    }
    Some(at)
}
