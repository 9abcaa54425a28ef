//! Moving an entity with its descendants to another world.

use super::handles::{Crossing, check_all_reached};
use super::instance::{DraftLink, finish};
use super::source::SourceTree;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::Error;
use crate::relation::RelationVTable;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::{Draft, LinkChange, World};

/// A move that has passed every check. Its entities are in the other world's draft, and have no components yet.
struct Departure {
    tree: SourceTree,
    /// The relation and the ends of each link within the tree.
    links: Vec<(ComponentId, [Entity; 2])>,
    crossing: Crossing,
}

impl World {
    /// Moves the entity and its descendants to another world, and returns its handle there. It needs no `Clone`.
    ///
    /// The links within the tree go along, and all others are cut. Handles into the tree follow it, and all others are
    /// dead in the new world. `on_remove` hooks run in this world and `on_add` hooks in the other, but no `on_despawn`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # #[derive(TagComponent)] struct Sword;
    /// let (mut town, mut dungeon) = (World::new(), World::new());
    /// let hero = town.spawn(Health(8));
    /// town.spawn_child(hero, Sword)?;
    /// let hero = town.move_entity_to(hero, &mut dungeon)?;
    /// assert!(town.is_empty() && dungeon.links::<ChildOf>().children(hero).count() == 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is not alive, a value holds a handle that cannot be changed, or the other world cannot
    /// [spawn](Self::try_spawn) the entities. Nothing changes then.
    pub fn move_entity_to(&mut self, entity: Entity, other: &mut World) -> Result<Entity, Error> {
        // A system may have removed a link's tag through its pool, which cuts the link. Apply such cuts before moving.
        self.settle_repairs();

        // Whatever can fail comes first, so that no entity is ever lost.
        let mut draft = Draft::new(other, None);
        let mut departure = None;
        draft.fill(|draft| {
            departure = Some(Departure::prepare(self, entity, draft)?);
            Ok(())
        })?;
        let mut departure = departure.expect("the draft has been filled");

        let mut panics = DeferredPanic::default();
        let links = departure.move_links(self, &draft.entities, &mut panics);
        departure.move_components(self, &mut draft, &mut panics);
        let root = draft.entities[0];
        panics.catch(|| finish(&mut draft, links));
        panics.catch(|| other.wake_if_parentless(root));
        self.end_change(panics);
        Ok(root)
    }
}

impl Departure {
    fn prepare(world: &World, root: Entity, draft: &mut Draft<'_>) -> Result<Self, Error> {
        let tree = SourceTree::new(world, root, World::own_components)?;
        let mut links = Vec::new();
        for link in tree.inner_links(world) {
            draft.world.register_id(link.relation)?;
            check_all_reached(link.relation, link.data)?;
            links.push((link.relation, link.ends));
        }
        for layout in &tree.layouts {
            draft.spawn(layout.kind)?;
        }
        let old_handles = tree.entities.iter().copied();
        let mut crossing = Crossing::new(old_handles.zip(draft.entities.iter().copied()));
        for (at, layout) in tree.layouts.iter().enumerate() {
            for &id in &layout.ids {
                let value = tree.value(world, at, id);
                draft.world.register_id(id)?;
                draft.world.store.check_conforms(id, value)?;
                check_all_reached(id, value)?;
                // A unique key may hold a handle, and then it is another key in the other world.
                let vtable = &id.info().vtable;
                let may_change_key = vtable.first_repeat.is_some() && vtable.map_entities.is_some();
                let clone = may_change_key.then(|| Boxed::clone_of(id, value));
                let mut arriving = clone.flatten().map(Boxed::into_value);
                if let Some(arriving) = &mut arriving {
                    crossing.map(id, &mut **arriving);
                }
                let arriving = arriving.as_deref().unwrap_or(value);
                draft.world.cell().check_value(None, id, arriving)?;
            }
        }
        Ok(Self {
            tree,
            links,
            crossing,
        })
    }

    /// Takes the tree's own links out of `world`. `handles` are those that its entities have in the other world.
    fn move_links(
        &mut self,
        world: &mut World,
        handles: &[Entity],
        panics: &mut DeferredPanic,
    ) -> Vec<DraftLink> {
        let mut moved = Vec::new();
        for &(relation, ends) in &self.links {
            let vtable = RelationVTable::find(relation).expect("it is a relation");
            let mut data = (vtable.take)(world, ends).expect("the link has been listed");
            world.notify_link(relation, ends, LinkChange::Cut, panics);
            panics.catch(|| self.crossing.map(relation, &mut *data));
            let positions = ends.map(|end| self.tree.position(end).expect("it is in the tree"));
            moved.push(DraftLink {
                relation,
                ends: positions.map(|at| handles[at as usize]),
                leads_out: false,
                data,
            });
        }
        moved
    }

    /// Ends the entities in `world`, and gives their components to those of the draft.
    fn move_components(
        &mut self,
        world: &mut World,
        draft: &mut Draft<'_>,
        panics: &mut DeferredPanic,
    ) {
        for (at, &entity) in self.tree.entities.iter().enumerate() {
            if world.observers.exist {
                let slot = world.store.entities.last_slot_of(entity);
                world.notify_leaving(slot.locate(), panics);
            }
            for value in world.dismantle(entity, panics) {
                let id = value.id();
                let mut value = value.into_value();
                panics.catch(|| {
                    self.crossing.map(id, &mut *value);
                    let put = draft.put(draft.entities[at], Boxed::from_value(id, value));
                    put.expect("the type has been registered, and the value checked");
                });
            }
        }
    }
}
