//! The keys under which saves file each system's progress.
//!
//! Saves contain these texts, so none of them may change, whatever is renamed in the code.

use std::fmt::{Debug, Display};

use crate::component::{ChangeFlag, ComponentId};
use crate::meta::short_name;

/// The owner of a [`collection`] that belongs to no system.
pub(crate) const COLLECTOR: &str = "collector";

/// Stands in for the key of a view's progress, which no save holds.
pub(super) const VIEW: &str = "view";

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

/// The key of the position to which a system has thrown the switch of a system, a group or a module.
pub(crate) fn switch(name: &str) -> String {
    format!("{name}: switch")
}

/// The key of whether a system has had its turn in the present change of state.
pub(crate) fn transition(system: &str) -> String {
    format!("{system}: transition")
}

/// The key of how far the change of a state has got.
pub(crate) fn state_change(state: &str) -> String {
    format!("{state}: change")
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

/// The name of a key's system, and what is counted. The second has no paths in the ids of generic types, as those may
/// differ between platforms.
pub(super) fn split(key: &str) -> (&str, String) {
    let (system, subject) = key.rsplit_once(": ").unwrap_or((key, ""));
    (system, short_name(subject))
}

/// The key without the paths in the ids of generic types.
pub(crate) fn portable(key: &str) -> String {
    let (system, subject) = split(key);
    format!("{system}: {subject}")
}

fn subject(key: &str) -> &str {
    key.rsplit_once(": ").map_or("", |(_, subject)| subject)
}

/// Whether the key is that of a [`Mark`](super::Mark).
pub(crate) fn is_mark(key: &str) -> bool {
    matches!(subject(key), "switch" | "transition" | "change")
}

pub(super) fn is_state_change(key: &str) -> bool {
    subject(key) == "change"
}

pub(super) fn is_run_counter(key: &str) -> bool {
    subject(key).starts_with("pace of ")
}

pub(super) fn is_removals(key: &str) -> bool {
    subject(key).starts_with("Removed ")
}

pub(crate) fn is_collection(key: &str) -> bool {
    subject(key).starts_with('[')
}

/// Undoes [`collection`]: gives the owner, the names of the triggers, and the text of the mask.
pub(crate) fn parse_collection(key: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (owner, subject) = key.rsplit_once(": [")?;
    let (triggers, mask) = subject.split_once("] ")?;
    Some((owner, triggers.split(", ").collect(), mask))
}

/// Each clause of a mask's text, as its keyword and the names of its types.
pub(crate) fn parse_clauses(mask: &str) -> Vec<(&str, Vec<&str>)> {
    let clauses = split_outside_brackets(mask, ' ').into_iter();
    let clauses = clauses.filter_map(|clause| clause.strip_suffix(')')?.split_once('('));
    clauses
        .map(|(keyword, list)| (keyword, split_outside_brackets(list, ',')))
        .collect()
}

/// The name of a generic type may have spaces and commas of its own.
fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_separator = |c: char| {
        match c {
            '(' | '<' | '[' => depth += 1,
            ')' | '>' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == separator && depth == 0
    };
    text.split(is_separator).map(str::trim).collect()
}

/// Whether a name from a key stands for this type.
pub(crate) fn names_type(name: &str, id: ComponentId) -> bool {
    short_name(name) == short_name(id.meta().stable_name())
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
