//! The threads that listen, and who is let in.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::assets;
use super::request::RequestHead;
use super::response::HttpResponse;
use super::timed::{TIME_LIMIT, TimedStream};
use crate::error::{Error, ErrorKind};
use crate::inspector::ask::Ask;

const MOST_CONNECTIONS: usize = 32;
/// A listener cannot be woken portably, so it looks for connections, and for its end, this often.
const ACCEPT_INTERVAL: Duration = Duration::from_millis(10);

/// A request that waits for the game's thread to answer it.
pub(crate) struct PendingAsk {
    ask: Ask,
    /// Soon after this time the client gets a failure, so the edit must not be made any more.
    deadline: Instant,
    reply: SyncSender<Result<Value, Error>>,
}

impl PendingAsk {
    pub(in crate::inspector) fn answer_with(
        self,
        answer: impl FnOnce(Ask) -> Result<Value, Error>,
    ) {
        if Instant::now() >= self.deadline {
            return;
        }
        let answer = answer(self.ask);
        // Sending fails only if the client's thread has stopped waiting.
        _ = self.reply.try_send(answer);
    }
}

pub(crate) struct Server {
    pub url: String,
    pub asks: Receiver<PendingAsk>,
    /// The listening thread, and a sender that ends it by being dropped.
    listening: Option<(Sender<()>, JoinHandle<()>)>,
}

/// What the threads of the connections share.
struct RequestHandler {
    token: String,
    is_loopback: bool,
    asks: SyncSender<PendingAsk>,
}

impl Server {
    pub fn start(address: SocketAddr) -> Result<Self, Error> {
        Self::listen(address).map_err(|cause| cannot_listen(address, cause))
    }

    fn listen(address: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let token = random_token()?;
        let url = format!("http://{}/?token={token}", address_to_show(&listener)?);

        let (sender, asks) = mpsc::sync_channel(MOST_CONNECTIONS);
        let (alive, ending) = mpsc::channel();
        let handler = Arc::new(RequestHandler {
            token,
            is_loopback: address.ip().is_loopback(),
            asks: sender,
        });
        let thread = thread::Builder::new()
            .name("inspector".into())
            .spawn(move || {
                while ending.recv_timeout(ACCEPT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    accept_waiting(&listener, &handler);
                }
            })?;
        Ok(Self {
            url,
            asks,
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

fn cannot_listen(address: SocketAddr, cause: io::Error) -> Error {
    let advice = if cause.kind() == io::ErrorKind::AddrInUse {
        " (another copy of the game may have it; close that, or pass another port to `start_on`)"
    } else {
        ""
    };
    Error::other(cause)
        .of_kind(ErrorKind::Io)
        .while_doing(format_args!(
            "the inspector cannot listen on {address}{advice}"
        ))
}

/// The listener's address. A browser cannot open "all interfaces", so loopback stands for that.
fn address_to_show(listener: &TcpListener) -> io::Result<SocketAddr> {
    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        let loopback = match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        };
        address.set_ip(loopback);
    }
    Ok(address)
}

fn random_token() -> io::Result<String> {
    let mut secret = [0; 16];
    getrandom::fill(&mut secret).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(secret)))
}

/// Gives each waiting connection a thread. One that is over the limit, or gets no thread, is closed.
fn accept_waiting(listener: &TcpListener, handler: &Arc<RequestHandler>) {
    let waiting = listener.incoming().map_while(Result::ok);
    for stream in waiting.take(MOST_CONNECTIONS) {
        // Each connection holds a clone of the handler, so its count tells how many are open.
        if Arc::strong_count(handler) <= MOST_CONNECTIONS {
            let handler = Arc::clone(handler);
            let thread = thread::Builder::new().name("inspector client".into());
            _ = thread.spawn(move || handler.serve(stream));
        }
    }
}

impl RequestHandler {
    fn serve(&self, mut socket: TcpStream) {
        // On some systems a socket inherits the non-blocking mode of its listener.
        if socket.set_nonblocking(false).is_err() {
            return;
        }
        let mut stream = TimedStream::new(&mut socket);
        let mut arrived = Vec::new();
        let head = RequestHead::read(&mut stream, &mut arrived);
        let (Ok(response) | Err(response)) = head.and_then(|head| self.respond(head, &mut stream));
        let is_for_head = arrived.trim_ascii_start().starts_with(b"HEAD ");
        // If the client has gone, there is nobody to tell.
        _ = response.write(is_for_head, &mut socket);
    }

    fn respond(
        &self,
        head: RequestHead,
        stream: &mut TimedStream<'_>,
    ) -> Result<HttpResponse, HttpResponse> {
        self.check_sender(&head)?;
        // A browser asks for the page's files without the token. They are the same for every game, and tell nothing.
        if !head.path.starts_with(assets::FOLDER) {
            self.check_token(&head.query)?;
        }
        if head.path == "/ask" {
            if head.method != "POST" {
                return Err(HttpResponse::wrong_method("POST"));
            }
            let answer = self.pass_on(&head.read_body(stream)?)?;
            return Ok(HttpResponse::ok("application/json", answer.to_string()));
        }
        match (assets::find(&head.path), head.method.as_str()) {
            (Some((content_type, text)), "GET" | "HEAD") => {
                Ok(HttpResponse::ok(content_type, text.to_owned()))
            }
            (Some(_), _) => Err(HttpResponse::wrong_method("GET, HEAD")),
            (None, _) => Err(HttpResponse::refusal(404, "there is no such page")),
        }
    }

    /// Checks the request's host and origin.
    fn check_sender(&self, head: &RequestHead) -> Result<(), HttpResponse> {
        if !self.answers_to(&head.host) {
            let reason = "use `localhost` or an IP address as the host";
            return Err(HttpResponse::refusal(403, reason));
        }
        let is_own = |origin: &str| origin.strip_prefix("http://") == Some(&head.host);
        if !head.headers_named("origin").into_iter().all(is_own) {
            let reason = "only the inspector's own page may ask";
            return Err(HttpResponse::refusal(403, reason));
        }
        Ok(())
    }

    fn check_token(&self, query: &str) -> Result<(), HttpResponse> {
        let token = query
            .split('&')
            .find_map(|pair| pair.strip_prefix("token="));
        if !token.is_some_and(|token| self.is_token(token)) {
            let reason = "the token is wrong; open the URL that the game printed when it started";
            return Err(HttpResponse::refusal(403, reason));
        }
        Ok(())
    }

    /// Whether the host is `localhost` or a fitting IP address. Any other name could be one that a hostile site has
    /// pointed here.
    fn answers_to(&self, host: &str) -> bool {
        let name = match host.rsplit_once(':') {
            Some((name, port)) if port.parse::<u16>().is_ok() => name,
            _ => host,
        };
        let address = name
            .trim_start_matches('[')
            .trim_end_matches(']')
            .parse::<IpAddr>();
        name.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback() || !self.is_loopback)
    }

    /// The comparison takes as long wherever the first wrong character is, so that its time gives nothing away.
    fn is_token(&self, offered: &str) -> bool {
        let pairs = self.token.bytes().zip(offered.bytes());
        let differences = pairs.fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b)));
        differences == 0 && offered.len() == self.token.len()
    }

    /// Passes a request to the game's thread, and waits for the answer.
    fn pass_on(&self, body: &[u8]) -> Result<Value, HttpResponse> {
        let ask =
            serde_json::from_slice(body).map_err(|cause| HttpResponse::refusal(400, cause))?;
        let (reply, replies) = mpsc::sync_channel(1);
        let pending = PendingAsk {
            ask,
            deadline: Instant::now() + TIME_LIMIT / 2,
            reply,
        };
        let not_polling = || HttpResponse::refusal(503, "the game is not calling `poll`");
        self.asks.try_send(pending).map_err(|_| not_polling())?;
        let answer = replies
            .recv_timeout(TIME_LIMIT)
            .map_err(|_| not_polling())?;
        answer.map_err(|error| HttpResponse::refusal(422, error))
    }
}
