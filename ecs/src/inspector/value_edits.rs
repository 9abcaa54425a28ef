//! Setting, adding and removing one component or resource.

use super::fields::{TextField, tokens};
use super::prepared::{EditOutcome, PreparedEdit, refusal};
use super::types::{ValueAddress, check_alive};
use super::values;
use super::warnings::{self, Warning};
use crate::component::{AnyValue, ComponentId};
use crate::entity::Entity;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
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
    let live_text = editable_text(address, live)?;
    let typed_text = with_part(&live_text, &path, text)?;
    let mut new = parse_typed(address, &typed_text, &live_text, world)?;
    if let Some(before) = before {
        let before = values::parse(address.id, &with_part(&live_text, &path, &before)?)?;
        // Both values are written again, so that a person's own layout and comments don't count as changes.
        let after_text = editable_text(address, new.value())?;
        let before_text = editable_text(address, before.value())?;
        let merged = with_changes(&live_text, &before_text, &after_text);
        new = values::parse(address.id, &merged)?;
    }
    let is_lossy = values::is_lossy(address.id, live, &live_text);
    let new_text = editable_text(address, new.value())?;

    let label = format!("edit {}", address.name());
    let mut prepared = PreparedEdit::new(label, move |_, world| {
        let old = exchange(address, Some(new), world)?;
        Ok(EditOutcome::undone_by(move |_, world| {
            // If the text does not hold all of the value, only the old value itself can bring the rest back.
            let restored = if is_lossy {
                old
            } else {
                Some(reverted(address, &path, &live_text, &new_text, world)?)
            };
            exchange(address, restored, world)?;
            Ok(())
        }))
    });
    if is_lossy {
        let kind = format!("skips {}", address.id.index());
        let text = format!(
            "`{}` has fields that serde skips. An edit resets those to their defaults.",
            address.name()
        );
        prepared.warnings.push(Warning::new(&kind, text));
    }
    Ok(prepared)
}

/// The present value, without an edit at `path` that turned `original` into `edited`. The game may have written other
/// fields since, and those stay.
fn reverted(
    address: ValueAddress,
    path: &[String],
    original: &str,
    edited: &str,
    world: &World,
) -> Result<Boxed, Error> {
    let present = editable_text(address, address.value(world)?)?;
    let text = match TextField::parse(original).at(path) {
        Some(leaf) if leaf.children.is_empty() => with_part(&present, path, leaf.text)?,
        _ => with_changes(&present, edited, original),
    };
    values::parse(address.id, &text)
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
        let old = exchange(address, None, world)?;
        Ok(EditOutcome::undone_by(move |_, world| {
            exchange(address, old, world)?;
            Ok(())
        }))
    });
    prepared.warnings = warnings;
    prepared.needs_snapshot = takes_more && !address.id.is_transient();
    Ok(prepared)
}

/// Adds a component to the entity of `address`, or spawns an entity with it if there is none.
pub(super) fn add(address: ValueAddress, text: &str, world: &World) -> Result<PreparedEdit, Error> {
    let name = address.name();
    let value = parse_typed(address, text, "", world)?;
    let Some(entity) = address.entity else {
        let spawn = |world: &mut World| world.try_spawn(bundle_of(value));
        return Ok(PreparedEdit::spawning(format!("spawn with {name}"), spawn));
    };
    check_alive(entity, world)?;
    let had = world.store.components_of(entity);
    if had.contains(&address.id) {
        return Err(refusal(format!("entity {entity} has a `{name}` already")));
    }
    Ok(PreparedEdit::new(format!("add {name}"), move |_, world| {
        exchange(address, Some(value), world)?;
        // The components that the new one requires have come too, and must go with it.
        let mut gained = world.store.components_of(entity);
        gained.retain(|id| !had.contains(id) && !id.is_internal());
        Ok(EditOutcome::undone_by(move |_, world| {
            for id in gained {
                exchange_component(entity, id, None, world)?;
            }
            Ok(())
        }))
    }))
}

/// Puts a value at an address, or with `None` takes it away, and returns the one that was there.
fn exchange(
    address: ValueAddress,
    new: Option<Boxed>,
    world: &mut World,
) -> Result<Option<Boxed>, Error> {
    match address.entity {
        Some(entity) => exchange_component(entity, address.id, new, world),
        None => Ok(exchange_resource(address.id, new, world)),
    }
}

fn exchange_resource(id: ComponentId, new: Option<Boxed>, world: &mut World) -> Option<Boxed> {
    world.store.note_resource_change(id);
    let old = match new {
        Some(new) => world.resources.put(new),
        None => world.resources.take(id),
    };
    old.map(|old| Boxed::from_value(id, old))
}

fn exchange_component(
    entity: Entity,
    id: ComponentId,
    new: Option<Boxed>,
    world: &mut World,
) -> Result<Option<Boxed>, Error> {
    check_alive(entity, world)?;
    if !world.has_id(entity, id) {
        if let Some(new) = new {
            world.insert_bundle(entity, bundle_of(new))?;
        }
        return Ok(None);
    }
    let mut panics = DeferredPanic::default();
    let old = match new {
        Some(new) => {
            world.cell().check_value(Some(entity), id, new.value())?;
            let (old, _) = world.store.insert_boxed(entity, new);
            world.notify_inserted(id, entity, old.as_ref().map(Boxed::value), &mut panics);
            old
        }
        None => {
            let slot = world.store.entities.last_slot_of(entity);
            world.notify_removing(id, slot, &mut panics);
            Some(world.store.prepare_write(id).take_boxed(slot))
        }
    };
    world.end_change(panics);
    Ok(old)
}

fn bundle_of(value: Boxed) -> DynamicBundle {
    let mut bundle = DynamicBundle::new();
    bundle.insert_boxed(value);
    bundle
}

fn editable_text(address: ValueAddress, value: &AnyValue) -> Result<String, Error> {
    values::editable_text(address.id, value).ok_or_else(|| {
        refusal(format!(
            "this `{}` cannot be edited, as it is too large or lacks serde's traits",
            address.name()
        ))
    })
}

/// The text of a `whole` value, with `text` in place of its part at `path`.
fn with_part(whole: &str, path: &[String], text: &str) -> Result<String, Error> {
    let whole = TextField::parse(whole);
    let Some(part) = whole.at(path) else {
        let path = path.join(".");
        return Err(refusal(format!("the value has no `{path}` any more")));
    };
    Ok(whole.with(part, text))
}

/// The text of a `whole` value, with only the changes that lead from `before` to `after`.
fn with_changes(whole: &str, before: &str, after: &str) -> String {
    TextField::parse(whole).with_changes(&TextField::parse(before), &TextField::parse(after))
}

/// Reads what a person has typed. A handle that was not in the `old` text must be that of a living entity.
fn parse_typed(
    address: ValueAddress,
    text: &str,
    old: &str,
    world: &World,
) -> Result<Boxed, Error> {
    let value = values::parse(address.id, text)?;
    let written = editable_text(address, value.value())?;
    for token in tokens(&written) {
        let is_dead_handle = values::handle(token).is_some_and(|entity| !world.is_alive(entity));
        if is_dead_handle && !tokens(old).any(|known| known == token) {
            return Err(refusal(format!("there is no entity {token}")));
        }
    }
    Ok(value)
}
