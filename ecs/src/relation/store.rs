//! The component types that stand for a relation in a world.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use super::graph::{SOURCE, TARGET};
use super::{Links, Relation};
use crate::component::access::ReplaceOnly;
use crate::component::{AnyValue, built_in_component};
use crate::meta::{Meta, MetaSpec, TypeMeta};
use crate::storage::MirrorTag;
use crate::util::per_type::PerType;
use crate::world::World;

/// Holds a relation's links in a world, under the relation's own metadata.
// Its `Component` impl is in `vtable.rs`, beside the table that it attaches.
pub struct LinkStore<R>(pub(super) Links<R>);

impl<R: Relation> LinkStore<R> {
    /// The links in a store. A world has no store until its first link is made, and gets an empty stand-in.
    #[inline]
    pub(super) fn links(store: Option<&Self>) -> &Links<R> {
        #[cold]
        fn none<R: Relation>() -> &'static Links<R> {
            static NONE: PerType<Box<AnyValue>> = PerType::new();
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

/// Registers the relation when a world first meets one of its tags.
fn register_with_tag<R: Relation>(world: &mut World) {
    // A clash of ids is reported when a link is made, so the error can be ignored here.
    let _ = world.register_relation::<R>();
}

macro_rules! link_tag {
    ($(#[$doc:meta])* $Tag:ident, $side:expr) => {
        $(#[$doc])*
        ///
        /// The world adds and removes it, and removing it cuts those links. It is tracked: `Changed` sees one of
        /// those links come, go, be written or be reordered. When the last goes, so does the tag, which `Removed` sees.
        pub struct $Tag<R>(pub(super) PhantomData<fn() -> R>);

        impl<R: Relation> Meta for $Tag<R> {
            fn meta() -> &'static TypeMeta {
                MetaSpec::HIDDEN.of::<Self>()
            }
        }

        built_in_component!($Tag<R: Relation>, ReplaceOnly<true>, |descriptor| {
            descriptor.vtable.is_internal = true;
            descriptor.persist_like::<LinkStore<R>>();
            descriptor.clone_with(|_| Self(PhantomData));
            descriptor.on_first_use(register_with_tag::<R>);
            descriptor.attach(MirrorTag {
                holder: ComponentId::of::<LinkStore<R>>,
                written: |internals| {
                    let LinkStore(links) = internals.get_mut::<LinkStore<R>>()?;
                    Some(&mut links.changed_ends[$side])
                },
            });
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
    Outgoing, SOURCE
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
    Incoming, TARGET
}
