//! What a game did in one frame, system by system.

use std::sync::Arc;

use crate::error::Error;
use crate::snapshot::History;
use crate::world::World;

/// The world after a system's turn, or else outside the systems.
#[derive(PartialEq)]
struct Checkpoint {
    system: Option<Arc<str>>,
    checksum: u64,
}

pub(super) struct Checkpoints {
    checkpoints: Vec<Checkpoint>,
    /// The world at each checkpoint, under the checkpoint's position.
    worlds: History,
    /// Why a checkpoint could not be taken.
    pub failure: Option<Error>,
}

impl Default for Checkpoints {
    fn default() -> Self {
        Self {
            checkpoints: Vec::new(),
            worlds: History::new(usize::MAX),
            failure: None,
        }
    }
}

impl Checkpoints {
    /// Begins another frame in the same buffers.
    pub fn clear(&mut self) {
        self.checkpoints.clear();
    }

    pub fn add(&mut self, system: Option<&Arc<str>>, world: &mut World) {
        let recorded = self.worlds.record(self.checkpoints.len() as u64, world);
        match recorded.and_then(|()| world.checksum()) {
            Ok(checksum) => self.checkpoints.push(Checkpoint {
                system: system.cloned(),
                checksum,
            }),
            Err(error) => _ = self.failure.get_or_insert(error),
        }
    }

    /// Says how this trace first differs from the other, if it does.
    pub fn difference(&self, other: &Self) -> Result<Option<String>, Error> {
        let pairs = self.checkpoints.iter().zip(&other.checkpoints);
        let at = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        let description = match [self, other].map(|trace| trace.checkpoints.get(at)) {
            [None, None] => return Ok(None),
            [Some(ours), Some(theirs)] if ours.system == theirs.system => {
                let place = match &ours.system {
                    Some(name) => format!("after system `{name}`"),
                    None => "outside the systems".to_owned(),
                };
                format!("{place}: {}", self.difference_at(at, other)?)
            }
            checkpoints => {
                let [ours, theirs] = checkpoints.map(whose_turn);
                format!("as it is the turn of {ours} here, and of {theirs} in the other world")
            }
        };
        Ok(Some(description))
    }

    fn difference_at(&self, checkpoint: usize, other: &Self) -> Result<String, Error> {
        let ours = self.world_at(checkpoint)?;
        let theirs = other.world_at(checkpoint)?;
        Ok(match ours.diff(&theirs)? {
            Some(difference) => difference.to_string(),
            None => "a value is serialised differently each time".to_owned(),
        })
    }

    fn world_at(&self, checkpoint: usize) -> Result<World, Error> {
        // A staging world calls no hook of the game's, not even when it is dropped.
        let mut world = World::new().staging();
        self.worlds.restore(checkpoint as u64, &mut world)?;
        Ok(world)
    }
}

fn whose_turn(checkpoint: Option<&Checkpoint>) -> String {
    match checkpoint.and_then(|checkpoint| checkpoint.system.as_ref()) {
        Some(name) => format!("system `{name}`"),
        None => "no system".to_owned(),
    }
}
