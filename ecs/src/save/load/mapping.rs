//! Giving a save's entities their handles, before any value is read.

use crate::codec::handles::{Label, Remap};
use crate::entity::{Entity, EntityLayout, EntityTable, Kind, MAX_BLOCKS};
use crate::error::{Error, ErrorKind};
use crate::save::format::document::{Block, Extras, RETIRED};
use crate::util::bits::BLOCK;

pub(super) struct EntityMapping {
    /// By position in the save.
    pub handles: Vec<Entity>,
    /// The entities that take the place of the world's. Without it, the handles are reserved there.
    pub snapshot: Option<EntityLayout>,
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
    pub fn exact(
        kinds: &[Kind],
        labels: &[Label],
        layout: &[Block],
        extras: &Extras,
    ) -> Result<Self, Error> {
        let mut snapshot = vacant_snapshot(layout, &extras.moved)?;
        for label in labels {
            if let Label::Handle(handle) = *label
                && snapshot.covers(handle)
                && !snapshot.add(handle)
            {
                let message = format!("two entities have index {}", handle.index());
                return Err(Error::new(ErrorKind::BadSave, message));
            }
        }
        for &(block, slots) in &extras.recent {
            if let Some(block) = snapshot.blocks.get_mut(block as usize) {
                block.recent = slots & block.alive;
            }
        }
        let known = |label: &Label| match *label {
            Label::Handle(handle) if snapshot.covers(handle) => Some(handle),
            _ => None,
        };
        let mut handles = Vec::with_capacity(labels.len());
        handles.extend(labels.iter().map_while(known));
        if handles.len() < labels.len() {
            let mut table = EntityTable::default();
            table.restore(&snapshot.differences(&table), &|block| {
                snapshot.saved(block)
            });
            for (label, &kind) in labels.iter().zip(kinds).skip(handles.len()) {
                let kind = table.kind_index(kind);
                handles.push(
                    known(label).map_or_else(|| table.spawn(kind).map(|(entity, _)| entity), Ok)?,
                );
            }
            snapshot = EntityLayout::of(&table);
        }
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
fn vacant_snapshot(layout: &[Block], moved: &[(u32, u32)]) -> Result<EntityLayout, Error> {
    for (at, Block { generations, .. }) in layout.iter().enumerate() {
        if at >= MAX_BLOCKS
            || generations.len() != BLOCK
            || generations.iter().any(|&generation| generation > RETIRED)
        {
            let message = format!(
                "block {at} of the layout must have {BLOCK} generations, of at most {RETIRED}"
            );
            return Err(Error::new(ErrorKind::BadSave, message));
        }
    }
    let mut snapshot = EntityLayout::vacant(layout.iter().map(|block| Kind(block.kind)), moved).ok_or_else(|| {
        let message = "`moved` must name the same numbers as slots and as indices, each once and all within the layout";
        Error::new(ErrorKind::BadSave, message)
    })?;
    for (index, &next) in layout
        .iter()
        .flat_map(|block| &block.generations)
        .enumerate()
    {
        snapshot.set_next_generation(index, (next != RETIRED).then_some(next));
    }
    Ok(snapshot)
}
