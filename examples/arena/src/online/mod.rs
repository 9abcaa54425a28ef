//! The game for several players.
//!
//! A [`Host`] and a [`Guest`] are its two sides, and know no socket. A [`Listener`] and a [`Connection`] carry their
//! messages over renet.

pub mod arguments;
mod connection;
mod digest;
mod figures;
mod guest;
mod host;
mod listener;
mod lobby;
mod protocol;
mod timestep;
pub mod transport;

pub use connection::Connection;
pub use digest::Digest;
pub use figures::Figures;
pub use guest::Guest;
pub use host::Host;
pub use listener::Listener;
pub use lobby::RESPAWN_TICKS;
pub use timestep::Timestep;

/// Whatever ends a program: a socket's error, renet's or the game's.
pub type Failure = Box<dyn std::error::Error>;
