//! The instruction sets for which a walk is compiled.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use crate::util::bits::BLOCK;

/// An instruction set.
pub trait Cpu {
    /// Whether a walk has all three loops: for full blocks, for aligned fours, and for single slots. Otherwise it has
    /// only the last, as each loop is a copy of the user's closure and so slows a game's rebuild.
    const IS_TUNED: bool = true;

    /// Calls `body` with the page's address.
    ///
    /// LLVM only knows that a `&mut` aliases nothing when it is a function's argument. It needs
    /// that to hoist loads and vectorise. Being a method of a type parameter keeps rustc from
    /// inlining this first, which would lose the fact.
    ///
    /// # Safety
    /// The processor has the instruction set.
    unsafe fn with_noalias<T, R>(
        page: &mut [MaybeUninit<T>; BLOCK],
        body: impl FnOnce(*mut u8) -> R,
    ) -> R;
}

/// The instruction set that the crate is compiled for, which needs no check at run time.
pub(super) enum Portable {}

impl Cpu for Portable {
    // On x86-64, only the few processors that lack AVX2 use `Portable`, so it is not worth tuning there.
    const IS_TUNED: bool = cfg!(any(test, not(target_arch = "x86_64")));

    #[inline]
    unsafe fn with_noalias<T, R>(
        page: &mut [MaybeUninit<T>; BLOCK],
        body: impl FnOnce(*mut u8) -> R,
    ) -> R {
        body(page.as_mut_ptr().cast())
    }
}

/// AVX2 with the bit instructions that came with it. FMA is left out, though Rust would not fuse
/// float operations anyway, so results have the same bits as on any other path.
#[cfg(target_arch = "x86_64")]
pub(super) enum Avx2 {}

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    #[inline]
    pub fn is_available() -> bool {
        use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

        // One flag for all four features makes the usual answer a single load.
        static WAS_FOUND: AtomicBool = AtomicBool::new(false);

        #[cold]
        fn detect() -> bool {
            use std::arch::is_x86_feature_detected as has;
            let is_found = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt");
            if is_found {
                WAS_FOUND.store(true, Relaxed);
            }
            is_found
        }

        WAS_FOUND.load(Relaxed) || detect()
    }
}

#[cfg(target_arch = "x86_64")]
impl Cpu for Avx2 {
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    unsafe fn with_noalias<T, R>(
        page: &mut [MaybeUninit<T>; BLOCK],
        body: impl FnOnce(*mut u8) -> R,
    ) -> R {
        body(page.as_mut_ptr().cast())
    }
}
