//! A value as a tree of fields, which needs no Rust type.

mod convert;
mod display;
mod mistake;
mod path;
mod tree;

pub use convert::FromValue;
pub(crate) use mistake::{FieldError, FieldResult};
pub use path::FieldPath;
pub(crate) use path::position_in;
pub use tree::Value;
