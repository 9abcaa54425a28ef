//! Errors in work that must go on.

use std::fmt::Display;

use ecs::Error;

/// Keeps the first error of a tick. One value that cannot be sent must not hold up all the others.
#[derive(Default)]
pub struct Outcome(Option<Error>);

impl Outcome {
    #[inline]
    pub fn note<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        let keep = |error| _ = self.0.get_or_insert(error);
        result.map_err(keep).ok()
    }

    pub fn fail(&mut self, error: Error) {
        self.0.get_or_insert(error);
    }

    pub fn finish(self) -> Result<(), Error> {
        self.0.map_or(Ok(()), Err)
    }
}

/// Puts a context in front of an error's message.
#[cold]
pub fn within(context: impl Display, error: &Error) -> Error {
    Error::new(error.kind(), format!("{context}: {error}"))
}
