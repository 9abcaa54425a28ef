//! Telling copies of the library apart.
//!
//! A dynamic library that links its own copy has its own statics: another table of component ids, and other counters
//! for worlds, page versions and the like. Numbers from two copies mean different things, so whatever holds such
//! numbers notes its [`Linkage`], and refuses code and ids that have another.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, ErrorKind};

/// Identifies one copy of the library's statics among all that the process has loaded.
///
/// It is the address of a byte on the heap that is never freed. The address of a static would not do, as a library
/// that is loaded anew may get the addresses of the one before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Linkage(usize);

/// The linkage of this copy, or zero until something has asked for it.
static CURRENT: AtomicUsize = AtomicUsize::new(0);

impl Linkage {
    /// The linkage of the running code.
    pub fn current() -> Self {
        if CURRENT.load(Relaxed) == 0 {
            let byte = Box::new(0_u8);
            let address = std::ptr::from_ref(&*byte).expose_provenance();
            let is_first = CURRENT.compare_exchange(0, address, Relaxed, Relaxed);
            if is_first.is_ok() {
                Box::leak(byte);
            }
        }
        Self(CURRENT.load(Relaxed))
    }

    /// Whether this is the linkage of the running code. No linkage is zero, so `CURRENT` need not have been set.
    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == CURRENT.load(Relaxed)
    }

    #[inline]
    pub fn check_current(self) -> Result<(), Error> {
        if self.is_current() {
            return Ok(());
        }
        Err(linked_twice())
    }

    #[inline]
    pub fn check_same(self, other: Self) -> Result<(), Error> {
        if self == other {
            return Ok(());
        }
        Err(linked_twice())
    }

    #[inline]
    pub fn assert_current(self) {
        if !self.is_current() {
            panic_as_linked_twice();
        }
    }

    #[inline]
    pub fn assert_same(self, other: Self) {
        if self != other {
            panic_as_linked_twice();
        }
    }

    /// Where a counter should start, to stay far from the same counter of any other copy.
    pub fn first_serial(self) -> u64 {
        // Multiples of the golden ratio spread evenly, however close the addresses are.
        (self.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl Default for Linkage {
    fn default() -> Self {
        Self::current()
    }
}

/// Leaves the address out, as it differs from run to run.
impl fmt::Debug for Linkage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Linkage")
    }
}

#[cold]
#[inline(never)]
fn linked_twice() -> Error {
    let message = "aspect-ecs is linked twice, and what one copy has made cannot be used with the \
                   other; link it only once, through a crate with `crate-type = [\"dylib\"]` that \
                   both the program and its dynamic libraries use (see \"Load code from a dynamic \
                   library\" in the guide's recipes)";
    Error::new(ErrorKind::WrongWorld, message)
}

#[cold]
#[inline(never)]
fn panic_as_linked_twice() -> ! {
    linked_twice().panic()
}
