//! The switch of a system, a group or a module.

use crate::progress::{Mark, Owner, ProgressHandle};
use crate::world::World;

/// Who moves a switch.
#[derive(Clone, Copy)]
pub(crate) enum Switcher {
    /// The code around the pipeline. What it sets belongs to the program.
    Program,
    /// A system. What it sets belongs to the game, so snapshots and saves hold it.
    System,
}

/// The numbers that the mark of a switch has.
const UNTOUCHED: u8 = 0;
const THROWN_OFF: u8 = 1;
const THROWN_ON: u8 = 2;

pub(crate) struct Switch {
    /// The position that the program has set. It holds unless a system has thrown the switch since.
    is_set_on: bool,
    /// Only a pipeline in which some system can throw switches keeps them in its world.
    thrown: Option<(Mark, ProgressHandle)>,
}

impl Switch {
    pub fn new(is_on: bool) -> Self {
        Self {
            is_set_on: is_on,
            thrown: None,
        }
    }

    pub fn is_on(&self) -> bool {
        match self.thrown.as_ref().map(|(mark, _)| mark.get()) {
            None | Some(UNTOUCHED) => self.is_set_on,
            Some(thrown) => thrown == THROWN_ON,
        }
    }

    pub fn set(&mut self, is_on: bool, switcher: Switcher) {
        let thrown = match (switcher, &self.thrown) {
            (Switcher::System, Some(_)) if is_on => THROWN_ON,
            (Switcher::System, Some(_)) => THROWN_OFF,
            _ => {
                self.is_set_on = is_on;
                UNTOUCHED
            }
        };
        if let Some((mark, _)) = &self.thrown {
            mark.set(thrown);
        }
    }

    /// Has the world remember what systems do with the switch, unless it does already.
    pub fn keep_in(&mut self, world: &mut World, owner: impl FnOnce() -> Owner) {
        if self.thrown.is_none() {
            self.thrown = Some(world.store.claim_mark(owner()));
        }
    }
}
