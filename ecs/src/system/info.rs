//! A system's name, metadata and place.

use std::sync::Arc;

use super::Layer;
use crate::meta::TypeMeta;

/// Who a system is, and where it stands. As a parameter, `&SystemInfo` is the system's own.
///
/// ```
/// # use ecs::{SystemInfo, prelude::*};
/// fn introduce(me: &SystemInfo) {
///     assert_eq!((me.name(), me.layer()), ("introduce", Layer::END));
/// }
/// let mut world = World::new();
/// let mut pipeline =
///     Pipeline::builder().add_system(introduce.layer(Layer::END)).build_and_init(&mut world)?;
/// pipeline.run(&mut world)?;
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SystemInfo {
    pub(crate) name: Arc<str>,
    pub(crate) meta: &'static TypeMeta,
    pub(crate) layer: Layer,
    pub(crate) order: i32,
}

impl SystemInfo {
    /// The name given with [`named`](crate::SystemExt::named), else that of its metadata.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The metadata of the struct. A function has the defaults.
    pub fn meta(&self) -> &'static TypeMeta {
        self.meta
    }

    /// Its layer. In a group, that is the group's unless it has one of its own.
    pub fn layer(&self) -> Layer {
        self.layer
    }

    /// Its order within the layer.
    pub fn order(&self) -> i32 {
        self.order
    }
}
