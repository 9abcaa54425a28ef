//! Splitting text in the manner of RON into its tokens.

/// Splits text into strings, characters, comments, words, runs of spaces and single marks. They add up to the text.
pub(crate) fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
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
pub(crate) fn is_in_word(c: char) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_inside_strings_characters_and_comments_are_text() {
        let expected = [
            "(",
            r#""a\\\", (b""#,
            ",",
            " ",
            "'\"'",
            "/* ) */",
            "-1.5",
            ")",
        ];
        assert_eq!(Vec::from_iter(tokens(&expected.concat())), expected);
    }
}
