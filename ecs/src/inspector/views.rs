//! The answers to the page's questions about types, one entity, resources, the pipeline and memory.

use serde_json::{Value, json};

use super::names::name;
use super::types::{components_of, visible};
use super::values;
use crate::codec::single;
use crate::component::{ComponentId, Disabled};
use crate::entity::Entity;
use crate::mask::{Mask, Mismatch};
use crate::meta::TypeMeta;
use crate::pipeline::Pipeline;
use crate::prefab::Prefabs;
use crate::relation::Neighbours;
use crate::world::World;

const MOST_LINKS_SHOWN: usize = 50;
const LONGEST_EVENT: usize = 120;

fn labelled(meta: &TypeMeta, mut fields: Value) -> Value {
    fields["group"] = meta.group().join(" / ").into();
    fields["color"] = meta.color().to_string().into();
    fields["description"] = meta.description().into();
    fields
}

pub(super) fn types(world: &World) -> Value {
    let view = |id: ComponentId| {
        let fields = json!({
            "key": id.index(), "name": id.meta().name(), "path": id.meta().type_name(), "count": world.store.table(id).len(),
            "can_be_typed": single::has_text_form(id),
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

/// The text of some entity's value of the type, or else of one made of zeros.
pub(super) fn template(id: ComponentId, world: &World) -> Value {
    let text = |value| {
        values::show(id, value)
            .filter(|shown| shown.is_editable)
            .map(|shown| shown.text)
    };
    let existing = world
        .store
        .table(id)
        .slots()
        .next()
        .and_then(|slot| world.store.value_at(id, slot));
    let blank = single::blank(id);
    existing
        .and_then(text)
        .or_else(|| text(blank.as_deref()?))
        .unwrap_or_default()
        .into()
}

pub(super) fn entity(entity: Entity, pipeline: &Pipeline, world: &mut World) -> Value {
    if !world.is_alive(entity) {
        return json!({ "entity": entity, "alive": false });
    }
    world.store.deliver_all_changes();
    let value = |id| Some(values::view(id, world.store.value(id, entity)?));
    let components: Value = components_of(entity, world).filter_map(value).collect();
    json!({
        "entity": entity,
        "alive": true, "name": name(entity, world), "disabled": world.has::<Disabled>(entity),
        "components": components,
        "links": links(entity, world),
        "systems": verdicts(entity, pipeline, world),
    })
}

fn links(entity: Entity, world: &World) -> Value {
    let mut links = Vec::new();
    let internals = world.store.internals.ids().into_iter();
    for id in internals.filter(|id| !id.meta().is_hidden()) {
        for Neighbours { list, .. } in id.info().vtable.attachments() {
            let sides = [true, false]
                .into_iter()
                .zip(list(world, entity, MOST_LINKS_SHOWN))
                .filter(|(_, (count, _))| *count > 0);
            links.extend(sides.map(|(is_outgoing, (count, ends))| {
                let ends = Value::from_iter(
                    ends.into_iter()
                        .map(|end| json!({ "entity": end, "name": name(end, world) })),
                );
                let fields = json!({
                    "name": id.meta().name(),
                    "outgoing": is_outgoing,
                    "count": count,
                    "ends": ends,
                });
                labelled(id.meta(), fields)
            }));
        }
    }
    links.into()
}

/// Why each aspect of each system does or doesn't match.
fn verdicts(entity: Entity, pipeline: &Pipeline, world: &World) -> Value {
    let verdicts = pipeline.outlines().flat_map(|outline| {
        pipeline.bound_masks(outline.id).map(move |mask| {
            let reasons = mask.explain(world.store.presence(), entity);
            let reasons = Value::from_iter(reasons.iter().map(|why| in_shown_names(why, mask)));
            let is_hidden = mask.all_components().into_iter().any(|id| id.meta().is_hidden());
            let mask = (!is_hidden).then(|| mask.to_string());
            let mask = mask.unwrap_or_default();
            json!({ "system": outline.info.name(), "mask": mask, "reasons": reasons, "active": pipeline.status(outline.id).is_active })
        })
    });
    verdicts.collect()
}

/// A reason is worded for errors, which name types as the code does.
fn in_shown_names(reason: &Mismatch, mask: &Mask) -> String {
    mask.all_components()
        .into_iter()
        .fold(reason.to_string(), |text, id| {
            let name = (!id.meta().is_hidden()).then(|| id.meta().name());
            text.replace(&format!("`{id}`"), name.unwrap_or("a hidden component"))
        })
}

pub(super) fn resources(world: &World) -> Value {
    visible(world)
        .filter_map(|id| Some(values::view(id, world.resources.value(id)?)))
        .collect()
}

pub(super) fn pipeline(pipeline: &Pipeline, world: &World) -> Value {
    let layers = pipeline.outline().into_iter().map(|(layer, outlines)| {
        let systems = outlines.into_iter().map(|outline| {
            let status = pipeline.status(outline.id);
            let fields = json!({
                "id": outline.id.0,
                "name": outline.info.name(),
                "depth": outline.path.len() - 1,
                "module": outline.module,
                "runs_in": outline.runs_in,
                "masks": outline.masks.iter().map(ToString::to_string).collect::<Value>(),
                "reads": outline.reads,
                "writes": outline.writes,
                "enabled": status.is_enabled,
            "active": status.is_active,
            "constraints": status.constraints,
                "seconds": status.times.map(|time| time.as_secs_f64()),
                "matches": status.matches,
            });
            labelled(outline.info.meta(), fields)
        });
        json!({ "name": layer.name(), "systems": systems.collect::<Value>() })
    });
    let states = pipeline
        .states(world)
        .filter(|(id, _)| !id.meta().is_hidden());
    let states = states.map(|(id, (current, next))| json!({ "name": id.meta().name(), "current": current, "next": next }));
    let mut queues = Vec::from_iter(
        world
            .events
            .queues()
            .filter(|queue| !queue.id().meta().is_hidden()),
    );
    queues.sort_by_key(|queue| queue.id());
    let events = queues.into_iter().map(|queue| {
    let newest = queue.values().next_back().and_then(|value| values::show_up_to(queue.id(), value, LONGEST_EVENT));
    json!({ "name": queue.id().meta().name(), "unread": queue.len(), "sent": queue.positions().end, "newest": newest.map(|shown| shown.text) })
});
    json!({ "layers": layers.collect::<Value>(), "states": states.collect::<Value>(), "events": events.collect::<Value>() })
}

pub(super) fn memory(world: &World, inspector: usize) -> Value {
    let memory = world.memory();
    let (hidden, shown): (Vec<_>, Vec<_>) = memory
        .pools()
        .iter()
        .partition(|(id, _)| id.meta().is_hidden());
    let pools = shown.iter().map(|&&(id, bytes)| json!({ "key": id.index(), "bytes": bytes, "occupancy": memory.occupancy_of(id) }));
    json!({
        "world": memory.total(),
        "inspector": inspector,
        "entities": memory.entities(),
        "other": memory.other(),
        "hidden": hidden.iter().map(|(_, bytes)| bytes).sum::<usize>(),
        "occupancy": memory.occupancy(),
        "pools": pools.collect::<Value>(),
    })
}
