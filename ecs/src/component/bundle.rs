//! Bundles: components that are given to an entity together.
#![allow(unsafe_code)]

use super::access::Access;
use super::{AnyValue, Component, ComponentId};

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
    note = "add `#[derive(Component)]` to a single value, or `#[derive(Bundle)]` to a struct of \
            components",
    note = "a tuple holds up to 16 components or bundles, and tuples can be nested"
)]
pub unsafe trait Bundle: Send + Sized + 'static {
    /// How many components the bundle has.
    #[doc(hidden)]
    const LEN: usize;

    /// Whether any component is `replace_only`, in which case a unique index may refuse its value.
    #[doc(hidden)]
    const MAY_BE_REFUSED: bool;

    /// Whether every component has a slot of its own in a page, or needs none.
    #[doc(hidden)]
    const IS_SLOTTED: bool;

    /// Whether any component requires another.
    #[doc(hidden)]
    const REQUIRES: bool;

    /// Appends the id of each component.
    #[doc(hidden)]
    fn list(ids: &mut Vec<ComponentId>);

    /// Calls `viewer` with each component.
    #[doc(hidden)]
    fn inspect(&self, viewer: Viewer<'_>);

    /// Moves each component into `sink`.
    #[doc(hidden)]
    fn put(self, sink: &mut impl Sink);

    /// Makes the bundle from the components that `source` gives.
    #[doc(hidden)]
    fn take(source: &mut impl Source) -> Self;
}

/// A function that is shown each of a bundle's components.
pub type Viewer<'a> = &'a mut dyn FnMut(ComponentId, &AnyValue);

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

/// Says whether a type is a component or a tuple.
///
/// With one impl of [`Bundle`] for components and another for tuples, rustc could not tell which
/// was meant, and would blame a whole tuple for one element.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "not a component or a bundle",
    note = "add `#[derive(Component)]` to `{Self}`, or `#[derive(Bundle)]` if it is a struct of \
            components",
    note = "a tuple holds up to 16 components or bundles, and tuples can be nested"
)]
pub trait Shaped {
    /// `One` or `Tuple`.
    type __Shape;
}

/// The shape of a component.
pub enum One {}

/// The shape of a tuple.
pub enum Tuple {}

/// The items of [`Bundle`], for a `B` of this shape.
///
/// # Safety
/// As for `Bundle`.
pub unsafe trait Shape<B> {
    const LEN: usize;
    const MAY_BE_REFUSED: bool;
    const IS_SLOTTED: bool;
    const REQUIRES: bool;

    fn list(ids: &mut Vec<ComponentId>);
    fn inspect(bundle: &B, viewer: Viewer<'_>);
    fn put(bundle: B, sink: &mut impl Sink);
    fn take(source: &mut impl Source) -> B;
}

// SAFETY: everything is passed on to the type's `Shape`, which makes the same promises.
unsafe impl<B: Shaped + Send + 'static> Bundle for B
where
    B::__Shape: Shape<B>,
{
    const LEN: usize = B::__Shape::LEN;
    const MAY_BE_REFUSED: bool = B::__Shape::MAY_BE_REFUSED;
    const IS_SLOTTED: bool = B::__Shape::IS_SLOTTED;
    const REQUIRES: bool = B::__Shape::REQUIRES;

    #[inline]
    fn list(ids: &mut Vec<ComponentId>) {
        B::__Shape::list(ids);
    }

    #[inline]
    fn inspect(&self, viewer: Viewer<'_>) {
        B::__Shape::inspect(self, viewer);
    }

    #[inline]
    fn put(self, sink: &mut impl Sink) {
        B::__Shape::put(self, sink);
    }

    #[inline]
    fn take(source: &mut impl Source) -> Self {
        B::__Shape::take(source)
    }
}

// SAFETY: it lists and puts one `T`.
unsafe impl<T: Component> Shape<T> for One {
    const LEN: usize = 1;
    const MAY_BE_REFUSED: bool = T::Access::IS_REPLACE_ONLY;
    const IS_SLOTTED: bool = T::STORAGE.storage_type().is_slotted();
    const REQUIRES: bool = T::HAS_REQUIREMENTS;

    fn list(ids: &mut Vec<ComponentId>) {
        // This is not generic, so a game compiles the look-up and the push once rather than for each component.
        #[inline(never)]
        fn push(ids: &mut Vec<ComponentId>, id: fn() -> ComponentId) {
            ids.push(id());
        }
        push(ids, ComponentId::of::<T>);
    }

    fn inspect(value: &T, viewer: Viewer<'_>) {
        viewer(ComponentId::of::<T>(), value);
    }

    #[inline]
    fn put(value: T, sink: &mut impl Sink) {
        sink.put(value);
    }

    #[inline]
    fn take(source: &mut impl Source) -> T {
        source.take()
    }
}

/// Makes a tuple of bundles a bundle. Each element comes as a name for its type and one for its value.
macro_rules! tuple_bundle {
    ($($B:ident $value:ident),*) => {
        #[diagnostic::do_not_recommend]
        impl<$($B),*> Shaped for ($($B,)*) {
            type __Shape = Tuple;
        }

        #[allow(unused_variables, clippy::unused_unit, reason = "for the empty tuple")]
        // SAFETY: it lists and puts its elements in the same order.
        unsafe impl<$($B: Bundle),*> Shape<($($B,)*)> for Tuple {
            const LEN: usize = 0 $(+ $B::LEN)*;
            const MAY_BE_REFUSED: bool = false $(|| $B::MAY_BE_REFUSED)*;
            const IS_SLOTTED: bool = true $(&& $B::IS_SLOTTED)*;
            const REQUIRES: bool = false $(|| $B::REQUIRES)*;

            fn list(ids: &mut Vec<ComponentId>) {
                $($B::list(ids);)*
            }

            fn inspect(bundle: &($($B,)*), viewer: Viewer<'_>) {
                let ($($value,)*) = bundle;
                $($value.inspect(viewer);)*
            }

            #[inline]
            fn put(bundle: ($($B,)*), sink: &mut impl Sink) {
                let ($($value,)*) = bundle;
                $($value.put(sink);)*
            }

            #[inline]
            fn take(source: &mut impl Source) -> ($($B,)*) {
                ($($B::take(source),)*)
            }
        }
    };
}

tuple_bundle!();
for_each_arity!(tuple_bundle);
