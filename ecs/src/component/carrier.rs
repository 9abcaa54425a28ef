//! The Rust types that hold the values of types which are defined at run time.

use std::alloc::Layout;
use std::any::TypeId;

use super::copier::TypedCopier;
use super::descriptor::ComponentVTable;
use super::id::Blueprint;
use super::{ComponentId, StorageType};
use crate::meta::TypeMeta;

/// A Rust type that is no component itself. Its constructors take all that unsafe code trusts from the type.
#[derive(Clone, Copy)]
pub(crate) struct Carrier {
    type_id: TypeId,
    blueprint: Blueprint,
    vtable: fn() -> ComponentVTable,
}

impl Carrier {
    /// An array of `N` bytes. It needs no alignment, as fields are copied in and out.
    pub fn of_bytes<const N: usize>() -> Self {
        Self {
            vtable: || {
                let mut vtable = cloning::<[u8; N]>();
                vtable.is_copy = true;
                vtable.is_byte_array = true;
                vtable
            },
            ..Self::of_frozen::<[u8; N]>()
        }
    }

    /// A type whose values never change behind a shared reference.
    pub fn of_frozen<T: Clone + Send + Sync + 'static>() -> Self {
        let storage_type = if size_of::<T>() == 0 {
            StorageType::Bits
        } else {
            StorageType::Paged
        };
        Self {
            type_id: TypeId::of::<T>(),
            blueprint: Blueprint {
                layout: Layout::new::<T>(),
                needs_drop: std::mem::needs_drop::<T>(),
                is_tracked: false,
                is_replace_only: false,
                storage_type,
                as_value: |pointer| pointer.cast::<T>(),
            },
            vtable: cloning::<T>,
        }
    }

    /// Makes the id of a new version, which is never freed. `earlier` is another version of its name, if there is one.
    pub fn make_id(
        self,
        meta: &'static TypeMeta,
        is_tracked: bool,
        earlier: Option<ComponentId>,
        describe: impl FnOnce(&mut ComponentVTable),
    ) -> ComponentId {
        let mut vtable = (self.vtable)();
        describe(&mut vtable);
        let blueprint = Blueprint {
            is_tracked,
            ..self.blueprint
        };
        let info = blueprint.info(self.type_id, meta, vtable, earlier);
        ComponentId::of_info(Box::leak(Box::new(info)))
    }
}

impl ComponentId {
    /// Whether the values are arrays of bytes, which may be read and written as such.
    #[inline]
    pub(crate) fn is_byte_array(self) -> bool {
        self.info().vtable.is_byte_array
    }
}

fn cloning<T: Clone + Send + Sync + 'static>() -> ComponentVTable {
    let mut vtable = ComponentVTable::default();
    vtable.is_frozen = true;
    vtable.clone = Some(Box::new(TypedCopier {
        copy: T::clone,
        assign: Some(T::clone_from),
    }));
    vtable
}
