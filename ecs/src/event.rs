//! Typed queues for messages that are not entities.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use crate::aspect::{LoopOutput, LoopSink};
use crate::component::{Component, ComponentId};
use crate::error::{Error, or_panic};
use crate::progress::{EventCursor, keys};
use crate::resource::EventQueue;
use crate::system::{
    Context, EVENTS, FrameNews, ParamHook, ProgressKey, ReadToken, SafeParam, Setup, Unavailable,
    WriteToken, safe_params,
};
use crate::world::{Commands, LoopCommands, World};

/// The events of type `E` that were sent since this system last ran, oldest first. It derefs to a
/// slice.
///
/// An event is any component type. It is kept until every reader has had it, so each reader sees it
/// once, however seldom it runs. If more than 1,048,576 of one type are unread, the run fails.
///
/// A reader [misses](Self::missed) events only if the game asks for that. With [`World::set_event_capacity`], the
/// oldest go when the queue is full. With `#[component(event_lifetime = N)]` on its type, an event expires once `N`
/// whole frames have begun and ended since it was sent. A frame is a `run` of the reader's own pipeline, unless the
/// reader has a fixed step that takes no step in it.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Score(u32);
/// #[derive(Component)]
/// struct Goal { points: u32 }
///
/// fn play(mut goals: EventWriter<Goal>) {
///     goals.send(Goal { points: 2 });
/// }
///
/// fn tally(goals: EventReader<Goal>, mut score: ResMut<Score>) {
///     score.0 += goals.iter().map(|goal| goal.points).sum::<u32>();
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Score(0));
/// let builder = Pipeline::builder().add_system(play).add_system(tally.every(10));
/// let mut pipeline = builder.build_and_init(&mut world)?;
/// (0..30).try_for_each(|_| pipeline.run(&mut world))?;
/// assert_eq!(world.resource::<Score>().unwrap().0, 60);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "MessageReader", alias = "Event")]
#[derive(Debug)]
pub struct EventReader<'w, E> {
    events: &'w [E],
    missed: u64,
}

impl<E> EventReader<'_, E> {
    /// How many events were pushed out of the full queue, or expired, before this reader came to them.
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

impl<E> Deref for EventReader<'_, E> {
    type Target = [E];

    fn deref(&self) -> &[E] {
        self.events
    }
}

impl<'w, E> IntoIterator for EventReader<'w, E> {
    type Item = &'w E;
    type IntoIter = std::slice::Iter<'w, E>;

    fn into_iter(self) -> Self::IntoIter {
        self.events.iter()
    }
}

impl<'w, E> IntoIterator for &EventReader<'w, E> {
    type Item = &'w E;
    type IntoIter = std::slice::Iter<'w, E>;

    fn into_iter(self) -> Self::IntoIter {
        self.events.iter()
    }
}

/// Sends events of type `E`. See [`EventReader`].
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Hit(u32);
/// # let mut world = World::new();
/// fn fight(mut hits: EventWriter<Hit>) {
///     hits.send(Hit(2));
/// }
///
/// world.run_once(fight)?;
/// assert_eq!(world.events::<Hit>()[0].0, 2);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "MessageWriter")]
pub struct EventWriter<'w, E>(&'w mut EventQueue, PhantomData<fn(E) -> E>);

impl<E: Component> EventWriter<'_, E> {
    /// Queues an event for every reader.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.send(event);
    }
}

impl<E> fmt::Debug for EventWriter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EventWriter").field(&self.0.id()).finish()
    }
}

/// Stands for an [`EventWriter`] in the closure of [`par_for_each_with`](crate::Aspect::par_for_each_with).
pub struct LoopEvents<'a, E> {
    /// The loop's output, while the loop is on one thread. Without it, events go to the buffer.
    output: Option<EventWriter<'a, E>>,
    buffer: Vec<E>,
}

impl<E: Component> LoopEvents<'_, E> {
    /// As [`EventWriter::send`].
    #[inline]
    pub fn send(&mut self, event: E) {
        match &mut self.output {
            Some(writer) => writer.send(event),
            None => self.buffer.push(event),
        }
    }
}

impl<E> fmt::Debug for LoopEvents<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoopEvents").finish_non_exhaustive()
    }
}

impl<'a, E: Component> LoopOutput for &'a mut EventWriter<'_, E> {
    type Sink = LoopEvents<'a, E>;

    #[inline]
    fn into_sink(self) -> LoopEvents<'a, E> {
        LoopEvents {
            output: Some(EventWriter(self.0, PhantomData)),
            buffer: Vec::new(),
        }
    }
}

impl<E: Component> LoopSink for LoopEvents<'_, E> {
    type Buffer = Vec<E>;

    fn buffering() -> Self {
        Self {
            output: None,
            buffer: Vec::new(),
        }
    }

    fn into_buffer(self) -> Vec<E> {
        self.buffer
    }

    fn append(&mut self, buffer: Vec<E>) {
        for event in buffer {
            self.send(event);
        }
    }
}

impl World {
    /// Queues an event for every [`EventReader`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Hit(u32);
    /// # let mut world = World::new();
    /// world.send(Hit(2));
    /// assert_eq!(world.events::<Hit>().len(), 1);
    /// ```
    ///
    /// # Panics
    /// If another type in this world has the `#[meta(id)]` of `E`.
    #[doc(alias = "send_event", alias = "write_message")]
    #[track_caller]
    pub fn send<E: Component>(&mut self, event: E) {
        let queue = or_panic(self.event_queue(ComponentId::of::<E>()));
        queue.send(event);
        if let Some(error) = queue.take_overflow() {
            self.fail_later(error);
        }
    }

    /// The events of a type that some reader has yet to get, oldest first. With no reader, as in a
    /// test of the system that sends them, those are the events of the last eight frames. Looking at them uses none up.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Debug, PartialEq)]
    /// struct Hit(u32);
    ///
    /// let mut world = World::new();
    /// world.run_once(|mut hits: EventWriter<Hit>| hits.send(Hit(3)))?;
    /// assert_eq!(world.events::<Hit>(), [Hit(3)]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn events<E: Component>(&self) -> &[E] {
        let queue = self.events.value(ComponentId::of::<E>());
        queue.map_or(&[], |queue| queue.slice(queue.positions()))
    }

    /// Has a type's queue keep its latest `capacity` unread events, whether or not any system reads them.
    ///
    /// # Panics
    /// As [`send`](Self::send).
    #[track_caller]
    pub fn set_event_capacity<E: Component>(&mut self, capacity: usize) {
        or_panic(self.event_queue(ComponentId::of::<E>())).choose_capacity(Some(capacity));
    }

    /// The queue for a type, which is registered and added if the world has none.
    fn event_queue(&mut self, id: ComponentId) -> Result<&mut EventQueue, Error> {
        self.register_id(id)?;
        Ok(self.events.get_or_add(id))
    }
}

impl Commands<'_> {
    /// Queues [`World::send`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Hit(u32);
    /// # let mut world = World::new();
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.send(Hit(2));
    /// })?;
    /// assert_eq!(world.events::<Hit>().len(), 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn send<E: Component>(&mut self, event: E) {
        self.push(|world, _| world.send(event));
    }
}

impl LoopCommands<'_> {
    /// As [`Commands::send`].
    pub fn send<E: Component>(&mut self, event: E) {
        self.queue(|commands| commands.send(event));
    }
}

/// Works out what an [`EventReader`] gets before its system runs, and moves its cursor on afterwards.
struct EventReaderHook {
    id: ComponentId,
    cursor: ProgressKey<EventCursor>,
    /// The positions of the events for the present call, including any that are no longer in the queue.
    unread: Range<u64>,
    /// How many of those are no longer in the queue, or have expired.
    missed: u64,
    /// The present frame has been counted towards the lifetime of the unread events.
    has_counted_frame: bool,
    is_view: bool,
}

impl EventReaderHook {
    /// As [`before`](ParamHook::before), for a view. To the game, the queue must look as if it had no such reader.
    fn before_view(&mut self, world: &mut World) -> Result<(), Error> {
        let held = world.event_queue(self.id)?.positions();
        let cursor = self.cursor.get(world);
        if !cursor.has_begun {
            cursor.begin_at(held.start);
        }
        let next = cursor.next;
        let first_unexpired = cursor.first_unexpired();
        let queue = world.events.get_or_add(self.id);
        queue.slowest_view = queue.slowest_view.min(next);
        self.unread = next..held.end;
        let first = queue.first_for_views().max(first_unexpired);
        self.missed = first.saturating_sub(next);
        Ok(())
    }
}

impl ParamHook for EventReaderHook {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        if self.is_view {
            return self.before_view(world);
        }
        let cursor = self.cursor.get(world);
        let next = cursor.next;
        let first_unexpired = cursor.first_unexpired();
        let queue = world.event_queue(self.id)?;
        queue.has_reader = true;
        let held = queue.positions();
        self.unread = next.max(queue.read_by_all)..held.end;
        self.missed = held
            .start
            .max(first_unexpired)
            .saturating_sub(self.unread.start);
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        self.cursor.get(world).next = self.unread.end;
        if self.is_view {
            world.events_were_read |= !self.unread.is_empty();
            return;
        }
        let queue = world.events.get_or_add(self.id);
        if queue.read_by_all < self.unread.end {
            queue.was_read = true;
            world.events_were_read = true;
        }
    }

    fn undo(&mut self, world: &mut World) {
        self.cursor.get(world).next = self.unread.start;
    }

    fn counts_frames(&self) -> bool {
        self.id.info().vtable.event_lifetime.is_some()
    }

    fn count_frame(&mut self, news: FrameNews, world: &mut World) {
        let Some(queue) = world.events.value(self.id) else {
            return;
        };
        let Some(lifetime) = queue.lifetime() else {
            return;
        };
        let end = queue.positions().end;
        let cursor = self.cursor.get(world);
        let was_counted = std::mem::take(&mut self.has_counted_frame);
        match news {
            FrameNews::Begins if cursor.next >= end => cursor.frame_starts.clear(),
            FrameNews::Begins => {
                // One more start is kept than is needed, in case this frame turns out not to count.
                let surplus = cursor.frame_starts.len().saturating_sub(lifetime + 1);
                cursor.frame_starts.drain(..surplus);
                cursor.frame_starts.push_back(end);
                self.has_counted_frame = true;
            }
            FrameNews::HasNoStep if was_counted => _ = cursor.frame_starts.pop_back(),
            FrameNews::HasNoStep => {}
        }
    }
}

/// Makes sure that there is a queue for an [`EventWriter`], and fails its system if that has overflowed.
struct EventWriterHook {
    id: ComponentId,
    system: String,
}

impl ParamHook for EventWriterHook {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        world.event_queue(self.id).map(drop)
    }

    fn after(&mut self, world: &mut World) {
        let queue = world.events.value_mut(self.id);
        if let Some(error) = queue.and_then(EventQueue::take_overflow) {
            world.fail_later(error.in_system(&self.system));
        }
    }
}

impl<E: Component> SafeParam for EventReader<'_, E> {
    type Param<'w> = EventReader<'w, E>;
    /// The token for the queue, and the position of the [`EventReaderHook`] among the system's hooks.
    type State = (ReadToken<EventQueue, EVENTS>, usize);

    fn init(setup: &mut Setup<'_>) -> Self::State {
        let id = ComponentId::of::<E>();
        let owner = setup.owner(keys::events(setup.system, id));
        let hook = EventReaderHook {
            id,
            cursor: ProgressKey::new(owner, EventCursor::new(id)),
            unread: 0..0,
            missed: 0,
            has_counted_frame: false,
            is_view: setup.is_view,
        };
        let token = ReadToken::events(setup, id);
        (token, setup.add_hook(hook))
    }

    #[inline]
    fn get<'w>(
        (token, hook): &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let EventReaderHook { unread, missed, .. } = context.param_hook(*hook)?;
        let queue = token.read(context).ok_or(Unavailable::Skip)?;
        Ok(EventReader {
            events: queue.slice(unread.start + missed..unread.end),
            missed: *missed,
        })
    }
}

impl<E: Component> SafeParam for EventWriter<'_, E> {
    type Param<'w> = EventWriter<'w, E>;
    type State = WriteToken<EventQueue, EVENTS>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        let id = ComponentId::of::<E>();
        let system = setup.system.to_owned();
        setup.add_hook(EventWriterHook { id, system });
        WriteToken::events(setup, id)
    }

    #[inline]
    fn get<'w>(
        token: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let queue = token.write(context).ok_or(Unavailable::Skip)?;
        Ok(EventWriter(queue, PhantomData))
    }
}

safe_params! {
    #[diagnostic::do_not_recommend] [E: Component] EventReader<'_, E>;
    #[diagnostic::do_not_recommend] [E: Component] EventWriter<'_, E>;
}
