//! The ways in which a component type can have its values stored.

use std::marker::PhantomData;

use super::{Component, Storage, custom};

/// How a pool keeps its values.
#[derive(Clone, Copy)]
pub(crate) enum Arrangement {
    /// The values have no size, so there are only presence bits.
    Bits,
    /// A page of 64 slots for each block.
    Paged,
    /// A page that holds only the values present, in slot order.
    Packed,
    Custom(fn() -> Box<dyn custom::ErasedStorage>),
}

impl Arrangement {
    /// Whether a value's place follows from its slot alone.
    pub const fn is_slotted(self) -> bool {
        matches!(self, Self::Bits | Self::Paged)
    }
}

/// A way of keeping values that suits `T`.
pub struct StorageChoice<T>(Arrangement, PhantomData<fn(T) -> T>);

impl<T: Component> StorageChoice<T> {
    /// The default.
    pub const PAGED: Self = Self::unless_zero_sized(Arrangement::Paged);

    /// `#[component(storage = Packed)]`.
    pub const PACKED: Self = Self::unless_zero_sized(Arrangement::Packed);

    /// `#[component(storage = S)]`.
    pub const fn custom<S: Storage<Component = T>>() -> Self {
        Self(Arrangement::Custom(custom::erased::<S>), PhantomData)
    }

    const fn unless_zero_sized(arrangement: Arrangement) -> Self {
        match size_of::<T>() {
            0 => Self(Arrangement::Bits, PhantomData),
            _ => Self(arrangement, PhantomData),
        }
    }

    #[inline(always)]
    pub(crate) const fn arrangement(self) -> Arrangement {
        self.0
    }
}
