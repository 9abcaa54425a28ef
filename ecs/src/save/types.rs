//! Finding the type that an id in a save stands for.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::codec::table::{SavedType, is_saved};
use crate::component::{ComponentId, Disabled};
use crate::error::Error;
use crate::meta::{Meta, portable_id};
use crate::relation::{ChildOf, LinkStore, PartName, TreeSleep};
use crate::world::World;

pub(super) struct TypeFinder<'w> {
    world: &'w World,
    /// The saved types whose exact id the save lacks, by portable name. `None` where several fit.
    by_portable_name: HashMap<String, Option<ComponentId>>,
}

impl<'w> TypeFinder<'w> {
    /// `ids` are those that the save has.
    pub fn new<'i>(world: &'w World, ids: impl Iterator<Item = &'i str>) -> Self {
        let ids: HashSet<&str> = ids.collect();
        let mut by_portable_name = HashMap::new();
        for id in saved_types(world).filter(|id| !id.meta().ids().any(|own| ids.contains(own))) {
            for own in id.meta().ids() {
                let only = by_portable_name.entry(portable_id(own)).or_insert(Some(id));
                if *only != Some(id) {
                    *only = None;
                }
            }
        }
        Self {
            world,
            by_portable_name,
        }
    }

    pub fn find(&self, id: &str) -> Option<SavedType> {
        // The id of a generic type holds the paths of its arguments, which may differ by platform.
        let by_portable_name = || *self.by_portable_name.get(&portable_id(id))?;
        SavedType::of(self.world.component_with_id(id).or_else(by_portable_name)?)
    }

    pub fn explain_missing(&self, id: &str) -> String {
        const MOST_LISTED: usize = 24;
        if let Some(known) = self.world.component_with_id(id) {
            return format!(
                "`{known}` has the id {id:?}, but is not saved; give it `save`, or load with \
                 `skip_unknown`"
            );
        }
        if id.starts_with("ecs.state<") || id.starts_with("ecs.despawn_on_exit<") {
            return format!(
                "{id:?} belongs to a state type that the world does not know as one; build the \
                 pipeline with its `add_state` first, or `register::<(State<S>, DespawnOnExit<S>)>()`, \
                 or load with `skip_unknown`"
            );
        }
        let all = saved_types(self.world)
            .map(ComponentId::meta)
            .chain([ChildOf::meta()]);
        let ids: BTreeSet<_> = all
            .map(|meta| format!("{:?}", meta.stable_name()))
            .collect();
        let more = if ids.len() > MOST_LISTED {
            ", and more"
        } else {
            ""
        };
        let listed: Vec<_> = ids.into_iter().take(MOST_LISTED).collect();
        format!(
            "no type has the id {id:?} (the world knows {}{more}); correct it, or `register` the \
             type, or load with `skip_unknown`",
            listed.join(", ")
        )
    }
}

/// The types with `save` that the world has met.
pub(super) fn saved_types(world: &World) -> impl Iterator<Item = ComponentId> {
    let all = world.store.pools().map(|pool| pool.id());
    all.filter(|&id| is_saved(id))
}

/// Whether a name from a save stands for a type, by its present id or an earlier one.
pub(super) fn is_name_of(name: &str, id: ComponentId) -> bool {
    let name = portable_id(name);
    let meta = id.meta();
    name == meta.portable_name() || meta.ids().any(|own| portable_id(own) == name)
}

/// Registers those of the library's own types that a file names, so that every world can load them.
pub(crate) fn register_built_in<'i>(
    world: &mut World,
    names: impl Iterator<Item = &'i str>,
) -> Result<(), Error> {
    let built_in = [
        ComponentId::of::<LinkStore<ChildOf>>(),
        ComponentId::of::<Disabled>(),
        ComponentId::of::<PartName>(),
        ComponentId::of::<TreeSleep>(),
    ];
    for name in names {
        if let Some(&id) = built_in.iter().find(|id| id.meta().id() == Some(name)) {
            world.register_id(id)?;
        }
    }
    Ok(())
}
