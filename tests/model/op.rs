//! The operations, and how any bytes stand for one. The fuzzer shares this.

use crate::values::KINDS;

#[derive(Clone, Copy, Debug)]
pub enum Route {
    World,
    Pool,
    Commands,
    Dynamic,
}

/// Sets of kinds, as bits.
#[derive(Clone, Copy, Debug)]
pub struct Filter {
    pub inc: u8,
    pub exc: u8,
    pub any: u8,
}

/// A `usize` before a kind picks among all the handles there have been, dead ones included.
#[derive(Clone, Debug)]
pub enum Op {
    Spawn(u8, i32, Route),
    SpawnBatch(usize, usize),
    Despawn(usize, Route),
    DespawnMany(usize, usize),
    Insert(usize, usize, i32, Route),
    InsertMany(usize, usize, usize),
    Add(usize, u8, i32),
    Remove(usize, usize, Route),
    RemovePair(usize),
    Copy(usize, usize),
    Clone(usize, Route),
    RoundTrip(usize),
    Bump(usize, usize),
    /// A loop over the locations of a kind, which removes some of its values and adds `Rare` ones.
    Sift(usize, i32),
    DespawnMatching(Filter),
    TagMatching(Filter),
    RemoveMatching(Filter, usize),
    Clear(usize, Route),
    Flush,
    Shrink,
    /// With a limit, or without.
    Regroup(Option<usize>),
    Snapshot,
    /// A save and a load, in text or in binary.
    Reload(bool),
    Restore,
}

impl Op {
    pub fn decode([code, a, b, c, d, e]: [u8; 6]) -> Self {
        let (pick, other_pick) = (
            usize::from(u16::from_le_bytes([a, b])),
            usize::from(u16::from_le_bytes([c, d])),
        );
        let (kind, value, stride) = (usize::from(c) % KINDS, i32::from(d), usize::from(d) % 8 + 1);
        let route =
            [Route::World, Route::Pool, Route::Commands, Route::Dynamic][usize::from(e) % 4];
        let few = |set: u8| set & (set >> 1) & (set >> 2 | e);
        let filter = Filter {
            inc: few(a),
            exc: few(b) & !few(a) & !few(d),
            any: few(d),
        };
        match code % 59 {
            0..6 => Self::Spawn(a >> 1, value, route),
            6..9 => Self::SpawnBatch(usize::from(a) % 4, usize::from(b) % 150),
            9..13 => Self::Despawn(pick, route),
            13..15 => Self::DespawnMany(pick, stride),
            15..21 => Self::Insert(pick, kind, value, route),
            21..24 => Self::InsertMany(pick, kind, stride),
            24..26 => Self::Add(pick, few(c), value),
            26..32 => Self::Remove(pick, kind, route),
            32 => Self::RemovePair(pick),
            33..35 => Self::Copy(pick, other_pick),
            35..37 => Self::Clone(pick, route),
            37..39 => Self::RoundTrip(pick),
            39..41 => Self::Bump(kind, usize::from(a) % 3),
            41 => Self::DespawnMatching(filter),
            42 => Self::TagMatching(filter),
            43 => Self::RemoveMatching(filter, kind),
            44 => Self::Clear(kind, route),
            45..47 => Self::Flush,
            47 => Self::Shrink,
            48..50 => Self::Snapshot,
            50..52 => Self::Restore,
            52..56 => Self::Regroup((a % 2 == 0).then_some(usize::from(b) % 40)),
            56 => Self::Reload(a % 4 == 0),
            _ => Self::Sift(kind, value),
        }
    }
}
