//! Typed queues for messages that are not entities.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use crate::component::{Component, ComponentId};
use crate::error::{Error, or_panic};
use crate::progress::{EventCursor, keys};
use crate::resource::EventQueue;
use crate::system::{
    Context, EVENTS, ParamHook, ProgressKey, ReadToken, SafeParam, Setup, Unavailable, WriteToken,
    safe_params,
};
use crate::world::{Commands, World};

/// The events of type `E` that were sent since this system last ran, oldest first. It derefs to a
/// slice.
///
/// An event is any component type. It is kept until every reader has had it, so each reader sees it
/// once, however seldom it runs. A queue holds at most 1,048,576 events, unless
/// [`World::set_event_capacity`] says otherwise; past that the oldest go, and are
/// [`missed`](Self::missed).
///
/// With `#[component(event_lifetime = N)]` on its type, an event is also dropped once `N` whole
/// frames have begun and ended since it was sent. A frame is a call of `Pipeline::run`.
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
        or_panic(self.event_queue(ComponentId::of::<E>())).send(event);
    }

    /// The events of a type that some reader has yet to get, oldest first. With no reader, as in a
    /// test of the system that sends them, those are all. Looking at them uses none up.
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

    /// Sets how many unread events of a type are kept.
    ///
    /// # Panics
    /// As [`send`](Self::send).
    #[track_caller]
    pub fn set_event_capacity<E: Component>(&mut self, capacity: usize) {
        or_panic(self.event_queue(ComponentId::of::<E>())).capacity = capacity;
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

/// Works out what an [`EventReader`] gets before its system runs, and moves its cursor on afterwards.
struct EventReaderHook {
    id: ComponentId,
    cursor: ProgressKey<EventCursor>,
    /// The positions of the events for the present call, including any that are no longer in the queue.
    unread: Range<u64>,
    /// How many of those are no longer in the queue.
    missed: u64,
}

impl EventReaderHook {
    /// The position of the next event that the reader is to get.
    fn position<'w>(&'w mut self, world: &'w mut World) -> &'w mut u64 {
        let EventCursor(_, position) = self.cursor.get(world);
        position
    }
}

impl ParamHook for EventReaderHook {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        let position = *self.position(world);
        let queue = world.event_queue(self.id)?;
        let held = queue.positions();
        self.unread = position.max(queue.read_by_all)..held.end;
        self.missed = held.start.saturating_sub(self.unread.start);
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        *self.position(world) = self.unread.end;
        let queue = world.events.get_or_add(self.id);
        if queue.read_by_all < self.unread.end {
            queue.was_read = true;
            world.events_were_read = true;
        }
        // Events that have a lifetime are meant to expire, so missing those is not worth a warning.
        if self.missed > 0 && self.id.info().vtable.event_lifetime.is_none() {
            log::warn!(
                target: "ecs::events",
                "a reader missed {} `{}` events; run it more often, or call `set_event_capacity`",
                self.missed, self.id
            );
        }
    }

    fn undo(&mut self, world: &mut World) {
        *self.position(world) = self.unread.start;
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
            cursor: ProgressKey::new(owner, EventCursor(id, 0)),
            unread: 0..0,
            missed: 0,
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
            events: queue.slice(unread.clone()),
            missed: *missed,
        })
    }
}

impl<E: Component> SafeParam for EventWriter<'_, E> {
    type Param<'w> = EventWriter<'w, E>;
    type State = WriteToken<EventQueue, EVENTS>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        // The system cannot add the queue itself, so make sure that the world has one.
        setup.before_each_call(|world| {
            world.event_queue(ComponentId::of::<E>())?;
            Ok(())
        });
        WriteToken::events(setup, ComponentId::of::<E>())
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
