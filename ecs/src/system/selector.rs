//! Picking systems, modules or groups by type or by name.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::fmt;

use crate::meta::short_name;

/// Picks systems, modules or groups of a pipeline, to switch, to remove or to order by. A string is one too, and
/// picks by name.
///
/// ```
/// # use ecs::{SystemSelector, prelude::*};
/// # fn wander() {}
/// # let mut world = World::new();
/// let mut pipeline = Pipeline::builder().add_system(wander).build(&mut world)?;
/// pipeline.set_enabled(SystemSelector::function(wander), false)?;
/// assert!(!pipeline.is_enabled("wander")?);
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SystemSelector {
    type_id: Option<TypeId>,
    name: Cow<'static, str>,
}

impl SystemSelector {
    /// The struct systems or the modules of type `T`.
    pub fn of<T: 'static>() -> Self {
        Self {
            type_id: Some(TypeId::of::<T>()),
            name: type_name::<T>().into(),
        }
    }

    /// The systems made from this function.
    pub fn function<F: 'static>(_function: F) -> Self {
        Self::of::<F>()
    }

    /// Two selectors that pick the same systems have the same key.
    pub(crate) fn key(&self) -> (Option<TypeId>, &str) {
        match self.type_id {
            Some(type_id) => (Some(type_id), ""),
            None => (None, &self.name),
        }
    }

    /// Whether this picks a system, module or group that has this type and name.
    pub(crate) fn picks(&self, type_id: Option<TypeId>, name: &str) -> bool {
        match self.type_id {
            Some(_) => self.type_id == type_id,
            None => self.name == name,
        }
    }
}

impl From<&'static str> for SystemSelector {
    fn from(name: &'static str) -> Self {
        Self {
            type_id: None,
            name: name.into(),
        }
    }
}

impl From<String> for SystemSelector {
    fn from(name: String) -> Self {
        Self {
            type_id: None,
            name: name.into(),
        }
    }
}

impl fmt::Display for SystemSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.type_id {
            Some(_) => f.pad(&short_name(&self.name)),
            None => f.pad(&self.name),
        }
    }
}
