//! A timed call of a parallel loop, and joining the outputs of its pieces in order.
//!
//! Nothing here is generic over the loop's closure, so it is compiled once for each kind of output.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::outputs::LoopSink;
use super::pieces::{Pieces, Stretch};
use crate::util::panics::{DeferredPanic, PanicPayload, lock, unlocked};
use crate::util::threads::{Effort, LoopSite, PieceClaims, SharingPlan, TimedCall, share_pieces};

/// Walks the rows of a stretch.
pub(super) type StretchWalker<'a, S> = &'a (dyn Fn(Stretch, &mut S) + Sync);

/// What one thread made of some pieces in a row.
struct PieceRun<B> {
    first_piece: usize,
    buffer: B,
    /// The panic that ended the run.
    panic: Option<PanicPayload>,
}

/// Calls `walk` with stretches that have each row once: those of `cut`'s pieces, or else `0..len`.
#[inline(never)]
pub(super) fn run_timed<S: LoopSink>(
    site: LoopSite,
    len: usize,
    cut: &dyn Fn(SharingPlan) -> Pieces,
    walk: StretchWalker<'_, S>,
    sink: &mut S,
) {
    let mut pace = site.pace();
    let timed_call = TimedCall::begin(&pace);
    let mut effort = None;
    if let Some(plan) = timed_call.plan
        && S::COMMANDS <= 1
    {
        let pieces = cut(plan);
        if pieces.count() > 1 {
            effort = Some(share(&pieces, plan.threads, walk, sink));
        }
    }
    if effort.is_none() {
        walk(Stretch::Whole(0..len), sink);
    }
    timed_call.end(&mut pace, effort);
    site.set_pace(pace);
}

/// Walks the pieces on several threads. The sink ends as on one thread, and the same panic continues.
fn share<S: LoopSink>(
    pieces: &Pieces,
    threads: usize,
    walk: StretchWalker<'_, S>,
    sink: &mut S,
) -> Effort {
    let mut runs = Mutex::new(Vec::new());
    // The pieces after one that has panicked are left out. Those before it are still walked.
    let first_failed = AtomicUsize::new(usize::MAX);
    let walk_claims = |mut claims: PieceClaims<'_>| {
        let mut next = claims.next();
        while let Some(first_piece) = next {
            let mut buffering = S::buffering();
            let mut piece = first_piece;
            let mut panic = None;
            while next == Some(piece) && panic.is_none() {
                if piece < first_failed.load(Relaxed) {
                    let visit = || pieces.visit(piece, &mut |rows| walk(rows, &mut buffering));
                    panic = catch_unwind(AssertUnwindSafe(visit)).err();
                }
                if panic.is_some() {
                    first_failed.fetch_min(piece, Relaxed);
                }
                next = claims.next();
                piece += 1;
            }
            if size_of::<S::Buffer>() > 0 || panic.is_some() {
                let buffer = buffering.into_buffer();
                lock(&runs).push(PieceRun {
                    first_piece,
                    buffer,
                    panic,
                });
            }
        }
    };
    let effort = share_pieces(pieces.count() as u32, threads, &walk_claims);
    join(std::mem::take(unlocked(&mut runs)), sink);
    effort
}

/// Appends the buffers in order, up to the first panic, and continues that.
fn join<S: LoopSink>(mut runs: Vec<PieceRun<S::Buffer>>, sink: &mut S) {
    runs.sort_unstable_by_key(|run| run.first_piece);
    let mut panics = DeferredPanic::default();
    for run in runs {
        if panics.happened() {
            panics.catch(|| drop(run));
            continue;
        }
        panics.catch(|| {
            sink.append(run.buffer);
            if let Some(payload) = run.panic {
                resume_unwind(payload);
            }
        });
    }
    panics.resume();
}
