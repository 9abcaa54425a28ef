//! Component types, and what the runtime knows about each.

pub mod access;
mod bundle;
mod copier;
mod custom;
mod descriptor;
mod id;
mod storage_type;

pub(crate) use access::ChangeFlag;
pub use bundle::{Bundle, BundleLayout, Sink, Source, Viewer};
pub(crate) use copier::Copier;
pub(crate) use custom::ErasedStorage;
pub use custom::{Storage, Stored};
pub use descriptor::{Descriptor, probe};
pub use id::ComponentId;
pub(crate) use id::{Key, Value};
pub use storage_type::StorageChoice;
pub(crate) use storage_type::StorageType;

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
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to `{Self}`, or wrap it in a struct of your own that has it"
)]
pub trait Component: Meta + Send + Sync + Sized + 'static {
    /// What mutable access to a value yields.
    type Access: access::Access;

    #[doc(hidden)]
    const STORAGE: StorageChoice<Self>;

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
