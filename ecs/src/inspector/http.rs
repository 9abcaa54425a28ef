//! One request and one response on a connection, within limits of size and time.
//!
//! `httparse` does the parsing, but the reading and writing are by hand, as the small server crates each lack
//! something that the inspector promises. `tiny_http` has no read timeout and no limit on headers. The server of
//! `oxhttp` cannot be stopped, and dropping an `Inspector` must free its port.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

/// The time allowed for the whole of a request, however it trickles in, and again for the response.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(4);
const LARGEST_HEAD: usize = 16 << 10;
const LARGEST_BODY: usize = 256 << 10;

/// The page may load nothing, be framed by nothing, and turn no text into HTML.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
                      img-src data:; connect-src 'self'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'";

/// An HTTP error status, with the reason in words.
pub(super) struct Refusal {
    status: u16,
    reason: String,
}

impl Refusal {
    pub fn new(status: u16, reason: impl ToString) -> Self {
        Self {
            status,
            reason: reason.to_string(),
        }
    }

    fn unfinished() -> Self {
        Self::new(408, "the request did not arrive whole and in time")
    }
}

/// A stream whose reads and writes all end by one deadline.
struct TimedStream<'a> {
    socket: &'a mut TcpStream,
    deadline: Instant,
}

impl<'a> TimedStream<'a> {
    fn new(socket: &'a mut TcpStream) -> Self {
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

pub(super) struct HttpRequest {
    pub method: String,
    /// The path, with its query.
    pub target: String,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl HttpRequest {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(held, _)| held.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn read(socket: &mut TcpStream) -> Result<Self, Refusal> {
        // On some systems a socket inherits the non-blocking mode of its listener.
        socket
            .set_nonblocking(false)
            .map_err(|_| Refusal::unfinished())?;
        let mut stream = TimedStream::new(socket);
        let mut request = Self::read_head(&mut stream)?;
        let len = request.body_len()?;
        let arrived = request.body.len().min(len);
        request.body.resize(len, 0);
        stream
            .read_exact(&mut request.body[arrived..])
            .map_err(|_| Refusal::unfinished())?;
        Ok(request)
    }

    /// Reads until the head is whole. The request has as much of its body as came with that.
    fn read_head(stream: &mut TimedStream<'_>) -> Result<Self, Refusal> {
        let mut bytes = Vec::new();
        loop {
            let mut piece = [0; 4096];
            match stream.read(&mut piece) {
                Ok(0) | Err(_) => return Err(Refusal::unfinished()),
                Ok(len) => bytes.extend_from_slice(&piece[..len]),
            }
            let parsed = Self::parse(&bytes).map_err(|cause| Refusal::new(400, cause))?;
            if let Some(request) = parsed {
                return Ok(request);
            }
            if bytes.len() > LARGEST_HEAD {
                return Err(Refusal::new(431, "the headers are too long"));
            }
        }
    }

    /// The length of the body, as the head gives it.
    fn body_len(&self) -> Result<usize, Refusal> {
        let declared = self.header("content-length").unwrap_or("0");
        match declared.parse() {
            Ok(len) if len <= LARGEST_BODY => Ok(len),
            _ => {
                let reason = format!("a request may have at most {LARGEST_BODY} bytes");
                Err(Refusal::new(413, reason))
            }
        }
    }

    /// Returns `None` until the head is whole. Any bytes after the head are the start of the body.
    fn parse(bytes: &[u8]) -> Result<Option<Self>, httparse::Error> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(head_len) = head.parse(bytes)? else {
            return Ok(None);
        };
        let to_owned = |header: &httparse::Header<'_>| {
            let value = String::from_utf8_lossy(header.value);
            (header.name.to_owned(), value.into_owned())
        };
        Ok(Some(Self {
            method: head.method.unwrap_or_default().to_owned(),
            target: head.path.unwrap_or_default().to_owned(),
            headers: head.headers.iter().map(to_owned).collect(),
            body: bytes[head_len..].to_vec(),
        }))
    }
}

pub(super) struct HttpResponse {
    status: u16,
    content_type: &'static str,
    body: String,
}

impl From<Refusal> for HttpResponse {
    fn from(refusal: Refusal) -> Self {
        Self {
            status: refusal.status,
            content_type: "text/plain",
            body: refusal.reason,
        }
    }
}

impl HttpResponse {
    pub fn ok(content_type: &'static str, body: String) -> Self {
        Self {
            status: 200,
            content_type,
            body,
        }
    }

    pub fn write(self, socket: &mut TcpStream) -> io::Result<()> {
        let Self {
            status,
            content_type,
            body,
        } = self;
        let len = body.len();
        let message = format!(
            "HTTP/1.1 {status} \r\n\
             Content-Type: {content_type}; charset=utf-8\r\n\
             Content-Length: {len}\r\n\
             Connection: close\r\n\
             Cache-Control: no-store\r\n\
             Referrer-Policy: same-origin\r\n\
             X-Content-Type-Options: nosniff\r\n\
             Content-Security-Policy: {POLICY}\r\n\
             \r\n\
             {body}"
        );
        let mut stream = TimedStream::new(socket);
        stream.write_all(message.as_bytes())?;
        // Closing with input unread would reset the connection and lose the response, so the rest is read first.
        stream.socket.shutdown(Shutdown::Write)?;
        let mut unread = stream.take(4 * LARGEST_BODY as u64);
        io::copy(&mut unread, &mut io::sink())?;
        Ok(())
    }
}
