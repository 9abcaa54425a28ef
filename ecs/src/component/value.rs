//! Component values without their type.

use std::any::Any;

/// A component value whose type is known only at run time.
pub(crate) type AnyValue = dyn Any + Send + Sync;
