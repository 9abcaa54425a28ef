//! The HTTP server. It takes one request on each connection, within limits of size and time.
//!
//! `httparse` does the parsing, but the reading and writing are by hand, as the small server crates each lack
//! something that the inspector promises. `tiny_http` has no read timeout and no limit on headers. The server of
//! `oxhttp` cannot be stopped, and dropping an `Inspector` must free its port.

mod assets;
mod request;
mod response;
pub mod server;
mod timed;
