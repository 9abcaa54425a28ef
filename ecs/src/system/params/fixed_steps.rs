//! How much time each fixed step has left over, for drawing between two steps.

use std::sync::Arc;

use super::{SafeParam, safe_params};
use crate::error::{Error, ErrorKind, quoted_list};
use crate::system::{Context, ParamHook, Setup, Unavailable};
use crate::world::World;

/// The name of a system or group, and how much of its fixed step is left over.
type StepFraction = (Arc<str>, f32);

/// The parameter for [`World::step_fraction`].
///
/// ```
/// use std::time::Duration;
///
/// use ecs::FixedSteps;
/// use ecs::prelude::*;
///
/// fn draw(steps: FixedSteps) -> Result<(), ecs::Error> {
///     // Each body is drawn this far from its last position to its present one.
///     assert_eq!(steps.fraction("physics")?, 0.5);
///     Ok(())
/// }
///
/// let step = Duration::from_millis(10);
/// let frame = Duration::from_millis(25);
/// let physics = SystemGroup::new("physics").add_system(|| {}).fixed_step(step, 5, move || frame);
/// let mut world = World::new();
/// let mut pipeline = Pipeline::builder().add_systems((physics, draw)).build_and_init(&mut world)?;
/// pipeline.run(&mut world)?;
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct FixedSteps<'w>(&'w [StepFraction]);

impl FixedSteps<'_> {
    /// See [`World::step_fraction`].
    ///
    /// # Errors
    /// Unless exactly one system or group in the world's pipelines has that name and a fixed step.
    pub fn fraction(&self, name: &str) -> Result<f32, Error> {
        let all = || self.0.iter().map(|(name, fraction)| (name, *fraction));
        find_fixed_step(name, all)
    }
}

impl World {
    /// How much of a step the [`fixed_step`](crate::SystemExt::fixed_step) of the system or group
    /// with this name has left over, from 0 to 1. A system takes [`FixedSteps`].
    ///
    /// # Errors
    /// Unless exactly one system or group in the world's pipelines has that name and a fixed step.
    #[doc(alias = "overstep_fraction")]
    pub fn step_fraction(&self, name: &str) -> Result<f32, Error> {
        find_fixed_step(name, || self.store.progress.step_fractions())
    }
}

/// What `all` gives for the one fixed step with this name. It is called again for an error that lists the names.
pub(crate) fn find_fixed_step<'a, T, I: Iterator<Item = (&'a Arc<str>, T)>>(
    name: &str,
    all: impl Fn() -> I,
) -> Result<T, Error> {
    let mut found = all().filter(|&(own, _)| **own == *name);
    let Some((_, value)) = found.next() else {
        let known = quoted_list(all().map(|(name, _)| name));
        let known = if known.is_empty() { "none" } else { &known };
        let message = format!(
            "no system or group named `{name}` has a fixed step; those that have are: {known}"
        );
        return Err(Error::new(ErrorKind::Missing, message));
    };
    if found.next().is_some() {
        let message = format!(
            "several fixed steps are named `{name}`; give each its own name with `.named(..)`"
        );
        return Err(Error::new(ErrorKind::Duplicate, message));
    }
    Ok(value)
}

/// The parameter hook that copies the fractions out of the world before each call.
struct StepFractions(Vec<StepFraction>);

impl ParamHook for StepFractions {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        self.0.clear();
        for (name, fraction) in world.store.progress.step_fractions() {
            self.0.push((name.clone(), fraction));
        }
        Ok(())
    }
}

impl SafeParam for FixedSteps<'_> {
    type Param<'w> = FixedSteps<'w>;
    type State = usize;

    fn init(setup: &mut Setup<'_>) -> usize {
        setup.add_hook(StepFractions(Vec::new()))
    }

    fn get<'w>(hook: &'w mut usize, context: Context<'w>) -> Result<FixedSteps<'w>, Unavailable> {
        let StepFractions(fractions) = context.param_hook(*hook)?;
        Ok(FixedSteps(fractions))
    }
}

safe_params! {
    #[diagnostic::do_not_recommend]
    [] FixedSteps<'_>;
}
