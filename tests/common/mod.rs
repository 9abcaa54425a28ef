//! Helpers for several test programs.
#![allow(dead_code)]

pub mod logs;
mod tree;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use proptest::test_runner::{Config, RngSeed};
#[allow(unused_imports)]
pub use tree::Tree;

/// The same cases in every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give others.
pub fn seeded(cases: u32) -> Config {
    let mut config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = if cfg!(miri) { 2 } else { cases };
    }
    if std::env::var_os("PROPTEST_RNG_SEED").is_none() {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// `size`, or far less under Miri.
pub const fn sized(size: usize) -> usize {
    if cfg!(miri) { size.isqrt() } else { size }
}

pub fn panic_message<T>(code: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(code))
        .err()
        .expect("it should have panicked");
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    literal
        .or(payload.downcast_ref::<String>().cloned())
        .unwrap()
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(
            message.contains(word),
            "{word:?} is missing from: {message}"
        );
    }
}

pub fn on_threads<T: Send>(threads: usize, code: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
        .install(code)
}

/// Makes sure that a loop is really shared, by holding its first thread back until a second has a row.
pub struct Company {
    first: OnceLock<ThreadId>,
    is_complete: AtomicBool,
}

impl Company {
    /// In a pool of one thread, nobody is held back.
    pub fn of(threads: usize) -> Self {
        Self {
            first: OnceLock::new(),
            is_complete: AtomicBool::new(threads == 1),
        }
    }

    /// Each row calls this. It is relaxed, so that it hides no race from a sanitizer.
    pub fn wait(&self) {
        let own = thread::current().id();
        if *self.first.get_or_init(|| own) != own {
            self.is_complete.store(true, Relaxed);
        }
        let start = Instant::now();
        while !self.is_complete.load(Relaxed) {
            // Only so that a failure is not a hang.
            assert!(start.elapsed() < Duration::from_secs(60), "nobody came");
            thread::yield_now();
        }
    }
}
