//! The pipeline: its systems, observers, states and event queues.

use serde_json::{Value, json};

use super::catalogue::labelled;
use crate::inspector::reading::values;
use crate::inspector::time::timeline::Timeline;
use crate::pipeline::{Measured, Pipeline, SystemOutline, reads_and_writes};
use crate::world::World;

const LONGEST_EVENT: usize = 400;

pub(crate) fn view(timeline: &Timeline, pipeline: &Pipeline, world: &mut World) -> Value {
    let mut layers = Vec::new();
    for (layer, outlines) in pipeline.outline() {
        let systems: Value = outlines
            .iter()
            .map(|outline| system(outline, timeline, pipeline))
            .collect();
        layers.push(json!({ "name": layer.name(), "systems": systems }));
    }
    json!({
        "frames_measured": timeline.figures.as_ref().map(|figures| figures.frames),
        "layers": layers,
        "observers": observers(timeline, world),
        "states": states(pipeline, world),
        "events": event_queues(world),
    })
}

/// What some functions cost in the frame that is shown and in recent ones. `own` are those whose calls and matches are
/// counted, and `all` those whose times are.
fn cost(own: &[Measured], all: &[Measured], timeline: &Timeline) -> Value {
    let in_frame = timeline.figures.as_ref().map(|figures| {
        let own = figures.total_of(own);
        let all = figures.total_of(all);
        json!({
            "has_run": all.runs > 0,
            "runs": own.runs,
            "matches": own.matches,
            "seconds": all.time.as_secs_f64(),
        })
    });
    json!({ "in_frame": in_frame, "recent": timeline.recent.mean_and_worst(all) })
}

fn system(outline: &SystemOutline<'_>, timeline: &Timeline, pipeline: &Pipeline) -> Value {
    let status = pipeline.status(outline.id);
    let masks: Value = outline.masks.iter().map(ToString::to_string).collect();
    let fields = json!({
        "id": outline.serial,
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
        "cost": cost(&status.methods, &status.all_methods, timeline),
    });
    labelled(outline.info.meta(), fields)
}

fn observers(timeline: &Timeline, world: &mut World) -> Value {
    let mut views = Vec::new();
    for observer in world.observer_outlines() {
        let subject = observer.subject.meta();
        if subject.is_hidden() {
            continue;
        }
        let [reads, writes] = reads_and_writes(&[observer.access]);
        let function = [Measured::Observer(observer.id)];
        views.push(json!({
            "name": observer.name,
            "event": observer.event,
            "subject": subject.name(),
            "reads": reads,
            "writes": writes,
            "cost": cost(&function, &function, timeline),
        }));
    }
    views.into()
}

fn states(pipeline: &Pipeline, world: &World) -> Value {
    let mut states = Vec::new();
    for state in pipeline.state_types() {
        let meta = state.id().meta();
        if let Some((current, next)) = state.labels(world).filter(|_| !meta.is_hidden()) {
            states.push(json!({ "name": meta.name(), "current": current, "next": next }));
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
            "newest": newest.map(|shown| shown.text()),
        }));
    }
    views.into()
}
