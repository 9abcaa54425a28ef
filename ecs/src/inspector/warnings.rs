//! What a person must be told before an edit that takes more than it was aimed at.

use std::collections::BTreeSet;

use serde::Serialize;

use super::names::name;
use super::types::{ValueAddress, components_of};
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::quoted_list;
use crate::pipeline::Pipeline;
use crate::relation::Neighbours;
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

/// As in "2 other entities: Clover, 7v0".
pub(super) fn others(entities: &[Entity], world: &World) -> String {
    const NAMED: usize = 5;
    let names = Vec::from_iter(
        entities
            .iter()
            .take(NAMED)
            .map(|&entity| name(entity, world).unwrap_or_else(|| entity.to_string())),
    );
    let (noun, more) = (
        if entities.len() == 1 {
            "entity"
        } else {
            "entities"
        },
        if entities.len() > NAMED { ", …" } else { "" },
    );
    format!(
        "{} other {noun}: {}{more}",
        entities.len(),
        names.join(", ")
    )
}

/// The entity, and then all that its links would have despawned with it.
fn cascade(root: Entity, world: &World) -> Vec<Entity> {
    let relations = world
        .store
        .internals
        .ids()
        .into_iter()
        .flat_map(|id| id.info().vtable.attachments::<Neighbours>());
    let relations = Vec::from_iter(relations.filter(|relation| relation.despawns_sources));
    let (mut doomed, mut seen, mut done) = (vec![root], BTreeSet::from([root]), 0);
    while let Some(&entity) = doomed.get(done) {
        for relation in &relations {
            let [_, (_, sources)] = (relation.list)(world, entity, usize::MAX);
            doomed.extend(sources.into_iter().filter(|&source| seen.insert(source)));
        }
        done += 1;
    }
    doomed
}

fn of_hooks(ids: impl Iterator<Item = ComponentId>, world: &World) -> Option<Warning> {
    let hooked = Vec::from_iter(
        ids.filter(|&id| world.has_hooks(id))
            .map(|id| id.meta().name()),
    );
    (!hooked.is_empty()).then(|| {
        Warning::new(
            "hooks",
            format!(
                "The game has hooks on {}, which may change more.",
                quoted_list(hooked)
            ),
        )
    })
}

pub(super) fn of_despawn(entity: Entity, world: &World) -> Vec<Warning> {
    let doomed = cascade(entity, world);
    let types = BTreeSet::from_iter(
        doomed
            .iter()
            .flat_map(|&entity| components_of(entity, world)),
    );
    let transient = Vec::from_iter(
        types
            .iter()
            .filter(|id| id.is_transient())
            .map(|id| id.meta().name()),
    );
    let warnings = [
        (doomed.len() > 1).then(|| {
            Warning::new(
                "cascade",
                format!("This also despawns {}.", others(&doomed[1..], world)),
            )
        }),
        of_hooks(types.iter().copied(), world),
        (!transient.is_empty()).then(|| {
            Warning::new(
                "transient",
                format!(
                    "Undo will not bring back what is transient: {}.",
                    quoted_list(transient)
                ),
            )
        }),
    ];
    warnings.into_iter().flatten().collect()
}

/// Whether the entity would be left empty, and so be despawned by the next flush.
pub(super) fn is_last_component(entity: Entity, world: &World) -> bool {
    world.store.components_of(entity).len() == 1 && !world.keeps_empty_entities()
}

pub(super) fn of_removal(place: ValueAddress, pipeline: &Pipeline, world: &World) -> Vec<Warning> {
    let Some(entity) = place.entity else {
        let users = pipeline.users_of_resource(place.id);
        let text = format!(
            "{} is used by {}. A system that needs it will fail, which may end the game. So the game will be paused.",
            quoted_list([place.name()]),
            quoted_list(&users)
        );
        return Vec::from_iter((!users.is_empty()).then(|| Warning::new("needed", text)));
    };
    let requires = |id: &ComponentId| {
        id.requirements()
            .iter()
            .any(|required| required.id() == place.id)
    };
    let requiring = Vec::from_iter(
        components_of(entity, world)
            .filter(requires)
            .map(|id| id.meta().name()),
    );
    let warnings = [
        is_last_component(entity, world).then(|| {
            Warning::new(
                "empty",
                "This is the entity's last component, so the entity will be despawned.".to_owned(),
            )
        }),
        (!requiring.is_empty()).then(|| {
            Warning::new(
                "required",
                format!("It is required by {}.", quoted_list(requiring)),
            )
        }),
        of_hooks([place.id].into_iter(), world),
    ];
    warnings.into_iter().flatten().collect()
}
