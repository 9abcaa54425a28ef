//! Setting, adding and removing one component or resource.

use serde::Deserialize;

use super::aim::relocated;
use super::fallout::{Involved, is_emptied};
use super::merge::merged;
use super::opposite::Opposite;
use super::prepared::{PreparedEdit, refusal};
use super::warnings;
use crate::by_id::{ComponentRef, ComponentValue};
use crate::component::ComponentId;
use crate::error::Error;
use crate::inspector::reading::kinds::PartKinds;
use crate::inspector::reading::parts::{
    all_inside, field_path, is_same, opened_mut, part_at, part_at_mut,
};
use crate::inspector::reading::types::{ValueAddress, check_alive};
use crate::inspector::reading::{typed, values};
use crate::pipeline::Pipeline;
use crate::value::Value;
use crate::world::{DynamicBundle, World};

/// What a person has typed for a part of a value.
#[derive(Deserialize)]
pub(crate) struct TypedPart {
    #[serde(default)]
    path: Vec<String>,
    text: String,
    /// If `path` leads to a set, the text of the element that is to be replaced.
    element: Option<String>,
    /// The part's text when the person began to type. With it, only what they have changed since counts.
    before: Option<String>,
    /// The text of the whole value at that time, which tells what `path` was meant to lead to.
    shown: Option<String>,
}

impl TypedPart {
    /// The path to the part in the `live` tree.
    fn path_in(&self, live: &Value, kinds: &PartKinds<'_>) -> Result<Vec<String>, Error> {
        match &self.shown {
            Some(shown) if !self.path.is_empty() && *shown != live.to_string() => {
                relocated(&self.path, &typed::read(shown, live)?, live, kinds)
            }
            _ => Ok(self.path.clone()),
        }
    }

    /// The new content of the part of the `live` tree that `path` leads to.
    fn content(
        &self,
        live: &Value,
        path: &[String],
        kinds: &PartKinds<'_>,
    ) -> Result<Value, Error> {
        let mut outer = (0..path.len()).filter_map(|len| part_at(live, &path[..len]));
        if outer.any(|part| kinds.is_set(part)) {
            let message = "a set has no positions; edit the element that the page shows now";
            return Err(refusal(message.to_owned()));
        }
        let part = existing_part(live, path)?;
        if let Some(element) = &self.element {
            return with_element(part, element, &self.text);
        }
        let after = typed::read(&self.text, part)?;
        match &self.before {
            Some(before) => merged(part, &typed::read(before, part)?, &after, kinds),
            None => Ok(after),
        }
    }
}

/// A set that has `text` in place of the element that is shown as `old`.
fn with_element(set: &Value, old: &str, text: &str) -> Result<Value, Error> {
    let gone = || refusal(format!("the set has no {old} any more"));
    let mut set = set.clone();
    let Value::List(elements) = opened_mut(&mut set) else {
        return Err(gone());
    };
    let shown: Vec<_> = elements.iter().map(Value::to_string).collect();
    let position = shown.iter().position(|own| own == old).ok_or_else(gone)?;
    let new = typed::read(text, &elements[position])?;
    let new_text = new.to_string();
    if new_text != old && shown.contains(&new_text) {
        return Err(refusal(format!("the set has {new_text} already")));
    }
    elements[position] = new;
    Ok(set)
}

pub(super) fn set(
    address: ValueAddress,
    part: &TypedPart,
    world: &World,
) -> Result<PreparedEdit, Error> {
    let live = address.value(world)?;
    let original = editable_tree(live)?;
    let kinds = PartKinds::find(address.id, &original);
    let path = part.path_in(&original, &kinds)?;
    let content = part.content(&original, &path, &kinds)?;
    let is_lossless = live.is_lossless();
    let mut tree = original.clone();
    let target = part_at_mut(&mut tree, &path).ok_or_else(|| missing_part(&path))?;
    *target = content;
    let new = if is_lossless {
        let field = field_path(&tree, &path);
        live.with_field(field, existing_part(&tree, field)?.clone())?
    } else {
        // This resets the fields that serde skips.
        ComponentValue::new(live.id(), tree)?
    };
    let edited = editable_tree(new.view())?;
    check_handles(&edited, &original, world)?;

    let label = format!("edit {}", address.name());
    if is_same(&original, &edited) {
        return Ok(PreparedEdit::new(
            label,
            &Involved::default(),
            world,
            |_, _| Ok(None),
        ));
    }
    let involved = Involved::types([address.id]);
    let mut prepared = PreparedEdit::new(label, &involved, world, move |_, world| {
        let old = world.insert_value(address.holder(), new)?;
        let trees = is_lossless.then_some([original, edited]);
        Ok(old.map(|old| Opposite::Revert {
            address,
            old,
            trees,
        }))
    });
    if !is_lossless {
        prepared.warnings.push(warnings::of_skipped_fields(live));
    }
    Ok(prepared)
}

pub(super) fn remove(
    address: ValueAddress,
    pipeline: &Pipeline,
    world: &mut World,
) -> Result<PreparedEdit, Error> {
    // This fails if the value has gone already.
    address.value(world)?;
    let lost = [address.id];
    let (involved, warnings) = match address.entity {
        Some(entity) => warnings::of_losing(entity, &lost, world),
        None => {
            let warning = warnings::of_resource_removal(address.id, pipeline, world);
            (Involved::default(), Vec::from_iter(warning))
        }
    };
    // A resource has a warning only if systems use it, and they could fail without it.
    let pauses = address.entity.is_none() && !warnings.is_empty();

    let label = format!("remove {}", address.name());
    let mut prepared = PreparedEdit::new(label, &involved, world, move |pipeline, world| {
        if pauses {
            pipeline.pause();
        }
        let old = world.remove_by_id(address.holder(), address.id);
        Ok(old.map(|old| Opposite::Insert { address, old }))
    });
    prepared.warnings = warnings;
    prepared.warn_of_hooks(&involved, world);
    if address
        .entity
        .is_some_and(|entity| is_emptied(entity, &lost, world))
    {
        prepared.require_snapshot(&involved);
    }
    Ok(prepared)
}

/// A value for a person to start from. A run-time type has its defaults. For a compiled one, a value that the game has
/// made is a better start than zeros.
pub(crate) fn template(id: ComponentId, world: &World) -> Option<Value> {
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
        let label = format!("spawn with {name}");
        let involved = Involved::spawn([address.id]);
        return Ok(PreparedEdit::spawning(label, &involved, world, spawn));
    };
    check_alive(entity, world)?;
    let had = world.components_of(entity);
    if had.contains(&address.id) {
        return Err(refusal(format!("entity {entity} has a `{name}` already")));
    }
    let involved = Involved::types([address.id]).with_required();
    let brought: Vec<_> = involved.ids().filter(|id| !had.contains(id)).collect();
    Ok(PreparedEdit::new(
        format!("add {name}"),
        &involved,
        world,
        move |_, world| {
            world.insert_value(entity, value)?;
            // The components that the new one requires have come too, and must go with it.
            Ok(Some(Opposite::Remove {
                entity,
                ids: brought,
            }))
        },
    ))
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
