//! The side that is always right.
//!
//! The server keeps each replicated value as bytes, with the tick at which each field last changed. For each client and
//! entity it keeps the latest tick that the client has acknowledged. It sends the fields that have changed since, until
//! they are acknowledged too. They are values and not differences, so they suit whatever later state the client has.

mod audience;
mod capture;
mod delivery;
mod events;
mod flow;
mod inputs;
mod past;
mod peer;
mod posting;
mod receiving;
mod records;
mod replica;
mod secrets;
mod sending;
mod ticking;
mod views;

pub use ticking::Server;
