//! Joining, dying and leaving.

use arena::Aim;
use arena::components::*;
use arena::online::RESPAWN_TICKS;
use arena::waves::Wave;
use ecs_net::Replicated;
use macroquad::math::{Vec2, vec2};

use crate::table::{Table, all, steady};

fn two_players() -> Table {
    let mut table = Table::new(1);
    table.join(steady);
    table.join(steady);
    table.play(30);
    table.host.world.insert_resource(Score(100));
    table
}

fn score(table: &Table) -> u32 {
    table.host.world.resource::<Score>().unwrap().0
}

fn kill(table: &mut Table, seat: usize) {
    let ship = table.owned::<Player>(seat)[0];
    table.host.world.insert(ship, Health(0)).unwrap();
}

#[test]
fn a_game_waits_for_its_players() {
    let mut table = Table::new(2);
    table.join(steady);
    table.play(30);
    assert!(table.host.world.is_empty());
    table.join(steady);
    table.play(30);
    assert!(table.seats.iter().all(|seat| seat.guest.ship().is_some()));
}

#[test]
fn enemies_chase_the_nearest_ship() {
    let mut table = two_players();
    let ships = [0, 1].map(|seat| table.owned::<Player>(seat)[0]);
    let world = &mut table.host.world;
    let enemies = all::<Enemy>(world);
    let places = [
        (ships[0], 100.0),
        (enemies[0], 400.0),
        (enemies[1], 500.0),
        (ships[1], 800.0),
    ];
    for (entity, x) in places {
        world.insert(entity, Position(vec2(x, 300.0))).unwrap();
        world.insert(entity, Velocity(Vec2::ZERO)).unwrap();
    }
    table.play(10);
    let x = |enemy| table.host.world.get::<Position>(enemy).unwrap().0.x;
    assert!(x(enemies[0]) < 400.0 && x(enemies[1]) > 500.0);
}

#[test]
fn a_dead_player_comes_back_to_the_same_game() {
    let mut table = two_players();
    kill(&mut table, 0);
    table.play(RESPAWN_TICKS);
    assert!(table.seats[0].guest.ship().is_none());
    table.play(20);
    assert!(table.seats[0].guest.ship().is_some());
    assert_eq!(score(&table), 100);
}

#[test]
fn a_new_game_starts_when_all_have_died() {
    let mut table = two_players();
    let enemies = all::<Enemy>(&table.host.world);
    kill(&mut table, 0);
    kill(&mut table, 1);
    table.play(RESPAWN_TICKS);
    assert_eq!(score(&table), 100);
    table.play(20);
    let world = &table.host.world;
    assert_eq!((score(&table), all::<Player>(world).len()), (0, 2));
    assert_eq!(world.resource::<Wave>().unwrap().number, 1);
    assert!(!enemies.iter().any(|&enemy| world.is_alive(enemy)));
}

#[test]
fn players_take_their_things_along_and_the_last_ends_the_game() {
    let mut table = two_players();
    table.seats[0].input.fire = Some(Aim::At(Vec2::ZERO));
    table.play(30);
    assert!(!all::<Bullet>(&table.seats[1].guest.world).is_empty());

    table.leave(0);
    table.play(20);
    let shown = &table.seats[0].guest.world;
    assert_eq!(all::<Player>(shown).len(), 1);
    assert!(all::<Bullet>(shown).is_empty());
    assert_eq!(score(&table), 100);

    table.leave(0);
    table.play(1);
    assert!(all::<Replicated>(&table.host.world).is_empty());
    assert_eq!(score(&table), 0);
}
