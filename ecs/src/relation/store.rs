//! The component types that stand for a relation in a world.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use smallvec::SmallVec;

#[cfg(feature = "inspector")]
use super::graph::{SOURCE, TARGET};
use super::{ErasedLinks, Links, Relation, tag_sync};
use crate::component::access::{Direct, ReplaceOnly};
use crate::component::{ComponentId, Value, built_in_component};
#[cfg(feature = "inspector")]
use crate::entity::Entity;
use crate::meta::{Meta, MetaSpec, TypeMeta};
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;
use crate::util::per_type::PerType;
use crate::world::{Footprint, World};

/// Holds a relation's links in a world, under the relation's own metadata.
pub struct LinkStore<R>(pub(super) Links<R>);

impl<R: Relation> LinkStore<R> {
    /// A world has no store until its first link is made.
    #[inline]
    pub(super) fn links(store: Option<&Self>) -> &Links<R> {
        #[cold]
        fn none<R: Relation>() -> &'static Links<R> {
            static NONE: PerType<Box<Value>> = PerType::new();
            let none = NONE.get_or_init(TypeId::of::<R>(), &|| Box::new(Links::<R>::new()));
            none.downcast_ref().expect("it is filed under its relation")
        }
        store.map_or_else(|| none(), |store| &store.0)
    }
}

impl<R: Relation> Meta for LinkStore<R> {
    fn meta() -> &'static TypeMeta {
        R::meta()
    }
}

built_in_component!(LinkStore<R: Relation>, Direct, |descriptor| {
    descriptor.vtable.is_internal = true;
    descriptor.on_first_use(tag_sync::install::<R>);
descriptor.attach(Erased { is_empty: |world| world.links::<R>().is_empty(), tags: tag_sync::tags::<R>,
        trim: |world| {
            if world.links::<R>().graph.is_mostly_vacant() {
                world.links_mut::<R>().shrink_to_fit();
            }
        },
    });
    descriptor.attach(Footprint {
        bytes: |world| world.links::<R>().bytes(),
        shrink: |world| world.links_mut::<R>().shrink_to_fit(),
    });
    #[cfg(feature = "inspector")]
    descriptor.attach(Neighbours {
        despawns_sources: R::DESPAWNS_SOURCES,
        list: |world, entity, most| {
            let links = world.links::<R>();
            [(SOURCE, TARGET), (TARGET, SOURCE)].map(|(near, far)| {
                let first = links.graph.links(entity, near).take(most);
                let ends = first.map(|link| links.graph.ends(link)[far]);
                (links.graph.count(entity, near), ends.collect::<Vec<_>>())
            })
        },
    });
    descriptor.attach(ErasedLinks::of::<R>());
descriptor.attach(super::target::finder::<R>());
    R::describe(descriptor);
});

/// What code without the relation's type can ask about it.
struct Erased {
    is_empty: fn(&World) -> bool,
    tags: fn() -> [ComponentId; 2],
    trim: fn(&mut World),
}

/// Keeps a snapshot from copying the room of links that have gone.
pub(crate) fn trim_stores(world: &mut World) {
    let ids = SmallVec::<[ComponentId; 16]>::from_iter(world.store.internals.unordered_ids());
    for id in ids {
        for Erased { trim, .. } in id.info().vtable.attachments() {
            trim(world);
        }
        // A system that only asks for a relation's links is enough to make their store.
        if !id.has_clone() && has_no_links(world, id) {
            world.store.internals.take(id);
        }
    }
}

/// A store whose `Clone` panicked is left empty, so its tags must go too. No observer is called.
pub(crate) fn drop_stray_tags(world: &mut World, panics: &mut DeferredPanic) {
    let mut stray = Vec::new();
    for pool in world.store.pools() {
        for relation in pool.id().info().vtable.attachments::<Erased>() {
            if (relation.is_empty)(world) {
                stray.extend_from_slice(&(relation.tags)());
            }
        }
    }
    for tag in stray {
        for block in world.store.table(tag).occupied().collect::<Vec<_>>() {
            world.store.discard(tag, block, !0, panics);
        }
    }
}

/// Whether the id is that of a relation's store, and the world has no such link.
pub(crate) fn has_no_links(world: &World, id: ComponentId) -> bool {
    id.info()
        .vtable
        .attachments()
        .any(|Erased { is_empty, .. }| is_empty(world))
}

#[cfg(feature = "inspector")]
pub(crate) struct Neighbours {
    /// Counts an entity's targets and its sources, and lists up to a number of each.
    pub list: fn(&World, Entity, usize) -> [Counted; 2],
    pub despawns_sources: bool,
}

#[cfg(feature = "inspector")]
type Counted = (usize, Vec<Entity>);

macro_rules! link_tag {
    ($(#[$doc:meta])* $Tag:ident) => {
        $(#[$doc])*
        ///
        /// The world adds and removes it, and removing it cuts those links. It is tracked, and counts
        /// as replaced whenever the entity gains a further link.
        pub struct $Tag<R>(pub(super) PhantomData<fn() -> R>);

        impl<R: Relation> Meta for $Tag<R> {
            fn meta() -> &'static TypeMeta {
                MetaSpec::HIDDEN.of::<Self>()
            }
        }

        built_in_component!($Tag<R: Relation>, ReplaceOnly<true>, |descriptor| {
            descriptor.vtable.is_internal = true;
            descriptor.clone_with(|_| Self(PhantomData));
            // A clash of ids is reported when a link is made.
            descriptor.on_first_use(|world| _ = world.register_relation::<R>());
        });

        impl<R: Relation> fmt::Debug for $Tag<R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(Self::meta().name())
            }
        }
    };
}

link_tag! {
    /// The component of every entity that is linked to another by `R`, as in
    /// `Exc<&Outgoing<ChildOf>>` for those without a parent.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// let ship = world.spawn(Position(0));
    /// world.spawn_child(ship, Position(1))?;
    /// assert_eq!(world.aspect::<(Inc<&Position>, Exc<&Outgoing<ChildOf>>)>().single()?, ship);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    Outgoing
}

link_tag! {
    /// The component of every entity to which another is linked by `R`, as in
    /// `Inc<&Incoming<ChildOf>>` for parents.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// let ship = world.spawn(Position(0));
    /// world.spawn_child(ship, Position(1))?;
    /// assert_eq!(world.aspect::<Inc<&Incoming<ChildOf>>>().single()?, ship);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    Incoming
}
