//! Setting, adding and removing one component or resource.

use super::merge::merged;
use super::parts::{all_inside, field_path, part_at, part_at_mut, parts};
use super::prepared::{EditOutcome, PreparedEdit, refusal};
use super::types::{ValueAddress, check_alive};
use super::warnings;
use super::{typed, values};
use crate::by_id::{ComponentRef, ComponentValue};
use crate::component::ComponentId;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::value::Value;
use crate::world::{DynamicBundle, World};

/// Puts `text` in place of the value's part at `path`. If that part was `before` when the person began to type, only
/// what they have changed since counts.
pub(super) fn set(
    address: ValueAddress,
    path: Vec<String>,
    text: &str,
    before: Option<String>,
    world: &World,
) -> Result<PreparedEdit, Error> {
    let live = address.value(world)?;
    let original = editable_tree(live)?;
    let live_part = existing_part(&original, &path)?;
    let mut new_part = typed::read(text, live_part)?;
    if let Some(before) = before {
        new_part = merged(live_part, &typed::read(&before, live_part)?, &new_part);
    }
    let is_lossless = live.is_lossless();
    let new = with_part(live, &path, new_part)?;
    let edited = editable_tree(new.view())?;
    check_handles(&edited, &original, world)?;

    let label = format!("edit {}", address.name());
    let mut prepared = PreparedEdit::new(label, move |_, world| {
        let old = world.insert_value(address.holder(), new)?;
        Ok(EditOutcome::undone_by(move |_, world| {
            let present = address.value(world)?;
            // If the tree does not hold all of the value, only the old value itself can bring the rest back.
            let restored = match old {
                Some(old) if !is_lossless || editable_tree(present)? == edited => old,
                _ => reverted(present, &path, &original, &edited)?,
            };
            world.insert_value(address.holder(), restored).map(drop)
        }))
    });
    if !is_lossless {
        prepared
            .warnings
            .push(warnings::of_skipped_fields(address.id));
    }
    Ok(prepared)
}

/// The `present` value, without an edit at `path` that turned `original` into `edited`. The game has written other
/// fields since, and those stay.
fn reverted(
    present: ComponentRef<'_>,
    path: &[String],
    original: &Value,
    edited: &Value,
) -> Result<ComponentValue, Error> {
    let old_part = existing_part(original, path)?;
    // A drag has gone on from `edited`, so a number is put back whatever it is now.
    if parts(old_part).is_empty() {
        return with_part(present, path, old_part.clone());
    }
    present.with_field("", merged(&editable_tree(present)?, edited, original))
}

/// A value that has `new` in place of its part at `path`. Fields that serde skips are reset.
fn with_part(
    value: ComponentRef<'_>,
    path: &[String],
    new: Value,
) -> Result<ComponentValue, Error> {
    let mut tree = editable_tree(value)?;
    let part = part_at_mut(&mut tree, path).ok_or_else(|| missing_part(path))?;
    *part = new;
    if !value.is_lossless() {
        return ComponentValue::new(value.id(), tree);
    }
    let field = field_path(&tree, path);
    value.with_field(field, existing_part(&tree, field)?.clone())
}

pub(super) fn remove(
    address: ValueAddress,
    pipeline: &Pipeline,
    world: &World,
) -> Result<PreparedEdit, Error> {
    // This fails if the value has gone already.
    address.value(world)?;
    let warnings = warnings::of_removal(address, pipeline, world);
    // A resource has a warning only if systems use it, and they could fail without it.
    let pauses = address.entity.is_none() && !warnings.is_empty();
    let takes_more = address.entity.is_some_and(|entity| {
        warnings::is_last_component(entity, world) || world.has_hooks(address.id)
    });

    let label = format!("remove {}", address.name());
    let mut prepared = PreparedEdit::new(label, move |pipeline, world| {
        if pauses {
            pipeline.pause();
        }
        let old = world.remove_by_id(address.holder(), address.id);
        Ok(EditOutcome::undone_by(move |_, world| {
            if let Some(old) = old {
                world.insert_value(address.holder(), old)?;
            }
            Ok(())
        }))
    });
    prepared.warnings = warnings;
    prepared.needs_snapshot = takes_more && !address.id.is_transient();
    Ok(prepared)
}

/// A value for a person to start from. A run-time type has its defaults. For a compiled one, a value that the game has
/// made is a better start than zeros.
pub(super) fn template(id: ComponentId, world: &World) -> Option<Value> {
    if id.definition().is_some() {
        return blank_tree(id);
    }
    let holder = world.holders_of(id).into_iter().next();
    let existing = holder.and_then(|holder| world.get_by_id(holder, id));
    existing.and_then(values::tree).or_else(|| blank_tree(id))
}

fn blank_tree(id: ComponentId) -> Option<Value> {
    values::tree(ComponentValue::blank(id)?.view())
}

/// Adds a component to the entity of `address`, or spawns an entity with it if there is none.
pub(super) fn add(address: ValueAddress, text: &str, world: &World) -> Result<PreparedEdit, Error> {
    let name = address.name();
    let template = template(address.id, world).unwrap_or_default();
    let value = ComponentValue::new(address.id, typed::read(text, &template)?)?;
    // A default handle names no entity, and may be left so.
    let blank = blank_tree(address.id).unwrap_or_default();
    check_handles(&editable_tree(value.view())?, &blank, world)?;

    let Some(entity) = address.entity else {
        let mut bundle = DynamicBundle::new();
        bundle.insert_value(value)?;
        let spawn = |world: &mut World| world.try_spawn(bundle);
        return Ok(PreparedEdit::spawning(format!("spawn with {name}"), spawn));
    };
    check_alive(entity, world)?;
    let had = world.components_of(entity);
    if had.contains(&address.id) {
        return Err(refusal(format!("entity {entity} has a `{name}` already")));
    }
    Ok(PreparedEdit::new(format!("add {name}"), move |_, world| {
        world.insert_value(entity, value)?;
        // The components that the new one requires have come too, and must go with it.
        let mut gained = world.components_of(entity);
        gained.retain(|id| !had.contains(id));
        Ok(EditOutcome::undone_by(move |_, world| {
            check_alive(entity, world)?;
            for id in gained {
                world.remove_by_id(entity, id);
            }
            Ok(())
        }))
    }))
}

fn editable_tree(value: ComponentRef<'_>) -> Result<Value, Error> {
    values::tree(value).ok_or_else(|| {
        refusal(format!(
            "this `{}` cannot be edited, as it is too large or lacks serde's traits",
            value.id().meta().name()
        ))
    })
}

fn existing_part<'v>(tree: &'v Value, path: &[String]) -> Result<&'v Value, Error> {
    part_at(tree, path).ok_or_else(|| missing_part(path))
}

fn missing_part(path: &[String]) -> Error {
    refusal(format!("the value has no `{}` any more", path.join(".")))
}

/// A handle that was not in the `old` value must be that of a living entity.
fn check_handles(new: &Value, old: &Value, world: &World) -> Result<(), Error> {
    for part in all_inside(new) {
        let is_dead = matches!(*part, Value::Entity(entity) if !world.is_alive(entity));
        if is_dead && !all_inside(old).any(|known| known == part) {
            return Err(refusal(format!("there is no entity {part}")));
        }
    }
    Ok(())
}
