//! The changes that take edits back while the game runs on.
//!
//! The game may have built on an edit since. So what an opposite does besides is worked out when it is about to be made.

use std::collections::BTreeSet;

use super::consent::Warning;
use super::fallout::{Involved, casualties};
use super::merge::merged;
use super::sleep::{self, SwitchedTree};
use super::warnings;
use crate::by_id::ComponentValue;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::inspector::reading::kinds::PartKinds;
use crate::inspector::reading::types::{ValueAddress, check_alive};
use crate::inspector::reading::values;
use crate::pipeline::Pipeline;
use crate::value::Value;
use crate::world::World;

pub(super) enum Opposite {
    /// Takes back an edit of a value. `trees` has the value before and after, unless trees leave out a part of it.
    Revert {
        address: ValueAddress,
        old: ComponentValue,
        trees: Option<[Value; 2]>,
    },
    Insert {
        address: ValueAddress,
        old: ComponentValue,
    },
    Remove {
        entity: Entity,
        ids: Vec<ComponentId>,
    },
    Despawn {
        /// The root is first.
        spawned: Vec<Entity>,
        /// The entities outside that they were linked with from the start.
        neighbours: BTreeSet<Entity>,
    },
    Sleep(SwitchedTree),
    Switch {
        system: u64,
        is_enabled: bool,
    },
}

impl Opposite {
    pub fn of_spawn(root: Entity, world: &World) -> Self {
        // A hook may have despawned it at once.
        let spawned = if world.is_alive(root) {
            world.tree_of(root)
        } else {
            vec![root]
        };
        let neighbours = casualties(&spawned, world).unlinked;
        Self::Despawn {
            spawned,
            neighbours: neighbours.into_iter().collect(),
        }
    }

    /// The entity that the edit has spawned.
    pub fn spawned(&self) -> Option<Entity> {
        match self {
            Self::Despawn { spawned, .. } => spawned.first().copied(),
            _ => None,
        }
    }

    /// Whether the edit is of something that no snapshot holds.
    pub fn outlasts_restores(&self) -> bool {
        match self {
            Self::Revert { address, .. } | Self::Insert { address, .. } => {
                address.id.is_transient()
            }
            Self::Remove { ids, .. } => ids.iter().all(|id| id.is_transient()),
            Self::Despawn { .. } | Self::Sleep(_) => false,
            Self::Switch { .. } => true,
        }
    }

    /// What it would do now, other than take the edit back. It fails if it cannot be made any more.
    pub fn warnings(&self, world: &World) -> Result<Vec<Warning>, Error> {
        let (involved, mut all) = match self {
            Self::Revert { address, trees, .. } => {
                address.value(world)?;
                let text = "This puts back the whole value as it was before the edit, and so \
                            loses what the game has written to it since.";
                let is_whole = reverted(*address, trees.as_ref(), world).is_none();
                let warning = is_whole.then(|| Warning::new(text.to_owned()));
                (Involved::types([address.id]), Vec::from_iter(warning))
            }
            Self::Insert { address, .. } => {
                address
                    .entity
                    .map_or(Ok(()), |entity| check_alive(entity, world))?;
                let text = format!(
                    "This replaces the `{}` that the game has added since.",
                    address.name()
                );
                let warning = address.value(world).is_ok().then(|| Warning::new(text));
                let involved = Involved::types([address.id]).with_required();
                (involved, Vec::from_iter(warning))
            }
            Self::Remove { entity, ids } => {
                check_alive(*entity, world)?;
                warnings::of_losing(*entity, ids, world)
            }
            Self::Despawn {
                spawned,
                neighbours,
            } => of_despawning(spawned, neighbours, world)?,
            Self::Sleep(tree) => (sleep::involved(), tree.warnings(world)?),
            Self::Switch { .. } => (Involved::default(), Vec::new()),
        };
        let consequence = "What they did for the edit stays, and they may change more now.";
        all.extend(warnings::of_hooks(&involved, consequence, world));
        Ok(all)
    }

    pub fn apply(self, pipeline: &mut Pipeline, world: &mut World) -> Result<(), Error> {
        match self {
            Self::Revert {
                address,
                old,
                trees,
            } => {
                let value = reverted(address, trees.as_ref(), world).unwrap_or(old);
                world.insert_value(address.holder(), value)?;
            }
            Self::Insert { address, old } => _ = world.insert_value(address.holder(), old)?,
            Self::Remove { entity, ids } => {
                for id in ids {
                    world.remove_by_id(entity, id);
                }
            }
            Self::Despawn { spawned, .. } => {
                for entity in spawned {
                    world.despawn(entity);
                }
            }
            Self::Sleep(tree) => tree.put_back(world)?,
            Self::Switch { system, is_enabled } => _ = pipeline.switch(system, is_enabled)?,
        }
        Ok(())
    }
}

/// The present value without the edit, and with all else that the game has written since. `None` if the two cannot be
/// told apart.
fn reverted(
    address: ValueAddress,
    trees: Option<&[Value; 2]>,
    world: &World,
) -> Option<ComponentValue> {
    let [original, edited] = trees?;
    let value = address
        .value(world)
        .ok()
        .filter(|value| value.is_lossless())?;
    let present = values::tree(value)?;
    let kinds = PartKinds::find(address.id, &present);
    let tree = merged(&present, edited, original, &kinds).ok()?;
    value.with_field("", tree).ok()
}

fn of_despawning(
    spawned: &[Entity],
    neighbours: &BTreeSet<Entity>,
    world: &World,
) -> Result<(Involved, Vec<Warning>), Error> {
    let mut living = spawned.to_vec();
    living.retain(|&entity| world.is_alive(entity));
    if living.is_empty() {
        let message = format!("the game has despawned {} already", spawned[0]);
        return Err(Error::new(ErrorKind::NotAlive, message));
    }
    let mut lost = casualties(&living, world);
    lost.unlinked.retain(|entity| !neighbours.contains(entity));
    let gained = &lost.despawned[living.len()..];
    let mut all = Vec::from_iter(warnings::of_others("This also despawns", gained, world));
    let start = "This cuts the links that the game has since made with";
    all.extend(warnings::of_others(start, &lost.unlinked, world));
    Ok((Involved::entities(&lost.despawned, world), all))
}
