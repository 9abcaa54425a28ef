//! Handing out the numbered pieces of a loop, so that each thread gets long runs of them.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::offer::with_helpers;
use super::pace::Effort;

/// The pieces that one thread has yet to begin, alone in their cache line.
#[repr(align(64))]
struct ThreadShare {
    /// A range, as [`pack`] gives it. The owner takes from its front, and the others take its later half.
    pieces: AtomicU64,
    /// Whether a thread has come for this share. Two helpers may have the same seat for a moment.
    has_owner: AtomicBool,
}

fn pack(pieces: Range<u32>) -> u64 {
    u64::from(pieces.end) << 32 | u64::from(pieces.start)
}

fn unpack(packed: u64) -> Range<u32> {
    packed as u32..(packed >> 32) as u32
}

impl ThreadShare {
    /// Has `split` cut the range in two, keeps the first part and returns the second. `None` if the range is empty.
    fn take(&self, split: impl Fn(Range<u32>) -> [Range<u32>; 2]) -> Option<Range<u32>> {
        let keep = |packed| {
            let pieces = unpack(packed);
            if pieces.is_empty() {
                return None;
            }
            let [kept, _] = split(pieces);
            Some(pack(kept))
        };
        let before = self.pieces.fetch_update(Relaxed, Relaxed, keep).ok()?;
        let [_, taken] = split(unpack(before));
        Some(taken)
    }

    fn take_first(&self) -> Option<Range<u32>> {
        self.take(|Range { start, end }| [start + 1..end, start..start + 1])
    }

    fn take_later_half(&self) -> Option<Range<u32>> {
        self.take(|Range { start, end }| {
            let middle = start.midpoint(end);
            [start..middle, middle..end]
        })
    }
}

/// The pieces that one thread gets. It begins with its own share, which may still be in its cache from last time.
pub(crate) struct PieceClaims<'a> {
    shares: &'a [ThreadShare],
    seat: usize,
    /// A piece that was set aside for this thread.
    reserved: Option<usize>,
}

impl Iterator for PieceClaims<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        if let Some(piece) = self.reserved.take() {
            return Some(piece);
        }
        let own = &self.shares[self.seat];
        if let Some(first) = own.take_first() {
            return Some(first.start as usize);
        }
        let (earlier, later) = self.shares.split_at(self.seat);
        let mut others = later[1..].iter().chain(earlier);
        let taken = others.find_map(ThreadShare::take_later_half)?;
        // No other thread changes a share that is empty, so this overwrites nothing.
        own.pieces.store(pack(taken.start + 1..taken.end), Relaxed);
        Some(taken.start as usize)
    }
}

/// Calls `work` on up to `threads` threads, whose claims cover `0..count` once. Each call must use up its claims.
pub(crate) fn share_pieces(
    count: u32,
    threads: usize,
    work: &(dyn Fn(PieceClaims<'_>) + Sync),
) -> Effort {
    assert!(count > 0 && threads > 0);
    let threads = threads.min(count as usize);
    // The first piece is in no share. It is the caller's, which so never merely waits.
    let start = |seat: usize| (u64::from(count) * seat as u64 / threads as u64).max(1) as u32;
    let new_share = |seat| ThreadShare {
        pieces: AtomicU64::new(pack(start(seat)..start(seat + 1))),
        has_owner: AtomicBool::new(false),
    };
    let shares: SmallVec<[ThreadShare; 8]> = (0..threads).map(new_share).collect();
    let shares = shares.as_slice();
    let work_at = |seat: usize| {
        if !shares[seat].has_owner.swap(true, Relaxed) {
            work(PieceClaims {
                shares,
                seat,
                reserved: (seat == 0).then_some(0),
            });
        }
    };
    with_helpers(threads - 1, &work_at, &mut || work_at(0))
}

#[cfg(all(test, feature = "parallel"))]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn each_piece_is_claimed_once() {
        for (count, threads) in [(1, 2), (2, 2), (3, 8), (100, 3), (5_000, 8)] {
            for _ in 0..20 {
                let claimed = Mutex::new(Vec::new());
                share_pieces(count, threads, &|claims| {
                    let own = Vec::from_iter(claims.inspect(|_| std::hint::spin_loop()));
                    claimed.lock().unwrap().extend(own);
                });
                let mut claimed = claimed.into_inner().unwrap();
                claimed.sort_unstable();
                assert!(claimed.into_iter().eq(0..count as usize));
            }
        }
    }
}
