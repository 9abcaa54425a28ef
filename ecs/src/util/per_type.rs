//! One lazily made value for each type, found without a lock.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use once_cell::sync::OnceCell;

/// How many children a node of a [`PerType`] has.
const FAN_OUT: usize = 16;

/// How many roots a [`PerManyTypes`] has.
const ROOTS: usize = 128;

/// The hash of a `TypeId`. The compiler turns it into a constant for a type that it knows.
#[inline]
pub(crate) fn hash_of(key: TypeId) -> u64 {
    let mut hasher = AlreadyHashed::default();
    key.hash(&mut hasher);
    hasher.finish()
}

/// A map from types to values, for a `static`.
///
/// A `static` in a generic function is shared by all instantiations, so it has to be keyed by
/// `TypeId`. This is a trie that only grows; the first type to ask sits at its root.
pub struct PerType<V> {
    entry: OnceCell<(TypeId, V)>,
    children: OnceCell<Box<[PerType<V>; FAN_OUT]>>,
}

/// A [`PerType`] for a `static` that many types share. It has many roots, so that most types sit at one.
pub(crate) struct PerManyTypes<V>([PerType<V>; ROOTS]);

impl<V> PerManyTypes<V> {
    pub const fn new() -> Self {
        Self([const { PerType::new() }; ROOTS])
    }

    #[inline]
    fn root(&self, key: TypeId) -> &PerType<V> {
        &self.0[hash_of(key) as usize % ROOTS]
    }

    #[inline]
    pub fn at_root(&self, key: TypeId) -> Option<&V> {
        self.root(key).at_root(key)
    }

    pub fn get_or_init(&self, key: TypeId, make: &dyn Fn() -> V) -> &V {
        self.root(key).get_or_init(key, make)
    }
}

impl<V> PerType<V> {
    /// An empty map.
    #[allow(clippy::new_without_default, reason = "only useful in a static")]
    pub const fn new() -> Self {
        Self {
            entry: OnceCell::new(),
            children: OnceCell::new(),
        }
    }

    /// The value for `key`, if it can be had without a search.
    #[inline]
    pub(crate) fn at_root(&self, key: TypeId) -> Option<&V> {
        match self.entry.get() {
            Some((held, value)) if *held == key => Some(value),
            _ => None,
        }
    }

    /// The value for `key`. `make` runs once, and must not use this map.
    pub(crate) fn get_or_init(&self, key: TypeId, make: &dyn Fn() -> V) -> &V {
        // Each level uses the next few bits of the hash. The lowest ones chose the root in a `PerManyTypes`.
        let mut path = hash_of(key).rotate_right(ROOTS.ilog2());
        let mut node = self;
        loop {
            let (held, value) = node.entry.get_or_init(|| (key, make()));
            if *held == key {
                return value;
            }
            let make_children = || Box::new([const { Self::new() }; FAN_OUT]);
            let children = node.children.get_or_init(make_children);
            node = &children[path as usize % FAN_OUT];
            path = path.rotate_right(FAN_OUT.ilog2());
        }
    }
}

/// A hasher for keys that are hashes themselves.
#[derive(Default)]
pub(crate) struct AlreadyHashed(u64);

impl Hasher for AlreadyHashed {
    #[inline]
    fn write_u64(&mut self, hash: u64) {
        self.0 ^= hash;
    }

    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = self.0.rotate_left(8) ^ u64::from(byte);
        }
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
