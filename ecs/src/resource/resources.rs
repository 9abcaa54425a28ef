//! The components that belong to the world itself.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ptr::NonNull;

use crate::component::{Component, ComponentId, Value};
use crate::storage::Boxed;
use crate::util::bits::grow;
use crate::util::panics::DeferredPanic;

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
    /// The resource, which is a `T` if `index` is that of `T`'s id. It may be written through.
    #[inline(always)]
    pub fn pointer<T>(&self, index: usize) -> Option<NonNull<T>> {
        let resource = self.0.get(index)?.as_ref()?;
        Some(NonNull::from(&*resource.value).cast())
    }

    #[inline]
    pub fn get<T: Component>(&self) -> Option<&T> {
        // SAFETY: the slot holds a `T`, and no `ResMut` exists beside a safe reader.
        unsafe { Some(self.pointer(ComponentId::of::<T>().index())?.as_ref()) }
    }

    #[inline]
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        // SAFETY: the slot holds a `T`, and `&mut self` excludes every other user.
        unsafe { Some(self.pointer(ComponentId::of::<T>().index())?.as_mut()) }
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
        self.put(Boxed::new(value));
        None
    }

    /// Returns the value that was there.
    pub fn put(&mut self, value: Boxed) -> Option<Box<Value>> {
        let (id, old) = (value.id(), self.take(value.id()));
        grow(&mut self.0, id.index() + 1, || None);
        // SAFETY: an `UnsafeCell` has the layout of its content.
        let value =
            unsafe { Box::from_raw(Box::into_raw(value.into_value()) as *mut UnsafeCell<Value>) };
        self.0[id.index()] = Some(Resource { id, value });
        old
    }

    /// Takes on exact copies of the other's values. Those of transient types stay as they are.
    pub fn copy_from(&mut self, other: &Self, panics: &mut DeferredPanic) {
        grow(&mut self.0, other.0.len(), || None);
        for index in 0..self.0.len() {
            let source = other.0.get(index).and_then(Option::as_ref);
            let Some(id) = source
                .or(self.0[index].as_ref())
                .map(|held| held.id)
                .filter(|id| !id.is_transient())
            else {
                continue;
            };
            panics.catch(
                || match (&mut self.0[index], other.value(id), &id.info().vtable.clone) {
                    (Some(held), Some(source), Some(clone)) => {
                        clone.assign(held.value.get_mut(), source)
                    }
                    (_, Some(source), _) => {
                        _ = Boxed::clone_of(id, source).map(|copy| self.put(copy))
                    }
                    (_, None, _) => _ = self.take(id),
                },
            );
        }
    }

    /// In an order that no result may depend on.
    pub fn unordered_ids(&self) -> impl Iterator<Item = ComponentId> {
        self.0.iter().flatten().map(|resource| resource.id)
    }

    #[inline]
    pub fn get_or_insert_with<T: Component>(&mut self, make: impl FnOnce() -> T) -> &mut T {
        if self.get::<T>().is_none() {
            self.insert(make());
        }
        self.get_mut().expect("it was there, or has been inserted")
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

    pub fn clear(&mut self, panics: &mut DeferredPanic) {
        for id in self.ids() {
            let resource = self.take(id);
            panics.catch(|| drop(resource));
        }
    }

    /// In the order of their ids.
    pub fn ids(&self) -> Vec<ComponentId> {
        let mut ids: Vec<_> = self.unordered_ids().collect();
        ids.sort_unstable();
        ids
    }
}
