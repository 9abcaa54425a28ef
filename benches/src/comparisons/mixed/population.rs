//! The kinds of entity in the mixed game, and how they come to be.

use super::components::*;
use crate::random::{Random, mix};

/// A soldier fires a bullet and a spark once in so many frames. With their lifetimes, that keeps up the shares that
/// [`populate`] gives them.
pub const RELOAD: u32 = 48;
const BULLET_FRAMES: u32 = 32;
const SPARK_FRAMES: u32 = 24;
const SOLDIER_FRAMES: u32 = 600;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Prop,
    Base,
    Worker,
    Soldier,
    Bullet,
    Spark,
}

impl Kind {
    /// The frames that one lives for, if it ever dies.
    fn frames(self) -> u32 {
        match self {
            Self::Soldier => SOLDIER_FRAMES,
            Self::Bullet => BULLET_FRAMES,
            Self::Spark => SPARK_FRAMES,
            Self::Prop | Self::Base | Self::Worker => u32::MAX,
        }
    }
}

/// An entity that is yet to be spawned, in a library whose handles are `E`.
pub struct Birth<E> {
    pub kind: Kind,
    pub id: Id,
    pub position: Position,
    pub frames_left: u32,
    /// This is inserted after the spawn.
    pub target: Option<E>,
}

impl<E> Birth<E> {
    #[inline(always)]
    pub fn new(kind: Kind, parent: &Id, frame: Frame, position: &Position, target: E) -> Self {
        let seed = u64::from(parent.0) << 32 | u64::from(frame.0) << 3 | kind as u64;
        Self {
            kind,
            id: Id(mix(seed) as u32),
            position: *position,
            frames_left: kind.frames(),
            target: Some(target),
        }
    }

    /// Whether it gains the tag [`Elite`] after the spawn.
    #[inline(always)]
    pub fn is_elite(&self) -> bool {
        matches!(self.kind, Kind::Worker | Kind::Soldier) && self.id.0 >> 28 == 0
    }
}

/// Evaluates `$spawn` with `$bundle` bound to the tuple of components that `$birth` starts with.
macro_rules! with_bundle {
    ($birth:ident, |$bundle:ident| $spawn:expr) => {{
        let (id, position, frames) = ($birth.id, $birth.position, $birth.frames_left);
        let variety = (id.0 >> 8 & 255) as f32 / 256.0;
        let velocity = Velocity([variety - 0.5, 0.75 - variety, 1.0]);
        let (facing, bounds) = (Facing([1.0, 0.0]), Bounds([0.0; 4]));
        let (health, energy) = (Health(100.0), Energy(50.0));
        let (speed, animation) = (Speed(0.1 + variety), Animation(variety));
        match $birth.kind {
            Kind::Prop => {
                let $bundle = (id, position, bounds, animation);
                $spawn
            }
            Kind::Base => {
                let $bundle = (id, position, bounds, health, Stock(variety));
                $spawn
            }
            Kind::Worker => {
                let $bundle = (
                    id,
                    position,
                    velocity,
                    facing,
                    bounds,
                    speed,
                    animation,
                    health,
                    energy,
                    Cargo(0.0),
                );
                $spawn
            }
            Kind::Soldier => {
                let $bundle = (
                    id,
                    position,
                    velocity,
                    facing,
                    bounds,
                    speed,
                    animation,
                    health,
                    energy,
                    Service(frames),
                );
                $spawn
            }
            Kind::Bullet => {
                let $bundle = (
                    id,
                    position,
                    velocity,
                    facing,
                    Weight(0.01),
                    Damage(0.25),
                    Lifetime(frames),
                );
                $spawn
            }
            Kind::Spark => {
                let $bundle = (
                    id,
                    position,
                    velocity,
                    Weight(0.05),
                    Glow(1.0),
                    Lifetime(frames),
                );
                $spawn
            }
        }
    }};
}
pub(crate) use with_bundle;

/// Spawns the first `count` entities, at all ages so that they do not die together.
pub fn populate<E: Copy>(count: usize, mut spawn: impl FnMut(Birth<E>) -> E) {
    let percentages = [
        (Kind::Prop, 10, None),
        (Kind::Base, 5, None),
        (Kind::Worker, 20, Some(Kind::Base)),
        (Kind::Soldier, 30, Some(Kind::Worker)),
        (Kind::Bullet, 20, Some(Kind::Worker)),
        (Kind::Spark, 15, Some(Kind::Soldier)),
    ];
    let mut random = Random::new();
    let mut spawned: [Vec<E>; 6] = Default::default();
    for (kind, percentage, target_kind) in percentages {
        for _ in 0..count * percentage / 100 {
            let targets = target_kind.map(|kind| &spawned[kind as usize]);
            let entity = spawn(Birth {
                kind,
                id: Id(random.below(u32::MAX as usize) as u32),
                position: Position([(); 3].map(|()| 100.0 + random.below(1_000) as f32)),
                frames_left: 1 + random.below(kind.frames() as usize) as u32,
                target: targets.map(|targets| targets[random.below(targets.len())]),
            });
            spawned[kind as usize].push(entity);
        }
    }
}
