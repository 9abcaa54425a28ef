//! The copies of a world that a snapshot or a history holds.

use crate::component::ComponentId;
use crate::error::{Error, ErrorKind, or_panic};
use crate::linkage::Linkage;
use crate::relation::{self, LinkArchive};
use crate::resource::{Events, Resources};
use crate::storage::{Boxed, ConvertedFrame, DroppedValues, StoreArchive};
use crate::util::archive::{Recording, frame_mut};
use crate::util::buffers::{Buffers, bytes_of_each};
use crate::util::moment::Moment;
use crate::util::panics::DeferredPanic;
use crate::util::version::Version;
use crate::world::{TransientWork, World, WorldId, WorldRules};

/// The part of a frame that is copied whole, and not shared with other frames.
#[derive(Default)]
struct UnsharedFrame {
    /// Whether the frame has been recorded, and no user code panicked meanwhile.
    is_whole: bool,
    /// The world of which the frame was taken, and when.
    origin: Option<(WorldId, Moment)>,
    rules: WorldRules,
    game_version: Option<u32>,
    resources: Resources,
    events: Events,
}

impl Buffers for UnsharedFrame {
    fn bytes(&self) -> usize {
        let tables = self.resources.table_bytes() + self.events.table_bytes();
        let resources: usize = self
            .resources
            .unordered_ids()
            .map(|id| id.info().layout.size())
            .sum();
        let events: usize = self
            .events
            .queues()
            .map(|queue| size_of_val(queue) + queue.bytes())
            .sum();
        tables + resources + events
    }
}

/// The values of a frame whose types a world has in other versions, converted to those.
struct ConvertedValues {
    pools: Vec<ConvertedFrame>,
    resources: Vec<Boxed>,
}

/// Any number of copies of a world. Each is called a frame, and is known by its position, counted from zero.
#[derive(Default)]
pub(super) struct FrameStore {
    store: StoreArchive,
    links: LinkArchive,
    unshared: Vec<UnsharedFrame>,
    /// The copy of the library whose ids and page versions the frames hold.
    linkage: Linkage,
}

impl FrameStore {
    /// How many entities are alive in a frame.
    pub fn entities(&self, frame: usize) -> usize {
        self.store.len(frame)
    }

    /// Overwrites `frame`, which then shares what it can with `base`. On an error, nothing changes.
    pub fn record(&mut self, frame: usize, base: usize, world: &mut World) -> Result<(), Error> {
        self.linkage.check_current()?;
        world.before_capture()?;
        relation::trim_stores(world);
        check_cloneable(world)?;

        let recording = Recording {
            frame,
            base,
            now: Version::fresh(),
        };
        let mut panics = DeferredPanic::default();
        let own = frame_mut(&mut self.unshared, frame);
        own.is_whole = false;
        own.origin = Some((world.id(), world.store.end_moment()));
        own.rules = world.rules();
        own.game_version = world.game_version;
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
            let message = "this snapshot was never taken, or user code panicked while it was; \
                           fill it with `snapshot_into`";
            return Err(Error::new(ErrorKind::WrongState, message));
        };
        self.linkage.check_current()?;
        world.before_replacing()?;
        let types = self
            .store
            .components(frame)
            .chain(own.resources.unordered_ids())
            .chain(self.links.relations(frame))
            .chain(own.events.queues().map(|queue| queue.id()));
        for id in types {
            world.register_id(id)?;
        }

        let converted = self.convert(frame, world)?;

        let mut panics = DeferredPanic::default();
        let work = TransientWork {
            dropped: self.replace_content(frame, converted, world, &mut panics),
            given: Vec::new(),
            removed: self.store.removed_transients(frame),
            redo: &mut |world, panics| {
                // A hook's command may have defined a type again.
                let converted = panics.catch_value(|| or_panic(self.convert(frame, world)));
                converted.map_or_else(Vec::new, |converted| {
                    self.replace_content(frame, converted, world, panics)
                })
            },
        };
        world.settle_transients(work, &mut panics);
        panics.resume();
        Ok(())
    }

    /// Converts the values whose types have been defined again since the frame was taken.
    fn convert(&self, frame: usize, world: &World) -> Result<ConvertedValues, Error> {
        let convert = || {
            let saved = &self.unshared[frame].resources;
            let mut resources = Vec::new();
            for (id, value) in saved.iter() {
                let present = world.store.version_of(id);
                if !present.is_same_version(id) {
                    resources.push((present, Boxed::converted(id, value, present)));
                }
            }
            // Which error comes first must not depend on the order of defining.
            resources.sort_by_key(|&(id, _)| id);
            let resources = resources.into_iter().map(|(_, converted)| converted);
            Ok(ConvertedValues {
                resources: resources.collect::<Result<_, _>>()?,
                pools: self.store.convert(frame, &world.store)?,
            })
        };
        convert().map_err(|error: Error| error.while_doing("cannot restore the snapshot"))
    }

    /// Makes the world equal to a frame, without calling any hook.
    fn replace_content(
        &self,
        frame: usize,
        converted: ConvertedValues,
        world: &mut World,
        panics: &mut DeferredPanic,
    ) -> DroppedValues {
        let own = &self.unshared[frame];
        let origin = own.origin.filter(|&(id, _)| id == world.id());
        world.prepare_views(origin.map_or(Moment::UNKNOWN, |(_, moment)| moment));
        let dropped = world
            .store
            .restore(&self.store, frame, &converted.pools, panics);
        world.resources.copy_from(&own.resources, panics);
        for resource in converted.resources {
            world.resources.put(resource);
        }
        self.links.restore(frame, world, panics);
        relation::cut_dropped_links(world, &dropped, panics);
        world.events.copy_from(&own.events, panics);
        world.set_rules(own.rules);
        // A game may first name its version when it saves, and that holds for the frames before too.
        world.game_version = own.game_version.or(world.game_version);
        if panics.happened() {
            relation::drop_stray_tags(world, panics);
        }
        world.reset_observers(panics);
        world.update_views();
        world.gather_for_waiting_systems();
        dropped
    }
}

impl Buffers for FrameStore {
    fn bytes(&self) -> usize {
        let unshared = self.unshared.bytes() + bytes_of_each(&self.unshared);
        self.store.bytes() + self.links.bytes() + unshared
    }
}

/// Fails if the world has values that a snapshot can neither clone nor leave out.
fn check_cloneable(world: &World) -> Result<(), Error> {
    let unread = world.events.queues().filter(|queue| queue.len() > 0);
    let refused = world
        .store
        .components_in_use()
        .chain(world.resources.unordered_ids())
        .chain(world.store.internals.unordered_ids())
        .chain(unread.map(|queue| queue.id()))
        .filter(|id| !id.is_transient() && !id.has_clone());
    let remedy = "have snapshots leave a component out with `#[component(transient)]`; \
                  `copy_with` is only for copies between entities";
    ComponentId::refuse_copying(refused, remedy)
}
