//! The record of one frame that the page has stepped through: the world after each turn.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::reading::{AddressReader, ValueReading};
use super::snapshots::{Purpose, SnapshotTicket, Snapshots, no_room};
use super::timeline::TimelineMoment;
use crate::error::{Error, ErrorKind};
use crate::inspector::reading::types::ValueAddress;
use crate::pipeline::{Pipeline, ProbePoint};
use crate::util::panics::lock;
use crate::world::World;

/// Reading snapshots stops after this long, and goes on at the next request.
const BUDGET: Duration = Duration::from_millis(4);
/// Each tab of the browser asks about one value. With more tabs than this, they would push each other out unfinished.
const MOST_FOLLOWED: usize = 32;

/// Who has had the world during a turn.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author {
    /// The system with this serial number.
    System(u64),
    StateChange,
    Flush,
    /// The game's own code, between its calls to the pipeline.
    Outside,
    /// The game, at any time after the last turn that was recorded.
    SincePause,
    Edit,
    /// The edits of one drag. They are one turn, in which the game may have written other values.
    Drag(ValueAddress),
}

/// A turn that has changed a value, and the fields that it has changed.
pub(super) type Written = (Author, Vec<Value>);

/// One value after each turn, as far as that has been read.
struct FollowedValue {
    reader: AddressReader,
    readings: Vec<ValueReading>,
    /// Snapshots are restored into this to be read. It is kept only while there are more to read.
    scratch: Option<World>,
}

struct Turns {
    snapshots: Snapshots,
    /// The first entry stands for the world before the frame.
    authors: Vec<Author>,
    /// The world after each turn, or why that could not be kept.
    worlds: Result<Vec<SnapshotTicket>, Error>,
    /// Those that have been read up to the latest turn are read from the game's own world from then on. That also works
    /// for transient values, and where there can be no snapshots.
    followed: Vec<FollowedValue>,
}

pub(super) struct FrameTrace {
    frame: u64,
    turns: Arc<Mutex<Turns>>,
    /// How many turns lead to each moment of the frame, by its number.
    ends: BTreeMap<u64, usize>,
}

impl FrameTrace {
    /// Begins the trace of the frame that `world` is about to run.
    pub fn new(
        frame: u64,
        watched: Option<AddressReader>,
        snapshots: Snapshots,
        world: &mut World,
    ) -> Self {
        let mut turns = Turns {
            snapshots,
            authors: Vec::new(),
            worlds: Ok(Vec::new()),
            followed: Vec::from_iter(watched.map(FollowedValue::new)),
        };
        turns.add(Author::Outside, world);
        Self {
            frame,
            turns: Arc::new(Mutex::new(turns)),
            ends: BTreeMap::new(),
        }
    }

    /// Has the pipeline add to this trace, until its probe is taken away.
    pub fn attach(&self, pipeline: &mut Pipeline) {
        let turns = Arc::clone(&self.turns);
        pipeline.probe = Some(Box::new(move |point, world| {
            let author = match point {
                ProbePoint::CallBegins => Author::Outside,
                ProbePoint::AfterSystem { has_run: false, .. } => return,
                ProbePoint::AfterSystem { serial, .. } => Author::System(serial),
                ProbePoint::AfterStateChange => Author::StateChange,
                ProbePoint::AfterFlush => Author::Flush,
            };
            lock(&turns).add(author, world);
        }));
    }

    /// Notes that the turns so far have led to this moment.
    pub fn end_at(&mut self, moment: TimelineMoment) {
        if moment.frame == self.frame {
            let len = lock(&self.turns).authors.len();
            self.ends.insert(moment.number(), len);
        }
    }

    /// Drops the turns after a moment, as the game goes on from there. False if the trace does not lead to it.
    pub fn go_on_from(&mut self, moment: TimelineMoment) -> bool {
        let Some(&len) = self.ends.get(&moment.number()) else {
            return false;
        };
        self.ends.split_off(&(moment.number() + 1));
        lock(&self.turns).truncate(len);
        true
    }

    /// Adds a turn at the moment to which the trace leads. One that goes on with a drag replaces the turn before.
    pub fn add(&mut self, author: Author, moment: TimelineMoment, world: &mut World) {
        let mut turns = lock(&self.turns);
        if matches!(author, Author::Drag(_)) && turns.authors.last() == Some(&author) {
            let len = turns.authors.len();
            turns.truncate(len - 1);
        }
        turns.add(author, world);
        drop(turns);
        self.end_at(moment);
    }

    pub fn leads_to(&self, moment: TimelineMoment) -> bool {
        self.ends.contains_key(&moment.number())
    }

    /// Each change of a value up to the moment that `world` shows. `None` if there is more to read, for the next call.
    /// `present` is the value as it is by now, if that is known.
    pub fn changes(
        &self,
        reader: AddressReader,
        moment: TimelineMoment,
        present: Option<&ValueReading>,
        world: &World,
    ) -> Result<Option<Vec<Written>>, Error> {
        let len = self.ends[&moment.number()];
        let mut turns = lock(&self.turns);
        let mut value = turns.take_followed(reader);
        let is_read = turns.read_snapshots(&mut value, len, world);
        let changes =
            is_read.map(|is_read| is_read.then(|| value.changes(&turns.authors[..len], present)));
        if !value.readings.is_empty() {
            // A scratch world may be as large as the game's, so there is only one.
            for other in &mut turns.followed {
                other.scratch = None;
            }
            turns.followed.insert(0, value);
            turns.followed.truncate(MOST_FOLLOWED);
        }
        changes
    }
}

impl FollowedValue {
    fn new(reader: AddressReader) -> Self {
        Self {
            reader,
            readings: Vec::new(),
            scratch: None,
        }
    }

    fn changes(&self, authors: &[Author], present: Option<&ValueReading>) -> Vec<Written> {
        let befores = &self.readings[..authors.len()];
        let afters = befores[1..].iter().chain(present);
        let writers = authors[1..].iter().chain([&Author::SincePause]);
        let mut changes = Vec::new();
        for ((before, after), &author) in befores.iter().zip(afters).zip(writers) {
            changes.extend(before.changes_to(after).map(|fields| (author, fields)));
        }
        changes
    }
}

impl Turns {
    fn add(&mut self, author: Author, world: &mut World) {
        for value in &mut self.followed {
            if value.readings.len() == self.authors.len() {
                value.readings.extend(value.reader.read(world));
            }
        }
        self.authors.push(author);
        if let Ok(worlds) = &mut self.worlds {
            match self.snapshots.take(Purpose::Trace, world) {
                Ok(snapshot) => worlds.push(snapshot),
                Err(error) => self.worlds = Err(error),
            }
        }
        self.give_up_if_incomplete();
    }

    /// The oldest snapshot is the first to make room for others, and the rest are of no use without it.
    fn give_up_if_incomplete(&mut self) {
        if let Ok([first, ..]) = self.worlds.as_deref()
            && !self.snapshots.holds(first)
        {
            self.worlds = Err(no_room());
        }
    }

    fn truncate(&mut self, len: usize) {
        self.authors.truncate(len);
        if let Ok(worlds) = &mut self.worlds {
            worlds.truncate(len);
        }
        for value in &mut self.followed {
            value.readings.truncate(len);
        }
    }

    fn take_followed(&mut self, reader: AddressReader) -> FollowedValue {
        let mut followed = self.followed.iter();
        match followed.position(|value| value.reader.address == reader.address) {
            Some(position) => self.followed.remove(position),
            None => FollowedValue::new(reader),
        }
    }

    /// Reads a value from the snapshots until it has `len` readings, and returns whether the time was enough.
    fn read_snapshots(
        &mut self,
        value: &mut FollowedValue,
        len: usize,
        world: &World,
    ) -> Result<bool, Error> {
        if value.readings.len() >= len {
            return Ok(true);
        }
        let address = value.reader.address;
        if address.id.is_transient() {
            let message = "it is transient, so no snapshot has it";
            return Err(Error::new(ErrorKind::Missing, message));
        }
        self.give_up_if_incomplete();
        let worlds = self.worlds.as_ref().map_err(Error::clone)?;
        let begun = Instant::now();
        let mut scratch = match value.scratch.take() {
            Some(scratch) => scratch,
            None => address.scratch_world(world)?,
        };
        for snapshot in &worlds[value.readings.len()..len] {
            self.snapshots.restore(snapshot, &mut scratch)?;
            value.readings.push(value.reader.read(&scratch)?);
            if begun.elapsed() > BUDGET && value.readings.len() < len {
                value.scratch = Some(scratch);
                return Ok(false);
            }
        }
        Ok(true)
    }
}
