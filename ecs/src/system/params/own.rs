//! The parameters that belong to a system itself, and use no world.

use std::ops::{Deref, DerefMut};

use super::{SafeParam, safe_params};
use crate::error::Error;
use crate::system::{Context, Injected, Setup, SystemInfo, Unavailable};

impl SafeParam for &SystemInfo {
    type Param<'w> = &'w SystemInfo;
    type State = ();

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    fn get<'w>((): &'w mut (), context: Context<'w>) -> Result<&'w SystemInfo, Unavailable> {
        Ok(context.call.info)
    }
}

impl<T: ?Sized + Send + Sync + 'static> SafeParam for Injected<T> {
    type Param<'w> = Self;
    type State = Self;

    fn init(setup: &mut Setup<'_>) -> Self {
        setup.injected()
    }

    #[inline]
    fn get<'w>(injected: &'w mut Self, _: Context<'w>) -> Result<Self, Unavailable> {
        // The build fails if nothing was injected, unless the parameter is inside an `Option`.
        if !injected.is_filled() {
            return Err(Unavailable::Missing(|| {
                Error::other("nothing was injected")
            }));
        }
        Ok(injected.clone())
    }
}

/// A value that belongs to one system and lasts between its calls. It starts as the default.
///
/// ```
/// # use ecs::prelude::*;
/// fn count_frames(mut frames: Local<u64>) {
///     *frames += 1;
/// }
/// # World::new().run_once(count_frames).unwrap();
/// ```
#[derive(Debug)]
pub struct Local<'w, T>(&'w mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T: Default + Send + 'static> SafeParam for Local<'_, T> {
    type Param<'w> = Local<'w, T>;
    type State = T;

    fn init(_: &mut Setup<'_>) -> T {
        T::default()
    }

    #[inline]
    fn get<'w>(value: &'w mut T, _: Context<'w>) -> Result<Local<'w, T>, Unavailable> {
        Ok(Local(value))
    }
}

safe_params! {
    #[diagnostic::do_not_recommend] [] &SystemInfo;
    #[diagnostic::do_not_recommend] [T: ?Sized + Send + Sync + 'static] Injected<T>;
    [T: Default + Send + 'static] Local<'_, T>;
}
