//! Asking whether a tracked resource has changed.

use std::marker::PhantomData;

use super::{SafeParam, safe_params};
use crate::aspect::Usage;
use crate::component::access::Tracks;
use crate::component::{Component, ComponentId};
use crate::error::Error;
use crate::progress::{UnseenResourceChange, keys};
use crate::system::{AccessTarget, Context, ParamHook, ProgressKey, Setup, Unavailable};
use crate::world::World;

/// A condition that holds if the world's `T` was inserted or written to since the system last ran.
///
/// `T` needs `#[component(track)]`. As with [`Changed`](crate::Changed), it is new on the first
/// run, and the system's own writes don't count.
///
/// ```
/// use ecs::prelude::*;
/// use ecs::resource_changed;
///
/// #[derive(Component)]
/// #[component(track)]
/// struct Score(u32);
///
/// fn show(score: Res<Score>, mut shown: Lent<Vec<u32>>) {
///     shown.push(score.0);
/// }
///
/// let mut world = World::new();
/// let mut shown = Vec::<u32>::new();
/// let mut pipeline = Pipeline::builder()
///     .init_resource(Score(0))
///     .add_system(show.run_if(resource_changed::<Score>))
///     .build_and_init(&mut world)?;
/// for frame in 0..4 {
///     if frame == 2 {
///         world.resource_mut::<Score>().unwrap().0 += 5;
///     }
///     pipeline.lend(&mut shown).run(&mut world)?;
/// }
/// assert_eq!(shown, [0, 5]);
/// # Ok::<(), ecs::Error>(())
/// ```
pub fn resource_changed<T: Component<Access: Tracks>>(changed: ResourceChanged<T>) -> bool {
    changed.get()
}

/// What [`resource_changed`] says, as a parameter. It borrows no value, so it sits beside a
/// [`ResMut`](crate::ResMut) of the same type.
#[derive(Debug)]
pub struct ResourceChanged<T>(bool, PhantomData<fn() -> T>);

impl<T> ResourceChanged<T> {
    /// Whether the world has a `T` that has changed since the system last ran.
    pub fn get(&self) -> bool {
        self.0
    }
}

/// The parameter hook that finds out, before each call, whether the resource has changed.
struct ResourceChangeReader {
    id: ComponentId,
    unseen: ProgressKey<UnseenResourceChange>,
    has_changed: bool,
}

impl ParamHook for ResourceChangeReader {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        world.register_id(self.id)?;
        world.store.deliver_resource_change(self.id);
        let is_unseen = self.unseen.get(world).1;
        self.has_changed = is_unseen && world.resources.value(self.id).is_some();
        Ok(())
    }

    fn after(&mut self, world: &mut World) {
        // The system's own writes are delivered and then cleared, so that it is not told of them.
        world.store.deliver_resource_change(self.id);
        self.unseen.get(world).1 = false;
    }

    fn undo(&mut self, world: &mut World) {
        self.unseen.get(world).1 |= self.has_changed;
    }
}

impl<T: Component<Access: Tracks>> SafeParam for ResourceChanged<T> {
    type Param<'w> = Self;
    type State = usize;

    fn init(setup: &mut Setup<'_>) -> usize {
        let id = ComponentId::of::<T>();
        // This claim makes the function wait for the systems that write the resource.
        setup.claim(AccessTarget::Resource(id), Usage::Presence);
        let owner = setup.owner(keys::resource_change(setup.system, id));
        let unseen = ProgressKey::new(owner, UnseenResourceChange(id, true));
        setup.add_hook(ResourceChangeReader {
            id,
            unseen,
            has_changed: false,
        })
    }

    fn get<'w>(reader: &'w mut usize, context: Context<'w>) -> Result<Self, Unavailable> {
        let reader: &ResourceChangeReader = context.param_hook(*reader)?;
        Ok(Self(reader.has_changed, PhantomData))
    }
}

safe_params! {
    #[diagnostic::do_not_recommend]
    [T: Component<Access: Tracks>] ResourceChanged<T>;
}
