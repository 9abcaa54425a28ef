//! A system with its settings, before it is in a pipeline.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::function::Function;
use super::{Call, Cause, Constraint, Injector, Layer, ProcessId, Run};
use crate::error::{Error, ErrorKind};
use crate::meta::TypeMeta;
use crate::state::{StateBinding, StatePhase, StateValue};

/// A system, a group or a tuple with its settings. The methods of [`SystemExt`](crate::SystemExt) make one.
#[must_use = "add it to a pipeline"]
pub struct SystemConfig {
    pub(crate) identity: Identity,
    pub(crate) name: Arc<str>,
    pub(crate) meta: &'static TypeMeta,
    pub(crate) place: SystemPosition,
    /// What a struct's attribute asks for. It goes into `place` on adding, once any tuple around it has had its say.
    pub(super) declared_place: SystemPosition,
    pub(crate) constraints: Vec<Constraint>,
    /// The group that it joins, which is declared elsewhere.
    pub(crate) group: Option<Arc<str>>,
    pub(crate) states: Vec<StateBinding>,
    pub(crate) body: Body,
    /// A group's systems.
    pub(crate) children: Vec<SystemConfig>,
    pub(crate) is_parallel: bool,
    pub(crate) is_enabled: bool,
    pub(crate) skips_while_disabled: bool,
    pub(crate) is_view: bool,
    pub(crate) conditions: Vec<Call<bool>>,
    /// Only a tuple that has yet to be added has this. It makes the condition of each `in_state` again for each member.
    pub(super) state_checks: Option<Vec<StateCheck>>,
    /// The rates nest, and the outermost comes first.
    pub(crate) rates: Vec<RunRate>,
    /// Bad settings, which are reported when the pipeline is built.
    pub(crate) problems: Vec<Error>,
}

/// Makes the condition of one `in_state`.
pub(super) type StateCheck = Arc<dyn Fn() -> Call<bool> + Send + Sync>;

/// What makes two systems the same, for `add_unique`.
#[derive(Clone)]
pub(crate) enum Identity {
    Type(TypeId),
    Group(Arc<str>),
    /// A tuple without a name, which is the same as no other.
    Tuple,
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Type(own), Self::Type(other)) => own == other,
            (Self::Group(own), Self::Group(other)) => own == other,
            _ => false,
        }
    }
}

/// The layer and the order that a system has asked for, if any.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SystemPosition {
    pub layer: Option<Layer>,
    pub order: Option<i32>,
}

impl SystemPosition {
    /// Fills in from `default` whatever has not been asked for.
    pub fn or(self, default: Self) -> Self {
        Self {
            layer: self.layer.or(default.layer),
            order: self.order.or(default.order),
        }
    }
}

/// A system's code and state. That of a group is empty.
// A call reads the first two fields, which `SystemNode` keeps in one cache line.
#[repr(C)]
pub(crate) struct Body {
    /// The struct, or `()`.
    pub state: Box<dyn Any + Send>,
    pub methods: Vec<Method>,
    pub injectors: Vec<Injector>,
}

/// A function system, or one method of a struct system, with the processes in which it is called.
pub(crate) struct Method {
    pub call: Call<()>,
    pub processes: Vec<ProcessId>,
    /// Whether the method was declared for `Run`, which makes it the one that `on` moves.
    is_main: bool,
    /// Whether `on` has taken the method out of `Run` already, so that a further `on` only adds a process.
    has_moved: bool,
}

impl Method {
    pub(super) fn new(process: ProcessId, function: Box<dyn Function<()>>) -> Self {
        Self {
            call: Call::new(function),
            processes: vec![process],
            is_main: process == ProcessId::of::<Run>(),
            has_moved: false,
        }
    }

    /// Whether the method is in a process that runs more than once.
    pub fn recurs(&self) -> bool {
        !self.processes.iter().all(|process| process.is_lifecycle())
    }
}

/// How many times a system or group runs when the pipeline comes to it.
pub(crate) enum RunRate {
    Every(u32),
    FixedStep {
        step: Duration,
        most_steps: u32,
        elapsed: Call<Duration>,
    },
    RepeatWhile {
        limit: u32,
        /// Whether reaching the limit is an error.
        is_strict: bool,
        condition: Call<bool>,
    },
}

impl SystemConfig {
    pub(super) fn new(identity: Identity, meta: &'static TypeMeta) -> Self {
        Self {
            identity,
            name: meta.name().into(),
            meta,
            place: SystemPosition::default(),
            declared_place: SystemPosition::default(),
            constraints: Vec::new(),
            group: None,
            states: Vec::new(),
            body: Body {
                state: Box::new(()),
                methods: Vec::new(),
                injectors: Vec::new(),
            },
            children: Vec::new(),
            is_parallel: false,
            is_enabled: true,
            skips_while_disabled: false,
            is_view: false,
            conditions: Vec::new(),
            state_checks: None,
            rates: Vec::new(),
            problems: Vec::new(),
        }
    }

    pub(super) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Makes this a view, with all its functions. A group's members are left to the caller.
    pub(crate) fn make_view(&mut self) {
        self.is_view = true;
        for method in &mut self.body.methods {
            method.call.is_view = true;
        }
        for condition in &mut self.conditions {
            condition.is_view = true;
        }
        for rate in &mut self.rates {
            match rate {
                RunRate::Every(_) => {}
                RunRate::FixedStep { elapsed, .. } => elapsed.is_view = true,
                RunRate::RepeatWhile { condition, .. } => condition.is_view = true,
            }
        }
    }

    /// Has the main method called in `process`. `call` is the setting as the user wrote it, for the error.
    pub(crate) fn move_to(&mut self, process: ProcessId, call: &str) {
        if matches!(self.identity, Identity::Tuple) {
            for member in &mut self.children {
                member.move_to(process, call);
            }
            return;
        }
        let has_main = self.move_main_methods(process);
        if has_main || matches!(self.identity, Identity::Group(_)) {
            return;
        }
        let advice = if process.is_state_change() {
            "name the method in `#[system(run = method)]`".to_owned()
        } else {
            format!("write `#[system(on({process} = method))]` instead")
        };
        let message = format!(
            "`.{call}` says when a system's `run` method is called, but this system has none; \
             {advice}"
        );
        self.problems.push(Error::new(ErrorKind::Missing, message));
    }

    pub(super) fn on_process(self, process: ProcessId) -> Self {
        self.with(|config| config.move_to(process, &format!("on::<{process}>()")))
    }

    pub(super) fn bound(self, moment: StatePhase, value: Arc<dyn StateValue>) -> Self {
        self.with(|config| config.states.push(StateBinding { moment, value }))
    }

    pub(super) fn checking_state(mut self, check: StateCheck) -> Self {
        self.conditions.push(check());
        if let Some(checks) = &mut self.state_checks {
            checks.push(check);
        }
        self
    }

    pub(super) fn constrained(self, constraint: Constraint) -> Self {
        self.with(|config| config.constraints.push(constraint))
    }

    /// Moves the main method of this system, and of each one in a group. Returns whether this system has one.
    fn move_main_methods(&mut self, process: ProcessId) -> bool {
        for child in &mut self.children {
            child.move_main_methods(process);
        }
        let Some(main) = self.body.methods.iter_mut().find(|method| method.is_main) else {
            return false;
        };
        if !main.has_moved {
            main.has_moved = true;
            main.processes.clear();
        }
        if !main.processes.contains(&process) {
            main.processes.push(process);
        }
        true
    }

    /// Makes the main method reactive, or without one each method that recurs.
    pub(super) fn reacting_to(mut self, cause: Cause) -> Self {
        if matches!(self.identity, Identity::Tuple) {
            let react = |member: Self| member.reacting_to(cause.clone());
            self.children = self.children.into_iter().map(react).collect();
            return self;
        }
        let has_main = self.body.methods.iter().any(|method| method.is_main);
        let mut can_react = false;
        for method in &mut self.body.methods {
            if method.is_main || (!has_main && method.recurs()) {
                cause.add_to(&mut method.call.causes);
                can_react = true;
            }
        }
        if !can_react {
            let message = "only a system with a `run` or a process of your own can react; \
                           give each system of a group its own triggers";
            self.problems.push(Error::new(ErrorKind::Missing, message));
        } else if cause.triggers.is_empty() {
            let message = "`reacts_to` has no trigger, so the system would never run";
            self.problems.push(Error::new(ErrorKind::Missing, message));
        }
        self
    }

    /// Gives the main method the aspect for its next `DynamicRows`.
    #[cfg(feature = "serde")]
    pub(super) fn given_aspect(mut self, aspect: crate::aspect::DynamicAspect) -> Self {
        if matches!(self.identity, Identity::Tuple) {
            let give = |member: Self| member.given_aspect(aspect.clone());
            self.children = self.children.into_iter().map(give).collect();
            return self;
        }
        match self.body.methods.iter_mut().find(|method| method.is_main) {
            Some(main) => main.call.dynamic_aspects.push_back(aspect),
            None => {
                let message = "only a function or a system with a `run` takes `with_aspect`; give \
                               each system of a group its own";
                self.problems.push(Error::new(ErrorKind::Missing, message));
            }
        }
        self
    }

    /// Adds a run rate. If one of its numbers is zero, which is an error, `zero_setting` names that number.
    pub(super) fn with_rate(mut self, rate: RunRate, zero_setting: Option<&str>) -> Self {
        if let Some(setting) = zero_setting {
            let message = format!("{setting} is zero; it must be more");
            self.problems.push(Error::new(ErrorKind::Limit, message));
        }
        self.rates.push(rate);
        self
    }

    /// Whether this, or anything in it, has that identity.
    pub(crate) fn includes(&self, identity: &Identity) -> bool {
        self.identity == *identity || self.children.iter().any(|child| child.includes(identity))
    }
}

impl fmt::Debug for SystemConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SystemConfig")
            .field("name", &self.name)
            .field("place", &self.place)
            .finish_non_exhaustive()
    }
}
