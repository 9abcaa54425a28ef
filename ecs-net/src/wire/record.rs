//! The framing of records. A record says what has become of one entity, or of the resources.
//!
//! It has an id, a header that lists its changes, and a payload with their bytes. Neighbours often change alike, so a
//! record can say that its header is that of the one before.

use ecs::{Entity, Error, Holder};

use super::bytes::{Reader, malformed, put};

/// What a record is about: an entity, by the server's handle, or else the resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub Option<Entity>);

impl Key {
    pub const RESOURCES: Self = Self(None);

    /// The number on the wire. An entity passes it on to the next that gets its index.
    #[inline]
    pub fn id(self) -> u32 {
        self.0.map_or(0, |entity| entity.index().saturating_add(1))
    }

    #[inline]
    pub fn holder(self) -> Holder {
        self.0.map_or(Holder::World, Holder::Entity)
    }
}

impl From<Entity> for Key {
    #[inline]
    fn from(entity: Entity) -> Self {
        Self(Some(entity))
    }
}

/// A world has no entity with a higher id, which leaves the others for the client's own use.
const HIGHEST_ID: u32 = u32::MAX - 63;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    /// It changes what the client has.
    Delta,
    /// It takes the place of whatever the client has under this id.
    Full,
    /// The client may not see this id any more.
    Gone,
}

/// Begins a header.
#[derive(Clone, Copy)]
pub struct Lead {
    pub kind: RecordKind,
    /// Whether the payload ends with all the entity's links.
    pub has_links: bool,
    /// How many changes follow.
    pub changes: u16,
}

impl Lead {
    #[inline]
    fn bits(self) -> u32 {
        u32::from(self.changes) << 3 | u32::from(self.has_links) << 2 | self.kind as u32
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let bits: u32 = reader.take()?;
        let kind = match bits & 3 {
            0 => RecordKind::Delta,
            1 => RecordKind::Full,
            2 if bits == 2 => RecordKind::Gone,
            _ => return Err(malformed("a record is of no known kind")),
        };
        Ok(Self {
            kind,
            has_links: bits & 4 != 0,
            changes: u16::try_from(bits >> 3).map_err(malformed)?,
        })
    }
}

/// What a record does to one value, and so what its payload holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Remove,
    /// The whole value, in postcard.
    Plain,
    /// The fields whose bits are set.
    Fields(u64),
    /// The whole value, with its length.
    Text,
}

/// One entry of a header.
#[derive(Clone, Copy)]
pub struct Change {
    pub kind: u16,
    pub operation: Operation,
}

impl Change {
    pub fn write(self, out: &mut Vec<u8>) {
        let code = match self.operation {
            Operation::Remove => 0,
            Operation::Plain => 1,
            Operation::Fields(_) => 2,
            Operation::Text => 3,
        };
        put(out, &(u32::from(self.kind) << 2 | code));
        if let Operation::Fields(mask) = self.operation {
            put(out, &mask);
        }
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let bits: u32 = reader.take()?;
        let operation = match bits & 3 {
            0 => Operation::Remove,
            1 => Operation::Plain,
            2 => Operation::Fields(reader.take()?),
            _ => Operation::Text,
        };
        let kind = u16::try_from(bits >> 2).map_err(malformed)?;
        Ok(Self { kind, operation })
    }
}

/// Reads the id that comes after `previous`, and whether the record has the header of the one before.
#[inline]
pub fn read_id(reader: &mut Reader<'_>, previous: u32) -> Result<(u32, bool), Error> {
    let head: i64 = reader.take()?;
    let id = u32::try_from(i64::from(previous) + (head >> 1)).ok();
    let id = id.filter(|&id| id <= HIGHEST_ID);
    let id = id.ok_or_else(|| malformed("no entity has a record's id"))?;
    Ok((id, head & 1 == 1))
}

/// Puts records in a row.
#[derive(Default)]
pub struct RecordWriter {
    pub bytes: Vec<u8>,
    previous_id: u32,
    previous_lead: Option<u32>,
    previous_changes: Vec<u8>,
}

impl RecordWriter {
    /// The most bytes that the id and the lead of a record take.
    pub const FRAMING: usize = 8;

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.previous_id = 0;
        self.previous_lead = None;
    }

    /// Writes the id and the header of a record. The caller appends the payload.
    #[inline]
    pub fn begin(&mut self, id: u32, lead: Lead, changes: &[u8]) {
        // Headers are a few bytes long, so a loop is quicker than a call of `memcmp`.
        let is_same =
            self.previous_lead == Some(lead.bits()) && self.previous_changes.iter().eq(changes);
        let step = i64::from(id) - i64::from(self.previous_id);
        put(&mut self.bytes, &(step << 1 | i64::from(is_same)));
        self.previous_id = id;
        if !is_same {
            put(&mut self.bytes, &lead.bits());
            self.bytes.extend_from_slice(changes);
            self.previous_lead = Some(lead.bits());
            changes.clone_into(&mut self.previous_changes);
        }
    }
}
