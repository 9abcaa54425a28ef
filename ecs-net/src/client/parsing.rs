//! Splitting the bytes of an update into records, which needs only the protocol.

use std::ops::Range;

use ecs::Error;

use crate::links::{LinkState, read_links};
use crate::protocol::{Kind, Kinds, Role};
use crate::wire::{Change, EncodedRef, Key, Lead, Operation, Reader, RecordKind};
use crate::wire::{handle, malformed, read_id};

pub struct ParsedRecord<'a> {
    pub id: u32,
    pub kind: RecordKind,
    /// Only a full record says which entity it is of.
    pub key: Key,
    /// Its share of [`Parsed::changes`]. Records may share a header.
    pub changes: Range<usize>,
    /// The bytes of its changes.
    pub values: &'a [u8],
    pub links: Option<Box<[LinkState]>>,
}

pub struct Parsed<'a> {
    pub records: Vec<ParsedRecord<'a>>,
    pub changes: Vec<Change>,
    /// How many changes the records have together.
    pub change_count: usize,
}

pub fn parse<'a>(
    mut reader: Reader<'a>,
    kinds: &Kinds,
    most_records: usize,
) -> Result<Parsed<'a>, Error> {
    let mut records = Vec::with_capacity(most_records.min(reader.0.len() / 8));
    let mut changes = Vec::new();
    let mut change_count = 0;
    let mut header = None;
    let mut id = 0;
    while !reader.is_empty() {
        if records.len() == most_records {
            return Err(malformed("it has too many records"));
        }
        let is_same;
        (id, is_same) = read_id(&mut reader, id)?;
        if !is_same {
            header = Some(read_header(&mut reader, &mut changes)?);
        }
        let header = header.clone();
        let (lead, own) = header.ok_or_else(|| malformed("its first record has no header"))?;
        if id == 0 && (lead.has_links || lead.kind == RecordKind::Gone) {
            return Err(malformed("it links or despawns the resources"));
        }
        let key = match id.checked_sub(1) {
            Some(index) if lead.kind == RecordKind::Full => handle(index, reader.take()?)?.into(),
            _ => Key::RESOURCES,
        };
        let role = if id == 0 {
            Role::Resource
        } else {
            Role::Component
        };
        let start = reader;
        for change in &changes[own.clone()] {
            take_change(
                change.operation,
                kinds.checked(change.kind, role)?,
                &mut reader,
            )?;
        }
        let values = reader.since(start);
        let mut links = None;
        if lead.has_links {
            links = Some(read_links(kinds, &mut reader)?.into());
        }
        change_count += own.len();
        records.push(ParsedRecord {
            id,
            kind: lead.kind,
            key,
            changes: own,
            values,
            links,
        });
    }

    let mut ids = Vec::from_iter(records.iter().map(|record| record.id));
    ids.sort();
    if ids.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(malformed("it has two records of one entity"));
    }
    Ok(Parsed {
        records,
        changes,
        change_count,
    })
}

fn read_header(
    reader: &mut Reader<'_>,
    changes: &mut Vec<Change>,
) -> Result<(Lead, Range<usize>), Error> {
    let lead = Lead::read(reader)?;
    let start = changes.len();
    for _ in 0..lead.changes {
        let change = Change::read(reader)?;
        let is_whole = matches!(change.operation, Operation::Plain | Operation::Text);
        let is_in_order = changes[start..]
            .last()
            .is_none_or(|last| last.kind < change.kind);
        if !is_in_order || (lead.kind == RecordKind::Full && !is_whole) {
            return Err(malformed("the header of a record makes no sense"));
        }
        changes.push(change);
    }
    Ok((lead, start..changes.len()))
}

/// Reads the bytes of one change, without the length of a text.
#[inline]
pub fn take_change<'a>(
    operation: Operation,
    kind: &Kind,
    reader: &mut Reader<'a>,
) -> Result<&'a [u8], Error> {
    match operation {
        Operation::Remove => Ok(&[]),
        Operation::Plain => kind.schema.take_value(reader),
        Operation::Fields(mask) => kind.schema.take_fields(mask, reader),
        Operation::Text => {
            let value = Some(EncodedRef::read(reader)?).filter(|value| value.is_text);
            let value = value.ok_or_else(|| malformed("a value that must be text is not"))?;
            Ok(value.bytes)
        }
    }
}
