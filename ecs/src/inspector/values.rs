//! Component values as text, and back.

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::component::probe::Probe;
use crate::component::{Component, ComponentId, Value};
use crate::error::{Error, ErrorKind};
use crate::save;
use crate::storage::Boxed;

/// A value that is longer than this on one line is laid out on several.
const SHORT: usize = 56;
/// One that is longer than this is cut off, and cannot be edited.
const LONGEST: usize = 20_000;

struct Editor {
    erase: fn(&Value) -> Option<&dyn erased_serde::Serialize>,
    parse: fn(&str) -> Result<Boxed, String>,
}

impl<T: Component + Serialize + DeserializeOwned> Probe<'_, T> {
    /// `T` is `Serialize` and `Deserialize`.
    pub fn find_serde(self) {
        self.0.attach(Editor {
            erase: |value| Some(value.downcast_ref::<T>()?),
            parse: |text| {
                let read = save::read_text::<T>(text, Extensions::empty(), &mut |field| {
                    log::warn!(target: "ecs::inspector", "ignored the unknown field `{field}`");
                });
                read.map(Boxed::new).map_err(|fault| fault.cause)
            },
        });
    }
}

fn editor(id: ComponentId) -> Option<&'static Editor> {
    id.info().vtable.attachments().next()
}

fn serialised(id: ComponentId, value: &Value) -> Option<String> {
    let value = (editor(id)?.erase)(value)?;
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
    let editor = editor(id).ok_or_else(|| {
        refusal(format!(
            "`{id}` cannot be edited; derive `Serialize` and `Deserialize`"
        ))
    })?;
    (editor.parse)(text).map_err(|cause| refusal(format!("this is not a `{id}`: {cause}")))
}
