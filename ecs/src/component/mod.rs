//! Component types, and what the runtime knows about each.

pub mod access;
mod bundle;
#[cfg(feature = "serde")]
mod carrier;
mod copier;
mod custom;
mod defined;
mod descriptor;
mod disabled;
mod id;
mod layout;
pub mod mapping;
mod requirement;
mod storage_type;
mod traits;
mod value;

pub(crate) use access::ChangeFlag;
pub use bundle::{Bundle, One, Shaped, Sink, Source, Viewer};
#[cfg(feature = "serde")]
pub(crate) use carrier::Carrier;
pub(crate) use copier::Copier;
pub(crate) use custom::ErasedStorage;
pub use custom::{Storage, Stored};
pub(crate) use defined::Debugged;
#[cfg(feature = "serde")]
pub(crate) use defined::DefinedType;
#[cfg(feature = "serde")]
pub(crate) use descriptor::ComponentVTable;
#[cfg(feature = "serde")]
pub(crate) use descriptor::SkipsFields;
pub use descriptor::{Descriptor, probe};
pub use disabled::Disabled;
pub use id::ComponentId;
pub(crate) use id::Key;
pub use layout::BundleLayout;
pub use requirement::HasDefault;
pub(crate) use requirement::{ComponentIds, Requirement, Requirements, hook_order};
pub use storage_type::StorageChoice;
pub(crate) use storage_type::StorageType;
pub(crate) use traits::built_in_component;
pub use traits::{Component, Mut, TagComponent, Writable};
pub(crate) use value::AnyValue;
