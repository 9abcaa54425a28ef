//! A value as a tree of fields, which needs no Rust type.

mod convert;
mod display;
mod mistake;
mod path;
mod plain;
mod tree;

pub use convert::FromValue;
pub(crate) use mistake::{FieldError, FieldResult};
pub use path::FieldPath;
pub(crate) use path::position_in;
pub(crate) use plain::PlainValue;
pub use tree::Value;
