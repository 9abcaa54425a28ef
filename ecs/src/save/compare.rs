//! Checking that the values which are read back from a new save are those that were written.

use super::format::document::LiveValues;
use crate::codec::binary::BinaryList;
use crate::codec::handles::handles_in;
use crate::codec::outline::{Outline, OutlineToken};
use crate::codec::reader::Decoded;

/// Says how a value would come back changed, and which attribute is the likely cause.
///
/// Numbers and texts may differ, as that is the type's own choice: its `Deserialize` may clamp them, for example.
/// `bytes` has the binary form of the values, if the type has read just that.
pub(super) fn check(
    written: &LiveValues<'_>,
    read: &dyn Decoded,
    bytes: Option<&[u8]>,
    was_buffered: bool,
) -> Result<(), String> {
    let read = read.values();
    if let Some(bytes) = bytes {
        let mut again = BinaryList::default();
        again.data.reserve(bytes.len());
        let is_written = written.of_type.write(&read, &mut again).is_ok();
        if is_written && bytes.strip_prefix(&again.shape[..]) == Some(&again.data) {
            return Ok(());
        }
    }
    let erase = written.of_type.codec.erase;
    let mut before = Outline::default();
    let mut after = Outline::default();
    // Traces a value, and counts the handles in it.
    let trace = |outline: &mut Outline, value| {
        let mut traced = Ok(());
        let handles = handles_in(|| traced = outline.trace(&erase.of(value), true));
        traced
            .map(|()| handles.len())
            .map_err(|cause| cause.to_string())
    };
    for (&old, &new) in written.values.iter().zip(&read) {
        let has_same_handles = trace(&mut before, old)? == trace(&mut after, new)?;
        if let Some(difference) = before.difference(&after) {
            return Err(explain(difference));
        }
        let is_same_variant = written.of_type.saving.is_same_variant;
        if was_buffered && !(has_same_handles && is_same_variant(old, new)) {
            return Err(
                "a variant would come back as another that is written alike; the likely \
                        cause is serde's `untagged`"
                    .to_owned(),
            );
        }
    }
    Ok(())
}

fn explain(tokens: [Option<OutlineToken>; 2]) -> String {
    let cause = match &tokens {
        [
            Some(OutlineToken::Variant(..)),
            Some(OutlineToken::Variant(..)),
        ] => "`untagged` or `other`",
        [Some(OutlineToken::Skipped(_)), _] | [_, Some(OutlineToken::Skipped(_))] => {
            "`skip_serializing_if` with another `default`"
        }
        _ => {
            "`untagged`, which takes the first variant that fits, or else `flatten` or \
             `skip_deserializing`"
        }
    };
    let [written, read] = tokens.map(describe);
    format!("{written} would come back as {read}; the likely cause is serde's {cause}")
}

fn describe(token: Option<OutlineToken>) -> String {
    let Some(token) = token else {
        return "nothing".to_owned();
    };
    match token {
        OutlineToken::Variant(_, name) => format!("variant `{name}`"),
        OutlineToken::Field(name) => format!("field `{name}`"),
        OutlineToken::Key(name) => format!("field `{name}`"),
        OutlineToken::Skipped(name) => format!("a skipped `{name}`"),
        OutlineToken::Collection(_) => "a collection".to_owned(),
        OutlineToken::Leaf(name)
        | OutlineToken::Wrapper(name)
        | OutlineToken::Tuple(name)
        | OutlineToken::Struct(name) => format!("`{name}`"),
    }
}
