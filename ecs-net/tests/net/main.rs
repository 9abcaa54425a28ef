//! Servers and clients in one process, through the public API.

mod bad_peers;
mod budgets;
mod corrections;
mod events;
mod fuzzing;
mod game;
mod harness;
mod hazards;
mod hooks;
mod interpolation;
mod model;
mod prediction;
mod protocols;
mod state;
mod values;
mod visibility;
