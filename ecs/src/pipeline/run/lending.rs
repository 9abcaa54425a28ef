//! Values that the game loop lends to systems for one call.

use std::fmt;

use crate::pipeline::Pipeline;
use crate::system::ExternalBorrows;
use crate::world::World;

/// A pipeline or a world, together with lent values.
///
/// [`Pipeline::lend`] makes one that has the methods of [`Pipeline`]. [`World::lend`] makes a `Lending<World>`, which
/// has [`run_once`](Self::run_once).
///
/// ```
/// # use ecs::prelude::*;
/// struct Input {
///     jump: bool,
/// }
///
/// fn control(input: LentRef<Input>, mut sounds: Lent<Vec<&'static str>>) {
///     if input.jump {
///         sounds.push("boing");
///     }
/// }
///
/// let (mut world, mut sounds) = (World::new(), Vec::<&str>::new());
/// let mut pipeline = Pipeline::builder().add_system(control).build_and_init(&mut world)?;
/// pipeline.lend_ref(&Input { jump: true }).lend(&mut sounds).run(&mut world)?;
/// assert_eq!(sounds, ["boing"]);
/// # Ok::<(), ecs::Error>(())
/// ```
#[must_use = "nothing runs until `run` or a like method is called"]
pub struct Lending<'l, To = Pipeline> {
    pub(crate) target: &'l mut To,
    pub(super) borrows: ExternalBorrows<'l>,
}

impl Pipeline {
    /// Lends a value to [`Lent<T>`](crate::Lent) and [`LentRef<T>`](crate::LentRef) parameters.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # let mut world = World::new();
    /// fn draw(mut screen: Lent<String>, zoom: LentRef<usize>) {
    ///     *screen = "o".repeat(*zoom);
    /// }
    ///
    /// let mut pipeline = Pipeline::builder().add_system(draw).build_and_init(&mut world)?;
    /// let mut screen = String::new();
    /// pipeline.lend(&mut screen).lend_ref(&2_usize).run(&mut world)?;
    /// assert_eq!(screen, "oo");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn lend<'l, T: 'static>(&'l mut self, value: &'l mut T) -> Lending<'l> {
        Lending::new(self).lend(value)
    }

    /// Lends a value to [`LentRef<T>`](crate::LentRef) parameters.
    pub fn lend_ref<'l, T: 'static>(&'l mut self, value: &'l T) -> Lending<'l> {
        Lending::new(self).lend_ref(value)
    }

    /// Lends a further world to [`In<L, _>`](crate::In) parameters. It is flushed with the first.
    pub fn lend_world<'l, L: 'static>(&'l mut self, world: &'l mut World) -> Lending<'l> {
        Lending::new(self).lend_world::<L>(world)
    }
}

impl<'l, To> Lending<'l, To> {
    #[inline]
    pub(crate) fn new(target: &'l mut To) -> Self {
        Self {
            target,
            borrows: ExternalBorrows::default(),
        }
    }

    /// See [`Pipeline::lend`].
    pub fn lend<T: 'static>(mut self, value: &'l mut T) -> Self {
        self.borrows.lend(value);
        self
    }

    /// See [`Pipeline::lend_ref`].
    pub fn lend_ref<T: 'static>(mut self, value: &'l T) -> Self {
        self.borrows.lend_ref(value);
        self
    }

    /// See [`Pipeline::lend_world`].
    pub fn lend_world<L: 'static>(mut self, world: &'l mut World) -> Self {
        self.borrows.lend_world::<L>(world);
        self
    }
}

impl fmt::Debug for Lending<'_, Pipeline> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lending")
            .field("pipeline", self.target)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Lending<'_, World> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lending").finish_non_exhaustive()
    }
}
