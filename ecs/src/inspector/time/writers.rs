//! The answer to "Who wrote this?".

use serde_json::{Value, json};

use super::reading::AddressReader;
use super::timeline::TimelineMoment;
use super::trace::{Author, FrameTrace, Written};
use crate::aspect::Usage;
use crate::error::Error;
use crate::inspector::reading::types::ValueAddress;
use crate::pipeline::Pipeline;
use crate::system::{AccessTarget, SystemAccess};
use crate::world::World;

/// Who has changed a value in the frame that is shown. If that is not known, it says why, and who could have.
pub(super) fn view(
    address: ValueAddress,
    now: TimelineMoment,
    trace: Option<&FrameTrace>,
    pipeline: &Pipeline,
    world: &mut World,
) -> Result<Value, Error> {
    let value = address.value(world)?;
    let can_compare = value.is_debug() || address.id.has_fields();
    // Without `Debug`, nothing shows the fields that serde skips.
    let is_partial = can_compare && !value.is_debug() && !value.is_lossless();
    let found = match trace.filter(|trace| trace.leads_to(now)) {
        _ if !can_compare => Err("it has neither `Debug` nor serde's traits".to_owned()),
        None => Err("this frame was not stepped through".to_owned()),
        Some(trace) => {
            let changes = trace.changes(AddressReader::new(address, pipeline), now, world);
            changes.map_err(|error| error.to_string())
        }
    };
    let change = |(author, fields): Written| {
        let name = name_of(author, address, pipeline);
        json!({ "author": name, "fields": fields })
    };
    let mut answer = match found {
        Ok(None) => json!({ "searching": true }),
        Ok(Some(changes)) => {
            let changes: Value = changes.into_iter().map(change).collect();
            json!({ "changes": changes, "is_partial": is_partial })
        }
        Err(cause) => json!({
            "unknown": cause,
            "can_run_again": can_compare,
            "possible": possible_writers(address, pipeline, world),
        }),
    };
    answer["moment"] = json!(now);
    Ok(answer)
}

fn name_of(author: Author, address: ValueAddress, pipeline: &Pipeline) -> String {
    let name = match author {
        Author::System(serial) => match pipeline.system_with_serial(serial) {
            Some((name, functions)) if functions.iter().any(|own| can_write(own, address)) => name,
            Some((name, _)) => return format!("{name}, by a command, a hook or an observer"),
            None => "A system that has been removed",
        },
        Author::StateChange => "The change of state",
        Author::Flush => "The flush after a process",
        Author::Outside => "Code outside the systems",
        Author::SincePause => "The game, during the pause",
        Author::Drag(dragged) if dragged != address => "A hook or the game, during your drag",
        Author::Edit | Author::Drag(_) => "Your edit",
    };
    name.to_owned()
}

/// Whether a function can write the value itself, and not only by commands.
fn can_write(access: &SystemAccess, address: ValueAddress) -> bool {
    let target = match address.entity {
        Some(_) => AccessTarget::Component(address.id),
        None => AccessTarget::Resource(address.id),
    };
    let own = access.entries.iter().filter(|claim| claim.world.is_none());
    let mut written = own.filter(|claim| claim.usage == Usage::Write);
    written.any(|claim| claim.target == target || claim.target == AccessTarget::World)
}

fn possible_writers(address: ValueAddress, pipeline: &Pipeline, world: &mut World) -> Vec<String> {
    let systems = pipeline.names_where(|access| can_write(access, address));
    let mut names: Vec<_> = systems.into_iter().map(str::to_owned).collect();
    for observer in world.observer_outlines() {
        if can_write(observer.access, address) {
            names.push(format!("the observer {}", observer.name));
        }
    }
    names
}
