//! Spawning the entities of a save, beside the world's own or in their place.

use super::decode::{DecodedSection, install_values};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::save::format::document::Role;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// `handles` have been reserved. `values` are the components that the entities get besides those of the save.
pub(super) fn spawn(
    world: &mut World,
    handles: &[Entity],
    sections: Vec<DecodedSection<'_, '_>>,
    values: Vec<(Entity, Boxed)>,
    replaces: bool,
) -> Result<(), Error> {
    let mut earlier_panics = DeferredPanic::default();
    if replaces {
        clear_level(world, &mut earlier_panics)?;
    }
    world.as_one_change(|world, panics| {
        if replaces {
            panics.catch(|| _ = world.despawn_all());
            world.discard_hook_commands(panics);
            world.events.drop_unread(panics);
            world.skip_events_of_views();
        }
        for &entity in handles {
            world.store.entities.claim(entity);
            world.store.mark_maybe_empty(entity);
        }

        // Links are made last, so that their hooks find whole entities.
        let mut links = Vec::new();
        for decoded in sections {
            let is_wanted = match decoded.section.role() {
                Role::Links(_) => {
                    links.push(decoded);
                    continue;
                }
                Role::Components(_) => true,
                Role::Resource => replaces || world.resources.value(decoded.section.id()).is_none(),
                Role::Events { .. } => false,
            };
            if is_wanted {
                decoded.install(handles, false, world, panics);
            } else {
                panics.catch(|| drop(decoded));
            }
        }
        install_values(values, world, panics);
        if world.observers.exist {
            for &entity in handles {
                world.notify_spawned(entity, &world.store.components_of(entity), panics);
            }
        }
        for decoded in links {
            decoded.install(handles, false, world, panics);
        }
    });
    earlier_panics.resume();
    Ok(())
}

/// Despawns every entity, and also those that the commands of their hooks spawn. It is an error if one of those
/// commands replaces the world itself.
fn clear_level(world: &mut World, panics: &mut DeferredPanic) -> Result<(), Error> {
    /// Hooks that spawn for ever have their commands dropped after this many rounds.
    const ROUNDS: usize = 8;
    let content = |world: &World| (world.id(), world.store.entities.restores());
    let before = content(world);
    for round in 0..=ROUNDS {
        panics.catch(|| _ = world.before_replacing());
        if content(world) != before {
            let message = "a hook's command replaced the world while its entities were despawned";
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        if world.is_empty() || round == ROUNDS {
            break;
        }
        panics.catch(|| _ = world.despawn_all());
    }
    Ok(())
}
