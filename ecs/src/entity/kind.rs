//! Kinds, which decide which entities share a block.

/// A fixed hash of the set of component types that an entity is spawned with.
/// A collision only makes two kinds share blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Kind(pub u64);

impl Kind {
    /// The kind of the blocks that a flush fills with the entities of rare kinds.
    pub const MIXED: Self = Self(u64::MAX);

    /// Hashes with FNV-1a, and then applies SplitMix64's finaliser so that sums of similar names don't collide.
    pub fn of_name(stable_name: &str) -> Self {
        let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
        for byte in stable_name.bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3);
        }
        hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(hash ^ (hash >> 31))
    }

    /// The kind that has the components of both. It is a sum, so that their order doesn't matter.
    pub fn with(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Kinds decide handles, so a change of hash changes every replay.
    #[test]
    fn the_hash_of_a_kind_is_fixed() {
        assert_eq!(Kind::of_name("position"), Kind(1_052_429_635_838_278_849));
    }
}
