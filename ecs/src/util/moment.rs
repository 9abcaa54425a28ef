//! Telling whether something was written before or after a snapshot was taken.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::bits::{BLOCK, Ones, grow};

/// It starts after [`Moment::UNKNOWN`].
static CLOCK: AtomicU64 = AtomicU64::new(1);

/// A time on a clock that moves on whenever a world with views is recorded.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(u64);

impl Moment {
    /// Everything has happened after this.
    pub const UNKNOWN: Self = Self(0);

    pub fn now() -> Self {
        Self(CLOCK.load(Relaxed))
    }

    /// Ends the present moment and returns it.
    pub fn end() -> Self {
        Self(CLOCK.fetch_add(1, Relaxed))
    }
}

/// The last writes of 64 neighbouring keys.
struct PageOfTimes {
    latest: Moment,
    times: [Moment; BLOCK],
}

/// When each entity was last written to, by its key.
pub(crate) struct WriteTimes {
    /// Nothing is known of the writes before this.
    start: Moment,
    pages: Vec<Option<Box<PageOfTimes>>>,
}

impl WriteTimes {
    pub fn new() -> Self {
        Self {
            start: Moment::now(),
            pages: Vec::new(),
        }
    }

    pub fn note(&mut self, key: usize, now: Moment) {
        grow(&mut self.pages, key / BLOCK + 1, || None);
        let page = self.pages[key / BLOCK].get_or_insert_with(|| {
            Box::new(PageOfTimes {
                latest: now,
                times: [Moment::UNKNOWN; BLOCK],
            })
        });
        page.latest = now;
        page.times[key % BLOCK] = now;
    }

    /// Whether the key may have been written after `moment`.
    pub fn is_after(&self, key: usize, moment: Moment) -> bool {
        self.after(moment, key / BLOCK, 1 << (key % BLOCK)) != 0
    }

    /// Those of `keys`, which are the bits of one word, that may have been written after `moment`.
    pub fn after(&self, moment: Moment, word: usize, keys: u64) -> u64 {
        if moment < self.start {
            return keys;
        }
        let page = self.pages.get(word).and_then(Option::as_deref);
        let Some(page) = page.filter(|page| page.latest > moment) else {
            return 0;
        };
        let written = Ones(keys).filter(|&offset| page.times[offset] > moment);
        written.fold(0, |keys, offset| keys | 1 << offset)
    }

    pub fn bytes(&self) -> usize {
        let pages = self.pages.iter().flatten().count();
        self.pages.capacity() * size_of::<usize>() + pages * size_of::<PageOfTimes>()
    }
}
