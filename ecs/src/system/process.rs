//! The passes that a pipeline makes over its systems.

use std::any::TypeId;
use std::fmt;

use crate::error::{Error, ErrorKind};
use crate::meta::{Meta, TypeMeta, built_in_meta};
use crate::state::StatePhase;

/// One pass over the systems that take part in it, such as [`Run`] or a `Draw` of your own.
/// Derive it.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Process)]
/// struct Draw;
///
/// fn draw_sky(mut screen: Lent<String>) {
///     screen.push_str("sky");
/// }
///
/// let mut world = World::new();
/// let mut screen = String::new();
/// let mut pipeline =
///     Pipeline::builder().add_system(draw_sky.on::<Draw>()).build_and_init(&mut world)?;
/// pipeline.lend(&mut screen).process::<Draw>(&mut world)?;
/// assert_eq!(screen, "sky");
/// # Ok::<(), ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a process",
    label = "not a process",
    note = "add `#[derive(Process)]` to `{Self}`"
)]
pub trait Process: Meta + 'static {}

macro_rules! built_in {
    ($($(#[doc = $doc:literal])* $visibility:vis $Process:ident,)*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $Process;

        built_in_meta!($Process, description: &[$($doc),*]);

        impl Process for $Process {}
    )*};
}

built_in! {
    /// Runs once, at the end of `build`, when every `#[inject]` field has been filled.
    pub PostInject,
    /// The first half of `Pipeline::init`.
    pub PreInit,
    /// The second half of `Pipeline::init`.
    pub Init,
    /// The first half of `Pipeline::run`, and where a function goes by default.
    pub Run,
    /// The second half of `Pipeline::run`.
    pub PostRun,
    /// The first half of `Pipeline::destroy`.
    pub Destroy,
    /// The second half of `Pipeline::destroy`.
    pub PostDestroy,
    /// Changes the states at the start of a run, and asks for the processes below.
    pub(crate) StateChanges,
    OnEnter,
    OnExit,
}

/// A process as a value.
#[derive(Clone, Copy)]
pub(crate) struct ProcessId {
    type_id: TypeId,
    /// Tells the entering and exiting of different states apart. It is zero for any other process.
    transition: usize,
    meta: fn() -> &'static TypeMeta,
}

impl ProcessId {
    #[inline]
    pub fn of<P: Process>() -> Self {
        Self {
            type_id: TypeId::of::<P>(),
            transition: 0,
            meta: P::meta,
        }
    }

    /// The process of entering or exiting a state. `position` is that of the transition in the pipeline's list.
    pub fn of_transition(moment: StatePhase, position: usize) -> Self {
        let process = match moment {
            StatePhase::Exit => Self::of::<OnExit>(),
            _ => Self::of::<OnEnter>(),
        };
        Self {
            transition: position + 1,
            ..process
        }
    }

    pub fn is_state_change(self) -> bool {
        self.transition != 0
    }

    /// Undoes [`of_transition`](Self::of_transition).
    pub fn transition(self) -> Option<(StatePhase, usize)> {
        let is_exit = self.type_id == TypeId::of::<OnExit>();
        let moment = if is_exit {
            StatePhase::Exit
        } else {
            StatePhase::Enter
        };
        Some((moment, self.transition.checked_sub(1)?))
    }

    /// Whether the library runs this process before the other, in a frame or in the life of a pipeline.
    pub fn always_precedes(self, other: Self) -> bool {
        let order = [
            Self::of::<PostInject>(),
            Self::of::<PreInit>(),
            Self::of::<Init>(),
            Self::of::<OnExit>(),
            Self::of::<OnEnter>(),
            Self::of::<Run>(),
            Self::of::<PostRun>(),
            Self::of::<Destroy>(),
            Self::of::<PostDestroy>(),
        ];
        let rank = |process: Self| {
            order
                .iter()
                .position(|known| known.type_id == process.type_id)
        };
        match (rank(self), rank(other)) {
            (Some(own), Some(others)) => own < others,
            // The game starts its own processes when it likes, but only between `init` and `destroy`.
            (Some(_), None) => self.is_lifecycle() && !Self::destroy().contains(&self),
            (None, _) => Self::destroy().contains(&other),
        }
    }

    pub fn init() -> [Self; 2] {
        [Self::of::<PreInit>(), Self::of::<Init>()]
    }

    #[inline]
    pub fn run() -> [Self; 2] {
        [Self::of::<Run>(), Self::of::<PostRun>()]
    }

    pub fn destroy() -> [Self; 2] {
        [Self::of::<Destroy>(), Self::of::<PostDestroy>()]
    }

    /// Refuses a process that cannot be asked for.
    pub fn check_recurring(self) -> Result<(), Error> {
        if self.is_lifecycle() {
            let message = format!(
                "process `{self}` runs only once; leave it to `build`, `init` and `destroy`"
            );
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        Ok(())
    }

    /// Whether the process runs once in a system's life.
    pub fn is_lifecycle(self) -> bool {
        self == Self::of::<PostInject>()
            || Self::init().contains(&self)
            || Self::destroy().contains(&self)
    }
}

impl PartialEq for ProcessId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.type_id == other.type_id && self.transition == other.transition
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad((self.meta)().name())
    }
}
