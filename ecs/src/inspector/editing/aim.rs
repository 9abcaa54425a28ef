//! Finding the part that a person has aimed at, in a value that the game has written since the page showed it.

use super::merge::{conflict, replaced_by};
use crate::error::Error;
use crate::inspector::reading::kinds::{PartKinds, tag};
use crate::inspector::reading::parts::{opened, part_at, parts};
use crate::value::Value;

/// The path in `live` to what `path` led to in `shown`. It fails if that is unclear.
pub(super) fn relocated(
    path: &[String],
    shown: &Value,
    live: &Value,
    kinds: &PartKinds<'_>,
) -> Result<Vec<String>, Error> {
    let gone = || conflict("removed or moved what you have edited");
    let mut found = Vec::new();
    for (depth, label) in path.iter().enumerate() {
        let was = part_at(shown, &path[..depth]).ok_or_else(gone)?;
        let is = part_at(live, &found).ok_or_else(gone)?;
        let is_other_variant = match (was, is) {
            (Value::Variant(old, _), Value::Variant(new, _)) => old != new,
            _ => kinds.is_tagged(is) && tag(was) != tag(is),
        };
        if is_other_variant {
            return Err(replaced_by(is));
        }
        if kinds.is_growable(is) && matches!(opened(was), Value::List(_)) {
            let position = label.parse().ok();
            let position = position.and_then(|at| new_position(at, &texts(was), &texts(is)));
            found.push(position.ok_or_else(gone)?.to_string());
        } else {
            found.push(label.clone());
        }
    }
    Ok(found)
}

/// Elements are compared as they are shown, as that rounds an `f32`.
fn texts(list: &Value) -> Vec<String> {
    parts(list)
        .iter()
        .map(|(_, part)| part.to_string())
        .collect()
}

/// Where the element that was at a position of a list is now.
fn new_position(at: usize, old: &[String], new: &[String]) -> Option<usize> {
    if new.get(at) == Some(old.get(at)?) {
        return Some(at);
    }
    if new.ends_with(&old[at..]) {
        return Some(new.len() - (old.len() - at));
    }
    // The elements have been written in place, unless one has turned up in another's. A drag writes any number to its
    // own place, so that counts only where there is hardly another to go by.
    let is_telling = |&place: &usize| place != at || new.len() <= 2;
    let has_moved = |place: usize| new[place] != old[place] && old.contains(&new[place]);
    let is_in_place = new.len() == old.len() && !(0..new.len()).filter(is_telling).any(has_moved);
    is_in_place.then_some(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_element_is_followed_or_given_up() {
        let list = |text: &str| Vec::from_iter(text.chars().map(String::from));
        for (new, expected) in [
            ("abcd", Some(1)),
            ("xabc", Some(2)),
            ("bc", Some(0)),
            ("xyz", Some(1)),
            ("acc", Some(1)),
            ("bcd", None),
            ("cd", None),
        ] {
            assert_eq!(new_position(1, &list("abc"), &list(new)), expected, "{new}");
        }
    }
}
