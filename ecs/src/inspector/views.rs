//! The answers to the page's questions.

use serde_json::{Value, json};

use super::types::{Key, component, visible};
use super::values;
use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::error::Error;
use crate::mask::{Mask, MaskBuilder, Mismatch, Scan};
use crate::meta::TypeMeta;
use crate::pipeline::Pipeline;
use crate::relation::Neighbours;
use crate::world::World;

const PAGE: usize = 50;
const MOST_LINKS_SHOWN: usize = 50;

fn labelled(meta: &TypeMeta, mut fields: Value) -> Value {
    fields["group"] = meta.group().join(" / ").into();
    fields["color"] = meta.color().to_string().into();
    fields["description"] = meta.description().into();
    fields
}

pub(super) fn types(world: &World) -> Value {
    let view = |id: ComponentId| {
        let (name, count) = (id.meta().name(), world.store.table(id).len());
        let fields = json!({ "key": id.index(), "name": name, "count": count });
        labelled(id.meta(), fields)
    };
    visible(world).map(view).collect()
}

fn shown_components(entity: Entity, world: &World) -> impl Iterator<Item = ComponentId> {
    let all = world.store.components_of(entity).into_iter();
    all.filter(|id| !id.meta().is_hidden())
}

/// Whole blocks are skipped by their counts, so any page of a million entities is quick.
pub(super) fn entities(
    world: &World,
    with: &[Key],
    without: &[Key],
    page: usize,
) -> Result<Value, Error> {
    let mask = with
        .iter()
        .try_fold(Mask::builder().include_disabled(), |mask, &key| {
            component(world, key).map(|id| mask.inc_id(id))
        })?;
    let exclude = |mask: MaskBuilder, &key| component(world, key).map(|id| mask.exc_id(id));
    let mask = without.iter().try_fold(mask, exclude)?.build()?;
    let total = mask.count(world.store.presence());
    let pages = total.div_ceil(PAGE).max(1);
    let page = page.min(pages - 1);

    let mut to_skip = page * PAGE;
    let slots = Scan::new(world.store.presence(), &mask, 0)
        .one_by_one()
        .flat_map(|(block, slots)| {
            let skipped = to_skip.min(slots.count_ones() as usize);
            to_skip -= skipped;
            Slot::each((block, if to_skip > 0 { 0 } else { slots })).skip(skipped)
        });
    let row = |slot| {
        let entity = world.store.entities.entity_at(slot);
        let name = shown_components(entity, world).find(|id| id.meta().name() == "Name");
        let name = name
            .and_then(|id| Some(values::view(id, world.store.value(id, entity)?)["text"].take()));
        let keys: Value = shown_components(entity, world)
            .map(ComponentId::index)
            .collect();
        json!({ "entity": entity, "name": name, "keys": keys })
    };
    Ok(json!({
        "total": total,
        "page": page,
        "pages": pages,
        "rows": slots.take(PAGE).map(row).collect::<Value>(),
    }))
}

pub(super) fn entity(entity: Entity, pipeline: &Pipeline, world: &mut World) -> Value {
    if !world.is_alive(entity) {
        return json!({ "entity": entity, "alive": false });
    }
    world.store.deliver_all_changes();
    let value = |id| Some(values::view(id, world.store.value(id, entity)?));
    let components: Value = shown_components(entity, world).filter_map(value).collect();
    json!({
        "entity": entity,
        "alive": true,
        "components": components,
        "links": links(entity, world),
        "systems": verdicts(entity, pipeline, world),
    })
}

fn links(entity: Entity, world: &World) -> Value {
    let mut links = Vec::new();
    let internals = world.store.internals.ids().into_iter();
    for id in internals.filter(|id| !id.meta().is_hidden()) {
        for Neighbours(list) in id.info().vtable.attachments() {
            let sides = [true, false]
                .into_iter()
                .zip(list(world, entity, MOST_LINKS_SHOWN))
                .filter(|(_, (count, _))| *count > 0);
            links.extend(sides.map(|(is_outgoing, (count, ends))| {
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
            let is_hidden = mask.components().any(|id| id.meta().is_hidden());
            let mask = (!is_hidden).then(|| mask.to_string());
            let mask = mask.unwrap_or_default();
            json!({ "system": outline.info.name(), "mask": mask, "reasons": reasons })
        })
    });
    verdicts.collect()
}

/// A reason is worded for errors, which name types as the code does.
fn in_shown_names(reason: &Mismatch, mask: &Mask) -> String {
    mask.components().fold(reason.to_string(), |text, id| {
        let name = (!id.meta().is_hidden()).then(|| id.meta().name());
        text.replace(&format!("`{id}`"), name.unwrap_or("a hidden component"))
    })
}

pub(super) fn resources(world: &World) -> Value {
    visible(world)
        .filter_map(|id| Some(values::view(id, world.resources.value(id)?)))
        .collect()
}

pub(super) fn pipeline(pipeline: &Pipeline) -> Value {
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
                "seconds": status.times.map(|time| time.as_secs_f64()),
                "matches": status.matches,
            });
            labelled(outline.info.meta(), fields)
        });
        json!({ "name": layer.name(), "systems": systems.collect::<Value>() })
    });
    layers.collect()
}

pub(super) fn memory(world: &World) -> Value {
    let memory = world.memory();
    let pools = memory
        .pools()
        .iter()
        .filter(|(id, _)| !id.meta().is_hidden())
        .map(|(id, bytes)| json!({ "key": id.index(), "bytes": bytes, "occupancy": memory.occupancy_of(*id) }));
    let pools: Value = pools.collect();
    json!({ "total": memory.total(), "entities": memory.entities(), "occupancy": memory.occupancy(), "pools": pools })
}
