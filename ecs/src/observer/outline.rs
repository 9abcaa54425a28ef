//! What there is to say about each observer, for the inspector.

use crate::component::ComponentId;
use crate::meta::short_name;
use crate::system::SystemAccess;
use crate::world::{ListenerId, World};

pub(crate) struct ObserverOutline<'w> {
    pub id: ListenerId,
    pub name: &'w str,
    /// What it hears, such as `On<Add<Dead>>`.
    pub event: String,
    pub subject: ComponentId,
    pub access: &'w SystemAccess,
}

impl World {
    /// The observers that an event would call. Those of one type are in the order in which they are called.
    pub(crate) fn observer_outlines(&mut self) -> Vec<ObserverOutline<'_>> {
        let Some(table) = self.observer_table() else {
            return Vec::new();
        };
        let entries = table.lists.iter().flat_map(|list| &list.entries);
        let mut outlines = Vec::new();
        for entry in entries.filter(|entry| entry.is_active()) {
            let (event, subject) = entry.hears;
            outlines.push(ObserverOutline {
                id: entry.id,
                name: entry.info.name(),
                event: format!("On<{}>", short_name(event)),
                subject,
                access: &entry.call.access,
            });
        }
        outlines
    }
}
