//! Which systems each of a world's pipelines has, and which the pipelines of a loaded game had.
//!
//! A pipeline has no name, so a saved one is recognised by the names of its systems.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// How many times pipelines may run after a load before the saved ones that have not been built are given up.
#[cfg(feature = "serde")]
pub(super) const RUNS_TO_WAIT: u32 = 3600;

/// The world lists a pipeline for as long as this exists.
#[derive(Default)]
pub(crate) struct RosterHandle(Arc<()>);

/// The names under which one pipeline files progress: those of its systems, groups, modules and states.
pub(super) struct Roster {
    token: Weak<()>,
    pub names: Vec<Arc<str>>,
    /// The names of systems that earlier versions of the game had, and that have no successor.
    pub retired: Vec<String>,
    is_initialised: bool,
    /// The pipeline has only views, so it is no part of the game.
    is_view: bool,
    /// The pipeline has been recognised as one that the loaded game had.
    pub was_saved: bool,
    /// Its position among those of the loaded game.
    saved_position: usize,
    /// The serials of its progress, which tell namesakes in different pipelines apart.
    serials: Vec<Range<u64>>,
}

impl Roster {
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| **own == *name)
    }

    fn is_of(&self, handle: &RosterHandle) -> bool {
        self.token.as_ptr() == Arc::as_ptr(&handle.0)
    }

    /// Takes the saved pipeline with which this one shares most names, if that is at least half of the shorter list.
    fn take_counterpart(&mut self, awaited: &mut Vec<SavedRoster>) {
        let own: HashSet<&str> = self.names.iter().map(|name| &**name).collect();
        let shared = |saved: &[String]| {
            let count = saved
                .iter()
                .filter(|name| own.contains(name.as_str()))
                .count();
            let is_enough = count > 0 && 2 * count >= saved.len().min(own.len());
            is_enough.then_some(count)
        };
        // Of several that fit equally well, `max_by_key` gives the last, so the list is searched backwards.
        let candidates = (0..awaited.len()).rev();
        let candidates = candidates.filter_map(|at| Some((at, shared(&awaited[at].1)?)));
        let best = candidates.max_by_key(|&(_, count)| count);
        self.was_saved = best.is_some();
        if let Some((at, _)) = best {
            (self.saved_position, _) = awaited.remove(at);
        }
    }
}

/// The position of a pipeline in a save, and its names.
type SavedRoster = (usize, Vec<String>);

#[derive(Default)]
pub(crate) struct Rosters {
    /// In the order in which the pipelines were built.
    present: Vec<Roster>,
    /// The pipelines of the loaded game that have not been built here.
    awaited: Vec<SavedRoster>,
    runs_left: u32,
    /// Progress from this serial on has not been given to a pipeline yet.
    next_serial: u64,
    /// The names in all pipelines of the loaded game. A save of format 1 or 2 does not say.
    pub(super) saved_names: Option<HashSet<String>>,
}

impl Rosters {
    pub(super) fn present(&self) -> impl Iterator<Item = &Roster> {
        let present = self.present.iter();
        present.filter(|roster| roster.token.strong_count() > 0 && !roster.is_view)
    }

    /// How many pipelines the world has.
    pub fn count(&self) -> usize {
        self.present().count()
    }

    fn find(&mut self, handle: &RosterHandle) -> Option<&mut Roster> {
        self.present.iter_mut().find(|roster| roster.is_of(handle))
    }

    /// Lists a pipeline that has just been built.
    pub fn add(&mut self, names: Vec<Arc<str>>, retired: Vec<String>) -> RosterHandle {
        let handle = RosterHandle::default();
        let mut roster = Roster {
            token: Arc::downgrade(&handle.0),
            names,
            retired,
            is_initialised: false,
            is_view: false,
            was_saved: false,
            saved_position: 0,
            serials: Vec::new(),
        };
        roster.take_counterpart(&mut self.awaited);
        self.present
            .retain(|roster| roster.token.strong_count() > 0);
        self.present.push(roster);
        handle
    }

    /// Takes on a pipeline's present names. The progress that has been claimed since the last call, up to `next_serial`,
    /// is that pipeline's.
    pub fn update(&mut self, handle: &RosterHandle, names: Vec<Arc<str>>, next_serial: u64) {
        let first = std::mem::replace(&mut self.next_serial, next_serial);
        if let Some(roster) = self.find(handle) {
            roster.names = names;
            roster
                .serials
                .extend((first < next_serial).then_some(first..next_serial));
        }
    }

    /// Whether the pipelines have been built in another order than the loaded game built them.
    pub(super) fn are_reordered(&self) -> bool {
        let saved = self.present().filter(|roster| roster.was_saved);
        !saved.is_sorted_by_key(|roster| roster.saved_position)
    }

    /// The position that the pipeline of some progress had in the loaded game.
    pub(super) fn saved_position(&self, serial: u64) -> Option<usize> {
        let is_its = |roster: &&Roster| {
            roster
                .serials
                .iter()
                .any(|serials| serials.contains(&serial))
        };
        let roster = self
            .present()
            .filter(|roster| roster.was_saved)
            .find(is_its)?;
        Some(roster.saved_position)
    }

    pub fn set_view(&mut self, handle: &RosterHandle, is_view: bool) {
        if let Some(roster) = self.find(handle) {
            roster.is_view = is_view;
        }
    }

    pub fn set_initialised(&mut self, handle: &RosterHandle) {
        if let Some(roster) = self.find(handle) {
            roster.is_initialised = true;
        }
    }

    /// Whether the loaded game had initialised this pipeline, so that the world has the effects of that already.
    pub fn was_saved(&self, handle: &RosterHandle) -> bool {
        self.present()
            .any(|roster| roster.is_of(handle) && roster.was_saved)
    }

    /// Whether some pipeline of the loaded game has yet to be built or initialised here.
    #[cfg(feature = "serde")]
    pub fn is_catching_up(&self) -> bool {
        let is_behind = |roster: &Roster| roster.was_saved && !roster.is_initialised;
        self.is_awaiting() || self.present().any(is_behind)
    }

    #[inline]
    pub(super) fn is_awaiting(&self) -> bool {
        !self.awaited.is_empty()
    }

    pub(super) fn awaits(&self, name: &str) -> bool {
        self.awaited
            .iter()
            .flat_map(|(_, names)| names)
            .any(|saved| saved == name)
    }

    pub(super) fn is_retired(&self, name: &str) -> bool {
        let mut retired = self.present().flat_map(|roster| &roster.retired);
        retired.any(|retired| retired == name)
    }

    /// Counts a run, and says whether that has ended the wait for the saved pipelines.
    pub(super) fn count_run(&mut self) -> bool {
        self.runs_left = self.runs_left.saturating_sub(1);
        let gives_up = self.runs_left == 0 && self.is_awaiting();
        if gives_up {
            self.awaited.clear();
        }
        gives_up
    }

    /// The pipelines that have been initialised, here or in the loaded game.
    #[cfg(feature = "serde")]
    pub fn to_saved(&self) -> Vec<Vec<String>> {
        let initialised = self
            .present()
            .filter(|roster| roster.is_initialised || roster.was_saved);
        let names = |roster: &Roster| roster.names.iter().map(ToString::to_string).collect();
        let awaited = self.awaited.iter().map(|(_, names)| names.clone());
        initialised.map(names).chain(awaited).collect()
    }

    /// Takes on the pipelines of a loaded game, and recognises those that are built already.
    #[cfg(feature = "serde")]
    pub fn load(&mut self, saved: Option<&[Vec<String>]>) {
        self.awaited = saved
            .unwrap_or_default()
            .iter()
            .cloned()
            .enumerate()
            .collect();
        self.saved_names = saved.map(|saved| saved.iter().flatten().cloned().collect());
        self.runs_left = RUNS_TO_WAIT;
        self.present
            .retain(|roster| roster.token.strong_count() > 0);
        for roster in &mut self.present {
            roster.take_counterpart(&mut self.awaited);
        }
    }
}
