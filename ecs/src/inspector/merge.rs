//! Applying a person's changes to a value that the game has written meanwhile.

use crate::value::Value;

/// The `live` value, with only the changes that lead from `before` to `after`.
pub(super) fn merged(live: &Value, before: &Value, after: &Value) -> Value {
    use Value::{List, Map, Record, Variant};

    if is_same(before, after) {
        return live.clone();
    }
    match (live, before, after) {
        (Record(live), Record(before), Record(after)) => Record(by_key(live, before, after)),
        (Map(live), Map(before), Map(after)) => Map(by_key(live, before, after)),
        (List(live), List(before), List(after))
            if live.len() == before.len() && live.len() == after.len() =>
        {
            let element = |at: usize| merged(&live[at], &before[at], &after[at]);
            List((0..live.len()).map(element).collect())
        }
        (
            Value::Optional(Some(live)),
            Value::Optional(Some(before)),
            Value::Optional(Some(after)),
        ) => Some(merged(live, before, after)).into(),
        (Variant(name, live), Variant(name_before, before), Variant(name_after, after))
            if name == name_before && name == name_after =>
        {
            Variant(name.clone(), Box::new(merged(live, before, after)))
        }
        _ => after.clone(),
    }
}

/// The texts are compared too, as a NaN is not equal to itself.
fn is_same(first: &Value, second: &Value) -> bool {
    first == second || format!("{first:?}") == format!("{second:?}")
}

/// Merges fields or entries. The game may have added or removed some, as it does when it defines a type again.
fn by_key<K: Clone + PartialEq>(
    live: &[(K, Value)],
    before: &[(K, Value)],
    after: &[(K, Value)],
) -> Vec<(K, Value)> {
    let mut entries = Vec::new();
    for (key, new) in after {
        let value = match (find(live, key), find(before, key)) {
            (Some(live), Some(old)) => merged(live, old, new),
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
    entries
}

fn find<'v, K: PartialEq>(entries: &'v [(K, Value)], key: &K) -> Option<&'v Value> {
    let (_, value) = entries.iter().find(|(own, _)| own == key)?;
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::super::typed;
    use super::*;

    fn merged_text(texts: [&str; 3]) -> String {
        let [live, before, after] = texts.map(|text| typed::read(text, &Value::Unit).unwrap());
        merged(&live, &before, &after).to_string()
    }

    #[test]
    fn only_what_a_person_changed_replaces_the_live_value() {
        let live = "(x: 9.0, y: [8, 8], z: B)";
        let before = "(x: NaN, y: [2, 2], z: A)";
        let after = "(x: NaN, y: [2, 50], z: C(1))";
        assert_eq!(
            merged_text([live, before, after]),
            "(x: 9.0, y: [8, 50], z: C(1))"
        );
    }

    #[test]
    fn both_sides_may_add_and_remove_entries() {
        let live = "{1: 9, 3: 0, 4: 0}";
        let before = "{1: 0, 2: 0, 3: 0}";
        let after = "{1: 0, 2: 0, 5: 0}";
        assert_eq!(merged_text([live, before, after]), "{1: 9, 4: 0, 5: 0}");
    }
}
