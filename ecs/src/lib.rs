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
//! | React to what has happened | [`Changed`], [`EventReader`], [`Collected`], [`Index`] | [Reacting](guide::reacting) |
//! | Connect entities | [`ChildOf`], [`Relation`](derive@Relation), [`Links`] | [Relations](guide::relations) |
//! | Spawn from templates | [`Prefab`], [`Prefabs`] | [Prefabs](guide::prefabs) |
//! | Go back in time | [`Snapshot`], [`History`] | [Rollback](guide::rollback) |
//! | Save and load | `World::save`, `World::load` | [Saves](guide::saves) |
//! | See what is going on | `Inspector`, [`Profile`] | [Debugging](guide::debugging) |
//!
//! # Features
//! - `parallel` (default): parallel loops and systems use rayon's threads.
//! - `serde`: checksums, saves and prefab files.
//! - `inspector`: a live view of a world and its pipeline, in a browser.
//! - `tracing`: systems and [`marker`]s are `tracing` spans.

// On docs.rs, this marks each item with the feature that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(all(doc, not(doctest)))]
pub mod guide;
pub mod prelude;

#[doc(inline)]
pub use aspect_ecs_core::*;

// Named again so that the documentation shows which feature each needs.
#[cfg(feature = "inspector")]
pub use aspect_ecs_core::Inspector;
#[cfg(feature = "serde")]
pub use aspect_ecs_core::{
    Difference, LoadOptions, Loaded, Migration, SaveOptions, check_determinism,
};

pub use aspect_ecs_derive::{
    Aspect, Bundle, Component, Meta, Process, Relation, System, SystemParam, TagComponent,
};
