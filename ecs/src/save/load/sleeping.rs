//! The sleeping trees of a save in format 1 or 2, which says only which entities are disabled.

use std::collections::{BTreeMap, HashSet};

use crate::component::{ComponentId, Disabled};
use crate::relation::{ChildOf, LinkStore, TreeSleep};
use crate::save::format::document::Role;
use crate::save::section::TypedSection;

/// Takes each disabled entity under a disabled parent to sleep with its tree. The keys are positions in the save.
pub(super) fn assumed(sections: &[TypedSection<'_, '_>]) -> BTreeMap<usize, TreeSleep> {
    let mut disabled = HashSet::new();
    let mut links: &[[u32; 2]] = &[];
    for section in sections {
        match section.role() {
            Role::Components(owners) if section.id() == ComponentId::of::<Disabled>() => {
                disabled.extend(owners.positions());
            }
            Role::Links(ends) if section.id() == ComponentId::of::<LinkStore<ChildOf>>() => {
                links = ends;
            }
            _ => {}
        }
    }
    let mut sleepers = BTreeMap::new();
    for ends in links {
        let [child, parent] = ends.map(|end| end as usize);
        if disabled.contains(&child) && disabled.contains(&parent) {
            sleepers.insert(child, TreeSleep::WithTree);
            sleepers.entry(parent).or_insert(TreeSleep::Root);
        }
    }
    sleepers
}
