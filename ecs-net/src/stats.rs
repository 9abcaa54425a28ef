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

/// A subject, a label and a value, as the inspector's panels take them.
pub(crate) type Figure = (String, String, String);

impl Stats {
    /// The figures that both sides have, with those of one side after the round trip.
    pub(crate) fn figures(&self, subject: &str, of_side: &[(&str, u64)]) -> Vec<Figure> {
        let mut figures = Vec::new();
        let mut add =
            |label: &str, value| figures.push((subject.to_owned(), label.to_owned(), value));
        let round_trip = self.round_trip.map(|ticks| format!("{ticks:.1} ticks"));
        add(
            "Round trip",
            round_trip.unwrap_or_else(|| "not known yet".to_owned()),
        );
        for &(label, count) in of_side {
            add(label, count.to_string());
        }
        add("Bytes sent", self.bytes_sent.to_string());
        add("Bytes received", self.bytes_received.to_string());
        for (name, bytes) in &self.bytes_by_type {
            add(&format!("Bytes of {name}"), bytes.to_string());
        }
        for (name, count) in &self.corrections_by_type {
            add(&format!("Corrections of {name}"), count.to_string());
        }
        figures
    }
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
