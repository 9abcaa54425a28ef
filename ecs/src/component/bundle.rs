//! Sets of components that are spawned, inserted or removed together.
#![allow(unsafe_code)]

use std::any::TypeId;

use crate::component::access::Access;
use crate::component::{Component, ComponentId, Value};
use crate::entity::Kind;
use crate::error::{Error, ErrorKind};
use crate::meta::short_name;
use crate::util::per_type::PerManyTypes;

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

/// A set of component types, each named once.
#[derive(Default)]
pub struct BundleLayout {
    pub(crate) ids: Vec<ComponentId>,
    pub(crate) kind: Kind,
    /// The bundle type that has this layout, unless it was put together at run time. Spawning trusts it.
    bundle: Option<TypeId>,
}

static LAYOUTS: PerManyTypes<Result<BundleLayout, Error>> = PerManyTypes::new();

impl BundleLayout {
    #[inline]
    pub(crate) fn of<B: Bundle>() -> Result<&'static Self, Error> {
        match LAYOUTS.at_root(TypeId::of::<B>()) {
            Some(Ok(layout)) => Ok(layout),
            _ => Self::cached(TypeId::of::<B>(), B::list, std::any::type_name::<B>()),
        }
    }

    #[inline(never)]
    fn cached(
        key: TypeId,
        list: fn(&mut Vec<ComponentId>),
        bundle: &str,
    ) -> Result<&'static Self, Error> {
        let layout = LAYOUTS.get_or_init(key, &|| Self::of_listed(key, list, bundle));
        layout.as_ref().map_err(Error::clone)
    }

    fn of_listed(
        key: TypeId,
        list: fn(&mut Vec<ComponentId>),
        bundle: &str,
    ) -> Result<Self, Error> {
        let mut ids = Vec::new();
        list(&mut ids);
        let mut layout = Self::default();
        for id in ids {
            if layout.ids.contains(&id) {
                let message = format!(
                    "bundle `{}` names component `{id}` twice; an entity has at most one of each, \
                     so leave one out",
                    short_name(bundle)
                );
                return Err(Error::new(ErrorKind::Duplicate, message));
            }
            layout.push(id);
        }
        layout.bundle = Some(key);
        Ok(layout)
    }

    pub(crate) fn bundle(&self) -> Option<TypeId> {
        self.bundle
    }

    pub(crate) fn push(&mut self, id: ComponentId) {
        self.ids.push(id);
        self.kind = self.kind.with(id.info().kind);
    }
}

impl FromIterator<ComponentId> for BundleLayout {
    fn from_iter<I: IntoIterator<Item = ComponentId>>(ids: I) -> Self {
        let mut layout = Self::default();
        ids.into_iter().for_each(|id| layout.push(id));
        layout
    }
}
