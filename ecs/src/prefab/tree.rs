//! Copying an entity with its descendants: into the world, or into a prefab.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::instance::finish;
use super::values::{Template, check_copyable, copy, map_handles};
use super::{Part, Plan, Prefab};
use crate::component::{BundleLayout, ComponentId, Value};
use crate::entity::{Entity, Kind};
use crate::error::{Error, ErrorKind};
use crate::relation::ErasedLinks;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::{Commands, Draft, World};

/// What a copy of a tree has. All of it can be copied.
struct Tree {
    /// Depth first.
    entities: Vec<Entity>,
    positions: HashMap<Entity, u32>,
    layouts: Vec<BundleLayout>,
}

type VisitLink<'a> = &'a mut dyn FnMut(ComponentId, [u32; 2], &Value) -> Result<(), Error>;

impl Tree {
    fn new(world: &World, root: Entity) -> Result<Self, Error> {
        world.store.entities.check_alive(root)?;
        let entities = world.tree_of(root);
        let layout = |&entity| BundleLayout::from_iter(world.copied_components(entity));
        let layouts = entities.iter().map(layout).collect::<Vec<_>>();
        check_copyable(layouts.iter().flat_map(|layout| layout.ids.iter().copied()))?;
        let mut positions = HashMap::with_capacity(entities.len());
        for (position, &entity) in entities.iter().enumerate() {
            positions.insert(entity, position as u32);
        }
        Ok(Self {
            positions,
            entities,
            layouts,
        })
    }

    fn value<'w>(&self, world: &'w World, at: usize, id: ComponentId) -> &'w Value {
        world
            .store
            .value(id, self.entities[at])
            .expect("it is in the entity's layout")
    }

    /// Shows each link between two of its entities, with their positions.
    fn each_link(&self, world: &World, visit: VisitLink<'_>) -> Result<(), Error> {
        for id in world.store.internals.ids() {
            let includes = |entity| self.positions.contains_key(&entity);
            let links = ErasedLinks::find(id).map_or(Vec::new(), |links| {
                (links.among)(world, &self.entities, &includes)
            });
            check_copyable(links.first().map(|_| id).into_iter())?;
            for (ends, data) in links {
                visit(id, ends.map(|end| self.positions[&end]), data)?;
            }
        }
        Ok(())
    }

    fn template(&self, id: ComponentId, value: &Value) -> Result<Template, Error> {
        // Each instance is a copy, so this one is exact where the type allows that.
        let exact = (!id.is_internal())
            .then(|| Boxed::clone_of(id, value))
            .flatten();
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
        let (tree, mut plan) = (Tree::new(world, root)?, Plan::default());
        for (at, layout) in tree.layouts.iter().enumerate() {
            let values = layout
                .ids
                .iter()
                .map(|&id| tree.template(id, tree.value(world, at, id)));
            plan.parts
                .push(Part::new(values.collect::<Result<_, _>>()?));
        }
        tree.each_link(world, &mut |id, ends, data| {
            tree.template(id, data)
                .map(|data| plan.links.push((ends, data)))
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

    fn clone_tree_as(&mut self, root: Entity, reserved: Option<Entity>) -> Result<Entity, Error> {
        // A pool may have taken a link's tag, and then that link is as good as cut.
        let mut panics = DeferredPanic::default();
        self.apply_repairs(&mut panics);
        panics.resume();

        let tree = Tree::new(self, root)?;
        let (mut draft, mut links) = (Draft::new(self, reserved), Vec::new());
        draft.fill(|draft| {
            let handles = Result::<Vec<_>, _>::from_iter(
                tree.layouts.iter().map(|layout| draft.spawn(layout.kind)),
            )?;
            let copied = |id, value: &Value| {
                let mut value = copy(id, value);
                map_handles(id, &mut value, &mut |old| {
                    Some(handles[*tree.positions.get(&old)? as usize])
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
                links.push((id, ends.map(|end| handles[end as usize]), copied(id, data)?));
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
        // Its components are not known yet, so the next flush moves it to its like.
        self.push_spawn(Kind::default(), move |world, reserved, copy| {
            let gone = || Error::new(ErrorKind::NotAlive, "the tree to copy is gone");
            world.clone_tree_as(reserved.resolve(root, world).ok_or_else(gone)?, copy)
        })
    }
}
