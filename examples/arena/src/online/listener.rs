//! Carries a host's messages over renet.

use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::time::Instant;
use std::{io, mem};

use ecs_net::ClientId;
use renet::{RenetServer, ServerEvent};
use renet_netcode::{NetcodeServerTransport, ServerAuthentication, ServerConfig};

use super::host::Host;
use super::transport::*;

pub struct Listener {
    address: SocketAddr,
    renet: RenetServer,
    transport: NetcodeServerTransport,
    /// renet's id for each client. A client chooses that itself, so the game goes by the server's.
    peers: BTreeMap<ClientId, renet::ClientId>,
    last_update: Instant,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        let address = socket.local_addr()?;
        let config = ServerConfig {
            current_time: unix_time(),
            max_clients: MOST_PLAYERS,
            protocol_id: PROTOCOL_ID,
            public_addresses: vec![address],
            authentication: ServerAuthentication::Unsecure,
        };
        Ok(Self {
            address,
            renet: RenetServer::new(connection_config()),
            transport: NetcodeServerTransport::new(config, socket)?,
            peers: BTreeMap::new(),
            last_update: Instant::now(),
        })
    }

    /// This has the port that the system chose, if it was asked for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Gives the host all that has arrived. It cannot fail, as no client may stop the server.
    pub fn receive(&mut self, host: &mut Host) {
        let before = mem::replace(&mut self.last_update, Instant::now());
        let elapsed = self.last_update - before;
        self.renet.update(elapsed);
        if let Err(error) = self.transport.update(elapsed, &mut self.renet) {
            eprintln!("cannot receive: {error}");
        }
        while let Some(event) = self.renet.get_event() {
            self.follow(event, host);
        }
        self.peers.retain(|&client, &mut peer| {
            let Err(error) = deliver(&mut self.renet, peer, client, host) else {
                return true;
            };
            println!("{client} is disconnected: {error}");
            self.renet.disconnect(peer);
            host.leave(client);
            false
        });
    }

    fn follow(&mut self, event: ServerEvent, host: &mut Host) {
        match event {
            ServerEvent::ClientConnected { client_id } => {
                let client = host.join();
                self.peers.insert(client, client_id);
                println!("{client} has joined");
            }
            ServerEvent::ClientDisconnected { client_id, .. } => {
                // A client that was disconnected for a bad message has been forgotten already.
                let known = self.peers.iter().find(|&(_, &peer)| peer == client_id);
                if let Some((&client, _)) = known {
                    self.peers.remove(&client);
                    host.leave(client);
                    println!("{client} has left");
                }
            }
        }
    }

    pub fn send(&mut self, host: &mut Host) {
        for (client, channel, bytes) in host.server.outgoing() {
            let peer = self.peers[&client];
            self.renet.send_message(peer, channel_id(channel), bytes);
        }
        self.transport.send_packets(&mut self.renet);
    }
}

/// Passes on one client's messages, up to the first that is refused.
fn deliver(
    renet: &mut RenetServer,
    peer: renet::ClientId,
    client: ClientId,
    host: &mut Host,
) -> Result<(), ecs::Error> {
    for channel in CHANNELS {
        while let Some(bytes) = renet.receive_message(peer, channel_id(channel)) {
            host.server.receive(client, channel, &bytes)?;
        }
    }
    Ok(())
}
