//! Copying values whose type is known only at run time.

use std::mem::ManuallyDrop;
use std::ptr;

use super::{Component, Value};

/// Copies the values of one component type. Both methods do nothing with a value of another type.
pub(crate) trait Copier: Send + Sync {
    /// Hands a copy of `value` to `take`, which owns it from then on.
    fn copy(&self, value: &Value, take: &mut dyn FnMut(*const u8));

    /// Overwrites `target`, keeping its buffers where the type allows.
    fn assign(&self, target: &mut Value, source: &Value);
}

/// The [`Copier`] for values of `T`.
pub(super) struct TypedCopier<T> {
    pub copy: fn(&T) -> T,
    /// Overwrites a value in place. Without this, the value is replaced by a new copy.
    pub assign: Option<fn(&mut T, &T)>,
}

impl<T: Component> Copier for TypedCopier<T> {
    fn copy(&self, value: &Value, take: &mut dyn FnMut(*const u8)) {
        if let Some(value) = value.downcast_ref() {
            let copy = ManuallyDrop::new((self.copy)(value));
            take(ptr::from_ref(&copy).cast());
        }
    }

    fn assign(&self, target: &mut Value, source: &Value) {
        let Some(target) = target.downcast_mut() else {
            return;
        };
        let Some(source) = source.downcast_ref() else {
            return;
        };
        match self.assign {
            Some(assign) => assign(target, source),
            None => *target = (self.copy)(source),
        }
    }
}
