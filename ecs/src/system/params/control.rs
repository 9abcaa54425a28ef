//! The parameter through which a system steers its pipeline.

use std::cell::RefCell;
use std::fmt;

use super::{SafeParam, safe_params};
use crate::system::{Context, IntoSelector, Process, ProcessId, Request, Setup, Unavailable};

/// Asks things of the pipeline, which does them when the system returns, unless it failed.
///
/// ```
/// # use ecs::prelude::*;
/// # fn tutorial() {}
/// #[derive(Process)]
/// struct LevelUp;
///
/// fn progress(mut control: Control) {
///     control.set_enabled(tutorial, false);
///     control.process::<LevelUp>();
/// }
///
/// let mut world = World::new();
/// let mut pipeline =
///     Pipeline::builder().add_system(progress).add_system(tutorial).build_and_init(&mut world)?;
/// pipeline.run(&mut world)?;
/// assert!(!pipeline.is_enabled("tutorial")?);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct Control<'w>(&'w RefCell<Vec<Request>>);

impl Control<'_> {
    /// Switches systems, modules or groups on or off. `selector` is a function, a name or a
    /// [`SystemSelector`](crate::SystemSelector). If it picks nothing, the calling system fails.
    ///
    /// The switch is then a part of the game's state, so it rolls back and is saved.
    pub fn set_enabled<M>(&mut self, selector: impl IntoSelector<M>, enabled: bool) {
        let request = Request::Switch(selector.into_selector(), enabled);
        self.0.borrow_mut().push(request);
    }

    /// Runs process `P` before the next system. Such runs may nest 100 deep.
    pub fn process<P: Process>(&mut self) {
        let request = Request::Process(ProcessId::of::<P>());
        self.0.borrow_mut().push(request);
    }

    /// Pauses the pipeline after this system. See [`Pipeline::step`](crate::Pipeline::step).
    pub fn request_break(&mut self) {
        self.0.borrow_mut().push(Request::Break);
    }
}

impl fmt::Debug for Control<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").finish_non_exhaustive()
    }
}

impl SafeParam for Control<'_> {
    type Param<'w> = Control<'w>;
    type State = ();

    fn init(setup: &mut Setup<'_>) {
        setup.access.defers = true;
        setup.access.has_control = true;
    }

    #[inline]
    fn get<'w>((): &'w mut (), context: Context<'w>) -> Result<Control<'w>, Unavailable> {
        Ok(Control(&context.call.state.requests))
    }
}

safe_params! {
    #[diagnostic::do_not_recommend] [] Control<'_>;
}
