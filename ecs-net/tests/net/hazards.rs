//! Ways in which other libraries' replication has broken. The counter of ticks is tested in `src/server/ticking.rs`.

use ecs::prelude::*;
use ecs_net::{Channel, LossyLink, Owner, Replicated, Room};

use crate::game::*;
use crate::harness::{Ear, Net, varints};

#[test]
fn a_client_is_sent_nothing_about_an_entity_that_it_never_saw() {
    let traffic = |has_spy: bool| {
        let mut net = Net::with_players(protocol(), 1);
        let guard = net.world.spawn((Replicated, at(0.0)));
        let spy = net.world.spawn((at(1.0), Room(9)));
        if has_spy {
            net.world.insert(spy, Replicated).unwrap();
        }
        let mut sent = Vec::new();
        for tick in 0..40 {
            match tick {
                5 => drop(net.world.insert(spy, at(2.0))),
                10 => drop(net.world.link(guard, Owes(1), spy)),
                15 => drop(net.world.link(spy, ChildOf, guard)),
                20 | 25 if has_spy => net.world.send(Shout(0, vec![spy])),
                _ => {}
            }
            if tick == 25 {
                net.world.despawn(spy);
            }
            net.run(1);
            sent.push(net.players[0].sent.clone());
        }
        assert!(net.players[0].has(guard));
        sent
    };
    let sent = traffic(true);
    assert_eq!(sent, traffic(false));
    assert!(
        sent[2..]
            .iter()
            .flatten()
            .all(|(_, bytes)| bytes.len() < 12)
    );
}

#[test]
fn a_despawn_that_arrives_twice_touches_nothing_else() {
    let mut net = Net::with_players(protocol(), 1);
    let [victim, other] = [1.0, 2.0].map(|x| net.world.spawn((Replicated, at(x))));
    net.run(2);
    net.world.despawn(victim);
    let first = net.serve();
    let second = net.serve();
    net.players[0].take(&first);
    // This takes the index that the victim had in the client's world.
    let own = net.players[0].world.spawn(at(3.0));
    net.players[0].take(&second);
    net.players[0].take(&first);
    let player = &net.players[0];
    assert!(!player.has(victim) && player.has(other) && player.world.is_alive(own));
}

#[test]
fn an_earlier_packet_does_not_turn_the_clock_back() {
    let mut net = Net::with_players(protocol(), 1);
    let hero = net.world.spawn((Replicated, at(1.0)));
    let early = net.serve();
    net.world.insert(hero, at(2.0)).unwrap();
    let late = net.serve();
    net.players[0].take(&late);
    net.players[0].take(&early);
    assert_eq!(net.players[0].get(hero), Some(at(2.0)));
    let confirmed = net.players[0].client.confirmed_tick();
    assert_eq!(confirmed, Some(net.server.current_tick()));
}

#[test]
fn an_event_waits_for_the_entity_that_it_names() {
    let mut net = Net::with_players(protocol(), 1);
    let mut ear = Ear::<Shout>::new(&mut net.players[0].world);
    let orc = net.world.spawn((Replicated, at(1.0)));
    net.world.send(Shout(7, vec![orc]));
    let mut sent = net.serve();
    sent.retain(|(channel, _)| *channel == Channel::Reliable);
    assert_eq!(sent.len(), 1);
    net.players[0].take(&sent);
    assert_eq!(ear.heard(&mut net.players[0].world), []);

    net.run(1);
    let player = &mut net.players[0];
    let its_orc = player.client.local(orc).unwrap();
    assert_eq!(ear.heard(&mut player.world), [Shout(7, vec![its_orc])]);
}

#[test]
fn a_client_that_connects_again_has_what_a_new_one_has() {
    let mut net = Net::with_players(protocol(), 1);
    let [gone, kept] = [1.0, 2.0].map(|x| net.world.spawn((Replicated, at(x), Health(5))));
    net.world.insert_resource(Score(1));
    net.run(2);
    let mut world = net.leave(0).world;
    let cursor = world.spawn(at(-1.0));
    net.world.despawn(gone);
    net.world.remove::<Health>(kept);
    net.world.remove_resource::<Score>();
    net.run(2);

    net.join_with(world);
    net.run(3);
    let player = &net.players[0];
    assert_eq!(
        (player.get(kept), player.get::<Health>(kept)),
        (Some(at(2.0)), None)
    );
    assert!(player.world.len() == 2 && player.world.is_alive(cursor));
    assert_eq!(player.world.resource::<Score>(), None);
}

#[test]
fn two_deltas_from_one_base_may_arrive_in_either_order() {
    for is_swapped in [false, true] {
        let mut net = Net::with_players(protocol(), 1);
        let hero = net.world.spawn((Replicated, at(1.0)));
        net.run(2);
        net.world.insert(hero, at(5.0)).unwrap();
        let first = net.serve();
        // `x` is as in the base again, but the client may have the first delta.
        let newest = Position { x: 1.0, y: 9.0 };
        net.world.insert(hero, newest).unwrap();
        let mut both = [first, net.serve()];
        both.rotate_left(is_swapped.into());
        both.iter().for_each(|sent| net.players[0].take(sent));
        assert_eq!(net.players[0].get(hero), Some(newest));
    }
}

/// The server runs no systems, so it never does what the client predicts.
fn against_an_idle_server(range: u32) -> (Net, Entity) {
    let mut net = Net::new(with_input());
    let player = net.join();
    player.client.predict(rules(range)).unwrap();
    player.set_links(|seed| LossyLink::new(seed).delay(3..=3));
    let hero = net.spawn_hero(0);
    net.run(40);
    (net, hero)
}

#[test]
fn a_change_that_only_the_client_predicts_is_undone() {
    let (mut net, hero) = against_an_idle_server(50);
    net.players[0].client.set_input(heading(4)).unwrap();
    net.run(1);
    assert_eq!(net.players[0].get(hero), Some(at(4.0)));
    net.players[0].client.set_input(heading(0)).unwrap();
    net.run(20);
    assert_eq!(net.players[0].get(hero), Some(at(0.0)));
    assert_eq!(net.players[0].client.stats().corrections, 1);
}

#[test]
fn a_spawn_that_the_server_never_confirms_goes_away() {
    let (mut net, _) = against_an_idle_server(500);
    net.players[0].client.set_input(shots(1)).unwrap();
    net.run(1);
    assert_eq!(net.players[0].all::<Bullet>().len(), 1);
    net.players[0].client.set_input(shots(0)).unwrap();
    net.run(20);
    assert_eq!(net.players[0].all::<Bullet>(), []);
}

#[test]
fn a_spawn_whose_end_is_predicted_too_is_neither_doubled_nor_revived() {
    for protocol in [with_input(), smooth(with_input())] {
        let mut net = Net::playing(protocol, rules(3), World::new());
        let player = net.join();
        player.client.predict(rules(3)).unwrap();
        player.set_links(|seed| LossyLink::new(seed).delay(5..=7));
        net.spawn_hero(0);
        net.run(60);
        let mut shown = Vec::new();
        let mut was_on_the_server = false;
        for tick in 0..40 {
            let keys = shots((tick == 0).into());
            net.players[0].client.set_input(keys).unwrap();
            net.run(1);
            shown.push(net.players[0].all::<Bullet>().len());
            was_on_the_server |= net.world.aspect::<Inc<&Bullet>>().count() == 1;
        }
        assert!(was_on_the_server);
        assert_eq!(shown[..4], [1, 1, 1, 0]);
        assert_eq!(shown.iter().sum::<usize>(), 3);
    }
}

#[test]
fn input_has_no_effect_on_what_a_client_does_not_own() {
    let mut net = Net::playing(with_input(), rules(9), World::new());
    net.join();
    net.join();
    let [own, other] = [0, 1].map(|player| net.spawn_hero(player));
    let nobodys = net.world.spawn((Replicated, Keys::default(), at(0.0)));
    net.run(20);
    // Claiming them in its own world gains a client nothing.
    let cheat = &mut net.players[0];
    for remote in [other, nobodys] {
        let local = cheat.client.local(remote).unwrap();
        let claim = (Owner(cheat.id), heading(1));
        cheat.world.insert_bundle(local, claim).unwrap();
    }
    cheat.client.set_input(heading(1)).unwrap();
    net.run(20);
    let x = |entity| net.world.get::<Position>(entity).unwrap().x;
    assert!(x(own) > 10.0 && x(other) == 0.0 && x(nobodys) == 0.0);
}

#[test]
fn input_far_in_the_future_or_the_past_is_not_stored() {
    let mut net = Net::playing(with_input(), rules(9), World::new());
    let id = net.join().id;
    let hero = net.spawn_hero(0);
    net.run(3);
    (0..300).for_each(|_| drop(net.serve()));
    let mut forge = |tick| {
        // A report with one run of one tick, whose value of two bytes heads right.
        let report = varints(&[1000, 0, 0, 0, tick, 1, 0, 2 << 1, 1, 0]);
        net.server.receive(id, Channel::Unreliable, &report)
    };
    let error = forge(303 + 129).unwrap_err().to_string();
    assert!(
        error.contains("client 1") && error.contains("tick 432"),
        "{error}"
    );
    forge(u64::MAX).unwrap_err();
    // This may come from a correct client on a slow line, so it is no error.
    forge(100).unwrap();
    (0..200).for_each(|_| drop(net.serve()));
    assert_eq!(net.world.get(hero), Some(&at(0.0)));

    let in_time = varints(&[1001, 0, 0, 0, 505, 1, 0, 2 << 1, 1, 0]);
    net.server
        .receive(id, Channel::Unreliable, &in_time)
        .unwrap();
    (0..2).for_each(|_| drop(net.serve()));
    assert_eq!(net.world.get(hero), Some(&at(1.0)));
}

#[test]
fn an_interpolated_value_settles_exactly() {
    let mut net = Net::with_players(smooth(protocol()), 1);
    net.players[0].set_links(|seed| LossyLink::new(seed).loss(0.3).delay(1..=4));
    let ball = net.world.spawn((Replicated, at(1.0e8)));
    net.run(30);
    // Blending all the way to this would give zero.
    net.world.insert(ball, at(0.1)).unwrap();
    net.run(40);
    for fraction in [0.0, 0.4, 1.0] {
        let player = &mut net.players[0];
        player
            .client
            .interpolate(&mut player.world, fraction)
            .unwrap();
        assert_eq!(player.get(ball), Some(at(0.1)));
    }
}

#[test]
fn a_value_larger_than_the_budget_arrives_while_others_go_on() {
    let mut net = Net::with_players(protocol(), 1);
    net.server.set_budget(net.players[0].id, 2000).unwrap();
    net.players[0].set_links(|seed| LossyLink::new(seed).loss(0.2).delay(1..=2));
    let runner = net.world.spawn((Replicated, at(0.0)));
    net.run(20);
    let blob = Blob((0..100_000).map(|byte| byte as u8).collect());
    let map = net.world.spawn((Replicated, blob.clone()));
    let mut ticks = 0.0;
    while !net.players[0].has(map) {
        ticks += 1.0;
        net.world.insert(runner, at(ticks)).unwrap();
        net.run(1);
        assert!(net.players[0].bytes_sent() <= 2000 && ticks < 100.0);
        assert!(net.players[0].get::<Position>(runner).unwrap().x > ticks - 10.0);
    }
    assert_eq!(net.players[0].get(map), Some(blob));
}

#[test]
fn a_value_past_the_limit_is_named_and_the_rest_is_sent() {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    struct Novel(String);

    let mut net = Net::with_players(protocol().component::<Novel>(), 1);
    let novel = Novel("a".repeat(17 << 20));
    let book = net.world.spawn((Replicated, at(1.0), novel));
    let error = net.try_serve().unwrap_err().to_string();
    assert!(
        error.contains("`Novel`") && error.contains(&book.to_string()),
        "{error}"
    );
    net.carry();
    assert_eq!(net.players[0].get(book), Some(at(1.0)));
}

#[test]
fn a_handle_comes_alive_when_its_entity_arrives() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    (0..9).for_each(|_| _ = net.players[0].world.spawn(at(0.0)));
    let king = net.world.spawn((Replicated, Room(1)));
    let dog = net
        .world
        .spawn((Replicated, Follows(king), Order::Guard { ward: king }));
    net.world.link(dog, Owes(3), king).unwrap();
    for _ in 0..2 {
        net.server.leave(id, Room(1));
        net.run(2);
        let Follows(dead) = net.players[0].get(dog).unwrap();
        assert!(!net.players[0].world.is_alive(dead));

        net.server.join(id, Room(1));
        net.run(2);
        let player = &net.players[0];
        let [its_king, its_dog] = [king, dog].map(|own| player.client.local(own).unwrap());
        assert_eq!(player.get(dog), Some(Follows(its_king)));
        assert_eq!(player.get(dog), Some(Order::Guard { ward: its_king }));
        assert_eq!(player.world.links().get(its_dog, its_king), Some(&Owes(3)));
    }
}

#[test]
fn a_crowd_that_comes_into_view_pushes_nothing_out() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    net.server.set_budget(id, 600).unwrap();
    let known = Vec::from_iter((0..20).map(|_| net.world.spawn((Replicated, at(0.0)))));
    net.world
        .spawn_batch((0..1000).map(|_| (Replicated, at(1.0), Room(1))));
    net.run(5);
    net.server.join(id, Room(1));
    let ticks = net.run_until(100, |net| {
        assert!(known.iter().all(|&entity| net.players[0].has(entity)));
        net.players[0].world.len() == 1020
    });
    assert!(ticks > 10);
}
