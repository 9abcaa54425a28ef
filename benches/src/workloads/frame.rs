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
    fn new() -> Self {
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
        if self.burning.len() == FRAMES_ABLAZE {
            self.not_burning
                .extend(self.burning.pop_front().into_iter().flatten());
        }
        self.random.pick(&mut self.not_burning, IGNITED_EACH_FRAME);
        let ignited: Vec<_> = self.not_burning.drain(..IGNITED_EACH_FRAME).collect();
        let time = timed(|| {
            self.world.move_unfrozen();
            self.scratch.clear();
            self.world
                .renew_bullets(&mut self.next_id, &mut self.scratch);
            self.scratch.clear();
            self.world.burn(&mut self.scratch);
            self.world.ignite(&ignited);
            self.world.shoot();
            self.world.end_run();
        });
        self.burning.push_back(ignited);
        time
    }
}

pub fn frame<L: Library>() -> Box<dyn Case> {
    let mut game = Game::<L>::new();
    (0..40).for_each(|_| _ = game.run());
    case(
        game,
        |game| mean_of(20, || game.run()),
        |game| game.world.checksum(),
    )
}
