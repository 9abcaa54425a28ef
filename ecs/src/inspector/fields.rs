//! The parts of a value's text, so that one of them can be shown or changed alone.
//!
//! The text is RON as the `ron` crate writes it, except that handles have no quotes.

use std::ops::Range;

/// Splits text into strings, characters, comments, words, runs of spaces and single marks. They add up to the text.
pub(super) fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_word = |c: char| c.is_alphanumeric() || "_#.+-".contains(c);
        let through = |end: &str| rest[2..].find(end).map(|at| 2 + at + end.len());
        let len = match rest.chars().next()? {
            quote @ ('"' | '\'') => {
                let mut is_escaped = false;
                let closes = |c| {
                    let was_escaped = is_escaped;
                    is_escaped = c == '\\' && !was_escaped;
                    c == quote && !was_escaped
                };
                rest[1..].find(closes).map(|at| at + 2)
            }
            _ if rest.starts_with("//") => through("\n"),
            _ if rest.starts_with("/*") => through("*/"),
            _ if rest.starts_with("r#\"") => through("\"#"),
            first if is_word(first) => rest.find(|c| !is_word(c)),
            first if first.is_whitespace() => rest.find(|c: char| !c.is_whitespace()),
            mark => Some(mark.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(len.unwrap_or(rest.len()));
        Some(token)
    })
}

/// A value, or a part of one.
#[derive(Default)]
pub(super) struct Field<'t> {
    /// A field's name, a map's key, or else the position.
    pub label: String,
    /// Where it is in the whole text.
    pub span: Range<usize>,
    pub text: &'t str,
    /// What comes before any bracket: a number, a string, or the name of a variant.
    pub head: &'t str,
    pub children: Vec<Field<'t>>,
}

impl<'t> Field<'t> {
    /// The depth of the recursion is that which `ron` allowed when it wrote the text.
    pub fn parse(text: &'t str) -> Self {
        let spans = tokens(text).scan(0, |end, token| {
            *end += token.len();
            Some(*end - token.len()..*end)
        });
        let mut spans = Vec::from_iter(spans.filter(|span| !text[span.clone()].trim().is_empty()));
        spans.reverse();
        Self::take(text, &mut spans)
    }

    /// Takes one value off the end of `spans`.
    fn take(text: &'t str, spans: &mut Vec<Range<usize>>) -> Self {
        let take_if = |spans: &mut Vec<Range<usize>>, wanted: &dyn Fn(&str) -> bool| {
            spans.pop_if(|span| wanted(&text[span.clone()]))
        };
        let start = spans.last().map_or(text.len(), |span| span.start);
        let (mut end, mut children) = (start, Vec::new());
        while let Some(span) = take_if(spans, &|token| !"()[]{},:".contains(token)) {
            end = span.end;
        }
        let head = &text[start..end];
        if take_if(spans, &|token| "([{".contains(token)).is_some() {
            while spans
                .last()
                .is_some_and(|span| !")]}".contains(&text[span.clone()]))
            {
                let mut child = Self {
                    label: children.len().to_string(),
                    ..Self::take(text, spans)
                };
                if take_if(spans, &|token| token == ":").is_some() {
                    child = Self {
                        label: child.text.trim_start_matches("r#").to_owned(),
                        ..Self::take(text, spans)
                    };
                }
                take_if(spans, &|token| token == ",");
                children.push(child);
            }
            end = spans.pop().map_or(text.len(), |span| span.end);
        }
        Self {
            label: String::new(),
            span: start..end,
            text: &text[start..end],
            head,
            children,
        }
    }

    fn child(&self, label: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.label == label)
    }

    pub fn at(&self, path: &[String]) -> Option<&Self> {
        path.iter()
            .try_fold(self, |field, label| field.child(label))
    }

    /// This value's text, with `new` in place of one of its parts.
    pub fn with(&self, part: &Self, new: &str) -> String {
        let (start, end) = (
            part.span.start - self.span.start,
            part.span.end - self.span.start,
        );
        [&self.text[..start], new, &self.text[end..]].concat()
    }

    /// This value's text, with only the changes that lead from `before` to `after`. So what the game has written since a
    /// person began to type is kept.
    pub fn with_changes(&self, before: &Self, after: &Self) -> String {
        if before.text == after.text {
            return self.text.to_owned();
        }
        let has_same_parts =
            |other: &Self| other.head == self.head && other.children.len() == self.children.len();
        let counterparts = self
            .children
            .iter()
            .map(|own| Some((own, before.child(&own.label)?, after.child(&own.label)?)));
        match counterparts.collect::<Option<Vec<_>>>() {
            Some(parts) if !parts.is_empty() && has_same_parts(before) && has_same_parts(after) => {
                let mut text = self.text.to_owned();
                for (own, before, after) in parts.into_iter().rev() {
                    text.replace_range(
                        own.span.start - self.span.start..own.span.end - self.span.start,
                        &own.with_changes(before, after),
                    );
                }
                text
            }
            _ => after.text.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_inside_strings_and_characters_are_text() {
        let text = r#"(name: "a\\\", (b", key: '"', r#type: Chase(3v0), by: {(1, 2): b"]"})"#;
        assert_eq!(String::from_iter(tokens(text)), text);
        let value = Field::parse(text);
        let at = |path: &[&str]| {
            value
                .at(&Vec::from_iter(path.iter().map(|&label| label.to_owned())))
                .unwrap()
                .text
        };
        assert_eq!(
            [
                at(&["name"]),
                at(&["key"]),
                at(&["type", "0"]),
                at(&["by", "(1, 2)"])
            ],
            [r#""a\\\", (b""#, "'\"'", "3v0", "b\"]\""]
        );
    }

    #[test]
    fn only_what_a_person_changed_replaces_the_live_value() {
        let [live, before, after] = [
            "(x: 9, y: [8, 8], z: B)",
            "(x: 1, y: [2, 2], z: A)",
            "(x: 1, y: [2, 50], z: C(1))",
        ]
        .map(Field::parse);
        assert_eq!(
            live.with_changes(&before, &after),
            "(x: 9, y: [8, 50], z: C(1))"
        );
    }
}
