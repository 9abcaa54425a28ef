//! What travels between a server and its clients.

use ecs::prelude::*;
use ecs_net::Protocol;

use crate::components::*;
use crate::waves::Wave;

pub fn protocol() -> Protocol {
    Protocol::new()
        .input::<Input>()
        .interpolated::<Position>(|from, to, fraction| Position(from.0.lerp(to.0, fraction)))
        .component::<Velocity>()
        .component::<Health>()
        .component::<Enemy>()
        .component::<Turret>()
        .component::<ShotsFired>()
        .tag::<Player>()
        .tag::<Bullet>()
        .relation::<ChildOf>()
        // These two change in every tick, and only prediction needs them.
        .private::<Gun>()
        .private::<Lifetime>()
        .resource::<Clock>()
        .resource::<Score>()
        .resource::<Wave>()
        .resource::<Frozen>()
        .event::<Explosion>()
}
