//! Keeping a world's indexes up to date, and handing them out.

use super::{Index, IndexKey};
use crate::aspect::Usage;
use crate::component::access::Direct;
use crate::component::{ChangeFlag, ComponentId, Descriptor, built_in_component};
use crate::entity::Slot;
use crate::meta::{Meta, MetaSpec, TypeMeta};
use crate::progress::{Owner, ProgressHandle, ProgressKind, UnseenChanges};
use crate::storage::{Boxed, Store};
use crate::system::{AccessTarget, Context, ReadToken, SafeParam, Setup, Unavailable, safe_params};
use crate::util::buffers::Buffers;
use crate::world::{Footprint, World};

/// Holds an [`Index`] in a world.
pub struct Cache<K: IndexKey> {
    index: Index<K>,
    /// The slots whose component has changed since the index last caught up.
    changes: ProgressHandle,
    /// False until the index has first caught up.
    is_valid: bool,
}

impl<K: IndexKey> Meta for Cache<K> {
    fn meta() -> &'static TypeMeta {
        MetaSpec::HIDDEN.of::<Self>()
    }
}

built_in_component!(Cache<K: IndexKey>, Direct, |descriptor| {
    describe_cache(descriptor);
});

fn describe_cache<K: IndexKey>(descriptor: &mut Descriptor<Cache<K>>) {
    descriptor.vtable.is_internal = true;
    descriptor.transient();
    descriptor.attach(Footprint {
        bytes: |world| {
            let cache = world.store.internals.get::<Cache<K>>();
            cache.map_or(0, |cache| cache.index.bytes())
        },
        // Drop the whole index. The next use builds it again, no larger than it need be.
        shrink: |world| {
            world.store.internals.remove::<Cache<K>>();
        },
    });
}

impl<K: IndexKey> Cache<K> {
    fn new(store: &mut Store) -> Self {
        let id = ComponentId::of::<K::Component>();
        let unseen = UnseenChanges::new(id, ChangeFlag::Changed, true);
        Self {
            index: Index::new(),
            changes: store.claim_progress(Owner::default(), unseen.erase()),
            is_valid: false,
        }
    }

    /// Files the entities whose component has changed since the last call, or on the first call all that have one.
    fn catch_up(&mut self, store: &mut Store) {
        let id = ComponentId::of::<K::Component>();
        store.deliver_changes(id);
        if !self.is_valid {
            for slot in store.table(id).slots() {
                self.refile(slot, store);
            }
        } else if let Some(unseen) = store.progress.get::<UnseenChanges>(self.changes.id) {
            for slot in Slot::all(unseen.slots.words()) {
                self.refile(slot, store);
            }
        }
        if let Some(unseen) = store.progress.get_mut::<UnseenChanges>(self.changes.id) {
            unseen.slots.clear();
        }
        self.is_valid = true;
    }

    fn refile(&mut self, slot: Slot, store: &Store) {
        let entity = store.entities.entity_at(slot);
        let filing = store.get(entity).map(|value| (entity, K::of(value)));
        self.index.file(entity.key(), filing);
    }
}

impl World {
    /// The [`Index`] for a key, caught up with all that has happened.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
    /// #[component(unique)]
    /// struct NetworkId(u32);
    ///
    /// let mut world = World::new();
    /// let player = world.spawn(NetworkId(7));
    /// assert_eq!(world.index::<NetworkId>().get(&NetworkId(7)), Some(player));
    /// assert!(world.try_spawn(NetworkId(7)).is_err());
    /// ```
    pub fn index<K: IndexKey>(&mut self) -> &Index<K> {
        // The cache is taken out meanwhile, as it reads the store that holds it. If a key's code panics, the cache is
        // lost, and the next call builds it anew.
        let id = ComponentId::of::<Cache<K>>();
        let held = self.store.internals.take(id);
        let mut cache = match held.and_then(|cache| cache.downcast().ok()) {
            Some(cache) => cache,
            None => Box::new(Cache::<K>::new(&mut self.store)),
        };
        cache.catch_up(&mut self.store);
        self.store.internals.put(Boxed::from_value(id, cache));
        let cache = self.store.internals.get::<Cache<K>>();
        &cache.expect("it has been put back").index
    }

    /// As [`index`](Self::index), together with the world, to read the entities that are found.
    pub fn index_and_world<K: IndexKey>(&mut self) -> (&Index<K>, &World) {
        self.index::<K>();
        let cache = self.store.internals.get::<Cache<K>>();
        (&cache.expect("it has just caught up").index, self)
    }
}

impl<K: IndexKey> SafeParam for &Index<K> {
    type Param<'w> = &'w Index<K>;
    type State = ReadToken<Cache<K>>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        let id = ComponentId::of::<K::Component>();
        // The parameter borrows no values, but must wait for the systems that write them.
        setup.claim(AccessTarget::Component(id), Usage::Presence);
        setup.before_each_call(|world| {
            world.index::<K>();
            world.register_id(ComponentId::of::<K::Component>())
        });
        ReadToken::internal(setup)
    }

    #[inline]
    fn get<'w>(
        token: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let cache = token.read(context).ok_or(Unavailable::Skip)?;
        Ok(&cache.index)
    }
}

safe_params! {
    #[diagnostic::do_not_recommend] [K: IndexKey] &Index<K>;
}
