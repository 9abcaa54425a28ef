//! One number over the kept moments.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::fields::Field;
use super::timeline::{Timeline, TimelineMoment};
use super::types::ValueAddress;
use super::values;
use crate::error::Error;
use crate::world::World;

/// Reading old moments stops after this long, and goes on at the next request.
const BUDGET: Duration = Duration::from_millis(4);

pub(super) struct Plot {
    pub place: ValueAddress,
    pub path: Vec<String>,
    /// By the number of the moment. `None` where there was no such number.
    samples: BTreeMap<u64, Option<f64>>,
    /// Old moments are restored into this to be read, so that the game's own world is left alone.
    scratch: Option<World>,
}

impl Plot {
    pub fn new(place: ValueAddress, path: Vec<String>) -> Self {
        Self {
            place,
            path,
            samples: BTreeMap::new(),
            scratch: None,
        }
    }

    fn read(&self, world: &World) -> Option<f64> {
        let shown = values::show(self.place.id, self.place.value(world).ok()?)
            .filter(|shown| shown.is_editable)?;
        Field::parse(&shown.text).at(&self.path)?.text.parse().ok()
    }

    /// Called when the moments from this number on have been replaced by the world as it is now.
    pub fn follow(&mut self, rewritten_from: u64, timeline: &Timeline, world: &World) {
        self.samples.split_off(&rewritten_from);
        if timeline.history.frames().next_back() == Some(timeline.now.number()) {
            self.samples.insert(timeline.now.number(), self.read(world));
        }
    }

    pub fn bytes(&self) -> usize {
        self.scratch
            .as_ref()
            .map_or(0, |world| world.memory().total())
    }

    pub fn view(&mut self, timeline: &Timeline, world: &World) -> Result<Value, Error> {
        let (begun, history) = (Instant::now(), &timeline.history);
        self.samples = self
            .samples
            .split_off(&history.frames().next().unwrap_or(u64::MAX));
        // No snapshot has a transient value, so its plot begins when it is asked for.
        let is_unread =
            |number: &u64| !self.place.id.is_transient() && !self.samples.contains_key(number);
        let (unread, mut scratch) = (
            Vec::from_iter(history.frames().rev().filter(is_unread)),
            self.scratch.take(),
        );
        for number in unread {
            if begun.elapsed() > BUDGET {
                self.scratch = scratch;
                break;
            }
            let scratch = scratch.get_or_insert_with(|| world.staging());
            history.restore(number, scratch)?;
            self.samples.insert(number, self.read(scratch));
        }
        let points = self
            .samples
            .iter()
            .map(|(&number, sample)| json!([TimelineMoment::of(number).frame, sample]));
        Ok(json!({ "points": points.collect::<Value>(), "searching": self.scratch.is_some() }))
    }
}
