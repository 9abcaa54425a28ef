//! The parameters for resources.

use std::ops::{Deref, DerefMut};

use super::safe::RESOURCES;
use super::{ReadToken, SafeParam, WriteToken, safe_params};
use crate::component::access::InPlace;
use crate::component::{Component, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::system::{Context, Setup, Unavailable};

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

fn missing(id: ComponentId) -> Error {
    let message = format!(
        "the world has no resource `{id}`; call `world.insert_resource` first, or take \
         `Option<Res<{id}>>`"
    );
    Error::new(ErrorKind::Missing, message)
}

impl<T: Component> SafeParam for Res<'_, T> {
    type Param<'w> = Res<'w, T>;
    type State = ReadToken<T, RESOURCES>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        ReadToken::resource(setup)
    }

    #[inline]
    fn get<'w>(
        token: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let missing = Unavailable::Missing(|| missing(ComponentId::of::<T>()));
        token.read(context).map(Res).ok_or(missing)
    }
}

impl<T: Component> SafeParam for ResMut<'_, T> {
    type Param<'w> = ResMut<'w, T>;
    type State = WriteToken<T, RESOURCES>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        WriteToken::resource(setup)
    }

    #[inline]
    fn get<'w>(
        token: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let missing = Unavailable::Missing(|| missing(ComponentId::of::<T>()));
        token.write(context).map(ResMut).ok_or(missing)
    }
}

safe_params! {
    [T: Component] Res<'_, T>;
    [T: Component] ResMut<'_, T>;
}
