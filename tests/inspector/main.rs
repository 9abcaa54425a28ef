//! The inspector, as a client of its server sees it. `tests/browser` drives the page.

#[path = "../common/mod.rs"]
mod common;

mod defined;
mod editing;
mod game;
mod panels;
mod past;
mod server;
mod undo;
mod views;
mod writers;
