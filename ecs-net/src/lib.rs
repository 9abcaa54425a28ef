#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each module uses only those above it.
mod limits;

mod wire;

mod components;

mod schema;

mod protocol;

mod links;
mod outcome;
mod stats;

mod client;
mod lossy;
mod server;

pub use client::Client;
pub use components::{ClientId, FromClient, Owner, Replicated, Room, ToClient};
pub use lossy::LossyLink;
pub use protocol::Protocol;
pub use server::Server;
pub use stats::Stats;
pub use wire::Channel;
