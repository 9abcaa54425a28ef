//! Choosing the clients that get an event.

use std::sync::Arc;

use ecs::{Entity, Error, ErrorKind};

use super::audience::Audience;
use super::replica::Replicas;
use crate::components::ClientId;
use crate::limits::{LONGEST_STATE, MOST_WAITING};
use crate::protocol::{Kinds, Letter};
use crate::wire::{Frame, put};

/// Queues an event for each of them. It returns those for which too much is waiting now.
pub fn post(
    letter: &Letter,
    kinds: &Kinds,
    audience: &mut Audience,
    replicas: &Replicas,
) -> Result<Vec<ClientId>, Error> {
    let kind = &kinds[letter.kind];
    let len = letter.value.bytes.len();
    if len > LONGEST_STATE {
        let name = &kind.name;
        let message = format!("an event `{name}` is longer than {LONGEST_STATE} bytes");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    let mut frame = Vec::new();
    put(&mut frame, &Frame::Event { kind: letter.kind });
    letter.value.view().write(&mut frame);
    let frame: Arc<[u8]> = frame.into();
    let named = kind.handles(letter.value.view());

    let mut overwhelmed = Vec::new();
    let seats = match letter.to {
        Some(client) => audience.seats.range(client..=client),
        None => audience.seats.range(..),
    };
    for (&client, &seat) in seats {
        let peer = audience.peers[seat as usize]
            .as_mut()
            .expect("it has a seat");
        let is_hidden = |&entity: &Entity| match replicas.get(entity.into()) {
            Some(_) => !peer.views.sees(entity),
            None => audience.secrets.is_hidden(entity, client),
        };
        if letter.to.is_none() && named.iter().any(is_hidden) {
            continue;
        }
        peer.outbox.push(Arc::clone(&frame));
        peer.events.push(named.clone(), len);
        peer.meter.count(letter.kind, len);
        if peer.waiting_events() > MOST_WAITING {
            overwhelmed.push(client);
        }
    }
    Ok(overwhelmed)
}
