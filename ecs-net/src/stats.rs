//! Figures about one connection.

use std::collections::BTreeMap;

use crate::protocol::{KindId, Kinds};

/// What one side has counted since a client connected. Bytes leave out the transport's own headers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// All that this side has sent.
    pub bytes_sent: u64,
    /// All that it has taken in.
    pub bytes_received: u64,
    /// The bytes of each type's values, in both directions, by its id or else its name.
    pub bytes_by_type: BTreeMap<String, u64>,
    /// The recent time from sending to being answered, in ticks. It is `None` until there has been an answer.
    pub round_trip: Option<f32>,
    /// On the server: the ticks for which the client's input had not come in time.
    pub late_inputs: u64,
    /// On a client: how many ticks its newest input is ahead of the latest update.
    pub lead: u64,
    /// On a client: how often it has gone back to the server's state and replayed its inputs.
    pub rollbacks: u64,
    /// On a client: the rollbacks in which an entity of its own turned out otherwise than it had predicted.
    pub corrections: u64,
    /// On a client: in how many of those each type was wrong. A spawn or a despawn counts for `net.replicated`.
    pub corrections_by_type: BTreeMap<String, u64>,
}

/// Gathers [`Stats`].
pub(crate) struct Meter {
    pub totals: Stats,
    by_kind: Vec<u64>,
}

impl Meter {
    pub fn new(kinds: &Kinds) -> Self {
        Self {
            totals: Stats::default(),
            by_kind: vec![0; kinds.len()],
        }
    }

    #[inline]
    pub fn count(&mut self, kind: KindId, bytes: usize) {
        self.by_kind[usize::from(kind)] += bytes as u64;
    }

    pub fn note_round_trip(&mut self, ticks: u64) {
        let sample = ticks as f32;
        let mean = self.totals.round_trip.get_or_insert(sample);
        *mean += (sample - *mean) / 8.0;
    }

    pub fn stats(&self, kinds: &Kinds) -> Stats {
        let mut stats = self.totals.clone();
        for (kind, &bytes) in kinds.iter().zip(&self.by_kind) {
            if bytes > 0 {
                *stats.bytes_by_type.entry(kind.name.clone()).or_default() += bytes;
            }
        }
        stats
    }
}
