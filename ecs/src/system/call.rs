//! Calling one function: preparing its pools, fetching its parameters, applying its commands.
#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use super::access::{SystemAccess, WorldKey};
use super::call_state::CallState;
use super::context::{CallContext, Context};
use super::function::Function;
use super::param_hook::{FrameNews, ParamHookEntry};
use super::{
    Cause, Failure, Injections, ParamHook, Request, RunContext, Setup, SystemInfo, Unavailable,
};
use crate::error::{Error, ErrorKind};
use crate::mask::Mask;
use crate::util::bits::cold_path;
use crate::util::panics::{DeferredPanic, PanicPayload};
use crate::util::prefetch::prefetch;
use crate::world::{CommandQueue, World};

/// How many pools a plain call may write. They are listed in the call itself, as a list on the heap would be one
/// more cache miss.
const MOST_PLAIN_WRITES: usize = 6;
/// The value of `Call::plain_writes` for a call that is not plain.
const NOT_PLAIN: u8 = u8::MAX;

/// A function or a method, with what its parameters need. It yields an `Out`.
// What a plain call reads is in the first cache line.
#[repr(C, align(64))]
pub(crate) struct Call<Out> {
    function: Box<dyn Function<Out>>,
    /// Whether the function has been called, and the `after` of its parameter hooks has not.
    has_run: bool,
    /// Whether `set_up` found nothing wrong, which means that the parameters don't alias.
    is_sound: bool,
    /// If the call is sound and [plain](SystemAccess::is_plain), how many pools it writes. Otherwise [`NOT_PLAIN`].
    plain_writes: u8,
    /// The indices of those pools.
    written_pools: [u32; MOST_PLAIN_WRITES],
    pub access: SystemAccess,
    /// What the function reacts to. `set_up` takes these.
    pub causes: Vec<Cause>,
    /// The aspects for the function's `DynamicRows`, in order. `set_up` takes these too.
    #[cfg(feature = "serde")]
    pub dynamic_aspects: std::collections::VecDeque<crate::aspect::DynamicAspect>,
    /// Whether the function belongs to a view. `set_up` goes by this.
    pub is_view: bool,
    /// Whether the function is an observer, whose first parameter is its event.
    pub(super) is_observer: bool,
    state: CallState,
}

impl<Out> Call<Out> {
    pub(super) fn new(function: Box<dyn Function<Out>>) -> Self {
        Self {
            function,
            access: SystemAccess::default(),
            causes: Vec::new(),
            #[cfg(feature = "serde")]
            dynamic_aspects: std::collections::VecDeque::new(),
            is_view: false,
            is_observer: false,
            state: CallState::default(),
            is_sound: false,
            plain_writes: NOT_PLAIN,
            written_pools: [0; MOST_PLAIN_WRITES],
            has_run: false,
        }
    }

    /// Declares the function's parameters, and returns the problems with them.
    /// `names` are the system's name and its path.
    pub fn set_up(
        &mut self,
        names: [&str; 2],
        world: &mut World,
        injections: &Injections,
    ) -> Vec<Error> {
        if let Err(error) = self.function.linkage().check_same(world.store.linkage) {
            return vec![error];
        }
        let mut problems = Vec::new();
        let mut setup = Setup::new(names, world, injections, &mut problems);
        setup.is_view = self.is_view;
        setup.react_to(std::mem::take(&mut self.causes));
        if self.is_observer {
            setup.begin_parameter("On");
        }
        #[cfg(feature = "serde")]
        std::mem::swap(&mut setup.dynamic_aspects, &mut self.dynamic_aspects);
        self.function.init(&mut setup);
        #[cfg(feature = "serde")]
        if !setup.dynamic_aspects.is_empty() {
            let message = "`with_aspect` has given it an aspect that no parameter takes; add a \
                           `DynamicRows` for each";
            setup.report(message.to_owned());
        }
        setup.check_aliasing();
        if self.is_view {
            setup.check_view();
        }
        self.access = setup.access;
        self.state.serial = setup.serial;
        self.state.queues = setup.queues;
        self.state.param_hooks = setup.param_hooks;
        self.is_sound = problems.is_empty();
        self.list_plain_writes();
        problems
    }

    /// Fills in what [`prepare_plain`](Self::prepare_plain) reads.
    fn list_plain_writes(&mut self) {
        let written = &self.access.written;
        if !self.is_sound || !self.access.is_plain() || written.len() > MOST_PLAIN_WRITES {
            self.plain_writes = NOT_PLAIN;
            return;
        }
        self.plain_writes = written.len() as u8;
        for (pool, (_, id)) in self.written_pools.iter_mut().zip(written) {
            *pool = id.index() as u32;
        }
    }

    /// As [`set_up`](Self::set_up), for a function that decides whether or how often another runs.
    pub fn set_up_read_only(
        &mut self,
        names: [&str; 2],
        world: &mut World,
        injections: &Injections,
    ) -> Vec<Error> {
        let mut problems = self.set_up(names, world, injections);
        if let Some(change) = self.access.first_change() {
            let message = format!(
                "a condition may only read, but one can change {change}; move that into a system"
            );
            problems.push(Error::new(ErrorKind::Conflict, message));
        }
        problems
    }

    /// Runs the parameter hooks, and readies the pools that the function writes.
    #[inline(always)]
    pub fn prepare<'a>(
        &'a mut self,
        run: &'a mut RunContext<'_>,
    ) -> Result<Prepared<'a, Out>, Failure> {
        run.check_lent_worlds()?;
        if self.access.has_param_hooks {
            self.state.each_hook(run, ParamHookEntry::before)?;
        }
        let mut is_observed = false;
        for &(key, id) in &self.access.written {
            // Without its world, the parameter is never fetched.
            if let Some(world) = run.world_at(key) {
                world.register_id(id)?;
                let pool = world.store.prepare_write(id);
                is_observed |= pool.is_observed || !id.requirements().is_empty();
            }
        }
        // SAFETY: the call has just been prepared, and we have the only use of the context.
        let prepared = unsafe { self.assume_prepared(run) };
        Ok(Prepared {
            is_observed,
            ..prepared
        })
    }

    /// A quicker [`prepare`](Self::prepare). `None` unless there will be nothing to do after the call.
    #[inline]
    pub fn prepare_plain<'a>(
        &'a mut self,
        run: &'a mut RunContext<'_>,
    ) -> Option<Prepared<'a, Out>> {
        if self.plain_writes > 0 {
            // Writing pools is not rare, but such a system takes too long for one more jump to matter.
            cold_path();
            // `NOT_PLAIN` is out of range, so a call that is not plain returns here.
            let pools = self.written_pools.get(..self.plain_writes.into())?;
            for &pool in pools {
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

    /// Whether a plain call writes any pool, and so does enough to push other systems out of the nearest cache.
    #[inline]
    pub fn writes_pools(&self) -> bool {
        self.plain_writes > 0
    }

    /// Has the processor start loading the state of the function's parameters.
    #[inline]
    pub fn prefetch_parameters(&self) {
        let start = ptr::from_ref(&*self.function).cast::<u8>();
        prefetch(start);
        prefetch(start.wrapping_add(64));
    }

    /// Gives the [`Prepared`] of a call that was prepared earlier, as the calls of a batch are.
    ///
    /// # Safety
    /// The call has been prepared, and since then the context has been borrowed mutably only to prepare
    /// others. While the result exists, no call that it conflicts with runs. If the call is non-`Send`,
    /// this is the thread that made the context.
    #[inline]
    pub unsafe fn assume_prepared<'a>(&'a mut self, run: &'a RunContext<'_>) -> Prepared<'a, Out> {
        assert!(self.is_sound);
        Prepared {
            call: self,
            run,
            is_observed: false,
            thread_bound: PhantomData,
        }
    }

    /// Tells the parameter hooks that the function has run, if it has.
    #[inline]
    pub fn catch_up(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        if !std::mem::take(&mut self.has_run) || !self.access.has_param_hooks {
            return Ok(());
        }
        self.tell_hooks(run, ParamHook::after)
    }

    /// As [`catch_up`](Self::catch_up), such that [`undo`](Self::undo) can take it back.
    pub fn catch_up_for_now(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        if !std::mem::take(&mut self.has_run) {
            return Ok(());
        }
        self.tell_hooks(run, ParamHook::after_for_now)
    }

    /// Takes back [`catch_up_for_now`](Self::catch_up_for_now), so that the function sees the same things again.
    pub fn undo(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        self.tell_hooks(run, ParamHook::undo)
    }

    /// Whether the function has been called since it last caught up.
    #[inline]
    pub fn has_run(&self) -> bool {
        self.has_run
    }

    /// Has the function see the same events and changes again when it is next called.
    pub fn forget_run(&mut self) {
        self.has_run = false;
    }

    /// Uses up the function's events and changes without calling it.
    pub fn skip(&mut self, run: &mut RunContext<'_>) -> Result<(), Failure> {
        self.state.each_hook(run, ParamHookEntry::before)?;
        self.tell_hooks(run, ParamHook::after)
    }

    fn tell_hooks(
        &mut self,
        run: &mut RunContext<'_>,
        tell: fn(&mut dyn ParamHook, &mut World),
    ) -> Result<(), Failure> {
        self.state.each_hook(run, |entry, world| {
            if let Some(hook) = entry.unless_restored(world) {
                tell(hook, world);
            }
            Ok(())
        })
    }

    /// Whether a parameter has to hear of each frame.
    pub fn counts_frames(&self) -> bool {
        self.state
            .param_hooks
            .iter()
            .any(|entry| entry.hook.counts_frames())
    }

    pub fn tell_of_frame(&mut self, run: &mut RunContext<'_>, news: FrameNews) {
        for entry in &mut self.state.param_hooks {
            if let Some(world) = run.world_at(entry.world) {
                entry.hook.count_frame(news, world);
            }
        }
    }

    /// The filter of each of the function's aspects, as of the last time that the call was prepared.
    pub fn masks(&self) -> impl Iterator<Item = (WorldKey, &Mask)> {
        let aspects = self.access.aspects.iter();
        aspects.map(|&(world, aspect)| (world, self.state.mask(aspect)))
    }

    /// The parameter hooks that are of type `S`.
    pub fn param_hooks<S: ParamHook>(&self) -> impl Iterator<Item = &S> {
        (0..self.state.param_hooks.len()).filter_map(|position| self.state.param_hook(position))
    }

    /// Applies the commands of a function that succeeded, or drops those of one that didn't. The
    /// commands of hooks are applied either way, as the changes that set them off are real.
    #[inline]
    pub fn finish(&mut self, run: &mut RunContext<'_>, succeeded: bool) -> Result<(), Failure> {
        // A plain call that writes no pool cannot have queued anything.
        if self.plain_writes == 0 {
            return Ok(());
        }
        self.apply_deferred(run, succeeded)
    }

    fn apply_deferred(&mut self, run: &mut RunContext<'_>, succeeded: bool) -> Result<(), Failure> {
        let mut panics = DeferredPanic::default();
        if !succeeded {
            self.state.requests.get_mut().clear();
        }
        let flushes = run.world().flush_count();
        for (key, queue) in &mut self.state.queues {
            let queue = queue.get_mut();
            match run.world_at(*key) {
                Some(world) if succeeded => world.apply_commands(queue, &mut panics),
                Some(world) => queue.discard(world, &mut panics),
                None => {}
            }
            queue.trim(flushes);
        }
        let mut failures = Vec::new();
        run.each_world(|world| {
            world.apply_deferred(&mut panics);
            world.take_failures(&mut failures);
        });
        match panics.into_first() {
            Some(payload) => Err(Failure::panic(payload)),
            // The function's own failure says more than what has followed from it.
            None if failures.is_empty() || !succeeded => Ok(()),
            None => Ok(Error::check_all(failures)?),
        }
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

    /// The queue of a function that takes `Commands` and no lent world, for a caller that applies it itself.
    #[inline]
    pub fn only_queue(&mut self) -> Option<&mut CommandQueue> {
        let (_, queue) = self.state.queues.first_mut()?;
        Some(queue.get_mut())
    }

    /// What the function has asked of the pipeline.
    #[inline]
    pub fn requests(&mut self) -> &mut Vec<Request> {
        self.state.requests.get_mut()
    }
}

/// A call whose parameters may be fetched now. While this exists, nothing can undo that.
pub(crate) struct Prepared<'a, Out> {
    call: &'a mut Call<Out>,
    run: &'a RunContext<'a>,
    /// Whether the call writes a pool that has observers or requires other components, and so may leave work queued.
    pub is_observed: bool,
    thread_bound: PhantomData<*const ()>,
}

impl<Out> Prepared<'_, Out> {
    /// Whether there is any reason to call the function.
    #[inline]
    pub fn is_due(&self) -> bool {
        let hooks = &self.call.state.param_hooks;
        hooks.iter().all(|entry| entry.hook.is_due())
    }

    /// How many entities each of the function's aspects matches.
    pub fn matches(&self) -> impl Iterator<Item = usize> {
        self.call.masks().map(|(key, mask)| {
            let Some(world) = self.run.find(key) else {
                return 0;
            };
            // SAFETY: the world outlives the context, and a `&mut World` is only made by `invoke`.
            let world = unsafe { world.as_ref() }.cell();
            mask.count(world.presence())
        })
    }

    /// Calls the function. `None` means that a parameter had it skipped.
    #[inline]
    pub fn invoke(self, receiver: &mut dyn Any, info: &SystemInfo) -> Result<Option<Out>, Failure> {
        let Call {
            function,
            state,
            has_run,
            ..
        } = self.call;
        let RunContext { world, borrows, .. } = *self.run;
        let call = &CallContext {
            borrows,
            info,
            state,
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

/// Deals with a call that returned no value. It counts as a run if the function itself failed or anything panicked.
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
