//! What the derives expand to. None of this is public API, and any release may change it.

pub use std::marker::PhantomData;
pub use std::option::Option::{None, Some};
pub use std::primitive::{bool, u64, usize};
pub use std::result::Result::{self, Ok};
pub use std::vec::Vec;

pub use crate::aspect::{At, Cpu, Description, Fetcher, TermCheck};
#[cfg(feature = "serde")]
pub use crate::codec::table::{Saveable, Versions};
pub use crate::component::mapping::{FieldProbe, ItemProbe, Unreached};
pub use crate::component::{
    Descriptor, HasDefault, One, Shaped, Sink, Source, StorageChoice, Viewer, probe,
};
pub use crate::meta::MetaSpec;
pub use crate::relation::LinkStore;
pub use crate::util::per_type::PerType;

pub use crate::system::{Context, Declaration, Setup, Unavailable};

/// Compiles only if `A` is an aspect. A derived aspect uses this as the length of its [`Gate`].
pub const fn check_aspect<A: crate::Aspect>() -> usize {
    0
}

/// Passes a type through. If working out the length failed, rustc says no more about the result.
pub trait Gate {
    /// `T`.
    type Pass<T>;
}

impl Gate for [(); 0] {
    type Pass<T> = T;
}

/// Passes a statement through if saves are available.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_serde {
    ($($statement:tt)*) => { $($statement)* };
}

/// Says how to make saves available.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_serde {
    ($($statement:tt)*) => {
        ::core::compile_error!("`save` needs the `serde` feature; add `features = [\"serde\"]` to the dependency on aspect-ecs")
    };
}
