//! Writing one value as text.

use ron::ser::PrettyConfig;

/// Writes a value on one line, and without the names of types, so that those can be renamed.
pub(crate) fn write_value(value: &dyn erased_serde::Serialize) -> Result<String, ron::Error> {
    let one_line = PrettyConfig::new().depth_limit(0);
    let text = ron::ser::to_string_pretty(value, one_line)?;
    Ok(escape_chars(text))
}

/// ron escapes what is in a string, but writes a `char` as it is. A line break or an invisible character would not
/// survive indenting, or an editor.
fn escape_chars(text: String) -> String {
    if !text.contains('\'') {
        return text;
    }
    let is_fragile = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}');
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let is_quoted = text[..at].ends_with('\'') && text[at + c.len_utf8()..].starts_with('\'');
        if is_quoted && is_fragile(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}
