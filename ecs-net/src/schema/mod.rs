//! The structure of a type, as serde shows it.
//!
//! postcard is compact, but says nothing about its own bytes. A schema supplies what is missing: where the fields of a
//! value are, whether bytes are safe to decode, whether a value fits postcard at all, and how two protocols differ.

mod defined;
mod describe;
mod node;
mod probe;
mod skip;
mod trace;
mod write;

pub use defined::read_defined;
pub use node::Schema;
