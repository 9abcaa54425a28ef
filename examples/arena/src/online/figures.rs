//! A connection's counters, turned into rates for people to read.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use ecs_net::Stats;

use crate::TICK_SECONDS;

/// Remembers the counters of the last report, as they only ever go up.
pub struct Figures {
    period: Duration,
    last: Stats,
    since: Instant,
}

impl Figures {
    pub fn every(period: Duration) -> Self {
        Self {
            period,
            last: Stats::default(),
            since: Instant::now(),
        }
    }

    pub fn is_due(&self) -> bool {
        self.since.elapsed() >= self.period
    }

    pub fn of_client(&mut self, stats: Stats) -> Vec<String> {
        let counts = vec![
            format!("rollbacks {}", stats.rollbacks),
            format!("corrections {}", stats.corrections),
        ];
        self.report(stats, counts)
    }

    pub fn of_server(&mut self, stats: Stats) -> Vec<String> {
        let counts = vec![format!("late inputs {}", stats.late_inputs)];
        self.report(stats, counts)
    }

    fn report(&mut self, stats: Stats, counts: Vec<String>) -> Vec<String> {
        let seconds = self.since.elapsed().as_secs_f64();
        let rate = |now: u64, before: u64| ((now - before) as f64 / seconds).round() as u64;
        let mut lines = Vec::new();
        if let Some(ticks) = stats.round_trip {
            let milliseconds = ticks * TICK_SECONDS * 1000.0;
            lines.push(format!("round trip {milliseconds:.0} ms"));
        }
        lines.extend(counts);

        let received = rate(stats.bytes_received, self.last.bytes_received);
        let sent = rate(stats.bytes_sent, self.last.bytes_sent);
        lines.push(format!("in {received} B/s"));
        lines.push(format!("out {sent} B/s"));

        let mut by_type = Vec::new();
        for (name, &bytes) in &stats.bytes_by_type {
            let before = self.last.bytes_by_type.get(name).copied();
            by_type.push((name, rate(bytes, before.unwrap_or(0))));
        }
        by_type.retain(|&(_, rate)| rate > 0);
        by_type.sort_by_key(|&(_, rate)| Reverse(rate));
        for (name, rate) in by_type {
            lines.push(format!("{name} {rate} B/s"));
        }

        self.last = stats;
        self.since = Instant::now();
        lines
    }
}
