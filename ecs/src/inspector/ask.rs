//! What the page can ask for.

use serde::Deserialize;
use serde_json::{Value, json};

use super::timeline::Timeline;
use super::types::{Key, component};
use super::{edits, views};
use crate::entity::Entity;
use crate::error::Error;
use crate::pipeline::{Advance, Pipeline};
use crate::world::World;

/// Without an entity, `Edit` and `Remove` mean the resource.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(super) enum Ask {
    Overview,
    Entities {
        with: Vec<Key>,
        without: Vec<Key>,
        page: usize,
    },
    Entity {
        entity: Entity,
    },
    Resources,
    Pipeline,
    Memory,
    Edit {
        entity: Option<Entity>,
        key: Key,
        text: String,
    },
    Remove {
        entity: Option<Entity>,
        key: Key,
    },
    Despawn {
        entity: Entity,
    },
    Switch {
        system: u32,
        enabled: bool,
    },
    Pause,
    Advance {
        by: Advance,
    },
    Scrub {
        frame: u64,
    },
}

impl Ask {
    pub fn answer(
        self,
        pipeline: &mut Pipeline,
        world: &mut World,
        timeline: &mut Timeline,
    ) -> Result<Value, Error> {
        match self {
            Self::Overview => {
                return Ok(
                    json!({ "time": timeline.view(pipeline), "entities": world.len(), "types": views::types(world) }),
                );
            }
            Self::Entities {
                with,
                without,
                page,
            } => return views::entities(world, &with, &without, page),
            Self::Entity { entity } => return Ok(views::entity(entity, pipeline, world)),
            Self::Resources => return Ok(views::resources(world)),
            Self::Pipeline => return Ok(views::pipeline(pipeline)),
            Self::Memory => return Ok(views::memory(world)),
            Self::Edit { entity, key, text } => {
                edits::set(entity, component(world, key)?, &text, world)?
            }
            Self::Remove { entity, key } => edits::remove(entity, component(world, key)?, world)?,
            Self::Despawn { entity } => world.entity_mut(entity)?.despawn(),
            Self::Switch { system, enabled } => edits::switch(system, enabled, pipeline)?,
            Self::Pause => pipeline.pause(),
            Self::Advance { by } => {
                pipeline.pause();
                pipeline.remote.advance = Some(by);
            }
            Self::Scrub { frame } => timeline.scrub(frame, pipeline, world)?,
        }
        Ok(Value::Null)
    }
}
