//! Copying an entity with its descendants: into the world, or into a prefab.

use std::cell::Cell;
use std::sync::Arc;

use smallvec::SmallVec;

use super::handles::{Crossing, check_reached};
use super::instance::{DraftLink, finish};
use super::source::{SourceLink, SourceTree};
use super::values::{Template, check_copyable, copy};
use super::{Prefab, PrefabHome, PrefabPart, PrefabPlan};
use crate::component::{AnyValue, ComponentId};
use crate::entity::{Entity, Kind};
use crate::error::{Error, ErrorKind};
use crate::storage::Boxed;
use crate::world::{Commands, Draft, LoopCommands, World};

/// Turns a tree into the plan of a prefab.
struct Capture<'a> {
    world: &'a World,
    tree: &'a SourceTree,
    /// For a plan that is meant for other worlds, what ends the handles that point out of the tree.
    crossing: Option<Crossing>,
    /// Some value has a handle that points out of the tree.
    names_outsiders: Cell<bool>,
}

impl<'a> Capture<'a> {
    fn at_home(world: &'a World, tree: &'a SourceTree) -> Self {
        Self {
            world,
            tree,
            crossing: None,
            names_outsiders: Cell::new(false),
        }
    }

    fn abroad(world: &'a World, tree: &'a SourceTree) -> Self {
        // The tree's own handles stay as they are until they become placeholders.
        let own = tree.entities.iter().map(|&entity| (entity, entity));
        Self {
            crossing: Some(Crossing::new(own)),
            ..Self::at_home(world, tree)
        }
    }

    fn plan(&mut self, links: &[SourceLink<'_>]) -> Result<PrefabPlan, Error> {
        let (world, tree) = (self.world, self.tree);
        check_copyable(tree.ids().chain(links.iter().map(|link| link.relation)))?;
        let mut plan = PrefabPlan::default();
        for (at, layout) in tree.layouts.iter().enumerate() {
            let template = |&id| self.template(id, tree.value(world, at, id));
            let values = layout.ids.iter().map(template).collect::<Result<_, _>>()?;
            let layout = world.layout_like(tree.entities[at], &layout.ids);
            plan.parts.push(PrefabPart::with_layout(layout, values));
        }
        for link in links {
            let ends = link.ends.map(|end| {
                tree.position(end).unwrap_or_else(|| {
                    plan.outsiders.push(end);
                    (plan.parts.len() + plan.outsiders.len() - 1) as u32
                })
            });
            plan.links
                .push((ends, self.template(link.relation, link.data)?));
        }
        Ok(plan)
    }

    /// Copies a value, with placeholders for the handles that point into the tree.
    fn template(&mut self, id: ComponentId, value: &AnyValue) -> Result<Template, Error> {
        // The type's copy function runs for each instance, so the prefab holds an exact clone if the type has one.
        let exact = if id.is_internal() {
            None
        } else {
            Boxed::clone_of(id, value)
        };
        let mut value = exact.map_or_else(|| copy(id, value), Boxed::into_value);
        check_reached(id, &mut *value, &|handle| {
            self.position(handle).is_some() || self.crossing.is_some()
        })?;
        if let Some(crossing) = &mut self.crossing {
            crossing.map(id, &mut *value);
        }
        let mut targets = SmallVec::new();
        id.map_entities(&mut *value, &mut |handle| {
            targets.push(self.position(handle)?);
            Some(Entity::placeholder(targets.len() - 1))
        });
        Ok(Template::new(id, value, targets))
    }

    /// The position in the tree of the entity that a value names. One that has none is noted.
    fn position(&self, handle: Entity) -> Option<u32> {
        let position = self.tree.position(handle);
        if position.is_none() {
            self.names_outsiders.set(true);
        }
        position
    }
}

impl Prefab {
    /// Makes a prefab of all that [`World::clone_tree`] would copy.
    ///
    /// In any other world, its instances lack the links that lead out of the tree, and the handles that point out of
    /// it are dead.
    ///
    /// # Errors
    /// If `root` is not alive, or a value cannot be copied.
    pub fn capture(world: &World, root: Entity) -> Result<Self, Error> {
        let tree = SourceTree::new(world, root, World::copied_components)?;
        let mut capture = Capture::at_home(world, &tree);
        let mut plan = capture.plan(&tree.links(world))?;
        if capture.names_outsiders.get() || !plan.outsiders.is_empty() {
            let abroad = Capture::abroad(world, &tree).plan(&tree.inner_links(world));
            plan.home = Some(PrefabHome {
                world: world.id(),
                abroad: abroad.map(|plan| Self(Arc::new(plan))),
            });
        }
        Ok(Self(Arc::new(plan)))
    }
}

impl World {
    /// As [`clone_entity`](Self::clone_entity), into another world. There, the entity's handles to itself name the
    /// copy, and all its other handles are dead.
    ///
    /// # Errors
    /// If the entity is not alive, a component cannot be copied, or a unique key is taken.
    pub fn clone_entity_to(&self, entity: Entity, other: &mut World) -> Result<Entity, Error> {
        self.store.entities.check_alive(entity)?;
        let alone = SourceTree::of(self, vec![entity], Self::copied_components);
        let plan = Capture::abroad(self, &alone).plan(&[])?;
        other.instantiate(&Prefab(Arc::new(plan)), ())
    }

    /// Spawns a copy of an entity and its descendants, and returns its root, which has no parent.
    ///
    /// The copy has the links within the tree and those that lead out of it. A handle inside a value follows the copy
    /// if it points into the tree, and otherwise stays: see [`MapEntities`](trait@crate::MapEntities). Types with
    /// `skip_copy` are left out. Hooks are called when the whole copy is there.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Guards(Entity);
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
    /// If `root` is not alive, a value cannot be copied exactly, or a unique key is taken. Nothing changes then.
    #[doc(alias = "clone_and_spawn")]
    pub fn clone_tree(&mut self, root: Entity) -> Result<Entity, Error> {
        self.clone_tree_as(root, None)
    }

    /// As [`clone_tree`](Self::clone_tree). The new root gets the `reserved` handle, if there is one.
    fn clone_tree_as(&mut self, root: Entity, reserved: Option<Entity>) -> Result<Entity, Error> {
        // A system may have removed a link's tag through its pool, which cuts the link. Apply such cuts before copying.
        self.settle_repairs();

        let tree = SourceTree::new(self, root, Self::copied_components)?;
        check_copyable(tree.ids())?;
        let mut draft = Draft::new(self, reserved);
        let mut links = Vec::new();
        draft.fill(|draft| {
            let spawned = tree.layouts.iter().map(|layout| draft.spawn(layout.kind));
            let handles = spawned.collect::<Result<Vec<_>, _>>()?;
            let twin = |old| Some(handles[tree.position(old)? as usize]);
            let copied = |id: ComponentId, value: &AnyValue| {
                let mut value = copy(id, value);
                check_reached(id, &mut *value, &|handle| tree.contains(handle))?;
                id.map_entities(&mut *value, &mut |old| twin(old));
                Ok::<_, Error>(value)
            };
            for (at, layout) in tree.layouts.iter().enumerate() {
                for &id in &layout.ids {
                    let value = copied(id, tree.value(draft.world, at, id))?;
                    draft.put(handles[at], Boxed::from_value(id, value))?;
                }
                draft.put_required(handles[at], &layout.required)?;
            }
            let originals = tree.links(draft.world);
            check_copyable(originals.iter().map(|link| link.relation))?;
            for link in originals {
                links.push(DraftLink {
                    relation: link.relation,
                    ends: link.ends.map(|end| twin(end).unwrap_or(end)),
                    leads_out: !tree.contains(link.ends[1]),
                    data: copied(link.relation, link.data)?,
                });
            }
            Ok(())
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

impl LoopCommands<'_> {
    /// As [`Commands::clone_tree`], without the handle.
    pub fn clone_tree(&mut self, root: Entity) {
        self.queue(move |commands| _ = commands.clone_tree(root));
    }
}
