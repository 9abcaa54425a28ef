//! What a person must be told before an edit that takes more than it was aimed at.

use std::collections::BTreeSet;

use serde::Serialize;

use super::names::name;
use super::types::{ValueAddress, components_of};
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::quoted_list;
use crate::pipeline::Pipeline;
use crate::relation::RelationVTable;
use crate::world::World;

#[derive(Serialize)]
pub(super) struct Warning {
    /// The page sends this back when the person has agreed.
    pub kind: String,
    text: String,
}

impl Warning {
    pub fn new(kind: &str, text: String) -> Self {
        Self {
            kind: kind.to_owned(),
            text,
        }
    }
}

/// Counts the entities and names the first few, as in "2 other entities: Clover, 7v0".
pub(super) fn others(entities: &[Entity], world: &World) -> String {
    const MOST_NAMED: usize = 5;
    let count = entities.len();
    let noun = if count == 1 { "entity" } else { "entities" };
    let mut names: Vec<_> = entities
        .iter()
        .take(MOST_NAMED)
        .map(|&entity| name(entity, world).unwrap_or_else(|| entity.to_string()))
        .collect();
    if count > MOST_NAMED {
        names.push("…".to_owned());
    }
    format!("{count} other {noun}: {}", names.join(", "))
}

/// The entity, and then all that its links would have despawned with it.
fn cascade(root: Entity, world: &World) -> Vec<Entity> {
    let mut relations = world.relations();
    relations
        .retain(|&id| RelationVTable::find(id).is_some_and(|relation| relation.despawns_sources));
    // A breadth-first search, in which `doomed` is also the queue.
    let mut doomed = vec![root];
    let mut seen = BTreeSet::from([root]);
    let mut next = 0;
    while let Some(&entity) = doomed.get(next) {
        next += 1;
        for &relation in &relations {
            for source in world.sources_by_id(entity, relation) {
                if seen.insert(source) {
                    doomed.push(source);
                }
            }
        }
    }
    doomed
}

/// The quoted names of the types, or `None` if there are none.
fn type_names(ids: impl Iterator<Item = ComponentId>) -> Option<String> {
    let names: Vec<_> = ids.map(|id| id.meta().name()).collect();
    (!names.is_empty()).then(|| quoted_list(names))
}

fn of_hooks(ids: impl IntoIterator<Item = ComponentId>, world: &World) -> Option<Warning> {
    let hooked = type_names(ids.into_iter().filter(|&id| world.has_hooks(id)))?;
    let text = format!("The game has hooks on {hooked}, which may change more.");
    Some(Warning::new("hooks", text))
}

pub(super) fn of_despawn(entity: Entity, world: &World) -> Vec<Warning> {
    let doomed = cascade(entity, world);
    let types: BTreeSet<_> = doomed
        .iter()
        .flat_map(|&entity| components_of(entity, world))
        .collect();

    let mut warnings = Vec::new();
    if doomed.len() > 1 {
        let text = format!("This also despawns {}.", others(&doomed[1..], world));
        warnings.push(Warning::new("cascade", text));
    }
    if let Some(warning) = of_hooks(types.iter().copied(), world) {
        warnings.push(warning);
    }
    if let Some(transient) = type_names(types.into_iter().filter(|id| id.is_transient())) {
        let text = format!("Undo will not bring back what is transient: {transient}.");
        warnings.push(Warning::new("transient", text));
    }
    warnings
}

/// For a value that is not known to come back whole from its tree.
pub(super) fn of_skipped_fields(id: ComponentId) -> Warning {
    // Without `Debug`, it cannot be told whether a struct inside the type has such fields.
    let has = if id.is_debug() { "has" } else { "may have" };
    let text = format!(
        "`{}` {has} fields that serde skips. An edit resets those to their defaults.",
        id.meta().name()
    );
    Warning::new(&format!("skips {}", id.index()), text)
}

/// Whether the entity would be left empty, and so be despawned by the next flush.
pub(super) fn is_last_component(entity: Entity, world: &World) -> bool {
    // The tags of its links keep an entity alive too, and `components_of` leaves those out.
    let has_one = world
        .entity(entity)
        .is_ok_and(|entity| entity.components().len() == 1);
    has_one && !world.rules().keeps_empty_entities
}

pub(super) fn of_removal(
    address: ValueAddress,
    pipeline: &Pipeline,
    world: &World,
) -> Vec<Warning> {
    match address.entity {
        Some(entity) => of_component_removal(entity, address.id, world),
        None => of_resource_removal(address.id, pipeline),
    }
}

fn of_component_removal(entity: Entity, id: ComponentId, world: &World) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if is_last_component(entity, world) {
        let text = "This is the entity's last component, so the entity will be despawned.";
        warnings.push(Warning::new("empty", text.to_owned()));
    }
    let requires_it = |other: &ComponentId| {
        other
            .requirements()
            .iter()
            .any(|required| required.id() == id)
    };
    if let Some(requiring) = type_names(components_of(entity, world).filter(requires_it)) {
        let text = format!("It is required by {requiring}.");
        warnings.push(Warning::new("required", text));
    }
    if let Some(warning) = of_hooks([id], world) {
        warnings.push(warning);
    }
    warnings
}

fn of_resource_removal(id: ComponentId, pipeline: &Pipeline) -> Vec<Warning> {
    let users = pipeline.users_of_resource(id);
    if users.is_empty() {
        return Vec::new();
    }
    let text = format!(
        "{} is used by {}. A system that needs it will fail, which may end the game. So the game \
         will be paused.",
        quoted_list([id.meta().name()]),
        quoted_list(&users)
    );
    vec![Warning::new("needed", text)]
}
