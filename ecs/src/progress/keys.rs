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

/// The triggers' names are public API, so their `Debug` form cannot change either.
pub(crate) fn collection(owner: &str, triggers: &[impl Debug], mask: &str) -> String {
    format!("{owner}: {triggers:?} {mask}")
}

/// Tells the second and later users of one key apart.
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
    let split = key.rsplit_once(" #");
    let numbered = split.and_then(|(key, number)| Some((key, number.parse().ok()?)));
    numbered.unwrap_or((key, 1))
}

/// The event type's id, if the key is from [`events`].
#[cfg(feature = "serde")]
pub(crate) fn event_id(key: &str) -> Option<&str> {
    Some(key.rsplit_once(": events ")?.1)
}

/// The key without the paths in the ids of generic types, which may differ between platforms.
pub(super) fn portable(key: &str) -> String {
    match key.split_once(": ") {
        Some((system, what)) => format!("{system}: {}", short_name(what)),
        None => key.to_owned(),
    }
}

/// The key with each id for which `rename` has another replaced by that.
#[cfg(feature = "serde")]
pub(crate) fn renamed<'a>(key: &str, rename: &dyn Fn(&str) -> Option<&'a str>) -> String {
    let Some((system, what)) = key.rsplit_once(": ") else {
        return key.to_owned();
    };
    if !what.starts_with('[') {
        let (condition, id) = what.split_once(' ').unwrap_or((what, ""));
        return rename(id).map_or_else(
            || key.to_owned(),
            |id| format!("{system}: {condition} {id}"),
        );
    }
    // A mask lists the ids of each clause in their order.
    let clauses = what.split_inclusive(')').map(|clause| {
        let Some((head, ids)) = clause
            .strip_suffix(')')
            .and_then(|clause| clause.split_once('('))
        else {
            return clause.to_owned();
        };
        let mut ids = Vec::from_iter(ids.split(", "));
        if ids.iter().any(|id| rename(id).is_some()) {
            ids.iter_mut().for_each(|id| *id = rename(id).unwrap_or(id));
            ids.sort_by_key(|&id| crate::meta::portable_id(id));
        }
        format!("{head}({})", ids.join(", "))
    });
    format!("{system}: {}", String::from_iter(clauses))
}
