//! The parts of a value's text, so that one of them can be shown or changed alone.
//!
//! The text is RON as the `ron` crate writes it, except that handles have no quotes.

use std::collections::VecDeque;
use std::ops::Range;

/// Splits text into strings, characters, comments, words, runs of spaces and single marks. They add up to the text.
pub(super) fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let len = token_len(first, rest).unwrap_or(rest.len());
        let (token, after) = rest.split_at(len);
        rest = after;
        Some(token)
    })
}

/// The length of the token at the start of `text`, whose `first` character is given. `None` if the text ends first.
fn token_len(first: char, text: &str) -> Option<usize> {
    match first {
        '"' | '\'' => quoted_len(first, text),
        _ if text.starts_with("//") => len_through("\n", text),
        _ if text.starts_with("/*") => len_through("*/", text),
        _ if text.starts_with("r#\"") => len_through("\"#", text),
        _ if is_in_word(first) => text.find(|c| !is_in_word(c)),
        _ if first.is_whitespace() => text.find(|c: char| !c.is_whitespace()),
        mark => Some(mark.len_utf8()),
    }
}

/// Words include numbers and raw identifiers.
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || "_#.+-".contains(c)
}

/// The length of the string or character at the start of `text`, with both its quotes.
fn quoted_len(quote: char, text: &str) -> Option<usize> {
    let mut is_escaped = false;
    for (at, c) in text.char_indices().skip(1) {
        if c == quote && !is_escaped {
            return Some(at + 1);
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    None
}

/// The length of `text` up to and including `end`, which is sought after the two bytes that open the token.
fn len_through(end: &str, text: &str) -> Option<usize> {
    let at = text[2..].find(end)?;
    Some(2 + at + end.len())
}

/// Reads a value and its parts from the tokens of a text.
struct FieldParser<'t> {
    text: &'t str,
    /// Where the tokens that are still to be read are in `text`, without those that are only spaces.
    spans: VecDeque<Range<usize>>,
}

impl<'t> FieldParser<'t> {
    fn new(text: &'t str) -> Self {
        let mut spans = VecDeque::new();
        let mut start = 0;
        for token in tokens(text) {
            let end = start + token.len();
            if !token.trim().is_empty() {
                spans.push_back(start..end);
            }
            start = end;
        }
        Self { text, spans }
    }

    fn peek(&self) -> Option<&'t str> {
        let span = self.spans.front()?;
        Some(&self.text[span.clone()])
    }

    /// Takes the next token if it is wanted, and returns where it is.
    fn take_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<Range<usize>> {
        if !is_wanted(self.peek()?) {
            return None;
        }
        self.spans.pop_front()
    }

    /// Reads a head, and then any parts in brackets. The result has no label.
    fn value(&mut self) -> TextField<'t> {
        let start = self
            .spans
            .front()
            .map_or(self.text.len(), |span| span.start);
        let mut end = start;
        while let Some(span) = self.take_if(|token| !"()[]{},:".contains(token)) {
            end = span.end;
        }
        let head = &self.text[start..end];

        let mut children = Vec::new();
        if self.take_if(|token| "([{".contains(token)).is_some() {
            while self.peek().is_some_and(|token| !")]}".contains(token)) {
                children.push(self.part(children.len()));
            }
            let closing_bracket = self.spans.pop_front();
            end = closing_bracket.map_or(self.text.len(), |span| span.end);
        }
        TextField {
            label: String::new(),
            span: start..end,
            text: &self.text[start..end],
            head,
            children,
        }
    }

    /// Reads `value` or `label: value`, and any comma after it. A part without a label is known by its `position`.
    fn part(&mut self, position: usize) -> TextField<'t> {
        let first = self.value();
        let part = if self.take_if(|token| token == ":").is_some() {
            let label = first.text.trim_start_matches("r#").to_owned();
            TextField {
                label,
                ..self.value()
            }
        } else {
            let label = position.to_string();
            TextField { label, ..first }
        };
        self.take_if(|token| token == ",");
        part
    }
}

/// A value, or a part of one.
#[derive(Default)]
pub(super) struct TextField<'t> {
    /// A field's name, a map's key, or else the position.
    pub label: String,
    /// Where it is in the whole text.
    pub span: Range<usize>,
    pub text: &'t str,
    /// What comes before any bracket: a number, a string, or the name of a variant.
    pub head: &'t str,
    pub children: Vec<TextField<'t>>,
}

impl<'t> TextField<'t> {
    /// Parsing is recursive, but goes no deeper than `ron` allowed when it wrote the text.
    pub fn parse(text: &'t str) -> Self {
        FieldParser::new(text).value()
    }

    fn child(&self, label: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.label == label)
    }

    /// The part that the labels in `path` lead to.
    pub fn at(&self, path: &[String]) -> Option<&Self> {
        path.iter()
            .try_fold(self, |field, label| field.child(label))
    }

    /// Where one of this value's parts is in this value's own text.
    fn span_of(&self, part: &Self) -> Range<usize> {
        part.span.start - self.span.start..part.span.end - self.span.start
    }

    /// This value's text, with `new` in place of one of its parts.
    pub fn with(&self, part: &Self, new: &str) -> String {
        let mut text = self.text.to_owned();
        text.replace_range(self.span_of(part), new);
        text
    }

    /// This value's text, with only the changes that lead from `before` to `after`. So what the game has written
    /// since a person began to type is kept.
    pub fn with_changes(&self, before: &Self, after: &Self) -> String {
        if before.text == after.text {
            return self.text.to_owned();
        }
        self.with_changed_parts(before, after)
            .unwrap_or_else(|| after.text.to_owned())
    }

    /// Applies the changes part by part. `None` if the three values don't have the same parts, or have none.
    fn with_changed_parts(&self, before: &Self, after: &Self) -> Option<String> {
        let is_alike =
            |other: &Self| other.head == self.head && other.children.len() == self.children.len();
        if self.children.is_empty() || !is_alike(before) || !is_alike(after) {
            return None;
        }
        let mut text = self.text.to_owned();
        // The last part is replaced first, so that the spans of the others stay right.
        for part in self.children.iter().rev() {
            let changed = part.with_changes(before.child(&part.label)?, after.child(&part.label)?);
            text.replace_range(self.span_of(part), &changed);
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_inside_strings_and_characters_are_text() {
        let text = r#"(name: "a\\\", (b", key: '"', r#type: Chase(3v0), by: {(1, 2): b"]"})"#;
        assert_eq!(String::from_iter(tokens(text)), text);
        let value = TextField::parse(text);
        let at = |path: &[&str]| {
            let path: Vec<_> = path.iter().map(ToString::to_string).collect();
            value.at(&path).unwrap().text
        };
        assert_eq!(at(&["name"]), r#""a\\\", (b""#);
        assert_eq!(at(&["key"]), "'\"'");
        assert_eq!(at(&["type", "0"]), "3v0");
        assert_eq!(at(&["by", "(1, 2)"]), "b\"]\"");
    }

    #[test]
    fn only_what_a_person_changed_replaces_the_live_value() {
        let live = TextField::parse("(x: 9, y: [8, 8], z: B)");
        let before = TextField::parse("(x: 1, y: [2, 2], z: A)");
        let after = TextField::parse("(x: 1, y: [2, 50], z: C(1))");
        assert_eq!(
            live.with_changes(&before, &after),
            "(x: 9, y: [8, 50], z: C(1))"
        );
    }
}
