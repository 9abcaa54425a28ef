//! Sharing a loop or a batch of systems with rayon's threads, if that is faster.

mod claims;
mod clock;
mod ledger;
mod offer;
mod pace;
mod sites;
mod timed_call;

pub(crate) use claims::{PieceClaims, share_pieces};
pub(crate) use clock::Nanos;
pub(crate) use offer::share_items;
pub(crate) use pace::{Effort, Pace};
pub(crate) use sites::LoopSite;
pub(crate) use timed_call::{SharingPlan, TimedCall};
