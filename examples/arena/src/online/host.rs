//! The server's side of a game.

use ecs::Error;
use ecs::prelude::*;
use ecs_net::{ClientId, Server};

use super::digest::Digest;
use super::lobby::{Lobby, Roster};
use super::protocol::protocol;
use crate::components::{Frozen, ShotsFired};
use crate::{Rules, game};

pub struct Host {
    pub world: World,
    pub server: Server,
    pipeline: Pipeline,
}

impl Host {
    /// A game starts once `quorum` players have joined.
    pub fn new(rules: Rules, seed: u64, quorum: usize) -> Result<Self, Error> {
        let mut world = World::new();
        let builder = Pipeline::builder().add_module(Lobby { quorum });
        let builder = game::add_rules(builder, rules, seed, &mut world)?;
        Ok(Self {
            pipeline: builder.build_and_init(&mut world)?,
            server: Server::new(protocol(), &mut world)?,
            world,
        })
    }

    pub fn join(&mut self) -> ClientId {
        let client = self.server.connect();
        self.edit_roster(|roster| roster.0.insert(client, 0));
        client
    }

    pub fn leave(&mut self, client: ClientId) {
        self.server.disconnect(client);
        self.edit_roster(|roster| roster.0.remove(&client));
    }

    fn edit_roster<T>(&mut self, edit: impl FnOnce(&mut Roster) -> T) {
        let roster = self.world.resource_mut::<Roster>();
        edit(roster.expect("the lobby has made it"));
    }

    pub fn tick(&mut self) -> Result<(), Error> {
        if !self.is_frozen() {
            self.pipeline.run(&mut self.world)?;
        }
        self.server.tick(&mut self.world)
    }

    /// Whether there are players, and each has a ship that has fired this often.
    pub fn have_all_fired(&self, shots: u32) -> bool {
        let players = self.server.clients().count();
        let ships = self.world.aspect_ref::<Inc<&ShotsFired>>();
        let done = ships.iter().filter(|fired| fired.0 >= shots).count();
        players > 0 && done == players
    }

    /// Stops the game for good. Updates still flow, so every client ends with this state.
    pub fn freeze(&mut self) {
        self.world.insert_resource(Frozen);
    }

    pub fn is_frozen(&self) -> bool {
        self.world.resource::<Frozen>().is_some()
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.world, Some)
    }
}
