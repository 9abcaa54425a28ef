//! Events and requests.

use ecs::SaveOptions;
use ecs::prelude::*;
use ecs_net::{FromClient, LossyLink, Protocol, Replicated, Room, ToClient};
use serde::{Deserialize, Serialize};

use crate::game::*;
use crate::harness::{Ear, Net};

fn numbers(shouts: impl IntoIterator<Item = Shout>) -> Vec<u32> {
    shouts.into_iter().map(|shout| shout.0).collect()
}

#[test]
fn all_arrive_once_and_in_order_in_both_directions() {
    let mut net = Net::new(protocol());
    let link = |seed| LossyLink::new(seed).loss(0.3).doubling(0.2).delay(0..=4);
    let player = net.join();
    player.set_links(link);
    let mut on_client = Ear::<Shout>::new(&mut player.world);
    let mut on_server = Ear::<FromClient<Shout>>::new(&mut net.world);
    // The first are sent before the two sides have greeted each other, and there are more than a window holds.
    for number in 0..9000 {
        net.world.send(Shout(number, Vec::new()));
        net.players[0].world.send(Shout(number, Vec::new()));
    }
    // The client's world has its own requests as events too.
    on_client.heard(&mut net.players[0].world);
    let [mut down, mut up] = [Vec::new(), Vec::new()];
    for _ in 0..100 {
        net.run(1);
        down.extend(numbers(on_client.heard(&mut net.players[0].world)));
        let requests = on_server.heard(&mut net.world);
        assert!(requests.len() <= 256);
        assert!(requests.iter().all(|own| own.client == net.players[0].id));
        up.extend(numbers(requests.into_iter().map(|own| own.event)));
    }
    assert!(down.into_iter().eq(0..9000) && up.into_iter().eq(0..9000));
}

#[test]
fn an_event_goes_to_those_who_see_what_it_names_or_to_whom_it_is_addressed() {
    let mut net = Net::with_players(protocol(), 2);
    let [ann, bob] = [0, 1].map(|player| net.players[player].id);
    let mut ears = [0, 1].map(|player| Ear::<Shout>::new(&mut net.players[player].world));
    net.server.join(ann, Room(1));
    let spy = net.world.spawn((Replicated, Room(1)));
    let unreplicated = net.world.spawn(at(0.0));
    net.world.send(Shout(1, vec![spy]));
    net.world.send(Shout(2, vec![unreplicated]));
    net.world.send(ToClient(bob, Shout(3, vec![spy])));
    net.run(2);
    let heard = [0, 1].map(|player| numbers(ears[player].heard(&mut net.players[player].world)));
    assert_eq!(heard, [[1, 2], [2, 3]]);
}

#[test]
fn an_event_about_a_death_has_the_handle_that_the_client_knew() {
    let mut net = Net::with_players(protocol(), 1);
    let mut ear = Ear::<Shout>::new(&mut net.players[0].world);
    let orc = net.world.spawn(Replicated);
    net.run(2);
    let its_orc = net.players[0].client.local(orc).unwrap();
    net.world.despawn(orc);
    net.world.send(Shout(0, vec![orc]));
    // The update comes a tick before the event.
    for message in net.serve() {
        net.players[0].take(&[message]);
        assert_eq!(net.players[0].client.local(orc), None);
    }
    assert_eq!(
        ear.heard(&mut net.players[0].world),
        [Shout(0, vec![its_orc])]
    );
}

#[test]
fn a_request_cannot_name_what_its_client_may_not_see() {
    let mut net = Net::with_players(protocol(), 1);
    let mut ear = Ear::<FromClient<Shout>>::new(&mut net.world);
    let [door, vault] = [(); 2].map(|()| net.world.spawn(Replicated));
    net.players[0].world.spawn(at(0.0));
    net.run(2);
    let player = &mut net.players[0];
    let mut named = Vec::from([door, vault].map(|own| player.client.local(own).unwrap()));
    named.push(player.world.spawn(at(0.0)));
    player.world.send(Shout(0, named));
    net.server.set_visible(player.id, vault, false);
    net.run(2);
    let [request] = &ear.heard(&mut net.world)[..] else {
        panic!("there is one request");
    };
    let named = &request.event.1;
    assert!(named[0] == door && !net.world.is_alive(named[1]) && !net.world.is_alive(named[2]));
}

#[test]
fn a_request_past_the_limit_is_named_and_the_others_go() {
    let mut net = Net::with_players(protocol().request::<Blob>(), 1);
    let mut ear = Ear::<FromClient<Blob>>::new(&mut net.world);
    let player = &mut net.players[0];
    player.world.send(Blob(vec![0; 17_000]));
    player.world.send(Blob(vec![1; 16_000]));
    let error = player.client.tick(&mut player.world).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("a request `blob` cannot be sent")
    );
    net.run(3);
    let heard = ear.heard(&mut net.world);
    assert!(heard.len() == 1 && heard[0].event == Blob(vec![1; 16_000]));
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
