//! What a change does to other entities and types than those that it is aimed at.

use std::collections::{BTreeSet, HashMap};

use crate::component::{ComponentId, Requirement};
use crate::entity::Entity;
use crate::relation::RelationVTable;
use crate::world::World;

/// The entities that go if some are despawned.
pub(super) struct Casualties {
    /// Those that were aimed at come first.
    pub despawned: Vec<Entity>,
    /// The entities that stay, and lose a link.
    pub unlinked: Vec<Entity>,
}

/// The other end of each of an entity's links, with its relation and whether it is the link's source.
fn link_ends(
    entity: Entity,
    relations: &[ComponentId],
    world: &World,
) -> Vec<(Entity, ComponentId, bool)> {
    let mut ends = Vec::new();
    for &id in relations {
        let sources = world.sources_by_id(entity, id).into_iter();
        ends.extend(sources.map(|source| (source, id, true)));
        let targets = world.targets_by_id(entity, id).into_iter();
        ends.extend(targets.map(|target| (target, id, false)));
    }
    ends
}

/// Follows the links that despawn their sources, and finds the entities that only their links have kept alive.
pub(super) fn casualties(aimed_at: &[Entity], world: &World) -> Casualties {
    let relations = world.relations();
    let cascades = |id| RelationVTable::find(id).is_some_and(|relation| relation.despawns_sources);
    // For each neighbour that nothing but its links keeps alive, how many of those are left.
    let mut links_left = HashMap::new();
    let life_links = |entity| {
        let mut own = world.components_of(entity).into_iter();
        let is_safe = world.rules().keeps_empty_entities || own.any(|id| !id.is_left_out());
        (!is_safe).then(|| {
            let ends = link_ends(entity, &relations, world);
            ends.iter().filter(|(_, id, _)| !id.is_left_out()).count()
        })
    };

    // A breadth-first search, in which `despawned` is also the queue.
    let mut despawned = aimed_at.to_vec();
    let mut is_doomed = BTreeSet::from_iter(aimed_at.iter().copied());
    let mut neighbours = BTreeSet::new();
    let mut next = 0;
    while let Some(&entity) = despawned.get(next) {
        next += 1;
        for (end, id, is_source) in link_ends(entity, &relations, world) {
            neighbours.insert(end);
            let mut goes = is_source && cascades(id);
            let left = links_left.entry(end).or_insert_with(|| life_links(end));
            if let Some(left) = left.as_mut().filter(|_| !id.is_left_out()) {
                *left -= 1;
                goes |= *left == 0;
            }
            if goes && is_doomed.insert(end) {
                despawned.push(end);
            }
        }
    }
    Casualties {
        despawned,
        unlinked: neighbours.difference(&is_doomed).copied().collect(),
    }
}

/// Whether the next flush would despawn an entity that has lost these components.
pub(super) fn is_emptied(entity: Entity, lost: &[ComponentId], world: &World) -> bool {
    // Unlike `components_of`, this has the tags of links, which keep an entity alive too.
    let mut keeping = world
        .entity(entity)
        .map_or_else(|_| Vec::new(), |entity| entity.components().to_vec());
    // What saves leave out keeps an entity alive only if that has nothing else.
    if keeping.iter().any(|id| !id.is_left_out()) {
        keeping.retain(|id| !id.is_left_out());
    }
    let loses_all = !keeping.is_empty() && keeping.iter().all(|id| lost.contains(id));
    loses_all && !world.rules().keeps_empty_entities
}

/// The types that a change adds, writes or removes. Their hooks may change anything else.
#[derive(Default)]
pub(super) struct Involved {
    types: BTreeSet<ComponentId>,
    /// Whether it spawns or despawns.
    has_entities: bool,
}

impl Involved {
    pub fn types(types: impl IntoIterator<Item = ComponentId>) -> Self {
        Self {
            types: types.into_iter().collect(),
            has_entities: false,
        }
    }

    /// For spawning entities that have these types.
    pub fn spawn(types: impl IntoIterator<Item = ComponentId>) -> Self {
        Self {
            has_entities: true,
            ..Self::types(types).with_required()
        }
    }

    /// For despawning or copying entities, with their components and links.
    pub fn entities(entities: &[Entity], world: &World) -> Self {
        let relations = world.relations();
        let mut types = BTreeSet::new();
        for &entity in entities {
            if let Ok(entity) = world.entity(entity) {
                types.extend(entity.components().iter().copied());
            }
            let ends = link_ends(entity, &relations, world);
            types.extend(ends.into_iter().map(|(_, id, _)| id));
        }
        Self {
            types,
            has_entities: true,
        }
    }

    /// Adds the types that come with those which it has.
    pub fn with_required(mut self) -> Self {
        let missing =
            Requirement::missing(&mut self.ids().flat_map(ComponentId::requirements), &|id| {
                self.types.contains(&id)
            });
        self.types.extend(missing.into_iter().map(Requirement::id));
        self
    }

    pub fn ids(&self) -> impl Iterator<Item = ComponentId> {
        self.types.iter().copied()
    }

    /// Whether restoring a snapshot takes the change back. It leaves the transient values of the entities that stay.
    pub fn rolls_back(&self) -> bool {
        self.has_entities || !self.ids().any(ComponentId::is_transient)
    }

    pub fn has_hooks(&self, world: &World) -> bool {
        self.ids().any(|id| world.has_hooks(Some(id))) || self.has_entities && world.has_hooks(None)
    }
}
