//! Writing a parameter without `unsafe`. Claiming a value gives a token, and only that opens it.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;

use crate::aspect::Usage;
use crate::component::access::Access;
use crate::component::{Component, ComponentId};
use crate::resource::EventQueue;
use crate::system::borrows::ParamLabel;
use crate::system::{AccessTarget, Context, Setup, Unavailable};

/// As [`SystemParam`](super::SystemParam), which [`safe_params`] then implements.
pub trait SafeParam {
    type Param<'w>;
    type State: Send + 'static;

    fn init(setup: &mut Setup<'_>) -> Self::State;

    fn get<'w>(
        state: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable>;
}

/// Implements `SystemParam` for types that implement [`SafeParam`].
macro_rules! safe_params {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $Type:ty;)*) => {$(
        $(#[$attribute])*
        #[allow(unsafe_code)]
        // SAFETY: safe code reaches the world only with a token, and getting one claims it.
        unsafe impl<$($generics)*> $crate::system::SystemParam for $Type {
            type Param<'w> = <Self as SafeParam>::Param<'w>;
            type State = <Self as SafeParam>::State;

            fn init_state(setup: &mut Setup<'_>) -> Self::State {
                Self::init(setup)
            }

            #[inline]
            unsafe fn fetch<'w>(
                state: &'w mut Self::State,
                context: Context<'w>,
            ) -> Result<Self::Param<'w>, Unavailable> {
                <Self as SafeParam>::get(state, context)
            }
        }
    )*};
}
pub(crate) use safe_params;

/// Where a claimed value is kept. It is part of a token's type, so that fetching needs no branch.
pub(crate) type ClaimTable = u8;
pub(super) const RESOURCES: ClaimTable = 0;
pub(super) const LENT: ClaimTable = 1;
pub(crate) const INTERNALS: ClaimTable = 2;
pub(crate) const EVENTS: ClaimTable = 3;

/// Shows that a function has claimed a `T`.
pub struct ClaimToken<T, const IN: ClaimTable, const WRITES: bool> {
    /// The position in the table, where there can only be a `T`. A lent value is found by its type.
    index: usize,
    /// The [`Setup::serial`] of the function, so that no other can use the token.
    function: u64,
    value: PhantomData<fn(T) -> T>,
}

pub(crate) type ReadToken<T, const IN: ClaimTable = INTERNALS> = ClaimToken<T, IN, false>;
pub(crate) type WriteToken<T, const IN: ClaimTable = INTERNALS> = ClaimToken<T, IN, true>;

impl<T: 'static, const IN: ClaimTable, const WRITES: bool> ClaimToken<T, IN, WRITES> {
    fn claim(setup: &mut Setup<'_>, target: AccessTarget, index: usize) -> Self {
        let usage = if WRITES { Usage::Write } else { Usage::Read };
        setup.claim(target, usage);
        Self {
            index,
            function: setup.serial,
            value: PhantomData,
        }
    }

    #[inline]
    fn find(&self, context: Context<'_>) -> Option<NonNull<T>> {
        // Only this folder can make a resource's token. It stays in the state of a `Res` or a
        // `ResMut`, so it cannot reach another function, and the commonest parameters skip the check.
        if IN != RESOURCES && self.function != context.call.state.serial {
            return None;
        }
        // SAFETY: the function has claimed something in this world, so nobody has `&mut World`.
        let world = || unsafe { context.world() };
        Some(match IN {
            RESOURCES => world().resource(self.index)?.cast(),
            INTERNALS => world().internal(self.index)?.cast(),
            EVENTS => world().events(self.index)?.cast(),
            _ => {
                let label = ParamLabel::value::<T>();
                context.call.borrows.find(label, WRITES)?.cast()
            }
        })
    }
}

impl<T: 'static, const WRITES: bool> ClaimToken<T, LENT, WRITES> {
    /// This claim also keeps the function on the thread that lends the value.
    pub(super) fn lent(setup: &mut Setup<'_>) -> Self {
        Self::claim(setup, AccessTarget::Lent(ParamLabel::value::<T>()), 0)
    }
}

impl<T: Component, const WRITES: bool> ClaimToken<T, RESOURCES, WRITES> {
    pub(super) fn resource(setup: &mut Setup<'_>) -> Self {
        let id = ComponentId::of::<T>();
        setup.register(id);
        Self::claim(setup, AccessTarget::Resource(id), id.index())
    }

    /// The flag that a writer sets, if the type is tracked.
    #[inline]
    pub(super) fn change_flag<'w>(&self, context: Context<'w>) -> Option<&'w AtomicBool> {
        if const { !T::Access::IS_TRACKED } {
            return None;
        }
        // SAFETY: the function has claimed something in this world, so nobody has `&mut World`.
        let pool = unsafe { context.world() }.presence().pool_at(self.index)?;
        Some(&pool.resource_has_changed)
    }
}

impl<T: Component, const WRITES: bool> ClaimToken<T, INTERNALS, WRITES> {
    /// Claims a value that a feature keeps in the world.
    pub(crate) fn internal(setup: &mut Setup<'_>) -> Self {
        let id = ComponentId::of::<T>();
        Self::claim(setup, AccessTarget::Internal(id), id.index())
    }
}

impl<const WRITES: bool> ClaimToken<EventQueue, EVENTS, WRITES> {
    pub(crate) fn events(setup: &mut Setup<'_>, id: ComponentId) -> Self {
        Self::claim(setup, AccessTarget::Events(id), id.index())
    }
}

impl<T: 'static, const IN: ClaimTable> ReadToken<T, IN> {
    #[inline]
    pub(crate) fn read<'w>(&'w self, context: Context<'w>) -> Option<&'w T> {
        // SAFETY: the value is a `T`, and while the function runs its claim keeps writers away.
        Some(unsafe { self.find(context)?.as_ref() })
    }
}

impl<T: 'static, const IN: ClaimTable> WriteToken<T, IN> {
    #[inline]
    pub(crate) fn write<'w>(&'w mut self, context: Context<'w>) -> Option<&'w mut T> {
        // SAFETY: the value is a `T`. While the function runs, its claim keeps all other users
        // away, and the token stays borrowed for as long as the result.
        Some(unsafe { self.find(context)?.as_mut() })
    }
}
