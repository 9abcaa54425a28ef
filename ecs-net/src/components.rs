//! The components and events through which a game's systems deal with the network.

use std::fmt;

use ecs::{Component, TagComponent};
use serde::{Deserialize, Serialize};

/// Marks an entity that the server sends to its clients.
///
/// A client's copies have it too. The client despawns any other entity that has it, when its first update arrives.
#[derive(TagComponent, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(save = "net.replicated")]
#[meta(group = "Network")]
pub struct Replicated;

/// Names one connection. A server gives no id twice, nor that of an [`Owner`] which its world had when the server was
/// made or has ticked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClientId(pub(crate) u64);

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {}", self.0)
    }
}

/// The client that controls a replicated entity. Every client that sees the entity gets this component.
///
/// The owner sees the entity in any [`Room`], gets its private components, gives it input, and predicts it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save = "net.owner")]
#[meta(group = "Network")]
pub struct Owner(pub ClientId);

/// Shows an entity only to the clients that have [joined](crate::Server::join) this room. Without one, all see it.
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[component(save = "net.room")]
#[meta(group = "Network")]
pub struct Room(pub u64);

/// The event that the server's world gets for a client's [request](crate::Protocol::request).
#[derive(Component, Clone, Debug, PartialEq)]
#[component(transient)]
#[non_exhaustive]
pub struct FromClient<E: Send + Sync + 'static> {
    /// Who has sent it.
    pub client: ClientId,
    /// The tick that the client was showing, for [`Server::world_at`](crate::Server::world_at).
    pub seen_tick: u64,
    /// What it has sent. A handle in it is dead unless the client may see that entity.
    pub event: E,
}

/// Send this in the server's world to give an [event](crate::Protocol::event) to one client, which gets a plain `E`.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(transient)]
pub struct ToClient<E: Send + Sync + 'static>(pub ClientId, pub E);
