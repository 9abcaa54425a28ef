//! The methods that make and cut links, on the world and as commands.

use std::any::TypeId;

use super::graph::SOURCE;
use super::{ChildOf, LinkStore, Links, Outgoing, Relation, tag_sync};
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::Error;
use crate::pipeline::PipelineBuilder;
use crate::util::panics::DeferredPanic;
use crate::world::{Commands, LinkChange, LoopCommands, World, log_if_dead};

impl World {
    /// Links `source` to `target`, and returns the data of the link that this replaces: the one
    /// between the two, or unless the relation is many-to-many, any other from `source`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Relation)] #[relation(many_to_many)] struct Owes(u32);
    /// # let mut world = World::new();
    /// let [knight, smith] = [0, 1].map(|x| world.spawn(Position(x)));
    /// world.link(knight, Owes(40), smith)?;
    /// assert_eq!(world.link(knight, Owes(50), smith)?.unwrap().0, 40);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If either entity is not alive, or a hierarchy would get a cycle. Nothing changes then.
    #[doc(alias = "add_child", alias = "set_parent")]
    pub fn link<R: Relation>(
        &mut self,
        source: Entity,
        relation: R,
        target: Entity,
    ) -> Result<Option<R>, Error> {
        if TypeId::of::<R>() != TypeId::of::<ChildOf>() || !self.may_change_sleep(source, target) {
            return self.link_as_is(source, relation, target);
        }
        let mut relation = Some(relation);
        let mut outcome = Ok(None);
        self.change_parent(source, &mut |world| {
            let relation = relation.take().expect("the link is made once");
            outcome = world.link_as_is(source, relation, target);
        });
        outcome
    }

    /// As [`link`](Self::link), but a child neither sleeps nor wakes with its new parent.
    pub(crate) fn link_as_is<R: Relation>(
        &mut self,
        source: Entity,
        relation: R,
        target: Entity,
    ) -> Result<Option<R>, Error> {
        let ends = [source, target];
        if let Some(dead) = ends.into_iter().find(|&end| !self.is_alive(end)) {
            let consequence = format!("it cannot be linked by `{}`", R::meta().declared_name());
            return Err(self.store.entities.not_alive(dead, &consequence));
        }
        self.register_relation::<R>()?;
        // Pending repairs come first, as links that they will cut could seem to close a cycle.
        let mut panics = DeferredPanic::default();
        self.apply_repairs(&mut panics);
        panics.resume();
        let replaced = self.links_mut().link(ends, relation)?;
        let old_target = replaced.as_ref().map(|(target, _)| *target);
        if old_target != Some(target) {
            if let Some(old_target) = old_target {
                tag_sync::announce::<R>(self, [source, old_target], LinkChange::Cut);
            }
            tag_sync::announce::<R>(self, ends, LinkChange::Made);
        }
        tag_sync::tag::<R>(self, ends, old_target);
        Ok(replaced.map(|(_, data)| data))
    }

    /// Cuts the link from `source` to `target`, and returns its data if there was one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Relation)] #[relation(many_to_many)] struct Owes(u32);
    /// # let mut world = World::new();
    /// let [knight, smith] = [0, 1].map(|x| world.spawn(Position(x)));
    /// world.link(knight, Owes(40), smith)?;
    /// assert_eq!(world.unlink::<Owes>(knight, smith).unwrap().0, 40);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn unlink<R: Relation>(&mut self, source: Entity, target: Entity) -> Option<R> {
        let link = self.links::<R>().graph.find([source, target])?;
        let data = self.links_mut().cut(link);
        tag_sync::announce::<R>(self, [source, target], LinkChange::Cut);
        tag_sync::untag::<R>(self, &[source, target]);
        data
    }

    /// Cuts every link from `source`, and says how many there were.
    pub fn unlink_all<R: Relation>(&mut self, source: Entity) -> usize {
        let count = self.links::<R>().graph.count(source, SOURCE);
        // Removing the tag cuts the links.
        self.remove::<Outgoing<R>>(source);
        count
    }

    /// The links of a relation.
    pub fn links<R: Relation>(&self) -> &Links<R> {
        LinkStore::links(self.store.internals.get())
    }

    /// The links of a relation, to change their data or their order.
    pub fn links_mut<R: Relation>(&mut self) -> &mut Links<R> {
        let internals = &mut self.store.internals;
        let store = internals.get_or_insert_with(|| LinkStore(Links::new()));
        &mut store.0
    }

    /// As [`register`](Self::register), for a relation.
    ///
    /// # Errors
    /// If two types share a `#[meta(id)]`.
    pub fn register_relation<R: Relation>(&mut self) -> Result<(), Error> {
        self.register_id(ComponentId::of::<LinkStore<R>>())
    }
}

impl PipelineBuilder {
    /// As [`register`](Self::register), for a relation.
    pub fn register_relation<R: Relation>(self) -> Self {
        self.registering(Box::new(World::register_relation::<R>))
    }
}

impl Commands<'_> {
    /// Queues [`World::link`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(3));
    /// world.run_once(move |mut commands: Commands| {
    ///     let hat = commands.spawn(Position(1));
    ///     commands.link(hat, ChildOf, orc);
    /// })?;
    /// assert_eq!(world.links::<ChildOf>().children(orc).count(), 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn link<R: Relation>(&mut self, source: Entity, relation: R, target: Entity) {
        self.push(move |world, reserved| {
            let ends = [source, target].map(|end| reserved.resolve(end, world));
            if let [Some(source), Some(target)] = ends {
                let outcome = world.link(source, relation, target);
                world.report_command("link", outcome.map(drop));
            }
        });
    }

    /// Queues [`World::unlink`].
    pub fn unlink<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.push(move |world, reserved| {
            let ends = [source, target].map(|end| reserved.resolve(end, world));
            if let [Some(source), Some(target)] = ends
                && world.unlink::<R>(source, target).is_none()
            {
                log_if_dead("unlink", source, world);
            }
        });
    }

    /// Queues [`World::unlink_all`].
    pub fn unlink_all<R: Relation>(&mut self, source: Entity) {
        self.push_for(source, |world, source| {
            if world.unlink_all::<R>(source) == 0 {
                log_if_dead("unlink_all", source, world);
            }
        });
    }
}

impl LoopCommands<'_> {
    /// As [`Commands::link`].
    pub fn link<R: Relation>(&mut self, source: Entity, relation: R, target: Entity) {
        self.queue(move |commands| commands.link(source, relation, target));
    }

    /// As [`Commands::unlink`].
    pub fn unlink<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.queue(move |commands| commands.unlink::<R>(source, target));
    }

    /// As [`Commands::unlink_all`].
    pub fn unlink_all<R: Relation>(&mut self, source: Entity) {
        self.queue(move |commands| commands.unlink_all::<R>(source));
    }
}
