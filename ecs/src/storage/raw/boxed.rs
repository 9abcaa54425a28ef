//! Component values outside any pool.
#![allow(unsafe_code)]

use std::alloc;
use std::mem;
use std::ptr;

use super::slabs::allocated;
use crate::component::{AnyValue, Component, ComponentId, Copier, Requirement};
use crate::error::Error;

/// A value with its id. The two always agree.
pub struct Boxed {
    id: ComponentId,
    value: Box<AnyValue>,
}

/// The memory of a box, which is freed without dropping what it holds.
struct DeallocGuard {
    memory: *mut u8,
    layout: alloc::Layout,
}

impl Drop for DeallocGuard {
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: a guard with a size owns an allocation of its layout.
            unsafe { alloc::dealloc(self.memory, self.layout) };
        }
    }
}

impl Boxed {
    pub(crate) fn new<T: Component>(value: T) -> Self {
        Self {
            id: ComponentId::of::<T>(),
            value: Box::new(value),
        }
    }

    /// # Panics
    /// If the value is not of the id's type.
    pub(crate) fn from_value(id: ComponentId, value: Box<AnyValue>) -> Self {
        assert!((*value).type_id() == id.info().type_id);
        Self { id, value }
    }

    /// Runs the requirement's constructor.
    pub(crate) fn required(requirement: &Requirement) -> Self {
        Self::from_value(requirement.id(), requirement.make())
    }

    /// A value of the version `to`, made from a value of another version of that type.
    #[cold]
    pub(crate) fn converted(
        from: ComponentId,
        value: &AnyValue,
        to: ComponentId,
    ) -> Result<Self, Error> {
        let defined = to.defined_type().expect("a compiled type has one version");
        Ok(Self::from_value(to, defined.convert(from, value)?))
    }

    /// A copy of `value` for another entity. `None` if the id's type cannot be copied, or `value` is of another type.
    pub(crate) fn copy_of(id: ComponentId, value: &AnyValue) -> Option<Self> {
        match &id.info().vtable.custom_copy {
            Some(copier) => Self::copied_by(&**copier, id, value),
            None => Self::clone_of(id, value),
        }
    }

    /// As [`copy_of`](Self::copy_of), for an exact copy.
    pub(crate) fn clone_of(id: ComponentId, value: &AnyValue) -> Option<Self> {
        Self::copied_by(id.info().vtable.clone.as_deref()?, id, value)
    }

    fn copied_by(copier: &dyn Copier, id: ComponentId, value: &AnyValue) -> Option<Self> {
        let mut boxed = None;
        copier.copy(value, &mut |copy| {
            // SAFETY: the copier is that of the id's type, and gives the value up.
            boxed = Some(unsafe { Self::read(id, copy) });
        });
        boxed
    }

    /// # Safety
    /// `source` holds a value of the id's type, which this takes over.
    unsafe fn read(id: ComponentId, source: *const u8) -> Self {
        let size = id.info().layout.size();
        // SAFETY: the closure fills the memory with the value.
        unsafe { Self::filled(id, |memory| ptr::copy_nonoverlapping(source, memory, size)) }
    }

    /// # Safety
    /// Unless it panics, `fill` puts a value of the id's type in the memory.
    pub(in crate::storage) unsafe fn filled(id: ComponentId, fill: impl FnOnce(*mut u8)) -> Self {
        let layout = id.info().layout;
        let memory = if layout.size() == 0 {
            ptr::without_provenance_mut(layout.align())
        } else {
            // SAFETY: the layout has a size.
            allocated(unsafe { alloc::alloc(layout) }, layout)
        };
        // The guard frees the memory if `fill` panics.
        let guard = DeallocGuard { memory, layout };
        fill(memory);
        mem::forget(guard);
        // SAFETY: the memory holds a value, and was allocated as a `Box` would have.
        let value = unsafe { Box::from_raw((id.info().as_value)(memory)) };
        Self { id, value }
    }

    pub(crate) fn into_value(self) -> Box<AnyValue> {
        self.value
    }

    #[inline]
    pub(crate) fn id(&self) -> ComponentId {
        self.id
    }

    pub(crate) fn value(&self) -> &AnyValue {
        &*self.value
    }

    pub(crate) fn downcast_mut<T: Component>(&mut self) -> Option<&mut T> {
        self.value.downcast_mut()
    }

    pub(crate) fn downcast<T: Component>(self) -> Option<T> {
        self.value.downcast().ok().map(|value| *value)
    }

    /// Hands the value's address to `take`, and frees the box without dropping the value.
    pub(in crate::storage) fn move_with(self, take: impl FnOnce(*const u8)) {
        let guard = DeallocGuard {
            memory: Box::into_raw(self.value).cast(),
            layout: self.id.info().layout,
        };
        take(guard.memory);
    }

    /// Whether copying the value's bytes into a page is all that it takes to give another entity a copy.
    pub(crate) fn is_copied_as_bytes(&self) -> bool {
        let info = self.id.info();
        // The world may have another version of a type that is defined at run time.
        let is_compiled = self.id.defined_type().is_none();
        self.id.is_copy()
            && is_compiled
            && info.vtable.custom_copy.is_none()
            && info.storage_type.is_slotted()
    }

    #[inline]
    pub(in crate::storage) fn as_ptr(&self) -> *const u8 {
        ptr::from_ref(&*self.value).cast()
    }

    pub(in crate::storage) fn as_mut_ptr(&mut self) -> *mut u8 {
        ptr::from_mut(&mut *self.value).cast()
    }
}

/// Swaps two values.
///
/// # Panics
/// If they have different types.
#[cfg(feature = "serde")]
pub(crate) fn swap_values(first: &mut AnyValue, second: &mut AnyValue) {
    assert!((*first).type_id() == (*second).type_id());
    let size = size_of_val(first);
    let [first, second] = [first, second].map(|value| ptr::from_mut(value).cast::<u8>());
    // SAFETY: both are values of one type, and two exclusive references do not overlap.
    unsafe { ptr::swap_nonoverlapping(first, second, size) };
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::storage::raw::CountedComponent;

    #[test]
    fn a_value_is_cloned_only_as_its_own_type_and_moved_without_a_drop() {
        let id = ComponentId::of::<CountedComponent>();
        let value = CountedComponent(7, Arc::new(()));
        assert!(Boxed::clone_of(id, &"another type").is_none());
        let copy = Boxed::clone_of(id, &value).unwrap();
        let mut moved = None;
        // SAFETY: the box holds a `CountedComponent`, and gives it up.
        copy.move_with(|source| moved = Some(unsafe { source.cast::<CountedComponent>().read() }));
        assert_eq!(Arc::strong_count(&value.1), 2);
        assert_eq!(moved.unwrap().0, 7);
    }
}
