//! The links that lead from one entity, as both sides keep them.

use ecs::{Entity, Error, World};

use crate::limits::{LONGEST_STATE, OVERHEAD};
use crate::protocol::{KindId, Kinds, Role};
use crate::wire::{Encoded, EncodedRef, Reader, handle, malformed, put};

/// Lists of these are sorted by [`LinkState::key`].
#[derive(Clone, PartialEq, Eq)]
pub struct LinkState {
    pub kind: KindId,
    pub target: Entity,
    /// See [`ecs::Links::rank`].
    pub rank: u64,
    pub data: Encoded,
}

impl LinkState {
    pub fn key(&self) -> (KindId, Entity) {
        (self.kind, self.target)
    }

    pub fn memory(&self) -> usize {
        OVERHEAD + self.data.bytes.len()
    }

    pub fn wire_len(&self) -> usize {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes.len()
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let target = (self.target.index(), self.target.generation());
        put(out, &(self.kind, target, self.rank));
        self.data.view().write(out);
    }
}

pub fn find_link(links: &[LinkState], kind: KindId, target: Entity) -> Option<&LinkState> {
    let position = links.binary_search_by_key(&(kind, target), LinkState::key);
    position.ok().map(|position| &links[position])
}

/// The links of either list that the other lacks, or has with other data or another rank.
pub fn differing_links<'a>(
    old: &'a [LinkState],
    new: &'a [LinkState],
) -> impl Iterator<Item = &'a LinkState> {
    let not_in =
        |others| move |link: &&LinkState| find_link(others, link.kind, link.target) != Some(link);
    let gone = old.iter().filter(not_in(new));
    gone.chain(new.iter().filter(not_in(old)))
}

/// The links that a world has from `source`.
pub fn capture_links(
    kinds: &Kinds,
    world: &World,
    source: Entity,
) -> Result<Vec<LinkState>, Error> {
    let mut links = Vec::new();
    let mut buffer = Vec::new();
    for (id, kind) in kinds.with_role(Role::Relation) {
        for target in world.targets_by_id(source, kind.id) {
            let data = world.get_by_id((source, target), kind.id);
            let rank = (kind.order().rank)(world, source, target);
            let (data, rank) = data.zip(rank).expect("the link has just been listed");
            links.push(LinkState {
                kind: id,
                target,
                rank,
                data: kind.encode(data, &mut buffer)?.to_owned(),
            });
        }
    }
    links.sort_unstable_by_key(LinkState::key);
    Ok(links)
}

/// Reads and checks a count, and that many links.
pub fn read_links(kinds: &Kinds, reader: &mut Reader<'_>) -> Result<Vec<LinkState>, Error> {
    let mut links: Vec<LinkState> = Vec::new();
    let mut memory = 0;
    for _ in 0..reader.number()? {
        let (kind, (index, generation), rank) = reader.take()?;
        let data = EncodedRef::read(reader)?;
        kinds.checked(kind, Role::Relation)?.check(data)?;
        let link = LinkState {
            kind,
            target: handle(index, generation)?,
            rank,
            data: data.to_owned(),
        };
        if links.last().is_some_and(|last| last.key() >= link.key()) {
            return Err(malformed("its links are out of order"));
        }
        memory += link.memory();
        if memory > LONGEST_STATE {
            return Err(malformed("an entity has too many links"));
        }
        links.push(link);
    }
    Ok(links)
}
