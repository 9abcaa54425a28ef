//! The components that belong to the world itself.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ptr::NonNull;

use crate::bits::grow;
use crate::component::{Component, ComponentId, Value};

struct Resource {
    id: ComponentId,
    value: Box<UnsafeCell<Value>>,
}

// SAFETY: values are `Send + Sync`. One is written through `&Resources` only by a `ResMut`, while
// the pipeline keeps all its other users away.
unsafe impl Sync for Resource {}

/// By [`ComponentId::index`], so a slot only ever holds the type with that id.
#[derive(Default)]
pub(crate) struct Resources(Vec<Option<Resource>>);

impl Resources {
    /// The resource, which is a `T` if `id` is `T`'s. It may be written through.
    #[inline(always)]
    pub fn pointer<T>(&self, id: ComponentId) -> Option<NonNull<T>> {
        let resource = self.0.get(id.index())?.as_ref()?;
        // SAFETY: the pointer comes from a box.
        Some(unsafe { NonNull::new_unchecked(resource.value.get().cast()) })
    }

    #[inline]
    pub fn get<T: Component>(&self) -> Option<&T> {
        // SAFETY: the slot holds a `T`, and no `ResMut` exists beside a safe reader.
        unsafe { Some(self.pointer(ComponentId::of::<T>())?.as_ref()) }
    }

    #[inline]
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        // SAFETY: the slot holds a `T`, and `&mut self` excludes every other user.
        unsafe { Some(self.pointer(ComponentId::of::<T>())?.as_mut()) }
    }

    pub fn value(&self, id: ComponentId) -> Option<&Value> {
        let resource = self.0.get(id.index())?.as_ref()?;
        // SAFETY: no `ResMut` exists beside a safe reader.
        Some(unsafe { &*resource.value.get() })
    }

    pub fn insert<T: Component>(&mut self, value: T) -> Option<T> {
        if let Some(held) = self.get_mut() {
            return Some(std::mem::replace(held, value));
        }
        let id = ComponentId::of::<T>();
        grow(&mut self.0, id.index() + 1, || None);
        let value = Box::new(UnsafeCell::new(value));
        self.0[id.index()] = Some(Resource { id, value });
        None
    }

    pub fn remove<T: Component>(&mut self) -> Option<T> {
        let value = self.take(ComponentId::of::<T>())?;
        value.downcast().ok().map(|value| *value)
    }

    pub fn take(&mut self, id: ComponentId) -> Option<Box<Value>> {
        let cell = Box::into_raw(self.0.get_mut(id.index())?.take()?.value);
        // SAFETY: an `UnsafeCell` has the layout of its content.
        Some(unsafe { Box::from_raw(UnsafeCell::raw_get(cell)) })
    }

    /// In the order of their ids.
    pub fn ids(&self) -> Vec<ComponentId> {
        let mut ids: Vec<_> = self
            .0
            .iter()
            .flatten()
            .map(|resource| resource.id)
            .collect();
        ids.sort_unstable();
        ids
    }
}
