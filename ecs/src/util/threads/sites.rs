//! The timing memory of loops, which have no value of their own to keep it in.
//!
//! Each thread has its own table, so that worlds on different threads never contend for it. The table has an entry
//! for each loop in the program's code and each power of two of its size, and is freed with the thread.

use std::cell::RefCell;
use std::panic::Location;
use std::ptr;

use super::pace::Pace;

thread_local! {
    static PACES: RefCell<PaceTable> = const { RefCell::new(PaceTable::new()) };
}

/// Stands for one loop in the program's code, at about one size. If two loops had the same, that would cost only time.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct LoopSite(u64);

impl LoopSite {
    /// Counts a call of a loop, and returns its site unless the call is to stay on one thread without being timed.
    ///
    /// `code` is a function that is compiled for the loop's closure, which tells the loops of a generic system apart.
    /// The caller's place tells those apart whose closures have one type, as function pointers do.
    #[inline]
    #[track_caller]
    pub fn unless_skipped(code: *const (), size: usize) -> Option<Self> {
        if !cfg!(feature = "parallel") {
            return None;
        }
        Self::count_call(code, Location::caller(), size)
    }

    // One copy of this stays in the processor's caches, which a copy in each of a game's systems would not.
    #[inline(never)]
    fn count_call(code: *const (), place: &Location<'_>, size: usize) -> Option<Self> {
        let site = Self::new(code.addr(), ptr::from_ref(place).addr(), size);
        let skip = |paces: &RefCell<PaceTable>| paces.borrow_mut().skip(site);
        // A thread that is ending has no table any more, and does its loops alone.
        let is_skipped = PACES.try_with(skip).unwrap_or(true);
        (!is_skipped).then_some(site)
    }

    #[inline]
    fn new(code: usize, place: usize, size: usize) -> Self {
        let size_class = u64::from((size | 1).ilog2());
        let identity = code as u64 ^ (place as u64).rotate_left(24) ^ size_class.rotate_right(8);
        Self((identity ^ identity >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// The bits that tell the site from its neighbours in a table. They are never those of a vacant entry.
    #[inline]
    fn tag(self) -> [u8; 3] {
        let [_, _, low, middle, high, ..] = self.0.to_le_bytes();
        [low | 1, middle, high]
    }

    /// A copy of the loop's pace. The table cannot stay borrowed, as the loop's body may have loops of its own.
    pub fn pace(self) -> Pace {
        PACES.with_borrow_mut(|paces| paces.get(self))
    }

    pub fn set_pace(self, pace: Pace) {
        PACES.with_borrow_mut(|paces| paces.set(self, pace));
    }
}

/// All that a call which is not timed has to load. It is small, so that those of a whole game stay in the nearest cache.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
struct SiteEntry {
    tag: [u8; 3],
    /// Stands in for the `skips` of the pace.
    skips: u8,
}

impl SiteEntry {
    #[inline]
    fn is_vacant(self) -> bool {
        self.tag[0] == 0
    }
}

/// A hash table with linear probing. A `HashMap` would take several times as long as a light loop can afford.
struct PaceTable {
    /// The length is zero or a power of two, and at least three quarters are vacant.
    entries: Vec<SiteEntry>,
    /// For each entry that is not vacant, its position in `paces`.
    positions: Vec<u32>,
    paces: Vec<(LoopSite, Pace)>,
}

impl PaceTable {
    const fn new() -> Self {
        Self {
            entries: Vec::new(),
            positions: Vec::new(),
            paces: Vec::new(),
        }
    }

    /// The entry of the site, or else the vacant one that it would get. `None` if the table is empty.
    #[inline]
    fn find(&self, site: LoopSite) -> Option<usize> {
        let last = self.entries.len().checked_sub(1)?;
        let mut at = (site.0 >> 40) as usize & last;
        while self.entries[at].tag != site.tag() && !self.entries[at].is_vacant() {
            at = (at + 1) & last;
        }
        Some(at)
    }

    #[inline]
    fn skip(&mut self, site: LoopSite) -> bool {
        match self.find(site) {
            Some(at) if self.entries[at].skips > 0 => {
                self.entries[at].skips -= 1;
                true
            }
            _ => false,
        }
    }

    fn get(&self, site: LoopSite) -> Pace {
        match self.find(site) {
            Some(at) if !self.entries[at].is_vacant() => self.paces[self.positions[at] as usize].1,
            _ => Pace::default(),
        }
    }

    fn set(&mut self, site: LoopSite, pace: Pace) {
        if self.paces.len() * 4 >= self.entries.len() {
            self.grow();
        }
        let at = self.find(site).expect("the table has grown");
        if self.entries[at].is_vacant() {
            self.positions[at] = self.paces.len() as u32;
            self.paces.push((site, pace));
        } else {
            self.paces[self.positions[at] as usize] = (site, pace);
        }
        self.entries[at] = SiteEntry {
            tag: site.tag(),
            skips: pace.skips,
        };
    }

    /// Doubles the table. The counts of skips start again.
    #[cold]
    fn grow(&mut self) {
        let len = (2 * self.entries.len()).max(64);
        self.entries = vec![SiteEntry::default(); len];
        self.positions = vec![0; len];
        for (site, pace) in std::mem::take(&mut self.paces) {
            self.set(site, pace);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(number: usize, size: usize) -> LoopSite {
        LoopSite::new(number * 64, 0x1000, size)
    }

    #[test]
    fn each_loop_keeps_its_own_count_at_each_size() {
        let mut table = PaceTable::new();
        let sites = (0..500).flat_map(|number| [site(number, 7), site(number, 7_000)]);
        for (skips, site) in (0..5_u8).cycle().zip(sites.clone()) {
            assert!(!table.skip(site));
            let mut pace = table.get(site);
            pace.skips = skips;
            table.set(site, pace);
        }
        for (skips, site) in (0..5_u8).cycle().zip(sites) {
            assert_eq!(
                (0..9).filter(|_| table.skip(site)).count(),
                usize::from(skips)
            );
        }
        assert_eq!(table.paces.len(), 1_000);
        assert!(site(1, 4_100) == site(1, 8_000));
    }
}
