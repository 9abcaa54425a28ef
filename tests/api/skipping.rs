//! What a system gets after it has been skipped or switched off.

use std::time::Duration;

use ecs::Trigger;

use crate::logs::logged;
use crate::*;

#[derive(Component, Clone)]
#[component(track)]
struct Hit;

fn any_hit(hits: EventReader<Hit>) -> bool {
    !hits.is_empty()
}

fn any_change(changed: Changed<&Hit>) -> bool {
    changed.count() > 0
}

/// What is said in twelve frames, after one event and one change.
fn said_after_a_hit(system: SystemConfig) -> String {
    let mut game = Game::new(Pipeline::builder().add_system(system));
    game.world.send(Hit);
    game.world.spawn(Hit);
    (0..12).for_each(|_| game.run().unwrap());
    game.said()
}

#[test]
fn a_true_condition_keeps_what_it_saw_until_the_system_runs() {
    let third_time = |mut turns: Local<u32>| {
        *turns += 1;
        *turns == 3
    };
    let (step, elapsed) = (Duration::from_secs(3), || Duration::from_secs(1));
    let gates: [fn(SystemConfig) -> SystemConfig; 2] = [
        |system| system.run_if(any_hit),
        |system| system.run_if(any_change),
    ];
    for gate in gates {
        let grouped = SystemGroup::new("group")
            .add_system(says("ran").every(3))
            .order(0);
        for system in [
            gate(says("ran")).every(3),
            gate(says("ran")).fixed_step(step, 1, elapsed),
            gate(says("ran")).run_if(third_time),
            gate(grouped),
        ] {
            assert_eq!(said_after_a_hit(system), "ran");
        }
    }
}

#[test]
fn a_false_condition_has_used_what_it_saw() {
    let two_at_once = |hits: EventReader<Hit>| hits.len() > 1;
    let mut game = Game::new(Pipeline::builder().add_system(says("ran").run_if(two_at_once)));
    for _ in 0..3 {
        game.world.send(Hit);
        assert_eq!(game.frame(), "");
    }
}

#[test]
fn a_system_can_skip_what_comes_while_it_is_off() {
    let read = |hits: EventReader<Hit>, added: Added<&Hit>, mut seen: Lent<usize>| {
        *seen += hits.len() + added.count()
    };
    let react = |entered: Collected, mut seen: Lent<usize>| *seen += entered.len();
    for (skips, expected) in [(false, 6), (true, 3)] {
        let react = react.reacts_to(&mask_of::<Hit>(), [Trigger::Entered]);
        let menu = SystemGroup::new("menu")
            .add_system(read)
            .add_system(react)
            .disabled();
        let mut game = Game::new(Pipeline::builder().add_system(if skips {
            menu.skip_while_disabled()
        } else {
            menu
        }));
        let mut seen = 0_usize;
        for is_on in [false, true] {
            game.pipeline.set_enabled("menu", is_on).unwrap();
            game.world.send(Hit);
            game.world.spawn(Hit);
            game.pipeline.lend(&mut seen).run(&mut game.world).unwrap();
        }
        assert_eq!(seen, expected);
    }
}

#[test]
fn an_event_with_a_lifetime_is_dropped_after_that_many_frames() {
    #[derive(Component, Clone)]
    #[component(event_lifetime = 2)]
    struct Click;

    for (rate, expected) in [(2, (1, 0)), (3, (0, 1))] {
        let read = |clicks: EventReader<Click>, mut seen: Lent<(usize, u64)>| {
            *seen = (clicks.len(), clicks.missed())
        };
        let (mut game, mut seen) = (
            Game::new(Pipeline::builder().add_system(read.every(rate))),
            (0_usize, 0_u64),
        );
        game.world.send(Click);
        game.pipeline.lend(&mut seen).run(&mut game.world).unwrap();
        // Its age rolls back with it.
        let snapshot = game.world.snapshot().unwrap();
        for _ in 0..2 {
            game.world.restore(&snapshot).unwrap();
            (1..rate).for_each(|_| game.pipeline.lend(&mut seen).run(&mut game.world).unwrap());
            assert_eq!(seen, expected);
        }
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_pile_that_nobody_reads_is_warned_of_once() {
    let sleeper = (|_: Collected| {}).reacts_to(&mask_of::<Health>(), [Trigger::Left]);
    let mut game = Game::new(Pipeline::builder().add_system(sleeper.named("sleeper").disabled()));
    let warnings = logged(|| {
        for _ in 0..5 {
            game.world.spawn_batch((0..30_000).map(Health));
            game.world.despawn_all();
            game.run().unwrap();
        }
    });
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_mentions(warnings.concat(), &["`sleeper`", "skip_while_disabled"]);
}
