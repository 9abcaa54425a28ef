//! Carries a client's messages over renet.

use std::hash::{BuildHasher, RandomState};
use std::mem;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Instant;

use ecs_net::Channel;
use renet::RenetClient;
use renet_netcode::{ClientAuthentication, NetcodeClientTransport, NetcodeTransportError};

use super::Failure;
use super::guest::Guest;
use super::transport::*;
use crate::Input;

pub struct Connection {
    server: SocketAddr,
    renet: RenetClient,
    transport: NetcodeClientTransport,
    last_update: Instant,
}

impl Connection {
    /// Starts to connect, and returns at once.
    pub fn open(server: SocketAddr) -> Result<Self, Failure> {
        let socket = UdpSocket::bind((local_ip(server.ip()), 0))?;
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: PROTOCOL_ID,
            // The server refuses an id that is in use, so each client draws one at random.
            client_id: RandomState::new().hash_one(()),
            server_addr: server,
            user_data: None,
        };
        Ok(Self {
            server,
            renet: RenetClient::new(connection_config()),
            transport: NetcodeClientTransport::new(unix_time(), authentication, socket)?,
            last_update: Instant::now(),
        })
    }

    /// One tick of the guest, with the traffic before and after it. An error ends the connection.
    pub fn tick(&mut self, guest: &mut Guest, input: Input) -> Result<(), Failure> {
        for (channel, bytes) in self.receive()? {
            guest.client.receive(channel, &bytes)?;
        }
        if self.is_connected() {
            guest.tick(input)?;
            self.send(guest.client.outgoing())?;
        }
        Ok(())
    }

    pub fn is_connected(&self) -> bool {
        self.renet.is_connected()
    }

    pub fn receive(&mut self) -> Result<Vec<(Channel, Vec<u8>)>, Failure> {
        let before = mem::replace(&mut self.last_update, Instant::now());
        let elapsed = self.last_update - before;
        self.renet.update(elapsed);
        let updated = self.transport.update(elapsed, &mut self.renet);
        updated.map_err(|error| self.explain(&error))?;

        let mut messages = Vec::new();
        for channel in CHANNELS {
            while let Some(bytes) = self.renet.receive_message(channel_id(channel)) {
                messages.push((channel, bytes.into()));
            }
        }
        Ok(messages)
    }

    pub fn send(&mut self, messages: Vec<(Channel, Vec<u8>)>) -> Result<(), Failure> {
        for (channel, bytes) in messages {
            self.renet.send_message(channel_id(channel), bytes);
        }
        let sent = self.transport.send_packets(&mut self.renet);
        sent.map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &NetcodeTransportError) -> Failure {
        format!("no connection to {}: {error}", self.server).into()
    }
}

/// Without a goodbye, the ship would stay in the game until the server's timeout.
impl Drop for Connection {
    fn drop(&mut self) {
        self.transport.disconnect();
    }
}

/// A game on one machine opens no port to the network.
fn local_ip(server: IpAddr) -> IpAddr {
    match server {
        _ if server.is_loopback() => server,
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    }
}
