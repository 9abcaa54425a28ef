//! Finding what has changed since a reader last looked.
//!
//! The reader keeps a hash of each value, by page. A page whose stamp is the same has not been written, so only the
//! others are hashed again. The world keeps nothing for a reader.

use serde::Serialize;

use super::holder::Holder;
use super::values::codec_of;
use crate::codec::fault::WriteResult;
use crate::codec::hasher::StableHasher;
use crate::codec::table::Codec;
use crate::component::{AnyValue, Component, ComponentId};
use crate::entity::{Entity, Slot};
use crate::error::{Error, ErrorKind};
use crate::relation::RelationVTable;
use crate::util::bits::grow;
use crate::util::version::{Stamp, Version};
use crate::world::World;

/// One difference that a [`ChangeReader`] has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Change {
    /// The type of the value.
    pub id: ComponentId,
    /// What has the value, or had it.
    pub holder: Holder,
    /// What has happened to it.
    pub kind: ChangeKind,
}

/// How a value differs from what a [`ChangeReader`] last saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChangeKind {
    /// The holder did not have one.
    Added,
    /// serde shows another value. Or a link has been reordered or made anew, and so may have another place in its lists.
    Changed,
    /// The value is gone. If it was a component, its entity lives on.
    Removed,
    /// The component is gone, and so is its entity.
    Despawned,
}

/// Tells which components, resources and links of some types differ from when it last looked.
///
/// It compares values, so the types need no `track`, and writing what was there already is no change. It is no part of
/// the world, so a restore or a load is a change like any other. At first, every value is new to it.
///
/// For a type that is `Copy`, tracked or defined at run time, it passes over the pages that have not been written. A
/// value of any other type could change behind a shared reference, so each is compared every time.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::{ChangeKind, ChangeReader, ComponentId};
///
/// #[derive(Component, Clone, Copy, serde::Serialize, serde::Deserialize)]
/// struct Position(i32);
///
/// let mut world = World::new();
/// let [walker, statue] = [0, 5].map(|x| world.spawn(Position(x)));
/// let mut reader = ChangeReader::new([ComponentId::of::<Position>()])?;
/// assert_eq!(reader.read(&world)?.len(), 2);
///
/// world.get_mut::<Position>(walker).unwrap().0 = 1;
/// world.get_mut::<Position>(statue).unwrap().0 = 5;
/// let [change] = reader.read(&world)?[..] else { unreachable!() };
/// assert_eq!((change.holder, change.kind), (walker.into(), ChangeKind::Changed));
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct ChangeReader {
    /// Sorted by id.
    types: Vec<SeenType>,
    /// The stamp of each block of entities. A slot may have another entity while its page has the same stamp.
    blocks: Vec<Stamp>,
}

/// What the reader last saw of one type.
struct SeenType {
    /// The version that the hashes are of.
    id: ComponentId,
    typed_hash: Option<fn(&AnyValue, &mut StableHasher) -> WriteResult>,
    resource: Option<u64>,
    components: Vec<SeenPage<Entity>>,
    links: Vec<SeenPage<(Entity, Entity)>>,
}

/// The holders of one page, each with the hash of its value.
#[derive(Clone)]
struct SeenPage<H> {
    /// Without a stamp, the page is always compared.
    stamp: Option<Stamp>,
    values: Vec<(H, u64)>,
}

impl<H> Default for SeenPage<H> {
    fn default() -> Self {
        Self {
            stamp: Some(Stamp::default()),
            values: Vec::new(),
        }
    }
}

/// The pages of one table that may differ, as they are now, each with its position.
type FreshPages<H> = Vec<(usize, SeenPage<H>)>;

/// What is there now of one type. Hashing runs the user's code, so all of this is found before the reader changes.
struct FreshType {
    id: ComponentId,
    resource: Option<u64>,
    components: FreshPages<Entity>,
    links: FreshPages<(Entity, Entity)>,
}

impl ChangeReader {
    /// A reader of these components, resources and relations.
    ///
    /// # Errors
    /// If a type [has no fields](ComponentId::has_fields) to compare.
    pub fn new(ids: impl IntoIterator<Item = ComponentId>) -> Result<Self, Error> {
        let mut ids = Vec::from_iter(ids);
        ids.sort_unstable();
        ids.dedup();
        let mut types = Vec::new();
        for id in ids {
            codec_of(id)?;
            types.push(SeenType {
                id,
                typed_hash: None,
                resource: None,
                components: Vec::new(),
                links: Vec::new(),
            });
        }
        let blocks = Vec::new();
        Ok(Self { types, blocks })
    }

    /// Compiles the comparing of `T` for that very type, which is several times quicker than going by its id. It does
    /// nothing unless the reader has that type.
    pub fn specialize<T: Component + Serialize>(&mut self) {
        let id = ComponentId::of::<T>();
        if let Some(seen) = self.types.iter_mut().find(|seen| seen.id == id) {
            seen.typed_hash = Some(|value, hasher| {
                let value: &T = value.downcast_ref().expect("the value has the type's id");
                value.serialize(hasher)
            });
        }
    }

    /// The differences since the last call, sorted by type and then by holder. A holder comes at most once for a type.
    ///
    /// # Errors
    /// If the `Serialize` of a value fails. The reader is then as it was.
    pub fn read(&mut self, world: &World) -> Result<Vec<Change>, Error> {
        world.check_linkage()?;
        let now = Version::fresh();
        let blocks: Vec<Stamp> = {
            let entities = world.store.entities.locked();
            (0..entities.blocks())
                .map(|block| entities.stamp(block, now))
                .collect()
        };
        let mut fresh = Vec::new();
        for seen in &self.types {
            let id = world.store.version_of(seen.id);
            let mut scan = TypeScan {
                world,
                seen,
                id,
                codec: codec_of(id)?,
                hasher: StableHasher::default(),
                now,
            };
            fresh.push(FreshType {
                id,
                resource: world
                    .resources
                    .value(id)
                    .map(|value| scan.hash(value))
                    .transpose()?,
                components: scan.components(|block| self.blocks.get(block) != blocks.get(block))?,
                links: scan.links()?,
            });
        }

        self.blocks = blocks;
        let mut changes = Vec::new();
        for (seen, fresh) in self.types.iter_mut().zip(fresh) {
            seen.catch_up(fresh, world, &mut changes);
        }
        Ok(changes)
    }
}

/// Hashes the values of one type that may have changed.
struct TypeScan<'s> {
    world: &'s World,
    seen: &'s SeenType,
    /// The world's version of the type.
    id: ComponentId,
    codec: &'static Codec,
    hasher: StableHasher,
    now: Version,
}

impl TypeScan<'_> {
    fn hash(&mut self, value: &AnyValue) -> Result<u64, Error> {
        let written = match self.seen.typed_hash {
            Some(hash) => hash(value, &mut self.hasher),
            None => self.codec.hash(value, &mut self.hasher),
        };
        written.map_err(|cause| {
            let message = format!("`{}` cannot be serialised: {cause}", self.id);
            Error::new(ErrorKind::BadValue, message)
        })?;
        Ok(self.hasher.restart())
    }

    fn components(
        &mut self,
        has_other_entities: impl Fn(usize) -> bool,
    ) -> Result<FreshPages<Entity>, Error> {
        let store = &self.world.store;
        let table = store.table(self.id);
        let stamps = store.write_stamps(self.id, self.now);
        let seen = &self.seen.components;
        let mut fresh = FreshPages::new();
        let mut values = Vec::new();
        for block in 0..table.blocks().max(seen.len()) {
            let slots = table.bits(block);
            let earlier = seen
                .get(block)
                .map_or(Some(Stamp::default()), |page| page.stamp);
            let stamp = match slots {
                0 => Some(Stamp::default()),
                _ => stamps.as_ref().map(|stamp| stamp(block)),
            };
            if stamp.is_some() && stamp == earlier && (slots == 0 || !has_other_entities(block)) {
                continue;
            }
            values.clear();
            store.list_values(self.id, (block, slots), &mut values);
            let mut hashes = Vec::with_capacity(values.len());
            for (slot, value) in Slot::each((block, slots)).zip(&values) {
                hashes.push((store.entities.entity_at(slot), self.hash(*value)?));
            }
            let values = hashes;
            fresh.push((block, SeenPage { stamp, values }));
        }
        Ok(fresh)
    }

    fn links(&mut self) -> Result<FreshPages<(Entity, Entity)>, Error> {
        let mut fresh = FreshPages::new();
        let Some(relation) = RelationVTable::find(self.id) else {
            return Ok(fresh);
        };
        let graph = (relation.graph)(self.world);
        let seen = &self.seen.links;
        for page in 0..graph.link_pages().max(seen.len()) {
            let stamp = if page >= graph.link_pages() {
                Some(Stamp::default())
            } else {
                relation.is_copy.then(|| graph.link_stamp(page, self.now))
            };
            if stamp.is_some() && seen.get(page).is_some_and(|page| page.stamp == stamp) {
                continue;
            }
            let mut values = Vec::new();
            for link in graph.page(page) {
                if let Some(data) = (relation.data)(self.world, link) {
                    let [source, target] = graph.ends(link as u32);
                    let hash = self.hash(data)? ^ graph.rank(link as u32);
                    values.push(((source, target), hash));
                }
            }
            fresh.push((page, SeenPage { stamp, values }));
        }
        Ok(fresh)
    }
}

impl SeenType {
    fn catch_up(&mut self, fresh: FreshType, world: &World, changes: &mut Vec<Change>) {
        let id = fresh.id;
        // A hash leaves out the names of fields, so those of two versions say nothing about each other.
        let is_comparable = std::mem::replace(&mut self.id, id).is_same_version(id);
        let mut add = |holder, old: Option<u64>, new: Option<u64>| {
            let kind = match (old, new, holder) {
                (None, None, _) => return,
                (Some(old), Some(new), _) if is_comparable && old == new => return,
                (Some(_), Some(_), _) => ChangeKind::Changed,
                (None, Some(_), _) => ChangeKind::Added,
                (_, _, Holder::Entity(entity)) if !world.is_alive(entity) => ChangeKind::Despawned,
                (Some(_), None, _) => ChangeKind::Removed,
            };
            changes.push(Change { id, holder, kind });
        };
        let resource = std::mem::replace(&mut self.resource, fresh.resource);
        add(Holder::World, resource, fresh.resource);
        replace_pages(
            &mut self.components,
            fresh.components,
            is_comparable,
            &mut add,
        );
        replace_pages(&mut self.links, fresh.links, is_comparable, &mut add);
    }
}

/// Puts the fresh pages in place, and calls `compare` with the old and the new hash of the holders that may differ, in
/// the order of those. A holder may have moved from one page to another.
fn replace_pages<H: Copy + Ord + Into<Holder>>(
    seen: &mut Vec<SeenPage<H>>,
    fresh: FreshPages<H>,
    is_comparable: bool,
    compare: &mut impl FnMut(Holder, Option<u64>, Option<u64>),
) {
    // Each entry is a holder with its old hash, its new one or both.
    let mut entries = Vec::new();
    for (position, page) in fresh {
        grow(seen, position + 1, SeenPage::default);
        let old = std::mem::replace(&mut seen[position], page).values;
        let new = &seen[position].values;
        let in_step = old
            .iter()
            .zip(new)
            .take_while(|(old, new)| old.0 == new.0)
            .count();
        for (&(holder, old), &(_, new)) in old.iter().zip(new).take(in_step) {
            if old != new || !is_comparable {
                entries.push((holder, Some(old), Some(new)));
            }
        }
        entries.extend(
            old[in_step..]
                .iter()
                .map(|&(holder, hash)| (holder, Some(hash), None)),
        );
        entries.extend(
            new[in_step..]
                .iter()
                .map(|&(holder, hash)| (holder, None, Some(hash))),
        );
    }
    entries.sort_by_key(|&(holder, ..)| holder);
    for of_holder in entries.chunk_by(|a, b| a.0 == b.0) {
        let old = of_holder.iter().find_map(|&(_, old, _)| old);
        let new = of_holder.iter().find_map(|&(_, _, new)| new);
        compare(of_holder[0].0.into(), old, new);
    }
}

impl std::fmt::Debug for ChangeReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ids = Vec::from_iter(self.types.iter().map(|seen| seen.id));
        f.debug_tuple("ChangeReader").field(&ids).finish()
    }
}
