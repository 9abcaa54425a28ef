//! The number of the format.

use crate::codec::fault::Fault;

/// What this release writes, and the newest that it reads.
pub(crate) const FORMAT: u32 = 2;

pub(crate) fn check_format(format: u32, at: &[u8]) -> Result<(), Fault<'_>> {
    match format {
        1..=FORMAT => Ok(()),
        _ => Err(Fault::new(
            at,
            format_args!(
                "it has format {format}, and this program reads formats 1 to {FORMAT}; a newer \
                 one may have written it"
            ),
        )),
    }
}
