//! What must not throw a prediction off, and where an input comes from when there is no player.

use ecs::prelude::*;
use ecs::{LoadOptions, SaveOptions};
use ecs_net::{Client, LossyLink, Owner, Protocol, Replicated};
use serde::{Deserialize, Serialize};

use crate::game::*;
use crate::harness::{Ear, Net};

fn predicting(protocol: Protocol, rules: impl Fn() -> PipelineBuilder) -> (Net, Entity) {
    let mut net = Net::playing(protocol, rules(), World::new());
    let player = net.join();
    player.client.predict(rules()).unwrap();
    player.set_links(|seed| LossyLink::new(seed).delay(3..=3));
    let hero = net.spawn_hero(0);
    net.run(60);
    (net, hero)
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
    net.server.set_budget(net.players[0].id, 600).unwrap();
    for _ in 0..150 {
        net.spawn_hero(0);
    }
    net.run(25);
    let before = net.players[0].client.stats().corrections;
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(14);
    assert_eq!(net.players[0].client.stats().corrections - before, 0);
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
fn a_client_that_ticks_in_bursts_is_not_corrected() {
    let mut all = Vec::new();
    for burst in [2, 12] {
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
fn the_games_own_input_stays_when_it_takes_a_hero_over() {
    let mut net = Net::with_players(with_input(), 1);
    let hero = net.spawn_hero(0);
    net.run(30);
    net.world.remove::<Owner>(hero);
    net.world.insert(hero, heading(5)).unwrap();
    net.run(3);
    assert_eq!(net.world.get(hero), Some(&heading(5)));
}

#[test]
fn an_entity_that_is_never_up_to_date_is_corrected_in_the_end() {
    let (mut net, hero) = predicting(with_input(), || rules(30));
    net.server.set_budget(net.players[0].id, 600).unwrap();
    net.world.insert(hero, at(50.0)).unwrap();
    for tick in 0..150 {
        net.world.insert(hero, Blob(vec![tick; 1000])).unwrap();
        net.run(1);
    }
    assert_eq!(net.players[0].get(hero), Some(at(50.0)));
}

#[test]
fn a_type_that_cannot_be_rolled_back_is_named_at_once() {
    #[derive(Component, Serialize, Deserialize)]
    struct Sign(String);

    let mut client = Client::new(with_input().component::<Sign>(), &mut World::new()).unwrap();
    let error = client.predict(rules(30)).unwrap_err().to_string();
    assert_eq!(error, "prediction rolls `Sign` back; derive `Clone` for it");
}

#[test]
fn a_saved_hero_whose_player_is_gone_gets_the_default_input() {
    let mut net = Net::with_players(with_input(), 1);
    let hero = net.spawn_hero(0);
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(30);
    assert_eq!(net.world.get(hero), Some(&heading(1)));
    let saved = net.world.save(&SaveOptions::text()).unwrap();

    let mut net = Net::new(with_input());
    let types = net.world.register::<(Replicated, Owner, Position, Keys)>();
    types.unwrap();
    net.world.load(saved, &LoadOptions::replace()).unwrap();
    net.run(1);
    assert_eq!(net.world.get(hero), Some(&Keys::default()));
}
