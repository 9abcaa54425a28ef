//! A client's side of a game.

use ecs::Error;
use ecs::prelude::*;
use ecs_net::{Client, Owner};

use super::digest::Digest;
use super::protocol::protocol;
use crate::components::{Dice, Frozen, Ships};
use crate::sparks::Sparks;
use crate::{Input, Rules, game};

pub struct Guest {
    pub world: World,
    pub client: Client,
    effects: Pipeline,
}

impl Guest {
    /// The rules must be the server's, or every prediction is wrong.
    pub fn new(rules: Rules) -> Result<Self, Error> {
        let mut world = World::new();
        let mut client = Client::new(protocol(), &mut world)?;
        client.predict(game::predicted_rules(rules))?;
        let effects = Pipeline::builder()
            .init_resource(Dice(0))
            .add_module(Sparks);
        Ok(Self {
            effects: effects.build_and_init(&mut world)?,
            client,
            world,
        })
    }

    pub fn tick(&mut self, input: Input) -> Result<(), Error> {
        self.client.set_input(input)?;
        self.client.tick(&mut self.world)?;
        self.effects.run(&mut self.world)
    }

    /// The player's own ship, unless it is lost or has yet to come.
    pub fn ship(&self) -> Option<Entity> {
        let owner = Owner(self.client.id()?);
        let ships = self.world.aspect_ref::<Ships>();
        let own = ships.iter().find(|ship| ship.owner == Some(&owner));
        own.map(|ship| ship.entity)
    }

    pub fn is_frozen(&self) -> bool {
        self.world.resource::<Frozen>().is_some()
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.world, |local| self.client.remote(local))
    }
}
