//! What a client has of one entity, or of the resources.

use std::ops::Range;

use ecs::{Entity, Error, World};
use smallvec::SmallVec;

use crate::limits::OVERHEAD;
use crate::links::{LinkState, capture_links, differing_links};
use crate::protocol::{KindId, Kinds, Role};
use crate::wire::EncodedRef;

/// The bytes in front of each value: its kind, its form and its length.
const HEADER: usize = 6;

#[derive(Clone, Default)]
pub struct State {
    /// The tick of the server that it is from.
    pub tick: u64,
    /// How many ticks earlier the state before it was.
    pub waited: u8,
    /// The values in the order of their kinds. A large world is mostly out of the cache, so they are kept in one place.
    packed: SmallVec<[u8; 48]>,
    pub links: Box<[LinkState]>,
}

/// The memory that a value is taken to cost.
#[inline]
pub fn memory_of(value: EncodedRef<'_>) -> usize {
    OVERHEAD + value.bytes.len()
}

impl State {
    /// Encodes an entity of a world.
    pub fn capture(kinds: &Kinds, world: &World, entity: Entity) -> Result<Self, Error> {
        let mut state = Self::default();
        let mut buffer = Vec::new();
        for (id, kind) in kinds.with_role(Role::Component) {
            if let Some(value) = world.get_by_id(entity, kind.id) {
                state.push(id, kind.encode(value, &mut buffer)?);
            }
        }
        state.links = capture_links(kinds, world, entity)?.into();
        Ok(state)
    }

    #[inline]
    pub fn values(&self) -> impl Iterator<Item = (KindId, EncodedRef<'_>)> {
        let mut rest = &self.packed[..];
        std::iter::from_fn(move || {
            let (&[k0, k1, l0, l1, l2, l3], after) = rest.split_first_chunk::<HEADER>()?;
            let head = u32::from_le_bytes([l0, l1, l2, l3]);
            let bytes;
            (bytes, rest) = after.split_at(head as usize >> 1);
            let is_text = head & 1 == 1;
            Some((
                KindId::from_le_bytes([k0, k1]),
                EncodedRef { is_text, bytes },
            ))
        })
    }

    #[inline]
    pub fn value(&self, kind: KindId) -> Option<EncodedRef<'_>> {
        let mut values = self.values();
        values.find_map(|(own, value)| (own == kind).then_some(value))
    }

    /// Appends a value whose kind is higher than all the others.
    pub fn push(&mut self, kind: KindId, value: EncodedRef<'_>) {
        self.packed.extend_from_slice(&header(kind, value));
        self.packed.extend_from_slice(value.bytes);
    }

    /// Adds, replaces or removes a value.
    #[inline]
    pub fn set(&mut self, kind: KindId, value: Option<EncodedRef<'_>>) {
        let place = self.place_of(kind);
        let len = value.map_or(0, |value| HEADER + value.bytes.len());
        if place.len() != len {
            self.packed.drain(place.clone());
            self.packed
                .insert_many(place.start, std::iter::repeat_n(0, len));
        }
        if let Some(value) = value {
            let (head, bytes) = self.packed[place.start..][..len].split_at_mut(HEADER);
            head.copy_from_slice(&header(kind, value));
            bytes.copy_from_slice(value.bytes);
        }
    }

    /// Where the value of a kind is with its header, or else would go.
    #[inline]
    fn place_of(&self, kind: KindId) -> Range<usize> {
        let mut start = 0;
        for (own, value) in self.values().take_while(|&(own, _)| own <= kind) {
            let end = start + HEADER + value.bytes.len();
            if own == kind {
                return start..end;
            }
            start = end;
        }
        start..start
    }

    pub fn links_of(&self, kind: KindId) -> &[LinkState] {
        let start = self.links.partition_point(|link| link.kind < kind);
        let end = self.links.partition_point(|link| link.kind <= kind);
        &self.links[start..end]
    }

    /// The kinds of the values and links in which two states differ. A kind may come more than once.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = KindId> {
        let not_in = |state: &'a Self| {
            move |(kind, value)| (state.value(kind) != Some(value)).then_some(kind)
        };
        let values = self.values().filter_map(not_in(other));
        let values = values.chain(other.values().filter_map(not_in(self)));
        values.chain(differing_links(&self.links, &other.links).map(|link| link.kind))
    }

    pub fn memory_of_links(&self) -> usize {
        self.links.iter().map(LinkState::memory).sum()
    }

    pub fn memory(&self) -> usize {
        let values = self.values().map(|(_, value)| memory_of(value));
        2 * OVERHEAD + values.sum::<usize>() + self.memory_of_links()
    }
}

#[inline]
fn header(kind: KindId, value: EncodedRef<'_>) -> [u8; HEADER] {
    let len = u32::try_from(value.bytes.len() << 1).expect("a value is shorter than 2 GiB");
    let [l0, l1, l2, l3] = (len | u32::from(value.is_text)).to_le_bytes();
    let [k0, k1] = kind.to_le_bytes();
    [k0, k1, l0, l1, l2, l3]
}
