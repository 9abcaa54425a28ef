//! Aspects: which entities a system works on, and which pools it may use.

mod across;
mod by_mask;
mod compound;
mod context;
mod cpu;
mod disjoint;
#[cfg(feature = "serde")]
mod dynamic;
mod fetch;
mod filters;
pub mod mode;
mod outputs;
mod parallel;
mod pieces;
mod plan;
mod pool;
mod rows;
mod sharing;
mod terms;
mod traits;
mod walk;

pub(crate) use across::{Across, BlockTargets, NO_TARGET, TargetTable};
pub use compound::Read;
pub use context::TermCheck;
pub use cpu::Cpu;
pub use disjoint::Disjoint;
#[cfg(feature = "serde")]
pub use dynamic::DynamicAspect;
#[cfg(feature = "serde")]
pub(crate) use dynamic::ValueUse;
pub use fetch::{Fetch, Fetcher, ReadOnlyAspect};
pub use filters::{Added, AnyChanged, Changed, Entities, Matching, Removed};
pub use mode::At;
pub use outputs::LoopOutput;
pub(crate) use outputs::LoopSink;
pub use plan::Description;
pub(crate) use plan::{ALIASING_ADVICE, Borrow, Plan, TARGET_ADVICE, TermPlans, Usage};
pub use pool::{Pool, PoolMut};
pub use rows::Rows;
pub(crate) use rows::only_row;
pub(crate) use terms::iterable;
pub use terms::{AnyOf, Exc, Inc, Opt};
pub use traits::{Aspect, Row, Term};
