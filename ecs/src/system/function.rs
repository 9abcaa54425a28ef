//! Turning functions and methods of any arity into one trait object.
//!
//! It takes two steps, so that errors point at the parameter at fault. [`Signature`] reads the
//! parameter types off a function and asks nothing of them. Then [`Callable`] has just one impl that
//! can apply, and rustc reports whichever of its bounds fails.
#![allow(unsafe_code)]

use std::any::Any;
use std::error::Error as StdError;
use std::marker::PhantomData;
use std::time::Duration;

use super::{Context, Setup, SystemParam, Unavailable};
use crate::error::Error;
use crate::linkage::Linkage;

/// A function with the state of its parameters.
pub trait Function<Out>: Send {
    /// Declares the parameters.
    fn init(&mut self, setup: &mut Setup<'_>);

    /// The copy of the library that the function was compiled with.
    fn linkage(&self) -> Linkage {
        Linkage::current()
    }

    /// `receiver` is the struct, for a method.
    ///
    /// # Safety
    /// As for [`SystemParam::fetch`], for all the parameters.
    unsafe fn call(
        &mut self,
        receiver: &mut dyn Any,
        context: Context<'_>,
    ) -> Result<Out, Unavailable>;
}

/// A function whose parameters and result are those of the function pointer `M`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a function of up to 16 parameters")]
pub trait Signature<M> {}

/// The signature of a function `F` that can be called for an `Out`.
pub trait Callable<F, Out> {
    /// Erases the function's type.
    fn boxed(function: F) -> Box<dyn Function<Out>>;
}

/// The signature of a method `F` of `S` that can be called for an `Out`.
#[diagnostic::on_unimplemented(
    message = "this method of `{S}` has no receiver",
    label = "declared here",
    note = "make its first parameter `&mut self` or `&self`"
)]
pub trait CallableMethod<S, F, Out> {
    /// Erases the method's type.
    fn boxed(method: F) -> Box<dyn Function<Out>>;
}

/// The first parameter of a method of `S`.
#[diagnostic::on_unimplemented(
    message = "this method's first parameter is `{Self}`, not a reference to `{S}`",
    label = "declared here",
    note = "make its first parameter `&mut self` or `&self`"
)]
pub trait Receiver<S> {
    /// The parameter, for any lifetime.
    type Of<'a>
    where
        S: 'a;

    /// Narrows the reference.
    fn from_mut(system: &mut S) -> Self::Of<'_>;
}

impl<S> Receiver<S> for &mut S {
    type Of<'a>
        = &'a mut S
    where
        S: 'a;

    fn from_mut(system: &mut S) -> &mut S {
        system
    }
}

impl<S> Receiver<S> for &S {
    type Of<'a>
        = &'a S
    where
        S: 'a;

    fn from_mut(system: &mut S) -> &S {
        system
    }
}

/// What a function may return where an `Out` is wanted.
#[diagnostic::on_unimplemented(
    message = "this function returns `{Self}`, where `{Out}` is expected",
    label = "wrong return type",
    note = "a system returns `()` or `Result<(), E>`, where `E` is an error type; \
            a condition returns `bool`"
)]
pub trait SystemOutput<Out> {
    /// The value, or the error.
    fn into_result(self) -> Result<Out, Unavailable>;
}

macro_rules! plain_outputs {
    ($($Out:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl SystemOutput<$Out> for $Out {
            #[inline]
            fn into_result(self) -> Result<$Out, Unavailable> {
                Ok(self)
            }
        }
    )*};
}

plain_outputs!((), bool, Duration);

#[diagnostic::do_not_recommend]
impl<E: Into<Box<dyn StdError + Send + Sync>>> SystemOutput<()> for Result<(), E> {
    #[inline]
    fn into_result(self) -> Result<(), Unavailable> {
        self.map_err(|error| Unavailable::Failed(Error::other(error)))
    }
}

/// A function with system parameters that only read, which returns an `Out`.
///
/// With `bool`, it decides whether a system runs. If a parameter would skip it, that counts as
/// `false`. `M` is always inferred.
pub trait IntoCondition<M, Out = bool> {
    #[doc(hidden)]
    fn into_function(self) -> Box<dyn Function<Out>>;
}

impl<F: Signature<M>, M: Callable<F, Out>, Out> IntoCondition<M, Out> for F {
    fn into_function(self) -> Box<dyn Function<Out>> {
        M::boxed(self)
    }
}

/// A function, with the states of its parameters once `init` has made them.
///
/// `Kind` tells the impls for functions and methods of each signature apart.
struct FunctionWithState<F, State, Kind> {
    function: F,
    state: Option<State>,
    kind: PhantomData<fn() -> Kind>,
}

impl<F, State, Kind> FunctionWithState<F, State, Kind> {
    fn new(function: F) -> Self {
        Self {
            function,
            state: None,
            kind: PhantomData,
        }
    }
}

/// Implements [`Function`] for one arity, and `$Trait` to box it. The parameters are `$P`, with states `$p`.
///
/// For a method, `$receiver` makes the first argument out of the `&mut dyn Any` that `$any` binds. That and `$Kind`
/// are all that differs from a function.
macro_rules! function_impl {
    (
        [$($generics:tt)*] $Trait:ty, $Signature:ty, $Kind:ty,
        |$any:pat_param| [$($Receiver:ty = $receiver:expr)?]
        $($P:ident $p:ident),*
    ) => {
        impl<$($generics)* F, R, Out, $($P),*> $Trait for $Signature
        where
            $($P: SystemParam + 'static,)*
            R: SystemOutput<Out> + 'static,
            F: for<'s, 'w> FnMut($($Receiver,)? $($P::Param<'w>),*) -> R + Send + 'static,
        {
            fn boxed(function: F) -> Box<dyn Function<Out>> {
                Box::new(FunctionWithState::<F, ($($P::State,)*), $Kind>::new(function))
            }
        }

        #[allow(unused_variables, reason = "for functions without parameters")]
        impl<$($generics)* F, R, Out, $($P),*> Function<Out>
            for FunctionWithState<F, ($($P::State,)*), $Kind>
        where
            $($P: SystemParam + 'static,)*
            R: SystemOutput<Out> + 'static,
            F: for<'s, 'w> FnMut($($Receiver,)? $($P::Param<'w>),*) -> R + Send + 'static,
        {
            fn init(&mut self, setup: &mut Setup<'_>) {
                self.state = Some(($(setup.parameter::<$P>(),)*));
            }

            unsafe fn call(
                &mut self,
                $any: &mut dyn Any,
                context: Context<'_>,
            ) -> Result<Out, Unavailable> {
                let ($($p,)*) = self.state.as_mut().ok_or(Unavailable::Skip)?;
                $(
                    // SAFETY: `init` made this state, and our caller has all that it claimed.
                    let $p = unsafe { $P::fetch($p, context) }?;
                )*
                (self.function)($($receiver,)? $($p),*).into_result()
            }
        }
    };
}

macro_rules! function {
    ($($P:ident $p:ident),*) => {
        #[diagnostic::do_not_recommend]
        impl<F: FnMut($($P),*) -> R, R, $($P),*> Signature<fn($($P),*) -> R> for F {}

        function_impl!([] Callable<F, Out>, fn($($P),*) -> R, (R, ($($P,)*)), |_| [] $($P $p),*);
    };
}

macro_rules! method {
    ($Receiver:ident $any:ident $(, $P:ident $p:ident)*) => {
        function_impl!(
            [S: 'static, $Receiver: Receiver<S> + 'static,]
            CallableMethod<S, F, Out>, fn($Receiver, $($P),*) -> R, (S, $Receiver, R, ($($P,)*)),
            |$any| [
                $Receiver::Of<'s> =
                    $Receiver::from_mut($any.downcast_mut().ok_or(Unavailable::Skip)?)
            ]
            $($P $p),*
        );
    };
}

function!();
for_each_arity!(function);
for_each_arity!(method);
