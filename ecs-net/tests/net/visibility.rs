//! Who sees what.

use ecs::prelude::*;
use ecs_net::{Owner, Replicated, Room};

use crate::game::*;
use crate::harness::Net;

fn viewers(net: &mut Net, entity: Entity) -> Vec<bool> {
    net.run(1);
    net.players
        .iter()
        .map(|player| player.has(entity))
        .collect()
}

#[test]
fn a_choice_beats_the_owner_who_beats_the_room() {
    let mut net = Net::with_players(protocol(), 2);
    let [ann, bob] = [0, 1].map(|player| net.players[player].id);
    let chest = net.world.spawn(Replicated);
    assert_eq!(viewers(&mut net, chest), [true, true]);
    net.world.insert(chest, Room(1)).unwrap();
    assert_eq!(viewers(&mut net, chest), [false, false]);
    net.server.join(ann, Room(1));
    assert_eq!(viewers(&mut net, chest), [true, false]);
    net.world
        .insert_bundle(chest, (Room(2), Owner(bob)))
        .unwrap();
    assert_eq!(viewers(&mut net, chest), [false, true]);
    net.server.set_visible(ann, chest, true);
    net.server.set_visible(bob, chest, false);
    assert_eq!(viewers(&mut net, chest), [true, false]);
    net.server.reset_visible(ann, chest);
    net.server.reset_visible(bob, chest);
    assert_eq!(viewers(&mut net, chest), [false, true]);
}

#[test]
fn an_entity_can_be_hidden_long_before_it_is_replicated() {
    let mut net = Net::with_players(protocol(), 2);
    let id = net.players[0].id;
    let trap = net.world.spawn(at(0.0));
    net.server.set_visible(id, trap, false);
    // The choices about dead entities are swept away meanwhile.
    for _ in 0..300 {
        let spark = net.world.spawn(Replicated);
        net.server.set_visible(id, spark, false);
        net.run(1);
        net.world.despawn(spark);
    }
    net.world.insert(trap, Replicated).unwrap();
    assert_eq!(viewers(&mut net, trap), [false, true]);
}

#[test]
fn a_private_component_goes_with_the_ownership_and_nobody_else_hears_of_it() {
    let mut net = Net::with_players(protocol(), 2);
    let [ann, bob] = [0, 1].map(|player| net.players[player].id);
    let hero = net.world.spawn((Replicated, Owner(ann), Purse(5)));
    let purses = |net: &Net| [0, 1].map(|player| net.players[player].get::<Purse>(hero));
    net.run(2);
    assert_eq!(purses(&net), [Some(Purse(5)), None]);
    net.world.insert(hero, Purse(6)).unwrap();
    net.run(1);
    assert_eq!(net.players[1].sent, []);
    net.world.insert(hero, Owner(bob)).unwrap();
    net.run(1);
    assert_eq!(purses(&net), [None, Some(Purse(6))]);
}

#[test]
fn a_child_that_is_still_seen_outlives_its_hidden_parent() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    let ship = net.world.spawn(Replicated);
    let sailor = net.world.spawn_child(ship, Replicated).unwrap();
    net.run(2);
    let player = &mut net.players[0];
    let [its_ship, its_sailor] = [ship, sailor].map(|own| player.client.local(own).unwrap());
    let wake = player.world.spawn_child(its_ship, at(0.0)).unwrap();
    net.server.set_visible(id, ship, false);
    net.run(1);
    let world = &net.players[0].world;
    assert!(world.is_alive(its_sailor) && !world.is_alive(wake));

    net.server.set_visible(id, ship, true);
    net.run(1);
    let player = &net.players[0];
    let parent = player.world.links::<ChildOf>().target(its_sailor);
    assert!(parent.is_some() && parent == player.client.local(ship));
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
