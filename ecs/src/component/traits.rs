//! The traits that the derives for components implement.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

use super::{ComponentId, Descriptor, One, Shaped, StorageChoice, access};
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
pub unsafe trait Component:
    Meta + Shaped<__Shape = One> + Send + Sync + Sized + 'static
{
    /// What mutable access to a value yields.
    type Access: for<'a> access::Access<Mut<'a, Self> = Self::ToWriteIt_AddTheBound_Writable<'a>>;

    /// Another name for [`Mut`]. rustc shows it when generic code writes without the bound for that,
    /// in an error whose text cannot be changed in any other way.
    #[doc(hidden)]
    #[allow(non_camel_case_types)]
    type ToWriteIt_AddTheBound_Writable<'a>: Deref<Target = Self>;

    #[doc(hidden)]
    const STORAGE: StorageChoice<Self>;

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

/// The bound for generic code that writes a component or a resource. Every component has it, unless it is
/// `replace_only`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Default)] struct Force(i32);
/// fn reset<T: ecs::Writable + Default>(mut all: Inc<&mut T>) {
///     all.for_each(|mut value| *value = T::default());
/// }
///
/// let mut world = World::new();
/// let ball = world.spawn(Force(3));
/// world.run_once(reset::<Force>)?;
/// assert_eq!(world.get::<Force>(ball).unwrap().0, 0);
/// # Ok::<(), ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component that can be changed in place",
    note = "it needs `#[derive(Component)]`, without `replace_only`",
    note = "in generic code, give the type parameter the bound `ecs::Writable`"
)]
pub trait Writable:
    for<'a> Component<
        Access: access::InPlace + access::Access<Plain<'a, Self>: DerefMut>,
        ToWriteIt_AddTheBound_Writable<'a>: DerefMut,
    >
{
}

#[diagnostic::do_not_recommend]
impl<T> Writable for T where
    T: for<'a> Component<
            Access: access::InPlace + access::Access<Plain<'a, T>: DerefMut>,
            ToWriteIt_AddTheBound_Writable<'a>: DerefMut,
        >
{
}

/// What mutable access to a `T` yields: `&mut T`, unless its [`Component::Access`] says otherwise.
pub type Mut<'a, T> = <<T as Component>::Access as access::Access>::Mut<'a, T>;

/// Implements [`Component`] for a type of the library's own, as the derive does for a user's type.
macro_rules! built_in_component {
    (
        $Type:ident $(<$P:ident: $Bound:ident $(+ $More:ident)*>)?,
        $Access:ty,
        |$descriptor:ident| $describe:block
    ) => {
        const _: () = {
            use $crate::component::{ComponentId, Descriptor, StorageChoice};
            use $crate::util::per_type::PerType;

            #[diagnostic::do_not_recommend]
            impl$(<$P: $Bound $(+ $More)*>)? $crate::component::Shaped for $Type$(<$P>)? {
                type __Shape = $crate::component::One;
            }

            #[allow(unsafe_code)]
            #[diagnostic::do_not_recommend]
            // SAFETY: `registry` only returns a `static`.
            unsafe impl$(<$P: $Bound $(+ $More)*>)? $crate::component::Component for $Type$(<$P>)? {
                type Access = $Access;
                type ToWriteIt_AddTheBound_Writable<'a> =
                    <$Access as $crate::component::access::Access>::Mut<'a, Self>;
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
pub(crate) use built_in_component;
