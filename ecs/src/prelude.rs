//! What nearly every program needs: `use ecs::prelude::*;`.

pub use crate::{Added, AnyChanged, Changed, Collected, EventReader, EventWriter, Index, Removed};
pub use crate::{AnyOf, Aspect, Disjoint, Entities, Exc, Inc, Matching, Opt, Pool, PoolMut, Read};
pub use crate::{Bundle, Component, Disabled, DynamicBundle, Entity, Meta, TagComponent, World};
pub use crate::{ChildOf, Incoming, Links, Outgoing, Relation, Target};
pub use crate::{
    Commands, Control, In, Injected, Lent, LentRef, Local, ParamSet, Res, ResMut, Single,
};
pub use crate::{DespawnOnExit, State};
pub use crate::{Group, Mask, Span};
pub use crate::{Layer, Module, Pipeline, PipelineBuilder, Process};
pub use crate::{Prefab, Prefabs};
pub use crate::{System, SystemExt, SystemGroup, SystemParam};
