//! Prefabs, and copies of trees.

#[cfg(feature = "serde")]
mod file;
mod handles;
mod instance;
mod library;
mod moving;
mod source;
mod tree;
mod values;

use std::fmt;
use std::sync::Arc;

pub use library::Prefabs;
use values::Template;

use crate::component::BundleLayout;
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::Boxed;
use crate::world::WorldId;

/// The plan of an entity, with any children and the links among them, to make instances of.
///
/// One comes from a file of [`Prefabs`], or from living entities with [`capture`](Self::capture).
/// It can be used in any world, and cloning it is cheap.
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
    ///
    /// A target past the end of `parts` is one of `outsiders`.
    links: Vec<([u32; 2], Template)>,
    /// The entities outside a captured tree that its links lead to.
    outsiders: Vec<Entity>,
    /// Only a prefab that names entities outside itself has a home.
    home: Option<PrefabHome>,
}

/// The world in which a prefab's handles and links to the outside have a meaning.
struct PrefabHome {
    world: WorldId,
    /// The prefab for all other worlds, without those links and with dead handles.
    abroad: Result<Prefab, Error>,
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
    #[cfg(feature = "serde")]
    fn new(values: Vec<Template>) -> Self {
        Self::with_layout(values.iter().map(Template::id).collect(), values)
    }

    fn with_layout(layout: BundleLayout, values: Vec<Template>) -> Self {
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

#[cfg(feature = "inspector")]
impl Prefab {
    /// The types of the components and links that it has, some of them several times.
    pub(crate) fn types(&self) -> impl Iterator<Item = crate::component::ComponentId> {
        let components = self.0.parts.iter().flat_map(|part| &part.layout.ids);
        let relations = self.0.links.iter().map(|(_, data)| data.id());
        components.copied().chain(relations)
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
