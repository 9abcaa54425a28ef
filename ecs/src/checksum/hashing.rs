//! A hash of a world's state.
//!
//! Each page has a hash of its own, and a table's is the sum of those. So a page that has not been written needs no
//! hashing again.

use std::fmt::Display;

use serde::Serialize;

use crate::codec::fault::{WriteError, WriteResult};
use crate::codec::hasher::StableHasher;
use crate::codec::table::SavedType;
use crate::entity::{EntityBlock, Slot};
use crate::error::{Error, ErrorKind};
use crate::relation::{self, RelationVTable};
use crate::save::gather::check_decided;
use crate::util::bits::grow;
use crate::util::panics::lock;
use crate::util::version::{Stamp, Version};
use crate::world::{PageHashes, World};

/// What a type is in the world.
#[derive(Serialize)]
enum HashedAs {
    Components,
    Resource,
    Links,
}

/// The work of one checksum.
struct WorldHashing<'w> {
    world: &'w World,
    now: Version,
    hashes: PageHashes,
    hasher: StableHasher,
}

pub(super) fn unserialisable(what: impl Display) -> impl Fn(WriteError) -> Error {
    move |cause| {
        Error::new(
            ErrorKind::BadSave,
            format!("`{what}` cannot be serialised: {cause}"),
        )
    }
}

/// The hash of a page. Without a stamp, it is always worked out.
#[inline]
fn cached(
    cache: &mut Vec<(Stamp, u64)>,
    page: usize,
    stamp: Option<Stamp>,
    hash: impl FnOnce() -> WriteResult<u64>,
) -> WriteResult<u64> {
    let Some(stamp) = stamp else {
        return hash();
    };
    grow(cache, page + 1, Default::default);
    if cache[page].0 != stamp {
        cache[page] = (stamp, hash()?);
    }
    Ok(cache[page].1)
}

fn hash_block(block: usize, entities: &EntityBlock, hasher: &mut StableHasher) -> WriteResult<u64> {
    // A world that was loaded lacks the blocks that were never used.
    if *entities == EntityBlock::unused(block) {
        return Ok(0);
    }
    (
        block as u64,
        entities.kind.0,
        entities.alive,
        entities.retired,
    )
        .serialize(&mut *hasher)?;
    for index in entities.indices {
        index.serialize(&mut *hasher)?;
    }
    for (offset, generation) in entities.generations.into_iter().enumerate() {
        // The lowest bit repeats `alive`. Checksums leave it out for an index that has moved.
        let has_moved = entities.indices[offset] as usize != Slot::new(block, offset).position();
        (generation & !u32::from(has_moved)).serialize(&mut *hasher)?;
    }
    Ok(hasher.restart())
}

impl WorldHashing<'_> {
    fn entities(&mut self) -> WriteResult<u64> {
        let entities = self.world.store.entities.locked();
        let mut copy = EntityBlock::default();
        let mut sum = 0_u64;
        for block in 0..entities.blocks() {
            let stamp = entities.stamp(block, self.now);
            let hash = cached(&mut self.hashes.entities, block, Some(stamp), || {
                entities.copy(block, &mut copy);
                hash_block(block, &copy, &mut self.hasher)
            });
            sum = sum.wrapping_add(hash?);
        }
        Ok(sum)
    }

    fn components(&mut self, of_type: SavedType) -> WriteResult<u64> {
        let id = of_type.id;
        let store = &self.world.store;
        let table = store.table(id);
        let stamps = store.stamps(id, self.now);
        let cache = self.hashes.of(id);
        let mut values = Vec::new();
        let mut sum = 0_u64;
        for block in table.occupied() {
            let stamp = stamps.as_ref().map(|stamp| stamp(block));
            let hash = cached(cache, block, stamp, || {
                values.clear();
                store.list_values(id, (block, !0), &mut values);
                (block as u64, table.bits(block)).serialize(&mut self.hasher)?;
                of_type.hash(&values, &mut self.hasher)?;
                Ok(self.hasher.restart())
            });
            sum = sum.wrapping_add(hash?);
        }
        Ok(sum)
    }

    fn resource(&mut self, of_type: SavedType) -> WriteResult<u64> {
        let value = self.world.resources.value(of_type.id);
        of_type.hash(value.as_slice(), &mut self.hasher)?;
        Ok(self.hasher.restart())
    }

    /// A link's position depends on what was linked and cut before, so each is hashed with its predecessor instead.
    fn links(&mut self, of_type: SavedType, relation: &RelationVTable) -> WriteResult<u64> {
        let graph = (relation.graph)(self.world);
        let mut hash_page = |page| {
            let mut sum = 0_u64;
            for link in graph.page(page) {
                let Some(data) = (relation.data)(self.world, link) else {
                    continue;
                };
                let link = link as u32;
                let predecessor = graph.predecessor(link).map(|link| graph.ends(link));
                (graph.ends(link), predecessor).serialize(&mut self.hasher)?;
                of_type.hash(&[data], &mut self.hasher)?;
                sum = sum.wrapping_add(self.hasher.restart());
            }
            Ok(sum)
        };
        let cache = self.hashes.of(of_type.id);
        let mut sum = 0_u64;
        for page in 0..graph.link_pages() {
            let stamp = relation.is_copy.then(|| graph.link_stamp(page, self.now));
            sum = sum.wrapping_add(cached(cache, page, stamp, || hash_page(page))?);
        }
        Ok(sum)
    }

    fn all(&mut self) -> Result<u64, Error> {
        let world = self.world;
        let mut total = StableHasher::default();
        let entities = self.entities().and_then(|hash| hash.serialize(&mut total));
        entities.map_err(unserialisable("World"))?;

        let mut add = |SavedType { id, .. }, role: HashedAs, hash: WriteResult<u64>| {
            let name = id.meta().portable_name();
            let added = hash.and_then(|hash| (name, role, hash).serialize(&mut total));
            added.map_err(unserialisable(id))
        };
        let mut components = Vec::from_iter(world.store.components_in_use());
        components.sort_unstable();
        for of_type in components.into_iter().filter_map(SavedType::of) {
            add(of_type, HashedAs::Components, self.components(of_type))?;
        }
        for of_type in world.resources.ids().into_iter().filter_map(SavedType::of) {
            add(of_type, HashedAs::Resource, self.resource(of_type))?;
        }
        for of_type in world
            .store
            .internals
            .ids()
            .into_iter()
            .filter_map(SavedType::of)
        {
            if let Some(relation) = RelationVTable::find(of_type.id)
                && relation::has_links(world, of_type.id)
            {
                add(of_type, HashedAs::Links, self.links(of_type, relation))?;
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
    /// It comes from serialised values, with all NaNs alike, and with maps and hash sets in any order. So it is the
    /// same on every machine and in every build of one release.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Debug, serde::Serialize, serde::Deserialize)]
    /// #[component(save = "gold")]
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
    /// If the world has values of types that say nothing about saving, or if the `Serialize` of a value fails.
    pub fn checksum(&self) -> Result<u64, Error> {
        self.check_linkage()?;
        check_decided(self, None).map_err(|error| error.while_doing("cannot take a checksum"))?;
        // The lock is not held meanwhile, as the user's code runs. Another caller starts without the hashes.
        let hashes = std::mem::take(&mut *lock(&self.page_hashes));
        let mut hashing = WorldHashing {
            world: self,
            now: Version::fresh(),
            hashes,
            hasher: StableHasher::default(),
        };
        let checksum = hashing.all();
        *lock(&self.page_hashes) = hashing.hashes;
        checksum
    }
}
