//! Single values in either form.

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::{DeserializeOwned, Error as _};

use super::fault::Fault;
use super::guard::Limits;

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

pub(super) fn write_binary<'a, T: Serialize + 'a>(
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

/// Reads a value off the front of `bytes`.
#[inline]
pub(super) fn read_binary<'s, T: DeserializeOwned>(
    bytes: &mut &'s [u8],
    limits: &Limits,
) -> Result<T, Fault<'s>> {
    let mut deserializer = postcard::Deserializer::from_bytes(bytes);
    let read = T::deserialize(limits.guard(&mut deserializer))
        .and_then(|value| Ok((value, deserializer.finalize()?)));
    let (value, rest) = read
        .map_err(|cause| Fault::new(*bytes, limits.excess().unwrap_or_else(|| explain(cause))))?;
    *bytes = rest;
    Ok(value)
}

pub(super) fn check_end(rest: &[u8]) -> Result<(), Fault<'_>> {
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
pub(super) fn explain(cause: postcard::Error) -> String {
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
        SerdeDeCustom => "the value is not one that the type accepts".to_owned(),
        other => other.to_string(),
    }
}

pub(super) fn text_fault(text: &str, error: ron::error::SpannedError) -> Fault<'_> {
    let ron::error::Position { line, col } = error.span.start;
    let earlier_lines = text.split_inclusive('\n').take(line.saturating_sub(1));
    let line_start: usize = earlier_lines.map(str::len).sum();
    let rest = &text[line_start..];
    let column_start = rest
        .char_indices()
        .nth(col.saturating_sub(1))
        .map_or(rest.len(), |(at, _)| at);
    Fault::new(rest[column_start..].trim_start(), error.code)
}

pub(crate) fn read_text<T: DeserializeOwned>(text: &str) -> Result<T, Fault<'_>> {
    /// Compiles the parser once, rather than for each type.
    fn parse<'s>(
        text: &'s str,
        read: &mut dyn FnMut(&mut dyn erased_serde::Deserializer<'s>) -> erased_serde::Result<()>,
    ) -> Result<(), Fault<'s>> {
        let mut parser =
            ron::Deserializer::from_str(text).map_err(|error| text_fault(text, error))?;
        let outcome = read(&mut <dyn erased_serde::Deserializer>::erase(&mut parser))
            .map_err(ron::Error::custom);
        outcome
            .and_then(|()| parser.end())
            .map_err(|cause| text_fault(text, parser.span_error(cause)))
    }

    let mut value = None;
    parse(text, &mut |parser| {
        erased_serde::deserialize(parser).map(|read| value = Some(read))
    })?;
    value.ok_or_else(|| Fault::new(text, "there is no value"))
}
