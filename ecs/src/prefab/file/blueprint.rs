//! A prefab of a file in the form that others inherit from.

use std::sync::Arc;

use super::written::WrittenValue;
use crate::component::ComponentId;
use crate::prefab::values::Template;
use crate::prefab::{Prefab, PrefabPart, PrefabPlan};
use crate::relation::{ChildOf, LinkStore, PartName};

pub(super) struct PrefabBlueprint {
    /// The root is first, and each part comes after its parent.
    pub parts: Vec<BlueprintPart>,
    /// Each has the positions of its source and its target.
    pub links: Vec<([u32; 2], PartValue)>,
}

#[derive(Clone)]
pub(super) struct BlueprintPart {
    pub parent: u32,
    /// That of the root is the prefab's.
    pub name: PartName,
    /// The prefab that a child is made from.
    pub is_a: Option<Arc<str>>,
    pub values: Vec<PartValue>,
}

/// A component of a part, or the data of a link.
#[derive(Clone)]
pub(super) struct PartValue {
    pub template: Template,
    pub source: Arc<ValueSource>,
}

/// What a value was read from.
pub(super) struct ValueSource {
    pub written: WrittenValue,
    /// The label of each of the template's targets.
    pub labels: Vec<String>,
}

impl BlueprintPart {
    /// The position of a component in `values`.
    pub fn position(&self, id: ComponentId) -> Option<usize> {
        self.ids().position(|other| other == id)
    }

    pub fn ids(&self) -> impl Iterator<Item = ComponentId> {
        self.values.iter().map(|value| value.template.id())
    }
}

impl PrefabBlueprint {
    pub fn to_prefab(&self) -> Prefab {
        let child_of = Template::new(
            ComponentId::of::<LinkStore<ChildOf>>(),
            Box::new(ChildOf),
            Default::default(),
        );
        let name_id = ComponentId::of::<PartName>();
        let mut plan = PrefabPlan::default();
        for (node, at) in self.parts.iter().zip(0..) {
            let mut values = Vec::from_iter(node.values.iter().map(|value| value.template.clone()));
            if at > 0 {
                values.retain(|value| value.id() != name_id);
                values.push(Template::new(
                    name_id,
                    Box::new(node.name.clone()),
                    Default::default(),
                ));
                plan.links.push(([at, node.parent], child_of.clone()));
            }
            plan.parts.push(PrefabPart::new(values));
        }
        for (ends, data) in &self.links {
            plan.links.push((*ends, data.template.clone()));
        }
        Prefab(Arc::new(plan))
    }
}
