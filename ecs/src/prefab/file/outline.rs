//! How large a prefab will be, found without expanding it.
//!
//! A few lines can describe millions of entities. An outline shares all that it inherits, so the outlines of a file
//! take time and memory in proportion to its text, and a file over a limit is refused before anything is built.

use std::collections::HashMap;
use std::sync::Arc;

use super::context::FileContext;
use super::syntax::{DEEPEST, PrefabDefinition};
use crate::component::ComponentId;
use crate::error::{Error, ErrorKind};
use crate::save::format::syntax::PlacedKey;

/// How many entities one prefab may expand to.
const MOST_PARTS: usize = 1 << 16;

/// A prefab or one of its parts, as the changes to what it inherits.
#[derive(Default)]
pub(super) struct PartOutline {
    inherited: Option<Arc<Self>>,
    is_a: Option<String>,
    /// `None` stands for a child that has been removed.
    children: HashMap<String, Option<Arc<Self>>>,
    /// `false` stands for a component that has been removed.
    components: HashMap<ComponentId, bool>,
    descendants: usize,
    /// The descendants, and the components and links of all. A link that an heir replaces or loses still counts.
    size: usize,
    /// How far below it its deepest part lies, or lay before it was removed.
    depth: usize,
}

impl PartOutline {
    fn starting_from(inherited: Arc<Self>) -> Self {
        Self {
            is_a: inherited.is_a.clone(),
            descendants: inherited.descendants,
            size: inherited.size,
            depth: inherited.depth,
            inherited: Some(inherited),
            ..Self::default()
        }
    }

    /// This outline and all that it inherits from, nearest first.
    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |layer| layer.inherited.as_deref())
    }

    fn set_component(&mut self, id: ComponentId, is_present: bool) {
        let was_present = self.layers().find_map(|layer| layer.components.get(&id));
        self.size -= usize::from(was_present == Some(&true));
        self.size += usize::from(is_present);
        self.components.insert(id, is_present);
    }

    fn remove_child(&mut self, name: &str) -> Option<Arc<Self>> {
        let child = self.layers().find_map(|layer| layer.children.get(name));
        let child = child?.clone()?;
        self.descendants -= 1 + child.descendants;
        self.size -= 1 + child.size;
        self.children.insert(name.to_owned(), None);
        Some(child)
    }

    fn add_child(&mut self, name: &str, child: Self) {
        self.descendants += 1 + child.descendants;
        self.size += 1 + child.size;
        self.depth = self.depth.max(1 + child.depth);
        self.children.insert(name.to_owned(), Some(Arc::new(child)));
    }
}

/// Makes the outline of one prefab, and counts it towards the limits.
pub(super) struct Outliner<'o> {
    pub context: &'o FileContext<'o>,
    pub prefab: &'o str,
    /// Finds the outline of a prefab that an `is_a` names.
    pub parent: &'o dyn Fn(&str) -> Arc<PartOutline>,
}

impl Outliner<'_> {
    /// `inherited` is the child that had this name, and `level` says how far below the root it lies.
    pub fn outline(
        &self,
        name: &PlacedKey<'_>,
        definition: &PrefabDefinition<'_>,
        inherited: Option<Arc<PartOutline>>,
        level: usize,
    ) -> Result<PartOutline, Error> {
        let inherited = inherited.filter(|child| definition.keeps(child.is_a.as_deref()));
        let mut outline = match (inherited, &definition.is_a) {
            (Some(child), _) => PartOutline::starting_from(child),
            (None, Some(is_a)) => {
                let parent = (self.parent)(&is_a.text);
                self.context.spend(parent.size, is_a.at)?;
                PartOutline {
                    is_a: Some(is_a.text.clone()),
                    ..PartOutline::starting_from(parent)
                }
            }
            (None, None) => PartOutline::default(),
        };
        for id in &definition.remove_components {
            outline.set_component(self.context.find_type(id)?, false);
        }
        for (id, _) in &definition.components.0 {
            outline.set_component(self.context.find_type(id)?, true);
        }
        for (_, links) in &definition.links.0 {
            outline.size += links.len();
        }
        for name in &definition.remove_children {
            outline.remove_child(&name.text);
        }
        self.context.by_name(&definition.children, "children")?;
        for (name, definition) in &definition.children.0 {
            self.context.spend(1, name.at)?;
            let inherited = outline.remove_child(&name.text);
            let child = self.outline(name, definition, inherited, level + 1)?;
            outline.add_child(&name.text, child);
        }
        self.check(&outline, level, name.at)?;
        Ok(outline)
    }

    fn check(&self, outline: &PartOutline, level: usize, place: &str) -> Result<(), Error> {
        let excess = if 1 + outline.descendants > MOST_PARTS {
            format!("expands to more than {MOST_PARTS} entities")
        } else if level + outline.depth > DEEPEST {
            format!("has parts more than {DEEPEST} below its root")
        } else {
            return Ok(());
        };
        let cause = format!("prefab {:?} {excess}", self.prefab);
        Err(self.context.error(ErrorKind::Limit, place, cause))
    }
}
