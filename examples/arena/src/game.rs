//! The rules as a whole, which are the same for one player and for many.

use ecs::prelude::*;
use ecs::{Error, Prefabs};

use crate::Rules;
use crate::combat::Combat;
use crate::components::{Dice, Enemy, Frozen, Health, Turret};
use crate::motion::Motion;
use crate::player::PlayerControl;
use crate::waves::Waves;

/// Adds all that decides how a game goes. The caller brings the ships.
pub fn add_rules(
    builder: PipelineBuilder,
    rules: Rules,
    seed: u64,
    world: &mut World,
) -> Result<PipelineBuilder, Error> {
    // The prefab file names the first two before any system does. A save names turrets, which no system does.
    world.register::<(Enemy, Health, Turret)>()?;
    let creatures = Prefabs::parse(world, include_str!("../creatures.ron"))?;
    Ok(builder
        .inject(rules)
        .init_resource(creatures)
        .init_resource(Dice(seed))
        .add_module(PlayerControl)
        .add_module(Waves)
        // Collisions are found where things are at the end of the tick.
        .add_module(Combat.after("Motion"))
        .add_module(Motion))
}

/// The part of the rules that a client predicts with. Hits and deaths are left to the server.
pub fn predicted_rules(rules: Rules) -> PipelineBuilder {
    Pipeline::builder()
        .inject(rules)
        .add_module(PlayerControl)
        .add_module(Motion)
}

/// A frozen server runs no system. Its clients must stop predicting too, or they would stay ahead of it.
pub fn is_running(frozen: Option<Res<Frozen>>) -> bool {
    frozen.is_none()
}
