//! Storage written by users.
#![allow(unsafe_code)]

use std::any::type_name;
use std::cell::UnsafeCell;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Component;
use crate::linkage::Linkage;
use crate::meta::short_name;

/// A container of your own for one component type, chosen with `#[component(storage = ...)]`.
///
/// The world still tracks who has the component, so it only inserts at a vacant index, and only
/// gets or removes at an occupied one. The trait is safe: a storage that loses or mixes up its
/// values causes a panic that names it.
///
/// ```
/// # use ecs::{Storage, Stored, prelude::*};
/// # use std::collections::BTreeMap;
/// #[derive(Component)]
/// #[component(storage = Names)]
/// struct Name(&'static str);
///
/// #[derive(Default)]
/// struct Names(BTreeMap<u32, Stored<Name>>);
///
/// impl Storage for Names {
///     type Component = Name;
///
///     fn insert(&mut self, index: u32, value: Stored<Name>) {
///         self.0.insert(index, value);
///     }
///     fn get(&self, index: u32) -> Option<&Stored<Name>> {
///         self.0.get(&index)
///     }
///     fn remove(&mut self, index: u32) -> Option<Stored<Name>> {
///         self.0.remove(&index)
///     }
/// }
///
/// let mut world = World::new();
/// let hero = world.spawn(Name("Ada"));
/// assert_eq!(world.get::<Name>(hero).unwrap().0, "Ada");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a storage",
    note = "write `storage = Paged` or `storage = Packed`, or implement `ecs::Storage` for `{Self}`"
)]
pub trait Storage: Default + Send + Sync + 'static {
    /// The type that is stored.
    type Component: Component;

    /// Keeps `value` for the entity with this [`index`](crate::Entity::index).
    fn insert(&mut self, index: u32, value: Stored<Self::Component>);

    /// The value kept for `index`.
    fn get(&self, index: u32) -> Option<&Stored<Self::Component>>;

    /// Gives up the value kept for `index`.
    fn remove(&mut self, index: u32) -> Option<Stored<Self::Component>>;

    /// The bytes held, for [`World::memory`](crate::World::memory).
    fn bytes(&self) -> usize {
        0
    }

    /// Frees spare memory, for [`World::shrink_to_fit`](crate::World::shrink_to_fit).
    fn shrink_to_fit(&mut self) {}
}

/// A value in a [`Storage`].
///
/// The world writes to many values at once through shared references to these, so a shared
/// reference gives the storage no view of the value.
pub struct Stored<T> {
    value: UnsafeCell<T>,
    /// The pool and the index that the value belongs to. Both are checked on each look-up, so that no value is ever
    /// handed out for two entities.
    owner: u64,
    index: u32,
}

// SAFETY: only the owning pool reaches the value through `&Stored`, under its own borrow rules.
unsafe impl<T: Send + Sync> Sync for Stored<T> {}

impl<T> Stored<T> {
    /// The value.
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

impl<T> fmt::Debug for Stored<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stored")
            .field("index", &self.index)
            .finish_non_exhaustive()
    }
}

/// A [`Storage`] without its types. Every method runs user code.
pub(crate) trait ErasedStorage: Send + Sync {
    /// # Safety
    /// `source` holds a value of the stored type, which this takes over even if it panics.
    unsafe fn put(&mut self, index: u32, source: *const u8);

    /// # Safety
    /// `target` has room for a value of the stored type.
    unsafe fn take(&mut self, index: u32, target: *mut u8);

    /// The address of a value. It may be written through, and differs for each index.
    fn locate(&self, index: u32) -> *mut u8;

    /// Removes a value and drops it.
    fn discard(&mut self, index: u32);

    fn bytes(&self) -> usize;

    fn shrink_to_fit(&mut self);
}

/// A user's storage, with a check that each value which it returns is the one that was asked for.
struct Checked<S> {
    storage: S,
    /// A number that no other storage in the process has.
    owner: u64,
}

/// Makes an empty `S` for a new pool.
pub(super) fn erased<S: Storage>() -> Box<dyn ErasedStorage> {
    static NEXT_OWNER: AtomicU64 = AtomicU64::new(0);
    let serial = NEXT_OWNER.fetch_add(1, Relaxed);
    Box::new(Checked {
        storage: S::default(),
        owner: Linkage::current().first_serial().wrapping_add(serial),
    })
}

impl<S: Storage> Checked<S> {
    fn owns(&self, index: u32, stored: &Stored<S::Component>) -> bool {
        stored.owner == self.owner && stored.index == index
    }

    fn remove(&mut self, index: u32) -> S::Component {
        match self.storage.remove(index) {
            Some(stored) if self.owns(index, &stored) => stored.value.into_inner(),
            _ => lost(type_name::<S>(), index),
        }
    }
}

impl<S: Storage> ErasedStorage for Checked<S> {
    unsafe fn put(&mut self, index: u32, source: *const u8) {
        // SAFETY: the caller gives the value up.
        let value = unsafe { source.cast::<S::Component>().read() };
        let stored = Stored {
            value: UnsafeCell::new(value),
            owner: self.owner,
            index,
        };
        self.storage.insert(index, stored);
    }

    unsafe fn take(&mut self, index: u32, target: *mut u8) {
        let value = self.remove(index);
        // SAFETY: the caller provides the room.
        unsafe { target.cast::<S::Component>().write(value) };
    }

    fn locate(&self, index: u32) -> *mut u8 {
        match self.storage.get(index) {
            Some(stored) if self.owns(index, stored) => stored.value.get().cast(),
            _ => lost(type_name::<S>(), index),
        }
    }

    fn discard(&mut self, index: u32) {
        drop(self.remove(index));
    }

    fn bytes(&self) -> usize {
        self.storage.bytes()
    }

    fn shrink_to_fit(&mut self) {
        self.storage.shrink_to_fit();
    }
}

#[cold]
fn lost(storage: &str, index: u32) -> ! {
    panic!(
        "storage `{}` did not return the value that it was given for index {index}",
        short_name(storage)
    )
}
