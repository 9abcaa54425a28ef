//! The ways in which the call of a function can go wrong.

use crate::error::Error;
use crate::util::panics::PanicPayload;

/// Why a function was not called, or did not succeed.
pub enum Unavailable {
    /// A parameter says that there is nothing to do.
    Skip,
    /// Something is not there. The error is made only if no `Option` absorbs this.
    Missing(fn() -> Error),
    /// Something is wrong with a parameter.
    Refused(Error),
    /// The function was called, and returned an error.
    Failed(Error),
}

/// An error or a panic that the pipeline has to report.
pub(crate) enum Failure {
    Error(Error),
    /// The payload is boxed again, so that an outcome fits in two registers.
    Panic(Box<PanicPayload>),
}

impl Failure {
    #[cold]
    pub fn panic(payload: PanicPayload) -> Self {
        Self::Panic(Box::new(payload))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
