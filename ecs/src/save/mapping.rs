//! Giving a save's entities their handles, before any value is read.

use super::document::{Block, RETIRED};
use super::handles::{Label, Remap};
use crate::entity::{BlockSnapshot, Entity, EntitySnapshot, EntityTable, Kind, MAX_BLOCKS};
use crate::error::{Error, ErrorKind};
use crate::util::bits::BLOCK;

pub(super) struct EntityMapping {
    /// By position in the save.
    pub handles: Vec<Entity>,
    /// The entities that take the place of the world's. Without it, the handles are reserved there.
    pub snapshot: Option<EntitySnapshot>,
}

impl EntityMapping {
    /// Reserves new handles beside a world's own entities.
    pub fn reserve(kinds: &[Kind], table: &mut EntityTable) -> Result<Self, Error> {
        let mut mapping = Self {
            handles: Vec::with_capacity(kinds.len()),
            snapshot: None,
        };
        let reserved = kinds.iter().try_for_each(|&kind| {
            table
                .reserve(kind)
                .map(|handle| mapping.handles.push(handle))
        });
        reserved.inspect_err(|_| mapping.give_up(table))?;
        Ok(mapping)
    }

    /// Frees the reserved handles after a load has failed.
    pub fn give_up(&self, table: &mut EntityTable) {
        if self.snapshot.is_none() {
            self.handles
                .iter()
                .for_each(|&handle| table.unreserve(handle));
        }
    }

    /// Gives the entities the handles that they had. Any that a person has added are spawned afterwards.
    pub fn exact(kinds: &[Kind], labels: &[Label], layout: &[Block]) -> Result<Self, Error> {
        let mut snapshot = vacant_snapshot(layout)?;
        for label in labels {
            if let Label::Handle(handle) = *label
                && snapshot.covers(handle)
                && !snapshot.add(handle)
            {
                let message = format!("two entities have index {}", handle.index());
                return Err(Error::new(ErrorKind::BadSave, message));
            }
        }
        let mut table = EntityTable::default();
        table.restore(&snapshot);
        let spawn = |(label, &kind): (&Label, _)| match *label {
            Label::Handle(handle) if snapshot.covers(handle) => Ok(handle),
            _ => {
                let kind = table.kind_index(kind);
                table.spawn(kind)
            }
        };
        let handles = Result::from_iter(labels.iter().zip(kinds).map(spawn))?;
        table.capture(&mut snapshot);
        Ok(Self {
            handles,
            snapshot: Some(snapshot),
        })
    }

    pub fn remap(&self, labels: &[Label]) -> Remap {
        let keeps_others = self.snapshot.is_some();
        let changes = labels
            .iter()
            .zip(&self.handles)
            .filter(|&(label, &handle)| !keeps_others || *label != Label::Handle(handle));
        Remap {
            handles: changes
                .map(|(label, &handle)| (label.clone(), handle))
                .collect(),
            keeps_others,
            ..Remap::default()
        }
    }
}

/// The world as it would be if every entity were despawned.
fn vacant_snapshot(layout: &[Block]) -> Result<EntitySnapshot, Error> {
    let mut snapshot = EntitySnapshot::default();
    for (at, Block { kind, generations }) in layout.iter().enumerate() {
        if at >= MAX_BLOCKS
            || generations.len() != BLOCK
            || generations.iter().any(|&generation| generation > RETIRED)
        {
            let message = format!(
                "block {at} of the layout must have {BLOCK} generations, of at most {RETIRED}"
            );
            return Err(Error::new(ErrorKind::BadSave, message));
        }
        let retired = generations.iter().rev().fold(0, |slots, &generation| {
            slots << 1 | u64::from(generation == RETIRED)
        });
        snapshot.blocks.push(BlockSnapshot {
            kind: Kind(*kind),
            alive: 0,
            retired,
        });
        let raw = |generation: &u32| generation.min(&(RETIRED - 1)) * 2;
        snapshot.generations.extend(generations.iter().map(raw));
    }
    Ok(snapshot)
}
