//! Single values in either form.

use postcard::ser_flavors::Flavor;
use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fault::Fault;
use super::guard::Limits;

/// Values that are still encoded.
pub(crate) enum Payload<'s> {
    Binary(&'s [u8]),
    /// With the extensions that the file's header enables.
    Text(Vec<&'s str>, ron::extensions::Extensions),
}

/// Appends to a buffer that has content already.
struct Appender(Vec<u8>);

impl Flavor for Appender {
    type Output = Vec<u8>;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

pub(crate) fn write_binary<'a, T: Serialize + ?Sized + 'a>(
    values: impl IntoIterator<Item = &'a T>,
    bytes: Vec<u8>,
) -> postcard::Result<Vec<u8>> {
    let mut serializer = postcard::Serializer {
        output: Appender(bytes),
    };
    values
        .into_iter()
        .try_for_each(|value| value.serialize(&mut serializer))?;
    serializer.output.finalize()
}

/// Reads a value off the front of `bytes`, and gives it to `keep`. Passing it back through further
/// `Result`s would copy it in odd pieces, which takes longer than reading it.
#[inline(always)]
pub(crate) fn read_binary<'s, T: DeserializeOwned>(
    bytes: &mut &'s [u8],
    limits: &Limits<'_>,
    keep: impl FnOnce(T),
) -> Result<(), Fault<'s>> {
    let mut deserializer = postcard::Deserializer::from_bytes(bytes);
    let rest = match T::deserialize(limits.guard(&mut deserializer)) {
        Ok(value) => {
            keep(value);
            deserializer.finalize()
        }
        Err(cause) => Err(cause),
    };
    *bytes = rest
        .map_err(|cause| Fault::new(*bytes, limits.excess().unwrap_or_else(|| explain(cause))))?;
    Ok(())
}

pub(crate) fn check_end(rest: &[u8]) -> Result<(), Fault<'_>> {
    match rest.len() {
        0 => Ok(()),
        left => Err(Fault::new(
            rest,
            format_args!(
                "{left} bytes are left over; a type whose fields have changed needs a new \
                 `version`"
            ),
        )),
    }
}

#[cold]
pub(crate) fn explain(cause: postcard::Error) -> String {
    use postcard::Error::{
        DeserializeUnexpectedEnd, SerdeDeCustom, SerializeSeqLengthUnknown, WontImplement,
    };
    match cause {
        WontImplement | SerializeSeqLengthUnknown => {
            "the binary form cannot hold serde's `flatten`, `untagged` or `tag`".to_owned()
        }
        DeserializeUnexpectedEnd => "the data ends early; a type whose fields have changed needs \
                                     a new `version`, and none may use `skip_serializing_if`"
            .to_owned(),
        SerdeDeCustom => "the value is not one that the type accepts; a variant with `#[serde(skip)]` must come last".to_owned(),
        other => other.to_string(),
    }
}

/// The one of `names` that is most like `name`.
pub(crate) fn nearest<'a>(name: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance takes time in proportion to the product of the lengths.
    let start = |name: &str| String::from_iter(name.chars().take(64)).to_lowercase();
    let name = start(name);
    names
        .into_iter()
        .min_by_key(|other| strsim::osa_distance(&name, &start(other)))
}

pub(crate) fn text_fault(text: &str, error: ron::error::SpannedError) -> Fault<'_> {
    let ron::error::Position { line, col } = error.span.start;
    let earlier_lines = text.split_inclusive('\n').take(line.saturating_sub(1));
    let line_start: usize = earlier_lines.map(str::len).sum();
    let rest = &text[line_start..];
    let column_start = rest
        .char_indices()
        .nth(col.saturating_sub(1))
        .map_or(rest.len(), |(at, _)| at);
    let guess = match &error.code {
        ron::Error::NoSuchStructField {
            expected, found, ..
        }
        | ron::Error::NoSuchEnumVariant {
            expected, found, ..
        } => nearest(found, expected.iter().copied()),
        _ => None,
    };
    let guess = guess.map_or(String::new(), |name| format!("; the nearest is `{name}`"));
    let variants = match error.code {
        ron::Error::NoSuchEnumVariant { expected, .. } => expected,
        _ => &[],
    };
    Fault {
        variants,
        ..Fault::new(
            rest[column_start..].trim_start(),
            format_args!("{}{guess}", error.code),
        )
    }
}

/// Reads a value, and gives `ignore` the name of each field that the type does not have.
/// Without `ignore`, such a field is an error.
///
/// ron has to see the real types, and not erased ones. It recognises the buffer that serde uses for
/// `untagged`, `tag` and `flatten` by its type name, and loses the names of variants otherwise.
pub(crate) fn read_text<'s, T: DeserializeOwned>(
    text: &'s str,
    extensions: Extensions,
    ignore: Option<&mut dyn FnMut(String)>,
) -> Result<T, Fault<'s>> {
    let options = ron::Options::default().with_default_extension(extensions);
    let parser = ron::Deserializer::from_str_with_options(text, &options);
    let mut parser = parser.map_err(|error| text_fault(text, error))?;
    // The `serde_ignored` crate would do this, but it refuses a map whose keys are not strings.
    let mut limits = Limits::new(text.len(), None);
    limits.is_strict = ignore.is_none();
    let read = T::deserialize(limits.guard(&mut parser));
    match (ignore, limits.ignored.take()) {
        (Some(ignore), ignored) => ignored.into_iter().for_each(ignore),
        (None, ignored) if ignored.is_empty() => {}
        (None, ignored) => {
            return Err(Fault::new(
                text.trim_start(),
                format_args!("it has no field `{}`", ignored[0]),
            ));
        }
    }
    let whole = read.and_then(|value| parser.end().map(|()| value));
    whole.map_err(|cause| text_fault(text, parser.span_error(cause)))
}

/// On one line, and without the names of types, so that they can be renamed.
pub(crate) fn write_value(value: &dyn erased_serde::Serialize) -> Result<String, ron::Error> {
    ron::ser::to_string_pretty(value, PrettyConfig::new().depth_limit(0)).map(escape_chars)
}

/// ron escapes what is in a string, but writes a `char` as it is. A line break or an invisible one
/// would not survive indenting, or an editor.
pub(crate) fn escape_chars(text: String) -> String {
    let is_fragile = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}');
    if !text.contains('\'') {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match is_fragile(c)
            && text[..at].ends_with('\'')
            && text[at + c.len_utf8()..].starts_with('\'')
        {
            true => escaped.extend(c.escape_default()),
            false => escaped.push(c),
        }
    }
    escaped
}
