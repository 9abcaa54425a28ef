//! Changing the game from the page, and taking that back.

mod aim;
pub mod consent;
pub mod edits;
mod fallout;
pub mod making;
mod merge;
mod opposite;
mod prepared;
mod sleep;
pub mod undo;
pub mod value_edits;
mod warnings;
