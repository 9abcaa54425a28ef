//! A client's world that does things of its own while it is brought up to date.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ecs::prelude::*;
use ecs_net::{Protocol, Replicated};
use serde::{Deserialize, Serialize};

use crate::game::*;
use crate::harness::Net;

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
