//! The changes that the page can make. Each goes the usual way, so hooks and tracking see it.

use serde::Deserialize;

use super::fields::{Field, tokens};
use super::types::{ComponentKey, UnresolvedAddress, ValueAddress, check_alive, component};
use super::undo::Opposite;
use super::values;
use super::warnings::{self, Warning};
use crate::component::{Disabled, Value};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::prefab::Prefabs;
use crate::relation::ChildOf;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::{DynamicBundle, World};

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(super) enum Edit {
    /// `text` replaces the part at `path`. If that was `before` when the person began, only what they changed counts.
    #[serde(rename = "edit")]
    Set {
        #[serde(flatten)]
        address: UnresolvedAddress,
        #[serde(default)]
        path: Vec<String>,
        text: String,
        before: Option<String>,
    },
    Remove {
        #[serde(flatten)]
        address: UnresolvedAddress,
    },
    /// Without an entity, it spawns one.
    Add {
        entity: Option<Entity>,
        key: ComponentKey,
        text: String,
    },
    Instantiate {
        prefab: String,
    },
    Clone {
        entity: Entity,
    },
    Enable {
        entity: Entity,
        enabled: bool,
    },
    Despawn {
        entity: Entity,
    },
    Switch {
        system: u32,
        enabled: bool,
    },
}

/// What an edit leaves behind: the way to take it back, and any entity that it has made.
pub(super) type EditOutcome = (Option<Opposite>, Option<Entity>);

type Apply = Box<dyn FnOnce(&mut Pipeline, &mut World) -> Result<EditOutcome, Error>>;

/// An edit that has been checked, and not yet made.
pub(super) struct PreparedEdit {
    pub label: String,
    pub warnings: Vec<Warning>,
    /// Its opposite would not take all of it back.
    pub needs_snapshot: bool,
    pub apply: Apply,
}

impl PreparedEdit {
    fn new(
        label: String,
        apply: impl FnOnce(&mut Pipeline, &mut World) -> Result<EditOutcome, Error> + 'static,
    ) -> Self {
        Self {
            label,
            warnings: Vec::new(),
            needs_snapshot: false,
            apply: Box::new(apply),
        }
    }

    /// Its opposite is to despawn what `spawn` returns.
    fn spawning(
        label: String,
        spawn: impl FnOnce(&mut World) -> Result<Entity, Error> + 'static,
    ) -> Self {
        Self::new(label, |_, world| {
            let entity = spawn(world)?;
            let (opposite, _) = undone_by(move |_, world| {
                check_alive(entity, world).map(|()| _ = world.despawn(entity))
            });
            Ok((opposite, Some(entity)))
        })
    }
}

fn undone_by(
    opposite: impl FnOnce(&mut Pipeline, &mut World) -> Result<(), Error> + Send + 'static,
) -> EditOutcome {
    (Some(Box::new(opposite)), None)
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Missing, message)
}

fn bundle_of(value: Boxed) -> DynamicBundle {
    let mut bundle = DynamicBundle::new();
    bundle.insert_boxed(value);
    bundle
}

/// Puts a value in its place, or takes it away, and returns the one that was there.
fn exchange(
    ValueAddress { entity, id }: ValueAddress,
    new: Option<Boxed>,
    world: &mut World,
) -> Result<Option<Boxed>, Error> {
    let Some(entity) = entity else {
        world.store.note_resource_change(id);
        let old = match new {
            Some(new) => world.resources.put(new),
            None => world.resources.take(id),
        };
        return Ok(old.map(|old| Boxed::from_value(id, old)));
    };
    check_alive(entity, world)?;
    if !world.has_id(entity, id) {
        return new
            .map_or(Ok(()), |new| world.insert_bundle(entity, bundle_of(new)))
            .map(|()| None);
    }
    let (slot, mut panics) = (
        world.store.entities.last_slot_of(entity),
        DeferredPanic::default(),
    );
    let old = match new {
        Some(new) => {
            world.cell().check_value(Some(entity), id, new.value())?;
            let (old, _) = world.store.insert_boxed(entity, new);
            world.notify_inserted(id, entity, old.as_ref().map(Boxed::value), &mut panics);
            old
        }
        None => {
            world.notify_removing(id, slot, &mut panics);
            Some(world.store.prepare_write(id).take_boxed(slot))
        }
    };
    world.end_change(panics);
    Ok(old)
}

fn text_of(place: ValueAddress, value: &Value) -> Result<String, Error> {
    let shown = values::show(place.id, value).filter(|shown| shown.is_editable);
    shown.map(|shown| shown.text).ok_or_else(|| {
        refusal(format!(
            "this `{}` cannot be edited, as it is too large or lacks serde's traits",
            place.name()
        ))
    })
}

/// The live value's text, with `text` in place of its part at `path`.
fn with_part(live: &str, path: &[String], text: &str) -> Result<String, Error> {
    let live = Field::parse(live);
    let part = live
        .at(path)
        .ok_or_else(|| refusal(format!("the value has no `{}` any more", path.join("."))))?;
    Ok(live.with(part, text))
}

/// Reads what a person has typed. A handle that was not in `old` must be that of a living entity.
fn parse(place: ValueAddress, text: &str, old: &str, world: &World) -> Result<Boxed, Error> {
    let value = values::parse(place.id, text)?;
    let is_new = |token: &&str| !tokens(old).any(|known| known == *token);
    let written = text_of(place, value.value())?;
    let dead = tokens(&written)
        .filter(|token| values::handle(token).is_some_and(|entity| !world.is_alive(entity)))
        .find(is_new);
    dead.map_or(Ok(value), |dead| {
        Err(refusal(format!("there is no entity {dead}")))
    })
}

fn set(
    place: ValueAddress,
    path: Vec<String>,
    text: &str,
    before: Option<String>,
    world: &World,
) -> Result<PreparedEdit, Error> {
    let live = text_of(place, place.value(world)?)?;
    let mut new = parse(place, &with_part(&live, &path, text)?, &live, world)?;
    if let Some(before) = before {
        // A person's own layout and comments are gone once the value has been written again.
        let (before, after) = (
            values::parse(place.id, &with_part(&live, &path, &before)?)?,
            text_of(place, new.value())?,
        );
        let before = text_of(place, before.value())?;
        new = values::parse(
            place.id,
            &Field::parse(&live).with_changes(&Field::parse(&before), &Field::parse(&after)),
        )?;
    }
    let (is_lossy, edited) = (
        values::is_lossy(place.id, place.value(world)?, &live),
        text_of(place, new.value())?,
    );
    let mut prepared = PreparedEdit::new(format!("edit {}", place.name()), move |_, world| {
        let old = exchange(place, Some(new), world)?;
        Ok(undone_by(move |_, world| {
            if is_lossy {
                return exchange(place, old, world).map(drop);
            }
            // The game may have written other fields since, and those stay.
            let (now, [edited, live]) = (
                text_of(place, place.value(world)?)?,
                [&edited, &live].map(|text| Field::parse(text)),
            );
            let text = match live.at(&path).filter(|part| part.children.is_empty()) {
                Some(part) => with_part(&now, &path, part.text)?,
                None => Field::parse(&now).with_changes(&edited, &live),
            };
            exchange(place, Some(values::parse(place.id, &text)?), world).map(drop)
        }))
    });
    let text = format!(
        "`{}` has fields that serde skips. An edit resets those to their defaults.",
        place.name()
    );
    prepared
        .warnings
        .extend(is_lossy.then(|| Warning::new(&format!("skips {}", place.id.index()), text)));
    Ok(prepared)
}

fn remove(place: ValueAddress, pipeline: &Pipeline, world: &World) -> Result<PreparedEdit, Error> {
    place.value(world)?;
    let warnings = warnings::of_removal(place, pipeline, world);
    let pauses = place.entity.is_none() && !warnings.is_empty();
    let prepared = PreparedEdit::new(
        format!("remove {}", place.name()),
        move |pipeline, world| {
            if pauses {
                pipeline.pause();
            }
            let old = exchange(place, None, world)?;
            Ok(undone_by(move |_, world| {
                exchange(place, old, world).map(drop)
            }))
        },
    );
    let takes_more =
        |entity| warnings::is_last_component(entity, world) || world.has_hooks(place.id);
    Ok(PreparedEdit {
        warnings,
        needs_snapshot: place.entity.is_some_and(takes_more) && !place.id.is_transient(),
        ..prepared
    })
}

fn add(place: ValueAddress, text: &str, world: &World) -> Result<PreparedEdit, Error> {
    let value = parse(place, text, "", world)?;
    let Some(entity) = place.entity else {
        return Ok(PreparedEdit::spawning(
            format!("spawn with {}", place.name()),
            |world| world.try_spawn(bundle_of(value)),
        ));
    };
    check_alive(entity, world)?;
    let had = world.store.components_of(entity);
    if had.contains(&place.id) {
        return Err(refusal(format!(
            "entity {entity} has a `{}` already",
            place.name()
        )));
    }
    Ok(PreparedEdit::new(
        format!("add {}", place.name()),
        move |_, world| {
            exchange(place, Some(value), world)?;
            // Those that it requires have come too.
            let mut gained = world.store.components_of(entity);
            gained.retain(|id| !had.contains(id) && !id.is_internal());
            Ok(undone_by(move |_, world| {
                gained.into_iter().try_for_each(|id| {
                    exchange(ValueAddress { id, ..place }, None, world).map(drop)
                })
            }))
        },
    ))
}

fn enable(root: Entity, is_enabled: bool, world: &World) -> Result<PreparedEdit, Error> {
    check_alive(root, world)?;
    let below = world
        .links::<ChildOf>()
        .descendants(root)
        .filter(|&entity| world.has::<Disabled>(entity) == is_enabled);
    let (mut changed, verb) = (
        Vec::from_iter(below),
        if is_enabled { "enable" } else { "disable" },
    );
    let warnings = Vec::from_iter((!changed.is_empty()).then(|| {
        Warning::new(
            "tree",
            format!("This also {verb}s {}.", warnings::others(&changed, world)),
        )
    }));
    changed.extend((world.has::<Disabled>(root) == is_enabled).then_some(root));
    let prepared = PreparedEdit::new(format!("{verb} {root}"), move |_, world| {
        world.set_tree_enabled(root, is_enabled)?;
        Ok(undone_by(move |_, world| {
            for entity in changed {
                match is_enabled {
                    true => _ = world.insert(entity, Disabled),
                    false => _ = world.remove::<Disabled>(entity),
                }
            }
            Ok(())
        }))
    });
    Ok(PreparedEdit {
        warnings,
        ..prepared
    })
}

fn switch(system: u32, is_enabled: bool, pipeline: &mut Pipeline) -> Result<bool, Error> {
    let id = pipeline
        .outlines()
        .map(|outline| outline.id)
        .find(|id| id.0 == system);
    Ok(pipeline.switch(
        id.ok_or_else(|| refusal("the pipeline has no such system any more".to_owned()))?,
        is_enabled,
    ))
}

impl Edit {
    /// Whether it changes the world, and not only the pipeline.
    pub fn changes_world(&self) -> bool {
        !matches!(self, Self::Switch { .. })
    }

    pub fn prepare(self, pipeline: &Pipeline, world: &World) -> Result<PreparedEdit, Error> {
        match self {
            Self::Set {
                address,
                path,
                text,
                before,
            } => set(address.resolve(world)?, path, &text, before, world),
            Self::Remove { address } => remove(address.resolve(world)?, pipeline, world),
            Self::Add { entity, key, text } => add(
                ValueAddress {
                    entity,
                    id: component(world, key)?,
                },
                &text,
                world,
            ),
            Self::Enable { entity, enabled } => enable(entity, enabled, world),
            Self::Instantiate { prefab: name } => {
                let prefab = world
                    .resource::<Prefabs>()
                    .and_then(|all| all.get(&name))
                    .cloned();
                let prefab =
                    prefab.ok_or_else(|| refusal(format!("there is no prefab `{name}`")))?;
                Ok(PreparedEdit::spawning(
                    format!("spawn {name}"),
                    move |world| world.instantiate(&prefab, ()),
                ))
            }
            Self::Clone { entity } => check_alive(entity, world).map(|()| {
                PreparedEdit::spawning(format!("clone {entity}"), move |world| {
                    let copy = world.clone_tree(entity)?;
                    if let Some(parent) = world.links::<ChildOf>().target(entity) {
                        world.link(copy, ChildOf, parent)?;
                    }
                    Ok(copy)
                })
            }),
            Self::Despawn { entity } => check_alive(entity, world).map(|()| PreparedEdit {
                warnings: warnings::of_despawn(entity, world),
                needs_snapshot: true,
                ..PreparedEdit::new(format!("despawn {entity}"), move |_, world| {
                    world.despawn(entity);
                    Ok((None, None))
                })
            }),
            Self::Switch { system, enabled } => Ok(PreparedEdit::new(
                format!("switch a system {}", if enabled { "on" } else { "off" }),
                move |pipeline, _| {
                    let was_enabled = switch(system, enabled, pipeline)?;
                    Ok(undone_by(move |pipeline, _| {
                        switch(system, was_enabled, pipeline).map(drop)
                    }))
                },
            )),
        }
    }
}
