//! Reading a request, as RFC 9112 says. What the page never sends, such as a chunked body, is refused.

use std::io::{Read, Write};

use super::response::HttpResponse;
use super::timed::TimedStream;

const LARGEST_HEAD: usize = 16 << 10;
const LARGEST_BODY: usize = 256 << 10;
const MOST_HEADERS: usize = 64;

fn unfinished() -> HttpResponse {
    HttpResponse::refusal(408, "the request did not arrive whole and in time")
}

fn malformed(reason: &str) -> HttpResponse {
    HttpResponse::refusal(400, reason)
}

/// A request without its body.
pub(super) struct RequestHead {
    pub method: String,
    pub host: String,
    pub path: String,
    pub query: String,
    headers: Vec<(String, String)>,
    /// Whether it is of HTTP/1.0.
    is_old: bool,
    body_len: usize,
    /// As much of the body as came with the head.
    body_start: Vec<u8>,
}

impl RequestHead {
    /// Reads until the head is whole. `bytes` gets what has arrived, also if that is refused.
    pub fn read(stream: &mut TimedStream<'_>, bytes: &mut Vec<u8>) -> Result<Self, HttpResponse> {
        loop {
            let mut piece = [0; 4096];
            match stream.read(&mut piece) {
                Ok(0) | Err(_) => return Err(unfinished()),
                Ok(len) => bytes.extend_from_slice(&piece[..len]),
            }
            if let Some(mut head) = Self::parse(bytes)? {
                head.find_host()?;
                head.body_len = head.declared_len()?;
                return Ok(head);
            }
        }
    }

    /// Returns `None` until the head is whole.
    fn parse(bytes: &[u8]) -> Result<Option<Self>, HttpResponse> {
        let too_long = || HttpResponse::refusal(431, "the headers are too long or too many");
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let head_len = match head.parse(&bytes[..bytes.len().min(LARGEST_HEAD)]) {
            Ok(httparse::Status::Complete(len)) => len,
            Ok(httparse::Status::Partial) if bytes.len() < LARGEST_HEAD => return Ok(None),
            Ok(httparse::Status::Partial) if head.path.is_none() => {
                return Err(HttpResponse::refusal(414, "the address is too long"));
            }
            Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
                return Err(too_long());
            }
            Err(httparse::Error::Version) if names_a_version(bytes) => {
                return Err(HttpResponse::refusal(505, "use HTTP/1.1"));
            }
            Err(cause) => return Err(HttpResponse::refusal(400, cause)),
        };
        let to_owned = |header: &httparse::Header<'_>| {
            let value = String::from_utf8_lossy(header.value);
            (header.name.to_owned(), value.into_owned())
        };
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Ok(Some(Self {
            method: head.method.unwrap_or_default().to_owned(),
            host: String::new(),
            path: path.to_owned(),
            query: query.to_owned(),
            headers: head.headers.iter().map(to_owned).collect(),
            is_old: head.version == Some(0),
            body_len: 0,
            body_start: bytes[head_len..].to_vec(),
        }))
    }

    /// The values of all the headers with this name.
    pub fn headers_named(&self, name: &str) -> Vec<&str> {
        let all = self.headers.iter();
        let named = all.filter(|(own, _)| own.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.as_str()).collect()
    }

    /// If the request names a whole URL, the host in that counts, and not the header.
    fn find_host(&mut self) -> Result<(), HttpResponse> {
        self.host = match self.headers_named("host")[..] {
            [host] => host.to_owned(),
            [] if self.is_old => String::new(),
            _ => return Err(malformed("a request must have one Host header")),
        };
        if let Some(url) = self.path.strip_prefix("http://") {
            let (host, path) = url.split_once('/').unwrap_or((url, ""));
            self.host = host.to_owned();
            self.path = format!("/{path}");
        }
        Ok(())
    }

    /// The length of the body, as the head gives it.
    fn declared_len(&self) -> Result<usize, HttpResponse> {
        let lengths = self.headers_named("content-length");
        let codings = self.headers_named("transfer-encoding");
        if !codings.is_empty() {
            return Err(self.refuse_codings(&codings.join(","), !lengths.is_empty()));
        }
        let digits = match lengths[..] {
            [] => "0",
            [digits] if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                digits
            }
            _ => return Err(malformed("Content-Length must be one number")),
        };
        let len = digits.parse().ok().filter(|&len| len <= LARGEST_BODY);
        let reason = format!("a request may have at most {LARGEST_BODY} bytes");
        len.ok_or_else(|| HttpResponse::refusal(413, reason))
    }

    fn refuse_codings(&self, codings: &str, has_length: bool) -> HttpResponse {
        let (others, last) = codings.rsplit_once(',').unwrap_or(("", codings));
        if has_length || self.is_old || !last.trim().eq_ignore_ascii_case("chunked") {
            malformed("the length of the body is unclear; send only a Content-Length")
        } else if others.trim().is_empty() {
            HttpResponse::refusal(411, "send the body whole, with a Content-Length")
        } else {
            HttpResponse::refusal(501, "send the body without any transfer coding")
        }
    }

    pub fn read_body(self, stream: &mut TimedStream<'_>) -> Result<Vec<u8>, HttpResponse> {
        // Such a client waits to be told that its head has been accepted.
        let expectations = self.headers_named("expect");
        let is_waiting = expectations
            .iter()
            .any(|own| own.eq_ignore_ascii_case("100-continue"));
        if is_waiting && !self.is_old {
            let written = stream.write_all(b"HTTP/1.1 100 \r\n\r\n");
            written.map_err(|_| unfinished())?;
        }
        let mut body = self.body_start;
        let arrived = body.len().min(self.body_len);
        body.resize(self.body_len, 0);
        let rest = stream.read_exact(&mut body[arrived..]);
        rest.map_err(|_| unfinished())?;
        Ok(body)
    }
}

/// Whether the first line ends in some version of HTTP, and so is not just malformed.
fn names_a_version(bytes: &[u8]) -> bool {
    let line = bytes
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let last_word = line.trim_ascii_end().rsplit(|&byte| byte == b' ').next();
    matches!(
        last_word,
        Some([b'H', b'T', b'T', b'P', b'/', b'0'..=b'9', b'.', b'0'..=b'9'])
    )
}
