//! Collecting what a function's parameters need, when a pipeline is built.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::access::{AccessEntry, AccessTarget, PlannedAspect, SystemAccess, WorldKey};
use super::borrows::ParamLabel;
use super::inject::InjectField;
use super::param_hook::ParamHookEntry;
use super::{Injected, Injections, ParamHook, Tracker, conflicts};
use crate::aspect::{Borrow, Plan, Usage};
use crate::component::{ComponentId, Disabled};
use crate::error::{Error, ErrorKind};
use crate::mask::{ChangeFilter, Mask};
use crate::meta::short_name;
use crate::progress::{Owner, keys};
use crate::storage::MirrorTag;
use crate::world::{CommandQueue, World};

/// The `init_state` of a parameter whose state is an `S`.
type DeclareParam<S> = fn(&mut Setup<'_>) -> S;

/// What parameters declare themselves to.
pub struct Setup<'a> {
    /// A number that differs for each function that is set up.
    pub(super) serial: u64,
    pub(super) world: &'a mut World,
    injections: &'a Injections,
    pub(super) problems: &'a mut Vec<Error>,
    /// If the system is reactive, the position of its `Reaction` among the parameter hooks.
    pub(super) reaction: Option<usize>,
    /// The aspects that the function was given at run time, and that no parameter has taken yet.
    #[cfg(feature = "serde")]
    pub(super) dynamic_aspects: std::collections::VecDeque<crate::aspect::DynamicAspect>,
    pub(super) access: SystemAccess,
    /// Each pair of claims that alias, with the earlier claim first.
    aliasing: Vec<[AccessEntry; 2]>,
    /// One queue for each world for which the function takes `Commands`.
    pub(super) queues: Vec<(WorldKey, RefCell<CommandQueue>)>,
    pub(super) param_hooks: Vec<ParamHookEntry>,
    /// The system's name, which the keys of its progress begin with.
    pub(crate) system: &'a str,
    /// Whether the function belongs to a view.
    pub(crate) is_view: bool,
    /// The path of the system's type, and which of its functions this is.
    path: &'a str,
    /// The keys of the function's progress so far.
    keys: Vec<String>,
    /// How errors name the parameter or field that is being declared.
    origin: String,
    /// The world of the `In` that encloses the parameter, if there is one.
    in_world: WorldKey,
    /// Whether an `Option` encloses the parameter.
    pub(super) is_optional: bool,
    /// Whether a `ParamSet` encloses the parameter.
    is_in_set: bool,
    /// How many of the function's parameters have been begun.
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
            #[cfg(feature = "serde")]
            dynamic_aspects: std::collections::VecDeque::new(),
            system,
            is_view: false,
            path,
            keys: Vec::new(),
            origin: String::new(),
            in_world: None,
            is_optional: false,
            is_in_set: false,
            parameters: 0,
        }
    }

    /// Moves on to the function's next parameter.
    pub(super) fn begin_parameter(&mut self, type_name: &str) {
        self.parameters += 1;
        let name = short_name(type_name);
        self.origin = format!("parameter {} (`{name}`)", self.parameters);
    }

    /// Declares a parameter that is a field of another.
    pub(super) fn in_field<S>(&mut self, name: &str, declare: DeclareParam<S>) -> S {
        let outer = self.origin.len();
        self.origin += &format!(" field `{name}`");
        let state = declare(self);
        self.origin.truncate(outer);
        state
    }

    /// Declares a parameter that is inside an `Option`.
    pub(super) fn optionally<S>(&mut self, declare: DeclareParam<S>) -> S {
        let outer = std::mem::replace(&mut self.is_optional, true);
        let state = declare(self);
        self.is_optional = outer;
        state
    }

    /// Declares a parameter of the world that is lent under `label`.
    pub(super) fn in_world<S>(&mut self, label: ParamLabel, declare: DeclareParam<S>) -> S {
        let outer = self.in_world.replace(label);
        let state = declare(self);
        self.in_world = outer;
        state
    }

    /// Declares a member of a set. Its claims go to `set`, so that they conflict with no other member.
    pub(super) fn set_member<S>(
        &mut self,
        set: &mut Vec<AccessEntry>,
        declare: DeclareParam<S>,
    ) -> S {
        let outer = std::mem::replace(&mut self.is_in_set, true);
        let earlier_claims = self.access.entries.len();
        let state = declare(self);
        set.extend(self.access.entries.drain(earlier_claims..));
        self.is_in_set = outer;
        state
    }

    /// Records that the parameter uses `target`.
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
        for earlier in &self.access.entries {
            if earlier.aliases(&claim) {
                self.aliasing.push([earlier.clone(), claim.clone()]);
            }
        }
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
            let [_, later] = &pair;
            let claim = Some((later.origin.clone(), later.target));
            if claim != reported
                && let Some(problem) = conflicts::check(&pair, &self.access.entries)
            {
                self.report(problem);
                reported = claim;
            }
        }
    }

    /// Records a conflict, which makes the build fail.
    pub(crate) fn report(&mut self, message: String) {
        // Each claim of an aspect conflicts with a `&mut World`, which would repeat one message.
        let last = self.problems.last();
        if last.is_none_or(|last| last.to_string() != message) {
            self.problems.push(Error::new(ErrorKind::Conflict, message));
        }
    }

    /// Gives the type a pool. A lent world is not here yet, so its pools are made when they are first written.
    pub(crate) fn register(&mut self, id: ComponentId) {
        if self.in_world.is_none()
            && let Err(error) = self.world.register_id(id)
        {
            self.problems.push(error);
        }
    }

    /// Declares an aspect. `None` means that the build fails.
    pub(super) fn aspect(&mut self, plan: Result<&'static Plan, Error>) -> Option<PlannedAspect> {
        let plan = match plan {
            Ok(plan) => plan,
            Err(error) => {
                self.problems.extend_from_slice(error.problems());
                return None;
            }
        };
        let earlier_pairs = self.aliasing.len();
        self.claim(AccessTarget::Entities, Usage::Presence);
        // Only a `&mut World` aliases that claim, and it would alias each of the aspect's other claims too.
        if self.aliasing.len() > earlier_pairs {
            return None;
        }
        self.claim_for_plan(plan);

        let mut ids = plan.components();
        ids.sort_unstable();
        ids.dedup();
        for id in ids {
            self.register(id);
        }

        let tracker = self.track_changes(plan);
        let planned = PlannedAspect { plan, tracker };
        self.access.aspects.push((self.in_world, planned));
        for id in plan.written() {
            self.access.written.push((self.in_world, id));
        }
        Some(planned)
    }

    /// Claims the values that an aspect borrows, the presence bits that it tests and the links that it follows.
    fn claim_for_plan(&mut self, plan: &'static Plan) {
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
        // A system that writes links changes their tags, so it must not run beside one that asks for those changes.
        for mirror in plan
            .changes
            .iter()
            .filter_map(|filter| MirrorTag::find(filter.id))
        {
            self.claim(AccessTarget::Internal((mirror.holder)()), Usage::Presence);
        }
        for &relation in &plan.relations {
            let disabled = ComponentId::of::<Disabled>();
            self.claim(AccessTarget::Internal(relation), Usage::Read);
            self.claim(AccessTarget::Component(disabled), Usage::Presence);
        }
    }

    /// If the aspect has conditions on changes, adds a [`Tracker`] for them and returns its position.
    fn track_changes(&mut self, plan: &Plan) -> Option<usize> {
        if plan.changes.is_empty() {
            return None;
        }
        let owner_of = |filter: &ChangeFilter| {
            let key = keys::changes(self.system, filter.flag, filter.id);
            self.owner(key)
        };
        let tracker = Tracker::new(plan, owner_of);
        Some(self.add_hook(tracker))
    }

    /// Adds a parameter hook, and returns its position among those of the function.
    pub(crate) fn add_hook(&mut self, mut param_hook: impl ParamHook) -> usize {
        if self.in_world.is_none()
            && let Err(error) = param_hook.before(self.world)
        {
            self.problems.push(error);
        }
        self.access.has_param_hooks = true;
        self.param_hooks.push(ParamHookEntry {
            world: self.in_world,
            hook: Box::new(param_hook),
            restores: 0,
        });
        self.param_hooks.len() - 1
    }

    /// What the function's progress with this key is filed under. One function may use a key twice.
    pub(crate) fn owner(&mut self, key: String) -> Owner {
        if self.is_view {
            return Owner::view();
        }
        let earlier_uses = self.keys.iter().filter(|&earlier| *earlier == key).count();
        let system = match earlier_uses {
            0 => self.path.to_owned(),
            _ => format!("{} use {}", self.path, earlier_uses + 1),
        };
        self.keys.push(key.clone());
        let first = &mut self.access.first_with_progress;
        first.get_or_insert_with(|| self.origin.clone());
        Owner { key, system }
    }

    /// Adds a hook that needs no state.
    pub(crate) fn before_each_call(&mut self, prepare: fn(&mut World) -> Result<(), Error>) {
        self.add_hook(prepare);
    }

    /// Declares a `Commands`, and returns the position of its queue. All of a function's `Commands` for one world
    /// share a queue, so they keep their order.
    pub(super) fn queue(&mut self) -> usize {
        self.claim(AccessTarget::Entities, Usage::Presence);
        self.access.defers = true;
        self.access.has_commands = true;
        self.access.has_own_commands |= self.in_world.is_none();
        let existing = self
            .queues
            .iter()
            .position(|(world, _)| *world == self.in_world);
        existing.unwrap_or_else(|| {
            self.queues.push((self.in_world, RefCell::default()));
            self.queues.len() - 1
        })
    }

    /// Declares an [`Injected`], which stays empty if nothing was injected.
    pub(super) fn injected<T: ?Sized + Send + Sync + 'static>(&mut self) -> Injected<T> {
        let mut injected = Injected::<T>::default();
        if let Err(error) = injected.fill(self.injections, &self.origin) {
            let is_allowed = self.is_optional && error.kind() == ErrorKind::Missing;
            if !is_allowed {
                self.problems.push(error);
            }
        }
        injected
    }
}
