//! Finding entities by a component's value.

mod cache;
mod unique;

use std::borrow::Borrow;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::hash::Hash;
use std::iter;

use crate::component::Component;
use crate::component::access::Tracks;
use crate::entity::Entity;
use crate::util::bits::grow;
use crate::util::buffers::Buffers;

/// What an [`Index`] files entities under: a key computed from one tracked component.
///
/// `#[component(index)]` makes a component its own key. `#[component(unique)]` and
/// `#[component(unique = MyKey)]` also refuse a value whose key another entity has.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)]
/// #[component(track)]
/// struct Position(i32);
///
/// #[derive(Clone, PartialEq, Eq, Hash)]
/// struct Cell(i32);
///
/// impl ecs::IndexKey for Cell {
///     type Component = Position;
///
///     fn of(position: &Position) -> Self {
///         Self(position.0.div_euclid(10))
///     }
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([3, 7, 25].map(Position));
/// assert_eq!(world.index::<Cell>().count(&Cell(0)), 2);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the key of an index",
    note = "put `#[component(index)]` or `#[component(unique)]` above a component, or \
            implement `IndexKey` for a key that is computed from one"
)]
pub trait IndexKey: Hash + Eq + Clone + Send + Sync + 'static {
    /// The component that the key comes from.
    type Component: Component<Access: Tracks>;

    /// The key of a value. It must depend on nothing else.
    fn of(component: &Self::Component) -> Self;
}

/// The entities that have each key. A system takes `&Index<K>`; elsewhere, call
/// [`World::index`](crate::World::index).
///
/// It is made on first use, and catches up with every kind of write before it is handed out. A system
/// sees it as it was when the system began.
///
/// ```
/// # use ecs::{IndexKey, prelude::*};
/// #[derive(Component)]
/// #[component(track)]
/// struct Position(f32);
///
/// #[derive(Clone, PartialEq, Eq, Hash)]
/// struct Cell(i32);
///
/// impl IndexKey for Cell {
///     type Component = Position;
///
///     fn of(position: &Position) -> Self {
///         Cell((position.0 / 10.0).floor() as i32)
///     }
/// }
///
/// let mut world = World::new();
/// let [a, b] = [3.0, 25.0].map(|x| world.spawn(Position(x)));
/// world.get_mut::<Position>(b).unwrap().0 = 9.0;
/// assert!(world.index::<Cell>().all(&Cell(0)).eq([a, b]));
/// world.run_once(|grid: &Index<Cell>| assert_eq!(grid.get(&Cell(2)), None))?;
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct Index<K> {
    buckets: HashMap<K, IndexBucket>,
    /// Each entity in the index and the key that it is filed under, at the position of its [`Entity::key`].
    filed: Vec<Option<(Entity, K)>>,
}

/// The entities that have one key. They are sorted, so that their order doesn't depend on how the index came about.
/// The first is kept apart, as most keys have only one entity, which then needs no allocation.
struct IndexBucket {
    first: Entity,
    rest: BTreeSet<Entity>,
}

impl IndexBucket {
    fn iter(&self) -> impl Iterator<Item = Entity> {
        iter::once(self.first).chain(self.rest.iter().copied())
    }
}

impl<K: IndexKey> Index<K> {
    fn new() -> Self {
        Self {
            buckets: HashMap::new(),
            filed: Vec::new(),
        }
    }

    /// The entity with this key; of several, the first of [`all`](Self::all).
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Entity>
    where
        K: Borrow<Q>,
    {
        Some(self.buckets.get(key)?.first)
    }

    /// The entities with this key, in the order of their handles.
    pub fn all<Q: Hash + Eq + ?Sized>(
        &self,
        key: &Q,
    ) -> impl Iterator<Item = Entity> + use<'_, K, Q>
    where
        K: Borrow<Q>,
    {
        self.buckets
            .get(key)
            .into_iter()
            .flat_map(IndexBucket::iter)
    }

    /// How many entities have this key.
    pub fn count<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> usize
    where
        K: Borrow<Q>,
    {
        self.buckets
            .get(key)
            .map_or(0, |bucket| 1 + bucket.rest.len())
    }

    /// Replaces what is filed at a position of `filed`. With `None`, the entity there leaves the index.
    fn file(&mut self, position: usize, filing: Option<(Entity, K)>) {
        grow(&mut self.filed, position + 1, || None);
        if self.filed[position] == filing {
            return;
        }
        if let Some((entity, key)) = self.filed[position].take() {
            self.remove_from_bucket(entity, key);
        }
        if let Some((entity, key)) = &filing {
            self.add_to_bucket(*entity, key.clone());
        }
        self.filed[position] = filing;
    }

    fn remove_from_bucket(&mut self, entity: Entity, key: K) {
        let Entry::Occupied(mut entry) = self.buckets.entry(key) else {
            return;
        };
        let bucket = entry.get_mut();
        if bucket.first != entity {
            bucket.rest.remove(&entity);
        } else if let Some(successor) = bucket.rest.pop_first() {
            bucket.first = successor;
        } else {
            entry.remove();
        }
    }

    fn add_to_bucket(&mut self, entity: Entity, key: K) {
        let bucket = self.buckets.entry(key).or_insert(IndexBucket {
            first: entity,
            rest: BTreeSet::new(),
        });
        if bucket.first != entity {
            bucket.rest.insert(entity.max(bucket.first));
            bucket.first = entity.min(bucket.first);
        }
    }
}

impl<K: IndexKey> Buffers for Index<K> {
    /// A set is counted by its members, as it does not tell its capacity.
    fn bytes(&self) -> usize {
        let in_sets: usize = self.buckets.values().map(|bucket| bucket.rest.len()).sum();
        self.buckets.bytes() + self.filed.bytes() + in_sets * size_of::<Entity>()
    }
}

impl<K> fmt::Debug for Index<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index")
            .field("keys", &self.buckets.len())
            .finish_non_exhaustive()
    }
}
