//! Describing a value's parts, so that the page can show a fitting input for each.

use ron::extensions::Extensions;
use serde_json::json;

use super::fields::TextField;
use super::values;
use crate::codec::single;
use crate::codec::table::Codec;
use crate::component::{AnyValue, ComponentId};

/// The rest of a list that is longer than this is shown only as text.
const MOST_PARTS: usize = 64;
/// Finding an enum's variants takes reading the whole value, so it is done for only this many enums in one value.
const MOST_ENUMS: usize = 16;

/// A value's text and, if it can be edited, its parts.
pub(super) fn view(id: ComponentId, value: &AnyValue) -> serde_json::Value {
    let mut text = None;
    let mut fields = None;
    if id.info().layout.size() == 0 {
        text = Some(String::new());
    } else if let Some(shown) = values::show(id, value) {
        if shown.is_editable {
            let whole = &TextField::parse(&shown.text);
            let mut builder = FormBuilder {
                id,
                whole,
                enums_left: MOST_ENUMS,
            };
            fields = Some(builder.view(whole));
        }
        text = Some(shown.text);
    }
    json!({ "key": id.index(), "text": text, "fields": fields })
}

/// Describes the parts of one value.
struct FormBuilder<'a> {
    id: ComponentId,
    whole: &'a TextField<'a>,
    enums_left: usize,
}

impl FormBuilder<'_> {
    fn view(&mut self, field: &TextField<'_>) -> serde_json::Value {
        let head = field.head;
        // A string with a control character does not fit a text input, so it is edited as RON.
        let string = ron::from_str::<String>(head)
            .ok()
            .filter(|string| !string.contains(char::is_control));
        let kind = match head {
            "" => "group",
            "true" | "false" => "bool",
            "Some" | "None" => "other",
            _ if string.is_some() => "string",
            _ if values::handle(head).is_some() => "handle",
            _ if head.parse::<f64>().is_ok() => "number",
            _ if head.ends_with(['"', '\'']) => "other",
            _ => "variant",
        };
        let variants = if kind == "variant" {
            self.variants(field)
        } else {
            &[]
        };
        let children: Vec<_> = field
            .children
            .iter()
            .take(MOST_PARTS)
            .map(|child| self.view(child))
            .collect();
        json!({
            "label": field.label,
            "kind": kind,
            "text": field.text,
            "head": string.as_deref().unwrap_or(head),
            "variants": variants,
            "children": children,
            "more": field.children.len() - children.len(),
        })
    }

    /// The variants of the enum at `field`. They are found by reading the value with an unknown variant there, as
    /// serde's error then lists the known ones.
    fn variants(&mut self, field: &TextField<'_>) -> &'static [&'static str] {
        if self.enums_left == 0 {
            return &[];
        }
        self.enums_left -= 1;
        let text = values::with_quoted_handles(&self.whole.with(field, "NoSuchVariant"));
        let read = |codec: &Codec| single::read(codec.reader(), &text, Extensions::empty());
        match Codec::of(self.id).map(read) {
            Some(Err(fault)) => fault.variants,
            _ => &[],
        }
    }
}
