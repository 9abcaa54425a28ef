//! Sharing the bytes of a tick.

use ecs::prelude::*;
use ecs_net::{Channel, LossyLink, Owner, Protocol, Replicated};
use serde::{Deserialize, Serialize};

use crate::game::*;
use crate::harness::Net;

fn march(net: &mut Net) {
    net.world
        .aspect::<Inc<&mut Position>>()
        .for_each(|mut own| own.x += 1.0);
    net.run(1);
}

#[test]
fn nothing_starves_and_a_clients_own_entity_never_waits() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    net.server.set_budget(id, 300).unwrap();
    let crowd = net
        .world
        .spawn_batch((0..400).map(|_| (Replicated, at(0.0))));
    let hero = net.world.spawn((Replicated, Owner(id), at(0.0)));
    for tick in 1..=100 {
        // These alone would take all of the budget.
        (0..30).for_each(|_| net.world.send(Shout(u32::MAX, Vec::new())));
        march(&mut net);
        assert!(net.players[0].bytes_sent() <= 300);
        assert_eq!(net.players[0].get(hero), Some(at(tick as f32)));
    }
    let x = |entity| net.players[0].get::<Position>(entity).unwrap().x;
    assert!(crowd.iter().all(|&entity| x(entity) > 60.0));
}

#[test]
fn many_entities_of_ones_own_do_not_starve_the_others() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    net.server.set_budget(id, 300).unwrap();
    net.world
        .spawn_batch((0..400).map(|_| (Replicated, Owner(id), at(0.0))));
    let other = net.world.spawn((Replicated, at(0.0)));
    (0..50).for_each(|_| march(&mut net));
    assert_eq!(net.players[0].get(other), Some(at(50.0)));
}

#[test]
fn a_late_joiner_gets_a_big_world_within_the_default_budget() {
    let mut net = Net::new(protocol());
    net.world
        .spawn_batch((0..20_000).map(|_| (Replicated, at(1.0), Health(9))));
    net.run(1);
    net.join()
        .set_links(|seed| LossyLink::new(seed).delay(3..=3));
    let ticks = net.run_until(20, |net| {
        assert!(net.players[0].bytes_sent() <= 32 << 10);
        net.players[0].world.len() == 20_000
    });
    assert!(ticks > 7 + 4);
}

#[test]
fn updates_shrink_under_heavy_loss_and_grow_again() {
    let mut net = Net::with_players(protocol(), 1);
    let crowd = net
        .world
        .spawn_batch((0..4000).map(|_| (Replicated, at(0.0))));
    let oldest = |net: &Net| {
        let each = crowd
            .iter()
            .map(|&entity| net.players[0].get::<Position>(entity));
        each.map(|own| own.map_or(0.0, |own| own.x))
            .fold(f32::MAX, f32::min)
    };
    net.players[0].set_links(|seed| LossyLink::new(seed).loss(0.3).delay(2..=3));
    (0..250).for_each(|_| march(&mut net));
    assert!(oldest(&net) > 100.0, "{}", oldest(&net));

    net.players[0].set_links(LossyLink::new);
    (0..30).for_each(|_| march(&mut net));
    assert_eq!(oldest(&net), 280.0);
}

#[test]
fn a_large_entity_that_never_rests_still_arrives_and_can_be_despawned() {
    let mut net = Net::with_players(protocol(), 1);
    net.server.set_budget(net.players[0].id, 1000).unwrap();
    let maps = [(); 3].map(|()| net.world.spawn(Replicated));
    for tick in 0..100 {
        for map in maps {
            let state = (Blob(vec![tick; 3000]), Health(tick.into()));
            net.world.insert_bundle(map, state).unwrap();
        }
        net.run(1);
    }
    for map in maps {
        let Health(tick) = net.players[0].get(map).unwrap();
        assert!(tick > 80 && net.players[0].get(map) == Some(Blob(vec![tick as u8; 3000])));
    }
    net.world.despawn_all();
    net.run_until(20, |net| net.players[0].world.is_empty());
}

#[test]
fn settings_out_of_range_are_refused() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    assert!(net.server.set_budget(id, 255).is_err());
    assert!(net.server.set_send_interval(0).is_err());
    net.server.set_budget(id, usize::MAX).unwrap();
    net.world
        .spawn_batch((0..400).map(|_| (Replicated, Blob(vec![0; 1000]))));
    assert_eq!(net.run_until(5, |net| net.players[0].world.len() == 400), 2);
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
fn an_update_that_a_large_record_has_overtaken_does_not_undo_it() {
    let mut net = Net::with_players(protocol(), 1);
    let [map, other] = [(); 2].map(|()| net.world.spawn((Replicated, Health(0))));
    net.run(2);
    for entity in [map, other] {
        net.world.insert(entity, Health(1)).unwrap();
    }
    let overtaken = net.serve();
    let grown = (Health(2), Blob(vec![0; 20_000]));
    net.world.insert_bundle(map, grown).unwrap();
    let mut large = net.serve();
    large.retain(|(channel, _)| *channel == Channel::Reliable);
    net.players[0].take(&large);
    net.players[0].take(&overtaken);
    let healths = [map, other].map(|entity| net.players[0].get(entity));
    assert_eq!(healths, [Some(Health(2)), Some(Health(1))]);
}
