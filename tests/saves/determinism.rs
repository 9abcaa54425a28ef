//! `check_determinism`.

use std::collections::HashMap;

use ecs::{IntoSystem, check_determinism};

use super::*;

saved! {
    "gold" struct Gold(u64);
    "clock" struct Clock(u64);
}

fn tick(mut clock: ResMut<Clock>, input: LentRef<u64>) {
    clock.0 = *input;
}

fn check<M, S: IntoSystem<M>>(system: impl Fn() -> S) -> Result<(), ecs::Error> {
    let build = || {
        let mut world = World::new();
        world.spawn_batch((0..40).map(Gold));
        world.insert_resource(Clock(0));
        let builder = Pipeline::builder()
            .parallel()
            .add_system(tick)
            .add_system(system());
        let pipeline = builder
            .add_system((|mut all: Inc<&mut Gold>| all.for_each(|gold| gold.0 += 1)).every(3))
            .build_and_init(&mut world)?;
        Ok((world, pipeline))
    };
    check_determinism(30, build, |frame, world, pipeline| {
        pipeline.lend_ref(&frame).run(world)
    })
}

#[test]
fn a_deterministic_game_passes() {
    fn breed(all: (Entities, Inc<&Gold>), clock: Res<Clock>, mut commands: Commands) {
        let (entity, gold) = all.iter().nth(clock.0 as usize).unwrap();
        commands.spawn_child(entity, Gold(gold.0));
    }
    check(|| breed).unwrap();
}

#[test]
fn the_order_of_a_hash_map_is_caught() {
    fn share_loot(mut all: Inc<&mut Gold>, clock: Res<Clock>) {
        let claims =
            HashMap::<Entity, ()>::from_iter(all.entities().into_iter().map(|entity| (entity, ())));
        for (share, &entity) in (0..).zip(claims.keys()).filter(|_| clock.0 == 7) {
            all[entity].0 += share;
        }
    }
    let error = check(|| share_loot).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Desync);
    assert_mentions(
        &error,
        &[
            "two runs differ in frame 7, after system `share_loot`: `Gold` of entity",
            "HashMap",
        ],
    );
}

#[test]
fn a_counter_in_a_system_is_caught() {
    fn pay(mut all: Inc<&mut Gold>, clock: Res<Clock>, mut paydays: Local<u64>) {
        *paydays += u64::from(clock.0 == 5);
        all.iter_mut().nth(3).unwrap().0 += *paydays;
    }
    let error = check(|| pay).unwrap_err();
    assert_mentions(
        &error,
        &[
            "differs when it is run again after a rollback, after system `pay`: `Gold` of entity 3v0",
            "`Local`",
        ],
    );
}

#[test]
fn a_group_that_runs_in_only_one_game_is_caught() {
    let error = check(|| {
        SystemGroup::new("once")
            .add_system((|| {}).named("greet"))
            .run_if(|mut done: Local<bool>| !std::mem::replace(&mut *done, true))
    })
    .unwrap_err();
    assert_mentions(
        &error,
        &["frame 0 differs", "of system `greet` in the other world"],
    );
}

#[test]
fn a_type_that_cannot_be_compared_is_an_error() {
    #[derive(Component, Clone)]
    struct Unsaved;
    let error = check(|| |mut commands: Commands| _ = commands.spawn(Unsaved)).unwrap_err();
    assert_mentions(&error, &["`Unsaved`", "`transient`"]);
}

#[test]
fn state_that_a_save_loses_is_caught() {
    saved! { "dice" struct Dice { #[serde(skip)] rolls: u32, face: u32 } }
    fn roll(world: &mut World) {
        let rolls = world.resource::<Dice>().map_or(0, |dice| dice.rolls);
        world.insert_resource(Dice {
            rolls: rolls + 1,
            face: rolls % 6,
        });
    }
    assert_mentions(
        check(|| roll).unwrap_err(),
        &[
            "frame 1 differs after a save and a load, after system `roll`",
            "`#[serde(skip)]`",
        ],
    );
}
