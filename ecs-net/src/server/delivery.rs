//! Giving the server's world what its clients have sent. Nothing that a client sends is an error of the game's.

use std::collections::BTreeMap;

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
    /// The inputs that were given in the last tick.
    driven: BTreeMap<Entity, Encoded>,
}

impl Driver {
    pub fn new(kind: KindId, default: Encoded) -> Self {
        let driven = BTreeMap::new();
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
        let no_handles = EntityMap::new();
        let input_of =
            |world: &World, entity: Entity| kind.encode_at(world, entity.into(), &no_handles);
        let mut earlier = std::mem::take(&mut self.driven);
        let mut idle = Vec::new();
        for (client, entities) in audience.possessions() {
            let held = audience.peer(client).and_then(|peer| {
                let input = peer.inputs.holding(tick)?.value.view();
                Some((input, peer.trusted_handles(kind, input)))
            });
            for &entity in entities {
                if !world.has_id(entity, kind.id) {
                    continue;
                }
                earlier.remove(&entity);
                // The world may refuse a client's value, as for a unique key.
                let give =
                    |(input, map): &(_, _)| kind.put(*input, map, world, entity.into()).is_ok();
                if held.as_ref().is_some_and(give) {
                    self.driven
                        .extend(input_of(world, entity).map(|input| (entity, input)));
                } else {
                    idle.push(entity);
                }
            }
        }

        // An entity must not run on with the last input of a player who has gone. But the game may have given it another.
        let disowned = earlier.into_iter();
        let disowned =
            disowned.filter(|(entity, last)| input_of(world, *entity).as_ref() == Some(last));
        idle.extend(disowned.map(|(entity, _)| entity));
        let mut outcome = Outcome::default();
        for entity in idle {
            if input_of(world, entity).is_some_and(|input| input != self.default) {
                outcome.note(kind.put(self.default.view(), &no_handles, world, entity.into()));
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
