//! What code can do with a relation whose type it knows only at run time.

use super::archive::{RelationArchive, new_archive};
#[cfg(feature = "serde")]
use super::graph::LinkGraph;
#[cfg(feature = "serde")]
use super::loading::{LinkFault, first_fault};
use super::{LinkStore, Relation, loading, tag_sync, target};
use crate::component::access::Direct;
use crate::component::probe::Probe;
use crate::component::{AnyValue, ComponentId, Descriptor, built_in_component};
use crate::entity::Entity;
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;
use crate::world::{Footprint, World};

/// The source and target of a link, and its data.
pub(crate) type ErasedLink<'w> = ([Entity; 2], &'w AnyValue);

/// The data of a link that has been cut or replaced, if there was one.
#[cfg(feature = "serde")]
type ReplacedData = Option<Box<AnyValue>>;

#[cfg(feature = "serde")]
type MakeLink =
    fn(&mut World, [Entity; 2], Box<AnyValue>) -> Result<ReplacedData, crate::error::Error>;

/// Some entities, and a quick test for whether an entity is one of them.
pub(crate) type Among<'a> = (&'a [Entity], &'a dyn Fn(Entity) -> bool);

/// The functions and properties of one relation. It is attached to the id of the relation's [`LinkStore`].
pub(crate) struct RelationVTable {
    /// Lists all links, or those among some entities, in the order of [`Links::iter`](super::Links::iter).
    pub links: for<'w> fn(&'w World, Option<Among<'_>>) -> Vec<ErasedLink<'w>>,
    /// Links two living entities without telling any observer. The relation must be registered.
    pub put: fn(&mut World, [Entity; 2], Box<AnyValue>),
    /// Cuts a link without touching the tags, and returns its data. The caller is about to despawn both ends.
    pub take: fn(&mut World, [Entity; 2]) -> Option<Box<AnyValue>>,
    /// Whether the world has no link of this relation.
    pub(super) is_empty: fn(&World) -> bool,
    /// The ids of the relation's `Outgoing` and `Incoming` tags.
    pub tags: fn() -> [ComponentId; 2],
    /// See [`tag_sync::prune`].
    pub(super) prune: fn(&mut World, &[Entity], &mut DeferredPanic),
    /// Shrinks the store if most of its room is left over from links that have been cut.
    pub(super) trim: fn(&mut World),
    /// Only the derive can tell whether the data is `Clone` or `Copy`, so its probes set these two fields.
    cloning: Option<LinkCloning>,
    /// Such data cannot change unless its page is marked as written.
    pub is_copy: bool,

    #[cfg(feature = "serde")]
    pub is_many_to_many: bool,
    /// See [`first_fault`].
    #[cfg(feature = "serde")]
    pub first_fault: fn(&[[u32; 2]]) -> Option<LinkFault>,
    #[cfg(feature = "serde")]
    pub graph: fn(&World) -> &LinkGraph,
    /// The data of the link at a position in the graph, unless that position is vacant.
    #[cfg(feature = "serde")]
    pub data: fn(&World, usize) -> Option<&AnyValue>,
    /// See [`World::link`].
    #[cfg(feature = "serde")]
    pub link: MakeLink,
    /// See [`World::unlink`].
    #[cfg(feature = "serde")]
    pub unlink: fn(&mut World, [Entity; 2]) -> ReplacedData,

    #[cfg(feature = "inspector")]
    pub despawns_sources: bool,
}

/// The part of a [`RelationVTable`] that needs the data to be `Clone`.
struct LinkCloning {
    clone_data: fn(&AnyValue) -> Option<Box<AnyValue>>,
    new_archive: fn(is_copy: bool) -> Box<dyn RelationArchive>,
}

impl RelationVTable {
    fn of<R: Relation>() -> Self {
        Self {
            links: list_links::<R>,
            put: |world, ends, data| {
                let data = data.downcast().expect("it is the relation's");
                loading::put_back::<R>(world, ends, *data);
            },
            take: |world, ends| {
                let link = world.links::<R>().graph.find(ends)?;
                Some(Box::new(world.links_mut::<R>().cut(link)?))
            },
            is_empty: |world| world.links::<R>().is_empty(),
            tags: tag_sync::tags::<R>,
            prune: tag_sync::prune::<R>,
            trim: |world| {
                if world.links::<R>().graph.is_mostly_vacant() {
                    world.links_mut::<R>().shrink_to_fit();
                }
            },
            cloning: None,
            is_copy: false,
            #[cfg(feature = "serde")]
            is_many_to_many: R::IS_MANY_TO_MANY,
            #[cfg(feature = "serde")]
            first_fault: first_fault::<R>,
            #[cfg(feature = "serde")]
            graph: |world| &world.links::<R>().graph,
            #[cfg(feature = "serde")]
            data: |world, link| Some(world.links::<R>().data[link].as_ref()?),
            #[cfg(feature = "serde")]
            link: |world, [source, target], data| {
                let data = data.downcast::<R>().expect("it is the relation's");
                let replaced = world.link(source, *data, target)?;
                Ok(replaced.map(|data| Box::new(data) as Box<AnyValue>))
            },
            #[cfg(feature = "serde")]
            unlink: |world, [source, target]| Some(Box::new(world.unlink::<R>(source, target)?)),
            #[cfg(feature = "inspector")]
            despawns_sources: R::DESPAWNS_SOURCES,
        }
    }

    /// The table of a relation. Returns `None` unless the id is that of a relation's store.
    pub fn find(id: ComponentId) -> Option<&'static Self> {
        id.info().vtable.attachments().next()
    }

    /// Clones the data of a link. Returns `None` if the relation is not `Clone`.
    pub fn clone_data(id: ComponentId, data: &AnyValue) -> Option<Box<AnyValue>> {
        let cloning = Self::find(id)?.cloning.as_ref()?;
        (cloning.clone_data)(data)
    }

    /// An empty archive for snapshots. Returns `None` if the relation is not `Clone`.
    pub(super) fn new_archive(&self) -> Option<Box<dyn RelationArchive>> {
        let cloning = self.cloning.as_ref()?;
        Some((cloning.new_archive)(self.is_copy))
    }
}

fn list_links<'w, R: Relation>(world: &'w World, among: Option<Among<'_>>) -> Vec<ErasedLink<'w>> {
    let links = world.links::<R>();
    let ids = match among {
        Some((entities, includes)) => links.graph.among(entities, includes),
        None => links.graph.in_order(),
    };
    links
        .with_data(ids)
        .map(|(source, data, target)| ([source, target], data as &AnyValue))
        .collect()
}

/// Whether the id is that of a relation's store, and the world has such a link.
#[cfg(feature = "serde")]
pub(crate) fn has_links(world: &World, id: ComponentId) -> bool {
    RelationVTable::find(id).is_some_and(|relation| !(relation.is_empty)(world))
}

/// Whether the id is that of a relation's store, and the world has no such link.
pub(crate) fn has_no_links(world: &World, id: ComponentId) -> bool {
    RelationVTable::find(id).is_some_and(|relation| (relation.is_empty)(world))
}

built_in_component!(LinkStore<R: Relation>, Direct, |descriptor| {
    describe_store(descriptor);
});

fn describe_store<R: Relation>(descriptor: &mut Descriptor<LinkStore<R>>) {
    descriptor.vtable.is_internal = true;
    descriptor.on_first_use(tag_sync::install::<R>);
    descriptor.attach(RelationVTable::of::<R>());
    // `world` and `mask` read these two, and cannot name a `RelationVTable`, as relations are built on them.
    descriptor.attach(Footprint {
        bytes: |world| world.links::<R>().bytes(),
        shrink: |world| world.links_mut::<R>().shrink_to_fit(),
    });
    descriptor.attach(target::finder::<R>());
    R::describe(descriptor);
}

impl<R: Relation> Descriptor<LinkStore<R>> {
    fn relation_vtable(&mut self) -> &mut RelationVTable {
        let attached = self.vtable.attachment_mut();
        attached.expect("it is attached before the relation describes itself")
    }
}

impl<R: Relation + Clone> Probe<'_, LinkStore<R>> {
    /// The relation is `Clone`.
    pub fn find_link_clone(self) {
        self.0.vtable.has_cloneable_links = true;
        let cloning = LinkCloning {
            clone_data: |data| Some(Box::new(data.downcast_ref::<R>()?.clone())),
            new_archive: new_archive::<R>,
        };
        let relation = self.0.relation_vtable();
        relation.cloning = Some(cloning);
        // Data without a size has nothing that could change.
        relation.is_copy |= size_of::<R>() == 0 && !std::mem::needs_drop::<R>();
    }
}

impl<R: Relation + Copy> Probe<'_, LinkStore<R>> {
    /// The relation is `Copy`.
    pub fn find_link_copy(self) {
        self.0.relation_vtable().is_copy = true;
    }
}
