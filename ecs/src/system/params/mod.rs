//! What a system can ask for.

mod by_trait;
#[cfg(feature = "serde")]
mod claimed;
mod collected;
mod control;
mod fixed_steps;
mod impls;
mod lent;
mod own;
mod resource;
mod resource_changed;
mod safe;
mod set;
mod single;
mod traits;

pub use by_trait::{ByTrait, ByTraitMut};
#[cfg(feature = "serde")]
pub(crate) use claimed::{ClaimedValues, DynamicClaims, ValuePlace};
pub use collected::Collected;
pub use control::Control;
pub use fixed_steps::FixedSteps;
pub(crate) use fixed_steps::find_fixed_step;
pub use lent::{In, Lent, LentRef};
pub use own::Local;
pub use resource::{Res, ResMut};
pub use resource_changed::{ResourceChanged, resource_changed};
pub(crate) use safe::{EVENTS, ReadToken, SafeParam, WriteToken, safe_params};
pub use set::ParamSet;
pub use single::Single;
pub use traits::SystemParam;
