//! The derives work wherever a type can be written, under the strictest lints.
#![forbid(unsafe_code)]
#![deny(missing_docs, warnings, clippy::pedantic)]
#![allow(
    clippy::needless_pass_by_value,
    reason = "systems take their parameters by value"
)]

pub mod generics;
mod handles;
pub mod public;
mod scopes;
mod spellings;
