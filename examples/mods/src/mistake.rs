//! What went wrong in a script, and where.

use std::fmt;

use rhai::{EvalAltResult, Position};

/// A mistake in a mod. It prints as `file:line: message`.
#[derive(Clone, Debug)]
pub struct Mistake {
    pub file: String,
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

impl std::error::Error for Mistake {}

/// Inside this package every mistake is one of rhai's errors, as those carry a position.
pub type ScriptResult<T> = Result<T, Box<EvalAltResult>>;

/// Blames a place in the script.
pub fn error_at(position: Position, message: impl ToString) -> Box<EvalAltResult> {
    EvalAltResult::ErrorRuntime(message.to_string().into(), position).into()
}

impl Mistake {
    /// Takes the innermost error, or blames `fallback` if that has no position.
    pub(crate) fn new(file: &str, mut error: EvalAltResult, fallback: Position) -> Self {
        while let EvalAltResult::ErrorInFunctionCall(_, _, inner, _) = error {
            error = *inner;
        }
        let position = error.take_position().or_else(fallback);
        let message = match error {
            EvalAltResult::ErrorRuntime(message, _) => message.to_string(),
            other => other.to_string(),
        };
        Self {
            file: file.to_owned(),
            line: position.line().unwrap_or(1),
            message,
        }
    }
}
