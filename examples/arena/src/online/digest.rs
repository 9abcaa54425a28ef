//! The state that all sides share, as text that can be compared.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use ecs::prelude::*;
use ecs_net::{Owner, Replicated};

use crate::components::*;
use crate::waves::Wave;

/// A line for each replicated entity, by the server's handle, and for each resource. Private components are left out.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Digest(Vec<String>);

impl Digest {
    /// `remote` gives the server's handle for one of this world's.
    pub(super) fn of(world: &World, remote: impl Fn(Entity) -> Option<Entity>) -> Self {
        let name = |entity| remote(entity).map_or("predicted".to_owned(), |e| e.to_string());
        let mut lines = Vec::new();
        for entity in &world.aspect_ref::<Inc<&Replicated>>().entities() {
            let parent = world.links::<ChildOf>().target(entity);
            let mut parts = vec![name(entity)];
            parts.extend(components(world, entity));
            parts.extend(parent.map(|parent| format!("ChildOf({})", name(parent))));
            lines.push(parts.join(" "));
        }
        lines.sort();
        lines.extend(describe(world.resource::<Clock>()));
        lines.extend(describe(world.resource::<Score>()));
        lines.extend(describe(world.resource::<Wave>()));
        Self(lines)
    }
}

fn components(world: &World, entity: Entity) -> impl Iterator<Item = String> {
    let parts = [
        world.has::<Player>(entity).then(|| "Player".to_owned()),
        world.has::<Bullet>(entity).then(|| "Bullet".to_owned()),
        describe(world.get::<Turret>(entity)),
        describe(world.get::<Enemy>(entity)),
        describe(world.get::<Owner>(entity)),
        describe(world.get::<Position>(entity)),
        describe(world.get::<Velocity>(entity)),
        describe(world.get::<Health>(entity)),
        describe(world.get::<ShotsFired>(entity)),
    ];
    parts.into_iter().flatten()
}

/// `Debug` writes enough digits to tell any two numbers apart.
fn describe(value: Option<&impl fmt::Debug>) -> Option<String> {
    value.map(|value| format!("{value:?}"))
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.0 {
            writeln!(f, "state {line}")?;
        }
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        write!(f, "digest {:016x}", hasher.finish())
    }
}
