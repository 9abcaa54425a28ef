//! The mixed game in aspect-ecs, in any style.

use ecs::LoopCommands;
use ecs::prelude::*;

use super::components::*;
use super::population::{Birth, Kind, populate, with_bundle};
use super::rules::{self, Player};
use crate::style::{walk, walk_in_turn, walk_with};

#[derive(Component)]
struct Target(Entity);

#[inline(always)]
fn spawn(commands: &mut Commands, birth: Birth<Entity>) -> Entity {
    let entity = with_bundle!(birth, |bundle| commands.spawn(bundle));
    if let Some(target) = birth.target {
        commands.insert(entity, Target(target));
    }
    if birth.is_elite() {
        commands.insert(entity, Elite);
    }
    entity
}

/// Lets one body spawn from a plain loop and from a parallel one.
trait Spawner {
    fn spawn_birth(&mut self, birth: Birth<Entity>);
}

impl Spawner for Commands<'_> {
    #[inline(always)]
    fn spawn_birth(&mut self, birth: Birth<Entity>) {
        spawn(self, birth);
    }
}

impl Spawner for LoopCommands<'_> {
    #[inline(always)]
    fn spawn_birth(&mut self, birth: Birth<Entity>) {
        // The inserts need the new handle, which only the system's own commands give.
        self.queue(move |commands| commands.spawn_birth(birth));
    }
}

fn tick(mut frame: ResMut<Frame>) {
    frame.0 += 1;
}

fn steer<const STYLE: u8>(
    mut all: (
        Inc<&mut Velocity>,
        Inc<&Position>,
        Inc<&Speed>,
        Inc<&Target>,
        Exc<&Stunned>,
    ),
    positions: Opt<&Position>,
) {
    walk!(STYLE, all, [velocity], [position, speed, target], {
        if let Some(goal) = positions.get(target.0) {
            rules::steer(velocity, position, speed, goal);
        }
    });
}

fn fall<const STYLE: u8>(mut all: (Inc<&mut Velocity>, Inc<&Weight>)) {
    walk!(STYLE, all, [velocity], [weight], {
        rules::fall(velocity, weight);
    });
}

fn advance<const STYLE: u8>(mut all: (Inc<&mut Position>, Inc<&Velocity>, Exc<&Stunned>)) {
    walk!(STYLE, all, [position], [velocity], {
        rules::advance(position, velocity);
    });
}

fn face<const STYLE: u8>(mut all: (Inc<&mut Facing>, Inc<&Velocity>)) {
    walk!(STYLE, all, [facing], [velocity], {
        rules::face(facing, velocity);
    });
}

fn bound<const STYLE: u8>(mut all: (Inc<&mut Bounds>, Inc<&Position>)) {
    walk!(STYLE, all, [bounds], [position], {
        rules::bound(bounds, position);
    });
}

fn animate<const STYLE: u8>(mut all: (Inc<&mut Animation>, Exc<&Stunned>)) {
    walk!(STYLE, all, [animation], [], {
        rules::animate(animation);
    });
}

fn heal<const STYLE: u8>(mut all: (Inc<&mut Health>, Exc<&Burning>)) {
    walk!(STYLE, all, [health], [], {
        rules::heal(health);
    });
}

fn tire<const STYLE: u8>(mut all: (Inc<&mut Energy>, Inc<&Velocity>)) {
    walk!(STYLE, all, [energy], [velocity], {
        rules::tire(energy, velocity);
    });
}

fn rally<const STYLE: u8>(mut all: (Inc<&mut Energy>, Inc<&Elite>)) {
    walk!(STYLE, all, [energy], [], {
        rules::rally(energy);
    });
}

fn produce<const STYLE: u8>(mut all: (Inc<&mut Stock>, Inc<&Health>)) {
    walk!(STYLE, all, [stock], [health], {
        rules::produce(stock, health);
    });
}

fn gather<const STYLE: u8>(mut all: (Inc<&mut Cargo>, Inc<&Target>), stocks: Opt<&Stock>) {
    walk!(STYLE, all, [cargo], [target], {
        if let Some(stock) = stocks.get(target.0) {
            rules::gather(cargo, stock);
        }
    });
}

fn strike<const STYLE: u8>(mut all: (Inc<&Damage>, Inc<&Target>), mut healths: Opt<&mut Health>) {
    // Two bullets may hit one victim, so this loop cannot be parallel.
    walk_in_turn!(STYLE, all, [], [damage, target], {
        if let Some(health) = healths.get_mut(target.0) {
            rules::strike(health, damage);
        }
    });
}

fn shine<const STYLE: u8>(mut all: (Inc<&mut Glow>, Inc<&Target>), energies: Opt<&Energy>) {
    walk!(STYLE, all, [glow], [target], {
        rules::shine(glow, energies.get(target.0));
    });
}

fn stun<const STYLE: u8>(
    mut all: (Inc<&Id>, Inc<&Speed>, Exc<&Stunned>, Entities),
    frame: Res<Frame>,
    mut commands: Commands,
) {
    let frame = *frame;
    walk_with!(STYLE, all, [], [id], entity, commands, {
        if rules::is_stunned_now(id, frame) {
            commands.insert(entity, Stunned);
        }
    });
}

fn wake<const STYLE: u8>(
    mut all: (Inc<&Id>, Inc<&Stunned>, Entities),
    frame: Res<Frame>,
    mut commands: Commands,
) {
    let frame = *frame;
    walk_with!(STYLE, all, [], [id], entity, commands, {
        if rules::wakes_now(id, frame) {
            commands.remove::<Stunned>(entity);
        }
    });
}

fn ignite<const STYLE: u8>(
    mut all: (Inc<&Id>, Inc<&Health>, Exc<&Burning>, Entities),
    frame: Res<Frame>,
    mut commands: Commands,
) {
    let frame = *frame;
    walk_with!(STYLE, all, [], [id], entity, commands, {
        if rules::ignites_now(id, frame) {
            commands.insert(entity, rules::FRESH_FIRE);
        }
    });
}

fn burn<const STYLE: u8>(
    mut all: (Inc<&mut Health>, Inc<&mut Burning>, Entities),
    mut commands: Commands,
) {
    walk_with!(STYLE, all, [health, burning], [], entity, commands, {
        if rules::burn(health, burning) {
            commands.remove::<Burning>(entity);
        }
    });
}

fn expire<const STYLE: u8>(mut all: (Inc<&mut Lifetime>, Entities), mut commands: Commands) {
    walk_with!(STYLE, all, [lifetime], [], entity, commands, {
        if rules::count_down(&mut lifetime.0) {
            commands.despawn(entity);
        }
    });
}

fn relieve<const STYLE: u8>(
    mut all: (
        Inc<&mut Service>,
        Inc<&Id>,
        Inc<&Position>,
        Inc<&Target>,
        Entities,
    ),
    frame: Res<Frame>,
    mut commands: Commands,
) {
    let frame = *frame;
    walk_with!(
        STYLE,
        all,
        [service],
        [id, position, target],
        entity,
        commands,
        {
            if rules::count_down(&mut service.0) {
                commands.despawn(entity);
                commands.spawn_birth(rules::recruit(id, frame, position, target.0));
            }
        }
    );
}

fn fire<const STYLE: u8>(
    mut all: (
        Inc<&Id>,
        Inc<&Position>,
        Inc<&Target>,
        Inc<&Service>,
        Entities,
    ),
    frame: Res<Frame>,
    mut commands: Commands,
) {
    let frame = *frame;
    walk_with!(STYLE, all, [], [id, position, target], entity, commands, {
        if rules::fires_now(id, frame) {
            for birth in rules::shot(id, frame, position, entity, target.0) {
                commands.spawn_birth(birth);
            }
        }
    });
}

pub struct Ours {
    pub world: World,
    pipeline: Pipeline,
}

/// Adds the game to an empty world and an empty builder, which carry the settings.
pub fn game<const STYLE: u8>(entities: usize, mut world: World, builder: PipelineBuilder) -> Ours {
    world.insert_resource(Frame(0));
    let start =
        move |mut commands: Commands| populate(entities, |birth| spawn(&mut commands, birth));
    let builder = builder
        .add_system(start.on::<ecs::Init>())
        .add_system(tick)
        .add_system(steer::<STYLE>)
        .add_system(fall::<STYLE>)
        .add_system(advance::<STYLE>)
        .add_system(face::<STYLE>)
        .add_system(bound::<STYLE>)
        .add_system(animate::<STYLE>)
        .add_system(heal::<STYLE>)
        .add_system(tire::<STYLE>)
        .add_system(rally::<STYLE>)
        .add_system(produce::<STYLE>)
        .add_system(gather::<STYLE>)
        .add_system(strike::<STYLE>)
        .add_system(shine::<STYLE>)
        .add_system(stun::<STYLE>)
        .add_system(wake::<STYLE>)
        .add_system(ignite::<STYLE>)
        .add_system(burn::<STYLE>)
        .add_system(expire::<STYLE>)
        .add_system(relieve::<STYLE>)
        .add_system(fire::<STYLE>);
    let pipeline = builder.build_and_init(&mut world).unwrap();
    Ours { world, pipeline }
}

impl Player for Ours {
    fn frame(&mut self) {
        self.pipeline.run(&mut self.world).unwrap();
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        let ids: Inc<&Id> = self.world.aspect_ref();
        for (id, target) in self.world.aspect_ref::<(Inc<&Id>, Inc<&Target>)>().iter() {
            sum ^= digest_target(id, ids.get(target.0));
        }
        macro_rules! add {
            ($($T:ty),*) => {$(
                for (id, value) in self.world.aspect_ref::<(Inc<&Id>, Inc<&$T>)>().iter() {
                    sum ^= value.digest(id);
                }
            )*};
        }
        with_components!(add);
        sum
    }
}
