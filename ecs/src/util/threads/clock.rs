//! The clock by which work is shared or not.

use std::sync::LazyLock;
use std::time::Instant;

/// A length of time, or a moment as [`now`] gives it.
pub(crate) type Nanos = u64;

pub(super) const MICROSECOND: Nanos = 1_000;
pub(super) const MILLISECOND: Nanos = 1_000_000;

/// `Instant::now` panics on `wasm32-unknown-unknown`.
pub(super) const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// The time since the first call. Without a clock it is always zero.
pub(super) fn now() -> Nanos {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    if !HAS_CLOCK {
        return 0;
    }
    START.elapsed().as_nanos() as Nanos
}

pub(super) fn since(start: Nanos) -> Nanos {
    now().saturating_sub(start)
}
