//! Finding a part of a prefab's instance by its name.

use std::sync::Arc;

use super::graph::SearchScope;
use super::{ChildOf, Links};
use crate::aspect::{Opt, Pool};
use crate::component::access::ReplaceOnly;
use crate::component::built_in_component;
use crate::component::probe::Probe;
use crate::entity::Entity;
use crate::meta::built_in_meta;
use crate::world::World;

/// The name that a child has in its [`Prefab`](crate::Prefab), by which [`World::part`] finds it.
///
/// To rename a part, insert another. It cannot be changed in place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "String", into = "String")
)]
pub struct PartName(Arc<str>);

built_in_meta!(
    PartName,
    id: Some("ecs.part_name"),
    description: &["The name that the entity has among the parts of its parent."],
);

built_in_component!(PartName, ReplaceOnly, |descriptor| {
    Probe(descriptor).find_clone();
    Probe(descriptor).find_debug();
    descriptor.frozen();
    #[cfg(feature = "serde")]
    {
        Probe(descriptor).find_serde();
        descriptor.save_first_version();
    }
});

impl PartName {
    /// Give one to a child that you spawn yourself, to find it in copies of the tree too.
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for PartName {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl From<PartName> for String {
    fn from(name: PartName) -> Self {
        name.as_str().to_owned()
    }
}

impl Links<ChildOf> {
    /// As [`World::part`], in a system that takes an `Opt<&PartName>`.
    pub fn part(&self, root: Entity, path: &str, names: &Pool<'_, PartName>) -> Option<Entity> {
        let named = |entity| (entity, names.get(entity).map(|name| &name.0));
        let version = || names.version();
        let cache = &self.graph.names;
        let by_path = path.split('/').try_fold(root, |parent, name| {
            let children = || self.children(parent).map(named);
            cache.find(name, SearchScope::Children(parent), children, version)
        });
        let descendants = || self.descendants(root).map(named);
        by_path.or_else(|| cache.find(path, SearchScope::Descendants(root), descendants, version))
    }
}

impl World {
    /// The part of an instance that has this path of [`PartName`]s, such as `"tower/gun"`. A single name
    /// that no child has is looked for further down, and the first such part is taken.
    ///
    /// A look-up searches the parts in order. Many look-ups share a table, and each then takes constant time, until a
    /// name or a link of `ChildOf` changes.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// let ship = world.spawn(Position(0));
    /// let turret = world.spawn_child(ship, ecs::PartName::new("turret"))?;
    /// assert_eq!(world.part(ship, "turret"), Some(turret));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn part(&self, root: Entity, path: &str) -> Option<Entity> {
        let names = self.aspect_ref::<Opt<&PartName>>();
        self.links::<ChildOf>().part(root, path, &names)
    }
}
