//! The traits that the derives for components and bundles implement.
#![allow(unsafe_code)]

use super::access::{self, Access};
use super::{ComponentId, Descriptor, StorageChoice, Value};
use crate::meta::Meta;
use crate::util::per_type::PerType;

/// Data that an entity can have, or the world itself as a resource. Derive it.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)]
/// struct Position(f32, f32);
///
/// // Rare and large, so its pages hold only the values that are present.
/// #[derive(Component)]
/// #[component(storage = Packed)]
/// struct Inventory([u32; 200]);
///
/// let mut world = World::new();
/// let chest = world.spawn((Position(0.0, 1.0), Inventory([7; 200])));
/// assert_eq!(world.get::<Inventory>(chest).unwrap().0[199], 7);
/// ```
///
/// # Safety
/// Only the derives implement this. `registry` returns the same `static` each time and cannot
/// panic, as ids are looked up while the world is half changed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to `{Self}`, or wrap it in a struct of your own that has it"
)]
pub unsafe trait Component: Meta + Send + Sync + Sized + 'static {
    /// What mutable access to a value yields.
    type Access: access::Access;

    #[doc(hidden)]
    const STORAGE: StorageChoice<Self>;

    #[doc(hidden)]
    const IS_TRANSIENT: bool = false;

    #[doc(hidden)]
    const HAS_REQUIREMENTS: bool = false;

    #[doc(hidden)]
    fn registry() -> &'static PerType<ComponentId>;

    #[doc(hidden)]
    fn describe(descriptor: &mut Descriptor<Self>);
}

/// A component without data, which takes one bit per entity. Derive it.
///
/// A tag can always be copied, with or without `Clone`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(TagComponent)]
/// struct Frozen;
///
/// let mut world = World::new();
/// let statue = world.spawn(Frozen);
/// assert!(world.has::<Frozen>(statue));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tag",
    label = "not a tag",
    note = "add `#[derive(TagComponent)]` to `{Self}`, if it holds no data"
)]
pub trait TagComponent: Component {
    #[doc(hidden)]
    fn make_tag() -> Self;
}

/// What mutable access to a `T` yields: `&mut T`, unless its [`Component::Access`] says otherwise.
pub type Mut<'a, T> = <<T as Component>::Access as access::Access>::Mut<'a, T>;

/// Implements [`Component`] for a generic type of the library's own, which the derive cannot describe.
macro_rules! generic_component {
    ($Type:ident<$P:ident: $Bound:ident $(+ $More:ident)*>, $Access:ty, |$descriptor:ident| $describe:block) => {
        const _: () = {
            use $crate::component::{ComponentId, Descriptor, StorageChoice};
            use $crate::util::per_type::PerType;

            #[allow(unsafe_code)]
            #[diagnostic::do_not_recommend]
            // SAFETY: `registry` only returns a `static`.
            unsafe impl<$P: $Bound $(+ $More)*> $crate::component::Component for $Type<$P> {
                type Access = $Access;
                const STORAGE: StorageChoice<Self> = StorageChoice::PAGED;

                #[inline]
                fn registry() -> &'static PerType<ComponentId> {
                    static REGISTRY: PerType<ComponentId> = PerType::new();
                    &REGISTRY
                }

                fn describe($descriptor: &mut Descriptor<Self>) {
                    $describe
                }
            }
        };
    };
}
pub(crate) use generic_component;

/// A component, a tuple of up to 16 bundles, `()`, or a struct that derives this.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(TagComponent)] struct Enemy;
/// #[derive(Bundle)]
/// struct Creature {
///     position: Position,
///     health: Health,
/// }
///
/// let mut world = World::new();
/// let rat = world.spawn((Creature { position: Position(0.0), health: Health(3) }, Enemy));
/// assert!(world.has::<Health>(rat) && world.has::<Enemy>(rat));
/// ```
///
/// # Safety
/// Only the derive implements this. `put` gives the sink exactly the components that `list` names,
/// in that order, and runs no other code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "not a component or a bundle",
    note = "add `#[derive(Component)]` to a single value, or `#[derive(Bundle)]` to a struct of components",
    note = "a tuple holds up to 16 components or bundles, and tuples can be nested"
)]
pub unsafe trait Bundle: Send + Sized + 'static {
    /// How many components it has.
    #[doc(hidden)]
    const LEN: usize;

    /// Whether a component can only be replaced, so that a unique index may have a say.
    #[doc(hidden)]
    const MAY_BE_REFUSED: bool;

    /// Whether every component has a slot of its own in a page, or needs none.
    #[doc(hidden)]
    const IS_SLOTTED: bool;

    /// Whether a component requires another.
    #[doc(hidden)]
    const REQUIRES: bool;

    #[doc(hidden)]
    fn list(ids: &mut Vec<ComponentId>);

    #[doc(hidden)]
    fn inspect(&self, viewer: Viewer<'_>);

    #[doc(hidden)]
    fn put(self, sink: &mut impl Sink);

    #[doc(hidden)]
    fn take(source: &mut impl Source) -> Self;
}

/// Is shown each of a bundle's components.
pub type Viewer<'a> = &'a mut dyn FnMut(ComponentId, &Value);

/// Where a bundle's components go.
pub trait Sink {
    /// Takes the next component.
    fn put<T: Component>(&mut self, value: T);
}

/// Where a bundle's components come from.
pub trait Source {
    /// Gives the next component.
    fn take<T: Component>(&mut self) -> T;
}

// SAFETY: it lists and puts one `T`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    const LEN: usize = 1;
    const MAY_BE_REFUSED: bool = T::Access::IS_REPLACE_ONLY;
    const IS_SLOTTED: bool = T::STORAGE.storage_type().is_slotted();
    const REQUIRES: bool = T::HAS_REQUIREMENTS;

    fn list(ids: &mut Vec<ComponentId>) {
        #[inline(never)]
        fn push(ids: &mut Vec<ComponentId>, id: fn() -> ComponentId) {
            ids.push(id());
        }
        push(ids, ComponentId::of::<T>);
    }

    fn inspect(&self, viewer: Viewer<'_>) {
        viewer(ComponentId::of::<T>(), self);
    }

    #[inline(always)]
    fn put(self, sink: &mut impl Sink) {
        sink.put(self);
    }

    #[inline]
    fn take(source: &mut impl Source) -> Self {
        source.take()
    }
}

macro_rules! tuple_bundle {
    ($($B:ident $value:ident),*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "for the empty tuple")]
        // SAFETY: it lists and puts its elements in the same order.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($B: Bundle),*> Bundle for ($($B,)*) {
            const LEN: usize = 0 $(+ $B::LEN)*;
            const MAY_BE_REFUSED: bool = false $(|| $B::MAY_BE_REFUSED)*;
            const IS_SLOTTED: bool = true $(&& $B::IS_SLOTTED)*;
            const REQUIRES: bool = false $(|| $B::REQUIRES)*;

            fn list(ids: &mut Vec<ComponentId>) {
                $($B::list(ids);)*
            }

            fn inspect(&self, viewer: Viewer<'_>) {
                let ($($value,)*) = self;
                $($value.inspect(viewer);)*
            }

            #[inline(always)]
            fn put(self, sink: &mut impl Sink) {
                let ($($value,)*) = self;
                $($value.put(sink);)*
            }

            #[inline]
            fn take(source: &mut impl Source) -> Self {
                ($($B::take(source),)*)
            }
        }
    };
}

tuple_bundle!();
for_each_arity!(tuple_bundle);
