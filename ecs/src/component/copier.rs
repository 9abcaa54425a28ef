//! Copying values whose type is known only at run time.

use std::mem::ManuallyDrop;
use std::ptr;

use super::{Component, Value};

/// Both methods do nothing with a value of another type.
pub(crate) trait Copier: Send + Sync {
    /// Hands a copy of `value` to `take`, which owns it from then on.
    fn copy(&self, value: &Value, take: &mut dyn FnMut(*const u8));

    /// Overwrites `target`, keeping its buffers where the type allows.
    fn assign(&self, target: &mut Value, source: &Value);
}

pub(super) struct Typed<T> {
    pub copy: fn(&T) -> T,
    pub assign: Option<fn(&mut T, &T)>,
}

impl<T: Component> Copier for Typed<T> {
    fn copy(&self, value: &Value, take: &mut dyn FnMut(*const u8)) {
        if let Some(value) = value.downcast_ref() {
            take(ptr::from_ref(&ManuallyDrop::new((self.copy)(value))).cast());
        }
    }

    fn assign(&self, target: &mut Value, source: &Value) {
        match (target.downcast_mut(), source.downcast_ref(), self.assign) {
            (Some(target), Some(source), Some(assign)) => assign(target, source),
            (Some(target), Some(source), None) => *target = (self.copy)(source),
            _ => {}
        }
    }
}
