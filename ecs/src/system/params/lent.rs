use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::aspect::Usage;
use crate::system::borrows::Label;
use crate::system::{AccessTarget, Context, Setup, SystemParam, Unavailable};

/// What the game loop lent with [`Pipeline::lend`](crate::Pipeline::lend) for this call.
///
/// The value need not be `Send`, so a system with a loan always runs on the calling thread.
#[derive(Debug)]
pub struct Lent<'w, T>(&'w mut T);

/// Reads what was lent with [`Pipeline::lend_ref`](crate::Pipeline::lend_ref), or with `lend`.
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

// SAFETY: it claims to write the loan, which also pins it to the lender's thread.
unsafe impl<T: 'static> SystemParam for Lent<'_, T> {
    type Param<'w> = Lent<'w, T>;
    type State = ();

    fn init_state(setup: &mut Setup<'_>) {
        setup.claim(
            AccessTarget::ExternalBorrow(Label::value::<T>()),
            Usage::Write,
        );
    }

    #[inline]
    unsafe fn fetch<'w>((): &'w mut (), context: Context<'w>) -> Result<Lent<'w, T>, Unavailable> {
        let borrow = context.call.borrows.find(Label::value::<T>(), true);
        let borrow = borrow.ok_or(Unavailable::Missing(|| Label::value::<T>().not_lent(true)))?;
        // SAFETY: the loan is a `&mut T`, and the claim rules out every other user.
        Ok(Lent(unsafe { borrow.cast().as_mut() }))
    }
}

// SAFETY: it claims to read the loan, which also pins it to the lender's thread.
unsafe impl<T: 'static> SystemParam for LentRef<'_, T> {
    type Param<'w> = LentRef<'w, T>;
    type State = ();

    fn init_state(setup: &mut Setup<'_>) {
        setup.claim(
            AccessTarget::ExternalBorrow(Label::value::<T>()),
            Usage::Read,
        );
    }

    #[inline]
    unsafe fn fetch<'w>(
        (): &'w mut (),
        context: Context<'w>,
    ) -> Result<LentRef<'w, T>, Unavailable> {
        let borrow = context.call.borrows.find(Label::value::<T>(), false);
        let borrow = borrow.ok_or(Unavailable::Missing(|| Label::value::<T>().not_lent(false)))?;
        // SAFETY: the loan refers to a `T`, and the claim rules out a writer.
        Ok(LentRef(unsafe { borrow.cast().as_ref() }))
    }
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
///     clicks.iter().for_each(|click| _ = commands.spawn(Waypoint(click.0)));
/// }
///
/// let (mut game, mut events) = (World::new(), World::new());
/// let mut pipeline = Pipeline::builder().add_system(follow_clicks).build_and_init(&mut game)?;
/// events.spawn(Click(4));
/// pipeline.lend_world::<Events>(&mut events).run(&mut game)?;
/// assert_eq!(game.len(), 1);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct In<L, P>(P, PhantomData<fn() -> L>);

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

// SAFETY: `P` claims and fetches in the same lent world.
unsafe impl<L: 'static, P: SystemParam> SystemParam for In<L, P> {
    type Param<'w> = In<L, P::Param<'w>>;
    type State = P::State;

    fn init_state(setup: &mut Setup<'_>) -> P::State {
        setup.in_world::<P>(Label::world::<L>())
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut P::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let context = context.in_world(Label::world::<L>());
        let context = context.ok_or(Unavailable::Missing(|| Label::world::<L>().not_lent(true)))?;
        // SAFETY: the caller vouches for this.
        Ok(In(unsafe { P::fetch(state, context) }?, PhantomData))
    }
}
