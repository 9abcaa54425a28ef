//! Putting the packets of an update together.

use std::collections::BTreeMap;

use ecs::Error;

use crate::limits::TOO_HIGH;
use crate::wire::{PART_BYTES, Part, malformed};

/// How many updates may be incomplete at a time.
const MOST_INCOMPLETE: usize = 32;

/// The pieces that have come of each incomplete update, by its tick.
#[derive(Default)]
pub struct Assembly(BTreeMap<u64, Vec<Option<Vec<u8>>>>);

impl Assembly {
    /// The update, if this piece completes it. The piece is then not kept, in case the update is refused.
    pub fn add(&mut self, part: &Part, piece: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let [index, count] = [part.index, part.count].map(usize::from);
        let is_last = index + 1 == count;
        let has_its_length = piece.len() == PART_BYTES || (is_last && piece.len() < PART_BYTES);
        let others = self.0.get(&part.tick);
        let agrees = others.is_none_or(|others| others.len() == count);
        if index >= count || !has_its_length || !agrees || part.tick >= TOO_HIGH {
            return Err(malformed("it is no part of an update"));
        }

        let piece_at = |position: usize| {
            let earlier = others.and_then(|others| others[position].as_deref());
            if position == index {
                Some(piece)
            } else {
                earlier
            }
        };
        if let Some(pieces) = (0..count).map(piece_at).collect::<Option<Vec<_>>>() {
            return Ok(Some(pieces.concat()));
        }
        let pieces = self.0.entry(part.tick).or_insert_with(|| vec![None; count]);
        pieces[index] = Some(piece.to_vec());
        if self.0.len() > MOST_INCOMPLETE {
            self.0.pop_first();
        }
        Ok(None)
    }

    /// Drops the pieces of this tick and of all earlier ones.
    pub fn forget_until(&mut self, tick: u64) {
        self.0.retain(|&own, _| own > tick);
    }
}
