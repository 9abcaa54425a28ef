//! Values by [`ComponentId`](crate::ComponentId), for scripts and tools that do not know the Rust types.

mod access;
mod changes;
mod commands;
mod defining;
mod events;
mod field;
mod holder;
mod hooks;
mod listing;
mod registry;
mod rows;
mod showing;
mod values;

pub use changes::{Change, ChangeKind, ChangeReader};
pub use field::Field;
pub use holder::Holder;
pub use hooks::ValueChange;
pub(crate) use registry::intern;
pub use rows::{DynamicRow, DynamicRows};
pub use values::{ComponentRef, ComponentValue};
