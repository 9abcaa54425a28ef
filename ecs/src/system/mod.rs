//! Systems: functions and structs, their parameters, and what each needs.

mod access;
mod borrows;
mod call;
mod call_state;
mod config;
mod conflicts;
mod constraint;
mod context;
mod convert;
mod declaration;
mod failure;
mod form;
mod function;
mod group;
mod info;
mod inject;
mod layer;
mod observing;
mod param_hook;
mod params;
mod process;
mod reactive;
mod request;
mod run_context;
mod selector;
mod settings;
mod setup;
mod tracking;
mod tuple;
mod view;

#[cfg(feature = "inspector")]
pub(crate) use access::AccessEntry;
pub(crate) use access::{AccessTarget, LaterAccess, SystemAccess};
pub(crate) use borrows::ExternalBorrows;
pub(crate) use call::{Call, Prepared};
pub use config::SystemConfig;
pub(crate) use config::{Body, Identity, Method, RunRate, SystemPosition};
pub use constraint::IntoSelector;
pub(crate) use constraint::{Constraint, ConstraintSide};
pub use context::Context;
pub use convert::{IntoSystem, IntoSystems};
pub use declaration::{Declaration, System};
pub(crate) use failure::Failure;
pub use failure::Unavailable;
pub use function::IntoCondition;
pub(crate) use function::{CallableMethod, Function, Receiver, Signature};
pub use group::SystemGroup;
pub use info::SystemInfo;
pub use inject::Injected;
pub(crate) use inject::{Injections, Injector};
pub use layer::Layer;
pub(crate) use param_hook::{FrameNews, ParamHook, ProgressKey};
pub(crate) use params::find_fixed_step;
pub use params::{
    ByTrait, ByTraitMut, Collected, Control, FixedSteps, In, Lent, LentRef, Local, ParamSet, Res,
    ResMut, ResourceChanged, Single, SystemParam, resource_changed,
};
#[cfg(feature = "serde")]
pub(crate) use params::{ClaimedValues, DynamicClaims, ValuePlace};
pub(crate) use params::{EVENTS, ReadToken, SafeParam, WriteToken, safe_params};
pub use process::{Destroy, Init, PostDestroy, PostInject, PostRun, PreInit, Process, Run};
pub(crate) use process::{ProcessId, StateChanges};
pub(crate) use reactive::{Cause, Reaction};
pub(crate) use request::Request;
pub(crate) use run_context::RunContext;
pub use selector::SystemSelector;
pub use settings::SystemExt;
pub use setup::Setup;
pub(crate) use tracking::Tracker;

use crate::aspect::Opt;
use crate::component::Component;

/// A system that drops every entity's `T`, for components that last one frame.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Damage(i32);
/// # fn apply_damage() {}
/// let mut world = World::new();
/// let mut pipeline = Pipeline::builder()
///     .add_system(apply_damage)
///     .add_system(ecs::remove_all::<Damage>)
///     .build_and_init(&mut world)?;
/// let hit = world.spawn(Damage(3));
/// pipeline.run(&mut world)?;
/// assert!(!world.has::<Damage>(hit));
/// # Ok::<(), ecs::Error>(())
/// ```
pub fn remove_all<T: Component>(mut pool: Opt<&mut T>) {
    pool.clear();
}
