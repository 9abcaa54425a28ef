//! The parameter for the entities that woke a reactive system.

use std::ops::Deref;

use super::{SafeParam, safe_params};
use crate::entity::Entity;
use crate::selection::{Selection, Span, sealed};
use crate::system::{Context, Reaction, Setup, Unavailable};

/// The entities that woke a reactive system, each once. It derefs to a [`Span`].
///
/// They are alive and still match, unless the system reacts to
/// [`Trigger::Left`](crate::Trigger::Left). See [`SystemExt::reacts_to`](crate::SystemExt::reacts_to).
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(TagComponent)] struct Frozen;
/// # #[derive(Component, Clone, Default)] struct Score(u32);
/// # let mut world = World::new();
/// fn count_frozen(newly_frozen: Collected, mut score: ResMut<Score>) {
///     score.0 += newly_frozen.len() as u32;
/// }
///
/// let frozen = Mask::builder().inc::<Frozen>().build()?;
/// let mut pipeline = Pipeline::builder()
///     .init_resource(Score(0))
///     .add_system(count_frozen.reacts_to(&frozen, [ecs::Trigger::Entered]))
///     .build_and_init(&mut world)?;
/// world.spawn(Frozen);
/// pipeline.run(&mut world)?;
/// assert_eq!(world.resource::<Score>().unwrap().0, 1);
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Collected<'w>(&'w Span);

impl Deref for Collected<'_> {
    type Target = Span;

    fn deref(&self) -> &Span {
        self.0
    }
}

impl sealed::Sealed for Collected<'_> {}

impl Selection for Collected<'_> {
    fn handles(&self) -> impl Iterator<Item = Entity> {
        self.0.handles()
    }
}

impl<'w> IntoIterator for Collected<'w> {
    type Item = Entity;
    type IntoIter = <&'w Span as IntoIterator>::IntoIter;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'w> IntoIterator for &Collected<'w> {
    type Item = Entity;
    type IntoIter = <&'w Span as IntoIterator>::IntoIter;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl SafeParam for Collected<'_> {
    type Param<'w> = Collected<'w>;
    type State = usize;

    fn init(setup: &mut Setup<'_>) -> usize {
        setup.reaction.unwrap_or_else(|| {
            let message = "`Collected` is only for a reactive system; add \
                           `.reacts_to(mask, triggers)`, or `#[system(entered(MyAspect))]`";
            setup.report(message.to_owned());
            // The build fails, so this position is never used.
            0
        })
    }

    #[inline]
    fn get<'w>(
        reaction: &'w mut usize,
        context: Context<'w>,
    ) -> Result<Collected<'w>, Unavailable> {
        let reaction: &Reaction = context.param_hook(*reaction)?;
        Ok(Collected(&reaction.collected))
    }
}

safe_params! {
    #[diagnostic::do_not_recommend] [] Collected<'_>;
}
