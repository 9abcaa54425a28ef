//! Prefabs, and copies of trees.

#[cfg(feature = "serde")]
mod file;
mod instance;
mod library;
mod tree;
mod values;

use std::fmt;
use std::sync::Arc;

pub use library::Prefabs;
use values::Template;

use crate::component::BundleLayout;
use crate::storage::Boxed;

/// The plan of an entity, with any children and the links among them, to make instances of.
///
/// One comes from a file of [`Prefabs`], or from living entities with [`capture`](Self::capture).
/// It belongs to no world, and cloning it is cheap.
///
/// ```
/// use ecs::Prefab;
/// use ecs::prelude::*;
///
/// #[derive(Component, Clone, Debug, PartialEq)]
/// struct Health(i32);
///
/// #[derive(Component, Clone)]
/// struct Position(i32);
///
/// let mut workshop = World::new();
/// let model = workshop.spawn((Health(20), Position(0)));
/// let wolf = Prefab::capture(&workshop, model)?;
///
/// let mut world = World::new();
/// let pack = world.instantiate_batch(&wolf, (0..5).map(Position))?;
/// assert_eq!(world.get::<Health>(pack[4]), Some(&Health(20)));
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "Scene")]
#[derive(Clone)]
pub struct Prefab(Arc<PrefabPlan>);

/// What an instance of a prefab is made of.
#[derive(Default)]
struct PrefabPlan {
    /// One for each entity. The root is first.
    parts: Vec<PrefabPart>,
    /// The links, including those of `ChildOf`. Each has the positions of its source and target in `parts`.
    links: Vec<([u32; 2], Template)>,
}

/// The components of one entity of a prefab.
struct PrefabPart {
    layout: BundleLayout,
    /// The values that an instance gets by copying their bytes.
    bitwise: Vec<Arc<Boxed>>,
    /// The values that are copied one by one.
    others: Vec<Template>,
}

impl PrefabPart {
    fn new(values: Vec<Template>) -> Self {
        let layout = values.iter().map(Template::id).collect();
        let mut bitwise = Vec::new();
        let mut others = Vec::new();
        for template in values {
            match template.plain() {
                Some(value) if value.is_copied_as_bytes() => bitwise.push(Arc::clone(value)),
                _ => others.push(template),
            }
        }
        Self {
            layout,
            bitwise,
            others,
        }
    }
}

/// Shows the components of each part.
impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Prefab ")?;
        f.debug_list()
            .entries(self.0.parts.iter().map(|part| &part.layout.ids))
            .finish()
    }
}
