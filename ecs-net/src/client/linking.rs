//! Making the links of a world match those that the server has, and their order too.

use std::collections::{BTreeSet, HashSet};

use ecs::{Entity, EntityMap, Error, Holder, World};

use super::copies::Copies;
use crate::links::LinkState;
use crate::protocol::{Kind, KindId};

/// The links of one relation from one entity of a world.
pub struct Outgoing<'a> {
    pub id: KindId,
    pub kind: &'a Kind,
    pub source: Entity,
    /// What they should be, with the server's handles.
    pub wanted: &'a [LinkState],
}

impl Outgoing<'_> {
    /// The targets, and the handles in the links' data.
    pub fn handles(&self) -> impl Iterator<Item = Entity> {
        let inside = |link: &LinkState| self.kind.handles(link.data.view());
        let targets = self.wanted.iter().map(|link| link.target);
        targets.chain(self.wanted.iter().flat_map(inside))
    }

    /// Cuts those that are not wanted. Links to the world's own entities are left alone.
    pub fn cut(&self, world: &mut World, map: &EntityMap) {
        let is_wanted = |remote| {
            self.wanted
                .binary_search_by_key(&remote, |link| link.target)
                .is_ok()
        };
        for target in world.targets_by_id(self.source, self.kind.id) {
            if map.remote(target).is_some_and(|remote| !is_wanted(remote)) {
                world.remove_by_id((self.source, target), self.kind.id);
            }
        }
    }

    /// Makes those that are missing or have other data, as far as their targets have arrived. It notes the lists that may
    /// be out of order.
    pub fn make(
        &self,
        world: &mut World,
        copies: &mut Copies,
        lists: &mut BTreeSet<List>,
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        lists.insert(List::From(self.source));
        for link in self.wanted {
            let Some(target) = copies.local(link.target).filter(|&own| world.is_alive(own)) else {
                continue;
            };
            let holder = Holder::Link(self.source, target);
            let present = self.kind.encode_at(world, holder, &copies.map);
            let is_last = copies.note_rank(link.target, self.id, link.rank);
            if present.is_some() || !is_last {
                lists.insert(List::To(target));
            }
            if present.as_ref() != Some(&link.data) {
                let made = self.kind.put(link.data.view(), &copies.map, world, holder);
                outcome = outcome.and(made.map(drop));
            }
        }
        outcome
    }
}

/// The links of one relation that have an entity at one end.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum List {
    From(Entity),
    To(Entity),
}

/// Puts these lists in the order of the server's ranks. `rank_of` gives none for a link of the world's own.
///
/// A link can only be moved to the end, of both its lists at once. So all that should come after it there must move too.
pub fn put_in_order(
    kind: &Kind,
    lists: BTreeSet<List>,
    world: &mut World,
    rank_of: impl Fn(Entity, Entity) -> Option<u64>,
) {
    let ranked = |list, world: &World| {
        let ends: Vec<_> = match list {
            List::From(source) => {
                let targets = world.targets_by_id(source, kind.id).into_iter();
                targets.map(|target| (source, target)).collect()
            }
            List::To(target) => {
                let sources = world.sources_by_id(target, kind.id).into_iter();
                sources.map(|source| (source, target)).collect()
            }
        };
        let with_rank = |(source, target)| Some((rank_of(source, target)?, source, target));
        Vec::from_iter(ends.into_iter().filter_map(with_rank))
    };

    let mut moving = BTreeSet::new();
    for list in lists {
        // The links that can stay are the lowest ranks, as far as they already come in order.
        let present = ranked(list, world);
        let mut sorted = present.clone();
        sorted.sort_unstable();
        let mut rest = present.iter();
        let staying = sorted
            .iter()
            .take_while(|link| rest.any(|own| own == *link));
        moving.extend(&sorted[staying.count()..]);
    }
    let mut examined = HashSet::new();
    while let Some(link @ (_, source, target)) = moving.pop_first() {
        for list in [List::From(source), List::To(target)] {
            if examined.insert(list) {
                moving.extend(
                    ranked(list, world)
                        .into_iter()
                        .filter(|other| *other > link),
                );
            }
        }
        (kind.order().move_to_end)(world, source, target);
    }
}
