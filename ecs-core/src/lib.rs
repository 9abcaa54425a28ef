//! The runtime of [aspect-ecs](https://docs.rs/aspect-ecs), which re-exports all of it. Depend on that crate.
//!
//! This is a crate of its own so that Cargo can compile it while it is still compiling the derives.

// On docs.rs, this marks each item with the feature that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]

// `CONTRIBUTING.md` says which of these may use which. The macros in `util` must come first.
#[macro_use]
mod util;

mod aspect;
mod component;
#[cfg(feature = "serde")]
mod determinism;
mod entity;
mod error;
mod event;
mod index;
#[cfg(feature = "inspector")]
mod inspector;
mod mask;
mod meta;
mod pipeline;
mod prefab;
mod progress;
mod relation;
mod resource;
#[cfg(feature = "serde")]
mod save;
mod selection;
mod snapshot;
mod state;
mod storage;
mod system;
mod watch;
mod world;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use aspect::{Added, AnyChanged, Changed, Disjoint, Removed};
pub use aspect::{AnyOf, Aspect, Entities, Exc, Fetch, Inc, Matching, Opt, Pool, PoolMut, Read};
pub use aspect::{ReadOnlyAspect, Row, Rows, mode};
#[cfg(test)]
use aspect_ecs_derive::{Component, TagComponent};

pub use component::Disabled;
pub use component::{Bundle, Component, ComponentId, Mut, Storage, Stored, TagComponent, access};
#[cfg(feature = "serde")]
pub use determinism::check_determinism;
pub use entity::Entity;
pub use error::{Error, ErrorKind};
pub use event::{EventReader, EventWriter};
pub use index::{Index, IndexKey};
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
pub use mask::{Mask, MaskBuilder, Mismatch, StaticMask};
pub use meta::{Color, Meta, TypeMeta};
pub use pipeline::{Lending, Marker, Module, ModuleConfig, OnFailure, Pipeline, PipelineBuilder};
pub use pipeline::{Profile, SystemProfile, Timing, WorldLending, marker};
pub use prefab::{Prefab, Prefabs};
pub use relation::{
    ChildOf, Hierarchy, Incoming, Links, OptTarget, Outgoing, PartName, Relation, Target,
};
#[cfg(feature = "serde")]
pub use save::{Difference, LoadOptions, Loaded, Migration, SaveOptions};
pub use selection::{Group, GroupIter, Selection, Span, SpanIntoIter};
pub use snapshot::{History, Snapshot};
pub use state::{DespawnOnExit, State};

pub use system::{ByTrait, ByTraitMut, FixedSteps, ResourceChanged, resource_changed};
pub use system::{
    Collected, Control, In, Injected, Lent, LentRef, Local, ParamSet, Res, ResMut, Single,
};
pub use system::{Destroy, Init, PostDestroy, PostInject, PostRun, PreInit, Process, Run};
pub use system::{IntoCondition, IntoSystem, Layer, System, SystemConfig, SystemExt, SystemGroup};
pub use system::{IntoSelector, IntoSystems, SystemInfo, SystemParam, SystemSelector, remove_all};
pub use watch::{Collector, Trigger};
pub use world::{Commands, LongEntity, Memory, World, WorldConfig, WorldEvent, WorldId};
pub use world::{Components, DynamicBundle, EntityBuilder, EntityMut, EntityRef, ListenerId};
