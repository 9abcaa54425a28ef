//! Giving a save's entities their handles, before any value is read.

use crate::codec::handles::{Label, Remap};
use crate::entity::{Entity, EntityLayout, EntityTable, Kind, MAX_BLOCKS};
use crate::error::{Error, ErrorKind};
use crate::save::format::document::{RETIRED, SavedBlock};
use crate::save::format::extras::Extras;
use crate::util::bits::BLOCK;

pub(super) struct EntityMapping {
    /// The handle of each entity, by its position in the save.
    pub handles: Vec<Entity>,
    /// The entities that take the place of the world's. Without a layout, the handles are reserved in the world.
    pub layout: Option<EntityLayout>,
}

impl EntityMapping {
    /// Reserves new handles beside a world's own entities.
    pub fn reserve(kinds: &[Kind], table: &mut EntityTable) -> Result<Self, Error> {
        let mut mapping = Self {
            handles: Vec::with_capacity(kinds.len()),
            layout: None,
        };
        for &kind in kinds {
            let handle = table
                .reserve(kind)
                .inspect_err(|_| mapping.give_up(table))?;
            mapping.handles.push(handle);
        }
        Ok(mapping)
    }

    /// Passes on the outcome of a step that runs the user's code, and frees the handles if it has failed or panicked.
    pub fn give_up_unless_ok<T>(
        &self,
        outcome: std::thread::Result<Result<T, Error>>,
        table: &mut EntityTable,
    ) -> Result<T, Error> {
        if !matches!(outcome, Ok(Ok(_))) {
            self.give_up(table);
        }
        outcome.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    }

    /// Frees the reserved handles after a load has failed.
    fn give_up(&self, table: &mut EntityTable) {
        if self.layout.is_none() {
            for &handle in &self.handles {
                table.unreserve(handle);
            }
        }
    }

    /// Gives the entities the handles that they had. Any that a person has added are spawned afterwards, and only then
    /// are the `kinds` needed.
    pub fn exact(
        kinds: impl FnOnce() -> Vec<Kind>,
        labels: &[Label],
        blocks: &[SavedBlock],
        extras: &Extras,
    ) -> Result<Self, Error> {
        let mut layout = vacant_layout(blocks, &extras.moved)?;
        let mut handles = Vec::with_capacity(labels.len());
        let mut added = Vec::new();
        for (position, label) in labels.iter().enumerate() {
            match *label {
                Label::Handle(handle) if layout.covers(handle) => {
                    if !layout.add(handle) {
                        let message = format!("two entities have index {}", handle.index());
                        return Err(Error::new(ErrorKind::BadSave, message));
                    }
                    handles.push(handle);
                }
                _ => {
                    added.push(position);
                    handles.push(Entity::placeholder(position));
                }
            }
        }
        for &(block, slots) in &extras.recent {
            if let Some(block) = layout.blocks.get_mut(block as usize) {
                block.recent = slots & block.alive;
            }
        }

        if !added.is_empty() {
            let kinds = kinds();
            let mut table = EntityTable::default();
            table.restore(&layout.differences(&table), &|block| layout.saved(block));
            for position in added {
                let kind = table.kind_index(kinds[position]);
                (handles[position], _) = table.spawn(kind)?;
            }
            layout = EntityLayout::of(&table);
        }
        Ok(Self {
            handles,
            layout: Some(layout),
        })
    }

    pub fn remap(&self, labels: &[Label]) -> Remap {
        let keeps_others = self.layout.is_some();
        let pairs = labels.iter().zip(&self.handles);
        let changes =
            pairs.filter(|&(label, &handle)| !keeps_others || *label != Label::Handle(handle));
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
fn vacant_layout(blocks: &[SavedBlock], moved: &[(u32, u32)]) -> Result<EntityLayout, Error> {
    for (at, SavedBlock { generations, .. }) in blocks.iter().enumerate() {
        let highest = generations.iter().copied().max().unwrap_or(0);
        if at >= MAX_BLOCKS || generations.len() != BLOCK || highest > RETIRED {
            let message = format!(
                "block {at} of the layout must have {BLOCK} generations, of at most {RETIRED}"
            );
            return Err(Error::new(ErrorKind::BadSave, message));
        }
    }
    let kinds = blocks.iter().map(|block| Kind(block.kind));
    let Some(mut layout) = EntityLayout::vacant(kinds, moved) else {
        let message = "`moved` must name the same numbers as slots and as indices, each once and \
                       all within the layout";
        return Err(Error::new(ErrorKind::BadSave, message));
    };
    for (at, block) in blocks.iter().enumerate() {
        for (offset, &next) in block.generations.iter().enumerate() {
            layout.set_next_generation(at * BLOCK + offset, (next != RETIRED).then_some(next));
        }
    }
    Ok(layout)
}
