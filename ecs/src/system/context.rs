//! What the parameters of a running function are fetched from.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use super::borrows::ParamLabel;
use super::call_state::CallState;
use super::{ExternalBorrows, ParamHook, SystemInfo, Unavailable};
use crate::world::{World, WorldCell};

/// What parameters are fetched from.
#[derive(Clone, Copy)]
pub struct Context<'w> {
    pub(super) world: NonNull<World>,
    pub(super) call: &'w CallContext<'w>,
}

/// The part of a [`Context`] that is the same for every world.
pub(super) struct CallContext<'w> {
    pub borrows: &'w ExternalBorrows<'w>,
    pub info: &'w SystemInfo,
    pub state: &'w CallState,
}

impl<'w> Context<'w> {
    /// # Safety
    /// No `&mut World` exists during `'w`, which any claim in this world guarantees.
    #[inline]
    pub(super) unsafe fn world(self) -> WorldCell<'w> {
        // SAFETY: the world outlives the call, and nobody borrows it mutably.
        unsafe { self.world.as_ref() }.cell()
    }

    /// The hook for which [`Setup::add_hook`](super::Setup::add_hook) returned this position.
    #[inline]
    pub(crate) fn param_hook<S: ParamHook>(self, position: usize) -> Result<&'w S, Unavailable> {
        let hook = self.call.state.param_hook(position);
        hook.ok_or(Unavailable::Skip)
    }

    /// This context for a lent world, or `None` if no world is lent under the label.
    #[inline]
    pub(super) fn in_world(self, label: ParamLabel) -> Option<Self> {
        let world = self.call.borrows.find(label, true)?.cast();
        Some(Self { world, ..self })
    }
}
