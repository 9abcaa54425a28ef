//! Loading. All that can fail comes before the first change to the world.

mod decode;
mod exact;
mod loaded;
mod mapping;
mod migration;
mod required;
mod run;
mod sleeping;
mod spawning;

pub use loaded::Loaded;
pub use migration::Migration;
pub(super) use run::load;
