//! The required components that a save's entities lack, and have not had removed.
//!
//! An entity lacks one if a person has added it to the file, if the requirement is new, or if saves leave the required
//! type out.

use std::collections::{HashMap, HashSet};

use crate::codec::reader::Decoded;
use crate::component::{AnyValue, ComponentId, Requirement};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::save::format::document::Role;
use crate::save::format::extras::Extras;
use crate::save::format::owners::Owners;
use crate::save::section::TypedSection;
use crate::save::types::is_name_of;
use crate::storage::Boxed;
use crate::util::bits::{BitSet, locate};
use crate::world::World;

pub(super) struct MissingComponent {
    /// The position of the entity in the save.
    pub position: usize,
    pub requirement: &'static Requirement,
}

/// The entities that have one type, and those of its requirements that a load has to see to.
struct RequiringColumn {
    id: ComponentId,
    owners: BitSet,
    requirements: Vec<&'static Requirement>,
}

fn set_of<'o>(lists: impl IntoIterator<Item = &'o Owners>) -> BitSet {
    let mut set = BitSet::new();
    for position in lists.into_iter().flat_map(Owners::positions) {
        set.insert(position);
    }
    set
}

/// Format 2 does not list the entities that have had a component removed. It lists the requirements that were in
/// force, and an entity that lacks the component of such a one must have had it removed.
fn open_requirements(id: ComponentId, extras: &Extras) -> Vec<&'static Requirement> {
    let was_in_force = |requirement: &Requirement| {
        let mut recorded = extras.requires.iter();
        recorded.any(|[owner, required]| {
            is_name_of(owner, id) && is_name_of(required, requirement.id())
        })
    };
    id.requirements()
        .iter()
        .filter(|requirement| !was_in_force(requirement))
        .collect()
}

/// For each type that the sections require, at any distance, the entities that have had it removed.
fn removed_sets(
    sections: &[TypedSection<'_, '_>],
    extras: &Extras,
) -> HashMap<ComponentId, BitSet> {
    let mut direct = sections
        .iter()
        .flat_map(|section| section.id().requirements());
    let mut sets = HashMap::new();
    for id in Requirement::missing(&mut direct, &|_| false)
        .into_iter()
        .map(Requirement::id)
    {
        let lists = extras
            .removed
            .iter()
            .filter(|(name, _)| is_name_of(name, id));
        sets.insert(id, set_of(lists.map(|(_, owners)| owners)));
    }
    sets
}

pub(super) fn missing(sections: &[TypedSection<'_, '_>], extras: &Extras) -> Vec<MissingComponent> {
    if sections
        .iter()
        .all(|section| section.id().requirements().is_empty())
    {
        return Vec::new();
    }
    let mut columns = Vec::new();
    for section in sections {
        if let Role::Components(owners) = section.role() {
            columns.push(RequiringColumn {
                id: section.id(),
                owners: set_of([owners]),
                requirements: open_requirements(section.id(), extras),
            });
        }
    }
    let removed = removed_sets(sections, extras);
    let owners: HashMap<_, _> = columns
        .iter()
        .map(|column| (column.id, &column.owners))
        .collect();
    // The entities of one word of a set that need not be given a type.
    let settled = |id: ComponentId, word: usize| {
        let have = owners.get(&id).map_or(0, |owners| owners.word(word));
        have | removed.get(&id).map_or(0, |removed| removed.word(word))
    };

    let mut needy = BitSet::new();
    for column in &columns {
        for requirement in &column.requirements {
            for (word, bits) in column.owners.words() {
                needy.insert_bits(word, bits & !settled(requirement.id(), word));
            }
        }
    }
    let mut missing = Vec::new();
    for position in needy.iter() {
        let (word, bit) = locate(position);
        let held = columns
            .iter()
            .filter(|column| column.owners.contains(position));
        let mut direct = held.flat_map(|column| column.requirements.iter().copied());
        for requirement in Requirement::missing(&mut direct, &|id| settled(id, word) & bit != 0) {
            missing.push(MissingComponent {
                position,
                requirement,
            });
        }
    }
    missing
}

/// Makes the values, and checks their keys against each other, those that were `read`, and the `neighbours`.
pub(super) fn make(
    missing: &[MissingComponent],
    handles: &[Entity],
    read: &[(&TypedSection<'_, '_>, &dyn Decoded)],
    neighbours: Option<&World>,
) -> Result<Vec<(Entity, Boxed)>, Error> {
    let made: Vec<_> = missing
        .iter()
        .map(|missing| {
            (
                handles[missing.position],
                Boxed::required(missing.requirement),
            )
        })
        .collect();
    let mut checked = HashSet::new();
    for (_, value) in &made {
        let id = value.id();
        if let Some(world) = neighbours {
            world.cell().check_value(None, id, value.value())?;
        }
        let Some(first_repeat) = id.info().vtable.first_repeat else {
            continue;
        };
        if !checked.insert(id) {
            continue;
        }
        let of_type = made.iter().filter(|(_, other)| other.id() == id);
        let mut values: Vec<&AnyValue> = of_type.map(|(_, other)| other.value()).collect();
        for (section, saved) in read {
            if section.id() == id && matches!(section.role(), Role::Components(_)) {
                values.extend(saved.values());
            }
        }
        if first_repeat(&values).is_some() {
            let message = format!(
                "`{id}` is unique, but the value that `requires` gives an entity has another's \
                 key; give each entity its own"
            );
            return Err(Error::new(ErrorKind::Duplicate, message));
        }
    }
    Ok(made)
}
