//! An aspect that is put together at run time.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use super::plan::{Description, Plan, TermRole, Usage};
use crate::component::{ChangeFlag, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::mask::{Mask, MaskBuilder};
use crate::util::panics::lock;

/// What a system that is made at run time reads, writes and filters on.
///
/// Give it to the system with [`with_aspect`](crate::SystemExt::with_aspect), and take its rows as
/// [`DynamicRows`](crate::DynamicRows), which has an example. The types may be compiled or defined at run time.
#[derive(Clone, Debug, Default)]
#[must_use = "give it to a system with `with_aspect`"]
pub struct DynamicAspect {
    conditions: MaskBuilder,
    pub(crate) components: Vec<ValueUse>,
    pub(crate) resources: Vec<ValueUse>,
    pub(crate) changes: Vec<(ComponentId, ChangeFlag)>,
}

/// A type whose values an aspect uses. Each type comes once in a list of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueUse {
    pub id: ComponentId,
    pub may_write: bool,
}

impl ValueUse {
    pub fn usage(self) -> Usage {
        if self.may_write {
            Usage::Write
        } else {
            Usage::Read
        }
    }

    fn add_to(self, uses: &mut Vec<Self>) {
        match uses.iter_mut().find(|earlier| earlier.id == self.id) {
            Some(earlier) => earlier.may_write |= self.may_write,
            None => uses.push(self),
        }
    }
}

impl DynamicAspect {
    /// An aspect that matches every entity and uses nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// As `Inc<&T>`.
    pub fn read(self, id: ComponentId) -> Self {
        self.read_optional(id).inc(id)
    }

    /// As `Inc<&mut T>`. Components are added and removed with [`Commands`](crate::Commands).
    pub fn write(self, id: ComponentId) -> Self {
        self.write_optional(id).inc(id)
    }

    /// As `Opt<&T>`.
    pub fn read_optional(mut self, id: ComponentId) -> Self {
        let may_write = false;
        ValueUse { id, may_write }.add_to(&mut self.components);
        self
    }

    /// As `Opt<&mut T>`.
    pub fn write_optional(mut self, id: ComponentId) -> Self {
        let may_write = true;
        ValueUse { id, may_write }.add_to(&mut self.components);
        self
    }

    /// Requires a component, without using its value.
    pub fn inc(mut self, id: ComponentId) -> Self {
        self.conditions = self.conditions.inc_id(id);
        self
    }

    /// As `Exc<&T>`.
    pub fn exc(mut self, id: ComponentId) -> Self {
        self.conditions = self.conditions.exc_id(id);
        self
    }

    /// Adds the conditions of a mask. Where they contradict the aspect's own, those win.
    pub fn matching(mut self, mask: &Mask) -> Self {
        self.conditions = self.conditions.combine(mask, 0);
        self
    }

    /// As `Added<&T>`. The type must be tracked, here and in the next two methods.
    pub fn added(mut self, id: ComponentId) -> Self {
        self.changes.push((id, ChangeFlag::Added));
        self.inc(id)
    }

    /// As `Changed<&T>`.
    pub fn changed(mut self, id: ComponentId) -> Self {
        self.changes.push((id, ChangeFlag::Changed));
        self.inc(id)
    }

    /// As `Removed<&T>`.
    pub fn removed(mut self, id: ComponentId) -> Self {
        self.changes.push((id, ChangeFlag::Removed));
        self
    }

    /// As `Res<T>`.
    pub fn read_resource(mut self, id: ComponentId) -> Self {
        let may_write = false;
        ValueUse { id, may_write }.add_to(&mut self.resources);
        self
    }

    /// As `ResMut<T>`.
    pub fn write_resource(mut self, id: ComponentId) -> Self {
        let may_write = true;
        ValueUse { id, may_write }.add_to(&mut self.resources);
        self
    }

    /// Every type that it names, in the version that it was given.
    pub(crate) fn ids(&self) -> Vec<ComponentId> {
        let uses = self.components.iter().chain(&self.resources);
        let mut ids = Vec::from_iter(uses.map(|used| used.id));
        ids.extend(self.changes.iter().map(|&(id, _)| id));
        if let Ok(mask) = self.conditions.clone().build() {
            ids.extend(mask.components());
        }
        ids
    }

    /// The plan for its components. Plans are never freed, so equal aspects share one.
    pub(crate) fn plan(&self) -> Result<&'static Plan, Error> {
        static PLANS: LazyLock<Mutex<HashMap<PlanKey, &Plan>>> = LazyLock::new(Mutex::default);
        self.check_uses()?;
        let key = PlanKey {
            mask: self.conditions.clone().build()?,
            components: self.components.clone(),
            changes: self.changes.clone(),
        };
        let mut plans = lock(&PLANS);
        if let Some(plan) = plans.get(&key) {
            return Ok(plan);
        }
        let plan = Plan::new(&|description| key.describe(description), "DynamicAspect")?;
        let plan = Box::leak(Box::new(plan));
        plans.insert(key, plan);
        Ok(plan)
    }

    fn check_uses(&self) -> Result<(), Error> {
        let refusal = |message| Err(Error::new(ErrorKind::Conflict, message));
        for ValueUse { id, .. } in self.components.iter().chain(&self.resources) {
            if id.is_internal() {
                return refusal(format!(
                    "`{id}` is not a component, so an aspect cannot read or write it"
                ));
            }
        }
        for &ValueUse { id, may_write } in &self.components {
            if may_write && id.info().is_replace_only {
                return refusal(format!(
                    "`{id}` is `replace_only`, so it cannot be written in place; `read` it, and \
                     change it with `Commands::set_field`"
                ));
            }
        }
        Ok(())
    }
}

/// All that a plan is made from.
#[derive(PartialEq, Eq, Hash)]
struct PlanKey {
    mask: Mask,
    components: Vec<ValueUse>,
    changes: Vec<(ComponentId, ChangeFlag)>,
}

impl PlanKey {
    fn describe(&self, description: &mut Description) {
        description.mask(&self.mask);
        for used in &self.components {
            // The mask says which are required, and no term checks a condition itself.
            description.borrow_id(used.id, used.usage(), TermRole::Optional);
        }
        for &(id, flag) in &self.changes {
            description.changes(id, flag, None);
        }
    }
}
