//! Faults that a review has found. Those that measure time or memory need `--test-threads=1`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ecs::prelude::*;
use ecs::{Definition, LoadOptions, SaveOptions};
use ecs_net::{Channel, LossyLink, Owner, Protocol, Replicated, Room, ToClient};
use serde::{Deserialize, Serialize};

use crate::game::*;
use crate::harness::{Ear, Net, varints};

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// A figure of this process in KiB, on Linux.
fn memory(figure: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(figure));
    let number = line.unwrap().split_whitespace().nth(1);
    number.unwrap().parse().unwrap()
}

fn predicting(protocol: Protocol, rules: impl Fn() -> PipelineBuilder) -> (Net, Entity) {
    let mut net = Net::playing(protocol, rules(), World::new());
    let player = net.join();
    player.client.predict(rules()).unwrap();
    player.set_links(|seed| LossyLink::new(seed).delay(3..=3));
    let hero = net.spawn_hero(0);
    net.run(60);
    (net, hero)
}

/// Handles that all get one number in `DeadHandles::of`, or else each its own.
fn handles(count: u32, collide: bool) -> Vec<u8> {
    let mut bytes = varints(&[0, count.into()]);
    for index in 0..count {
        let generation = (if collide { index << 1 } else { 2 }).reverse_bits();
        bytes.extend(varints(&[index.into(), generation.into()]));
    }
    bytes
}

#[test]
fn chosen_handles_in_a_request_cost_no_more_than_others() {
    let [plain, chosen] = [false, true].map(|collide| {
        let mut net = Net::with_players(Protocol::new().request::<Shout>(), 1);
        let value = handles(2300, collide);
        let message = [varints(&[2, 2, 2, 0, (value.len() as u64) << 1]), value].concat();
        let id = net.players[0].id;
        net.server.receive(id, Channel::Reliable, &message).unwrap();
        timed(|| _ = net.serve())
    });
    assert!(chosen < 10 * plain, "{chosen:?} against {plain:?}");
}

#[test]
fn a_large_frame_of_tiny_records_keeps_to_the_memory_limit() {
    let mut net = Net::with_players(protocol(), 1);
    let client = &mut net.players[0].client;
    client.set_memory_limit(1 << 20);
    // One despawn with a header, and two million that share it.
    let message = [varints(&[2, 1, 99, 4, 2]), vec![6; 2 << 20]].concat();
    let before = memory("VmRSS");
    let outcome = client.receive(Channel::Reliable, &message);
    let peak = memory("VmHWM") - before;
    assert!(outcome.is_err(), "2 MiB were accepted, and took {peak} KiB");
}

#[test]
fn large_frames_without_updates_do_not_pile_up_marks() {
    let mut net = Net::new(protocol());
    net.join();
    net.run(1);
    let player = &mut net.players[0];
    assert!(player.client.id().is_some() && player.client.confirmed_tick().is_none());
    player.client.set_memory_limit(1 << 20);
    let before = memory("VmRSS");
    for tick in 1..1_000_000 {
        // One record, which puts another generation in the place of entity 0.
        let message = varints(&[2, 1, tick, 4, 1, tick % 2]);
        player.client.receive(Channel::Reliable, &message).unwrap();
        if tick % 1000 == 0 {
            player.client.tick(&mut player.world).unwrap();
            player.client.outgoing();
        }
    }
    let grown = memory("VmRSS").saturating_sub(before);
    assert!(grown < 8 << 10, "{grown} KiB for one empty entity");
}

#[test]
fn an_event_about_a_hidden_entity_that_died_a_tick_ago_stays_hidden() {
    let mut net = Net::with_players(protocol(), 1);
    let mut ear = Ear::<Shout>::new(&mut net.players[0].world);
    let spy = net.world.spawn((Replicated, Room(7)));
    net.run(3);
    net.world.despawn(spy);
    net.run(1);
    net.world.send(Shout(42, vec![spy]));
    net.run(3);
    assert_eq!(ear.heard(&mut net.players[0].world), []);
}

#[test]
fn an_event_about_a_hidden_entity_that_lived_within_one_tick_stays_hidden() {
    let mut net = Net::with_players(protocol(), 1);
    let mut ear = Ear::<Shout>::new(&mut net.players[0].world);
    let bullet = net.world.spawn((Replicated, Room(7)));
    net.world.send(Shout(42, vec![bullet]));
    net.world.despawn(bullet);
    net.run(3);
    assert_eq!(ear.heard(&mut net.players[0].world), []);
}

#[test]
fn a_hidden_entity_is_still_hidden_when_a_restore_brings_it_back() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    let secret = net.world.spawn((Replicated, Health(7)));
    net.server.set_visible(id, secret, false);
    net.run(3);
    let before = net.world.snapshot().unwrap();
    net.world.despawn(secret);
    for _ in 0..70 {
        let other = net.world.spawn(Replicated);
        net.server.set_visible(id, other, false);
    }
    net.run(3);
    net.world.restore(&before).unwrap();
    net.run(3);
    assert_eq!(net.players[0].get::<Health>(secret), None);
}

#[test]
fn a_choice_does_not_pass_to_another_entity_after_a_restore() {
    let mut net = Net::with_players(protocol(), 1);
    let before = net.world.snapshot().unwrap();
    let card = net.world.spawn((Replicated, Room(7), Health(1)));
    net.server.set_visible(net.players[0].id, card, true);
    net.run(3);
    net.world.restore(&before).unwrap();
    net.run(3);
    let secret = net.world.spawn((Replicated, Room(7), Health(2)));
    net.run(3);
    assert_eq!(net.players[0].get::<Health>(secret), None);
}

/// The save of a game in which the first client holds a key down.
fn saved_game() -> (Vec<u8>, Entity) {
    let mut net = Net::with_players(with_input(), 1);
    let hero = net.spawn_hero(0);
    net.world.insert(hero, Purse(99)).unwrap();
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(30);
    (net.world.save(&SaveOptions::text()).unwrap(), hero)
}

fn load(world: &mut World, saved: &[u8]) {
    let types = world.register::<(Replicated, Owner, Position, Keys, Bullet, Purse)>();
    types.unwrap();
    world.load(saved, &LoadOptions::replace()).unwrap();
}

#[test]
fn a_client_that_connects_just_after_a_load_gets_no_strangers_hero() {
    let (saved, hero) = saved_game();
    let mut net = Net::new(with_input());
    load(&mut net.world, &saved);
    net.join();
    net.run(5);
    assert!(net.players[0].has(hero));
    assert_eq!(net.players[0].get::<Purse>(hero), None);
}

#[test]
fn a_saved_hero_whose_player_is_gone_gets_the_default_input() {
    let (saved, hero) = saved_game();
    let mut world = World::new();
    load(&mut world, &saved);
    let mut net = Net::playing(with_input(), rules(5), world);
    net.run(100);
    assert_eq!(net.world.get(hero), Some(&Keys::default()));
}

#[test]
fn a_hero_with_a_large_value_is_not_corrected() {
    let (mut net, hero) = predicting(with_input(), || rules(30));
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(30);
    net.world.insert(hero, Blob(vec![1; 20_000])).unwrap();
    let mut shown = Vec::new();
    for _ in 0..30 {
        net.run(1);
        shown.push(net.players[0].get::<Position>(hero).unwrap().x);
    }
    let stats = net.players[0].client.stats();
    let wrong = stats.corrections_by_type.get("position");
    assert_eq!(wrong, None, "{shown:?}");
}

#[test]
fn a_large_predicted_spawn_is_taken_over() {
    fn build(mut builders: (Inc<&Keys>, Inc<&Owner>), mut commands: Commands) {
        builders.for_each(|(keys, &owner)| {
            if keys.shots > 0 {
                commands.spawn((Replicated, owner, Blob(vec![1; 40_000])));
            }
        });
    }
    let (mut net, _) = predicting(with_input(), || Pipeline::builder().add_system(build));
    let mut shown = Vec::new();
    for tick in 0..30 {
        let keys = shots((tick == 0).into());
        net.players[0].client.set_input(keys).unwrap();
        net.run(1);
        shown.push(net.players[0].all::<Blob>());
    }
    shown.dedup();
    assert_eq!(shown.len(), 1, "{shown:?}");
}

#[test]
fn a_player_with_more_units_than_fit_an_update_is_not_corrected() {
    let (mut net, _) = predicting(with_input(), || rules(30));
    for _ in 0..7000 {
        net.spawn_hero(0);
    }
    net.run(25);
    let before = net.players[0].client.stats().corrections;
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(14);
    assert_eq!(net.players[0].client.stats().corrections - before, 0);
}

#[test]
fn a_type_that_no_predicting_system_uses_need_not_be_clone() {
    #[derive(Component, Serialize, Deserialize)]
    struct Sign(String);

    let (mut net, _) = predicting(with_input().component::<Sign>(), || rules(30));
    net.world.spawn((Replicated, Sign("inn".into())));
    net.run(20);
}

#[test]
fn an_event_about_ones_own_bullet_has_the_handle_that_the_client_knew() {
    let (mut net, _) = predicting(with_input(), || rules(30));
    let mut ear = Ear::<Shout>::new(&mut net.players[0].world);
    net.players[0].client.set_input(shots(1)).unwrap();
    net.run(1);
    net.players[0].client.set_input(shots(0)).unwrap();
    let known = net.players[0].all::<Bullet>()[0];
    net.run(15);
    let bullet = net.players[0].client.remote(known).unwrap();
    while net.world.get::<Bullet>(bullet).unwrap().ticks_left > 3 {
        net.run(1);
    }
    net.world.send(Shout(1, vec![bullet]));
    net.run(10);
    assert_eq!(
        ear.heard(&mut net.players[0].world),
        [Shout(1, vec![known])]
    );
}

#[test]
fn a_despawn_and_a_new_possession_go_first_in_a_crowd() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    let crowd = Vec::from_iter((0..500).map(|_| net.world.spawn((Replicated, Health(0)))));
    net.run(5);
    for &entity in &crowd {
        net.world.insert(entity, Blob(vec![1; 2000])).unwrap();
    }
    net.run(1);
    let [dead, mine] = [crowd[498], crowd[499]];
    net.world.despawn(dead);
    net.world.insert(mine, Owner(id)).unwrap();
    let first = net.run_until(99, |net| !net.players[0].has(dead));
    let more = net.run_until(99, |net| net.players[0].get::<Owner>(mine).is_some());
    assert_eq!([first, first + more], [1, 1]);
}

#[test]
fn a_value_that_was_left_out_is_sent_once_it_fits() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Draft(String);
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Book(String);

    let protocol = Protocol::new().component::<Draft>().component::<Book>();
    let mut net = Net::with_players(protocol, 1);
    net.server.set_budget(net.players[0].id, 1 << 20).unwrap();
    let text = "a".repeat(9 << 20);
    let desk = net.world.spawn((Replicated, Draft(text.clone())));
    net.run(1);
    net.world.insert(desk, Book(text)).unwrap();
    assert!(net.try_serve().is_err());
    net.carry();
    net.world.remove::<Draft>(desk);
    net.run(40);
    assert!(net.players[0].has(desk) && net.players[0].get::<Draft>(desk).is_none());
    assert!(net.players[0].get::<Book>(desk).is_some());
}

#[test]
fn a_hook_that_panics_once_loses_no_other_change() {
    let mut net = Net::with_players(protocol(), 1);
    let [first, second] = [(); 2].map(|()| net.world.spawn((Replicated, at(0.0))));
    net.run(3);
    let world = &mut net.players[0].world;
    world.on_add::<Health>(|_, health, _| assert_ne!(health.0, 13));
    net.world.insert(first, Health(13)).unwrap();
    net.world.insert(second, at(5.0)).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| net.run(1))).is_err());
    net.run(50);
    assert_eq!(net.players[0].get(second), Some(at(5.0)));
}

#[test]
fn a_hook_that_panics_once_doubles_no_entity() {
    let mut net = Net::with_players(protocol(), 1);
    let mut is_first = true;
    let hook = move |_, _: &Health, _: &mut Commands| assert!(!std::mem::take(&mut is_first));
    net.players[0].world.on_add::<Health>(hook);
    net.world.spawn((Replicated, Health(13)));
    assert!(catch_unwind(AssertUnwindSafe(|| net.run(1))).is_err());
    net.run(50);
    assert_eq!(net.players[0].all::<Health>().len(), 1);
}

#[test]
fn a_copy_that_a_hook_despawns_is_not_spawned_in_every_tick() {
    let mut net = Net::with_players(protocol(), 1);
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let world = &mut net.players[0].world;
    world.on_add::<Health>(move |entity, _, commands| {
        counter.fetch_add(1, Relaxed);
        commands.despawn(entity);
    });
    let hero = net.world.spawn(Replicated);
    net.world.spawn((Replicated, Health(0), Follows(hero)));
    net.run(50);
    assert_eq!(calls.load(Relaxed), 1);
}

#[test]
fn a_hook_sees_the_servers_value_of_a_required_component_with_a_handle() {
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    struct Aim(u32, Option<Entity>);
    #[derive(TagComponent, Clone)]
    #[component(requires(Aim))]
    struct Turret;

    let mut net = Net::with_players(Protocol::new().component::<Aim>().tag::<Turret>(), 1);
    let seen = Arc::new(AtomicUsize::new(99));
    let note = Arc::clone(&seen);
    let world = &mut net.players[0].world;
    world.on_add::<Aim>(move |_, aim, _| note.store(aim.0 as usize, Relaxed));
    net.world.spawn((Replicated, Turret, Aim(7, None)));
    net.run(3);
    assert_eq!(seen.load(Relaxed), 7);
}

#[test]
fn events_for_one_and_for_all_keep_their_order() {
    let mut net = Net::with_players(protocol(), 1);
    let mut ear = Ear::<Shout>::new(&mut net.players[0].world);
    net.world
        .send(ToClient(net.players[0].id, Shout(1, vec![])));
    net.world.send(Shout(2, vec![]));
    net.run(3);
    let heard = ear.heard(&mut net.players[0].world);
    assert_eq!(Vec::from_iter(heard.iter().map(|shout| shout.0)), [1, 2]);
}

#[test]
fn a_client_that_only_runs_views_keeps_no_old_events() {
    let mut net = Net::with_players(protocol(), 1);
    let mut ear = Ear::<Shout>::new(&mut net.players[0].world);
    for number in 0..500 {
        net.world.send(Shout(number, vec![]));
        net.run(1);
        ear.heard(&mut net.players[0].world);
    }
    let kept = net.players[0].world.events::<Shout>().len();
    assert!(kept < 50, "{kept}");
}

#[test]
fn one_more_child_costs_the_same_however_many_siblings_it_has() {
    let [few, many] = [200, 20_000].map(|siblings| {
        let mut net = Net::with_players(protocol(), 1);
        let root = net.world.spawn(Replicated);
        let add = |net: &mut Net| {
            let child = net.world.spawn(Replicated);
            net.world.link(child, ChildOf, root).unwrap();
        };
        (0..siblings).for_each(|_| add(&mut net));
        net.run_until(99, |net| net.players[0].world.len() == siblings + 1);
        net.run(3);
        let mut tick = || {
            add(&mut net);
            net.serve();
            timed(|| net.carry())
        };
        (0..10).map(|_| tick()).min().unwrap()
    });
    assert!(many < 10 * few, "{many:?} against {few:?}");
}

#[test]
fn a_type_that_both_sides_define_again_still_travels() {
    let first = || Definition::new("mod.review").field("turns", 3);
    let mut world = World::new();
    let curse = world.define(first()).unwrap();
    let protocol = Protocol::new().component_by_id(curse);
    let mut net = Net::playing(protocol, Pipeline::builder(), world);
    net.join();
    let witch = net.world.spawn(Replicated);
    net.world.insert_by_id(witch, curse, ()).unwrap();
    net.run(5);
    for world in [&mut net.world, &mut net.players[0].world] {
        world.define(first().field("power", 1)).unwrap();
    }
    let outcome = net.try_serve();
    net.carry();
    net.run(5);
    let player = &net.players[0];
    let local = player.client.local(witch).unwrap();
    assert!(player.world.has_id(local, curse), "{outcome:?}");
}

#[test]
fn a_restore_of_the_clients_world_lets_the_server_touch_nothing_of_the_clients_own() {
    let mut net = Net::with_players(protocol(), 1);
    let before = net.players[0].world.snapshot().unwrap();
    let orc = net.world.spawn((Replicated, Health(1)));
    net.run(3);
    net.players[0].world.restore(&before).unwrap();
    let menu = net.players[0].world.spawn(at(0.0));
    net.world.despawn(orc);
    net.run(3);
    assert!(net.players[0].world.is_alive(menu));
}

#[test]
fn an_event_without_save_does_not_keep_either_world_from_being_saved() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Chat(u8);

    let mut net = Net::with_players(Protocol::new().event::<Chat>().request::<Chat>(), 1);
    net.world.send(Chat(1));
    net.players[0].world.send(Chat(2));
    net.run(30);
    let worlds = [&mut net.world, &mut net.players[0].world];
    let errors = worlds.map(|world| world.save(&SaveOptions::text()).err());
    assert!(errors.iter().all(Option::is_none), "{errors:?}");
}

#[test]
fn a_client_that_ticks_in_bursts_is_not_corrected() {
    let mut all = Vec::new();
    for burst in [2, 4, 8, 12, 20] {
        let (mut net, _) = predicting(smooth(with_input()), || rules(30));
        let faults = |net: &Net| {
            let late = net.server.stats(net.players[0].id).unwrap().late_inputs;
            [net.players[0].client.stats().corrections, late]
        };
        let mut before = [0; 2];
        for frame in 0..600 / burst {
            let mut arrived = Vec::new();
            for _ in 0..burst {
                for (channel, bytes) in net.serve() {
                    net.players[0].down.send(channel, bytes);
                }
                arrived.extend(net.players[0].down.tick());
            }
            let player = &mut net.players[0];
            player.client.set_input(heading(frame as i8 % 3)).unwrap();
            for _ in 0..burst {
                player.take(&std::mem::take(&mut arrived));
            }
            if frame == 200 / burst {
                before = faults(&net);
            }
        }
        all.push((burst, [0, 1].map(|at| faults(&net)[at] - before[at])));
    }
    assert!(all.iter().all(|own| own.1 == [0, 0]), "{all:?}");
}

#[test]
fn a_predicting_system_that_runs_every_few_ticks_is_in_step() {
    fn heal(mut all: Inc<&mut Health>) {
        all.for_each(|health| health.0 += 1);
    }
    let rules = || rules(30).add_system(heal.every(10));
    let corrections = [0, 3, 7].map(|joins_at| {
        let mut net = Net::playing(with_input(), rules(), World::new());
        net.run(joins_at);
        let player = net.join();
        player.client.predict(rules()).unwrap();
        player.set_links(|seed| LossyLink::new(seed).delay(3..=3));
        let hero = net.spawn_hero(0);
        net.world.insert(hero, Health(0)).unwrap();
        net.run(90);
        let before = net.players[0].client.stats().corrections;
        net.run(100);
        net.players[0].client.stats().corrections - before
    });
    assert_eq!(corrections, [0; 3]);
}

#[test]
fn a_rollback_shows_a_predicting_system_no_change_twice() {
    fn tire(mut moved: (Inc<&mut Health>, Changed<&Position>)) {
        moved.for_each(|(health, _)| health.0 -= 1);
    }
    fn step(mut walkers: (Inc<&mut Position>, Inc<&Keys>)) {
        walkers.for_each(|(mut position, keys)| {
            if keys.heading != 0 {
                position.x += 1.0;
            }
        });
    }
    let corrections = [false, true].map(|has_bystander| {
        let rules = || Pipeline::builder().add_systems((step, tire));
        let (mut net, hero) = predicting(with_input(), rules);
        net.world.insert(hero, Health(0)).unwrap();
        let bystander = net.world.spawn((Replicated, Seat(0)));
        net.run(30);
        let before = net.players[0].client.stats().corrections;
        for tick in 0..100 {
            if has_bystander {
                net.world.insert(bystander, Seat(tick)).unwrap();
            }
            let keys = heading((tick % 10 == 0).into());
            net.players[0].client.set_input(keys).unwrap();
            net.run(1);
        }
        net.players[0].client.stats().corrections - before
    });
    assert_eq!(corrections, [0, 0]);
}

#[test]
fn a_predicted_sleep_and_wake_of_a_tree_is_not_corrected() {
    fn doze(mut all: (Entities, Inc<&Keys>, Opt<&Disabled>), mut commands: Commands) {
        all.for_each(|(entity, keys, _)| {
            if keys.heading > 0 {
                commands.set_tree_enabled(entity, true);
            }
        });
    }
    let (mut net, hero) = predicting(with_input(), || Pipeline::builder().add_system(doze));
    let hat = net.world.spawn((Replicated, Owner(net.players[0].id)));
    net.world.link(hat, ChildOf, hero).unwrap();
    _ = net.world.set_tree_enabled(hero, false);
    net.run(30);
    let before = net.players[0].client.stats().corrections;
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(30);
    assert!(!net.world.has::<Disabled>(hat));
    assert_eq!(net.players[0].client.stats().corrections - before, 0);
}

#[test]
fn the_games_own_input_stays_when_it_takes_a_hero_over() {
    let mut net = Net::with_players(with_input(), 1);
    let hero = net.spawn_hero(0);
    net.run(30);
    net.world.remove::<Owner>(hero);
    net.world.insert(hero, heading(5)).unwrap();
    net.run(3);
    assert_eq!(net.world.get(hero), Some(&heading(5)));
}
