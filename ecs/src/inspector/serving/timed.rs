//! Reading and writing that end by a deadline.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

/// The time allowed for the whole of a request, however it trickles in, and again for the response.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(4);

/// A stream whose reads and writes all end by one deadline.
pub(super) struct TimedStream<'a> {
    socket: &'a mut TcpStream,
    deadline: Instant,
}

impl<'a> TimedStream<'a> {
    pub fn new(socket: &'a mut TcpStream) -> Self {
        Self {
            socket,
            deadline: Instant::now() + TIME_LIMIT,
        }
    }

    /// This is zero after the deadline. Setting a timeout of zero is an error, which ends the read or the write.
    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

impl Read for TimedStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(Some(self.time_left()))?;
        self.socket.read(buffer)
    }
}

impl Write for TimedStream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(Some(self.time_left()))?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
