//! Copying values whose type is known only at run time.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::ptr;

use super::{AnyValue, Component};

/// Copies the values of one component type. Both methods do nothing with a value of another type.
pub(crate) trait Copier: Any + Send + Sync {
    /// Hands a copy of `value` to `take`, which owns it from then on.
    fn copy(&self, value: &AnyValue, take: &mut dyn FnMut(*const u8));

    /// Overwrites `target`, keeping its buffers where the type allows.
    fn assign(&self, target: &mut AnyValue, source: &AnyValue);
}

impl dyn Copier {
    /// A copy for a caller that knows the type, which needs no box. `None` if this copies another type.
    pub fn copy_typed<T: Component>(&self, value: &T) -> Option<T> {
        let this: &dyn Any = self;
        let typed: &TypedCopier<T> = this.downcast_ref()?;
        Some((typed.copy)(value))
    }
}

/// The [`Copier`] for values of `T`.
pub(super) struct TypedCopier<T> {
    pub copy: fn(&T) -> T,
    /// Overwrites a value in place. Without this, the value is replaced by a new copy.
    pub assign: Option<fn(&mut T, &T)>,
}

impl<T: Send + Sync + 'static> Copier for TypedCopier<T> {
    fn copy(&self, value: &AnyValue, take: &mut dyn FnMut(*const u8)) {
        if let Some(value) = value.downcast_ref() {
            let copy = ManuallyDrop::new((self.copy)(value));
            take(ptr::from_ref(&copy).cast());
        }
    }

    fn assign(&self, target: &mut AnyValue, source: &AnyValue) {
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
