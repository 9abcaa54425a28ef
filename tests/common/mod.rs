//! Helpers for several test programs.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs::{Component, Storage, Stored};
use proptest::test_runner::{Config, RngSeed};

/// A storage written outside the crate.
pub struct Tree<T>(BTreeMap<u32, Stored<T>>);

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Component> Storage for Tree<T> {
    type Component = T;

    fn insert(&mut self, index: u32, value: Stored<T>) {
        assert!(self.0.insert(index, value).is_none());
    }

    fn get(&self, index: u32) -> Option<&Stored<T>> {
        self.0.get(&index)
    }

    fn remove(&mut self, index: u32) -> Option<Stored<T>> {
        self.0.remove(&index)
    }

    fn bytes(&self) -> usize {
        self.0.len() * size_of::<Stored<T>>()
    }
}

/// The same cases in every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give others.
pub fn seeded(cases: u32) -> Config {
    let mut config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if std::env::var_os("PROPTEST_RNG_SEED").is_none() {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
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
