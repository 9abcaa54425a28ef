//! Checking that the values which are read back from a new save are those that were written.

use crate::codec::guard::Probe;
use crate::codec::hasher::Hasher;
use crate::codec::shape::{Shape, Token};
use crate::codec::table::{Decoded, Live};
use crate::codec::value::Payload;
use crate::component::Value;

/// Says how a value would come back changed, and which attribute is the likely cause.
///
/// Numbers and texts may differ, as a type's own `Deserialize` may clamp them, for example.
pub(super) fn check(
    written: &Live<'_>,
    read: &dyn Decoded,
    payload: &Payload<'_>,
) -> Result<(), String> {
    let (codec, count) = (written.codec, written.values.len());
    let read = Vec::from_iter((0..count).map(|at| read.value(at)));
    let bytes = match *payload {
        Payload::Binary(bytes) => Some(bytes),
        Payload::Text(..) => None,
    };
    if let Some(bytes) = bytes
        && (codec.to_binary)(&read, Vec::with_capacity(bytes.len()))
            .is_ok_and(|again| again == bytes)
    {
        return Ok(());
    }
    let [mut before, mut after] = [(); 2].map(|()| Shape {
        keeps_repeats: true,
        ..Shape::default()
    });
    let (mut fields, mut names) = (0, std::collections::BTreeSet::new());
    for (&old, &new) in written.values.iter().zip(&read) {
        for (shape, value) in [(&mut before, old), (&mut after, new)] {
            shape
                .trace((codec.to_text)(value), bytes.is_none())
                .map_err(|cause| cause.to_string())?;
        }
        if let Some(difference) = before.difference(&after) {
            return Err(explain(difference, bytes.is_none()));
        }
        fields += before.fields;
        for (_, token) in before.nodes.iter().filter(|_| bytes.is_some()) {
            if let Token::Field(name) = token {
                names.insert(*name);
            }
        }
    }
    // In binary, a field that is only written or only read puts values into the wrong fields.
    let hash = |values: &[&Value]| {
        let mut hasher = Hasher::default();
        (codec.hash)(values, &mut hasher)
            .map(|()| hasher.finish())
            .ok()
    };
    if let Some(bytes) = bytes
        && hash(&written.values) != hash(&read)
    {
        let (_, probe) = codec.probe(bytes, count, Probe::default());
        let is_read = |name| probe.structs.borrow().iter().any(|all| all.contains(name));
        if probe.fields.get() != fields || !names.iter().all(is_read) {
            return Err(
                "it reads other fields than it writes; the binary form cannot hold \
                 `skip_serializing` or `skip_deserializing`, so use `skip`"
                    .to_owned(),
            );
        }
    }
    Ok(())
}

fn explain([written, read]: [Option<Token>; 2], is_text: bool) -> String {
    let cause = match (&written, &read, is_text) {
        (Some(Token::Variant(..)), Some(Token::Variant(..)), false) => {
            "`skip` on a variant that is not the last"
        }
        (Some(Token::Variant(..)), Some(Token::Variant(..)), true) => "`untagged` or `other`",
        (Some(Token::Skipped(_)), ..) | (_, Some(Token::Skipped(_)), _) => {
            "`skip_serializing_if` with another `default`"
        }
        (.., true) => {
            "`untagged`, which takes the first variant that fits, or else `flatten` or `skip_deserializing`"
        }
        (.., false) => "`skip_serializing` or `skip_deserializing`",
    };
    let [written, read] = [written, read].map(|token| match token {
        None => "nothing".to_owned(),
        Some(Token::Variant(_, name)) => format!("variant `{name}`"),
        Some(Token::Field(name)) => format!("field `{name}`"),
        Some(Token::Key(name)) => format!("field `{name}`"),
        Some(Token::Skipped(name)) => format!("a skipped `{name}`"),
        Some(Token::Collection(_)) => "a collection".to_owned(),
        Some(
            Token::Leaf(name) | Token::Wrapper(name) | Token::Tuple(name) | Token::Struct(name),
        ) => format!("`{name}`"),
    });
    format!("{written} would come back as {read}; the likely cause is serde's {cause}")
}
