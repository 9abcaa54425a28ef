//! Copying an entity with its descendants: into the world, or into a prefab.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::instance::{DraftLink, finish};
use super::values::{Template, check_copyable, copy, map_handles};
use super::{Prefab, PrefabPart, PrefabPlan};
use crate::component::{BundleLayout, ComponentId, Value};
use crate::entity::{Entity, Kind};
use crate::error::{Error, ErrorKind};
use crate::relation::RelationVTable;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::{Commands, Draft, World};

/// An entity and its descendants, with the components that their copies get. All of those can be copied.
struct SourceTree {
    /// The entities, depth first.
    entities: Vec<Entity>,
    /// The position of each entity in `entities`.
    positions: HashMap<Entity, u32>,
    /// The components to copy, for each of `entities`.
    layouts: Vec<BundleLayout>,
}

type VisitLink<'a> = &'a mut dyn FnMut(ComponentId, [u32; 2], &Value) -> Result<(), Error>;

impl SourceTree {
    fn new(world: &World, root: Entity) -> Result<Self, Error> {
        world.store.entities.check_alive(root)?;
        let entities = world.tree_of(root);
        let layout = |&entity| BundleLayout::from_iter(world.copied_components(entity));
        let layouts: Vec<_> = entities.iter().map(layout).collect();
        check_copyable(layouts.iter().flat_map(|layout| layout.ids.iter().copied()))?;
        let positions = entities.iter().copied().zip(0..).collect();
        Ok(Self {
            positions,
            entities,
            layouts,
        })
    }

    /// One value of the entity at position `at`.
    fn value<'w>(&self, world: &'w World, at: usize, id: ComponentId) -> &'w Value {
        world
            .store
            .value(id, self.entities[at])
            .expect("it is in the entity's layout")
    }

    /// Visits each link between two entities of the tree, with the positions of those.
    fn each_link(&self, world: &World, visit: VisitLink<'_>) -> Result<(), Error> {
        for id in world.store.internals.ids() {
            let Some(relation) = RelationVTable::find(id) else {
                continue;
            };
            let includes = |entity| self.positions.contains_key(&entity);
            let links = (relation.links)(world, Some((&self.entities, &includes)));
            if !links.is_empty() {
                check_copyable(std::iter::once(id))?;
            }
            for (ends, data) in links {
                visit(id, ends.map(|end| self.positions[&end]), data)?;
            }
        }
        Ok(())
    }

    /// Copies a value for a prefab, with placeholders for the handles that point into the tree.
    fn template(&self, id: ComponentId, value: &Value) -> Result<Template, Error> {
        // The type's copy function runs for each instance, so the prefab holds an exact clone if the type has one.
        let exact = if id.is_internal() {
            None
        } else {
            Boxed::clone_of(id, value)
        };
        let mut value = exact.map_or_else(|| copy(id, value), Boxed::into_value);
        let mut targets = SmallVec::new();
        map_handles(id, &mut value, &mut |handle| {
            targets.push(*self.positions.get(&handle)?);
            Some(Entity::placeholder(targets.len() - 1))
        })?;
        Ok(Template::new(id, value, targets))
    }
}

impl Prefab {
    /// Makes a prefab of all that [`World::clone_tree`] would copy.
    ///
    /// # Errors
    /// If `root` is not alive, or a value cannot be copied.
    pub fn capture(world: &World, root: Entity) -> Result<Self, Error> {
        let tree = SourceTree::new(world, root)?;
        let mut plan = PrefabPlan::default();
        for (at, layout) in tree.layouts.iter().enumerate() {
            let template = |&id| tree.template(id, tree.value(world, at, id));
            let values = layout.ids.iter().map(template).collect::<Result<_, _>>()?;
            plan.parts.push(PrefabPart::new(values));
        }
        tree.each_link(world, &mut |id, ends, data| {
            plan.links.push((ends, tree.template(id, data)?));
            Ok(())
        })?;
        Ok(Self(Arc::new(plan)))
    }
}

impl World {
    /// Spawns a copy of an entity, its descendants and the links among them, and returns its root,
    /// which has no parent.
    ///
    /// A handle inside a value follows the copy if it points into the tree, and otherwise stays. For
    /// that the type needs `map_entities`, or the `serde` feature and serde's traits. Types with
    /// `skip_copy` are left out. Hooks are called when the whole copy is there.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// #[component(map_entities = Self::map)]
    /// struct Guards(Entity);
    ///
    /// impl Guards {
    ///     fn map(&mut self, new: &mut dyn FnMut(Entity) -> Entity) {
    ///         self.0 = new(self.0);
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let den = world.spawn(());
    /// world.spawn_child(den, Guards(den))?;
    /// let twin = world.clone_tree(den)?;
    /// let sentry = world.links::<ChildOf>().children(twin).next().unwrap();
    /// assert_eq!(world.get::<Guards>(sentry).unwrap().0, twin);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `root` is not alive, a value cannot be copied, or a unique key is taken. Nothing changes then.
    #[doc(alias = "clone_and_spawn")]
    pub fn clone_tree(&mut self, root: Entity) -> Result<Entity, Error> {
        self.clone_tree_as(root, None)
    }

    /// As [`clone_tree`](Self::clone_tree). The new root gets the `reserved` handle, if there is one.
    fn clone_tree_as(&mut self, root: Entity, reserved: Option<Entity>) -> Result<Entity, Error> {
        // A system may have removed a link's tag through its pool, which cuts the link. Apply such cuts before copying.
        let mut panics = DeferredPanic::default();
        self.apply_repairs(&mut panics);
        panics.resume();

        let tree = SourceTree::new(self, root)?;
        let mut draft = Draft::new(self, reserved);
        let mut links = Vec::new();
        draft.fill(|draft| {
            let spawned = tree.layouts.iter().map(|layout| draft.spawn(layout.kind));
            let handles = spawned.collect::<Result<Vec<_>, _>>()?;
            let copied = |id, value: &Value| {
                let mut value = copy(id, value);
                map_handles(id, &mut value, &mut |old| {
                    let position = *tree.positions.get(&old)?;
                    Some(handles[position as usize])
                })?;
                Ok::<_, Error>(value)
            };
            for (at, layout) in tree.layouts.iter().enumerate() {
                for &id in &layout.ids {
                    let value = copied(id, tree.value(draft.world, at, id))?;
                    draft.put(handles[at], Boxed::from_value(id, value))?;
                }
                draft.put_required(handles[at], &layout.required)?;
            }
            tree.each_link(draft.world, &mut |id, ends, data| {
                links.push(DraftLink {
                    relation: id,
                    ends: ends.map(|end| handles[end as usize]),
                    data: copied(id, data)?,
                });
                Ok(())
            })
        })?;
        finish(&mut draft, links);
        Ok(draft.entities[0])
    }
}

impl Commands<'_> {
    /// Queues [`World::clone_tree`], and returns the new root's handle as [`spawn`](Self::spawn) does.
    ///
    /// # Panics
    /// If the world is full.
    #[track_caller]
    pub fn clone_tree(&mut self, root: Entity) -> Entity {
        // The copy's kind is not known yet. The next flush moves it to a block of the right kind.
        self.push_spawn(Kind::default(), move |world, reserved, copy| {
            let gone = || Error::new(ErrorKind::NotAlive, "the tree to copy is gone");
            let root = reserved.resolve(root, world).ok_or_else(gone)?;
            world.clone_tree_as(root, copy)
        })
    }
}
