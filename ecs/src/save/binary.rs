//! The binary form.

use postcard::ser_flavors::Flavor;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::FORMAT;
use super::document::{Block, Document, Encoded, Live, Payload, Section};
use super::guard::Limits;
use super::handles::{Label, handle};
use super::source::{Fault, check_format, offset_in};
use crate::error::{Error, ErrorKind};
use crate::storage::KeptMemo;

/// No text begins like this.
pub(super) const MAGIC: [u8; 4] = *b"\x89ECS";

/// Written with its length, in one piece.
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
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

pub(super) fn write_values<'a, T: Serialize + 'a>(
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

pub(super) fn write(document: &Document<Live<'_>>) -> Result<Vec<u8>, Error> {
    let refusal = |what: &dyn std::fmt::Display, cause| {
        Error::new(
            ErrorKind::BadSave,
            format!("`{what}` cannot be written: {}", explain(cause)),
        )
    };
    let mut sections = Vec::new();
    for Section {
        id,
        version,
        role,
        values: live,
    } in &document.sections
    {
        let values = (live.codec.to_binary)(&live.values, Vec::new())
            .map_err(|cause| refusal(&live.id, cause))?;
        sections.push((id, version, role, Bytes(values)));
    }
    let mut next_index = 0;
    let entities = document.entities.iter().filter_map(|label| {
        let Label::Handle(entity) = label else {
            return None;
        };
        let skipped = entity.index() - std::mem::replace(&mut next_index, entity.index() + 1);
        Some((skipped, entity.generation()))
    });
    let body = (
        &document.layout,
        entities.collect::<Vec<_>>(),
        sections,
        &document.progress,
    );
    let mut bytes = write_values([&body], [MAGIC, FORMAT.to_le_bytes()].concat())
        .map_err(|cause| refusal(&"World", cause))?;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

#[derive(Deserialize)]
struct Body<'s> {
    layout: Option<Vec<Block>>,
    /// How many slots lie before each entity and after the last, and its generation.
    entities: Vec<(u32, u32)>,
    #[serde(borrow)]
    sections: Vec<Section<&'s [u8]>>,
    progress: Vec<KeptMemo>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Document<Encoded<'_>>, Fault<'_>> {
    if !bytes.starts_with(&MAGIC) && !MAGIC.starts_with(bytes) {
        return Err(Fault::new(bytes, "it is not a save"));
    }
    let cut_short = || Fault::new(&bytes[bytes.len()..], "it is cut short");
    let (format, rest) = bytes
        .get(MAGIC.len()..)
        .and_then(<[u8]>::split_first_chunk)
        .ok_or_else(cut_short)?;
    check_format(u32::from_le_bytes(*format), format)?;
    let (body, checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
    if xxh3_64(&bytes[..bytes.len() - checksum.len()]) != u64::from_le_bytes(*checksum) {
        return Err(Fault::new(
            checksum,
            "its checksum is wrong, so it is damaged or cut short",
        ));
    }
    let mut deserializer = postcard::Deserializer::from_bytes(body);
    let parsed = Body::deserialize(&mut deserializer);
    let rest = deserializer.finalize().unwrap_or(body);
    let Body {
        layout,
        entities,
        sections,
        progress,
    } = parsed.map_err(|cause| Fault::new(rest, explain(cause)))?;
    check_end(rest)?;

    let mut next_index = Some(0_u32);
    let entities = entities.into_iter().map(|(skipped, generation)| {
        let index = next_index?.checked_add(skipped)?;
        next_index = index.checked_add(1);
        handle(index, generation).map(Label::Handle)
    });
    let entities = entities
        .collect::<Option<_>>()
        .ok_or_else(|| Fault::new(body, "an entity's handle is out of range"))?;
    let sections = sections.into_iter().map(
        |Section {
             id,
             version,
             role,
             values,
         }| {
            Section {
                id,
                version,
                role,
                values: Encoded {
                    offset: offset_in(bytes, values),
                    payload: Payload::Binary(values),
                },
            }
        },
    );
    Ok(Document {
        layout,
        entities,
        sections: sections.collect(),
        progress,
    })
}

/// Reads a value off the front of `bytes`.
#[inline]
pub(super) fn read_value<'s, T: DeserializeOwned>(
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
fn explain(cause: postcard::Error) -> String {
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
