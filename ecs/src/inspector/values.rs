//! Component values as text, and back.

use ron::ser::PrettyConfig;
use serde_json::json;

use crate::component::{ComponentId, Value};
use crate::error::{Error, ErrorKind};
use crate::save;
use crate::save::single;
use crate::storage::Boxed;

/// A value that is longer than this on one line is laid out on several.
const SHORT: usize = 56;
/// One that is longer than this is cut off, and cannot be edited.
const LONGEST: usize = 20_000;

fn serialised(id: ComponentId, value: &Value) -> Option<String> {
    let value = single::serializable(id, value)?;
    match save::write_value(value).ok()? {
        long if long.len() > SHORT => {
            let config = PrettyConfig::new()
                .compact_arrays(true)
                .depth_limit(2)
                .indentor("  ");
            ron::ser::to_string_pretty(value, config)
                .ok()
                .map(save::escape_chars)
        }
        short => Some(short),
    }
}

fn debugged(id: ComponentId, value: &Value) -> Option<String> {
    let value = id.info().vtable.debug?(value)?;
    Some(format!("{value:?}"))
        .filter(|short| short.len() <= SHORT)
        .or_else(|| Some(format!("{value:#?}")))
}

pub(super) fn view(id: ComponentId, value: &Value) -> serde_json::Value {
    let is_tag = id.info().layout.size() == 0;
    let serialised = serialised(id, value).filter(|_| !is_tag);
    let is_editable = serialised
        .as_ref()
        .is_some_and(|text| text.len() <= LONGEST);
    let mut text = if is_tag {
        Some(String::new())
    } else {
        serialised.or_else(|| debugged(id, value))
    };
    if let Some(text) = text.as_mut().filter(|text| text.len() > LONGEST) {
        *text = text.chars().take(LONGEST).collect();
        text.push('…');
    }
    json!({ "key": id.index(), "text": text, "editable": is_editable })
}

pub(super) fn parse(id: ComponentId, text: &str) -> Result<Boxed, Error> {
    let refusal = |message| Error::new(ErrorKind::BadSave, message);
    let ignore =
        &mut |field| log::warn!(target: "ecs::inspector", "ignored the unknown field `{field}`");
    let read = single::read(id, text, Some(ignore)).ok_or_else(|| {
        refusal(format!(
            "`{id}` cannot be edited; derive `Serialize` and `Deserialize`"
        ))
    })?;
    let value = read.map_err(|fault| refusal(format!("this is not a `{id}`: {}", fault.cause)))?;
    Ok(Boxed::from_value(id, value))
}
