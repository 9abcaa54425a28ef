//! Finding the type that an id in a save stands for.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::codec::table::Codec;
use crate::component::{ComponentId, Disabled};
use crate::error::Error;
use crate::meta::{Meta, portable_id};
use crate::relation::{ChildOf, LinkStore, PartName};
use crate::world::World;

pub(super) struct Types<'w> {
    world: &'w World,
    /// The saved types whose exact id the save lacks, by portable name. `None` where several fit.
    by_portable_name: HashMap<String, Option<ComponentId>>,
}

impl<'w> Types<'w> {
    pub fn new<'i>(world: &'w World, ids: impl Iterator<Item = &'i str>) -> Self {
        let (ids, mut by_portable_name) = (
            HashSet::<&str>::from_iter(ids),
            HashMap::<_, Option<_>>::new(),
        );
        for id in saved(world).filter(|id| !id.meta().ids().any(|own| ids.contains(own))) {
            for own in id.meta().ids() {
                let entry = by_portable_name.entry(portable_id(own));
                entry
                    .and_modify(|only| *only = only.filter(|&only| only == id))
                    .or_insert(Some(id));
            }
        }
        Self {
            world,
            by_portable_name,
        }
    }

    /// The id of a generic type holds the paths of its arguments, which may differ by platform.
    pub fn find(&self, id: &str) -> Option<(ComponentId, &'static Codec)> {
        let by_portable_name = || *self.by_portable_name.get(&*portable_id(id))?;
        let found = self.world.component_with_id(id).or_else(by_portable_name)?;
        Some((found, Codec::of(found)?))
    }

    pub fn explain_missing(&self, id: &str) -> String {
        const MOST_LISTED: usize = 24;
        let cause = if let Some(known) = self.world.component_with_id(id) {
            format!("`{known}` has the id {id:?}, but is not saved; give it `save`")
        } else {
            let all = saved(self.world)
                .map(ComponentId::meta)
                .chain([ChildOf::meta()]);
            let ids = BTreeSet::from_iter(all.map(|meta| format!("{:?}", meta.stable_name())));
            let more = if ids.len() > MOST_LISTED {
                ", and more"
            } else {
                ""
            };
            let listed = Vec::from_iter(ids.into_iter().take(MOST_LISTED)).join(", ");
            format!(
                "no type has the id {id:?} (the world knows {listed}{more}); correct it, or `register` the type"
            )
        };
        cause + ", or load with `skip_unknown`"
    }
}

pub(super) fn saved(world: &World) -> impl Iterator<Item = ComponentId> {
    let all = world.store.pools().map(|pool| pool.id());
    all.filter(|&id| Codec::of(id).is_some())
}

/// The types that every world can load, whether or not it has met them.
fn built_in() -> [ComponentId; 3] {
    [
        ComponentId::of::<LinkStore<ChildOf>>(),
        ComponentId::of::<Disabled>(),
        ComponentId::of::<PartName>(),
    ]
}

pub(crate) fn register_built_in<'i>(
    world: &mut World,
    ids: impl Iterator<Item = &'i str>,
) -> Result<(), Error> {
    let find = |id| {
        built_in()
            .into_iter()
            .find(|known| known.meta().id() == Some(id))
    };
    ids.filter_map(find)
        .try_for_each(|id| world.register_id(id))
}
