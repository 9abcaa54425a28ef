//! Inputs, and playing ahead of the server.

use std::collections::BTreeSet;

use ecs::prelude::*;
use ecs_net::{LossyLink, Owner, Protocol, Replicated};

use crate::game::*;
use crate::harness::Net;

fn predicting(protocol: Protocol, link: impl Fn(u64) -> LossyLink) -> (Net, Entity) {
    let mut net = Net::playing(protocol, rules(30), World::new());
    let player = net.join();
    player.client.predict(rules(30)).unwrap();
    player.set_links(link);
    let hero = net.spawn_hero(0);
    (net, hero)
}

/// Mashes the keys, and returns the sum of the headings.
fn mash(net: &mut Net, ticks: usize) -> f32 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut sum = 0.0;
    for _ in 0..ticks {
        let keys = Keys {
            heading: random.i8(-3..=3),
            shots: random.u8(..12).saturating_sub(8),
        };
        sum += f32::from(keys.heading);
        net.players[0].client.set_input(keys).unwrap();
        net.run(1);
    }
    net.players[0].client.set_input(Keys::default()).unwrap();
    sum
}

#[test]
fn without_loss_a_lone_player_is_never_corrected() {
    for (delay, interval) in [(0..=0, 1), (6..=6, 1), (2..=5, 1), (4..=5, 3), (30..=31, 1)] {
        for protocol in [with_input(), smooth(with_input())] {
            let link = |seed| LossyLink::new(seed).delay(delay.clone());
            let (mut net, hero) = predicting(protocol, link);
            net.server.set_send_interval(interval).unwrap();
            // The keys are mashed from the very first tick.
            mash(&mut net, 300);
            net.run(120);
            let stats = net.players[0].client.stats();
            assert_eq!((stats.corrections, stats.rollbacks), (0, 0), "{delay:?}");
            assert_eq!(
                net.players[0].get(hero).as_ref(),
                net.world.get::<Position>(hero)
            );
            assert!(stats.bytes_by_type["bullet"] > 100);
            let round_trip = stats.round_trip.unwrap() - 1.0;
            let expected = 2.0 * *delay.start() as f32 - 0.5..2.0 * *delay.end() as f32 + 0.5;
            assert!(expected.contains(&round_trip), "{round_trip} for {delay:?}");
        }
    }
}

#[test]
fn a_player_who_is_out_of_the_way_causes_rollbacks_but_no_corrections() {
    let (mut net, _) = predicting(with_input(), |seed| LossyLink::new(seed).delay(3..=4));
    net.join()
        .client
        .set_input(Keys {
            heading: 1,
            shots: 1,
        })
        .unwrap();
    net.spawn_hero(1);
    mash(&mut net, 150);
    let stats = net.players[0].client.stats();
    assert!(stats.rollbacks > 50 && stats.corrections == 0, "{stats:?}");
}

#[test]
fn with_loss_few_inputs_are_late_and_the_client_converges() {
    let link = |seed| LossyLink::new(seed).loss(0.3).doubling(0.1).delay(2..=6);
    let (mut net, hero) = predicting(smooth(with_input()), link);
    net.run(150);
    mash(&mut net, 400);
    net.run(100);
    assert!(net.server.stats(net.players[0].id).unwrap().late_inputs < 5);
    assert_eq!(
        net.players[0].get(hero).as_ref(),
        net.world.get::<Position>(hero)
    );
    assert_eq!(net.players[0].world.len(), 1);
}

#[test]
fn on_a_steady_line_each_key_press_counts_once() {
    let (mut net, hero) = predicting(with_input(), |seed| LossyLink::new(seed).delay(3..=3));
    net.run(30);
    let sum = mash(&mut net, 200);
    net.run(20);
    assert_eq!(net.world.get(hero), Some(&at(sum)));
}

#[test]
fn an_outage_is_corrected_and_the_hero_does_not_run_on_meanwhile() {
    let (mut net, hero) = predicting(with_input(), LossyLink::new);
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(30);
    let before = net.world.get::<Position>(hero).unwrap().x;
    net.players[0].set_links(|seed| LossyLink::new(seed).loss(1.0));
    net.run(400);
    let ran_on = net.world.get::<Position>(hero).unwrap().x - before;
    assert!((30.0..40.0).contains(&ran_on), "{ran_on}");
    assert!(net.server.stats(net.players[0].id).unwrap().late_inputs > 300);

    net.players[0].set_links(LossyLink::new);
    net.run(20);
    net.players[0].client.set_input(heading(0)).unwrap();
    net.run(30);
    assert!(net.world.get::<Position>(hero).unwrap().x > before + ran_on + 10.0);
    assert_eq!(
        net.players[0].get(hero).as_ref(),
        net.world.get::<Position>(hero)
    );
}

#[test]
fn the_clock_follows_a_line_that_gets_slower_and_a_client_that_is_fast_or_slow() {
    for client_ticks in [[1, 1], [1, 0], [1, 2]] {
        let (mut net, _) = predicting(with_input(), LossyLink::new);
        net.run(50);
        net.players[0].set_links(|seed| LossyLink::new(seed).delay(8..=8));
        let late = |net: &Net| net.server.stats(net.players[0].id).unwrap().late_inputs;
        let mut late_at_first = 0;
        for tick in 0..1000 {
            let sent = net.serve();
            let player = &mut net.players[0];
            sent.into_iter()
                .for_each(|(channel, bytes)| player.down.send(channel, bytes));
            for (channel, bytes) in player.down.tick() {
                player.client.receive(channel, &bytes).unwrap();
            }
            // One tick in a hundred is missed or doubled.
            (0..client_ticks[usize::from(tick % 100 == 99)]).for_each(|_| player.take(&[]));
            if tick == 60 {
                late_at_first = late(&net);
            }
        }
        assert!(
            late_at_first > 0 && late(&net) == late_at_first,
            "{client_ticks:?}"
        );
    }
}

#[test]
fn the_servers_entities_take_predicted_spawns_over() {
    for protocol in [with_input(), smooth(with_input())] {
        let (mut net, _) = predicting(protocol, |seed| LossyLink::new(seed).delay(4..=4));
        // Its moves have the first client replay in each tick.
        net.join().client.set_input(heading(1)).unwrap();
        net.spawn_hero(1);
        net.run(40);
        net.players[0].client.set_input(shots(3)).unwrap();
        net.run(1);
        net.players[0].client.set_input(shots(0)).unwrap();
        let bullets = BTreeSet::from_iter(net.players[0].all::<Bullet>());
        assert_eq!(bullets.len(), 3);
        assert!(
            bullets
                .iter()
                .all(|&own| net.players[0].client.remote(own).is_none())
        );
        for tick in 1..20 {
            net.run(1);
            let player = &net.players[0];
            assert_eq!(BTreeSet::from_iter(player.all::<Bullet>()), bullets);
            for &bullet in &bullets {
                let speed = player.world.get::<Bullet>(bullet).unwrap().speed;
                assert_eq!(
                    player.world.get::<Position>(bullet).unwrap().y,
                    speed * tick as f32
                );
            }
        }
        for bullet in bullets {
            let player = &net.players[0];
            let remote = player.client.remote(bullet).unwrap();
            let speeds = [net.world.get::<Bullet>(remote), player.world.get(bullet)];
            assert_eq!(speeds[0].unwrap().speed, speeds[1].unwrap().speed);
        }
    }
}

#[test]
fn a_correction_replays_the_inputs_since_and_spares_the_clients_own_things() {
    #[derive(Component)]
    struct NotClone;

    let (mut net, hero) = predicting(with_input(), |seed| LossyLink::new(seed).delay(4..=4));
    net.run(40);
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(20);
    net.world.get_mut::<Position>(hero).unwrap().x += 100.0;
    net.run(2);
    let player = &mut net.players[0];
    let menu = player.world.spawn(NotClone);
    let its_hero = player.client.local(hero).unwrap();
    player.world.insert(its_hero, NotClone).unwrap();
    net.run(8);
    let player = &net.players[0];
    assert_eq!(player.get(hero), Some(at(130.0)));
    assert_eq!(player.client.stats().corrections, 1);
    assert!(player.world.has::<NotClone>(menu) && player.world.has::<NotClone>(its_hero));
}

#[test]
fn what_a_predicting_system_does_to_others_is_not_shown() {
    let (mut net, _) = predicting(with_input(), |seed| LossyLink::new(seed).delay(4..=4));
    let bullet = Bullet {
        speed: 1.0,
        ticks_left: 500,
    };
    let stray = net.world.spawn((Replicated, at(0.0), bullet));
    net.run(60);
    let player = &net.players[0];
    let tick = player.client.shown_tick().unwrap();
    assert_eq!(player.get::<Position>(stray).unwrap().y, tick as f32);
}

#[test]
fn an_entity_that_changes_hands_keeps_its_handle_and_stops() {
    let link = |seed| LossyLink::new(seed).delay(2..=6);
    let (mut net, hero) = predicting(smooth(with_input()), link);
    net.players[0].client.set_input(heading(1)).unwrap();
    net.run(60);
    let local = net.players[0].client.local(hero);
    let owner = net.world.remove::<Owner>(hero).unwrap();
    let x = net.world.get::<Position>(hero).unwrap().x;
    net.run(30);
    assert_eq!(net.players[0].get(hero), Some(at(x + 1.0)));
    net.world.insert(hero, owner).unwrap();
    net.run(30);
    assert!(net.players[0].get::<Position>(hero).unwrap().x > x + 30.0);
    assert_eq!(net.players[0].client.local(hero), local);

    net.leave(0);
    net.run(1);
    assert_eq!(net.world.get(hero), Some(&Keys::default()));
}
