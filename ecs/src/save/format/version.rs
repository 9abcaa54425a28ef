//! The number of the format.

use crate::codec::fault::Fault;

/// What this release writes, and the newest that it reads.
pub(crate) const FORMAT: u32 = 3;

/// The first format whose binary values have shapes, and whose loads refuse what they would otherwise skip or round.
pub(crate) const FIRST_EXACT_FORMAT: u32 = 3;

/// `at` is where the number stands in the file.
pub(super) fn check_format(format: u32, at: &[u8]) -> Result<(), Fault<'_>> {
    if (1..=FORMAT).contains(&format) {
        return Ok(());
    }
    let cause = format!(
        "it has format {format}, and this program reads formats 1 to {FORMAT}; a newer one may \
         have written it"
    );
    Err(Fault::new(at, cause))
}
