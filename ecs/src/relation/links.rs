//! The links of one relation, with their data.

use std::fmt;

use super::graph::{LinkGraph, LinkId, LinkSide, SOURCE, TARGET};
use super::{Hierarchy, Relation};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::util::bits::BitSet;
use crate::util::buffers::{Buffers, bytes_of_each, shrink_each};

/// All the links of one [`Relation`], readable in both directions.
///
/// A system takes `&Links<R>` or `&mut Links<R>`; elsewhere, call
/// [`World::links`](crate::World::links). An entity's links are in the order that they were made, and
/// listing them takes time in proportion to their number. A dead entity has none.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
/// # #[derive(Relation)] #[relation(many_to_many)] struct Owes(u32);
/// # let mut world = World::new();
/// let [knight, smith] = [0, 1].map(|x| world.spawn(Position(x)));
/// world.link(knight, Owes(40), smith)?;
///
/// let debts: &Links<Owes> = world.links();
/// assert_eq!(debts.get(knight, smith).unwrap().0, 40);
/// assert_eq!(debts.source_count(smith), 1);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "Children", alias = "RelationshipTarget")]
pub struct Links<R> {
    pub(super) graph: LinkGraph,
    /// The data of each link, by [`LinkId`]. A vacant position has `None`.
    pub(super) data: Vec<Option<R>>,
    /// For each [`LinkSide`], the keys of the entities whose tags have yet to be flagged as changed. A new link needs
    /// no entry, as it inserts the tags.
    pub(super) changed_ends: [BitSet; 2],
}

impl<R: Relation> Links<R> {
    pub(super) fn new() -> Self {
        Self {
            graph: LinkGraph::new(R::IS_MANY_TO_MANY),
            data: Vec::new(),
            changed_ends: Default::default(),
        }
    }

    /// How many links there are.
    pub fn len(&self) -> usize {
        self.graph.len()
    }

    /// Whether there is no link.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The data of the link from `source` to `target`, if there is one.
    pub fn get(&self, source: Entity, target: Entity) -> Option<&R> {
        let link = self.graph.find([source, target])?;
        self.data[link as usize].as_ref()
    }

    /// The data of a link, to change. That counts as a change of the tags at both its ends.
    pub fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        let link = self.graph.find([source, target])?;
        self.graph.mark_written(link);
        self.note_change(link);
        self.data[link as usize].as_mut()
    }

    /// What `source` is linked to; of several, the first.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// let ship = world.spawn(Position(0));
    /// let turret = world.spawn_child(ship, Position(1))?;
    /// assert_eq!(world.links::<ChildOf>().target(turret), Some(ship));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "parent")]
    #[inline]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        self.graph.parent(source)
    }

    /// All that `source` is linked to, each with the link's data.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Relation)] #[relation(many_to_many)] struct Owes(u32);
    /// # let mut world = World::new();
    /// let [knight, smith] = [0, 1].map(|x| world.spawn(Position(x)));
    /// world.link(knight, Owes(40), smith)?;
    /// assert!(world.links::<Owes>().targets(knight).map(|(to, debt)| (to, debt.0)).eq([(smith, 40)]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn targets(&self, source: Entity) -> impl Iterator<Item = (Entity, &R)> {
        self.far_ends(source, SOURCE, TARGET)
    }

    /// All that are linked to `target`, each with the link's data.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Relation)] #[relation(many_to_many)] struct Owes(u32);
    /// # let mut world = World::new();
    /// let [knight, smith] = [0, 1].map(|x| world.spawn(Position(x)));
    /// world.link(knight, Owes(40), smith)?;
    /// assert!(world.links::<Owes>().sources(smith).map(|(from, debt)| (from, debt.0)).eq([(knight, 40)]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn sources(&self, target: Entity) -> impl Iterator<Item = (Entity, &R)> {
        self.far_ends(target, TARGET, SOURCE)
    }

    /// For each link that has the entity on the `near` side, its other end and its data.
    fn far_ends(
        &self,
        entity: Entity,
        near: LinkSide,
        far: LinkSide,
    ) -> impl Iterator<Item = (Entity, &R)> {
        self.graph.links(entity, near).filter_map(move |link| {
            let far_end = self.graph.ends(link)[far];
            let data = self.data[link as usize].as_ref()?;
            Some((far_end, data))
        })
    }

    /// How many entities `source` is linked to.
    pub fn target_count(&self, source: Entity) -> usize {
        self.graph.count(source, SOURCE)
    }

    /// How many entities are linked to `target`.
    pub fn source_count(&self, target: Entity) -> usize {
        self.graph.count(target, TARGET)
    }

    /// Every link, as its source, data and target.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &R, Entity)> {
        self.with_data(self.graph.in_order())
    }

    /// Reorders the sources of `target`, such as a parent's children, as if they were linked anew.
    /// Those with equal keys keep their order.
    pub fn sort_sources_by_key<K: Ord>(
        &mut self,
        target: Entity,
        mut key: impl FnMut(Entity) -> K,
    ) {
        let mut links: Vec<_> = self.graph.links(target, TARGET).collect();
        links.sort_by_cached_key(|&link| key(self.graph.ends(link)[SOURCE]));
        links.into_iter().for_each(|link| self.make_anew(link));
    }

    /// Puts a link last among those of its source and of its target, as if it were made anew. It says whether there is
    /// such a link.
    pub fn move_to_end(&mut self, source: Entity, target: Entity) -> bool {
        let link = self.graph.find([source, target]);
        link.map(|link| self.make_anew(link)).is_some()
    }

    /// A number by which links can be put in order again in another world. The sources of a target, and the targets of
    /// a source, come in ascending order of it.
    pub fn rank(&self, source: Entity, target: Entity) -> Option<u64> {
        Some(self.graph.rank(self.graph.find([source, target])?))
    }

    /// A link that is cut and made again goes last, and gets the same id, so its data stays in place.
    fn make_anew(&mut self, link: LinkId) {
        let ends = self.graph.ends(link);
        self.graph.remove(link);
        self.graph.add(ends);
        self.note_change(link);
    }

    /// Has the tags at both ends of a link count as changed.
    #[inline]
    fn note_change(&mut self, link: LinkId) {
        for (keys, end) in self.changed_ends.iter_mut().zip(self.graph.ends(link)) {
            keys.insert(end.key());
        }
    }

    /// Makes a link. Returns the target and data of the one that it replaces.
    pub(super) fn link(
        &mut self,
        ends: [Entity; 2],
        data: R,
    ) -> Result<Option<(Entity, R)>, Error> {
        let [source, target] = ends;
        if let Some(link) = self.graph.find(ends) {
            self.graph.mark_written(link);
            let old_data = self.data[link as usize].replace(data);
            return Ok(old_data.map(|old_data| (target, old_data)));
        }
        let name = R::meta().declared_name();
        if R::IS_HIERARCHY && self.graph.would_cycle(ends) {
            let message = format!(
                "entity {source} cannot be `{name}` {target}, as it would be its own ancestor; \
                 unlink {target} first"
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        if self.graph.is_full() {
            let message = format!("`{name}` has {} links, which is the limit", self.len());
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let mut replaced = None;
        if !R::IS_MANY_TO_MANY
            && let Some(old_link) = self.graph.first(source, SOURCE)
        {
            let old_target = self.graph.ends(old_link)[TARGET];
            replaced = self.cut(old_link).map(|old_data| (old_target, old_data));
        }
        let link = self.graph.add(ends) as usize;
        if link >= self.data.len() {
            self.data.resize_with(link + 1, || None);
        }
        self.data[link] = Some(data);
        Ok(replaced)
    }

    /// The source, data and target of each of these links.
    pub(super) fn with_data(
        &self,
        links: Vec<LinkId>,
    ) -> impl Iterator<Item = (Entity, &R, Entity)> {
        links.into_iter().filter_map(|link| {
            let [source, target] = self.graph.ends(link);
            Some((source, self.data[link as usize].as_ref()?, target))
        })
    }

    /// Cuts a link, and returns its data. Removing the tags is left to the caller.
    pub(super) fn cut(&mut self, link: LinkId) -> Option<R> {
        self.note_change(link);
        self.graph.remove(link);
        self.data[link as usize].take()
    }
}

impl<R: Relation> Buffers for Links<R> {
    fn bytes(&self) -> usize {
        self.graph.bytes() + self.data.bytes() + bytes_of_each(&self.changed_ends)
    }

    /// Makes the links again in their order, which leaves no gaps.
    fn shrink_to_fit(&mut self) {
        let mut old = std::mem::replace(self, Self::new());
        self.changed_ends = std::mem::take(&mut old.changed_ends);
        shrink_each(&mut self.changed_ends);
        self.data.reserve_exact(old.len());
        for link in old.graph.in_order() {
            self.graph.add(old.graph.ends(link));
            self.data.push(old.data[link as usize].take());
        }
    }
}

/// Walks of a hierarchy. None of them recurses.
impl<R: Hierarchy> Links<R> {
    /// The children of `parent`, in order.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// let ship = world.spawn(Position(0));
    /// let turret = world.spawn_child(ship, Position(1))?;
    /// assert!(world.links::<ChildOf>().children(ship).eq([turret]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        self.graph
            .links(parent, TARGET)
            .map(|link| self.graph.ends(link)[SOURCE])
    }

    /// The entity's parent, that one's parent, and so on.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// let ship = world.spawn(Position(0));
    /// let turret = world.spawn_child(ship, Position(1))?;
    /// let gun = world.spawn_child(turret, Position(2))?;
    /// assert!(world.links::<ChildOf>().ancestors(gun).eq([turret, ship]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "iter_ancestors")]
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.graph.ancestors(entity)
    }

    /// All that are below the entity, depth first, with each parent before its children.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # let mut world = World::new();
    /// let ship = world.spawn(Position(0));
    /// let turret = world.spawn_child(ship, Position(1))?;
    /// let gun = world.spawn_child(turret, Position(2))?;
    /// assert!(world.links::<ChildOf>().descendants(ship).eq([turret, gun]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[doc(alias = "iter_descendants")]
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.graph
            .below(entity)
            .map(|link| self.graph.ends(link)[SOURCE])
    }

    /// The entities that have children and no parent.
    pub fn roots(&self) -> impl Iterator<Item = Entity> {
        self.graph.roots()
    }

    /// Every `(child, parent)` pair, with each entity's own pair before those of its children: the
    /// order for passing transforms down.
    ///
    /// The first call makes a list, which later ones reuse. Only the trees in which a link has
    /// changed are walked again.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Offset(f32);
    /// # #[derive(Component)] struct Position(f32);
    /// fn place(tree: &Links<ChildOf>, offsets: Inc<&Offset>, mut positions: Inc<&mut Position>) {
    ///     for (child, parent) in tree.parents_first() {
    ///         positions[child].0 = positions[parent].0 + offsets[child].0;
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let [muzzle, turret, tank] = [1.0, 10.0, 100.0].map(|x| world.spawn((Offset(x), Position(x))));
    /// world.link(muzzle, ChildOf, turret)?;
    /// world.link(turret, ChildOf, tank)?;
    /// world.run_once(place)?;
    /// assert_eq!(world.get::<Position>(muzzle).unwrap().0, 111.0);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn parents_first(&self) -> impl Iterator<Item = (Entity, Entity)> {
        self.graph
            .parents_first()
            .iter()
            .map(|&[child, parent]| (child, parent))
    }

    /// As [`parents_first`](Self::parents_first), for the descendants of one entity. It takes time in proportion to
    /// their number.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// let mut world = World::new();
    /// let tank = world.spawn(());
    /// let turret = world.spawn_child(tank, ())?;
    /// let muzzle = world.spawn_child(turret, ())?;
    /// assert!(world.links::<ChildOf>().parents_first_from(turret).eq([(muzzle, turret)]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn parents_first_from(&self, root: Entity) -> impl Iterator<Item = (Entity, Entity)> {
        self.graph
            .below(root)
            .map(|link| self.graph.ends(link).into())
    }
}

impl<R: Relation> fmt::Debug for Links<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(self.iter().map(|(source, _, target)| (source, target)))
            .finish()
    }
}
