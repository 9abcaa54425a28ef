//! The layers by which systems are ordered.

use std::fmt;

/// A stretch of a pipeline. Systems run by layer, then by order, then as they were added.
///
/// A layer of your own is placed with [`layer_before`](crate::PipelineBuilder::layer_before) or
/// [`layer_after`](crate::PipelineBuilder::layer_after). Layers with the same name are the same.
///
/// ```
/// # use ecs::prelude::*;
/// # fn input() {}
/// # fn physics() {}
/// # fn draw() {}
/// # let mut world = World::new();
/// const PHYSICS: Layer = Layer::new("physics");
///
/// let pipeline = Pipeline::builder()
///     .layer_before(PHYSICS, Layer::END)
///     .add_systems((draw.layer(Layer::END), physics.layer(PHYSICS), input))
///     .build(&mut world)?;
/// assert!(pipeline.systems().map(|system| system.name()).eq(["input", "physics", "draw"]));
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layer(&'static str);

impl Layer {
    /// The first built-in layer.
    pub const PRE_BEGIN: Self = Self("PRE_BEGIN");
    /// The second built-in layer.
    pub const BEGIN: Self = Self("BEGIN");
    /// The middle built-in layer, where systems go by default.
    pub const BASIC: Self = Self("BASIC");
    /// The fourth built-in layer.
    pub const END: Self = Self("END");
    /// The last built-in layer.
    pub const POST_END: Self = Self("POST_END");

    pub(crate) const BUILT_IN: [Self; 5] = [
        Self::PRE_BEGIN,
        Self::BEGIN,
        Self::BASIC,
        Self::END,
        Self::POST_END,
    ];

    /// The layer with this name.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// Its name.
    pub const fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}
