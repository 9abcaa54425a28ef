//! Holding back panics from user code until the world is consistent again.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) type PanicPayload = Box<dyn Any + Send>;

/// The panics caught during one operation. Later ones are kept too, because dropping a payload
/// is itself user code.
#[derive(Default)]
#[allow(
    clippy::box_collection,
    reason = "one word to set and test on hot paths"
)]
pub(crate) struct DeferredPanic(Option<Box<Vec<PanicPayload>>>);

impl DeferredPanic {
    /// Runs `user_code`, and keeps its panic for later.
    #[inline]
    pub fn catch(&mut self, user_code: impl FnOnce()) {
        // The `Option` lets a closure that can run only once be passed as a `dyn FnMut`.
        let mut user_code = Some(user_code);
        self.catch_erased(&mut || {
            if let Some(user_code) = user_code.take() {
                user_code();
            }
        });
    }

    /// The part of [`catch`](Self::catch) that is not generic. A game's debug build compiles it once rather than for
    /// each closure, and a release build inlines the call.
    #[inline]
    fn catch_erased(&mut self, user_code: &mut dyn FnMut()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(user_code)) {
            self.keep(payload);
        }
    }

    /// As [`catch`](Self::catch), with the result if there was no panic.
    pub fn catch_value<T>(&mut self, user_code: impl FnOnce() -> T) -> Option<T> {
        let mut result = None;
        self.catch(|| result = Some(user_code()));
        result
    }

    #[cold]
    fn keep(&mut self, payload: PanicPayload) {
        self.0.get_or_insert_default().push(payload);
    }

    pub fn happened(&self) -> bool {
        self.0.is_some()
    }

    /// Returns the first panic, and drops the others.
    #[inline]
    pub fn into_first(self) -> Option<PanicPayload> {
        #[cold]
        fn first(payloads: Vec<PanicPayload>) -> Option<PanicPayload> {
            payloads.into_iter().next()
        }
        let payloads = self.0?;
        first(*payloads)
    }

    /// Continues the first panic, if there was one.
    #[inline]
    pub fn resume(self) {
        if let Some(payload) = self.into_first() {
            resume_unwind(payload);
        }
    }
}

/// The text of a panic.
pub(crate) fn message(payload: &PanicPayload) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let literal = payload.downcast_ref::<&str>().copied();
    formatted.or(literal).unwrap_or("no message")
}

/// Locks a mutex and ignores poison. This is for state that is consistent whenever user code runs and could panic.
#[inline]
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As [`lock`], when no other thread can hold the mutex.
#[inline]
pub(crate) fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}
