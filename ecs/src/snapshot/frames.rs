//! The copies of a world that a snapshot or a history holds.

use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::relation::{self, LinkArchive};
use crate::resource::{Events, Resources};
use crate::storage::StoreArchive;
use crate::util::archive::{Recording, frame_mut};
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;
use crate::util::version::Version;
use crate::world::World;

/// What each frame has a copy of its own of.
#[derive(Default)]
struct Unshared {
    /// It has been recorded, and no user code panicked meanwhile.
    is_whole: bool,
    resources: Resources,
    events: Events,
}

/// Its frames are positions, counted from zero.
#[derive(Default)]
pub(super) struct FrameStore {
    store: StoreArchive,
    links: LinkArchive,
    unshared: Vec<Unshared>,
}

impl FrameStore {
    pub fn entities(&self, frame: usize) -> usize {
        self.store.len(frame)
    }

    /// Overwrites `frame`, which then shares what it can with `base`. On an error, nothing changes.
    pub fn record(&mut self, frame: usize, base: usize, world: &mut World) -> Result<(), Error> {
        world.before_capture()?;
        relation::trim_stores(world);
        let unread = world.events.queues().filter(|queue| queue.len() > 0);
        let types = (world.store.components_in_use())
            .chain(world.resources.unordered_ids())
            .chain(world.store.internals.unordered_ids())
            .chain(unread.map(|queue| queue.id()));
        let remedy = "have snapshots leave a component out with `#[component(transient)]`; \
                      `copy_with` is only for copies between entities";
        ComponentId::refuse_copying(
            types.filter(|id| !id.is_transient() && !id.has_clone()),
            remedy,
        )?;

        let (recording, mut panics) = (
            Recording {
                frame,
                base,
                now: Version::fresh(),
            },
            DeferredPanic::default(),
        );
        let own = frame_mut(&mut self.unshared, frame);
        own.is_whole = false;
        world.store.record(&mut self.store, recording, &mut panics);
        own.resources.copy_from(&world.resources, &mut panics);
        self.links.record(world, recording, &mut panics);
        own.events.copy_from(&world.events, &mut panics);
        panics.resume();
        own.is_whole = true;
        Ok(())
    }

    pub fn restore(&self, frame: usize, world: &mut World) -> Result<(), Error> {
        let Some(own) = self.unshared.get(frame).filter(|own| own.is_whole) else {
            let message = "this snapshot was never taken, or user code panicked while it was; fill it with `snapshot_into`";
            return Err(Error::new(ErrorKind::WrongState, message));
        };
        world.before_replacing()?;
        (self.store.components(frame))
            .chain(own.resources.unordered_ids())
            .chain(self.links.relations(frame))
            .chain(own.events.queues().map(|queue| queue.id()))
            .try_for_each(|id| world.register_id(id))?;

        let mut panics = DeferredPanic::default();
        world.store.restore(&self.store, frame, &mut panics);
        world.resources.copy_from(&own.resources, &mut panics);
        self.links.restore(frame, world, &mut panics);
        world.events.copy_from(&own.events, &mut panics);
        if panics.happened() {
            relation::drop_stray_tags(world, &mut panics);
        }
        world.reset_observers(&mut panics);
        panics.resume();
        Ok(())
    }
}

impl Buffers for FrameStore {
    fn bytes(&self) -> usize {
        let own = |own: &Unshared| {
            let resources = own
                .resources
                .unordered_ids()
                .map(|id| id.info().layout.size());
            let events = own
                .events
                .queues()
                .map(|queue| size_of_val(queue) + queue.bytes());
            own.resources.table_bytes()
                + own.events.table_bytes()
                + resources.chain(events).sum::<usize>()
        };
        let unshared = self.unshared.bytes() + self.unshared.iter().map(own).sum::<usize>();
        self.store.bytes() + self.links.bytes() + unshared
    }
}
