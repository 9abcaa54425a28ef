//! Holding a client's events back until it has the entities that they name.
//!
//! An event is sent at once, on the reliable channel. Each update then says how many events the client may deliver once
//! it has applied that update.

use std::collections::VecDeque;

use ecs::Entity;

use super::views::Views;
use crate::limits::OVERHEAD;

/// How many events that wait for an acknowledgement are looked at in one tick.
const MOST_EXAMINED: usize = 4096;

struct Held {
    named: Vec<Entity>,
    bytes: usize,
}

#[derive(Default)]
pub struct HeldEvents {
    held: VecDeque<Held>,
    /// How many events came before those.
    free: u64,
    /// The highest count that an acknowledged update has had.
    pub acknowledged: u64,
    /// The memory that the held events take, here or on the client.
    pub bytes: usize,
}

impl HeldEvents {
    pub fn push(&mut self, named: Vec<Entity>, len: usize) {
        let bytes = OVERHEAD + len + size_of_val(&named[..]);
        self.bytes += bytes;
        self.held.push_back(Held { named, bytes });
    }

    /// How many events a client may deliver that has applied the update of this tick.
    pub fn released(&mut self, views: &Views, tick: u64) -> u64 {
        // An entity that the client may not see any more is not waited for.
        let has_all = |event: &Held, counts_update: bool| {
            let mut named = event.named.iter().filter_map(|&entity| views.find(entity));
            named.all(|id| {
                let view = &views.all[id as usize];
                view.base > 0 || (counts_update && view.sent_at == tick)
            })
        };
        while let Some(event) = self.held.front().filter(|event| has_all(event, false)) {
            self.bytes -= event.bytes;
            self.held.pop_front();
            self.free += 1;
        }
        let examined = self.held.iter().take(MOST_EXAMINED);
        self.free + examined.take_while(|event| has_all(event, true)).count() as u64
    }
}
