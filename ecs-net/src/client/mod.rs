//! The side that follows.
//!
//! Updates are applied to a store of bytes, whole or not at all. A mirror then makes a world match the store. Prediction
//! has a world and a mirror of its own, so the game's world only ever sees ordinary changes.

mod assembly;
mod blend;
mod clock;
mod connection;
mod copies;
mod delay;
mod guesses;
mod inputs;
mod linking;
mod mirror;
mod parsing;
mod prediction;
mod presenting;
mod staging;
mod state;
mod store;
mod table;
mod ticking;

pub use ticking::Client;
