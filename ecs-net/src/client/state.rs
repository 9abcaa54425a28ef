//! What a client has of one entity, or of the resources.

use ecs::{Entity, Error, World};

use crate::limits::OVERHEAD;
use crate::links::{LinkState, capture_links};
use crate::protocol::{KindId, Kinds, Role};
use crate::wire::Encoded;

#[derive(Clone, Default)]
pub struct State {
    /// The tick of the server that it is from.
    pub tick: u64,
    /// Sorted by kind.
    pub values: Vec<(KindId, Encoded)>,
    pub links: Vec<LinkState>,
}

/// The memory that a value is taken to cost.
#[inline]
pub fn memory_of(value: &Encoded) -> usize {
    OVERHEAD + value.bytes.len()
}

impl State {
    /// Encodes an entity of a world.
    pub fn capture(kinds: &Kinds, world: &World, entity: Entity) -> Result<Self, Error> {
        let mut values = Vec::new();
        let mut buffer = Vec::new();
        for (id, kind) in kinds.with_role(Role::Component) {
            if let Some(value) = world.get_by_id(entity, kind.id) {
                values.push((id, kind.encode(value, &mut buffer)?.to_owned()));
            }
        }
        let links = capture_links(kinds, world, entity)?;
        Ok(Self {
            tick: 0,
            values,
            links,
        })
    }

    /// Where the value of a kind is, or else would go.
    #[inline]
    pub fn position(&self, kind: KindId) -> Result<usize, usize> {
        let position = self.values.iter().take_while(|own| own.0 < kind).count();
        match self.values.get(position) {
            Some(own) if own.0 == kind => Ok(position),
            _ => Err(position),
        }
    }

    #[inline]
    pub fn value(&self, kind: KindId) -> Option<&Encoded> {
        Some(&self.values[self.position(kind).ok()?].1)
    }

    pub fn links_of(&self, kind: KindId) -> &[LinkState] {
        let start = self.links.partition_point(|link| link.kind < kind);
        let end = self.links.partition_point(|link| link.kind <= kind);
        &self.links[start..end]
    }

    pub fn memory_of_links(&self) -> usize {
        self.links.iter().map(LinkState::memory).sum()
    }

    pub fn memory(&self) -> usize {
        let values = self.values.iter().map(|(_, value)| memory_of(value));
        2 * OVERHEAD + values.sum::<usize>() + self.memory_of_links()
    }
}
