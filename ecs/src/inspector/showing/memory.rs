//! Where the memory of the process goes.

use serde_json::{Value, json};

use crate::inspector::time::snapshots::{Snapshots, process_size};
use crate::world::World;

pub(crate) fn view(world: &World, snapshots: &Snapshots) -> Value {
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
    let usage = snapshots.usage();
    json!({
        "process": process_size(),
        "world": memory.total(),
        "inspector": usage.bytes,
        "snapshots": usage.count,
        "limit": usage.limit,
        "entities": memory.entities(),
        "other": memory.other(),
        "hidden": hidden_bytes,
        "occupancy": memory.occupancy(),
        "pools": pools,
    })
}
