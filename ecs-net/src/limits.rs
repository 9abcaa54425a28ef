//! The limits that both sides go by. The manual lists them.

/// The longest unreliable message. renet sends one of this size in a single packet.
pub const LONGEST_PACKET: usize = 1198;
/// How many packets one update may take.
pub const MOST_PARTS: usize = u8::MAX as usize;
/// The longest description of a protocol.
pub const LONGEST_HELLO: usize = 256 << 10;
/// The most bytes that all the values of one entity may have, or all resources, or one event.
pub const LONGEST_STATE: usize = 16 << 20;
/// The longest request from a client.
pub const LONGEST_REQUEST: usize = 16 << 10;
/// The longest input. Several must fit a packet, as each is sent more than once.
pub const LONGEST_INPUT: usize = 256;
/// How many ticks a client may be ahead of the latest state that it has.
pub const MOST_LEAD: u64 = 128;
/// How many reliable bytes a server sends before the client must acknowledge some.
pub const SERVER_WINDOW: u64 = 1 << 20;
/// The same for a client.
pub const CLIENT_WINDOW: u64 = 64 << 10;
/// How many bytes of events or requests may wait for one peer.
pub const MOST_WAITING: usize = 32 << 20;
/// What a value or a message is taken to cost in memory, besides its bytes.
pub const OVERHEAD: usize = 64;
/// No tick or count is this high, so sums of them cannot overflow.
pub const TOO_HIGH: u64 = 1 << 60;
