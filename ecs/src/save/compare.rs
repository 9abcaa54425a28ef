//! Checking that the values which are read back from a new save are those that were written.

use super::format::document::LiveValues;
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
) -> Result<(), String> {
    let read = read.values();
    if let Some(bytes) = bytes {
        let mut again = Vec::with_capacity(bytes.len());
        let is_written = (written.of_type.saving.write)(&read, &mut again).is_ok();
        if is_written && again == bytes {
            return Ok(());
        }
    }
    let erase = written.of_type.codec.erase;
    let mut before = Outline::default();
    let mut after = Outline::default();
    for (&old, &new) in written.values.iter().zip(&read) {
        before
            .trace(erase(old), true)
            .map_err(|cause| cause.to_string())?;
        after
            .trace(erase(new), true)
            .map_err(|cause| cause.to_string())?;
        if let Some(difference) = before.difference(&after) {
            return Err(explain(difference));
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
