//! Giving the server's world what its clients have sent. Nothing that a client sends is an error of the game's.

use std::collections::BTreeSet;

use ecs::{Entity, EntityMap, Error, World};

use super::audience::Audience;
use crate::outcome::Outcome;
use crate::protocol::{KindId, Kinds};
use crate::wire::Encoded;

/// How many of one client's requests are delivered in a tick. The others wait.
const REQUESTS_PER_TICK: usize = 256;

/// Writes each client's input to its entities.
pub struct Driver {
    kind: KindId,
    default: Encoded,
    /// The entities that were given an input in the last tick.
    driven: BTreeSet<Entity>,
}

impl Driver {
    pub fn new(kind: KindId, default: Encoded) -> Self {
        let driven = BTreeSet::new();
        Self {
            kind,
            default,
            driven,
        }
    }

    pub fn give_inputs(
        &mut self,
        world: &mut World,
        audience: &mut Audience,
        kinds: &Kinds,
        tick: u64,
    ) -> Result<(), Error> {
        let kind = &kinds[self.kind];
        audience.each_peer(|peer| {
            peer.meter.totals.late_inputs += u64::from(peer.inputs.advance(tick))
        });
        let mut left_alone = std::mem::take(&mut self.driven);
        for &client in audience.seats.keys() {
            let peer = audience.peer(client).expect("it has a seat");
            let Some(input) = peer.inputs.holding(tick) else {
                continue;
            };
            let input = input.value.view();
            let map = peer.trusted_handles(kind, input);
            for entity in audience.owned_by(client) {
                // The world may refuse a client's value, as for a unique key. The entity then gets the default.
                if world.has_id(entity, kind.id)
                    && kind.put(input, &map, world, entity.into()).is_ok()
                {
                    left_alone.remove(&entity);
                    self.driven.insert(entity);
                }
            }
        }

        // An entity whose player has gone must not run on with the last input.
        let mut outcome = Outcome::default();
        for entity in left_alone {
            if world.has_id(entity, kind.id) {
                outcome.note(kind.put(
                    self.default.view(),
                    &EntityMap::new(),
                    world,
                    entity.into(),
                ));
            }
        }
        outcome.finish()
    }
}

pub fn give_requests(world: &mut World, audience: &mut Audience, kinds: &Kinds) {
    audience.each_peer(|peer| {
        for _ in 0..REQUESTS_PER_TICK {
            let Some(request) = peer.requests.pop_front() else {
                return;
            };
            peer.request_bytes -= request.len;
            let kind = &kinds[request.kind];
            let map = peer.trusted_handles(kind, request.value.view());
            let sender = Some((peer.id, request.seen_tick));
            // The value has been read before, so this fails only if its type refuses a handle that has been made dead.
            let _ = kind.deliver(request.value.view(), &map, sender, world);
        }
    });
}
