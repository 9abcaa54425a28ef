//! Telling whether a page has been written since it was last copied or hashed.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use once_cell::sync::OnceCell;

use super::bits::cold_path;

/// A number that a page gets when it is looked at, and loses when it is written.
///
/// Each snapshot, restore or checksum draws a new one for all the pages that lack one. No number is drawn
/// twice in a process, so two copies of one page with the same version are equal, in whichever world they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Version(u64);

impl Version {
    pub const NONE: Self = Self(0);

    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// One version for a whole table.
#[derive(Default)]
pub(crate) struct TableVersion(AtomicU64);

impl TableVersion {
    #[inline]
    pub fn mark_written(&self) {
        self.0.store(Version::NONE.0, Relaxed);
    }

    /// Draws a new version if the table has been written since the last call.
    pub fn get(&self) -> Version {
        if Version(self.0.load(Relaxed)) == Version::NONE {
            self.0.store(Version::fresh().0, Relaxed);
        }
        Version(self.0.load(Relaxed))
    }
}

/// Identifies the content of a page. A stamp without bits means that there is no page.
///
/// Losing a value needs no new version, as it changes the bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub version: Version,
    /// The slots that have a value.
    pub bits: u64,
}

impl Stamp {
    /// The stamp of a page in a table that keeps no presence bits, so that every slot counts.
    pub fn whole(version: Version) -> Self {
        Self { version, bits: !0 }
    }
}

/// The versions of a table's pages. It holds nothing, and marking does nothing, until the first is asked for.
///
/// A checksum asks through a shared reference, and several threads may write pages at once, hence the atomics.
#[derive(Default)]
pub(crate) struct PageVersions(OnceCell<Vec<AtomicU64>>);

/// The versions that a table has for now, which may be none. A loop can keep this in registers.
#[derive(Clone, Copy, Default)]
pub(crate) struct KeptVersions<'a>(&'a [AtomicU64]);

impl KeptVersions<'_> {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn mark_written(self, page: usize) {
        if let Some(version) = self.0.get(page) {
            cold_path();
            version.store(Version::NONE.0, Relaxed);
        }
    }
}

impl PageVersions {
    /// Clears a page's version. Call it before each write.
    #[inline]
    pub fn mark_written(&self, page: usize) {
        if let Some(versions) = self.0.get() {
            cold_path();
            KeptVersions(versions).mark_written(page);
        }
    }

    #[inline]
    pub fn kept(&self) -> KeptVersions<'_> {
        KeptVersions(self.0.get().map_or(&[], Vec::as_slice))
    }

    /// The version of one of `pages` pages, which becomes `now` if it has none.
    #[inline]
    pub fn of(&self, page: usize, pages: usize, now: Version) -> Version {
        let unversioned = || (0..pages).map(|_| AtomicU64::default()).collect();
        let versions = self.0.get_or_init(unversioned);
        let Some(version) = versions.get(page) else {
            return now;
        };
        let held = Version(version.load(Relaxed));
        if held != Version::NONE {
            return held;
        }
        version.store(now.0, Relaxed);
        now
    }

    /// Notes that the page has been overwritten with a copy that has this version.
    pub fn set(&mut self, page: usize, version: Version) {
        if let Some(versions) = self.0.get_mut()
            && let Some(held) = versions.get_mut(page)
        {
            *held.get_mut() = version.0;
        }
    }

    /// Notes that the number of pages has changed.
    #[inline]
    pub fn resize(&mut self, pages: usize) {
        if let Some(versions) = self.0.get_mut() {
            versions.resize_with(pages, AtomicU64::default);
        }
    }
}

buffers!(PageVersions { 0 });
