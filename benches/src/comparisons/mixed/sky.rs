//! The mixed game in sky_ecs: a stage on one thread.
//!
//! Its commands give no handle for a spawn. So a system that changes the world is exclusive, lists its changes, and
//! makes them after its loop.

use sky_ecs::{EntityId, EntityView, PreparedQuery, ResMut, Update, View, With, Without, World};

use super::components::*;
use super::population::{Birth, Kind, populate, with_bundle};
use super::rules::{self, Player};

struct Target(EntityId);

#[inline(always)]
fn spawn(world: &mut World, birth: Birth<EntityId>) -> EntityId {
    let entity = with_bundle!(birth, |bundle| world.spawn(bundle));
    if let Some(target) = birth.target {
        world.insert(entity, Target(target));
    }
    if birth.is_elite() {
        world.insert(entity, Elite);
    }
    entity
}

fn frame_of(world: &World) -> Frame {
    *world.get_resource().unwrap()
}

fn tick(mut frame: ResMut<Frame>) {
    frame.0 += 1;
}

fn steer(
    all: View<(&mut Velocity, &Position, &Speed, &Target), Without<Stunned>>,
    positions: EntityView<&Position>,
) {
    all.for_each(|velocity, position, speed, target| {
        if let Some(goal) = positions.get(target.0) {
            rules::steer(velocity, position, speed, goal);
        }
    });
}

fn fall(all: View<(&mut Velocity, &Weight)>) {
    all.for_each(rules::fall);
}

fn advance(all: View<(&mut Position, &Velocity), Without<Stunned>>) {
    all.for_each(rules::advance);
}

fn face(all: View<(&mut Facing, &Velocity)>) {
    all.for_each(rules::face);
}

fn bound(all: View<(&mut Bounds, &Position)>) {
    all.for_each(rules::bound);
}

fn animate(all: View<&mut Animation, Without<Stunned>>) {
    all.for_each(rules::animate);
}

fn heal(all: View<&mut Health, Without<Burning>>) {
    all.for_each(rules::heal);
}

fn tire(all: View<(&mut Energy, &Velocity)>) {
    all.for_each(rules::tire);
}

fn rally(all: View<&mut Energy, With<Elite>>) {
    all.for_each(rules::rally);
}

fn produce(all: View<(&mut Stock, &Health)>) {
    all.for_each(rules::produce);
}

fn gather(all: View<(&mut Cargo, &Target)>, stocks: EntityView<&Stock>) {
    all.for_each(|cargo, target| {
        if let Some(stock) = stocks.get(target.0) {
            rules::gather(cargo, stock);
        }
    });
}

fn strike(all: View<(&Damage, &Target)>, mut healths: EntityView<&mut Health>) {
    all.for_each(|damage, target| {
        if let Some(health) = healths.get_mut(target.0) {
            rules::strike(health, damage);
        }
    });
}

fn shine(all: View<(&mut Glow, &Target)>, energies: EntityView<&Energy>) {
    all.for_each(|glow, target| rules::shine(glow, energies.get(target.0)));
}

fn stun() -> impl FnMut(&mut World) {
    let mut all = PreparedQuery::<&Id, (With<Speed>, Without<Stunned>)>::new();
    let mut picked = Vec::new();
    move |world| {
        let frame = frame_of(world);
        all.for_each_with_entity(&mut *world, |entity, id| {
            if rules::is_stunned_now(id, frame) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.insert(entity, Stunned);
        }
    }
}

fn wake() -> impl FnMut(&mut World) {
    let mut all = PreparedQuery::<&Id, With<Stunned>>::new();
    let mut picked = Vec::new();
    move |world| {
        let frame = frame_of(world);
        all.for_each_with_entity(&mut *world, |entity, id| {
            if rules::wakes_now(id, frame) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.remove::<Stunned>(entity);
        }
    }
}

fn ignite() -> impl FnMut(&mut World) {
    let mut all = PreparedQuery::<&Id, (With<Health>, Without<Burning>)>::new();
    let mut picked = Vec::new();
    move |world| {
        let frame = frame_of(world);
        all.for_each_with_entity(&mut *world, |entity, id| {
            if rules::ignites_now(id, frame) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.insert(entity, rules::FRESH_FIRE);
        }
    }
}

fn burn() -> impl FnMut(&mut World) {
    let mut all = PreparedQuery::<(&mut Health, &mut Burning)>::new();
    let mut picked = Vec::new();
    move |world| {
        all.for_each_with_entity(&mut *world, |entity, health, burning| {
            if rules::burn(health, burning) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.remove::<Burning>(entity);
        }
    }
}

fn expire() -> impl FnMut(&mut World) {
    let mut all = PreparedQuery::<&mut Lifetime>::new();
    let mut picked = Vec::new();
    move |world| {
        all.for_each_with_entity(&mut *world, |entity, lifetime| {
            if rules::count_down(&mut lifetime.0) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.despawn(entity);
        }
    }
}

fn relieve() -> impl FnMut(&mut World) {
    let mut all = PreparedQuery::<(&mut Service, &Id, &Position, &Target)>::new();
    let mut relieved = Vec::new();
    move |world| {
        let frame = frame_of(world);
        all.for_each_with_entity(&mut *world, |entity, service, id, position, target| {
            if rules::count_down(&mut service.0) {
                relieved.push((entity, rules::recruit(id, frame, position, target.0)));
            }
        });
        for (entity, recruit) in relieved.drain(..) {
            world.despawn(entity);
            spawn(world, recruit);
        }
    }
}

fn fire() -> impl FnMut(&mut World) {
    let mut all = PreparedQuery::<(&Id, &Position, &Target), With<Service>>::new();
    let mut births = Vec::new();
    move |world| {
        let frame = frame_of(world);
        all.for_each_with_entity(&mut *world, |entity, id, position, target| {
            if rules::fires_now(id, frame) {
                births.extend(rules::shot(id, frame, position, entity, target.0));
            }
        });
        for birth in births.drain(..) {
            spawn(world, birth);
        }
    }
}

pub struct Sky(World);

pub fn game(entities: usize) -> Sky {
    let mut world = World::new();
    world.insert_resource(Frame(0));
    populate(entities, |birth| spawn(&mut world, birth));
    let mut stage = world.stage(Update);
    stage.parallel_wave_min_systems(usize::MAX).unwrap();
    stage
        .add(tick)
        .add(steer)
        .add(fall)
        .add(advance)
        .add(face)
        .add(bound)
        .add(animate)
        .add(heal)
        .add(tire)
        .add(rally)
        .add(produce)
        .add(gather)
        .add(strike)
        .add(shine)
        .add_exclusive(stun())
        .add_exclusive(wake())
        .add_exclusive(ignite())
        .add_exclusive(burn())
        .add_exclusive(expire())
        .add_exclusive(relieve())
        .add_exclusive(fire());
    Sky(world)
}

impl Player for Sky {
    fn frame(&mut self) {
        self.0.tick_with_delta(1.0 / 60.0).unwrap();
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        let world = &self.0;
        let targets = world.query::<(&Id, &Target)>();
        targets.for_each(|id, target| sum ^= digest_target(id, world.get(target.0)));
        macro_rules! add {
            ($($T:ty),*) => {$(
                world.query::<(&Id, &$T)>().for_each(|id, value| sum ^= value.digest(id));
            )*};
        }
        with_components!(add);
        sum
    }
}
