//! What both libraries are given to do.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub entities: usize,
    /// How many of them move in each tick. They are scattered over the first `moving_among`.
    pub moving: usize,
    pub moving_among: usize,
    pub clients: usize,
    /// How many entities each client sees, in a room of its own. With `None`, each sees all.
    pub room: Option<usize>,
}

impl Workload {
    pub const fn new(name: &'static str, entities: usize, moving: usize, clients: usize) -> Self {
        Self {
            name,
            entities,
            moving,
            moving_among: entities,
            clients,
            room: None,
        }
    }

    /// The positions of the movers in the order of spawning.
    pub fn movers(&self) -> Vec<usize> {
        let mut all = Vec::from_iter(0..self.moving_among);
        all.sort_by_key(|&number| {
            let mixed = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        });
        all.truncate(self.moving);
        all.sort_unstable();
        all
    }
}

/// What one tick has taken. The last two are for one client.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub server: Duration,
    pub client: Duration,
    pub bytes: usize,
}

/// A server with its clients. Nothing is lost, and each client acknowledges each tick.
pub trait Game {
    /// Moves the movers, which is not timed, and replicates that.
    fn tick(&mut self) -> Cost;

    /// The sum of all coordinates on the server, and on the clients together.
    fn sums(&mut self) -> [f64; 2];
}
