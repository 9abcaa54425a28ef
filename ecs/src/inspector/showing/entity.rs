//! One entity, with its links and the systems that it matches; and the resources.

use serde_json::{Value, json};

use super::catalogue::labelled;
use super::form;
use crate::by_id::Holder;
use crate::component::Disabled;
use crate::entity::Entity;
use crate::inspector::reading::names::name;
use crate::inspector::reading::types::{components_of, visible};
use crate::inspector::time::timeline::Timeline;
use crate::mask::{Mask, Mismatch};
use crate::pipeline::Pipeline;
use crate::world::World;

const MOST_LINKS_SHOWN: usize = 50;

pub(crate) fn view(
    entity: Entity,
    timeline: &Timeline,
    pipeline: &Pipeline,
    world: &mut World,
) -> Value {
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
        "systems": verdicts(entity, timeline, pipeline, world),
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

/// For each system that has aspects: why each does or doesn't match the entity as it is, and whether the system runs.
fn verdicts(entity: Entity, timeline: &Timeline, pipeline: &Pipeline, world: &World) -> Value {
    let mut verdicts = Vec::new();
    for outline in pipeline.outlines() {
        let masks = pipeline.bound_masks(outline.id);
        if masks.is_empty() {
            continue;
        }
        let mut aspects = Vec::new();
        for aspect in masks.into_iter().map(|mask| verdict(entity, mask, world)) {
            if !aspects.contains(&aspect) {
                aspects.push(aspect);
            }
        }
        let methods = Vec::from_iter(pipeline.methods_of(outline.id));
        // Figures that cover several frames do not tell in which of them a system has run.
        let figures = timeline.figures.as_ref().filter(|own| own.frames == 1);
        verdicts.push(json!({
            "id": outline.serial,
            "path": outline.path,
            "aspects": aspects,
            "obstacle": pipeline.obstacle(outline.id, world),
            "is_reactive": pipeline.is_reactive(outline.id),
            "has_run": figures.map(|figures| figures.total_of(&methods).runs > 0),
        }));
    }
    verdicts.into()
}

fn verdict(entity: Entity, mask: &Mask, world: &World) -> Value {
    let mismatches = mask.explain(world.store.presence(), entity);
    let reasons: Value = mismatches
        .iter()
        .map(|mismatch| in_shown_names(mismatch, mask))
        .collect();
    let is_hidden = mask.all_components().iter().any(|id| id.meta().is_hidden());
    let mask_text = (!is_hidden).then(|| mask.to_string());
    json!({ "mask": mask_text, "reasons": reasons })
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

pub(crate) fn resources(world: &World) -> Value {
    visible(world)
        .filter_map(|id| Some(form::view(world.get_by_id(Holder::World, id)?)))
        .collect()
}
