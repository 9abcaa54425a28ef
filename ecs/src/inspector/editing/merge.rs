//! Applying a person's changes to a value that the game has written meanwhile.

use std::collections::HashSet;

use crate::error::{Error, ErrorKind};
use crate::inspector::reading::kinds::{PartKinds, tag};
use crate::inspector::reading::parts::{is_same, parts};
use crate::value::Value;

/// The `live` value, with only the changes that lead from `before` to `after`. `kinds` are those of `live`.
///
/// It fails if the game has changed the value so that it is unclear where those changes belong.
pub(super) fn merged(
    live: &Value,
    before: &Value,
    after: &Value,
    kinds: &PartKinds<'_>,
) -> Result<Value, Error> {
    use Value::{List, Map, Optional, Record, Variant};

    if is_same(before, after) {
        return Ok(live.clone());
    }
    Ok(match (live, before, after) {
        _ if kinds.is_tagged(live) && tag(before) != tag(after) => after.clone(),
        _ if kinds.is_tagged(live) && tag(before) != tag(live) => {
            return Err(replaced_by(live));
        }
        (Record(live), Record(before), Record(after)) => {
            Record(by_key(live, before, after, kinds)?)
        }
        (Map(live), Map(before), Map(after)) => Map(by_key(live, before, after, kinds)?),
        (List(elements), List(before), List(after)) if kinds.is_set(live) => {
            List(by_content(elements, before, after)?)
        }
        (List(elements), List(before), List(after)) => {
            let may_shift = kinds.is_growable(live);
            List(by_position(elements, before, after, may_shift, kinds)?)
        }
        (_, Optional(Some(before)), Optional(Some(after))) => match live {
            Optional(Some(live)) => Some(merged(live, before, after, kinds)?).into(),
            _ => return Err(replaced_by(live)),
        },
        (_, Variant(name, before), Variant(name_after, after)) if name == name_after => {
            match live {
                Variant(own, live) if own == name => {
                    Variant(name.clone(), Box::new(merged(live, before, after, kinds)?))
                }
                _ => {
                    return Err(conflict(&format!(
                        "made {live} of the `{name}` that you have edited"
                    )));
                }
            }
        }
        _ => after.clone(),
    })
}

pub(super) fn conflict(deed: &str) -> Error {
    let message = format!("the game has meanwhile {deed}; pause it, and begin the edit again");
    Error::new(ErrorKind::Conflict, message)
}

pub(super) fn replaced_by(live: &Value) -> Error {
    conflict(&format!("made {live} of what you have edited"))
}

/// Merges fields or entries. The game may have added or removed some, as it does when it defines a type again.
fn by_key<K: Clone + PartialEq>(
    live: &[(K, Value)],
    before: &[(K, Value)],
    after: &[(K, Value)],
    kinds: &PartKinds<'_>,
) -> Result<Vec<(K, Value)>, Error> {
    let mut entries = Vec::new();
    for (key, new) in after {
        let value = match (find(live, key), find(before, key)) {
            (Some(live), Some(old)) => merged(live, old, new, kinds)?,
            // The game has removed it, and the person has left it alone.
            (None, Some(old)) if is_same(old, new) => continue,
            _ => new.clone(),
        };
        entries.push((key.clone(), value));
    }
    let is_unseen = |(key, _): &&(K, Value)| find(before, key).or(find(after, key)).is_none();
    entries.extend(live.iter().filter(is_unseen).cloned());
    // A map may keep the order that it is given, so the entries that it has stay where they are.
    let live_position = |key: &K| live.iter().position(|(own, _)| own == key);
    entries.sort_by_cached_key(|(key, _)| live_position(key).unwrap_or(usize::MAX));
    Ok(entries)
}

fn find<'v, K: PartialEq, V>(entries: &'v [(K, V)], key: &K) -> Option<&'v V> {
    let (_, value) = entries.iter().find(|(own, _)| own == key)?;
    Some(value)
}

/// Merges the elements of a set. Here and in lists, elements are compared as they are shown, as `before` has been read
/// from that text, which rounds an `f32`.
fn by_content(live: &[Value], before: &[Value], after: &[Value]) -> Result<Vec<Value>, Error> {
    let texts = |elements: &[Value]| HashSet::<_>::from_iter(elements.iter().map(Value::to_string));
    let [in_live, in_before, in_after] = [live, before, after].map(texts);
    let mut elements = live.to_vec();
    elements.retain(|element| {
        let text = element.to_string();
        in_after.contains(&text) || !in_before.contains(&text)
    });
    for added in after
        .iter()
        .filter(|new| !in_before.contains(&new.to_string()))
    {
        if in_live.contains(&added.to_string()) {
            return Err(conflict(&format!("put {added} in the set")));
        }
        elements.push(added.clone());
    }
    Ok(elements)
}

/// Merges the elements of a list. `may_shift` is false for a tuple or an array, whose elements keep their places.
fn by_position(
    live: &[Value],
    before: &[Value],
    after: &[Value],
    may_shift: bool,
    kinds: &PartKinds<'_>,
) -> Result<Vec<Value>, Error> {
    // The person has changed one stretch, between a head and a tail that are as they were.
    let is_kept = |(old, new): &(&Value, &Value)| is_same(old, new);
    let head = before.iter().zip(after).take_while(is_kept).count();
    let from_end = before[head..].iter().rev().zip(after[head..].iter().rev());
    let tail = from_end.take_while(is_kept).count();
    let old = &before[head..before.len() - tail];
    let new = &after[head..after.len() - tail];

    let live_texts: Vec<_> = live.iter().map(Value::to_string).collect();
    let old_texts: Vec<_> = before.iter().map(Value::to_string).collect();
    // A queue that has lost one element and gained another has its old length too.
    let is_in_place = live.len() == before.len()
        && if old.len() == new.len() {
            let mut stretch = live[head..].iter().zip(old).zip(new);
            !may_shift || stretch.all(|((live, old), new)| is_untouched(live, old, new, kinds))
        } else {
            live_texts[head..].starts_with(&old_texts[head..head + old.len()])
        };
    let start = if is_in_place || live_texts.starts_with(&old_texts[..head + old.len()]) {
        head
    } else if live_texts.ends_with(&old_texts[head..]) {
        live.len() - (before.len() - head)
    } else {
        return Err(conflict("changed the list, where you have too"));
    };

    let mut elements = live[..start].to_vec();
    if old.len() == new.len() {
        for ((live, old), new) in live[start..].iter().zip(old).zip(new) {
            elements.push(merged(live, old, new, kinds)?);
        }
    } else {
        elements.extend_from_slice(new);
    }
    elements.extend_from_slice(&live[start + old.len()..]);
    Ok(elements)
}

/// Whether the parts that differ between `old` and `new` still have their old values in `live`.
fn is_untouched(live: &Value, old: &Value, new: &Value, kinds: &PartKinds<'_>) -> bool {
    if is_same(old, new) || live.to_string() == old.to_string() {
        return true;
    }
    let [in_live, in_old, in_new] = [live, old, new].map(parts);
    if kinds.is_set(live) {
        let has =
            |set: &[(String, &Value)], element| set.iter().any(|(_, own)| is_same(own, element));
        return in_old
            .iter()
            .all(|(_, element)| has(&in_new, element) || has(&in_live, element));
    }
    let is_kept = |(label, old): &(String, &Value)| {
        let both = find(&in_live, label).zip(find(&in_new, label));
        both.is_some_and(|(live, new)| is_untouched(live, old, new, kinds))
    };
    !in_old.is_empty() && in_old.iter().all(is_kept)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inspector::reading::typed;

    fn merged_text(texts: [&str; 3]) -> Option<String> {
        let [live, before, after] = texts.map(|text| typed::read(text, &Value::Unit).unwrap());
        let tree = merged(&live, &before, &after, &PartKinds::default()).ok()?;
        Some(tree.to_string())
    }

    #[test]
    fn only_what_a_person_changed_replaces_the_live_value() {
        let live = "(x: 9.0, y: [8, 8], z: B)";
        let before = "(x: NaN, y: [2, 2], z: A)";
        let after = "(x: NaN, y: [2, 50], z: C(1))";
        assert_eq!(
            merged_text([live, before, after]).unwrap(),
            "(x: 9.0, y: [8, 50], z: C(1))"
        );
    }

    #[test]
    fn both_sides_may_add_and_remove_entries() {
        let live = "{1: 9, 3: 0, 4: 0}";
        let before = "{1: 0, 2: 0, 3: 0}";
        let after = "{1: 0, 2: 0, 5: 0}";
        assert_eq!(
            merged_text([live, before, after]).unwrap(),
            "{1: 9, 4: 0, 5: 0}"
        );
    }

    #[test]
    fn an_edit_of_a_list_follows_its_element_or_is_refused() {
        for (live, after, expected) in [
            ("[1, 2, 3, 4]", "[1, 9, 3]", Some("[1, 9, 3, 4]")),
            ("[2, 3]", "[1, 9, 3]", Some("[9, 3]")),
            ("[0, 1, 2, 3]", "[1, 3]", Some("[0, 1, 3]")),
            ("[7, 2, 3]", "[1, 2, 3, 9]", Some("[7, 2, 3, 9]")),
            ("[2, 3]", "[1, 2, 3, 9]", Some("[2, 3, 9]")),
            ("[1, 3]", "[1, 9, 3]", None),
            ("[2, 3, 4]", "[1, 3]", None),
        ] {
            let found = merged_text([live, "[1, 2, 3]", after]);
            assert_eq!(found.as_deref(), expected, "{live} {after}");
        }
    }

    #[test]
    fn an_edit_inside_a_variant_that_has_gone_is_refused() {
        assert_eq!(merged_text(["Rest(1)", "Run(1)", "Run(2)"]), None);
        assert_eq!(merged_text(["None", "Some(1)", "Some(2)"]), None);
    }
}
