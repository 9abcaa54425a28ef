//! The keys under which saves file each system's progress.
//!
//! Saves contain these texts, so none of them may change, whatever is renamed in the code.

use std::fmt::{Debug, Display};

use crate::component::{ChangeFlag, ComponentId};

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
pub(super) fn numbered(key: &str, number: usize) -> String {
    format!("{key} #{number}")
}
