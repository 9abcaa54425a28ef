//! A frame as five systems.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;

use super::{Ablaze, Bevy, Movers, Target, Toggled};
use crate::data::{self, Burning, Frozen, Health, Lifetime};
use crate::libraries::FrameSystems;

#[derive(Resource)]
struct NextId(u32);

#[derive(Resource)]
struct Ignited(Vec<Entity>);

fn movement(mut movers: Query<Movers, Without<Frozen>>) {
    for (mut positions, velocities) in movers.contiguous_iter_mut().unwrap() {
        let pairs = positions
            .bypass_change_detection()
            .iter_mut()
            .zip(velocities);
        pairs.for_each(|(position, velocity)| data::step(position, velocity));
    }
}

fn renew(
    mut bullets: Query<(Entity, &mut Lifetime)>,
    mut next: ResMut<NextId>,
    mut commands: Commands,
) {
    let (first, next) = (next.0, next.bypass_change_detection());
    for (entities, mut lifetimes) in bullets.contiguous_iter_mut().unwrap() {
        for (&entity, lifetime) in entities.iter().zip(lifetimes.bypass_change_detection()) {
            if data::age(lifetime) {
                commands.entity(entity).despawn();
                next.0 += 1;
            }
        }
    }
    commands.spawn_batch((first..next.0).map(data::fresh_bullet));
}

fn burn<const SPARSE: bool>(mut ablaze: Query<Ablaze<SPARSE>>, mut commands: Commands) {
    ablaze
        .iter_mut()
        .for_each(|(entity, mut health, mut burning)| {
            if data::burn(
                health.bypass_change_detection(),
                &mut burning.bypass_change_detection().0,
            ) {
                commands.entity(entity).remove::<Toggled<Burning, SPARSE>>();
            }
        });
}

fn ignite<const SPARSE: bool>(ignited: Res<Ignited>, mut commands: Commands) {
    let batch = ignited
        .0
        .iter()
        .map(|&unit| (unit, Toggled::<_, SPARSE>(Burning(5))));
    commands.insert_batch(batch.collect::<Vec<_>>());
}

fn shoot(targets: Query<&Target>, mut health: Query<&mut Health>) {
    targets.iter().for_each(|target| {
        if let Ok(mut health) = health.get_mut(target.0) {
            health.bypass_change_detection().0 -= 3;
        }
    });
}

pub fn frame<const SPARSE: bool>(world: &mut World, next_id: u32) -> FrameSystems<Bevy<SPARSE>> {
    world.insert_resource(NextId(next_id));
    world.insert_resource(Ignited(Vec::new()));
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems((movement, renew, burn::<SPARSE>, ignite::<SPARSE>, shoot).chain());
    schedule.initialize(world).unwrap();
    Box::new(move |library, ignited| {
        ignited.clone_into(&mut library.world.resource_mut::<Ignited>().0);
        schedule.run(&mut library.world);
        library.world.clear_trackers();
    })
}
