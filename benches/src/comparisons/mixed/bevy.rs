//! The mixed game in bevy_ecs: a schedule on one thread, with `for_each` and change detection bypassed.

use bevy_ecs::component::{Mutable, StorageType};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;

use super::components::*;
use super::population::{Birth, Kind, populate, with_bundle};
use super::rules::{self, Player};

// The shared components do not derive this, so that they compile without bevy_ecs.
macro_rules! in_tables {
    ($($T:ty),*) => {{$(
        impl Component for $T {
            const STORAGE_TYPE: StorageType = StorageType::Table;
            type Mutability = Mutable;
        }
    )*}};
}
const _: () = in_tables!(Id);
const _: () = with_components!(in_tables);

#[derive(Component)]
struct Target(Entity);

#[derive(Resource)]
struct Clock(Frame);

#[inline(always)]
fn spawn(commands: &mut Commands, birth: Birth<Entity>) -> Entity {
    let mut entity = with_bundle!(birth, |bundle| commands.spawn(bundle));
    if let Some(target) = birth.target {
        entity.insert(Target(target));
    }
    if birth.is_elite() {
        entity.insert(Elite);
    }
    entity.id()
}

fn tick(mut clock: ResMut<Clock>) {
    clock.0.0 += 1;
}

fn steer(
    mut all: Query<(&mut Velocity, &Position, &Speed, &Target), Without<Stunned>>,
    positions: Query<&Position>,
) {
    let rows = all.iter_mut();
    rows.for_each(|(mut velocity, position, speed, target)| {
        if let Ok(goal) = positions.get(target.0) {
            rules::steer(velocity.bypass_change_detection(), position, speed, goal);
        }
    });
}

fn fall(mut all: Query<(&mut Velocity, &Weight)>) {
    all.iter_mut().for_each(|(mut velocity, weight)| {
        rules::fall(velocity.bypass_change_detection(), weight);
    });
}

fn advance(mut all: Query<(&mut Position, &Velocity), Without<Stunned>>) {
    all.iter_mut().for_each(|(mut position, velocity)| {
        rules::advance(position.bypass_change_detection(), velocity);
    });
}

fn face(mut all: Query<(&mut Facing, &Velocity)>) {
    all.iter_mut().for_each(|(mut facing, velocity)| {
        rules::face(facing.bypass_change_detection(), velocity);
    });
}

fn bound(mut all: Query<(&mut Bounds, &Position)>) {
    all.iter_mut().for_each(|(mut bounds, position)| {
        rules::bound(bounds.bypass_change_detection(), position);
    });
}

fn animate(mut all: Query<&mut Animation, Without<Stunned>>) {
    all.iter_mut().for_each(|mut animation| {
        rules::animate(animation.bypass_change_detection());
    });
}

fn heal(mut all: Query<&mut Health, Without<Burning>>) {
    all.iter_mut().for_each(|mut health| {
        rules::heal(health.bypass_change_detection());
    });
}

fn tire(mut all: Query<(&mut Energy, &Velocity)>) {
    all.iter_mut().for_each(|(mut energy, velocity)| {
        rules::tire(energy.bypass_change_detection(), velocity);
    });
}

fn rally(mut all: Query<&mut Energy, With<Elite>>) {
    all.iter_mut().for_each(|mut energy| {
        rules::rally(energy.bypass_change_detection());
    });
}

fn produce(mut all: Query<(&mut Stock, &Health)>) {
    all.iter_mut().for_each(|(mut stock, health)| {
        rules::produce(stock.bypass_change_detection(), health);
    });
}

fn gather(mut all: Query<(&mut Cargo, &Target)>, stocks: Query<&Stock>) {
    all.iter_mut().for_each(|(mut cargo, target)| {
        if let Ok(stock) = stocks.get(target.0) {
            rules::gather(cargo.bypass_change_detection(), stock);
        }
    });
}

fn strike(all: Query<(&Damage, &Target)>, mut healths: Query<&mut Health>) {
    all.iter().for_each(|(damage, target)| {
        if let Ok(mut health) = healths.get_mut(target.0) {
            rules::strike(health.bypass_change_detection(), damage);
        }
    });
}

fn shine(mut all: Query<(&mut Glow, &Target)>, energies: Query<&Energy>) {
    all.iter_mut().for_each(|(mut glow, target)| {
        rules::shine(glow.bypass_change_detection(), energies.get(target.0).ok());
    });
}

fn stun(
    all: Query<(Entity, &Id), (With<Speed>, Without<Stunned>)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    let frame = clock.0;
    all.iter().for_each(|(entity, id)| {
        if rules::is_stunned_now(id, frame) {
            commands.entity(entity).insert(Stunned);
        }
    });
}

fn wake(all: Query<(Entity, &Id), With<Stunned>>, clock: Res<Clock>, mut commands: Commands) {
    let frame = clock.0;
    all.iter().for_each(|(entity, id)| {
        if rules::wakes_now(id, frame) {
            commands.entity(entity).remove::<Stunned>();
        }
    });
}

fn ignite(
    all: Query<(Entity, &Id), (With<Health>, Without<Burning>)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    let frame = clock.0;
    all.iter().for_each(|(entity, id)| {
        if rules::ignites_now(id, frame) {
            commands.entity(entity).insert(rules::FRESH_FIRE);
        }
    });
}

fn burn(mut all: Query<(Entity, &mut Health, &mut Burning)>, mut commands: Commands) {
    let rows = all.iter_mut();
    rows.for_each(|(entity, mut health, mut burning)| {
        let health = health.bypass_change_detection();
        if rules::burn(health, burning.bypass_change_detection()) {
            commands.entity(entity).remove::<Burning>();
        }
    });
}

fn expire(mut all: Query<(Entity, &mut Lifetime)>, mut commands: Commands) {
    all.iter_mut().for_each(|(entity, mut lifetime)| {
        if rules::count_down(&mut lifetime.bypass_change_detection().0) {
            commands.entity(entity).despawn();
        }
    });
}

fn relieve(
    mut all: Query<(Entity, &mut Service, &Id, &Position, &Target)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    let frame = clock.0;
    let rows = all.iter_mut();
    rows.for_each(|(entity, mut service, id, position, target)| {
        if rules::count_down(&mut service.bypass_change_detection().0) {
            commands.entity(entity).despawn();
            spawn(&mut commands, rules::recruit(id, frame, position, target.0));
        }
    });
}

fn fire(
    all: Query<(Entity, &Id, &Position, &Target), With<Service>>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    let frame = clock.0;
    all.iter().for_each(|(entity, id, position, target)| {
        if rules::fires_now(id, frame) {
            for birth in rules::shot(id, frame, position, entity, target.0) {
                spawn(&mut commands, birth);
            }
        }
    });
}

pub struct Bevy {
    world: World,
    schedule: Schedule,
}

pub fn game(entities: usize) -> Bevy {
    let mut world = World::new();
    world.insert_resource(Clock(Frame(0)));
    let mut commands = world.commands();
    populate(entities, |birth| spawn(&mut commands, birth));
    world.flush();
    let motion = (tick, steer, fall, advance, face, bound, animate).chain();
    let upkeep = (heal, tire, rally, produce, gather, strike, shine).chain();
    let changes = (stun, wake, ignite, burn, expire, relieve, fire).chain();
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems((motion, upkeep, changes).chain());
    Bevy { world, schedule }
}

impl Player for Bevy {
    fn frame(&mut self) {
        self.schedule.run(&mut self.world);
        self.world.clear_trackers();
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        let world = &mut self.world;
        for (id, target) in world.query::<(&Id, &Target)>().iter(world) {
            sum ^= digest_target(id, world.get(target.0));
        }
        macro_rules! add {
            ($($T:ty),*) => {$(
                for (id, value) in world.query::<(&Id, &$T)>().iter(world) {
                    sum ^= value.digest(id);
                }
            )*};
        }
        with_components!(add);
        sum
    }
}
