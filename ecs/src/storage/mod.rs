//! Component values in memory. `docs/design.md` explains the layout.

mod batch;
mod boxed;
mod bundle;
mod column;
mod custom;
mod events;
mod image;
mod invariants;
pub(crate) mod keys;
mod marks;
mod memos;
mod packed;
mod pool;
mod recipe;
mod resources;
mod slabs;
mod store;
mod table;
mod tracking;

use std::marker::PhantomData;

pub use boxed::Boxed;
pub use bundle::{Bundle, Shape, Sink, Source, Viewer};
pub(crate) use column::Column;
pub use custom::{Storage, Stored};
pub(crate) use events::{EventQueue, Events};
pub(crate) use image::StoreImage;
pub(crate) use marks::{Mark, Marks};
pub(crate) use memos::{KeptMemo, Lease, Memo, MemoId, Memos, Role};
pub use pool::Page;
pub(crate) use pool::{RawPool, View};
pub(crate) use resources::Resources;
pub(crate) use store::Store;
pub(crate) use table::Table;

use crate::component::Component;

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
