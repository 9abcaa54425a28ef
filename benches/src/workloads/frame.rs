//! A frame of a game: movement, expiry, spawning, status effects and look-ups.

use std::collections::VecDeque;
use std::time::Duration;

use crate::data::Kind;
use crate::libraries::{Library, Registered};
use crate::measure::{Case, case, mean_of, timed};
use crate::random::Random;

const ENTITIES: u32 = 50_000;
const IGNITED_EACH_FRAME: usize = 1_000;
const FRAMES_ABLAZE: usize = 5;

struct Game<L: Library> {
    world: L,
    random: Random,
    next_id: u32,
    not_burning: Vec<L::Entity>,
    /// The units set alight in each of the last frames, oldest first.
    burning: VecDeque<Vec<L::Entity>>,
    scratch: Vec<L::Entity>,
}

impl<L: Library> Game<L> {
    /// With `has_moves`, no flush comes between the spawns and the first statuses.
    fn new(has_moves: bool) -> Self {
        let (mut world, mut random) = (L::new(Registered::All), Random::new());
        let (mut units, mut turrets) = (Vec::new(), Vec::new());
        for id in 0..ENTITIES {
            match id % 20 {
                0..=3 => _ = world.spawn_kind(Kind::PTR, id),
                4..=10 => units.push(world.spawn_kind(Kind::PVRH, id)),
                11 => turrets.push(world.spawn_kind(Kind::PRH, id)),
                _ => _ = world.spawn_kind(Kind::PVL, id),
            }
        }
        if !has_moves {
            world.end_run();
        }
        let frozen = units.len() / 10;
        random
            .pick(&mut units, frozen)
            .iter()
            .for_each(|&unit| world.freeze(unit));
        for turret in turrets {
            world.aim(turret, units[random.below(units.len())]);
        }
        Self {
            world,
            random,
            next_id: ENTITIES,
            not_burning: units,
            burning: VecDeque::new(),
            scratch: Vec::new(),
        }
    }

    fn run(&mut self) -> Duration {
        self.run_by(|game, ignited| {
            game.world.move_unfrozen();
            game.scratch.clear();
            game.world
                .renew_bullets(&mut game.next_id, &mut game.scratch);
            game.scratch.clear();
            game.world.burn(&mut game.scratch);
            game.world.ignite(ignited);
            game.world.shoot();
            game.world.end_run();
        })
    }

    fn run_by(&mut self, frame: impl FnOnce(&mut Self, &[L::Entity])) -> Duration {
        if self.burning.len() == FRAMES_ABLAZE {
            self.not_burning
                .extend(self.burning.pop_front().into_iter().flatten());
        }
        self.random.pick(&mut self.not_burning, IGNITED_EACH_FRAME);
        let ignited: Vec<_> = self.not_burning.drain(..IGNITED_EACH_FRAME).collect();
        let time = timed(|| frame(self, &ignited));
        self.burning.push_back(ignited);
        time
    }
}

fn played<L: Library>(extra_frames: u32, has_moves: bool) -> Game<L> {
    let mut game = Game::<L>::new(has_moves);
    (0..40 + extra_frames).for_each(|_| _ = game.run());
    game
}

pub fn frame<L: Library>(extra_frames: u32, has_moves: bool) -> Box<dyn Case> {
    case(
        played::<L>(extra_frames, has_moves),
        |game| mean_of(20, || game.run()),
        |game| game.world.checksum(),
    )
}

pub fn world_after<L: Library>(extra_frames: u32) -> L {
    played(extra_frames, false).world
}

pub fn frame_as_systems<L: Library>() -> Box<dyn Case> {
    let mut game = played::<L>(0, false);
    let mut systems = game
        .world
        .frame_systems(game.next_id)
        .expect("the library has a schedule");
    let mut run =
        move |game: &mut Game<L>| game.run_by(|game, ignited| systems(&mut game.world, ignited));
    case(
        game,
        move |game| mean_of(20, || run(game)),
        |game| game.world.checksum(),
    )
}
