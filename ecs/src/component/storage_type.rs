//! The ways in which a component type can have its values stored.

use std::marker::PhantomData;

use super::{Component, Storage, custom};

/// How a pool keeps its values.
#[derive(Clone, Copy)]
pub(crate) enum StorageType {
    /// The values have no size, so there are only presence bits.
    Bits,
    /// A page of 64 slots for each block.
    Paged,
    /// A page that holds only the values present, in slot order.
    Packed,
    /// A [`Storage`] of the user's own, which this function makes.
    Custom(fn() -> Box<dyn custom::ErasedStorage>),
}

impl StorageType {
    /// Whether a value's place follows from its slot alone.
    pub const fn is_slotted(self) -> bool {
        matches!(self, Self::Bits | Self::Paged)
    }
}

/// A way of keeping values that suits `T`.
pub struct StorageChoice<T>(StorageType, PhantomData<fn(T) -> T>);

impl<T: Component> StorageChoice<T> {
    /// The default.
    pub const PAGED: Self = Self::unless_zero_sized(StorageType::Paged);

    /// `#[component(storage = Packed)]`.
    pub const PACKED: Self = Self::unless_zero_sized(StorageType::Packed);

    /// `#[component(storage = S)]`.
    pub const fn custom<S: Storage<Component = T>>() -> Self {
        Self(StorageType::Custom(custom::erased::<S>), PhantomData)
    }

    const fn unless_zero_sized(storage_type: StorageType) -> Self {
        if size_of::<T>() == 0 {
            Self(StorageType::Bits, PhantomData)
        } else {
            Self(storage_type, PhantomData)
        }
    }

    #[inline]
    pub(crate) const fn storage_type(self) -> StorageType {
        self.0
    }
}
