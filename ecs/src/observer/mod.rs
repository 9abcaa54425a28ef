//! Observers: systems that are called for one event at one entity.
//!
//! They need the whole world to be free, so they are called only under `&mut World`. A trigger calls them itself. For
//! a change, a hook copies the value and queues the call.

mod adding;
mod bubbling;
mod changes;
mod deliver;
mod entry;
mod on;
#[cfg(feature = "inspector")]
mod outline;
mod subject;
mod table;
mod tie;
mod trigger;

#[cfg(feature = "serde")]
pub(crate) use adding::ObserverSignature;
pub use adding::{IntoObserver, NewObserver};
pub(crate) use bubbling::{Bubbling, EventPath};
pub use changes::{Add, Excerpt, Remove, Replace};
pub use on::On;
pub(crate) use subject::{Observable, Subject};
pub(crate) use tie::PipelineTie;
