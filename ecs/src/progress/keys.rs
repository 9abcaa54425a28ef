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
