//! All the tests are one program, since each program that links rhai takes time to build.

mod determinism;
mod harness;
mod mistakes;
mod reloading;
mod saves;
mod systems;
