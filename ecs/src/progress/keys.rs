//! The keys under which saves file each system's progress.
//!
//! Saves contain these texts, so none of them may change, whatever is renamed in the code.

use std::fmt::{Debug, Display};

use crate::component::{ChangeFlag, ComponentId};
use crate::meta::short_name;

/// The owner of a [`collection`] that belongs to no system.
pub(crate) const COLLECTOR: &str = "collector";

pub(crate) fn changes(system: &str, flag: ChangeFlag, id: ComponentId) -> String {
    let condition = match flag {
        ChangeFlag::Added => "Added",
        ChangeFlag::Changed => "Changed",
        ChangeFlag::Removed => "Removed",
    };
    format!("{system}: {condition} {}", id.meta().stable_name())
}

pub(crate) fn resource_change(system: &str, id: ComponentId) -> String {
    format!("{system}: resource {}", id.meta().stable_name())
}

pub(crate) fn run_counter(system: &str, process: impl Display) -> String {
    format!("{system}: pace of {process}")
}

pub(crate) fn events(system: &str, id: ComponentId) -> String {
    format!("{system}: events {}", id.meta().stable_name())
}

/// The key of what is collected for one mask. The triggers' names are public API, so their `Debug` form is stable.
pub(crate) fn collection(owner: &str, triggers: &[impl Debug], mask: &str) -> String {
    format!("{owner}: {triggers:?} {mask}")
}

/// Adds a number to the key of its second and later users, to tell them apart.
#[cfg(feature = "serde")]
pub(crate) fn numbered(key: &str, number: u64) -> String {
    match number {
        1 => key.to_owned(),
        _ => format!("{key} #{number}"),
    }
}

/// Undoes [`numbered`].
#[cfg(feature = "serde")]
pub(crate) fn split_number(key: &str) -> (&str, u64) {
    if let Some((plain_key, number)) = key.rsplit_once(" #")
        && let Ok(number) = number.parse()
    {
        return (plain_key, number);
    }
    (key, 1)
}

/// The event type's id, if the key is from [`events`].
#[cfg(feature = "serde")]
pub(crate) fn event_id(key: &str) -> Option<&str> {
    let (_, id) = key.rsplit_once(": events ")?;
    Some(id)
}

/// The key without the paths in the ids of generic types, which may differ between platforms.
pub(super) fn portable(key: &str) -> String {
    match key.split_once(": ") {
        Some((system, what)) => format!("{system}: {}", short_name(what)),
        None => key.to_owned(),
    }
}

/// Replaces the ids in a key. `rename` gives the new id for each one that has changed.
#[cfg(feature = "serde")]
pub(crate) fn renamed<'a>(key: &str, rename: &dyn Fn(&str) -> Option<&'a str>) -> String {
    let Some((system, what)) = key.rsplit_once(": ") else {
        return key.to_owned();
    };
    // The key of a collection has a list of triggers and then a mask. Any other has a word and then one id.
    if what.starts_with('[') {
        let clauses: String = what
            .split_inclusive(')')
            .map(|clause| renamed_clause(clause, rename))
            .collect();
        return format!("{system}: {clauses}");
    }
    let (condition, id) = what.split_once(' ').unwrap_or((what, ""));
    match rename(id) {
        Some(new_id) => format!("{system}: {condition} {new_id}"),
        None => key.to_owned(),
    }
}

/// Replaces the ids in one clause of a mask, which lists them in parentheses.
#[cfg(feature = "serde")]
fn renamed_clause<'a>(clause: &str, rename: &dyn Fn(&str) -> Option<&'a str>) -> String {
    let parts = clause
        .strip_suffix(')')
        .and_then(|rest| rest.split_once('('));
    let Some((head, list)) = parts else {
        return clause.to_owned();
    };
    if list.split(", ").all(|id| rename(id).is_none()) {
        return clause.to_owned();
    }
    let mut ids: Vec<_> = list
        .split(", ")
        .map(|id| rename(id).unwrap_or(id))
        .collect();
    // A mask sorts the ids of each clause, and the new ones may sort differently.
    ids.sort_by_key(|&id| crate::meta::portable_id(id));
    format!("{head}({})", ids.join(", "))
}
