//! The bytes that travel. `docs/wire-format.md` specifies them.

mod bytes;
mod messages;
mod record;
mod stream;
mod value;

pub use bytes::{Reader, append, handle, malformed, put};
pub use messages::{Channel, Echo, Frame, InputRun, PART_BYTES, Part, Reliable, Report};
pub use messages::{UPDATE_HEADER_BYTES, UpdateHeader, VERSION};
pub use record::{Change, Key, Lead, Operation, RecordKind, RecordWriter, read_id};
pub use stream::{Inbox, Outbox};
pub use value::{Encoded, EncodedRef};
