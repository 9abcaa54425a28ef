//! Showing the world smoothly, and looking at it as a client saw it.

use ecs::prelude::*;
use ecs_net::{FromClient, LossyLink, Protocol, Replicated};

use crate::game::*;
use crate::harness::{Ear, Net};

/// A ball whose `x` is the tick.
fn rolling(protocol: Protocol, link: impl Fn(u64) -> LossyLink) -> (Net, Entity) {
    let roll = |mut balls: (Inc<&mut Position>, Exc<&Keys>)| {
        balls.for_each(|(mut position, _)| position.x += 1.0);
    };
    let mut net = Net::playing(protocol, Pipeline::builder().add_system(roll), World::new());
    net.join().set_links(link);
    let ball = net.world.spawn((Replicated, at(0.0)));
    (net, ball)
}

/// The share of ticks in which the ball is shown to move by exactly one.
fn smoothness(protocol: Protocol, interval: u32) -> f32 {
    let (mut net, ball) = rolling(protocol, |seed| LossyLink::new(seed).loss(0.1).delay(2..=5));
    net.server.set_send_interval(interval).unwrap();
    net.run(150);
    let mut x = || {
        net.run(1);
        net.players[0].get::<Position>(ball).unwrap().x
    };
    let shown = Vec::from_iter((0..501).map(|_| x()));
    assert!(shown.is_sorted());
    let is_even = |pair: &&[f32]| (pair[1] - pair[0] - 1.0).abs() < 0.001;
    shown.windows(2).filter(is_even).count() as f32 / 500.0
}

#[test]
fn a_bad_line_and_a_low_rate_are_smoothed_over() {
    assert!(smoothness(protocol(), 1) < 0.5);
    for interval in [1, 3] {
        let share = smoothness(smooth(protocol()), interval);
        assert!(share > 0.97, "{share}");
    }
}

#[test]
fn a_steady_line_adds_no_delay_and_frames_can_fall_between_ticks() {
    let (mut net, ball) = rolling(smooth(protocol()), |seed| LossyLink::new(seed).delay(2..=2));
    net.run(30);
    let player = &mut net.players[0];
    assert_eq!(player.client.shown_tick(), player.client.confirmed_tick());
    assert_eq!(player.get(ball), Some(at(28.0)));
    for (fraction, x) in [(0.0, 27.0), (0.25, 27.25), (7.0, 28.0), (f32::NAN, 28.0)] {
        player
            .client
            .interpolate(&mut player.world, fraction)
            .unwrap();
        assert_eq!(player.get(ball), Some(at(x)));
    }
}

#[test]
fn despawns_and_events_are_shown_as_late_as_the_movement() {
    let (mut net, ball) = rolling(smooth(protocol()), |seed| LossyLink::new(seed).delay(1..=8));
    let mut ear = Ear::<Shout>::new(&mut net.players[0].world);
    net.run(100);
    let player = &net.players[0];
    assert!(player.client.shown_tick() < player.client.confirmed_tick());
    net.world.despawn(ball);
    net.world.send(Shout(0, Vec::new()));
    let mut last_x = 0.0;
    while let Some(Position { x, .. }) = net.players[0].get(ball) {
        assert_eq!(ear.heard(&mut net.players[0].world), []);
        last_x = x;
        net.run(1);
    }
    assert!(last_x > 96.0, "{last_x}");
    net.run(5);
    assert_eq!(ear.heard(&mut net.players[0].world).len(), 1);
}

#[test]
fn the_server_finds_the_ball_where_the_player_saw_it() {
    let (mut net, ball) = rolling(smooth(with_input()), |seed| {
        LossyLink::new(seed).delay(3..=6)
    });
    let id = net.players[0].id;
    let hero = net.spawn_hero(0);
    let mut ear = Ear::<FromClient<Shout>>::new(&mut net.world);
    assert!(
        net.server
            .world_at(0)
            .unwrap_err()
            .to_string()
            .contains("`keep_past`")
    );
    net.server.keep_past(30);
    net.run(100);

    let player = &mut net.players[0];
    let seen: Position = player.get(ball).unwrap();
    player.client.set_input(shots(1)).unwrap();
    player.world.send(Shout(0, Vec::new()));
    net.run_until(30, |net| net.world.get(hero) == Some(&shots(1)));
    assert!(net.world.get::<Position>(ball).unwrap().x > seen.x + 10.0);
    let by_input = net.server.seen_tick(id).unwrap();
    for tick in [by_input, ear.heard(&mut net.world)[0].seen_tick] {
        assert_eq!(net.server.world_at(tick).unwrap().get(ball), Some(&seen));
    }
    let oldest = at(net.server.current_tick() as f32 - 29.0);
    assert_eq!(net.server.world_at(1).unwrap().get(ball), Some(&oldest));
}
