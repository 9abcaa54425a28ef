//! A hash of a world's state.
//!
//! Each page has a hash of its own, and a table's is the sum of those. So a page that has not been written needs no
//! hashing again.

use serde::Serialize;

use super::diff::refusal;
use crate::codec::hasher::{Hasher, Unhashable};
use crate::codec::table::Codec;
use crate::component::ComponentId;
use crate::entity::EntityBlock;
use crate::error::Error;
use crate::relation::{self, RelationVTable};
use crate::util::bits::grow;
use crate::util::panics::lock;
use crate::util::version::{Stamp, Version};
use crate::world::{PageHashes, World};

/// What a type is in the world.
#[derive(Serialize)]
enum Role {
    Components,
    Resource,
    Links,
}

/// One call's work.
struct Hashing<'w> {
    world: &'w World,
    now: Version,
    hashes: PageHashes,
    hasher: Hasher,
}

/// The hash of a page. Without a stamp, it is always worked out.
#[inline]
fn cached(
    cache: &mut Vec<(Stamp, u64)>,
    page: usize,
    stamp: Option<Stamp>,
    hash: impl FnOnce() -> Result<u64, Unhashable>,
) -> Result<u64, Unhashable> {
    let Some(stamp) = stamp else {
        return hash();
    };
    grow(cache, page + 1, Default::default);
    if cache[page].0 != stamp {
        cache[page] = (stamp, hash()?);
    }
    Ok(cache[page].1)
}

impl Hashing<'_> {
    fn entities(&mut self) -> Result<u64, Unhashable> {
        let (entities, mut copy) = (self.world.store.entities.locked(), EntityBlock::default());
        (0..entities.blocks()).try_fold(0_u64, |sum, block| {
            let hash = cached(
                &mut self.hashes.entities,
                block,
                Some(entities.stamp(block, self.now)),
                || {
                    entities.copy(block, &mut copy);
                    // A world that was loaded lacks the blocks that were never used.
                    if copy == EntityBlock::unused(block) {
                        return Ok(0);
                    }
                    (block as u64, copy.kind.0, copy.alive, copy.retired)
                        .serialize(&mut self.hasher)?;
                    copy.indices
                        .iter()
                        .chain(&copy.generations)
                        .try_for_each(|number| number.serialize(&mut self.hasher))?;
                    Ok(self.hasher.restart())
                },
            );
            Ok(sum.wrapping_add(hash?))
        })
    }

    fn components(&mut self, id: ComponentId, codec: &Codec) -> Result<u64, Unhashable> {
        let (store, cache, mut values) = (&self.world.store, self.hashes.of(id), Vec::new());
        let (table, stamps) = (store.table(id), store.stamps(id, self.now));
        table.occupied().try_fold(0_u64, |sum, block| {
            let hash = cached(
                cache,
                block,
                stamps.as_ref().map(|stamp| stamp(block)),
                || {
                    values.clear();
                    store.list_values(id, (block, !0), &mut values);
                    (block as u64, table.bits(block)).serialize(&mut self.hasher)?;
                    (codec.hash)(&values, &mut self.hasher)?;
                    Ok(self.hasher.restart())
                },
            );
            Ok(sum.wrapping_add(hash?))
        })
    }

    /// A link's position depends on what was linked and cut before, so each is hashed with its predecessor instead.
    fn links(
        &mut self,
        id: ComponentId,
        codec: &Codec,
        links: &RelationVTable,
    ) -> Result<u64, Unhashable> {
        let (graph, cache, is_copy) = (
            (links.graph)(self.world),
            self.hashes.of(id),
            links.is_copy(),
        );
        (0..graph.link_pages()).try_fold(0_u64, |sum, page| {
            let hash = cached(
                cache,
                page,
                is_copy.then(|| graph.link_stamp(page, self.now)),
                || {
                    let mut held = graph
                        .page(page)
                        .filter_map(|link| Some((link as u32, (links.data)(self.world, link)?)));
                    held.try_fold(0_u64, |sum, (link, data)| {
                        (
                            graph.ends(link),
                            graph.predecessor(link).map(|link| graph.ends(link)),
                        )
                            .serialize(&mut self.hasher)?;
                        (codec.hash)(&[data], &mut self.hasher)?;
                        Ok(sum.wrapping_add(self.hasher.restart()))
                    })
                },
            );
            Ok(sum.wrapping_add(hash?))
        })
    }

    fn all(&mut self) -> Result<u64, Error> {
        let (world, mut total) = (self.world, Hasher::default());
        self.entities()
            .and_then(|hash| hash.serialize(&mut total))
            .map_err(refusal("World"))?;
        let mut add = |id: ComponentId, role: Role, hash: Result<u64, Unhashable>| {
            hash.and_then(|hash| (id.meta().portable_name(), role, hash).serialize(&mut total))
                .map_err(refusal(id))
        };
        let saved = |id: ComponentId| Some((id, Codec::of(id).filter(|_| !id.is_transient())?));
        let mut components = Vec::from_iter(world.store.components_in_use());
        components.sort_unstable();
        for (id, codec) in components.into_iter().filter_map(saved) {
            add(id, Role::Components, self.components(id, codec))?;
        }
        for (id, codec) in world.resources.ids().into_iter().filter_map(saved) {
            let hashed = (codec.hash)(world.resources.value(id).as_slice(), &mut self.hasher);
            add(id, Role::Resource, hashed.map(|()| self.hasher.restart()))?;
        }
        for (id, codec) in world.store.internals.ids().into_iter().filter_map(saved) {
            if let Some(links) =
                RelationVTable::find(id).filter(|_| !relation::has_no_links(world, id))
            {
                add(id, Role::Links, self.links(id, codec, links))?;
            }
        }
        Ok(total.finish())
    }
}

impl World {
    /// A hash of the saved state: handles, placement, and the components, resources and links whose
    /// types have `save`. Unread events, the progress of systems, and which entities were spawned since
    /// the last flush are left out.
    ///
    /// It comes from serialised values, with all NaNs alike and maps in any order. So it is the same
    /// on every machine and in every build of one release. A `HashSet` is serialised in an order of its own, so use a
    /// `BTreeSet`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Debug, serde::Serialize, serde::Deserialize)]
    /// #[component(save)]
    /// #[meta(id = "gold")]
    /// struct Gold(u32);
    ///
    /// let (mut ours, mut theirs) = (World::new(), World::new());
    /// ours.spawn(Gold(5));
    /// theirs.spawn(Gold(6));
    ///
    /// assert_ne!(ours.checksum()?, theirs.checksum()?);
    /// let difference = ours.diff(&theirs)?.unwrap();
    /// assert_eq!(difference.to_string(), "`Gold` of entity 0v0: Gold(5) here, and Gold(6) in the other world");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the `Serialize` of a value fails.
    pub fn checksum(&self) -> Result<u64, Error> {
        // The lock is not held meanwhile, as the user's code runs. Another caller starts without the hashes.
        let hashes = std::mem::take(&mut *lock(&self.page_hashes));
        let mut hashing = Hashing {
            world: self,
            now: Version::fresh(),
            hashes,
            hasher: Hasher::default(),
        };
        let checksum = hashing.all();
        *lock(&self.page_hashes) = hashing.hashes;
        checksum
    }
}
