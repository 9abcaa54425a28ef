//! A set of a save's entities.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Ascending positions in the list of entities: how many to skip, how many to take, and so on.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Owners(Vec<(u32, u32)>);

impl Owners {
    /// One past the last position.
    pub fn end(&self) -> u64 {
        let lengths = self
            .0
            .iter()
            .map(|&(skipped, taken)| u64::from(skipped) + u64::from(taken));
        lengths.fold(0, u64::saturating_add)
    }

    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().scan(0, |end, &(skipped, taken)| {
            let start = *end + skipped as usize;
            *end = start + taken as usize;
            Some(start..*end)
        })
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.runs().flatten()
    }
}

/// Joins ascending ranges of positions.
impl FromIterator<Range<usize>> for Owners {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut runs: Vec<(u32, u32)> = Vec::new();
        let mut end = 0;
        for range in ranges {
            match runs.last_mut() {
                Some((_, taken)) if range.start == end => *taken += range.len() as u32,
                _ => runs.push(((range.start - end) as u32, range.len() as u32)),
            }
            end = range.end;
        }
        Self(runs)
    }
}

/// Joins ascending positions.
impl FromIterator<usize> for Owners {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        positions.into_iter().map(|at| at..at + 1).collect()
    }
}
