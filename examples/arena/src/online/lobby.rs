//! Joining, leaving and coming back after a death. Only a server runs this.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs_net::{ClientId, Owner};

use crate::components::*;
use crate::waves::Wave;
use crate::{Rules, TICKS_PER_SECOND, player};

pub const RESPAWN_TICKS: u32 = 3 * TICKS_PER_SECOND;

/// The players, each with the ticks that it has yet to wait when it has no ship.
#[derive(Component, Default)]
pub struct Roster(pub BTreeMap<ClientId, u32>);

/// How many players it takes to start a game.
struct Quorum(usize);

pub struct Lobby {
    pub quorum: usize,
}

impl Module for Lobby {
    const LAYER: Option<Layer> = Some(Layer::BEGIN);

    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        builder
            .inject(Quorum(self.quorum))
            .init_resource(Roster::default())
            .add_systems((dismiss, reset.run_if(is_lost), launch))
    }
}

/// A player who leaves takes ship, turrets and bullets along.
fn dismiss(mut owned: (Entities, Inc<&Owner>), roster: Res<Roster>, mut commands: Commands) {
    owned.for_each(|(entity, owner)| {
        if !roster.0.contains_key(&owner.0) {
            commands.despawn(entity);
        }
    });
}

/// While all the players are waiting to come back, they still see how their game has ended.
fn is_lost(ships: Ships, roster: Res<Roster>) -> bool {
    let is_anyone_ready = roster.0.values().any(|&wait| wait == 0);
    ships.is_empty() && (is_anyone_ready || roster.0.is_empty())
}

fn reset(
    enemies: Enemies,
    mut wave: ResMut<Wave>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    for enemy in &enemies {
        commands.despawn(enemy.entity);
    }
    *wave = Wave::default();
    *score = Score::default();
}

fn launch(
    ships: Ships,
    mut roster: ResMut<Roster>,
    quorum: Injected<Quorum>,
    rules: Injected<Rules>,
    mut commands: Commands,
) {
    let is_open = !ships.is_empty() || roster.0.len() >= quorum.0;
    for (&client, wait) in &mut roster.0 {
        let owner = Owner(client);
        if ships.iter().any(|ship| ship.owner == Some(&owner)) {
            continue;
        }
        if *wait > 0 {
            *wait -= 1;
        } else if is_open {
            let ship = commands.spawn(player::new_ship(&rules));
            commands.insert(ship, owner);
            *wait = RESPAWN_TICKS;
        }
    }
}
