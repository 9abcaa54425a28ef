//! The answers to the page's questions about the moment that the world shows.

pub mod catalogue;
pub mod entity;
mod form;
pub mod listing;
pub mod memory;
pub mod systems;
