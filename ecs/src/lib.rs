//! A declarative, deterministic entity component system.
//!
#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! [A first game](guide::first_game) goes from `cargo new` to a running game. The [`guide`] has a page for each
//! topic, a [glossary](guide::glossary), and [the names in other libraries](guide::coming_from).
//!
//! | To | Use | Guide |
//! |---|---|---|
//! | Hold the state of a game | [`World`], [`Entity`], [`Component`](derive@Component), [`TagComponent`](derive@TagComponent) | [The world](guide::world) |
//! | Query entities | [`Aspect`](trait@Aspect), made of [`Inc`], [`Exc`] and [`Opt`] | [Aspects](guide::aspects) |
//! | Run the game's logic | [`Pipeline`], with systems that take aspects, [`Res`] and [`Commands`] | [The pipeline](guide::pipeline) |
//! | Split a game into plugins and screens | [`Module`], [`SystemExt`], [`State`] | [Composing](guide::composing) |
//! | React to what has happened | [`Changed`], [`EventReader`], [`On`], [`Collected`], [`Index`] | [Reacting](guide::reacting) |
//! | Connect entities | [`ChildOf`], [`Relation`](derive@Relation), [`Links`] | [Relations](guide::relations) |
//! | Spawn from templates | [`Prefab`], [`Prefabs`] | [Prefabs](guide::prefabs) |
//! | Go back in time | [`Snapshot`], [`History`] | [Rollback](guide::rollback) |
//! | Save and load | `World::save`, `World::load` | [Saves](guide::saves) |
//! | Play online | The package `aspect-ecs-net` | [Playing online](guide::online) |
//! | Let scripts and mods in | `World::define`, `World::field`, `DynamicRows` | [Scripts and mods](guide::scripting) |
//! | See what is going on | `Inspector`, [`Profile`] | [Debugging](guide::debugging) |
//!
//! # Features
//! - `parallel` (default): parallel loops and systems use rayon's threads.
//! - `serde`: checksums, saves, prefab files, run-time types and values by id.
//! - `inspector`: a live view of a world and its pipeline, in a browser.
//! - `tracing`: systems and [`marker`]s are `tracing` spans.

// On docs.rs, this marks each item with the feature that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]

// `CONTRIBUTING.md` says which module may use which. `util` comes first, as the others use its macros.
#[macro_use]
mod util;

mod aspect;
#[cfg(feature = "serde")]
mod by_id;
#[cfg(feature = "serde")]
mod checksum;
#[cfg(feature = "serde")]
mod codec;
mod component;
#[cfg(feature = "serde")]
mod definition;
mod entity;
mod error;
mod event;
mod index;
#[cfg(feature = "inspector")]
mod inspector;
mod linkage;
mod mask;
mod meta;
mod observer;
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
mod timing;
#[cfg(feature = "serde")]
mod value;
mod watch;
mod world;

#[cfg(all(doc, not(doctest)))]
pub mod guide;
pub mod prelude;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use aspect_ecs_derive::{
    Aspect, Bundle, Component, MapEntities, Meta, Process, Relation, System, SystemParam,
    TagComponent,
};

#[cfg(feature = "serde")]
pub use aspect::DynamicAspect;
pub use aspect::LoopOutput;
pub use aspect::{Added, AnyChanged, Changed, Disjoint, Removed};
pub use aspect::{AnyOf, Aspect, Entities, Exc, Fetch, Inc, Matching, Opt, Pool, PoolMut, Read};
pub use aspect::{ReadOnlyAspect, Row, Rows, mode};
#[cfg(feature = "serde")]
pub use by_id::{Change, ChangeKind, ChangeReader, ComponentRef, ComponentValue};
#[cfg(feature = "serde")]
pub use by_id::{DynamicRow, DynamicRows, Field, Holder, ValueChange};
#[cfg(feature = "serde")]
pub use checksum::{Difference, check_determinism};
#[cfg(feature = "serde")]
pub use codec::EntityMap;
pub use component::Disabled;
pub use component::Writable;
pub use component::mapping::MapEntities;
pub use component::{Bundle, Component, ComponentId, Mut, Storage, Stored, TagComponent, access};
#[cfg(feature = "serde")]
pub use definition::{Definition, FieldDefault, FieldDefinition, FieldType};
pub use entity::Entity;
pub use error::{Error, ErrorKind};
pub use event::{EventReader, EventWriter, LoopEvents};
pub use index::{Index, IndexKey};
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
pub use mask::{Mask, MaskBuilder, Mismatch, StaticMask};
pub use meta::{Color, Meta, TypeMeta};
pub use observer::{Add, Excerpt, IntoObserver, On, Remove, Replace};
pub use pipeline::{Lending, Module, ModuleConfig, OnFailure, Pipeline, PipelineBuilder};
pub use pipeline::{Profile, SystemProfile};
pub use prefab::{Prefab, Prefabs};
pub use relation::{
    ChildOf, Hierarchy, Incoming, Links, OptTarget, Outgoing, PartName, Relation, Target,
};
pub use relation::{Link, Unlink};
#[cfg(feature = "serde")]
pub use save::{LoadOptions, Loaded, Migration, SaveOptions};
pub use selection::{
    Group, GroupIter, Location, Locations, PoolKey, Selection, Span, SpanIntoIter,
};
pub use snapshot::{History, Snapshot};
pub use state::{DespawnOnExit, State};
pub use system::{ByTrait, ByTraitMut, FixedSteps, ResourceChanged, resource_changed};
pub use system::{
    Collected, Control, In, Injected, Lent, LentRef, Local, ParamSet, Res, ResMut, Single,
};
pub use system::{Destroy, Init, PostDestroy, PostInject, PostRun, PreInit, Process, Run};
pub use system::{IntoCondition, IntoSystem, Layer, System, SystemConfig, SystemExt, SystemGroup};
pub use system::{IntoSelector, IntoSystems, SystemInfo, SystemParam, SystemSelector, remove_all};
pub use timing::{Marker, Timing, marker};
#[cfg(feature = "serde")]
pub use value::{FieldPath, FromValue, Value};
pub use watch::{Collector, Trigger};
pub use world::LoopCommands;
pub use world::{Commands, LongEntity, Memory, World, WorldConfig, WorldEvent, WorldId};
pub use world::{Components, DynamicBundle, EntityBuilder, EntityMut, EntityRef, ListenerId};
