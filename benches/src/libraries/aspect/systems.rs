//! A frame as five systems.

use ecs::prelude::*;

use super::Target;
use crate::data::{self, Burning, Frozen, Health, Lifetime, Position, Velocity};
use crate::libraries::FrameSystems;

#[derive(Component)]
struct NextId(u32);

#[derive(Component, Default)]
struct Ignited(Vec<Entity>);

fn movement(mut movers: (Inc<&mut Position>, Inc<&Velocity>, Exc<&Frozen>)) {
    movers.for_each(|(position, velocity, ())| data::step(position, velocity));
}

fn renew(
    mut bullets: (Entities, Inc<&mut Lifetime>),
    mut next: ResMut<NextId>,
    mut commands: Commands,
) {
    let first = next.0;
    bullets.for_each(|(entity, lifetime)| {
        if data::age(lifetime) {
            commands.despawn(entity);
            next.0 += 1;
        }
    });
    commands.spawn_batch((first..next.0).map(data::fresh_bullet));
}

fn burn(mut ablaze: (Entities, Inc<&mut Health>, Inc<&mut Burning>), mut commands: Commands) {
    ablaze.for_each(|(entity, health, burning)| {
        if data::burn(health, burning) {
            commands.remove::<Burning>(entity);
        }
    });
}

fn ignite(ignited: Res<Ignited>, mut commands: Commands) {
    ignited
        .0
        .iter()
        .for_each(|&unit| commands.insert(unit, Burning(5)));
}

fn shoot(mut targets: Inc<&Target>, mut health: Opt<&mut Health>) {
    targets.for_each(|target| {
        if let Some(health) = health.get_mut(target.0) {
            health.0 -= 3;
        }
    });
}

pub fn frame(world: &mut World, next_id: u32) -> FrameSystems<super::Aspect> {
    world.insert_resource(NextId(next_id));
    let builder = Pipeline::builder()
        .add_system(movement)
        .add_system(renew)
        .add_system(burn)
        .add_system(ignite)
        .add_system(shoot);
    let mut pipeline = builder.build_and_init(world).unwrap();
    Box::new(move |library, ignited| {
        ignited.clone_into(&mut library.0.resource_or_default::<Ignited>().0);
        pipeline.run(&mut library.0).unwrap();
    })
}
