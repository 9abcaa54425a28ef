//! Frames of any length on the reliable channel.
//!
//! A transport gives a connection up if too many reliable bytes wait. So frames go in pieces that keep to the budget, and
//! only so many bytes may be on their way.

use std::collections::VecDeque;
use std::sync::Arc;

use ecs::Error;

use super::bytes::{malformed, put};
use super::messages::Reliable;
use crate::limits::{LONGEST_PACKET, OVERHEAD};

/// The frames that one side has yet to send. Positions count the bytes of frames since the connection began.
#[derive(Default)]
pub struct Outbox {
    frames: VecDeque<Arc<[u8]>>,
    /// How much of the first frame has been sent.
    offset: usize,
    end: u64,
    sent: u64,
    acknowledged: u64,
}

impl Outbox {
    /// Returns the position at which the frame ends.
    pub fn push(&mut self, frame: Arc<[u8]>) -> u64 {
        self.end += frame.len() as u64;
        self.frames.push_back(frame);
        self.end
    }

    /// How many bytes have yet to be sent.
    pub fn backlog(&self) -> u64 {
        self.end - self.sent
    }

    /// The memory that the frames take which have yet to be sent.
    pub fn memory(&self) -> usize {
        self.backlog() as usize + self.frames.len() * OVERHEAD
    }

    /// How many bytes the messages would take that `window` allows now.
    pub fn demand(&self, window: u64) -> usize {
        let bytes = self.backlog().min(self.room(window)) as usize;
        bytes + bytes.min(self.frames.len() + bytes / LONGEST_PACKET)
    }

    fn room(&self, window: u64) -> u64 {
        window - (self.sent - self.acknowledged)
    }

    pub fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    /// Whether the other side is known to have all frames.
    pub fn is_done(&self) -> bool {
        self.acknowledged == self.end
    }

    pub fn check_acknowledgement(&self, position: u64) -> Result<(), Error> {
        if position > self.sent {
            return Err(malformed("it acknowledges bytes that were never sent"));
        }
        Ok(())
    }

    pub fn acknowledge(&mut self, position: u64) {
        self.acknowledged = self.acknowledged.max(position);
    }

    /// Gives `send` messages of at most `budget` bytes in all, so that at most `window` are unacknowledged.
    pub fn send(&mut self, mut budget: usize, window: u64, mut send: impl FnMut(Vec<u8>)) {
        while let Some(frame) = self.frames.front() {
            let rest = &frame[self.offset..];
            let room = budget.min(LONGEST_PACKET).saturating_sub(1);
            let len = rest.len().min(room).min(self.room(window) as usize);
            if len == 0 {
                return;
            }
            let is_last = len == rest.len();
            let mut message = Vec::with_capacity(len + 1);
            let tag = if is_last {
                Reliable::Last
            } else {
                Reliable::More
            };
            put(&mut message, &tag);
            message.extend_from_slice(&rest[..len]);
            budget -= message.len();
            self.sent += len as u64;
            self.offset += len;
            if is_last {
                self.frames.pop_front();
                self.offset = 0;
            }
            send(message);
        }
    }
}

/// Puts the other side's frames together again.
#[derive(Default)]
pub struct Inbox {
    pieces: Vec<u8>,
    pub received: u64,
}

impl Inbox {
    /// Takes a piece in, and gives `accept` the frame if that is then whole. On an error, the piece is left out.
    pub fn receive(
        &mut self,
        piece: &[u8],
        is_last: bool,
        longest: usize,
        accept: impl FnOnce(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let before = self.pieces.len();
        if before + piece.len() > longest {
            return Err(malformed(format_args!(
                "it is longer than the limit of {longest} bytes"
            )));
        }
        self.pieces.extend_from_slice(piece);
        if is_last {
            accept(&self.pieces).inspect_err(|_| self.pieces.truncate(before))?;
            self.pieces = Vec::new();
        }
        self.received += piece.len() as u64;
        Ok(())
    }
}
