//! Describing a value's parts, so that the page can show a fitting input for each.

use serde_json::json;

use crate::by_id::ComponentRef;
use crate::inspector::reading::kinds::PartKinds;
use crate::inspector::reading::parts::{opened, parts};
use crate::inspector::reading::values::{self, ShownValue};
use crate::value::Value;

/// The rest of a list that is longer than this is shown only as text.
const MOST_PARTS: usize = 64;
/// Finding an enum's variants takes reading the whole value, so it is done for only this many enums in one value.
const MOST_ENUMS: usize = 16;

/// A value's text and, if it can be edited, its parts.
pub(super) fn view(value: ComponentRef<'_>) -> serde_json::Value {
    let (text, fields) = match values::show(value) {
        // A tag has nothing to show.
        Some(ShownValue::Tree(Value::Unit)) => (Some(String::new()), None),
        Some(ShownValue::Tree(whole)) => {
            let mut builder = FormBuilder {
                value,
                whole: &whole,
                kinds: PartKinds::find(value.id(), &whole),
                enums_left: MOST_ENUMS,
            };
            let fields = builder.view("", &whole, &[]);
            (Some(whole.to_string()), Some(fields))
        }
        Some(ShownValue::Text(text)) => (Some(text), None),
        None => (None, None),
    };
    json!({ "key": value.id().index(), "text": text, "fields": fields })
}

/// Describes the parts of one value.
struct FormBuilder<'a> {
    value: ComponentRef<'a>,
    whole: &'a Value,
    kinds: PartKinds<'a>,
    enums_left: usize,
}

impl FormBuilder<'_> {
    /// `field_path` goes straight through options, as those of [`ComponentRef`] do.
    fn view(&mut self, label: &str, part: &Value, field_path: &[&str]) -> serde_json::Value {
        let mut view = row(label, part);
        view["variants"] = self.variants(part, field_path).into();
        let is_set = self.kinds.is_set(part);
        let mut inner = parts(part);
        // The order of a hash table changes with each edit, and the rows must stay where they are.
        if is_set {
            inner.sort_by_cached_key(|(_, element)| sort_key(&element.to_string()));
        } else if matches!(opened(part), Value::Map(_)) {
            inner.sort_by_cached_key(|(key, _)| sort_key(key));
        }
        let mut children = Vec::new();
        for (label, child) in inner.iter().take(MOST_PARTS) {
            if is_set {
                children.push(element_row(child));
                continue;
            }
            let mut child_path = field_path.to_vec();
            if !matches!(part, Value::Optional(_)) {
                child_path.push(label);
            }
            children.push(self.view(label, child, &child_path));
        }
        // Another variant has other fields, so the tag is changed only with those, in the text of the whole enum.
        if self.kinds.is_tagged(part) {
            children[0]["kind"] = "tag".into();
        }
        view["more"] = (inner.len() - children.len()).into();
        view["children"] = children.into();
        view
    }

    /// The variants that a part can have, if it is an enum.
    fn variants(&mut self, part: &Value, field_path: &[&str]) -> &'static [&'static str] {
        if !matches!(part, Value::Variant(..)) || self.enums_left == 0 {
            return &[];
        }
        // An enum that is the whole content of a variant may have no path of its own.
        let mut found = self.whole.field(field_path).ok();
        while let Some(Value::Optional(content)) = found {
            found = content.as_deref();
        }
        if !found.is_some_and(|found| std::ptr::eq(found, part)) {
            return &[];
        }
        self.enums_left -= 1;
        self.value.variants(field_path)
    }
}

/// A part without what is inside it.
fn row(label: &str, part: &Value) -> serde_json::Value {
    let text = part.to_string();
    let (kind, head) = match part {
        Value::Bool(_) => ("bool", &*text),
        Value::Int(_) | Value::LargeInt(_) | Value::Float(_) => ("number", &*text),
        // A string with a control character does not fit a text input, so it is edited with its escapes.
        Value::Text(string) if string.contains(char::is_control) => ("other", &*text),
        Value::Text(string) => ("string", &**string),
        Value::Entity(_) => ("handle", &*text),
        Value::Optional(None) => ("other", "None"),
        Value::Optional(Some(_)) => ("other", "Some"),
        Value::Variant(name, _) => ("variant", &**name),
        Value::Unit | Value::List(_) | Value::Record(_) | Value::Map(_) => ("group", ""),
    };
    json!({
        "label": label,
        "kind": kind,
        "text": text,
        "head": head,
        "is_element": false,
        "variants": [],
        "children": [],
        "more": 0,
    })
}

/// An element of a set is known only by its content, so it is replaced whole.
fn element_row(element: &Value) -> serde_json::Value {
    let mut view = row("", element);
    view["is_element"] = true.into();
    if matches!(element, Value::Variant(..)) {
        view["kind"] = "other".into();
    }
    view
}

/// Whole numbers come first, by their size.
fn sort_key(text: &str) -> Result<i128, String> {
    text.parse().map_err(|_| text.to_owned())
}
