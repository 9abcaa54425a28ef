//! The threads that listen, and who is let in.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::ask::Ask;
use super::http::{HttpRequest, HttpResponse, Refusal, TIME_LIMIT};
use crate::error::{Error, ErrorKind};

const MOST_CONNECTIONS: usize = 32;
/// A listener cannot be woken portably, so it looks for connections, and for its end, this often.
const ACCEPT_INTERVAL: Duration = Duration::from_millis(10);

const PAGE: &str = concat!(
    include_str!("page/index.html"),
    "<style>",
    include_str!("page/style.css"),
    "</style><script type=\"module\">",
    include_str!("page/dom.js"),
    include_str!("page/address.js"),
    include_str!("page/connection.js"),
    include_str!("page/edits.js"),
    include_str!("page/fields.js"),
    include_str!("page/values.js"),
    include_str!("page/list.js"),
    include_str!("page/entity.js"),
    include_str!("page/pipeline.js"),
    include_str!("page/memory.js"),
    include_str!("page/time.js"),
    include_str!("page/app.js"),
    "</script>"
);

pub(super) struct PendingAsk {
    ask: Ask,
    /// Soon after this time the client gets a failure, so the edit must not be made any more.
    deadline: Instant,
    reply: SyncSender<Result<Value, Error>>,
}

impl PendingAsk {
    pub fn answer_with(self, answer: impl FnOnce(Ask) -> Result<Value, Error>) {
        if Instant::now() < self.deadline {
            _ = self.reply.try_send(answer(self.ask));
        }
    }
}

pub(super) struct Server {
    pub url: String,
    pub jobs: Receiver<PendingAsk>,
    /// Dropping the sender ends the thread.
    listening: Option<(Sender<()>, JoinHandle<()>)>,
}

struct RequestHandler {
    token: String,
    is_loopback: bool,
    jobs: SyncSender<PendingAsk>,
}

impl Server {
    pub fn start(address: SocketAddr) -> Result<Self, Error> {
        let failure = |cause: std::io::Error| {
            let advice = match cause.kind() {
                std::io::ErrorKind::AddrInUse => {
                    " (another copy of the game may have it; close that, or pass another port to \
                     `start_on`)"
                }
                _ => "",
            };
            Error::other(cause)
                .of_kind(ErrorKind::Io)
                .while_doing(format_args!(
                    "the inspector cannot listen on {address}{advice}"
                ))
        };
        let listener = TcpListener::bind(address).map_err(failure)?;
        listener.set_nonblocking(true).map_err(failure)?;
        let mut shown = listener.local_addr().map_err(failure)?;
        if shown.ip().is_unspecified() {
            shown.set_ip(if shown.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|cause| failure(std::io::Error::other(cause.to_string())))?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        let url = format!("http://{shown}/?token={token}");

        let ((sender, jobs), (alive, ending)) =
            (mpsc::sync_channel(MOST_CONNECTIONS), mpsc::channel());
        let handler = Arc::new(RequestHandler {
            token,
            is_loopback: address.ip().is_loopback(),
            jobs: sender,
        });
        let listen = move || {
            while ending.recv_timeout(ACCEPT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                for stream in listener
                    .incoming()
                    .map_while(Result::ok)
                    .take(MOST_CONNECTIONS)
                {
                    // Each connection holds a clone.
                    if Arc::strong_count(&handler) <= MOST_CONNECTIONS {
                        let handler = Arc::clone(&handler);
                        _ = thread::Builder::new()
                            .name("inspector client".into())
                            .spawn(move || handler.serve(stream));
                    }
                }
            }
        };
        let thread = thread::Builder::new()
            .name("inspector".into())
            .spawn(listen)
            .map_err(failure)?;
        Ok(Self {
            url,
            jobs,
            listening: Some((alive, thread)),
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.listening.take() {
            drop(alive);
            _ = thread.join();
        }
    }
}

impl RequestHandler {
    fn serve(&self, mut stream: TcpStream) {
        let response = HttpRequest::read(&mut stream).and_then(|request| self.respond(&request));
        _ = response
            .unwrap_or_else(HttpResponse::from)
            .write(&mut stream);
    }

    fn respond(&self, request: &HttpRequest) -> Result<HttpResponse, Refusal> {
        let host = request.header("host").unwrap_or_default();
        if !self.answers_to(host) {
            return Err(Refusal(
                403,
                "use `localhost` or an IP address as the host".into(),
            ));
        }
        if request
            .header("origin")
            .is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        {
            return Err(Refusal(403, "only the inspector's own page may ask".into()));
        }
        let (path, query) = request
            .target
            .split_once('?')
            .unwrap_or((&request.target, ""));
        let mut pairs = query.split('&');
        let token = pairs.find_map(|pair| pair.strip_prefix("token="));
        if !token.is_some_and(|token| self.is_token(token)) {
            return Err(Refusal(
                403,
                "the token is wrong; open the URL that the game printed when it started".into(),
            ));
        }
        match (request.method.as_str(), path) {
            ("GET", "/") => Ok(HttpResponse::ok("text/html", PAGE.into())),
            ("POST", "/ask") => Ok(HttpResponse::ok(
                "application/json",
                self.pass_on(&request.body)?.to_string(),
            )),
            _ => Err(Refusal(404, "there is no such page".into())),
        }
    }

    /// Any other name could be one that a hostile site has pointed here.
    fn answers_to(&self, host: &str) -> bool {
        let name = host
            .rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
            .map_or(host, |(name, _)| name);
        let address = name
            .trim_start_matches('[')
            .trim_end_matches(']')
            .parse::<IpAddr>();
        name.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback() || !self.is_loopback)
    }

    /// Takes as long wherever the first wrong character is.
    fn is_token(&self, offered: &str) -> bool {
        let pairs = self.token.bytes().zip(offered.bytes());
        let differences = pairs.fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b)));
        differences == 0 && offered.len() == self.token.len()
    }

    fn pass_on(&self, body: &[u8]) -> Result<Value, Refusal> {
        let ask = serde_json::from_slice(body).map_err(|cause| Refusal(400, cause.to_string()))?;
        let (reply, answer) = mpsc::sync_channel(1);
        let job = PendingAsk {
            ask,
            deadline: Instant::now() + TIME_LIMIT / 2,
            reply,
        };
        let sent = self.jobs.try_send(job).ok();
        let answer = sent.and_then(|()| answer.recv_timeout(TIME_LIMIT).ok());
        answer
            .ok_or(Refusal(503, "the game is not calling `poll`".into()))?
            .map_err(|error| Refusal(422, error.to_string()))
    }
}
