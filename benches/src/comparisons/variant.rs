//! The ways in which aspect-ecs plays a whole game.

use ecs::WorldConfig;
use ecs::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    For,
    ForEach,
    Entities,
    Locations,
    /// `for_each`, with `regroup_on_flush` off.
    Unmoved,
    ParallelLoops,
    /// `for_each`, with `parallel` on the pipeline.
    ParallelPipeline,
}

impl Variant {
    pub fn world(self) -> World {
        let config = WorldConfig::default().regroup_on_flush(self != Self::Unmoved);
        World::with_config(config)
    }

    pub fn builder(self) -> PipelineBuilder {
        match self {
            Self::ParallelPipeline => Pipeline::builder().parallel(),
            _ => Pipeline::builder(),
        }
    }
}

/// `$function::<STYLE>`, for the style in which a variant writes its loops.
macro_rules! in_style_of {
    ($variant:expr, $($function:ident)::+) => {
        match $variant {
            Variant::For => $($function)::+::<{ $crate::style::FOR }>,
            Variant::ForEach | Variant::Unmoved | Variant::ParallelPipeline => {
                $($function)::+::<{ $crate::style::FOR_EACH }>
            }
            Variant::Entities => $($function)::+::<{ $crate::style::ENTITIES }>,
            Variant::Locations => $($function)::+::<{ $crate::style::LOCATIONS }>,
            Variant::ParallelLoops => $($function)::+::<{ $crate::style::PARALLEL }>,
        }
    };
}
pub(crate) use in_style_of;
