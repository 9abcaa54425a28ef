//! Writing a response.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};

use super::timed::TimedStream;

/// How much of a refused request is read and thrown away.
const MOST_DISCARDED: u64 = 1 << 20;

/// The page may load only its own files, be framed by nothing, and turn no text into HTML.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; \
                      connect-src 'self'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'";

pub(super) struct HttpResponse {
    status: u16,
    content_type: &'static str,
    /// The methods that the path takes, if the request had another.
    allowed: Option<&'static str>,
    body: String,
}

impl HttpResponse {
    pub fn ok(content_type: &'static str, body: String) -> Self {
        Self {
            status: 200,
            content_type,
            allowed: None,
            body,
        }
    }

    /// An error status, with the reason in words.
    pub fn refusal(status: u16, reason: impl ToString) -> Self {
        Self {
            status,
            ..Self::ok("text/plain", reason.to_string())
        }
    }

    pub fn wrong_method(allowed: &'static str) -> Self {
        Self {
            allowed: Some(allowed),
            ..Self::refusal(405, format_args!("this path takes {allowed}"))
        }
    }

    /// The response to `HEAD` has the headers that the one to `GET` would have, and no body.
    pub fn write(self, is_for_head: bool, socket: &mut TcpStream) -> io::Result<()> {
        let Self {
            status,
            content_type,
            allowed,
            body,
        } = self;
        let len = body.len();
        let body = if is_for_head { "" } else { &body };
        let allow = allowed.map(|methods| format!("Allow: {methods}\r\n"));
        let allow = allow.unwrap_or_default();
        let message = format!(
            "HTTP/1.1 {status} \r\n\
             Content-Type: {content_type}; charset=utf-8\r\n\
             Content-Length: {len}\r\n\
             Connection: close\r\n\
             Cache-Control: no-store\r\n\
             Referrer-Policy: same-origin\r\n\
             X-Content-Type-Options: nosniff\r\n\
             Content-Security-Policy: {POLICY}\r\n\
             {allow}\r\n\
             {body}"
        );
        TimedStream::new(socket).write_all(message.as_bytes())?;
        // Closing with input unread would reset the connection and lose the response, so the rest is read first.
        socket.shutdown(Shutdown::Write)?;
        let mut unread = TimedStream::new(socket).take(MOST_DISCARDED);
        io::copy(&mut unread, &mut io::sink())?;
        Ok(())
    }
}
