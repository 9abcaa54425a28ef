//! What a client shows, and what its input can do.

use arena::components::*;
use arena::{Aim, Input, Rules};
use ecs_net::Owner;
use macroquad::math::{Vec2, vec2};

use crate::table::{Table, all, lossy, steady};

/// One player, and one enemy that never interferes: it stands outside the arena and has no health to hit. While it is
/// there, no wave comes.
fn shooting_range() -> Table {
    let mut table = Table::new(1);
    table.join(steady);
    table.play(1);
    let world = &mut table.host.world;
    for enemy in all::<Enemy>(world) {
        world.despawn(enemy);
    }
    let target = Enemy {
        speed: 0.0,
        radius: 12.0,
        points: 0,
    };
    world.spawn((target, Position(vec2(480.0, -40.0))));
    table.play(60);
    table
}

fn weaving(tick: u32) -> Input {
    let fire = match tick / 40 % 3 {
        0 => Some(Aim::Nearest),
        1 => Some(Aim::At(vec2(tick as f32, 500.0))),
        _ => None,
    };
    Input {
        heading: Vec2::from_angle(tick as f32 * 0.03) - Vec2::Y * 0.6,
        fire,
    }
}

#[test]
fn a_lone_player_is_never_corrected_without_loss() {
    let mut table = shooting_range();
    let ship = table.owned::<Player>(0)[0];
    let turret = (Turret, Position(Vec2::ZERO), Owner(table.seats[0].id));
    let turret = table.host.world.spawn_child(ship, turret).unwrap();
    table.play(30);

    let mut turret_has_fired = false;
    for tick in 0..400 {
        table.seats[0].input = weaving(tick);
        table.play(1);
        let gun = table.host.world.get::<Gun>(turret).unwrap();
        turret_has_fired |= gun.ticks_until_ready > 0;
    }
    assert!(turret_has_fired);
    assert!(table.host.world.get::<ShotsFired>(ship).unwrap().0 > 20);
    assert_eq!(table.seats[0].guest.client.stats().corrections, 0);
}

#[test]
fn a_ship_moves_and_fires_before_the_server_knows() {
    let mut table = shooting_range();
    table.seats[0].input = Input {
        heading: Vec2::X,
        fire: Some(Aim::Nearest),
    };
    table.play(1);
    let guest = &table.seats[0].guest;
    let position = guest.world.get::<Position>(guest.ship().unwrap());
    assert!(position.unwrap().0.x > 480.0);
    let [bullet] = all::<Bullet>(&guest.world)[..] else {
        panic!("one bullet should be shown at once");
    };
    assert!(table.owned::<Bullet>(0).is_empty());

    table.seats[0].input = Input::default();
    table.play(30);
    let remote = table.seats[0].guest.client.remote(bullet).unwrap();
    assert_eq!(table.owned::<Bullet>(0), [remote]);
}

#[test]
fn all_end_with_the_servers_state_despite_loss() {
    let mut table = Table::new(2);
    table.join(lossy);
    table.join(lossy);
    let mut has_seen_sparks = [false; 2];
    for tick in 0..700 {
        for (number, seat) in table.seats.iter_mut().enumerate() {
            seat.input.heading = Vec2::from_angle(tick as f32 * 0.03 + number as f32 * 3.0);
            seat.input.fire = Some(Aim::Nearest);
            has_seen_sparks[number] |= !all::<Spark>(&seat.guest.world).is_empty();
        }
        table.play(1);
        assert!(all::<Spark>(&table.host.world).is_empty());
    }
    assert_eq!(has_seen_sparks, [true; 2]);
    assert!(!all::<Enemy>(&table.host.world).is_empty());
    assert_ne!(table.seats[0].guest.digest(), table.host.digest());

    table.host.freeze();
    table.play(90);
    for (number, seat) in table.seats.iter().enumerate() {
        assert!(!table.owned::<Turret>(number).is_empty());
        assert!(!table.owned::<Bullet>(number).is_empty());
        assert!(seat.guest.client.stats().corrections > 0);
        assert_eq!(seat.guest.digest(), table.host.digest());
    }
}

#[test]
fn no_input_breaks_the_rules() {
    let mut table = shooting_range();
    let ship = table.owned::<Player>(0)[0];
    let top_speed = Rules::default().player_speed;
    for number in [f32::NAN, f32::INFINITY, f32::MIN, 1e15, -1e-20, 1e-44] {
        let vector = vec2(number, number);
        table.seats[0].input = Input {
            heading: vector,
            fire: Some(Aim::At(vector)),
        };
        table.play(30);
        let world = &table.host.world;
        let arrived = world.get::<Input>(ship).unwrap().heading.x;
        assert_eq!(arrived.to_bits(), number.to_bits());
        assert!(world.get::<Velocity>(ship).unwrap().0.length() < top_speed * 1.01);
        for entity in all::<Position>(world) {
            assert!(world.get::<Position>(entity).unwrap().0.is_finite());
        }
    }
}
