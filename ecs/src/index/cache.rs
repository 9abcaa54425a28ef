//! Keeping a world's indexes up to date, and handing them out.

use super::{Index, IndexKey};
use crate::aspect::Usage;
use crate::component::access::Direct;
use crate::component::{ChangeFlag, ComponentId, built_in_component};
use crate::entity::Slot;
use crate::meta::{Meta, MetaSpec, TypeMeta};
use crate::progress::{Owner, ProgressHandle, ProgressKind, UnseenChanges};
use crate::storage::{Boxed, Store};
use crate::system::{AccessTarget, Context, ReadToken, SafeParam, Setup, Unavailable, safe_params};
use crate::util::buffers::Buffers;
use crate::world::{Footprint, World};

pub struct Cache<K: IndexKey> {
    index: Index<K>,
    changes: ProgressHandle,
    /// False until it has first caught up.
    is_valid: bool,
}

impl<K: IndexKey> Meta for Cache<K> {
    fn meta() -> &'static TypeMeta {
        MetaSpec::HIDDEN.of::<Self>()
    }
}

built_in_component!(Cache<K: IndexKey>, Direct, |descriptor| {
    descriptor.vtable.is_internal = true;
    descriptor.transient();
    descriptor.attach(Footprint {
        bytes: |world| world.store.internals.get::<Self>().map_or(0, |cache| cache.index.bytes()),
        // The next use builds it again, no larger than it need be.
        shrink: |world| _ = world.store.internals.remove::<Self>(),
    });
});

impl<K: IndexKey> Cache<K> {
    fn new(store: &mut Store) -> Self {
        let unseen =
            UnseenChanges::new(ComponentId::of::<K::Component>(), ChangeFlag::Changed, true);
        Self {
            index: Index::new(),
            changes: store.claim_progress(Owner::default(), unseen.erase()),
            is_valid: false,
        }
    }

    fn catch_up(&mut self, store: &mut Store) {
        let (id, unseen) = (ComponentId::of::<K::Component>(), self.changes.id);
        store.deliver_changes(id);
        if !self.is_valid {
            (store.table(id).slots()).for_each(|slot| self.refile(slot, store));
        } else if let Some(unseen) = store.progress.get::<UnseenChanges>(unseen) {
            let slots = Slot::all(unseen.slots.words());
            slots.for_each(|slot| self.refile(slot, store));
        }
        if let Some(unseen) = store.progress.get_mut::<UnseenChanges>(unseen) {
            unseen.slots.clear();
        }
        self.is_valid = true;
    }

    fn refile(&mut self, slot: Slot, store: &Store) {
        let entity = store.entities.entity_at(slot);
        self.index.file(
            entity.key(),
            store.get(entity).map(|value| (entity, K::of(value))),
        );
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
        let mut cache = match self
            .store
            .internals
            .take(id)
            .and_then(|cache| cache.downcast().ok())
        {
            Some(cache) => cache,
            None => Box::new(Cache::<K>::new(&mut self.store)),
        };
        cache.catch_up(&mut self.store);
        self.store.internals.put(Boxed::from_value(id, cache));
        &self
            .store
            .internals
            .get::<Cache<K>>()
            .expect("it has been put back")
            .index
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
        // It borrows no values, but must wait for the systems that write them.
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
        Ok(&token.read(context).ok_or(Unavailable::Skip)?.index)
    }
}

safe_params! {
    #[diagnostic::do_not_recommend] [K: IndexKey] &Index<K>;
}
