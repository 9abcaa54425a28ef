//! The fixed parts of messages. Values and records follow them.

use serde::{Deserialize, Serialize};

use crate::limits::LONGEST_PACKET;

/// Changes with any change to the wire format.
pub const VERSION: u32 = 1;

/// What the transport must promise for a message. Both kinds must arrive whole and unchanged, or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Channel {
    /// Each message arrives once, and in order.
    Reliable,
    /// A message may be lost, doubled or overtaken. It has at most 1,198 bytes.
    Unreliable,
}

/// Begins a reliable message.
#[derive(Serialize, Deserialize)]
pub enum Reliable {
    /// The first message of each side. The version and the protocol follow.
    Hello,
    /// A piece of a frame follows.
    More,
    /// The last piece of a frame follows.
    Last,
    /// The server has given the client up. A text with the reason follows.
    Refusal,
}

/// Begins what is sent reliably, in pieces.
#[derive(Serialize, Deserialize)]
pub enum Frame {
    /// From the server. A value follows.
    Event { kind: u16 },
    /// From the server. One record follows, which is too large for an update.
    Large { tick: u64 },
    /// From a client. A value follows.
    Request { kind: u16, seen_tick: u64 },
}

/// Begins an unreliable message from the server. A piece of the tick's update follows.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub tick: u64,
    pub index: u8,
    pub count: u8,
}

impl Part {
    /// The most bytes that this header takes.
    pub const BYTES: usize = 11;
}

/// The length of each piece of an update but the last.
pub const PART_BYTES: usize = LONGEST_PACKET - Part::BYTES;

/// Begins an update. Records follow.
#[derive(Serialize, Deserialize)]
pub struct UpdateHeader {
    /// Whether no record had to wait for a later tick, apart from large ones.
    pub is_whole: bool,
    /// Whether all that the client owns is as in this tick, once it has applied the update.
    pub has_own: bool,
    /// How many events the client may have delivered once it shows this update.
    pub released: u64,
    /// How many of the client's reliable bytes the server is done with.
    pub consumed: u64,
    pub echo: Option<Echo>,
}

/// The most bytes that an [`UpdateHeader`] takes.
pub const UPDATE_HEADER_BYTES: usize = 34;

/// Tells a client when its latest report came, so that it can set its clock.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Echo {
    /// That of the report.
    pub stamp: u64,
    /// How many ticks before this update's it came.
    pub held: u16,
}

/// Begins an unreliable message from a client. Inputs follow, from the newest back.
#[derive(Serialize, Deserialize)]
pub struct Report {
    /// How many ticks the client has had.
    pub stamp: u64,
    /// The latest update that it has applied, or zero.
    pub confirmed: u64,
    /// Bit `n` says that it has also applied the one `n + 1` ticks before that.
    pub earlier: u64,
    /// How many of the server's reliable bytes it has taken in.
    pub consumed: u64,
    /// The tick of the newest input.
    pub input_tick: u64,
}

/// Begins an input that is the same for several ticks. Its value follows.
#[derive(Serialize, Deserialize)]
pub struct InputRun {
    pub ticks: u8,
    /// How many ticks before the input's own the world was that the player saw.
    pub lag: u16,
}
