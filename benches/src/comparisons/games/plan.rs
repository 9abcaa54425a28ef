//! A whole game of many small systems, as every library plays it.

use crate::measure::{Contender, case, contender, mean_of, timed};
use crate::random::{Random, mix};

pub const VALUES: usize = 24;
pub const STATUSES: usize = 5;
const KINDS: usize = 60;

#[derive(Clone, Copy)]
pub struct Game {
    pub entities: usize,
    /// In aspect-ecs, each entity is spawned empty, and then given its components one by one. The peers always spawn
    /// it whole, as they would otherwise have hundreds of empty archetypes to step over in every frame.
    pub is_piecemeal: bool,
    /// How many statuses are set or cleared in each frame.
    pub toggles: usize,
}

impl Game {
    /// For each entity, the numbers of its components.
    pub fn population(self) -> impl Iterator<Item = Vec<usize>> {
        let mut random = Random::new();
        let mut kind = || {
            let percent = |number: usize| 70 - 45 * (number - 1) / (VALUES - 2);
            let has = |&number: &usize| number == 0 || random.below(100) < percent(number);
            Vec::from_iter((0..VALUES).filter(has))
        };
        let kinds = [(); KINDS].map(|()| kind());
        // The `n`th kind is `n` times as rare as the first.
        let lots = Vec::from_iter((0..KINDS).flat_map(|kind| vec![kind; 1200 / (kind + 1)]));
        (0..self.entities).map(move |_| kinds[lots[random.below(lots.len())]].clone())
    }

    /// The entities that gain a lasting status before the first frame, each with its number.
    pub fn lasting(self) -> Vec<(usize, usize)> {
        let (mut random, mut all) = (Random::new(), Vec::from_iter(0..self.entities));
        let picked = random.pick(&mut all, self.entities / 5).iter();
        picked
            .map(|&entity| (entity, random.below(STATUSES)))
            .collect()
    }

    /// Gives a frame's changes: an entity, a status, and whether that is set or cleared.
    pub fn changes(self) -> impl FnMut() -> Vec<(usize, usize, bool)> {
        let (mut random, mut held) = (Random::new(), self.lasting());
        let mut is_held = vec![false; self.entities];
        held.iter().for_each(|&(entity, _)| is_held[entity] = true);
        move || {
            let mut changes = Vec::new();
            for _ in 0..self.toggles / 2 {
                let at = random.below(held.len());
                let mut picks = std::iter::repeat_with(|| random.below(self.entities));
                let next = picks.find(|&entity| !is_held[entity]).unwrap_or_default();
                let (old, status) =
                    std::mem::replace(&mut held[at], (next, random.below(STATUSES)));
                (is_held[old], is_held[next]) = (false, true);
                changes.extend([(old, status, false), (next, held[at].1, true)]);
            }
            changes
        }
    }

    /// The frames in one sample.
    pub fn frames(self) -> u32 {
        (200_000 / self.entities as u32).clamp(2, 100)
    }
}

pub fn value(entity: usize, number: usize) -> [u32; 3] {
    [entity as u32 & 0xfff, number as u32, 1]
}

/// What each system does with one row. Only one write is behind the branch: with all of them there, the peers gain less
/// from their dense arrays. The constant differs between systems, as the compiler would otherwise merge their loops into
/// one, which no real game allows.
#[inline(always)]
pub fn step<const W: usize, const R: usize, const S: usize>(
    written: &mut [u32; 3],
    read: &[u32; 3],
) {
    let constant = ((W * VALUES + R) * STATUSES + S) as u32;
    if written[0] < 1 << 30 {
        written[1] ^= read[0];
    }
    written[0] += read[2] & 3;
    written[2] = written[2].wrapping_add(read[1] ^ constant);
}

pub fn digest(number: usize, value: &[u32; 3]) -> u64 {
    value
        .iter()
        .fold(number as u64, |hash, &word| mix(hash ^ u64::from(word)))
}

/// The component that a system writes, the one that it reads, and the status that it excludes.
pub const fn terms(system: usize) -> [usize; 3] {
    let written = system % VALUES;
    let distance = 1 + (system * 7 + system / VALUES * 5) % (VALUES - 1);
    [written, (written + distance) % VALUES, system % STATUSES]
}

/// An array of `$function::<written, read, status>`, for each of the 120 systems. A style may come before those.
macro_rules! each_system {
    ($function:ident $(::<$STYLE:ident>)? as $Type:ty) => {
        each_system!($function, [$($STYLE)?], $Type: 0 1 2 3 4 5 6 7 8 9 10 11).into_iter().flatten()
    };
    ($function:ident, $style:tt, $Type:ty: $($tens:literal)*) => {
        [$(each_system!($function, $style, $Type, $tens: 0 1 2 3 4 5 6 7 8 9)),*]
    };
    ($function:ident, $style:tt, $Type:ty, $tens:literal: $($ones:literal)*) => {
        [$(each_system!($function, $style, $Type, $tens, $ones)),*]
    };
    ($function:ident, [$($STYLE:ident)?], $Type:ty, $tens:literal, $ones:literal) => {
        $function::<
            $($STYLE,)?
            { terms($tens * 10 + $ones)[0] },
            { terms($tens * 10 + $ones)[1] },
            { terms($tens * 10 + $ones)[2] },
        > as $Type
    };
}
pub(crate) use each_system;

/// An array of `$function::<N>`, for each number of a value or of a status.
macro_rules! each_number {
    (values, $function:ident) => {
        each_number!($function: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23)
    };
    (statuses, $function:ident) => {
        each_number!($function: 0 1 2 3 4)
    };
    ($function:ident: $($number:literal)*) => {
        [$($function::<$number>),*]
    };
}
pub(crate) use each_number;

/// One library's game.
pub trait Player: 'static {
    fn set_status(&mut self, entity: usize, status: usize, is_set: bool);
    fn frame(&mut self);
    fn checksum(&mut self) -> u64;
}

pub fn play(name: &'static str, game: Game, mut player: impl Player) -> Contender {
    for (entity, status) in game.lasting() {
        player.set_status(entity, status, true);
    }
    let mut changes = game.changes();
    let sample = move |player: &mut _| {
        mean_of(game.frames(), || {
            let changes = changes();
            timed(|| {
                for &(entity, status, is_set) in &changes {
                    Player::set_status(player, entity, status, is_set);
                }
                Player::frame(player);
            })
        })
    };
    contender(name, case(player, sample, Player::checksum))
}
