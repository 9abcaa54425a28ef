//! Snapshots and checksums beside a `memcpy` of all the data.

use std::hint::black_box;
use std::time::Duration;

use ecs::prelude::{Aspect as _, Component, Exc, Inc, TagComponent, World};
use ecs::{History, Snapshot};
use serde::{Deserialize, Serialize};

use super::Comparison;
use crate::data::body;
use crate::libraries::Aspect;
use crate::measure::{Contender, back_to_back, case, contender, mean_of, timed};
use crate::workloads::worlds::bodies;

const BODIES: u32 = 100_000;
const POSES: u32 = 50_000;
/// One in this many moves.
const MOVERS: u32 = 10;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "pose")]
struct Pose([f32; 12]);

#[derive(TagComponent)]
#[component(save = "still")]
struct Still;

struct Level {
    world: World,
    history: History,
    frame: u64,
}

impl Level {
    fn new(frames: usize) -> Self {
        let mut world = World::new();
        for id in 0..POSES {
            let pose = Pose([id as f32; 12]);
            match id % MOVERS {
                0 => world.spawn(pose),
                _ => world.spawn((pose, Still)),
            };
        }
        world.flush();
        Self {
            world,
            history: History::new(frames),
            frame: 0,
        }
    }

    fn move_some(&mut self) {
        self.world
            .aspect::<(Inc<&mut Pose>, Exc<&Still>)>()
            .for_each(|(pose, ())| pose.0[0] += 1.0);
    }

    fn move_all(&mut self) {
        self.world
            .aspect::<Inc<&mut Pose>>()
            .for_each(|pose| pose.0[0] += 1.0);
    }

    fn record(&mut self) {
        self.frame += 1;
        self.history.record(self.frame, &mut self.world).unwrap();
    }

    fn play(&mut self) {
        self.move_some();
        self.record();
    }
}

pub fn all() -> Vec<Comparison> {
    let row = |name, what, frame: fn(&mut Level) -> Duration| {
        let contenders = move || {
            let ours = case(
                Level::new(8),
                move |level| mean_of(20, || frame(level)),
                |_| 0,
            );
            [
                contender("aspect-ecs", ours),
                memcpy((0..POSES).map(|id| Pose([id as f32; 12])).collect()),
            ]
        };
        Comparison::new(name, what, contenders).of_unlike_worlds()
    };
    let whole = |name, what, restores| {
        Comparison::new(name, what, move || {
            [
                whole_world(restores),
                memcpy((0..BODIES).map(body).collect()),
            ]
        })
        .of_unlike_worlds()
    };
    vec![
        row(
            "rollback_record",
            "move 5,000 of 50,000 poses, and `record`",
            |level| timed(|| level.play()),
        ),
        row("rollback_restore", "`restore` the frame 4 back", |level| {
            (0..5).for_each(|_| level.play());
            level.frame -= 4;
            timed(|| {
                level
                    .history
                    .restore(level.frame, &mut level.world)
                    .unwrap()
            })
        }),
        row("rollback_checksum", "move 5,000, and `checksum`", |level| {
            timed(|| {
                level.move_some();
                black_box(level.world.checksum().unwrap());
            })
        }),
        row(
            "rollback_still",
            "`record` when nothing has moved",
            |level| timed(|| level.record()),
        ),
        row(
            "rollback_all_moved",
            "`record` when all 50,000 have moved",
            |level| {
                level.move_all();
                timed(|| level.record())
            },
        ),
        whole(
            "snapshot",
            "snapshot 100,000 bodies, all of which were written",
            false,
        ),
        whole(
            "restore",
            "restore 100,000 bodies, all of which were written",
            true,
        ),
    ]
}

/// The bytes of 600 frames of history, and those of the first.
pub fn history_bytes() -> [usize; 2] {
    let mut level = Level::new(600);
    level.play();
    let first = level.history.bytes();
    (0..1200).for_each(|_| level.play());
    [level.history.bytes(), first]
}

fn whole_world(restores: bool) -> Contender {
    use crate::data::{Position, Rotation, Transform, Velocity};
    let mut world = bodies::<Aspect>(BODIES).0.0;
    let snapshot = world.snapshot().unwrap();
    let run = move |(world, snapshot): &mut (World, Snapshot)| {
        let mut all = world.aspect::<(
            Inc<&mut Transform>,
            Inc<&mut Position>,
            Inc<&mut Rotation>,
            Inc<&mut Velocity>,
        )>();
        all.for_each_chunk(|chunk| _ = black_box(chunk));
        timed(|| {
            if restores {
                world.restore(snapshot)
            } else {
                world.snapshot_into(snapshot)
            }
            .unwrap()
        })
    };
    contender(
        "aspect-ecs",
        case(
            (world, snapshot),
            move |state| mean_of(5, || run(state)),
            |_| 0,
        ),
    )
}

fn memcpy<T: Copy + 'static>(source: Vec<T>) -> Contender {
    let target = source.clone();
    let run = move |target: &mut Vec<T>| {
        back_to_back(5, || black_box(&mut *target).copy_from_slice(&source))
    };
    contender("memcpy", case(target, run, |_| 0))
}
