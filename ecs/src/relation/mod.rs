//! Links between entities.
//!
//! A relation's links live in one store. Two tags mirror the store, so that masks can ask for links, and so that a
//! linked entity is not empty and outlives a flush. When a tag is removed, `tag_sync` cuts its links.

mod archive;
mod graph;
mod linking;
mod links;
mod loading;
mod observing;
mod param;
mod part_name;
mod sleep;
mod snapshot;
mod store;
mod tag_sync;
mod target;
mod tree;
mod vtable;

pub use links::Links;
#[cfg(feature = "serde")]
pub(crate) use loading::put_back;
pub use observing::{Link, Unlink};
pub use part_name::PartName;
#[cfg(feature = "serde")]
pub(crate) use sleep::TreeSleep;
pub(crate) use snapshot::{LinkArchive, cut_dropped_links, drop_stray_tags, trim_stores};
pub use store::{Incoming, LinkStore, Outgoing};
pub use target::{OptTarget, Target};
pub(crate) use vtable::RelationVTable;
#[cfg(feature = "serde")]
pub(crate) use vtable::{Among, has_links};

use crate::component::Descriptor;
use crate::component::probe::Probe;
use crate::meta::{Meta, built_in_meta};

/// A kind of link from a source entity to a target. Its value is the data on each link. Derive it.
///
/// By default a source has one target, and is unlinked when that is despawned. `#[relation(...)]`
/// takes `many_to_many`, `hierarchy` and `on_target_despawn = despawn`. Aspects ask for links with
/// [`Outgoing`] and [`Incoming`]. Links stay behind when a single entity is copied, but
/// [`World::clone_tree`](crate::World::clone_tree) copies those of a tree.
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
