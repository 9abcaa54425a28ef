//! The changes that the page can make. Each goes the usual way, so hooks and tracking see it.

use super::values;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::world::{DynamicBundle, World};

/// The game goes on while a person types, so the value may have gone.
fn check_present(entity: Option<Entity>, id: ComponentId, world: &World) -> Result<(), Error> {
    let message = match entity {
        Some(entity) if !world.has_id(entity, id) => {
            format!("entity {entity} has no `{id}` any more")
        }
        None if world.resources.value(id).is_none() => {
            format!("the world has no resource `{id}` any more")
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Missing, message))
}

pub(super) fn set(
    entity: Option<Entity>,
    id: ComponentId,
    text: &str,
    world: &mut World,
) -> Result<(), Error> {
    check_present(entity, id, world)?;
    let value = values::parse(id, text)?;
    let Some(entity) = entity else {
        world.store.note_resource_change(id);
        world.resources.put(value);
        return Ok(());
    };
    let mut bundle = DynamicBundle::new();
    bundle.insert_boxed(value);
    world.insert_bundle(entity, bundle)
}

pub(super) fn remove(
    entity: Option<Entity>,
    id: ComponentId,
    world: &mut World,
) -> Result<(), Error> {
    check_present(entity, id, world)?;
    match entity {
        Some(entity) => _ = world.remove_id(entity, id),
        None => _ = world.resources.take(id),
    }
    Ok(())
}

pub(super) fn switch(system: u32, enabled: bool, pipeline: &mut Pipeline) -> Result<(), Error> {
    let mut ids = pipeline.outlines().map(|outline| outline.id);
    let id = ids.find(|id| id.0 == system).ok_or_else(|| {
        Error::new(
            ErrorKind::Missing,
            "the pipeline has no such system any more",
        )
    })?;
    drop(ids);
    pipeline.switch(id, enabled);
    Ok(())
}
