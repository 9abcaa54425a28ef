//! Serialising a value whose type is known only at run time.

use serde::{Serialize, Serializer};

use crate::component::AnyValue;
use crate::definition::Schema;

/// How the values of one type are given to a serialiser.
#[derive(Clone, Copy)]
pub(crate) enum Erase {
    Typed(fn(&AnyValue) -> &dyn erased_serde::Serialize),
    Defined(&'static Schema),
}

impl Erase {
    pub fn of(self, value: &AnyValue) -> ErasedValue<'_> {
        ErasedValue(self, value)
    }

    /// As [`of`](Self::of), for a type that is known to be compiled.
    pub(super) fn typed(self, value: &AnyValue) -> &dyn erased_serde::Serialize {
        match self {
            Self::Typed(erase) => erase(value),
            Self::Defined(_) => unreachable!("the type is compiled"),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ErasedValue<'v>(Erase, &'v AnyValue);

impl Serialize for ErasedValue<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self(Erase::Typed(erase), value) => erase(value).serialize(serializer),
            Self(Erase::Defined(schema), value) => schema.serializable(value).serialize(serializer),
        }
    }
}
