//! Loading: all that can fail comes before the first change.

mod commit;
mod part;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::LoadOptions;
use super::document::{Document, Role};
use super::handles::{Label, Remap};
use super::mapping::EntityMapping;
use super::source::Source;
use crate::entity::{Entity, EntitySnapshot, Kind};
use crate::error::{Error, ErrorKind};
use crate::progress::SavedProgress;
use crate::selection::Span;
use crate::util::panics::DeferredPanic;
use crate::world::World;
use part::Part;

/// What [`World::load`] brought.
#[derive(Clone, Debug)]
pub struct Loaded {
    entities: Span,
    labels: Vec<Label>,
    skipped: Vec<String>,
    dangling: Vec<Entity>,
}

impl Loaded {
    /// The entities, in the order of the save.
    pub fn entities(&self) -> &Span {
        &self.entities
    }

    /// Searches for the entity with this label: a name from a text save, or the handle that it had
    /// when it was saved, such as `"12v0"`.
    pub fn entity(&self, label: &str) -> Option<Entity> {
        let label = Label::parse(label);
        Some(self.entities[self.labels.iter().position(|held| *held == label)?])
    }

    /// The handles inside values that name no entity of the save, sorted and as it has them. They are
    /// those of dead or unsaved entities, or in edited text perhaps mistakes.
    pub fn dangling(&self) -> &[Entity] {
        &self.dangling
    }

    /// The ids that [`skip_unknown`](LoadOptions::skip_unknown) left out, sorted.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

pub(super) fn load(
    world: &mut World,
    bytes: &[u8],
    options: &LoadOptions,
) -> Result<Loaded, Error> {
    let source = Source::new(bytes)?;
    let Document {
        layout,
        entities: labels,
        sections,
        progress,
    } = source.parse()?;
    world.end_change(DeferredPanic::default());
    let (count, skips) = (labels.len(), options.skips_unknown);
    let (parts, skipped) = Part::resolve(world, &source, sections, count, skips)?;

    let mut kinds = vec![Kind::default(); labels.len()];
    for part in &parts {
        if let Role::Components(owners) = &part.section.role {
            owners
                .positions()
                .for_each(|at| kinds[at] = kinds[at].with(part.id.info().kind));
        }
    }
    let mapping = match layout.filter(|_| options.replaces) {
        Some(layout) => EntityMapping::exact(&kinds, &labels, &layout)?,
        None => EntityMapping::reserve(&kinds, &mut world.store.entities)?,
    };
    let decode = || {
        mapping
            .snapshot
            .iter()
            .try_for_each(|snapshot| check_progress(&progress, snapshot))?;
        let neighbours = Some(&*world).filter(|_| !options.replaces);
        let decode = |part: &Part<'_, '_>| {
            let values = part.decode()?;
            part.check(&*values, neighbours).map(|()| values)
        };
        let (values, mut others) = mapping
            .remap(&labels)
            .apply(|| parts.iter().map(decode).collect::<Result<Vec<_>, Error>>());
        others.retain(|&handle| {
            mapping
                .snapshot
                .as_ref()
                .is_none_or(|snapshot| !snapshot.is_alive(handle))
        });
        Ok::<_, Error>((values?, Vec::from_iter(others)))
    };
    let (values, dangling) = match catch_unwind(AssertUnwindSafe(decode)) {
        Ok(Ok(decoded)) => decoded,
        failure => {
            mapping.give_up(&mut world.store.entities);
            failure.unwrap_or_else(|payload| resume_unwind(payload))?
        }
    };
    let parts = parts.iter().zip(values);
    match &mapping.snapshot {
        Some(snapshot) => commit::exactly(world, snapshot, &mapping.handles, parts, &progress),
        None => commit::by_spawning(world, &mapping.handles, parts, options.replaces),
    }
    Ok(Loaded {
        entities: Span::without_repeats(mapping.handles),
        labels,
        skipped,
        dangling,
    })
}

/// Reads all of a save that `world` has just written, and drops it.
pub(super) fn read_back(world: &mut World, bytes: &[u8]) -> Result<(), Error> {
    let source = Source::new(bytes)?;
    let document = source.parse()?;
    let count = document.entities.len();
    let (parts, _) = Part::resolve(world, &source, document.sections, count, false)?;
    let unchanged = Remap {
        keeps_others: true,
        ..Remap::default()
    };
    unchanged
        .apply(|| parts.iter().try_for_each(|part| part.decode().map(drop)))
        .0
}

/// A set of slots takes memory up to its highest one, so none may lie outside the world.
fn check_progress(progress: &[SavedProgress], snapshot: &EntitySnapshot) -> Result<(), Error> {
    for saved in progress {
        let mut blocks = saved.slots.iter().map(|&(block, _)| block as usize);
        if blocks.any(|block| block >= snapshot.blocks.len())
            || !saved.entities.iter().all(|&entity| snapshot.covers(entity))
        {
            let message = format!(
                "the progress of {:?} names slots outside the layout",
                saved.key
            );
            return Err(Error::new(ErrorKind::BadSave, message));
        }
    }
    Ok(())
}
