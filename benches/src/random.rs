//! Seeded random picks.

/// SplitMix64's output function.
#[inline(always)]
pub fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// SplitMix64 with seed 1.
pub struct Random(u64);

impl Random {
    pub fn new() -> Self {
        Self(1)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        (mix(self.0) % bound as u64) as usize
    }

    /// Takes the first `count` steps of a Fisher-Yates shuffle.
    pub fn pick<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a mut [T] {
        for at in 0..count {
            items.swap(at, at + self.below(items.len() - at));
        }
        &mut items[..count]
    }
}
