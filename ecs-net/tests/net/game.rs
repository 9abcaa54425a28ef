//! The types and the rules that the tests share.

use ecs::prelude::*;
use ecs_net::{Owner, Protocol, Replicated};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save = "position", track)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

pub const fn at(x: f32) -> Position {
    Position { x, y: 0.0 }
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save = "health")]
pub struct Health(pub i32);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "follows")]
pub struct Follows(pub Entity);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "blob")]
pub struct Blob(pub Vec<u8>);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "purse")]
pub struct Purse(pub u32);

/// It travels as text.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "order")]
#[serde(tag = "verb")]
pub enum Order {
    Rest,
    Guard { ward: Entity },
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save = "seat", unique)]
pub struct Seat(pub u8);

#[derive(TagComponent, Clone, Debug)]
#[component(save = "knight", requires(Health))]
pub struct Knight;

#[derive(Relation, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[relation(save = "owes", many_to_many)]
pub struct Owes(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "score")]
pub struct Score(pub u32);

/// An event and a request.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = false)]
pub struct Shout(pub u32, pub Vec<Entity>);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save = "keys")]
pub struct Keys {
    pub heading: i8,
    pub shots: u8,
}

pub const fn heading(heading: i8) -> Keys {
    Keys { heading, shots: 0 }
}

pub const fn shots(shots: u8) -> Keys {
    Keys { heading: 0, shots }
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "bullet")]
pub struct Bullet {
    pub speed: f32,
    pub ticks_left: u32,
}

/// How many ticks a bullet flies.
#[derive(Clone, Copy)]
pub struct Range(pub u32);

pub fn protocol() -> Protocol {
    Protocol::new()
        .component::<Position>()
        .component::<Health>()
        .component::<Follows>()
        .component::<Blob>()
        .component::<Order>()
        .component::<Seat>()
        .component::<Bullet>()
        .tag::<Knight>()
        .private::<Purse>()
        .relation::<ChildOf>()
        .relation::<Owes>()
        .resource::<Score>()
        .event::<Shout>()
        .request::<Shout>()
}

pub fn with_input() -> Protocol {
    protocol().input::<Keys>()
}

pub fn smooth(protocol: Protocol) -> Protocol {
    protocol.interpolated::<Position>(|from, to, fraction| Position {
        // This does not arrive exactly, as many such functions do not.
        x: from.x + (to.x - from.x) * fraction,
        y: from.y + (to.y - from.y) * fraction,
    })
}

pub fn rules(range: u32) -> PipelineBuilder {
    let builder = Pipeline::builder().inject(Range(range));
    builder.add_systems((walk, fly, shoot))
}

fn walk(mut walkers: (Inc<&mut Position>, Inc<&Keys>)) {
    walkers.for_each(|(mut position, keys)| position.x += f32::from(keys.heading));
}

fn fly(mut bullets: (Entities, Inc<&mut Position>, Inc<&mut Bullet>), mut commands: Commands) {
    bullets.for_each(|(entity, mut position, bullet)| {
        position.y += bullet.speed;
        bullet.ticks_left = bullet.ticks_left.saturating_sub(1);
        if bullet.ticks_left == 0 {
            commands.despawn(entity);
        }
    });
}

fn shoot(
    mut shooters: (Inc<&Position>, Inc<&Keys>, Inc<&Owner>),
    range: Injected<Range>,
    mut commands: Commands,
) {
    shooters.for_each(|(&position, keys, &owner)| {
        for shot in 1..=keys.shots.min(5) {
            let bullet = Bullet {
                speed: shot.into(),
                ticks_left: range.0,
            };
            commands.spawn((Replicated, owner, position, bullet));
        }
    });
}
