//! Keeping a panic in the game's own code from ending the game.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::Error;
use crate::util::panics;

/// Turns a panic into an error. The inspector calls hooks, and a value's `Clone`, `Debug` and serde's traits, at times
/// when the game itself would not.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = panics::message(&payload);
        Err(Error::other(format!("the game panicked: {message}")))
    })
}
