//! Building masks, and combining them.

use super::{Mask, TargetFilter};
use crate::component::{Component, ComponentId};
use crate::error::{Error, ErrorKind};

/// Collects the conditions of a [`Mask`].
#[derive(Clone, Debug, Default)]
#[must_use = "call `build` to get the mask"]
pub struct MaskBuilder {
    inc: Vec<ComponentId>,
    exc: Vec<ComponentId>,
    any: Vec<ComponentId>,
    /// The masks to combine, each with its order.
    parts: Vec<(i32, Mask)>,
    includes_disabled: bool,
    targets: Vec<TargetFilter>,
}

impl MaskBuilder {
    /// Requires a `T`.
    pub fn inc<T: Component>(self) -> Self {
        self.inc_id(ComponentId::of::<T>())
    }

    /// Forbids a `T`.
    pub fn exc<T: Component>(self) -> Self {
        self.exc_id(ComponentId::of::<T>())
    }

    /// Adds `T` to the components of which an entity must have at least one.
    pub fn any<T: Component>(self) -> Self {
        self.any_id(ComponentId::of::<T>())
    }

    /// As [`inc`](Self::inc), by id.
    pub fn inc_id(mut self, id: ComponentId) -> Self {
        self.inc.push(id);
        self
    }

    /// As [`exc`](Self::exc), by id.
    pub fn exc_id(mut self, id: ComponentId) -> Self {
        self.exc.push(id);
        self
    }

    /// As [`any`](Self::any), by id.
    pub fn any_id(mut self, id: ComponentId) -> Self {
        self.any.push(id);
        self
    }

    /// Lets [`Disabled`](crate::Disabled) entities match too, as `Opt<&Disabled>` does in an aspect.
    pub fn include_disabled(mut self) -> Self {
        self.includes_disabled = true;
        self
    }

    pub(crate) fn target(mut self, filter: TargetFilter) -> Self {
        self.targets.push(filter);
        self
    }

    /// Adds another mask's conditions.
    ///
    /// Combined masks apply by ascending `order`, then as added, and this builder's own conditions
    /// come last. Where two contradict each other, the later one wins.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(TagComponent)] struct Enemy;
    /// # #[derive(TagComponent)] struct Asleep;
    /// let awake = Mask::builder().inc::<Enemy>().exc::<Asleep>().build()?;
    /// let asleep = Mask::builder().combine(&awake, 0).inc::<Asleep>().build()?;
    /// assert_eq!(asleep.to_string(), "inc(Asleep, Enemy)");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn combine(mut self, mask: &Mask, order: i32) -> Self {
        self.parts.push((order, mask.clone()));
        self
    }

    /// Returns the mask.
    ///
    /// # Errors
    /// If its own conditions both ask for a component and exclude it.
    pub fn build(mut self) -> Result<Mask, Error> {
        let mut wanted = self.inc.iter().chain(&self.any);
        if let Some(id) = wanted.find(|id| self.exc.contains(id)) {
            let message = format!(
                "`{id}` is both included and excluded; leave one of the two conditions out"
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        let own = Mask {
            inc: self.inc,
            exc: self.exc,
            any: vec![self.any],
            includes_disabled: self.includes_disabled,
            changes: Vec::new(),
            targets: self.targets,
        };
        self.parts.sort_by_key(|&(order, _)| order);
        let mut mask = Mask::default();
        for (_, part) in self.parts {
            mask = overridden_by(mask, part);
        }
        mask = overridden_by(mask, own);

        mask.any.retain(|set| !set.is_empty());
        for set in &mut mask.any {
            make_canonical(set);
        }
        make_canonical(&mut mask.any);
        make_canonical(&mut mask.inc);
        make_canonical(&mut mask.exc);
        if mask.includes_disabled || mask.names_disabled_tag() {
            mask = mask.including_disabled();
        }
        Ok(mask)
    }
}

/// Adds the conditions of `later` to `mask`, and drops those of `mask` that contradict them.
fn overridden_by(mut mask: Mask, later: Mask) -> Mask {
    mask.inc.retain(|id| !later.exc.contains(id));
    for set in &mut mask.any {
        set.retain(|id| !later.exc.contains(id));
    }
    let named = later.components();
    mask.exc.retain(|id| !named.contains(id));

    mask.inc.extend(later.inc);
    mask.exc.extend(later.exc);
    mask.any.extend(later.any);
    for filter in later.targets {
        if !mask.targets.contains(&filter) {
            mask.targets.push(filter);
        }
    }
    mask.includes_disabled |= later.includes_disabled;
    mask
}

/// Sorts a set and drops its repeats, so that masks with the same conditions are equal.
fn make_canonical<T: Ord>(set: &mut Vec<T>) {
    set.sort();
    set.dedup();
}
