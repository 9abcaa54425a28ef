//! The settings of renet that both ends must share.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::time::{Duration, SystemTime};

use ecs_net::Channel;
use renet::{ChannelConfig, ConnectionConfig, SendType};

/// Only programs on the same machine can reach this.
pub const DEFAULT_ADDRESS: SocketAddr =
    SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 5000));
pub const PROTOCOL_ID: u64 = u64::from_be_bytes(*b"arena\0\0\0");
pub const MOST_PLAYERS: usize = 16;

/// renet spends its bytes in this order, so updates cannot starve events.
pub const CHANNELS: [Channel; 2] = [Channel::Reliable, Channel::Unreliable];

pub fn channel_id(channel: Channel) -> u8 {
    match channel {
        Channel::Reliable => 0,
        Channel::Unreliable => 1,
    }
}

pub fn connection_config() -> ConnectionConfig {
    let channels = Vec::from(CHANNELS.map(channel_config));
    ConnectionConfig {
        // renet silently drops updates past this, so it is well above the 32 KiB that the server allows itself.
        available_bytes_per_tick: 60_000,
        server_channels_config: channels.clone(),
        client_channels_config: channels,
    }
}

fn channel_config(channel: Channel) -> ChannelConfig {
    let resend_time = Duration::from_millis(200);
    ChannelConfig {
        channel_id: channel_id(channel),
        // A peer that lets this much of the reliable channel go unacknowledged is disconnected by renet.
        max_memory_usage_bytes: 5 << 20,
        send_type: match channel {
            Channel::Reliable => SendType::ReliableOrdered { resend_time },
            Channel::Unreliable => SendType::Unreliable,
        },
    }
}

/// The clock by which connect tokens expire.
pub fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
