//! What the modules that are being imported pass on to their systems.

use std::any::TypeId;

use crate::system::{Constraint, SystemPosition, SystemSelector};

/// What a selector can pick a module by.
#[derive(Clone)]
pub(crate) struct ModuleName {
    pub type_id: TypeId,
    pub name: String,
}

impl ModuleName {
    pub fn is(&self, selector: &SystemSelector) -> bool {
        selector.picks(Some(self.type_id), &self.name)
    }
}

/// The layer, order and constraints that a module gives its systems.
#[derive(Clone, Debug, Default)]
pub struct Defaults {
    pub(crate) place: SystemPosition,
    pub(crate) constraints: Vec<Constraint>,
}

/// The modules inside which a system is added. It is empty for a system that is added directly.
#[derive(Clone, Default)]
pub(super) struct ModuleScope {
    /// The outermost module comes first.
    pub modules: Vec<ModuleName>,
    pub defaults: Defaults,
}

impl ModuleScope {
    /// Goes into a further module. `import` is the number of this import, and marks the constraints that it brings.
    pub fn enter(&mut self, module: ModuleName, defaults: Defaults, import: usize) {
        self.modules.push(module);
        self.defaults.place = defaults.place.or(self.defaults.place);
        for mut constraint in defaults.constraints {
            constraint.import = Some(import);
            self.defaults.constraints.push(constraint);
        }
    }
}

/// One import of a module.
pub(super) struct ModuleImport {
    pub type_id: TypeId,
    /// Whether later imports of this type are ignored.
    pub is_unique: bool,
}
