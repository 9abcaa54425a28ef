//! The tree that is copied or moved.

use std::collections::HashMap;

use crate::component::{AnyValue, BundleLayout, ComponentId, ComponentIds};
use crate::entity::Entity;
use crate::error::Error;
use crate::relation::{ChildOf, LinkStore, RelationVTable};
use crate::world::World;

/// Some entities, of which the first is the root, with the components that go to their copies.
pub(super) struct SourceTree {
    /// The entities, depth first.
    pub entities: Vec<Entity>,
    /// The position of each entity in `entities`.
    positions: HashMap<Entity, u32>,
    /// The components, for each of `entities`.
    pub layouts: Vec<BundleLayout>,
}

/// A link from an entity of a tree.
pub(super) struct SourceLink<'w> {
    pub relation: ComponentId,
    /// The source and the target.
    pub ends: [Entity; 2],
    pub data: &'w AnyValue,
}

type ListComponents = fn(&World, Entity) -> ComponentIds;

impl SourceTree {
    /// An entity and its descendants.
    pub fn new(world: &World, root: Entity, components: ListComponents) -> Result<Self, Error> {
        world.store.entities.check_alive(root)?;
        Ok(Self::of(world, world.tree_of(root), components))
    }

    /// The entities must be alive.
    pub fn of(world: &World, entities: Vec<Entity>, components: ListComponents) -> Self {
        let layout = |&entity| world.layout_like(entity, &components(world, entity));
        Self {
            layouts: entities.iter().map(layout).collect(),
            positions: entities.iter().copied().zip(0..).collect(),
            entities,
        }
    }

    pub fn position(&self, entity: Entity) -> Option<u32> {
        self.positions.get(&entity).copied()
    }

    pub fn contains(&self, entity: Entity) -> bool {
        self.positions.contains_key(&entity)
    }

    /// The types of all the components. One may come many times.
    pub fn ids(&self) -> impl Iterator<Item = ComponentId> {
        let layouts = self.layouts.iter();
        layouts.flat_map(|layout| layout.ids.iter().copied())
    }

    /// One value of the entity at position `at`.
    pub fn value<'w>(&self, world: &'w World, at: usize, id: ComponentId) -> &'w AnyValue {
        let value = world.store.value(id, self.entities[at]);
        value.expect("it is in the entity's layout")
    }

    /// The links between two entities of the tree.
    pub fn inner_links<'w>(&self, world: &'w World) -> Vec<SourceLink<'w>> {
        self.links_to(world, &|_, target| self.contains(target))
    }

    /// The links from the tree's entities, wherever they lead, except the one to the root's parent.
    pub fn links<'w>(&self, world: &'w World) -> Vec<SourceLink<'w>> {
        let child_of = ComponentId::of::<LinkStore<ChildOf>>();
        self.links_to(world, &|relation, target| {
            relation != child_of || self.contains(target)
        })
    }

    fn links_to<'w>(
        &self,
        world: &'w World,
        is_wanted: &dyn Fn(ComponentId, Entity) -> bool,
    ) -> Vec<SourceLink<'w>> {
        let mut found = Vec::new();
        for relation in world.store.internals.ids() {
            let Some(vtable) = RelationVTable::find(relation) else {
                continue;
            };
            let includes = |target| is_wanted(relation, target);
            let links = (vtable.links)(world, Some((&self.entities, &includes)));
            found.extend(links.into_iter().map(|(ends, data)| SourceLink {
                relation,
                ends,
                data,
            }));
        }
        found
    }
}
