//! Collecting what a function's parameters need, when a pipeline is built.

use std::any::type_name;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::access::{AccessEntry, AccessTarget, Planned, SystemAccess, WorldKey};
use super::borrows::ParamLabel;
use super::inject::InjectField;
use super::param_hook::HookEntry;
use super::{Injected, Injections, ParamHook, SystemParam, Tracker, conflicts};
use crate::aspect::{Borrow, Plan, Usage};
use crate::component::{ComponentId, Disabled};
use crate::error::{Error, ErrorKind};
use crate::mask::Mask;
use crate::meta::short_name;
use crate::progress::Owner;
use crate::world::{CommandQueue, World};

/// What parameters declare themselves to.
pub struct Setup<'a> {
    /// Differs for each function that is set up.
    pub(super) serial: u64,
    pub(super) world: &'a mut World,
    injections: &'a Injections,
    pub(super) problems: &'a mut Vec<Error>,
    /// The parameter hook of a reactive system.
    pub(super) reaction: Option<usize>,
    pub(super) access: SystemAccess,
    /// Each claim with each earlier one that it aliases.
    aliasing: Vec<[AccessEntry; 2]>,
    /// The worlds for which there is a `Commands`.
    pub(super) queues: Vec<(WorldKey, RefCell<CommandQueue>)>,
    pub(super) param_hooks: Vec<HookEntry>,
    /// The system's name, which the keys of its progress begin with.
    pub(crate) system: &'a str,
    /// The path of the system's type, and which of its functions this is.
    path: &'a str,
    /// The keys that the function has so far.
    keys: Vec<String>,
    /// What encloses the parameter that is being declared.
    origin: String,
    in_world: WorldKey,
    pub(super) is_optional: bool,
    is_in_set: bool,
    parameters: usize,
}

impl<'a> Setup<'a> {
    pub(super) fn new(
        [system, path]: [&'a str; 2],
        world: &'a mut World,
        injections: &'a Injections,
        problems: &'a mut Vec<Error>,
    ) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        Self {
            serial: NEXT_SERIAL.fetch_add(1, Relaxed),
            world,
            injections,
            problems,
            access: SystemAccess::default(),
            aliasing: Vec::new(),
            queues: Vec::new(),
            param_hooks: Vec::new(),
            reaction: None,
            system,
            path,
            keys: Vec::new(),
            origin: String::new(),
            in_world: None,
            is_optional: false,
            is_in_set: false,
            parameters: 0,
        }
    }

    /// Declares the function's next parameter.
    pub(super) fn parameter<P: SystemParam>(&mut self) -> P::State {
        self.begin_parameter(type_name::<P>());
        P::init_state(self)
    }

    fn begin_parameter(&mut self, type_name: &str) {
        self.parameters += 1;
        let (number, name) = (self.parameters, short_name(type_name));
        self.origin = format!("parameter {number} (`{name}`)");
    }

    /// Declares a field of a derived parameter.
    pub fn field<P: SystemParam>(&mut self, name: &str) -> P::State {
        let outer = self.origin.len();
        self.origin += &format!(" field `{name}`");
        let state = P::init_state(self);
        self.origin.truncate(outer);
        state
    }

    pub(super) fn optionally<P: SystemParam>(&mut self) -> P::State {
        let outer = std::mem::replace(&mut self.is_optional, true);
        let state = P::init_state(self);
        self.is_optional = outer;
        state
    }

    pub(super) fn in_world<P: SystemParam>(&mut self, label: ParamLabel) -> P::State {
        let outer = self.in_world.replace(label);
        let state = P::init_state(self);
        self.in_world = outer;
        state
    }

    /// Declares a member of a set. Its claims go to `set`, so that they conflict with no other member.
    pub(super) fn set_member<P: SystemParam>(&mut self, set: &mut Vec<AccessEntry>) -> P::State {
        let (outer, before) = (
            std::mem::replace(&mut self.is_in_set, true),
            self.access.entries.len(),
        );
        let state = P::init_state(self);
        set.extend(self.access.entries.drain(before..));
        self.is_in_set = outer;
        state
    }

    pub(crate) fn claim(&mut self, target: AccessTarget, usage: Usage) {
        self.add_claim(AccessEntry {
            world: self.in_world,
            target,
            usage,
            origin: self.origin.clone(),
            mask: None,
            is_rows_only: false,
            is_of_target: false,
        });
    }

    fn claim_for_term(&mut self, borrow: &Borrow, mask: &'static Mask) {
        self.add_claim(AccessEntry {
            world: self.in_world,
            target: AccessTarget::Component(borrow.id),
            usage: borrow.usage,
            origin: match &*borrow.field {
                "" => self.origin.clone(),
                field => format!("{} field `{field}`", self.origin),
            },
            mask: Some(mask),
            is_rows_only: borrow.is_rows_only,
            is_of_target: borrow.is_of_target,
        });
    }

    fn add_claim(&mut self, claim: AccessEntry) {
        let earlier = self
            .access
            .entries
            .iter()
            .filter(|earlier| earlier.aliases(&claim));
        self.aliasing
            .extend(earlier.map(|earlier| [earlier.clone(), claim.clone()]));
        if claim.is_exclusive() && self.is_in_set {
            self.report(format!(
                "{} has a `&mut World` in a `ParamSet`; take it alone, as `World::aspect` and \
                 `World::resource_mut` take turns already",
                self.origin
            ));
        }
        self.access.is_exclusive |= claim.is_exclusive();
        self.access.is_non_send |= matches!(claim.target, AccessTarget::Lent(_));
        self.access.entries.push(claim);
    }

    /// Reports the claims that alias. This waits for the last parameter, which may be the one that
    /// can make two aspects share an entity.
    pub(super) fn check_aliasing(&mut self) {
        let mut reported = None;
        for pair in std::mem::take(&mut self.aliasing) {
            // One problem for each claim is enough.
            let claim = Some((pair[1].origin.clone(), pair[1].target));
            if claim != reported
                && let Some(problem) = conflicts::check(&pair, &self.access.entries)
            {
                self.report(problem);
                reported = claim;
            }
        }
    }

    pub(crate) fn report(&mut self, message: String) {
        // Each claim of an aspect conflicts with a `&mut World`, which would repeat one message.
        if self
            .problems
            .last()
            .is_none_or(|last| last.to_string() != message)
        {
            self.problems.push(Error::new(ErrorKind::Conflict, message));
        }
    }

    /// Lent worlds are not here yet, so their pools are made when they are first written.
    pub(crate) fn register(&mut self, id: ComponentId) {
        if self.in_world.is_none() {
            self.problems.extend(self.world.register_id(id).err());
        }
    }

    pub(super) fn aspect(&mut self, plan: Result<&'static Plan, Error>) -> Option<Planned> {
        let plan = plan
            .map_err(|error| self.problems.extend_from_slice(error.problems()))
            .ok()?;
        let aliasing = self.aliasing.len();
        self.claim(AccessTarget::Entities, Usage::Presence);
        if self.aliasing.len() > aliasing {
            return None;
        }
        for borrow in &plan.borrows {
            self.claim_for_term(borrow, &plan.mask);
        }
        let mut tested = plan.mask.components();
        tested.extend(plan.mask.skipped_tag());
        tested.extend(plan.changes.iter().map(|filter| filter.id));
        tested.extend_from_slice(&plan.of_targets);
        for id in tested {
            self.claim(AccessTarget::Component(id), Usage::Presence);
        }
        for &relation in &plan.relations {
            self.claim(AccessTarget::Internal(relation), Usage::Read);
            self.claim(
                AccessTarget::Component(ComponentId::of::<Disabled>()),
                Usage::Presence,
            );
        }
        let mut ids = plan.components();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().for_each(|id| self.register(id));
        let tracker = (!plan.changes.is_empty()).then(|| Tracker::new(plan, self));
        let tracker = tracker.map(|tracker| self.add_hook(tracker));
        self.access
            .aspects
            .push((self.in_world, Planned { plan, tracker }));
        self.access
            .written
            .extend(plan.written().map(|id| (self.in_world, id)));
        Some(Planned { plan, tracker })
    }

    /// Gives the parameter hook's position among those of the function.
    pub(crate) fn add_hook(&mut self, mut param_hook: impl ParamHook) -> usize {
        if self.in_world.is_none() {
            self.problems.extend(param_hook.before(self.world).err());
        }
        self.access.has_param_hooks = true;
        self.param_hooks.push(HookEntry {
            world: self.in_world,
            hook: Box::new(param_hook),
            restores: 0,
        });
        self.param_hooks.len() - 1
    }

    /// What the function's progress with this key is filed under. One function may use a key twice.
    pub(crate) fn owner(&mut self, key: String) -> Owner {
        let system = match self.keys.iter().filter(|&earlier| *earlier == key).count() {
            0 => self.path.to_owned(),
            earlier => format!("{} use {}", self.path, earlier + 1),
        };
        self.keys.push(key.clone());
        Owner { key, system }
    }

    /// Adds a hook that needs no state.
    pub(crate) fn before_each_call(&mut self, prepare: fn(&mut World) -> Result<(), Error>) {
        self.add_hook(prepare);
    }

    /// All of a function's `Commands` for one world share a queue, so they keep their order.
    pub(super) fn queue(&mut self) -> usize {
        self.claim(AccessTarget::Entities, Usage::Presence);
        (self.access.defers, self.access.has_commands) = (true, true);
        let existing = self
            .queues
            .iter()
            .position(|(world, _)| *world == self.in_world);
        existing.unwrap_or_else(|| {
            self.queues.push((self.in_world, RefCell::default()));
            self.queues.len() - 1
        })
    }

    pub(super) fn injected<T: ?Sized + Send + Sync + 'static>(&mut self) -> Injected<T> {
        let mut injected = Injected::<T>::default();
        let problem = injected.fill(self.injections, &self.origin).err();
        let matters = |error: &Error| !self.is_optional || error.kind() != ErrorKind::Missing;
        self.problems.extend(problem.filter(matters));
        injected
    }
}
