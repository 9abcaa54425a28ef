//! One number over the kept moments.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::timeline::{MOST_MOMENTS, Timeline, TimelineMoment};
use crate::error::Error;
use crate::inspector::guarded::guarded;
use crate::inspector::reading::parts::part_at;
use crate::inspector::reading::types::ValueAddress;
use crate::inspector::reading::values;
use crate::world::World;

/// Reading old moments stops after this long, and goes on at the next request.
const BUDGET: Duration = Duration::from_millis(4);

pub(crate) struct Plot {
    address: ValueAddress,
    path: Vec<String>,
    /// The plotted value, by the number of its moment. It is `None` where the value was missing or not a number.
    samples: BTreeMap<u64, Option<f64>>,
    /// Old moments are restored into this to be read, so that the game's own world is left alone. It is kept
    /// only while there are more to read.
    scratch: Option<World>,
}

impl Plot {
    pub fn new(address: ValueAddress, path: Vec<String>) -> Self {
        Self {
            address,
            path,
            samples: BTreeMap::new(),
            scratch: None,
        }
    }

    /// Whether this plots that number. It does not once the type has been defined again, as old moments may then read
    /// differently.
    pub fn is_of(&self, address: ValueAddress, path: &[String]) -> bool {
        let definition = |address: ValueAddress| address.id.definition().map(std::ptr::from_ref);
        self.address == address
            && self.path == path
            && definition(self.address) == definition(address)
    }

    /// A scratch world may be as large as the game's, so only one plot at a time keeps its own.
    pub fn free_scratch(&mut self) {
        self.scratch = None;
    }

    fn read(&self, world: &World) -> Option<f64> {
        let tree = guarded(|| Ok(values::tree(self.address.value(world)?))).ok()??;
        // The text of an `f32` lacks the digits that widening has added.
        part_at(&tree, &self.path)?.to_string().parse().ok()
    }

    /// Called when the moments from this number on have been replaced by the world as it is now. That is plotted even
    /// if there is no time for a snapshot of it.
    pub fn follow(&mut self, rewritten_from: u64, timeline: &Timeline, world: &World) {
        self.samples.split_off(&rewritten_from);
        if timeline.later_moments() == 0 {
            self.samples.insert(timeline.now.number(), self.read(world));
        }
        // The sample of a moment that is still kept stays, however old, as it would only be read again.
        let is_old = |number: u64| {
            let frame = TimelineMoment::from_number(number).frame;
            frame + MOST_MOMENTS as u64 <= timeline.now.frame
        };
        self.samples
            .retain(|&number, _| !is_old(number) || timeline.keeps(number));
    }

    pub fn view(&mut self, timeline: &Timeline, world: &World) -> Result<Value, Error> {
        // No snapshot has a transient value, so its plot begins when it is asked for.
        if !self.address.id.is_transient() {
            self.read_old_moments(timeline, world)?;
        }
        let points: Value = self
            .samples
            .iter()
            .map(|(&number, sample)| json!([TimelineMoment::from_number(number).frame, sample]))
            .collect();
        Ok(json!({ "points": points, "searching": self.scratch.is_some() }))
    }

    /// Reads the kept moments that have no sample, newest first, until the time is up.
    fn read_old_moments(&mut self, timeline: &Timeline, world: &World) -> Result<(), Error> {
        let begun = Instant::now();
        let mut scratch = self.scratch.take();
        for number in timeline.numbers().rev() {
            if self.samples.contains_key(&number) {
                continue;
            }
            if begun.elapsed() > BUDGET {
                self.scratch = scratch;
                break;
            }
            let scratch = match &mut scratch {
                Some(scratch) => scratch,
                None => scratch.insert(self.address.scratch_world(world)?),
            };
            // A moment whose values do not fit a later definition cannot be restored, and leaves a gap.
            let is_restored = timeline.restore(number, scratch).is_ok();
            let sample = is_restored.then(|| self.read(scratch)).flatten();
            self.samples.insert(number, sample);
        }
        Ok(())
    }
}
