//! The tag that hides an entity from aspects.

use std::any::TypeId;

use super::access::Tracked;
use super::probe::Probe;
use super::{ComponentId, TagComponent, built_in_component};
use crate::meta::built_in_meta;

/// Makes an entity dormant: aspects, masks and reactive systems skip it, unless they name this tag.
///
/// Everything that goes by a handle or a key still reaches it: pools, `World::get`, links and
/// indexes. So do `despawn_all`, snapshots and saves. Disabling counts as leaving a mask, and
/// enabling as entering it. A system is told of a change that was made meanwhile once the entity
/// is enabled. Inserting or removing the tag affects that entity alone, while
/// `World::set_tree_enabled` switches an entity together with its descendants.
///
/// ```
/// use ecs::Disabled;
/// use ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Hunger(u32);
///
/// let mut world = World::new();
/// let [_awake, asleep] = [1, 2].map(|hunger| world.spawn(Hunger(hunger)));
/// world.insert(asleep, Disabled)?;
/// assert_eq!(world.aspect::<Inc<&Hunger>>().count(), 1);
/// assert_eq!(world.aspect::<(Inc<&Hunger>, Opt<&Disabled>)>().count(), 2);
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Disabled;

built_in_meta!(
    Disabled,
    id: Some("ecs.disabled"),
    description: &["Hides the entity from the aspects that don't name this tag."],
);

built_in_component!(Disabled, Tracked, |descriptor| {
    Probe(descriptor).find_debug();
    descriptor.tag();
    #[cfg(feature = "serde")]
    descriptor.save_tag();
});

impl ComponentId {
    pub(crate) fn is_disabled_tag(self) -> bool {
        self.info().type_id == TypeId::of::<Disabled>()
    }
}

impl TagComponent for Disabled {
    fn make_tag() -> Self {
        Self
    }
}
