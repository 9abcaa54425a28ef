//! The parameters for values and worlds that the game loop lends.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::safe::LENT;
use super::{ReadToken, SafeParam, WriteToken, safe_params};
use crate::system::borrows::ParamLabel;
use crate::system::{Context, Setup, Unavailable};

/// What the game loop lent with [`Pipeline::lend`](crate::Pipeline::lend) for this call.
///
/// The value need not be `Send`, so a system that takes one always runs on the calling thread.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
/// # let mut world = World::new();
/// fn draw(all: Inc<&Position>, mut screen: Lent<String>) {
///     *screen = "o".repeat(all.count());
/// }
///
/// world.spawn(Position(0));
/// let mut pipeline = Pipeline::builder().add_system(draw).build_and_init(&mut world)?;
/// let mut screen = String::new();
/// pipeline.lend(&mut screen).run(&mut world)?;
/// assert_eq!(screen, "o");
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias = "NonSend")]
pub struct Lent<'w, T>(&'w mut T);

/// Reads what was lent with [`Pipeline::lend_ref`](crate::Pipeline::lend_ref), or with `lend`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
/// # fn input() {}
/// # let mut world = World::new();
/// struct Input(i32);
///
/// fn walk(mut all: Inc<&mut Position>, input: LentRef<Input>) {
///     all.for_each(|position| position.0 += input.0);
/// }
///
/// let hero = world.spawn(Position(0));
/// let mut pipeline = Pipeline::builder().add_system(walk).build_and_init(&mut world)?;
/// pipeline.lend_ref(&Input(-1)).run(&mut world)?;
/// assert_eq!(world.get(hero), Some(&Position(-1)));
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct LentRef<'w, T>(&'w T);

impl<T> Deref for Lent<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Lent<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T> Deref for LentRef<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: 'static> SafeParam for Lent<'_, T> {
    type Param<'w> = Lent<'w, T>;
    type State = WriteToken<T, LENT>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        WriteToken::lent(setup)
    }

    #[inline]
    fn get<'w>(
        token: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let missing = Unavailable::Missing(|| ParamLabel::value::<T>().not_lent(true));
        token.write(context).map(Lent).ok_or(missing)
    }
}

impl<T: 'static> SafeParam for LentRef<'_, T> {
    type Param<'w> = LentRef<'w, T>;
    type State = ReadToken<T, LENT>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        ReadToken::lent(setup)
    }

    #[inline]
    fn get<'w>(
        token: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let missing = Unavailable::Missing(|| ParamLabel::value::<T>().not_lent(false));
        token.read(context).map(LentRef).ok_or(missing)
    }
}

safe_params! {
    [T: 'static] Lent<'_, T>;
    [T: 'static] LentRef<'_, T>;
}

/// The parameter `P`, from the world that is lent under the label `L`. It derefs to `P`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Click(i32);
/// # #[derive(Component)] struct Waypoint(i32);
/// struct Events;
///
/// fn follow_clicks(clicks: In<Events, Inc<&Click>>, mut commands: Commands) {
///     for click in clicks.iter() {
///         commands.spawn(Waypoint(click.0));
///     }
/// }
///
/// let mut game = World::new();
/// let mut events = World::new();
/// let mut pipeline = Pipeline::builder().add_system(follow_clicks).build_and_init(&mut game)?;
/// events.spawn(Click(4));
/// pipeline.lend_world::<Events>(&mut events).run(&mut game)?;
/// assert_eq!(game.len(), 1);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct In<L, P>(pub(super) P, pub(super) PhantomData<fn() -> L>);

impl<L, P> In<L, P> {
    /// The parameter itself.
    pub fn into_inner(self) -> P {
        self.0
    }
}

impl<L, P> Deref for In<L, P> {
    type Target = P;

    fn deref(&self) -> &P {
        &self.0
    }
}

impl<L, P> DerefMut for In<L, P> {
    fn deref_mut(&mut self) -> &mut P {
        &mut self.0
    }
}

impl<L, P: fmt::Debug> fmt::Debug for In<L, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("In").field(&self.0).finish()
    }
}
