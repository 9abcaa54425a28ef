//! Component values as text, and back.

use std::fmt::{self, Write};

use ron::ser::PrettyConfig;
use serde_json::json;

use super::fields::{Field, tokens};
use crate::codec::handles::{self, handles_in};
use crate::codec::single;
use crate::codec::value::escape_chars;
use crate::component::{ComponentId, SkipsFields, Value};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Boxed;

/// A value that is longer than this is cut off, and cannot be edited.
const LONGEST: usize = 20_000;
/// The rest of a longer list is shown only as text.
const MOST_PARTS: usize = 64;
/// Finding an enum's variants takes reading the whole value, so it is done for only this many enums in one value.
const MOST_ENUMS: usize = 16;

/// Fails once it is full, which stops the writing of a large value early.
struct Bounded(String, usize);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for c in text.chars() {
            if self.is_full() {
                return Err(fmt::Error);
            }
            self.0.push(c);
        }
        Ok(())
    }
}

impl Bounded {
    fn is_full(&self) -> bool {
        self.0.len() >= self.1
    }
}

/// A value as people read it.
pub(super) struct ValueText {
    pub text: String,
    /// It is RON, and whole, so it can be read again.
    pub is_editable: bool,
}

/// `None` if the type has neither serde nor `Debug`.
pub(super) fn show(id: ComponentId, value: &Value) -> Option<ValueText> {
    show_up_to(id, value, LONGEST)
}

pub(super) fn show_up_to(id: ComponentId, value: &Value, longest: usize) -> Option<ValueText> {
    let serialised = single::serializable(id, value).and_then(|value| {
        let (mut out, mut is_editable) = (Bounded(String::new(), longest), false);
        let one_line = PrettyConfig::new().depth_limit(0);
        let handles = handles_in(|| {
            is_editable = ron::ser::to_writer_pretty(&mut out, value, one_line).is_ok()
        });
        let is_handle = |token: &str| {
            handle(token.trim_matches('"')).is_some_and(|entity| handles.contains(&entity))
        };
        (is_editable || out.is_full()).then(|| {
            let text = escape_chars(out.0);
            let text = tokens(&text)
                .map(|token| {
                    if is_handle(token) {
                        token.trim_matches('"')
                    } else {
                        token
                    }
                })
                .collect();
            (text, is_editable, !is_editable)
        })
    });
    let (mut text, is_editable, is_cut) = serialised.or_else(|| {
        let out = debugged(id, value, longest)?;
        let is_cut = out.is_full();
        Some((out.0, false, is_cut))
    })?;
    text.extend(is_cut.then_some('…'));
    Some(ValueText { text, is_editable })
}

fn debugged(id: ComponentId, value: &Value, longest: usize) -> Option<Bounded> {
    let (value, mut out) = (
        id.info().vtable.debug?(value)?,
        Bounded(String::new(), longest),
    );
    _ = write!(out, "{value:?}");
    Some(out)
}

/// The handle that a text such as `12v0` stands for.
pub(super) fn handle(text: &str) -> Option<Entity> {
    let (index, generation) = text.split_once('v')?;
    handles::handle(index.parse().ok()?, generation.parse().ok()?)
}

fn with_quoted_handles(text: &str) -> String {
    tokens(text)
        .map(|token| {
            handle(token).map_or_else(|| token.to_owned(), |entity| format!("\"{entity}\""))
        })
        .collect()
}

pub(super) fn parse(id: ComponentId, text: &str) -> Result<Boxed, Error> {
    let name = id.meta().name();
    let refusal = |message| Error::new(ErrorKind::BadSave, message);
    let quoted = with_quoted_handles(text);
    let read = single::read(id, &quoted, None).ok_or_else(|| {
        refusal(format!(
            "`{name}` cannot be edited; derive `Serialize` and `Deserialize`"
        ))
    })?;
    let value = read.map_err(|fault| {
        refusal(format!(
            "this is not a `{name}`: {}",
            fault.cause.replace("`r#", "`")
        ))
    })?;

    // Rust reads a number that is too large as infinity.
    let infinities = |text: &str| {
        tokens(text)
            .filter(|token| token.trim_start_matches(['+', '-']).starts_with("inf"))
            .count()
    };
    if show(id, &*value).is_some_and(|shown| infinities(&shown.text) > infinities(text))
        && tokens(text).any(is_huge)
    {
        return Err(refusal(format!(
            "a number is too large for `{name}`; write `inf` if infinity is meant"
        )));
    }
    Ok(Boxed::from_value(id, value))
}

fn is_huge(token: &str) -> bool {
    token
        .replace('_', "")
        .parse::<f32>()
        .is_ok_and(f32::is_infinite)
}

/// Whether writing the value as text and reading it again loses some of it, as with `#[serde(skip)]`.
pub(super) fn is_lossy(id: ComponentId, value: &Value, text: &str) -> bool {
    // The derive knows only of the type's own fields. A nested one shows in `Debug`, where a map has no fixed order.
    let letters = |value: &Value| {
        let mut letters = debugged(id, value, 4 * LONGEST)?.0.into_bytes();
        letters.sort_unstable();
        Some(letters)
    };
    id.info()
        .vtable
        .attachments::<SkipsFields>()
        .next()
        .is_some()
        || parse(id, text).is_ok_and(|again| letters(again.value()) != letters(value))
}

/// Describes the parts of one value for the page.
struct FormBuilder<'a> {
    id: ComponentId,
    whole: &'a Field<'a>,
    enums_left: usize,
}

impl FormBuilder<'_> {
    /// An error for an unknown variant lists the known ones.
    fn variants(&mut self, field: &Field<'_>) -> &'static [&'static str] {
        let Some(left) = self.enums_left.checked_sub(1) else {
            return &[];
        };
        self.enums_left = left;
        let text = with_quoted_handles(&self.whole.with(field, "NoSuchVariant"));
        single::read(self.id, &text, None)
            .and_then(Result::err)
            .map_or(&[], |fault| fault.variants)
    }

    fn view(&mut self, field: &Field<'_>) -> serde_json::Value {
        let Field {
            label,
            text,
            head,
            children,
            ..
        } = field;
        let string = ron::from_str::<String>(head)
            .ok()
            .filter(|string| !string.contains(char::is_control));
        let kind = match *head {
            "" => "group",
            "true" | "false" => "bool",
            _ if string.is_some() => "string",
            _ if handle(head).is_some() => "handle",
            _ if head.parse::<f64>().is_ok() => "number",
            _ if head.ends_with(['"', '\'']) || ["Some", "None"].contains(head) => "other",
            _ => "variant",
        };
        let variants = if kind == "variant" {
            self.variants(field)
        } else {
            &[]
        };
        let shown = Vec::from_iter(
            children
                .iter()
                .take(MOST_PARTS)
                .map(|child| self.view(child)),
        );
        let more = children.len() - shown.len();
        json!({ "label": label, "kind": kind, "text": text, "head": string.as_deref().unwrap_or(head), "variants": variants, "children": shown, "more": more })
    }
}

pub(super) fn view(id: ComponentId, value: &Value) -> serde_json::Value {
    let shown = match id.info().layout.size() {
        0 => Some(ValueText {
            text: String::new(),
            is_editable: false,
        }),
        _ => show(id, value),
    };
    let fields = shown
        .as_ref()
        .filter(|shown| shown.is_editable)
        .map(|shown| {
            let whole = &Field::parse(&shown.text);
            FormBuilder {
                id,
                whole,
                enums_left: MOST_ENUMS,
            }
            .view(whole)
        });
    json!({ "key": id.index(), "text": shown.map(|shown| shown.text), "fields": fields })
}
