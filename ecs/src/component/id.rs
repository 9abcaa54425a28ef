//! The process-wide registry of component types.

use std::alloc::Layout;
use std::any::TypeId;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::access::Access;
use super::descriptor::ComponentVTable;
use super::{AnyValue, Component, StorageType};
use crate::entity::{Entity, Kind};
use crate::error::{Error, ErrorKind, quoted_list};
use crate::linkage::Linkage;
use crate::meta::TypeMeta;
use crate::util::per_type::PerType;

/// All that untyped code needs to know about a component type.
pub(crate) struct ComponentInfo {
    index: u32,
    /// The copy of the library that gave out `index`.
    linkage: Linkage,
    pub(crate) type_id: TypeId,
    pub(crate) meta: &'static TypeMeta,
    pub(crate) kind: Kind,
    pub(crate) layout: Layout,
    pub(crate) needs_drop: bool,
    pub(crate) is_tracked: bool,
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    pub(crate) is_replace_only: bool,
    pub(crate) storage_type: StorageType,
    /// Gives an untyped pointer to a value its type back.
    pub(crate) as_value: fn(*mut u8) -> *mut AnyValue,
    pub(crate) vtable: ComponentVTable,
}

/// What the compiler knows of the Rust type of some values.
#[derive(Clone, Copy)]
pub(super) struct Blueprint {
    pub layout: Layout,
    pub needs_drop: bool,
    pub is_tracked: bool,
    pub is_replace_only: bool,
    pub storage_type: StorageType,
    pub as_value: fn(*mut u8) -> *mut AnyValue,
}

impl Blueprint {
    /// The info gets the index of `earlier`, or else a new one.
    pub fn info(
        &self,
        type_id: TypeId,
        meta: &'static TypeMeta,
        vtable: ComponentVTable,
        earlier: Option<ComponentId>,
    ) -> ComponentInfo {
        // A loaded game must place its entities as the saved one did, so what a save leaves out has no say in that.
        let kind = if vtable.is_transient || vtable.is_unsaved || vtable.is_internal {
            Kind::default()
        } else {
            Kind::of_name(meta.portable_name())
        };
        ComponentInfo {
            index: earlier.map_or_else(next_index, |earlier| earlier.0.index),
            linkage: Linkage::current(),
            type_id,
            meta,
            kind,
            layout: self.layout,
            needs_drop: self.needs_drop,
            is_tracked: self.is_tracked,
            is_replace_only: self.is_replace_only,
            storage_type: self.storage_type,
            as_value: self.as_value,
            vtable,
        }
    }
}

/// A component type as constant data, so that a game compiles no code for each of its types to fill in a
/// [`ComponentInfo`].
struct CompiledType {
    blueprint: Blueprint,
    meta: fn() -> &'static TypeMeta,
    vtable: fn() -> ComponentVTable,
}

impl CompiledType {
    const fn of<T: Component>() -> Self {
        Self {
            blueprint: Blueprint {
                layout: Layout::new::<T>(),
                needs_drop: std::mem::needs_drop::<T>(),
                is_tracked: T::Access::IS_TRACKED,
                is_replace_only: T::Access::IS_REPLACE_ONLY,
                storage_type: T::STORAGE.storage_type(),
                as_value: |pointer| pointer.cast::<T>(),
            },
            meta: T::meta,
            vtable: ComponentVTable::of::<T>,
        }
    }

    /// Finds or makes the type's id, and notes it in the type's own `registry`. That registry is only a shortcut:
    /// one table gives out all ids, so no type has two.
    #[cold]
    #[inline(never)]
    fn look_up(&self, type_id: TypeId, registry: &PerType<ComponentId>) -> ComponentId {
        static ALL: PerType<ComponentInfo> = PerType::new();
        let make_info = || {
            let meta = (self.meta)();
            self.blueprint.info(type_id, meta, (self.vtable)(), None)
        };
        let find_id = || ComponentId(ALL.get_or_init(type_id, &make_info));
        *registry.get_or_init(type_id, &find_id)
    }
}

fn next_index() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let index = NEXT.fetch_update(Relaxed, Relaxed, |index| index.checked_add(1));
    index.expect("a program can use at most 4,294,967,295 component types")
}

/// Stands for a component type at run time. It is the same in every world.
///
/// Ids are ordered by `#[meta(id)]` or else by name, so their order is the same in every run.
///
/// ```
/// # use ecs::{ComponentId, prelude::*};
/// #[derive(Component, Clone)]
/// struct Health(i32);
///
/// let id = ComponentId::of::<Health>();
/// assert_eq!(id.meta().name(), "Health");
/// assert!(id.is_cloneable() && !id.is_copy());
/// ```
#[derive(Clone, Copy)]
pub struct ComponentId(&'static ComponentInfo);

impl ComponentId {
    /// The id of `T`.
    #[inline]
    pub fn of<T: Component>() -> Self {
        let type_id = TypeId::of::<T>();
        let registry = T::registry();
        match registry.at_root(type_id) {
            Some(&id) => id,
            None => const { &CompiledType::of::<T>() }.look_up(type_id, registry),
        }
    }

    #[cfg(feature = "serde")]
    pub(super) fn of_info(info: &'static ComponentInfo) -> Self {
        Self(info)
    }

    /// The type's metadata.
    pub fn meta(self) -> &'static TypeMeta {
        self.0.meta
    }

    /// Whether values can be copied: the type is `Clone` or a tag, or has a copy function.
    pub fn is_cloneable(self) -> bool {
        self.has_clone() || self.0.vtable.custom_copy.is_some()
    }

    /// Whether exact copies can be made, as a snapshot needs.
    pub(crate) fn has_clone(self) -> bool {
        self.0.vtable.clone.is_some() || self.0.vtable.has_cloneable_links
    }

    /// Whether the type is known to be `Copy`, or is a tag with nothing to drop.
    pub fn is_copy(self) -> bool {
        self.0.vtable.is_copy
    }

    /// Whether the type has `#[component(track)]`, so that systems can ask for its changes.
    pub fn is_tracked(self) -> bool {
        self.0.is_tracked
    }

    /// Whether the type has `#[component(transient)]`, so that snapshots and saves leave it out.
    pub fn is_transient(self) -> bool {
        self.0.vtable.is_transient
    }

    /// Whether the type is `transient` or has `save = false`, so that saves leave it out.
    pub(crate) fn is_left_out(self) -> bool {
        self.0.vtable.is_transient || self.0.vtable.is_unsaved
    }

    /// Changes the handles for which `map` has others, as far as the derive or the type's `map_entities` reaches them.
    pub(crate) fn map_entities(
        self,
        value: &mut AnyValue,
        map: &mut dyn FnMut(Entity) -> Option<Entity>,
    ) {
        if let Some(map_entities) = &self.0.vtable.map_entities {
            map_entities(value, &mut |old| map(old).unwrap_or(old));
        }
    }

    /// The handles in the value that [`map_entities`](Self::map_entities) reaches, each once and sorted.
    pub(crate) fn reached_handles(self, value: &mut AnyValue) -> Vec<Entity> {
        let mut handles = Vec::new();
        self.map_entities(value, &mut |handle| {
            handles.push(handle);
            None
        });
        handles.sort_unstable();
        handles.dedup();
        handles
    }

    /// An error that names these types, if there are any, and suggests `Clone` or the `remedy`.
    pub(crate) fn refuse_copying(
        ids: impl Iterator<Item = Self>,
        remedy: &str,
    ) -> Result<(), Error> {
        let mut refused: Vec<Self> = ids.collect();
        if refused.is_empty() {
            return Ok(());
        }
        refused.sort_unstable();
        refused.dedup();
        let message = format!(
            "{} cannot be copied; derive `Clone` (on a generic type, also add \
             `#[component(clone)]`), or {remedy}",
            quoted_list(refused)
        );
        Err(Error::new(ErrorKind::NotCloneable, message))
    }

    pub(crate) fn is_internal(self) -> bool {
        self.0.vtable.is_internal
    }

    /// The type's position in tables. It depends on the order of first use, so no result may depend on it.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.index as usize
    }

    /// A table may be searched by [`index`](Self::index) only if it has this linkage too.
    #[inline]
    pub(crate) fn linkage(self) -> Linkage {
        self.0.linkage
    }

    #[inline]
    pub(crate) fn info(self) -> &'static ComponentInfo {
        self.0
    }

    fn sort_key(self) -> ([&'static str; 3], u32) {
        let meta = self.meta();
        let names = [meta.portable_name(), meta.stable_name(), meta.type_name()];
        (names, self.0.index)
    }
}

impl PartialEq for ComponentId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // The versions of a type that is defined at run time share their index.
        self.0.index == other.0.index && self.0.linkage == other.0.linkage
    }
}

impl Eq for ComponentId {}

impl Hash for ComponentId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.kind.hash(state);
    }
}

impl Ord for ComponentId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for ComponentId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Prints the type's name as written in code.
impl fmt::Display for ComponentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.meta().declared_name())
    }
}

/// Prints the name from the type's metadata.
impl fmt::Debug for ComponentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.meta().name())
    }
}

/// An id that is known to be that of `T`.
pub(crate) struct Key<T>(ComponentId, PhantomData<fn(T) -> T>);

impl<T: Component> Key<T> {
    #[inline]
    pub fn new() -> Self {
        Self(ComponentId::of::<T>(), PhantomData)
    }

    #[inline]
    pub fn id(&self) -> ComponentId {
        self.0
    }
}
