//! Struct systems.

use std::any::TypeId;
use std::marker::PhantomData;

use super::function::{CallableMethod, Signature};
use super::inject::InjectField;
use super::{
    Body, Call, Cause, Identity, Injector, Layer, Method, Process, ProcessId, SystemConfig,
};
use crate::aspect::Aspect;
use crate::meta::Meta;
use crate::watch::Trigger;

/// A system with state of its own and a method for each process that it takes part in. Derive it.
///
/// The methods take `&mut self` or `&self`, and then any [`SystemParam`](crate::SystemParam)s.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(TagComponent)] struct Enemy;
/// #[derive(System, Default)]
/// #[system(init, run, run_if = is_due, layer = Layer::BEGIN)]
/// struct Waves {
///     #[inject]
///     size: Injected<usize>,
///     count: u32,
/// }
///
/// impl Waves {
///     fn init(&mut self) {
///         self.count = 10;
///     }
///     fn is_due(&self, enemies: Inc<&Enemy>) -> bool {
///         enemies.is_empty()
///     }
///     fn run(&mut self, mut commands: Commands) {
///         self.count += 1;
///         for _ in 0..*self.size {
///             commands.spawn(Enemy);
///         }
///     }
/// }
///
/// let mut world = World::new();
/// let builder = Pipeline::builder().inject(3_usize).add_system(Waves::default());
/// let mut pipeline = builder.build_and_init(&mut world)?;
/// pipeline.run(&mut world)?;
/// pipeline.run(&mut world)?;
/// assert_eq!((world.len(), pipeline.system::<Waves>().unwrap().count), (3, 11));
/// # Ok::<(), ecs::Error>(())
/// ```
pub trait System: Meta + Send + Sized + 'static {
    #[doc(hidden)]
    fn declare(declaration: &mut Declaration<Self>);
}

/// Collects what `#[system(...)]` and `#[inject]` say about `S`.
pub struct Declaration<S> {
    config: SystemConfig,
    methods: Vec<Method>,
    injectors: Vec<Injector>,
    causes: Vec<Cause>,
    system: PhantomData<fn(S) -> S>,
}

impl<S: System> Declaration<S> {
    pub(super) fn configure(system: S) -> SystemConfig {
        let mut declaration = Self {
            config: SystemConfig::new(Identity::Type(TypeId::of::<S>()), S::meta()),
            methods: Vec::new(),
            injectors: Vec::new(),
            causes: Vec::new(),
            system: PhantomData,
        };
        S::declare(&mut declaration);
        let mut config = declaration.config;
        config.body = Body {
            state: Box::new(system),
            methods: declaration.methods,
            injectors: declaration.injectors,
        };
        for cause in declaration.causes {
            config = config.reacting_to(cause);
        }
        config
    }

    /// Has `method` called in process `P`.
    pub fn on<P: Process, F: Signature<M>, M: CallableMethod<S, F, ()>>(&mut self, method: F) {
        let method = Method::new(ProcessId::of::<P>(), M::boxed(method));
        self.methods.push(method);
    }

    /// Has `method` decide whether the system runs.
    pub fn run_if<F: Signature<M>, M: CallableMethod<S, F, bool>>(&mut self, method: F) {
        self.config.conditions.push(Call::new(M::boxed(method)));
    }

    /// Has the system react to a trigger for the filter of `A`.
    pub fn reacts_to<A: Aspect>(&mut self, trigger: Trigger) {
        match A::mask() {
            Ok(mask) => self.causes.push(Cause {
                mask: mask.clone(),
                triggers: vec![trigger],
            }),
            Err(error) => self.config.problems.push(error),
        }
    }

    /// Sets the default layer.
    pub fn layer(&mut self, layer: Layer) {
        self.config.declared_place.layer = Some(layer);
    }

    /// Sets the default order.
    pub fn order(&mut self, order: i32) {
        self.config.declared_place.order = Some(order);
    }

    /// Has a field filled when the pipeline is built.
    pub fn inject<F: InjectField + 'static>(
        &mut self,
        name: &'static str,
        field: fn(&mut S) -> &mut F,
    ) {
        self.injectors.push(Box::new(move |system, injections| {
            match system.downcast_mut() {
                Some(system) => field(system).fill(injections, &format!("field `{name}`")),
                None => Ok(()),
            }
        }));
    }
}
