use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crate::aspect::Usage;
use crate::component::access::InPlace;
use crate::component::{Component, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::system::{AccessTarget, Context, Setup, SystemParam, Unavailable};

/// Reads the world's `T`. It is an error if there is none, unless this is in an `Option`.
#[derive(Debug)]
pub struct Res<'w, T>(&'w T);

/// Changes the world's `T`. It is an error if there is none, unless this is in an `Option`.
#[derive(Debug)]
pub struct ResMut<'w, T>(&'w mut T);

impl<T> Deref for Res<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: Component<Access: InPlace>> DerefMut for ResMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T> ResMut<'_, T> {
    /// Sets a new value and returns the old one, which works for a `replace_only` type too.
    pub fn replace(&mut self, value: T) -> T {
        std::mem::replace(self.0, value)
    }
}

fn claim(setup: &mut Setup<'_>, id: ComponentId, usage: Usage) -> usize {
    setup.register(id);
    setup.claim(AccessTarget::Resource(id), usage);
    id.index()
}

/// # Safety
/// The resource with this index, which is `T`'s, has been claimed.
#[inline(always)]
unsafe fn find<T: Component>(
    index: usize,
    context: Context<'_>,
) -> Result<NonNull<T>, Unavailable> {
    // SAFETY: the claim rules out a `&mut World`.
    let resource = unsafe { context.world() }
        .resources
        .pointer(index)
        .map(NonNull::cast);
    resource.ok_or(Unavailable::Missing(|| missing(ComponentId::of::<T>())))
}

fn missing(id: ComponentId) -> Error {
    let message = format!(
        "the world has no resource `{id}`; call `world.insert_resource` first, or take \
         `Option<Res<{id}>>`"
    );
    Error::new(ErrorKind::Missing, message)
}

// SAFETY: it claims to read the resource.
unsafe impl<T: Component> SystemParam for Res<'_, T> {
    type Param<'w> = Res<'w, T>;
    type State = usize;

    fn init_state(setup: &mut Setup<'_>) -> usize {
        claim(setup, ComponentId::of::<T>(), Usage::Read)
    }

    #[inline]
    unsafe fn fetch<'w>(
        index: &'w mut usize,
        context: Context<'w>,
    ) -> Result<Res<'w, T>, Unavailable> {
        // SAFETY: the claim rules out a writer.
        Ok(Res(unsafe { find(*index, context)?.as_ref() }))
    }
}

// SAFETY: it claims to write the resource.
unsafe impl<T: Component> SystemParam for ResMut<'_, T> {
    type Param<'w> = ResMut<'w, T>;
    type State = usize;

    fn init_state(setup: &mut Setup<'_>) -> usize {
        claim(setup, ComponentId::of::<T>(), Usage::Write)
    }

    #[inline]
    unsafe fn fetch<'w>(
        index: &'w mut usize,
        context: Context<'w>,
    ) -> Result<ResMut<'w, T>, Unavailable> {
        // SAFETY: the claim rules out every other user.
        Ok(ResMut(unsafe { find(*index, context)?.as_mut() }))
    }
}
