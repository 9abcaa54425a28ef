//! One value at one time, in a form that tells whether it has changed, and how.

use std::fmt::{self, Write};
use std::sync::Arc;

use serde_json::json;
use xxhash_rust::xxh3::Xxh3;

use crate::error::{Error, ErrorKind};
use crate::inspector::guarded::guarded;
use crate::inspector::reading::parts::{is_same, parts};
use crate::inspector::reading::types::ValueAddress;
use crate::inspector::reading::values::{self, ShownValue};
use crate::pipeline::Pipeline;
use crate::state::StateValue;
use crate::value::Value;
use crate::world::World;

/// A value is read after each system, so one whose text has more bytes than this would stall the game.
const LARGEST_TEXT: usize = 2 << 20;
/// One change is shown with at most this many of the fields that it has written.
const MOST_FIELDS: usize = 6;
/// How many characters of a long text are shown on each side of where it first differs.
const CONTEXT: usize = 40;

/// Reads one value from any world.
#[derive(Clone)]
pub(super) struct AddressReader {
    pub address: ValueAddress,
    /// If the value is a `State`, a value of its type. Its `Debug` leaves out the next state, which this can tell.
    state: Option<Arc<dyn StateValue>>,
}

pub(super) struct ValueReading {
    /// A hash of all of the value, also where that is too large to show. `None` if the value is absent.
    fingerprint: Option<u64>,
    shown: ShownValue,
}

#[derive(Default)]
struct Fingerprint {
    hasher: Xxh3,
    len: usize,
}

impl Write for Fingerprint {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.len += text.len();
        if self.len > LARGEST_TEXT {
            return Err(fmt::Error);
        }
        self.hasher.update(text.as_bytes());
        Ok(())
    }
}

impl AddressReader {
    pub fn new(address: ValueAddress, pipeline: &Pipeline) -> Self {
        let mut states = pipeline.state_types();
        let state = states.find(|state| state.resource_id() == address.id);
        Self {
            address,
            state: state.cloned(),
        }
    }

    pub fn read(&self, world: &World) -> Result<ValueReading, Error> {
        let too_large = || Error::new(ErrorKind::Limit, "it is too large to compare");
        guarded(|| self.read_unguarded(world).ok_or_else(too_large))
    }

    fn read_unguarded(&self, world: &World) -> Option<ValueReading> {
        let Ok(value) = self.address.value(world) else {
            return Some(ValueReading {
                fingerprint: None,
                shown: ShownValue::Text("absent".to_owned()),
            });
        };
        let state = self.state.as_ref().filter(|_| value.is_debug());
        if let Some((current, next)) = state.and_then(|state| state.labels(world)) {
            let next = next.map(|next| format!(", next {next}"));
            let text = current + &next.unwrap_or_default();
            return Some(ValueReading {
                fingerprint: Some(xxhash_rust::xxh3::xxh3_64(text.as_bytes())),
                shown: ShownValue::Text(text),
            });
        }
        // Each of the two may leave out fields that the other has. If one fails, what it has written still counts.
        let mut fingerprint = Fingerprint::default();
        _ = ron::ser::to_writer(&mut fingerprint, &value);
        _ = write!(fingerprint, "{value:?}");
        (fingerprint.len <= LARGEST_TEXT).then(|| ValueReading {
            fingerprint: Some(fingerprint.hasher.digest()),
            shown: values::show(value).unwrap_or(ShownValue::Text(String::new())),
        })
    }
}

impl ValueReading {
    /// The fields in which a later reading differs, each with both values. `None` if nothing has changed, and an empty
    /// list if the change is in a part that is not shown.
    pub fn changes_to(&self, later: &Self) -> Option<Vec<serde_json::Value>> {
        if self.fingerprint == later.fingerprint {
            return None;
        }
        let mut fields = Vec::new();
        match (&self.shown, &later.shown) {
            (ShownValue::Tree(before), ShownValue::Tree(after)) => {
                add_differences([before, after], &mut Vec::new(), &mut fields);
            }
            (before, after) => fields.extend(difference(&[], [before.text(), after.text()])),
        }
        if fields.len() > MOST_FIELDS {
            fields.truncate(MOST_FIELDS);
            fields.push(json!({ "field": "and more" }));
        }
        Some(fields)
    }
}

fn add_differences(
    [before, after]: [&Value; 2],
    path: &mut Vec<String>,
    found: &mut Vec<serde_json::Value>,
) {
    if found.len() > MOST_FIELDS || is_same(before, after) {
        return;
    }
    let [old_parts, new_parts] = [before, after].map(parts);
    let labels =
        |parts: &[(String, &Value)]| Vec::from_iter(parts.iter().map(|part| part.0.clone()));
    let is_same_variant = match (before, after) {
        (Value::Variant(old, _), Value::Variant(new, _)) => old == new,
        _ => true,
    };
    if old_parts.is_empty() || !is_same_variant || labels(&old_parts) != labels(&new_parts) {
        found.extend(difference(path, [before, after].map(Value::to_string)));
        return;
    }
    for ((label, old), (_, new)) in old_parts.into_iter().zip(new_parts) {
        path.push(label);
        add_differences([old, new], path, found);
        path.pop();
    }
}

/// Two texts, each cut down to where they first differ. `None` if they are equal.
fn difference(path: &[String], texts: [String; 2]) -> Option<serde_json::Value> {
    let [before, after] = &texts;
    if before == after {
        return None;
    }
    let pairs = before.chars().zip(after.chars());
    let alike = pairs.take_while(|(old, new)| old == new).count();
    let start = alike.saturating_sub(CONTEXT);
    let [before, after] = texts.map(|text| {
        let mut rest = text.chars().skip(start);
        let middle: String = rest.by_ref().take(2 * CONTEXT).collect();
        let head = if start > 0 { "…" } else { "" };
        let tail = if rest.next().is_some() { "…" } else { "" };
        format!("{head}{middle}{tail}")
    });
    Some(json!({ "field": path.join("."), "before": before, "after": after }))
}
