//! Calling one function: preparing its pools, fetching its parameters, applying its commands.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use super::access::{Planned, SystemAccess, WorldKey};
use super::borrows::ParamLabel;
use super::function::Function;
use super::param_hook::HookEntry;
use super::{Cause, ExternalBorrows, Injections, ParamHook, Request, Setup, SystemInfo, Tracker};
use crate::error::{Error, ErrorKind};
use crate::mask::Mask;
use crate::util::bits::cold_path;
use crate::util::panics::{DeferredPanic, PanicPayload};
use crate::world::{CommandQueue, World, WorldCell};

/// Why a function was not called, or did not succeed.
pub enum Unavailable {
    /// A parameter says that there is nothing to do.
    Skip,
    /// Something is not there. The error is made only if no `Option` absorbs this.
    Missing(fn() -> Error),
    /// Something is wrong with a parameter.
    Refused(Error),
    /// The function was called, and returned an error.
    Failed(Error),
}

pub(crate) enum Failure {
    Error(Error),
    /// Boxed again, so that an outcome fits in two registers.
    Panic(Box<PanicPayload>),
}

impl Failure {
    #[cold]
    pub fn panic(payload: PanicPayload) -> Self {
        Self::Panic(Box::new(payload))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// The worlds and lent values of one call to a pipeline. Running systems fetch from it.
pub(crate) struct RunContext<'a> {
    world: NonNull<World>,
    borrows: &'a ExternalBorrows<'a>,
    exclusive: PhantomData<&'a mut World>,
}

// SAFETY: a shared context is only used through a `Prepared`, which keeps conflicting calls apart
// and calls with lent values on the context's own thread. Worlds are `Send + Sync`.
unsafe impl Sync for RunContext<'_> {}

impl<'a> RunContext<'a> {
    #[inline]
    pub fn new(world: &'a mut World, borrows: &'a mut ExternalBorrows<'_>) -> Self {
        Self {
            world: world.into(),
            borrows,
            exclusive: PhantomData,
        }
    }

    #[inline]
    pub fn world(&mut self) -> &mut World {
        // SAFETY: the run context borrows the world exclusively, and so does the result.
        unsafe { self.world.as_mut() }
    }

    #[inline]
    fn find(&self, key: WorldKey) -> Option<NonNull<World>> {
        match key {
            None => Some(self.world),
            Some(label) => self.borrows.find(label, true).map(NonNull::cast),
        }
    }

    #[inline]
    pub fn world_at(&mut self, key: WorldKey) -> Option<&mut World> {
        // SAFETY: a world's label leads to a world, which the context borrows exclusively.
        Some(unsafe { self.find(key)?.as_mut() })
    }

    /// Visits the pipeline's own world, and then the lent ones.
    #[inline]
    pub fn each_world(&mut self, mut visit: impl FnMut(&mut World)) {
        visit(self.world());
        for mut world in self.borrows.worlds() {
            // SAFETY: the run context borrows each world exclusively.
            visit(unsafe { world.as_mut() });
        }
    }
}

/// What parameters are fetched from.
#[derive(Clone, Copy)]
pub struct Context<'w> {
    pub(super) world: NonNull<World>,
    pub(super) call: &'w CallContext<'w>,
}

pub(super) struct CallContext<'w> {
    pub borrows: &'w ExternalBorrows<'w>,
    pub info: &'w SystemInfo,
    pub deferred: &'w Deferred,
}

impl<'w> Context<'w> {
    /// # Safety
    /// No `&mut World` exists during `'w`, which any claim in this world guarantees.
    #[inline(always)]
    pub(super) unsafe fn world(self) -> WorldCell<'w> {
        // SAFETY: the world outlives the call, and nobody borrows it mutably.
        unsafe { self.world.as_ref() }.cell()
    }

    #[inline]
    pub(crate) fn param_hook<S: ParamHook>(self, position: usize) -> Result<&'w S, Unavailable> {
        let hook = self.call.deferred.param_hook(position);
        hook.ok_or(Unavailable::Skip)
    }

    #[inline]
    pub(super) fn in_world(self, label: ParamLabel) -> Option<Self> {
        let world = self.call.borrows.find(label, true)?.cast();
        Some(Self { world, ..self })
    }
}

/// What is done around each call of a function.
#[derive(Default)]
pub(super) struct Deferred {
    /// The [`Setup::serial`] of the function.
    pub serial: u64,
    pub queues: Vec<(WorldKey, RefCell<CommandQueue>)>,
    pub requests: RefCell<Vec<Request>>,
    param_hooks: Vec<HookEntry>,
}

impl Deferred {
    #[inline]
    fn param_hook<S: ParamHook>(&self, position: usize) -> Option<&S> {
        (&*self.param_hooks.get(position)?.hook as &dyn Any).downcast_ref()
    }

    #[inline(always)]
    pub fn mask(&self, aspect: Planned) -> &Mask {
        #[inline(never)]
        fn bound(this: &Deferred, tracker: usize) -> Option<&Mask> {
            Some(&this.param_hook::<Tracker>(tracker)?.mask)
        }
        let bound = aspect.tracker.and_then(|tracker| bound(self, tracker));
        bound.unwrap_or(&aspect.plan.mask)
    }

    fn each_hook(
        &mut self,
        run: &mut RunContext<'_>,
        visit: impl Fn(&mut HookEntry, &mut World) -> Result<(), Error>,
    ) -> Result<(), Failure> {
        let visit_all = || {
            for entry in &mut self.param_hooks {
                run.world_at(entry.world)
                    .map_or(Ok(()), |world| visit(entry, world))?;
            }
            Ok::<_, Error>(())
        };
        Ok(catch_unwind(AssertUnwindSafe(visit_all)).map_err(Failure::panic)??)
    }
}

/// They are listed in the call itself, as a list on the heap would be one more cache miss.
const MOST_PLAIN_WRITES: usize = 6;
const NOT_PLAIN: u8 = u8::MAX;

/// A function or a method, with what its parameters need. It yields an `Out`.
// What a plain call reads is in the first cache line.
#[repr(C, align(64))]
pub(crate) struct Call<Out> {
    function: Box<dyn Function<Out>>,
    /// It has been called, and the `after` of its parameter hooks has not.
    has_run: bool,
    /// `set_up` found nothing wrong, so the parameters don't alias.
    is_sound: bool,
    /// If it is sound and [plain](SystemAccess::is_plain), how many pools it writes. Otherwise [`NOT_PLAIN`].
    plain_writes: u8,
    /// The indices of those pools.
    written_pools: [u32; MOST_PLAIN_WRITES],
    pub access: SystemAccess,
    /// What it reacts to, until it is set up.
    pub causes: Vec<Cause>,
    deferred: Deferred,
}

impl<Out> Call<Out> {
    pub(super) fn new(function: Box<dyn Function<Out>>) -> Self {
        Self {
            function,
            access: SystemAccess::default(),
            causes: Vec::new(),
            deferred: Deferred::default(),
            is_sound: false,
            plain_writes: NOT_PLAIN,
            written_pools: [0; MOST_PLAIN_WRITES],
            has_run: false,
        }
    }

    /// `names` are the system's name and its path.
    pub fn set_up(
        &mut self,
        names: [&str; 2],
        world: &mut World,
        injections: &Injections,
    ) -> Vec<Error> {
        let mut problems = Vec::new();
        let mut setup = Setup::new(names, world, injections, &mut problems);
        setup.react_to(std::mem::take(&mut self.causes));
        self.function.init(&mut setup);
        setup.check_aliasing();
        let Setup {
            serial,
            queues,
            access,
            param_hooks,
            ..
        } = setup;
        (self.access, self.deferred.serial) = (access, serial);
        (self.deferred.queues, self.deferred.param_hooks) = (queues, param_hooks);
        self.is_sound = problems.is_empty();
        let written = &self.access.written;
        let index = |at: usize| written.get(at).map_or(0, |(_, id)| id.index() as u32);
        let is_plain =
            self.is_sound && self.access.is_plain() && written.len() <= MOST_PLAIN_WRITES;
        self.plain_writes = if is_plain {
            written.len() as u8
        } else {
            NOT_PLAIN
        };
        self.written_pools = std::array::from_fn(index);
        problems
    }

    /// As [`set_up`](Self::set_up), for a function that decides whether or how often another runs.
    pub fn set_up_read_only(
        &mut self,
        names: [&str; 2],
        world: &mut World,
        injections: &Injections,
    ) -> Vec<Error> {
        let mut problems = self.set_up(names, world, injections);
        let change = self.access.first_change().map(|claim| claim.target.name());
        if let Some(change) = change.or(self.access.defers.then(|| "things by commands".to_owned()))
        {
            let message = format!(
                "a condition may only read, but one can change {change}; move that into a system"
            );
            problems.push(Error::new(ErrorKind::Conflict, message));
        }
        problems
    }

    /// Runs its parameter hooks, and readies the pools that it writes.
    #[inline(always)]
    pub fn prepare<'a>(
        &'a mut self,
        run: &'a mut RunContext<'_>,
    ) -> Result<Prepared<'a, Out>, Failure> {
        if self.access.has_param_hooks {
            self.deferred.each_hook(run, HookEntry::before)?;
        }
        let mut is_observed = false;
        for &(key, id) in &self.access.written {
            // Without its world, the parameter is never fetched.
            if let Some(world) = run.world_at(key) {
                world.register_id(id)?;
                is_observed |=
                    world.store.prepare_write(id).is_observed || !id.requirements().is_empty();
            }
        }
        // SAFETY: it has just been prepared, and we have the only use of the context.
        let prepared = unsafe { self.assume_prepared(run) };
        Ok(Prepared {
            is_observed,
            ..prepared
        })
    }

    /// A quicker [`prepare`](Self::prepare). `None` unless there will be nothing to do after the call.
    #[inline(always)]
    pub fn prepare_plain<'a>(
        &'a mut self,
        run: &'a mut RunContext<'_>,
    ) -> Option<Prepared<'a, Out>> {
        if self.plain_writes > 0 {
            // It is not rare, but a system that has pools takes too long for one more jump to matter.
            cold_path();
            // `NOT_PLAIN` is out of range.
            for &pool in self.written_pools.get(..self.plain_writes.into())? {
                let store = &mut run.world().store;
                if store.prepare_write_at(pool as usize).is_observed {
                    return None;
                }
            }
        }
        Some(Prepared {
            call: self,
            run,
            is_observed: false,
            thread_bound: PhantomData,
        })
    }

    /// # Safety
    /// It has been prepared, and since then the context has been borrowed mutably only to prepare
    /// others. While the result exists, no call that it conflicts with runs. If it is non-`Send`,
    /// this is the thread that made the context.
    #[inline(always)]
    pub unsafe fn assume_prepared<'a>(&'a mut self, run: &'a RunContext<'_>) -> Prepared<'a, Out> {
        assert!(self.is_sound);
        Prepared {
            call: self,
            run,
            is_observed: false,
            thread_bound: PhantomData,
        }
    }

    /// Tells its parameter hooks that the function has run, if it has.
    #[inline(always)]
    pub fn catch_up(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        if !std::mem::take(&mut self.has_run) || !self.access.has_param_hooks {
            return Ok(());
        }
        self.tell_hooks(run, ParamHook::after)
    }

    /// As [`catch_up`](Self::catch_up), such that [`undo`](Self::undo) can take it back.
    pub fn catch_up_for_now(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        match std::mem::take(&mut self.has_run) {
            true => self.tell_hooks(run, ParamHook::after_for_now),
            false => Ok(()),
        }
    }

    pub fn undo(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        self.tell_hooks(run, ParamHook::undo)
    }

    /// Whether it has been called since it last caught up.
    #[inline(always)]
    pub fn has_run(&self) -> bool {
        self.has_run
    }

    /// Has the function see the same events and changes again when it is next called.
    pub fn forget_run(&mut self) {
        self.has_run = false;
    }

    /// Uses up the function's events and changes without calling it.
    pub fn skip(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        self.deferred.each_hook(run, HookEntry::before)?;
        self.tell_hooks(run, ParamHook::after)
    }

    fn tell_hooks(
        &mut self,
        run: &mut RunContext<'_>,
        tell: fn(&mut dyn ParamHook, &mut World),
    ) -> Result<(), Failure> {
        self.deferred.each_hook(run, |entry, world| {
            if let Some(hook) = entry.unless_restored(world) {
                tell(hook, world);
            }
            Ok(())
        })
    }

    /// The filter of each of its aspects, as of the last time that it was prepared.
    pub fn masks(&self) -> impl Iterator<Item = (WorldKey, &Mask)> {
        let aspects = self.access.aspects.iter();
        aspects.map(|&(world, aspect)| (world, self.deferred.mask(aspect)))
    }

    pub fn param_hooks<S: ParamHook>(&self) -> impl Iterator<Item = &S> {
        (0..self.deferred.param_hooks.len())
            .filter_map(|position| self.deferred.param_hook(position))
    }

    /// Applies the commands of a function that succeeded, or drops those of one that didn't. The
    /// commands of hooks are applied either way, as the changes that set them off are real.
    #[inline(always)]
    pub fn finish(&mut self, run: &mut RunContext<'_>, succeeded: bool) -> Result<(), Failure> {
        if self.plain_writes == 0 {
            return Ok(());
        }
        self.apply_deferred(run, succeeded)
    }

    fn apply_deferred(&mut self, run: &mut RunContext<'_>, succeeded: bool) -> Result<(), Failure> {
        let mut panics = DeferredPanic::default();
        if !succeeded {
            self.deferred.requests.get_mut().clear();
        }
        let flushes = run.world().flush_count();
        for (key, queue) in &mut self.deferred.queues {
            let queue = queue.get_mut();
            match run.world_at(*key) {
                Some(world) if succeeded => world.apply_commands(queue, &mut panics),
                Some(world) => queue.discard(world, &mut panics),
                None => {}
            }
            queue.trim(flushes);
        }
        run.each_world(|world| world.apply_deferred(&mut panics));
        let panic = panics.into_first().map(Failure::panic);
        panic.map_or(Ok(()), Err)
    }

    /// Calls a function that only reads.
    pub fn ask(
        &mut self,
        receiver: &mut dyn Any,
        info: &SystemInfo,
        run: &mut RunContext<'_>,
    ) -> Result<Option<Out>, Failure> {
        let answer = self.prepare(run)?.invoke(receiver, info);
        self.catch_up(run).and(answer)
    }

    /// What the function has asked of the pipeline.
    #[inline]
    pub fn requests(&mut self) -> &mut Vec<Request> {
        self.deferred.requests.get_mut()
    }
}

/// A call whose parameters may be fetched now. While this exists, nothing can undo that.
pub(crate) struct Prepared<'a, Out> {
    call: &'a mut Call<Out>,
    run: &'a RunContext<'a>,
    /// It writes a pool that has observers or requires other components, so it may leave work queued.
    pub is_observed: bool,
    thread_bound: PhantomData<*const ()>,
}

impl<Out> Prepared<'_, Out> {
    /// Whether there is any reason to call it.
    #[inline(always)]
    pub fn is_due(&self) -> bool {
        let hooks = &self.call.deferred.param_hooks;
        hooks.iter().all(|entry| entry.hook.is_due())
    }

    /// How many entities each of its aspects matches.
    pub fn matches(&self) -> impl Iterator<Item = usize> {
        self.call.masks().map(|(key, mask)| {
            // SAFETY: the world outlives the context, and a `&mut World` is only made by `invoke`.
            let world = self
                .run
                .find(key)
                .map(|world| unsafe { world.as_ref() }.cell());
            world.map_or(0, |world| mask.count(world.presence()))
        })
    }

    /// Calls the function. `None` means that a parameter had it skipped.
    #[inline(always)]
    pub fn invoke(self, receiver: &mut dyn Any, info: &SystemInfo) -> Result<Option<Out>, Failure> {
        let Call {
            function,
            deferred,
            has_run,
            ..
        } = self.call;
        let RunContext { world, borrows, .. } = *self.run;
        let call = &CallContext {
            borrows,
            info,
            deferred,
        };
        // SAFETY: the call is prepared and sound, so it has all that its parameters have claimed.
        let function = || unsafe { function.call(receiver, Context { world, call }) };
        let unusual = match catch_unwind(AssertUnwindSafe(function)) {
            Ok(Ok(out)) => {
                *has_run = true;
                return Ok(Some(out));
            }
            Ok(Err(unavailable)) => Ok(unavailable),
            Err(payload) => Err(payload),
        };
        classify(unusual, has_run)?;
        Ok(None)
    }
}

#[cold]
#[inline(never)]
fn classify(outcome: Result<Unavailable, PanicPayload>, has_run: &mut bool) -> Result<(), Failure> {
    *has_run = matches!(outcome, Ok(Unavailable::Failed(_)) | Err(_));
    match outcome {
        Ok(Unavailable::Skip) => Ok(()),
        Ok(Unavailable::Missing(error)) => Err(error().into()),
        Ok(Unavailable::Refused(error) | Unavailable::Failed(error)) => Err(error.into()),
        Err(payload) => Err(Failure::panic(payload)),
    }
}
