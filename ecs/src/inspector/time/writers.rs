//! The answer to "Who wrote this?".

use serde_json::{Value, json};

use super::reading::AddressReader;
use super::timeline::TimelineMoment;
use super::trace::{Author, FrameTrace, Written};
use crate::aspect::Usage;
use crate::error::Error;
use crate::inspector::reading::types::ValueAddress;
use crate::inspector::reading::users::{claims, function_names};
use crate::pipeline::Pipeline;
use crate::system::{AccessEntry, AccessTarget};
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
    let reader = AddressReader::new(address, pipeline);
    let present = if value.is_debug() || address.id.has_fields() {
        reader.read(world).map_err(|error| error.to_string())
    } else {
        Err("it has neither `Debug` nor serde's traits".to_owned())
    };
    let can_compare = present.is_ok();
    // Without `Debug`, nothing shows the fields that serde skips.
    let is_partial = can_compare && !value.is_debug() && !value.is_lossless();
    let found = present.and_then(|present| {
        let trace = trace.filter(|trace| trace.leads_to(now));
        let trace = trace.ok_or(
            "writers are noted only for the frame that was last paused in or stepped through",
        )?;
        // In an earlier moment, a transient value is still as it is in the present.
        let is_of_now = !(address.id.is_transient() && pipeline.is_in_past());
        let changes = trace.changes(reader, now, is_of_now.then_some(&present), world);
        changes.map_err(|error| error.to_string())
    });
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
            "possible": function_names(pipeline, world, |claim| can_write(claim, address)),
        }),
    };
    answer["moment"] = json!(now);
    Ok(answer)
}

fn name_of(author: Author, address: ValueAddress, pipeline: &Pipeline) -> String {
    let writes = |access| claims(access, |claim| can_write(claim, address));
    let name = match author {
        Author::System(serial) => match pipeline.system_with_serial(serial) {
            Some((name, functions)) if functions.iter().copied().any(writes) => name,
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

/// Whether a claim lets its function write the value itself, and not only by commands.
fn can_write(claim: &AccessEntry, address: ValueAddress) -> bool {
    let target = match address.entity {
        Some(_) => AccessTarget::Component(address.id),
        None => AccessTarget::Resource(address.id),
    };
    claim.usage == Usage::Write && (claim.target == target || claim.target == AccessTarget::World)
}
