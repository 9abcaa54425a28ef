//! A small game with mods in [rhai](https://rhai.rs). README.md has the API that scripts see.
//!
//! A mod is loaded in three steps. Its top level runs once and *declares* types, fields and systems. Those are *bound*
//! to ids and fields of the ECS. Then its systems are installed, and each is *called* for one row at a time.

mod bindings;
mod declarations;
mod engine;
mod folder;
pub mod game;
mod mistake;
mod mods;
mod row;
mod script;
mod system;
mod values;

pub use folder::Folder;
pub use mistake::Mistake;
pub use mods::Mods;
