//! What a person must be told before a change that takes more than it was aimed at.

use super::consent::Warning;
use super::fallout::{Involved, casualties, is_emptied};
use crate::by_id::ComponentRef;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::error::quoted_list;
use crate::inspector::reading::names::name;
use crate::inspector::reading::types::components_of;
use crate::inspector::reading::users::function_names;
use crate::pipeline::Pipeline;
use crate::system::AccessTarget;
use crate::world::World;

/// A warning that counts some entities and names the first few, as in "This also despawns 2 other entities: Clover,
/// 7v0." `None` if there are none.
pub(super) fn of_others(start: &str, entities: &[Entity], world: &World) -> Option<Warning> {
    const MOST_NAMED: usize = 5;
    let count = entities.len();
    let noun = if count == 1 { "entity" } else { "entities" };
    let mut names: Vec<_> = entities
        .iter()
        .take(MOST_NAMED)
        .map(|&entity| name(entity, world).unwrap_or_else(|| entity.to_string()))
        .collect();
    if count > MOST_NAMED {
        names.push("…".to_owned());
    }
    let text = format!("{start} {count} other {noun}: {}.", names.join(", "));
    (count > 0).then(|| Warning::about(entities, text))
}

/// The quoted names of the types that the page may know of, or `None` if there are none.
fn type_names(ids: impl Iterator<Item = ComponentId>) -> Option<String> {
    let shown = ids.filter(|id| !id.meta().is_hidden());
    let names: Vec<_> = shown.map(|id| id.meta().name()).collect();
    (!names.is_empty()).then(|| quoted_list(names))
}

/// `consequence` is the sentence that follows the one about the hooks.
pub(super) fn of_hooks(involved: &Involved, consequence: &str, world: &World) -> Option<Warning> {
    if !involved.has_hooks(world) {
        return None;
    }
    let hooked = type_names(involved.ids().filter(|&id| world.has_hooks(Some(id))));
    let hooked = hooked.unwrap_or_else(|| "such changes".to_owned());
    let text = format!("The game has hooks or observers on {hooked}. {consequence}");
    Some(Warning::new(text))
}

pub(super) fn of_transients(involved: &Involved) -> Option<Warning> {
    let transient = type_names(involved.ids().filter(|id| id.is_transient()))?;
    let text = format!("Undo will not bring back what is transient: {transient}.");
    Some(Warning::new(text))
}

/// For a value that is not known to come back whole from its tree.
pub(super) fn of_skipped_fields(value: ComponentRef<'_>) -> Warning {
    // Without `Debug`, it cannot be told whether a struct inside the type has such fields.
    let has = if value.is_debug() { "has" } else { "may have" };
    // Asking again at each step of a drag would be useless.
    Warning::standing(format!(
        "`{}` {has} fields that serde skips. An edit resets those to their defaults.",
        value.id().meta().name()
    ))
}

/// What an entity's loss of some components involves, and what there is to say about it, apart from hooks.
pub(super) fn of_losing(
    entity: Entity,
    lost: &[ComponentId],
    world: &World,
) -> (Involved, Vec<Warning>) {
    if is_emptied(entity, lost, world) {
        let despawned = casualties(&[entity], world).despawned;
        let text = "This takes the last component that keeps the entity alive, so the entity will be despawned.";
        let mut warnings = vec![Warning::new(text.to_owned())];
        warnings.extend(of_others("That also despawns", &despawned[1..], world));
        return (Involved::entities(&despawned, world), warnings);
    }
    let requires_it = |other: &ComponentId| {
        let mut required = other.requirements().iter();
        !lost.contains(other) && required.any(|required| lost.contains(&required.id()))
    };
    let requiring = type_names(components_of(entity, world).filter(requires_it));
    let warning = requiring.map(|names| Warning::new(format!("It is required by {names}.")));
    (
        Involved::types(lost.iter().copied()),
        Vec::from_iter(warning),
    )
}

pub(super) fn of_resource_removal(
    id: ComponentId,
    pipeline: &Pipeline,
    world: &mut World,
) -> Option<Warning> {
    let users = function_names(pipeline, world, |claim| {
        claim.target == AccessTarget::Resource(id)
    });
    (!users.is_empty()).then(|| {
        Warning::new(format!(
            "{} is used by {}. A system that needs it will fail, which may end the game. So the \
             game will be paused.",
            quoted_list([id.meta().name()]),
            quoted_list(&users)
        ))
    })
}
