//! Which types travel, and how each is encoded, decoded and put in a world.

mod builder;
mod codec;
mod hello;
mod kind;
mod kinds;
mod mail;

pub use builder::Protocol;
pub use hello::{read_hello, write_hello};
pub use kind::{Kind, KindId, Role, name_of};
pub use kinds::Kinds;
pub use mail::{Letter, Mailroom};
