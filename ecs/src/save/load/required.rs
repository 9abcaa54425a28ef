//! The components that a save's entities lack, and that were not required when it was written.
//!
//! Where a requirement was in force then, an entity without the component has had it removed.

use std::collections::HashSet;

use super::part::Part;
use crate::codec::table::Decoded;
use crate::component::{ComponentId, Requirement, Value};
use crate::error::{Error, ErrorKind};
use crate::meta::portable_id;
use crate::save::format::document::Role;
use crate::storage::Boxed;
use crate::util::bits::BitSet;
use crate::world::World;

/// Each with the position of its entity.
pub(super) fn missing(
    parts: &[Part<'_, '_>],
    recorded: &[[String; 2]],
) -> Vec<(usize, &'static Requirement)> {
    let is_new = |id: ComponentId, requirement: &Requirement| {
        let is_named =
            |id: ComponentId, name: &String| id.meta().ids().any(|own| portable_id(own) == *name);
        !(recorded.iter())
            .any(|[owner, required]| is_named(id, owner) && is_named(requirement.id(), required))
    };
    let new = |id: ComponentId| {
        Vec::from_iter(
            id.requirements()
                .iter()
                .filter(|requirement| is_new(id, requirement)),
        )
    };
    if parts.iter().all(|part| new(part.id).is_empty()) {
        return Vec::new();
    }
    let (mut columns, mut affected) = (Vec::new(), BitSet::new());
    for part in parts {
        if let Role::Components(owners) = &part.section.role {
            let (mut set, new) = (BitSet::new(), new(part.id));
            owners.positions().for_each(|at| set.insert(at));
            if !new.is_empty() {
                set.words()
                    .for_each(|(word, bits)| affected.insert_bits(word, bits));
            }
            columns.push((part.id, set, new));
        }
    }
    let mut missing = Vec::new();
    for at in affected.iter() {
        let held = || columns.iter().filter(|(_, owners, _)| owners.contains(at));
        let direct = &mut held().flat_map(|(.., new)| new.iter().copied());
        let lacked = Requirement::missing(direct, &|id| held().any(|&(own, ..)| own == id));
        missing.extend(lacked.into_iter().map(|requirement| (at, requirement)));
    }
    missing
}

/// Makes the values, and checks their keys against each other, the save's and the `neighbours`.
pub(super) fn make(
    missing: &[(usize, &Requirement)],
    read: &[(&Part<'_, '_>, &dyn Decoded)],
    neighbours: Option<&World>,
) -> Result<Vec<(usize, Boxed)>, Error> {
    let made = Vec::from_iter(
        missing
            .iter()
            .map(|&(at, requirement)| (at, Boxed::required(requirement))),
    );
    let mut checked = HashSet::new();
    for (_, value) in &made {
        let id = value.id();
        neighbours.map_or(Ok(()), |world| {
            world.cell().check_value(None, id, value.value())
        })?;
        if let Some(first_repeat) = id.info().vtable.first_repeat
            && checked.insert(id)
        {
            let of_type = made.iter().filter(|(_, other)| other.id() == id);
            let mut values: Vec<&Value> = of_type.map(|(_, other)| other.value()).collect();
            for (part, saved) in read.iter().filter(|(part, _)| {
                part.id == id && matches!(part.section.role, Role::Components(_))
            }) {
                values.extend((0..part.section.role.count()).map(|at| saved.value(at)));
            }
            if first_repeat(&values).is_some() {
                let message = format!(
                    "`{id}` is unique, but the value that `requires` gives an entity has another's \
                     key; give each entity its own"
                );
                return Err(Error::new(ErrorKind::Duplicate, message));
            }
        }
    }
    Ok(made)
}
