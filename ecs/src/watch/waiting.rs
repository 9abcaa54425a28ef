//! Gathering entities for the reactive systems of a loaded game that have yet to be built.
//!
//! All that is known of such a system is the key of its progress, which spells out its triggers and its mask.

use super::Trigger;
use super::collector::Gatherer;
use crate::component::{ComponentId, Disabled};
use crate::mask::Mask;
use crate::progress::keys::{self, COLLECTOR};
use crate::world::World;

impl World {
    /// Watches the mask of each collection that no system has claimed. Called after a restore or a load.
    pub(crate) fn gather_for_waiting_systems(&mut self) {
        self.on_register = None;
        // What a migration does is not something that has happened in the game.
        if !self.store.progress.is_waiting() || self.is_staging() {
            return;
        }
        // Repairs that earlier watches have asked for must be queued before those watches are removed.
        self.cell().after_change();
        let round = self.store.progress.begin_watching();
        let unclaimed = self.store.progress.unclaimed_keys();
        let gatherers: Vec<_> = unclaimed
            .filter_map(|(position, key)| {
                let (owner, triggers, mask) = keys::parse_collection(key)?;
                let gatherer = Gatherer {
                    collection: self.store.progress.waiting_collection(position, round)?,
                    triggers: triggers
                        .into_iter()
                        .map(parse_trigger)
                        .collect::<Option<_>>()?,
                    keeps_only_members: owner != COLLECTOR,
                };
                Some((self.parse_mask(mask)?, gatherer))
            })
            .collect();
        self.remove_expired_observers();
        for (mask, gatherer) in gatherers {
            // The world knows all types of the mask, so their ids cannot clash.
            _ = self.add_watch(&mask, gatherer, false);
        }
        self.on_register = Some(watch_anew);
    }

    /// The mask as far as the world has met its types. `None` if no entity can match it yet.
    fn parse_mask(&self, text: &str) -> Option<Mask> {
        let find = |name: &str| {
            let known = self.store.pools().map(|pool| pool.id());
            let mut all = known.chain([ComponentId::of::<Disabled>()]);
            all.find(|id| keys::names_type(name, *id))
        };
        let mut mask = Mask::builder();
        for (keyword, names) in keys::parse_clauses(text) {
            let ids: Vec<_> = names.iter().filter_map(|name| find(name)).collect();
            let ids = ids.into_iter();
            mask = match keyword {
                "inc" if ids.len() == names.len() => ids.fold(mask, |mask, id| mask.inc_id(id)),
                "exc" => ids.fold(mask, |mask, id| mask.exc_id(id)),
                "any" if ids.len() > 0 => {
                    let any = ids.fold(Mask::builder(), |any, id| any.any_id(id));
                    mask.combine(&any.build().ok()?, 0)
                }
                "opt" => mask.include_disabled(),
                _ => return None,
            };
        }
        mask.build().ok()
    }
}

/// A mask may name the type that the world has just met, and no entity has a value of that yet.
fn watch_anew(world: &mut World, id: ComponentId) {
    let name = id.meta().portable_name();
    let mut keys = world
        .store
        .progress
        .unclaimed_keys()
        .map(|(_, key)| keys::portable(key));
    let is_named = keys.any(|key| keys::is_collection(&key) && key.contains(name));
    drop(keys);
    if is_named || !world.store.progress.is_waiting() {
        world.gather_for_waiting_systems();
    }
}

fn parse_trigger(name: &str) -> Option<Trigger> {
    let all = [Trigger::Entered, Trigger::Updated, Trigger::Left];
    all.into_iter()
        .find(|trigger| format!("{trigger:?}") == name)
}
