//! Links between entities.
//!
//! A relation's links live in one store. Two tags mirror it, so that masks can ask for links, and
//! linked entities outlive a flush. `tag_sync` makes the store follow when a tag goes.

mod erased;
mod graph;
mod links;
mod loading;
mod order;
mod param;
mod part_name;
mod snapshot;
mod store;
mod tag_sync;
mod target;
mod tree;

pub(crate) use erased::ErasedLinks;
pub use links::Links;
#[cfg(feature = "serde")]
pub(crate) use loading::{first_fault, put_back};
pub use part_name::PartName;
pub(crate) use snapshot::LinkArchive;
#[cfg(feature = "serde")]
pub(crate) use snapshot::is_copy;
#[cfg(feature = "inspector")]
pub(crate) use store::Neighbours;
#[cfg(feature = "serde")]
pub(crate) use store::has_no_links;
pub use store::{Incoming, LinkStore, Outgoing};
pub(crate) use store::{drop_stray_tags, trim_stores};
pub use target::{OptTarget, Target};

use crate::component::probe::Probe;
use crate::component::{ComponentId, Descriptor};
use crate::entity::Entity;
use crate::error::Error;
use crate::meta::Meta;
use crate::meta::built_in_meta;
use crate::pipeline::PipelineBuilder;
use crate::util::panics::DeferredPanic;
use crate::world::{Commands, World, log_if_dead, log_if_skipped};
use graph::SOURCE;

/// A kind of link from a source entity to a target. Its value is the data on each link. Derive it.
///
/// By default a source has one target, and is unlinked when that is despawned. `#[relation(...)]`
/// takes `many_to_many`, `hierarchy` and `on_target_despawn = despawn`. Aspects ask for links with
/// [`Outgoing`] and [`Incoming`]. Links stay behind when an entity is copied or moved, but [`World::clone_tree`] copies those within a tree.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Relation)]
/// #[relation(many_to_many)]
/// struct Owes(u32);
///
/// let mut world = World::new();
/// let [ann, bob, cy] = [(); 3].map(|()| world.spawn(()));
/// world.link(ann, Owes(5), cy)?;
/// world.link(bob, Owes(7), cy)?;
/// assert_eq!(world.links::<Owes>().sources(cy).map(|(_, debt)| debt.0).sum::<u32>(), 12);
///
/// world.despawn(cy);
/// assert_eq!(world.aspect::<Inc<&Outgoing<Owes>>>().count(), 0);
/// # Ok::<(), ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "not a relation",
    note = "add `#[derive(Relation)]` to `{Self}`"
)]
pub trait Relation: Meta + Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const IS_MANY_TO_MANY: bool;

    #[doc(hidden)]
    const IS_HIERARCHY: bool;

    #[doc(hidden)]
    const DESPAWNS_SOURCES: bool;

    #[doc(hidden)]
    fn describe(descriptor: &mut Descriptor<LinkStore<Self>>);
}

/// A relation with `#[relation(hierarchy)]`: its links form trees, as a cycle is refused.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a hierarchy",
    note = "put `#[relation(hierarchy)]` above `{Self}`"
)]
pub trait Hierarchy: Relation {}

/// The built-in hierarchy. Despawning a parent despawns all its descendants.
///
/// ```
/// # use ecs::prelude::*;
/// let mut world = World::new();
/// let [ship, turret, barrel] = [(); 3].map(|()| world.spawn(()));
/// world.link(turret, ChildOf, ship)?;
/// world.link(barrel, ChildOf, turret)?;
/// assert!(world.links::<ChildOf>().descendants(ship).eq([turret, barrel]));
/// assert!(world.link(ship, ChildOf, barrel).is_err());
///
/// world.despawn(ship);
/// assert!(world.is_empty());
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ChildOf;

built_in_meta!(
    ChildOf,
    id: Some("ecs.child_of"),
    description: &["Makes the source a child of the target."],
);

impl Relation for ChildOf {
    const IS_MANY_TO_MANY: bool = false;
    const IS_HIERARCHY: bool = true;
    const DESPAWNS_SOURCES: bool = true;

    fn describe(descriptor: &mut Descriptor<LinkStore<Self>>) {
        Probe(descriptor).find_link_clone();
        Probe(descriptor).find_link_copy();
        #[cfg(feature = "serde")]
        descriptor.save_first_version_of_links();
    }
}

impl Hierarchy for ChildOf {}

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
        if let Some(&dead) = [source, target].iter().find(|&&end| !self.is_alive(end)) {
            let consequence = format!("it cannot be linked by `{}`", R::meta().declared_name());
            return Err(self.store.entities.not_alive(dead, &consequence));
        }
        self.register_relation::<R>()?;
        // Pending repairs come first, as links that they will cut could seem to close a cycle.
        let mut panics = DeferredPanic::default();
        self.apply_repairs(&mut panics);
        panics.resume();
        let replaced = self.links_mut().link([source, target], relation)?;
        let old_target = replaced.as_ref().map(|(target, _)| *target);
        tag_sync::tag::<R>(self, [source, target], old_target);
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
        tag_sync::untag::<R>(self, &[source, target]);
        data
    }

    /// Cuts every link from `source`, and says how many there were.
    pub fn unlink_all<R: Relation>(&mut self, source: Entity) -> usize {
        let count = self.links::<R>().graph.count(source, SOURCE);
        self.remove::<Outgoing<R>>(source);
        count
    }

    /// The links of a relation.
    pub fn links<R: Relation>(&self) -> &Links<R> {
        LinkStore::links(self.store.internals.get())
    }

    /// The links of a relation, to change their data or their order.
    pub fn links_mut<R: Relation>(&mut self) -> &mut Links<R> {
        &mut self
            .store
            .internals
            .get_or_insert_with(|| LinkStore(Links::new()))
            .0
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
    /// Queues [`World::link`]. If that fails, it is skipped and logged.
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
            if let [Some(source), Some(target)] =
                [source, target].map(|end| reserved.resolve(end, world))
            {
                log_if_skipped("link", world.link(source, relation, target).map(drop))
            }
        });
    }

    /// Queues [`World::unlink`].
    pub fn unlink<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.push(move |world, reserved| {
            if let [Some(source), Some(target)] =
                [source, target].map(|end| reserved.resolve(end, world))
                && world.unlink::<R>(source, target).is_none()
            {
                log_if_dead("unlink", source, world)
            }
        });
    }

    /// Queues [`World::unlink_all`].
    pub fn unlink_all<R: Relation>(&mut self, source: Entity) {
        self.push_for(source, |world, source| {
            if world.unlink_all::<R>(source) == 0 {
                log_if_dead("unlink_all", source, world)
            }
        });
    }
}
