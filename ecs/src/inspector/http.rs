//! One request and one response on a connection, within limits of size and time.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

/// For the whole of a request, however it trickles in, and again for the response.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(4);
const LARGEST_HEAD: usize = 16 << 10;
const LARGEST_BODY: usize = 256 << 10;

/// The page may load nothing, be framed by nothing, and turn no text into HTML.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; \
                      connect-src 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'";

/// A status, and why.
pub(super) struct Refusal(pub u16, pub String);

/// A stream whose reads and writes all end by one moment.
struct Timed<'a>(&'a mut TcpStream, Instant);

impl<'a> Timed<'a> {
    fn new(stream: &'a mut TcpStream) -> Self {
        Self(stream, Instant::now() + TIME_LIMIT)
    }

    /// A timeout of zero is an error when it is set.
    fn left(&self) -> Option<Duration> {
        Some(self.1.saturating_duration_since(Instant::now()))
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.set_read_timeout(self.left())?;
        self.0.read(buffer)
    }
}

impl Write for Timed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.set_write_timeout(self.left())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct HttpRequest {
    pub method: String,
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

    pub fn read(stream: &mut TcpStream) -> Result<Self, Refusal> {
        let unfinished = || Refusal(408, "the request did not arrive whole and in time".into());
        // On some systems it has the listener's mode.
        stream.set_nonblocking(false).map_err(|_| unfinished())?;
        let (mut stream, mut bytes) = (Timed::new(stream), Vec::new());
        let mut request = loop {
            let mut piece = [0; 4096];
            let len = stream.read(&mut piece).ok().filter(|&len| len > 0);
            let len = len.ok_or_else(unfinished)?;
            bytes.extend(&piece[..len]);
            match Self::parse(&bytes).map_err(|cause| Refusal(400, cause.to_string()))? {
                Some(request) => break request,
                None if bytes.len() > LARGEST_HEAD => {
                    return Err(Refusal(431, "the headers are too long".into()));
                }
                None => {}
            }
        };
        let len = request
            .header("content-length")
            .map_or(Some(0), |len| len.parse().ok())
            .filter(|&len| len <= LARGEST_BODY);
        let len = len.ok_or_else(|| {
            Refusal(
                413,
                format!("a request may have at most {LARGEST_BODY} bytes"),
            )
        })?;
        let arrived = request.body.len().min(len);
        request.body.resize(len, 0);
        stream
            .read_exact(&mut request.body[arrived..])
            .map_err(|_| unfinished())?;
        Ok(request)
    }

    /// The request with as much of its body as has come, once its head is whole.
    fn parse(bytes: &[u8]) -> Result<Option<Self>, httparse::Error> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(len) = head.parse(bytes)? else {
            return Ok(None);
        };
        let own = |header: &httparse::Header<'_>| {
            let value = String::from_utf8_lossy(header.value);
            (header.name.to_owned(), value.into_owned())
        };
        Ok(Some(Self {
            method: head.method.unwrap_or_default().to_owned(),
            target: head.path.unwrap_or_default().to_owned(),
            headers: head.headers.iter().map(own).collect(),
            body: bytes[len..].to_vec(),
        }))
    }
}

pub(super) struct HttpResponse {
    status: u16,
    kind: &'static str,
    body: String,
}

impl From<Refusal> for HttpResponse {
    fn from(Refusal(status, body): Refusal) -> Self {
        Self {
            status,
            kind: "text/plain",
            body,
        }
    }
}

impl HttpResponse {
    pub fn ok(kind: &'static str, body: String) -> Self {
        Self {
            status: 200,
            kind,
            body,
        }
    }

    pub fn write(self, stream: &mut TcpStream) -> io::Result<()> {
        let Self { status, kind, body } = self;
        let message = format!(
            "HTTP/1.1 {status} \r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close\r\n\
             Cache-Control: no-store\r\nReferrer-Policy: same-origin\r\nX-Content-Type-Options: nosniff\r\n\
             Content-Security-Policy: {POLICY}\r\n\r\n{body}",
            body.len()
        );
        let mut stream = Timed::new(stream);
        stream.write_all(message.as_bytes())?;
        // Closing with input unread would reset the connection, and lose the response.
        stream.0.shutdown(Shutdown::Write)?;
        io::copy(&mut stream.take(4 * LARGEST_BODY as u64), &mut io::sink()).map(drop)
    }
}
