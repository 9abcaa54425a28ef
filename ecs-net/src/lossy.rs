//! A bad network, for tests.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::wire::Channel;

/// One direction of a connection that loses, delays, reorders and doubles messages. The seed decides which.
///
/// Reliable messages all arrive, once and in order. One that is lost comes a round trip later, as if it were sent again.
///
/// ```
/// use ecs_net::{Channel, LossyLink};
///
/// let mut link = LossyLink::new(7).loss(0.3).delay(2..=5);
/// (0..100).for_each(|number| link.send(Channel::Unreliable, vec![number]));
/// let arrived: Vec<_> = (0..6).flat_map(|_| link.tick()).collect();
/// assert!((55..85).contains(&arrived.len()) && !arrived.is_sorted());
/// ```
#[derive(Clone, Debug)]
pub struct LossyLink {
    random: fastrand::Rng,
    loss: f64,
    doubling: f64,
    delay: RangeInclusive<u32>,
    now: u64,
    /// When the latest reliable message arrives.
    reliable_until: u64,
    /// By the tick of their arrival.
    travelling: BTreeMap<u64, Vec<(Channel, Vec<u8>)>>,
}

impl LossyLink {
    /// A perfect link, until its other methods say otherwise.
    pub fn new(seed: u64) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            loss: 0.0,
            doubling: 0.0,
            delay: 0..=0,
            now: 0,
            reliable_until: 0,
            travelling: BTreeMap::new(),
        }
    }

    /// Loses this share of the messages, from 0 to 1.
    #[must_use]
    pub fn loss(mut self, share: f64) -> Self {
        self.loss = share;
        self
    }

    /// Delivers this share of the unreliable messages twice.
    #[must_use]
    pub fn doubling(mut self, share: f64) -> Self {
        self.doubling = share;
        self
    }

    /// Holds each message back for a number of ticks from this range, so that some overtake others.
    ///
    /// # Panics
    /// If the range is empty.
    #[must_use]
    #[track_caller]
    pub fn delay(mut self, ticks: RangeInclusive<u32>) -> Self {
        assert!(!ticks.is_empty(), "the delay {ticks:?} is an empty range");
        self.delay = ticks;
        self
    }

    /// Takes a message in.
    pub fn send(&mut self, channel: Channel, bytes: Vec<u8>) {
        let is_lost = self.random.f64() < self.loss;
        let mut arrival = self.now + self.draw_delay();
        if channel == Channel::Reliable {
            if is_lost {
                arrival += 2 * self.draw_delay() + 1;
            }
            arrival = arrival.max(self.reliable_until);
            self.reliable_until = arrival;
        } else if is_lost {
            return;
        } else if self.random.f64() < self.doubling {
            let again = self.now + self.draw_delay();
            let copy = (channel, bytes.clone());
            self.travelling.entry(again).or_default().push(copy);
        }
        let due = self.travelling.entry(arrival).or_default();
        due.push((channel, bytes));
    }

    /// The messages that arrive now. Then one tick passes.
    pub fn tick(&mut self) -> Vec<(Channel, Vec<u8>)> {
        let due = self.travelling.remove(&self.now);
        self.now += 1;
        due.unwrap_or_default()
    }

    fn draw_delay(&mut self) -> u64 {
        self.random.u32(self.delay.clone()).into()
    }
}
