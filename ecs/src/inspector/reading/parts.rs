//! The parts of a value's tree, as the page lists them.
//!
//! A path of the page has one label for each row above a part. Unlike a [`FieldPath`](crate::value::FieldPath), it
//! tells an option or a variant from its content, so that each can have its own input.

use std::slice;

use crate::value::Value;

/// The content of a variant that is listed as the variant's own parts, or else the value itself.
pub(crate) fn opened(value: &Value) -> &Value {
    match value {
        Value::Variant(_, content) if is_listed_in_variant(content) => content,
        _ => value,
    }
}

/// As [`opened`], to change.
pub(crate) fn opened_mut(value: &mut Value) -> &mut Value {
    let is_listed = matches!(value, Value::Variant(_, content) if is_listed_in_variant(content));
    match (is_listed, value) {
        (true, Value::Variant(_, content)) => content,
        (_, value) => value,
    }
}

fn is_listed_in_variant(content: &Value) -> bool {
    matches!(content, Value::Unit | Value::Record(_) | Value::List(_))
}

/// The parts directly inside a value. Each has a label, which is a field's name, a map's key, or else the position.
pub(crate) fn parts(value: &Value) -> Vec<(String, &Value)> {
    let elements = match opened(value) {
        Value::Record(fields) => {
            let labelled = fields.iter().map(|(name, part)| (name.to_string(), part));
            return labelled.collect();
        }
        Value::Map(entries) => {
            let labelled = entries
                .iter()
                .map(|(key, part)| (key.key_name().into_owned(), part));
            return labelled.collect();
        }
        Value::List(elements) => elements.as_slice(),
        Value::Optional(Some(content)) | Value::Variant(_, content) => slice::from_ref(&**content),
        _ => &[],
    };
    let positions = (0_usize..).map(|position| position.to_string());
    positions.zip(elements).collect()
}

/// The part that the labels in `path` lead to.
pub(crate) fn part_at<'v>(value: &'v Value, path: &[String]) -> Option<&'v Value> {
    path.iter().try_fold(value, |outer, label| {
        let (_, part) = parts(outer).into_iter().find(|(own, _)| own == label)?;
        Some(part)
    })
}

/// As [`part_at`], to change.
pub(crate) fn part_at_mut<'v>(value: &'v mut Value, path: &[String]) -> Option<&'v mut Value> {
    path.iter().try_fold(value, |outer, label| {
        let position = parts(outer).iter().position(|(own, _)| own == label)?;
        nth_part_mut(outer, position)
    })
}

fn nth_part_mut(value: &mut Value, position: usize) -> Option<&mut Value> {
    match opened_mut(value) {
        Value::Record(fields) => Some(&mut fields.get_mut(position)?.1),
        Value::Map(entries) => Some(&mut entries.get_mut(position)?.1),
        Value::List(elements) => elements.get_mut(position),
        Value::Optional(content) => content.as_deref_mut(),
        Value::Variant(_, content) => Some(content),
        _ => None,
    }
}

/// The start of a path that means the same as a `FieldPath`. It ends at the first option or variant.
pub(crate) fn field_path<'p>(value: &Value, path: &'p [String]) -> &'p [String] {
    let has_content = |&len: &usize| {
        let part = part_at(value, &path[..len]);
        matches!(part, Some(Value::Optional(_) | Value::Variant(..)))
    };
    let len = (0..path.len()).find(has_content);
    &path[..len.unwrap_or(path.len())]
}

/// The value and all that is inside it, with the keys of maps, in the order in which they are written.
pub(crate) fn all_inside(value: &Value) -> impl Iterator<Item = &Value> {
    let mut waiting = vec![value];
    std::iter::from_fn(move || {
        let value = waiting.pop()?;
        let first = waiting.len();
        match value {
            Value::Record(fields) => waiting.extend(fields.iter().map(|(_, part)| part)),
            Value::Map(entries) => {
                waiting.extend(entries.iter().flat_map(|(key, part)| [key, part]))
            }
            Value::List(elements) => waiting.extend(elements),
            Value::Optional(Some(content)) | Value::Variant(_, content) => waiting.push(content),
            _ => {}
        }
        waiting[first..].reverse();
        Some(value)
    })
}

/// Whether two trees are equal. Their texts are compared too, as a NaN is not equal to itself.
pub(crate) fn is_same(first: &Value, second: &Value) -> bool {
    first == second || format!("{first:?}") == format!("{second:?}")
}
