//! The value of a compiled type as a [`Value`](crate::value::Value), and back, through serde.

mod build;
mod capture;
mod compare;
mod editor;

pub(super) use build::{Build, build};
pub(crate) use editor::TreeEditor;
