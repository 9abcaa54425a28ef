//! Firing the triggers of a view for what a restore or a load has changed.

use std::mem::{swap, take};

use super::{MaskWatch, Standing, TriggerSink};
use crate::storage::Store;
use crate::util::bits::{BLOCK, indices};
use crate::world::DeferredQueues;

impl<A: TriggerSink> MaskWatch<A> {
    /// If the watch is a view's, tells the sink of each difference that a restore or a load has made.
    pub(super) fn follow_replacement(&mut self, store: &Store, queues: &mut DeferredQueues<'_>) {
        let Some(view) = &mut self.view else {
            return;
        };
        // The new members are found in the buffers, as the old ones are still needed.
        let [mut members, mut disabled] = take(&mut view.next);
        swap(&mut self.members, &mut members);
        swap(&mut self.disabled, &mut disabled);
        self.find_members(store);
        swap(&mut self.members, &mut members);
        swap(&mut self.disabled, &mut disabled);

        // These go first, as new entities may have their keys.
        for &entity in &store.differences.ended {
            self.follow(entity, Standing::Outside, false, queues);
        }
        let since = store.differences.since;
        for word in 0..store.entities.blocks() {
            let matching = members.word(word) | disabled.word(word);
            let view = self.view.as_ref();
            let updated = view.map_or(0, |view| view.updates.after(since, word, matching));
            let come_or_gone = self.members.word(word) ^ members.word(word);
            let toggled = self.disabled.word(word) ^ disabled.word(word);
            for key in indices(word, updated | come_or_gone | toggled) {
                let entity = store.entities.entity_at(store.entities.handles().slot(key));
                let standing = self.standing(entity, store.presence());
                let is_update = updated >> (key % BLOCK) & 1 == 1;
                // An entity that is updated as well as enabled or disabled has its update while it is disabled.
                if is_update && self.disabled.contains(key) {
                    self.follow(entity, Standing::Disabled, true, queues);
                }
                self.follow(entity, standing, is_update, queues);
                if is_update && standing == Standing::Disabled {
                    self.follow(entity, standing, true, queues);
                }
            }
        }
        if let Some(view) = &mut self.view {
            view.next = [members, disabled];
        }
    }
}
