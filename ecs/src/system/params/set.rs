//! Parameters that conflict, handed out one at a time.
#![allow(unsafe_code)]

use std::fmt;

use crate::system::{Context, Setup, SystemParam, Unavailable};

/// A tuple of 2 to 8 parameters that conflict. `p0()`, `p1()` and so on give one at a time.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(TagComponent)] struct Undead;
/// fn holy_light(mut set: ParamSet<((Inc<&mut Health>, Exc<&Undead>), (Inc<&mut Health>, Inc<&Undead>))>) {
///     set.p0().for_each(|(health, ())| health.0 += 5);
///     set.p1().for_each(|(health, _)| health.0 -= 5);
/// }
/// # World::new().run_once(holy_light).unwrap();
/// ```
///
/// # Panics
/// If a member that was there at the start is gone when asked for, which only a [`Single`](crate::Single)
/// can be.
pub struct ParamSet<'w, T: Members> {
    state: &'w mut T::State,
    context: Context<'w>,
}

/// The tuple of a [`ParamSet`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a tuple of 2 to 8 system parameters")]
pub trait Members {
    /// The members' states.
    type State: Send + 'static;
}

impl<T: Members> fmt::Debug for ParamSet<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParamSet").finish_non_exhaustive()
    }
}

#[cold]
#[track_caller]
fn gone(method: &str) -> ! {
    panic!(
        "`ParamSet::{method}` no longer matches exactly one entity; \
         take the aspect instead of a `Single`"
    )
}

macro_rules! param_set {
    ($($P:ident $method:ident $index:tt),+) => {
        impl<$($P: SystemParam),+> Members for ($($P,)+) {
            type State = ($($P::State,)+);
        }

        impl<$($P: SystemParam),+> ParamSet<'_, ($($P,)+)> {
            $(
                #[doc = concat!("Member ", stringify!($index), ".")]
                #[track_caller]
                pub fn $method(&mut self) -> $P::Param<'_> {
                    // SAFETY: the set has every member's claims, and `&mut self` lets only one use
                    // them.
                    match unsafe { $P::fetch(&mut self.state.$index, self.context) } {
                        Ok(member) => member,
                        Err(_) => gone(stringify!($method)),
                    }
                }
            )+
        }

        // SAFETY: it claims all that its members do, and gives out one at a time.
        unsafe impl<$($P: SystemParam),+> SystemParam for ParamSet<'_, ($($P,)+)> {
            type Param<'w> = ParamSet<'w, ($($P::Param<'w>,)+)>;
            type State = ($($P::State,)+);

            fn init_state(setup: &mut Setup<'_>) -> Self::State {
                let mut entries = Vec::new();
                let state = ($(setup.set_member(&mut entries, $P::init_state),)+);
                setup.access.entries.append(&mut entries);
                state
            }

            unsafe fn fetch<'w>(
                state: &'w mut Self::State,
                context: Context<'w>,
            ) -> Result<Self::Param<'w>, Unavailable> {
                // Each member is fetched once now, so that a missing one skips or fails the system.
                $(
                    // SAFETY: our caller has the member's claims, and it is gone before the next.
                    drop(unsafe { $P::fetch(&mut state.$index, context) }?);
                )+
                Ok(ParamSet { state, context })
            }
        }
    };
}

param_set!(P0 p0 0, P1 p1 1);
param_set!(P0 p0 0, P1 p1 1, P2 p2 2);
param_set!(P0 p0 0, P1 p1 1, P2 p2 2, P3 p3 3);
param_set!(P0 p0 0, P1 p1 1, P2 p2 2, P3 p3 3, P4 p4 4);
param_set!(P0 p0 0, P1 p1 1, P2 p2 2, P3 p3 3, P4 p4 4, P5 p5 5);
param_set!(P0 p0 0, P1 p1 1, P2 p2 2, P3 p3 3, P4 p4 4, P5 p5 5, P6 p6 6);
param_set!(P0 p0 0, P1 p1 1, P2 p2 2, P3 p3 3, P4 p4 4, P5 p5 5, P6 p6 6, P7 p7 7);
