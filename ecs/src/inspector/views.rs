//! The answers to the page's questions about types, one entity, resources, the pipeline and memory.

use serde_json::{Value, json};

use super::form;
use super::names::name;
use super::types::{components_of, visible};
use super::value_edits;
use super::values::{self, ShownValue};
use crate::by_id::Holder;
use crate::component::{ComponentId, Disabled};
use crate::entity::Entity;
use crate::mask::{Mask, Mismatch};
use crate::meta::TypeMeta;
use crate::pipeline::{Pipeline, SystemOutline};
use crate::prefab::Prefabs;
use crate::world::World;

const MOST_LINKS_SHOWN: usize = 50;
const LONGEST_EVENT: usize = 120;

/// Adds a type's group, colour and description to a JSON object.
fn labelled(meta: &TypeMeta, mut fields: Value) -> Value {
    fields["group"] = meta.group().join(" / ").into();
    fields["color"] = meta.color().to_string().into();
    fields["description"] = meta.description().into();
    fields
}

pub(super) fn types(world: &World) -> Value {
    let view = |id: ComponentId| {
        let fields = json!({
            "key": id.index(),
            "name": id.meta().name(),
            "path": id.meta().type_name(),
            "count": world.store.table(id).len(),
            "can_be_typed": id.has_fields(),
        });
        labelled(id.meta(), fields)
    };
    visible(world).map(view).collect()
}

pub(super) fn prefabs(world: &World) -> Value {
    world
        .resource::<Prefabs>()
        .into_iter()
        .flat_map(Prefabs::names)
        .collect()
}

pub(super) fn template(id: ComponentId, world: &World) -> Value {
    let text = value_edits::template(id, world).map(|tree| tree.to_string());
    text.unwrap_or_default().into()
}

pub(super) fn entity(entity: Entity, pipeline: &Pipeline, world: &mut World) -> Value {
    if !world.is_alive(entity) {
        return json!({ "entity": entity, "alive": false });
    }
    // The verdicts of aspects that filter by changes need the latest ones.
    world.store.deliver_all_changes();
    let value = |id| Some(form::view(world.get_by_id(entity, id)?));
    let components: Value = components_of(entity, world).filter_map(value).collect();
    json!({
        "entity": entity,
        "alive": true,
        "name": name(entity, world),
        "disabled": world.has::<Disabled>(entity),
        "components": components,
        "links": links(entity, world),
        "systems": verdicts(entity, pipeline, world),
    })
}

/// The entity's targets and its sources, in each relation.
fn links(entity: Entity, world: &World) -> Value {
    let mut links = Vec::new();
    let relations = world.relations().into_iter();
    for id in relations.filter(|id| !id.meta().is_hidden()) {
        let targets = world.targets_by_id(entity, id);
        let sources = world.sources_by_id(entity, id);
        for (is_outgoing, ends) in [(true, targets), (false, sources)] {
            if ends.is_empty() {
                continue;
            }
            let shown_ends: Value = ends
                .iter()
                .take(MOST_LINKS_SHOWN)
                .map(|&end| json!({ "entity": end, "name": name(end, world) }))
                .collect();
            let fields = json!({
                "name": id.meta().name(),
                "outgoing": is_outgoing,
                "count": ends.len(),
                "ends": shown_ends,
            });
            links.push(labelled(id.meta(), fields));
        }
    }
    links.into()
}

/// Why each aspect of each system does or doesn't match.
fn verdicts(entity: Entity, pipeline: &Pipeline, world: &World) -> Value {
    let mut verdicts = Vec::new();
    for outline in pipeline.outlines() {
        for mask in pipeline.bound_masks(outline.id) {
            let mismatches = mask.explain(world.store.presence(), entity);
            let reasons: Value = mismatches
                .iter()
                .map(|mismatch| in_shown_names(mismatch, mask))
                .collect();
            let is_hidden = mask.all_components().iter().any(|id| id.meta().is_hidden());
            let mask_text = if is_hidden {
                String::new()
            } else {
                mask.to_string()
            };
            verdicts.push(json!({
                "system": outline.info.name(),
                "mask": mask_text,
                "reasons": reasons,
                "active": pipeline.status(outline.id).is_active,
            }));
        }
    }
    verdicts.into()
}

/// A mismatch's text is worded for errors, which name types as the code does. This puts in the names that the page
/// shows.
fn in_shown_names(mismatch: &Mismatch, mask: &Mask) -> String {
    let mut text = mismatch.to_string();
    for id in mask.all_components() {
        let name = if id.meta().is_hidden() {
            "a hidden component"
        } else {
            id.meta().name()
        };
        text = text.replace(&format!("`{id}`"), name);
    }
    text
}

pub(super) fn resources(world: &World) -> Value {
    visible(world)
        .filter_map(|id| Some(form::view(world.get_by_id(Holder::World, id)?)))
        .collect()
}

pub(super) fn pipeline(pipeline: &Pipeline, world: &World) -> Value {
    let mut layers = Vec::new();
    for (layer, outlines) in pipeline.outline() {
        let systems: Value = outlines
            .iter()
            .map(|outline| system(outline, pipeline))
            .collect();
        layers.push(json!({ "name": layer.name(), "systems": systems }));
    }
    json!({
        "layers": layers,
        "states": states(pipeline, world),
        "events": event_queues(world),
    })
}

fn system(outline: &SystemOutline<'_>, pipeline: &Pipeline) -> Value {
    let status = pipeline.status(outline.id);
    let masks: Value = outline.masks.iter().map(ToString::to_string).collect();
    let times = [status.last_time, status.mean_time, status.worst_time];
    let fields = json!({
        "id": outline.id.0,
        "name": outline.info.name(),
        "depth": outline.path.len() - 1,
        "module": outline.module,
        "runs_in": outline.runs_in,
        "masks": masks,
        "reads": outline.reads,
        "writes": outline.writes,
        "enabled": status.is_enabled,
        "active": status.is_active,
        "constraints": status.constraints,
        "seconds": times.map(|time| time.as_secs_f64()),
        "matches": status.matches,
    });
    labelled(outline.info.meta(), fields)
}

fn states(pipeline: &Pipeline, world: &World) -> Value {
    let mut states = Vec::new();
    for (id, (current, next)) in pipeline.states(world) {
        if !id.meta().is_hidden() {
            states.push(json!({ "name": id.meta().name(), "current": current, "next": next }));
        }
    }
    states.into()
}

fn event_queues(world: &World) -> Value {
    let mut queues: Vec<_> = world
        .events
        .queues()
        .filter(|queue| !queue.id().meta().is_hidden())
        .collect();
    queues.sort_by_key(|queue| queue.id());
    let mut views = Vec::new();
    for queue in queues {
        let newest = world
            .events_by_id(queue.id())
            .next_back()
            .and_then(|event| values::show_up_to(event, LONGEST_EVENT));
        views.push(json!({
            "name": queue.id().meta().name(),
            "unread": queue.len(),
            "sent": queue.positions().end,
            "newest": newest.map(ShownValue::into_text),
        }));
    }
    views.into()
}

pub(super) fn memory(world: &World, inspector_bytes: usize) -> Value {
    let memory = world.memory();
    let mut hidden_bytes = 0;
    let mut pools = Vec::new();
    for &(id, bytes) in memory.pools() {
        if id.meta().is_hidden() {
            hidden_bytes += bytes;
        } else {
            let occupancy = memory.occupancy_of(id);
            pools.push(json!({ "key": id.index(), "bytes": bytes, "occupancy": occupancy }));
        }
    }
    json!({
        "world": memory.total(),
        "inspector": inspector_bytes,
        "entities": memory.entities(),
        "other": memory.other(),
        "hidden": hidden_bytes,
        "occupancy": memory.occupancy(),
        "pools": pools,
    })
}
