//! The one error type.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

/// What kind of thing went wrong. The [`Error`]'s message gives the names involved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The entity was despawned, is only reserved, or never existed.
    NotAlive,
    /// A component, resource, injection, lent value, layer or system is not there.
    Missing,
    /// Something that must be unique is there already, or is named twice.
    Duplicate,
    /// Two borrows alias, or two conditions or declarations contradict each other.
    Conflict,
    /// An aspect matched no entity, or several, where one was wanted.
    NotSingle,
    /// A component cannot be copied.
    NotCloneable,
    /// A pipeline or a long handle belongs to another world, or something belongs to another copy of the library.
    WrongWorld,
    /// The call does not suit the pipeline's state, such as `run` before `init`.
    WrongState,
    /// A limit was reached, or a setting is out of range.
    Limit,
    /// A save is damaged or too new, or a value cannot be written to one or read from it.
    BadSave,
    /// A file or a socket could not be used.
    Io,
    /// An error from the user's own code.
    Other,
    /// Two runs of a game that should be equal are not.
    Desync,
    /// A value has the wrong type or is out of range, a field does not exist, or a definition is malformed.
    BadValue,
}

/// A failure that a correct program can meet.
///
/// Its message names the system, field, component and entity that are known, and says what to do.
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    system: Option<String>,
    cause: Option<Arc<dyn StdError + Send + Sync>>,
    problems: Vec<Error>,
}

impl Error {
    /// An error of a certain kind, for a library that builds on this one. A game can use [`other`](Self::other).
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Details {
            kind,
            message: message.into(),
            system: None,
            cause: None,
            problems: Vec::new(),
        }))
    }

    /// Wraps an error or a message of your own.
    #[cold]
    pub fn other(cause: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        Self::from_boxed(cause.into())
    }

    fn from_boxed(cause: Box<dyn StdError + Send + Sync>) -> Self {
        match cause.downcast::<Self>() {
            Ok(ours) => *ours,
            Err(cause) => {
                let error = Self::new(ErrorKind::Other, cause.to_string());
                error.edit(|details| details.cause = Some(cause.into()))
            }
        }
    }

    /// One error for all of `problems`, if there are any.
    pub(crate) fn check_all(mut problems: Vec<Self>) -> Result<(), Self> {
        if problems.is_empty() {
            return Ok(());
        }
        if problems.len() == 1 {
            return Err(problems.remove(0));
        }
        let mut message = format!("{} problems:", problems.len());
        for problem in &problems {
            message += &format!("\n- {problem}");
        }
        let summary = Self::new(problems[0].kind(), message);
        Err(summary.edit(|details| details.problems = problems))
    }

    /// Names the system at fault, unless one is named already.
    pub(crate) fn in_system(self, name: &str) -> Self {
        if self.system().is_some() {
            return self;
        }
        self.edit(|details| details.system = Some(name.to_owned()))
    }

    /// Puts what was being done in front of the message.
    pub(crate) fn while_doing(self, context: impl fmt::Display) -> Self {
        self.edit(|details| details.message = format!("{context}: {}", details.message))
    }

    #[cfg(feature = "serde")]
    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        self.edit(|details| details.kind = kind)
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// Panics at the caller's line, for calls that return no `Result`.
    #[cold]
    #[track_caller]
    pub(crate) fn panic(self) -> ! {
        panic!("{self}")
    }

    /// The kind of failure; with several [`problems`](Self::problems), that of the first.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the system that failed, if one did.
    pub fn system(&self) -> Option<&str> {
        self.0.system.as_deref()
    }

    /// Each problem that was found: several for a build that failed in several ways, else this one.
    pub fn problems(&self) -> &[Self] {
        match self.0.problems.as_slice() {
            [] => std::slice::from_ref(self),
            several => several,
        }
    }

    /// The error of your own that this one wraps, if it is an `E`.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        self.0.cause.as_deref()?.downcast_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(system) = self.system() {
            write!(f, "system `{system}`: ")?;
        }
        f.write_str(&self.0.message)
    }
}

// `main` and `unwrap` print an error with `Debug`, so that shows the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl StdError for Error {
    // This skips the cause itself, as its text is in the message already.
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.cause.as_deref()?.source()
    }
}

/// Unwraps with the error's message, at the caller's line.
#[inline]
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => error.panic(),
    }
}

/// The one of `names` that is most like `name`, for suggesting a correction.
#[cfg(feature = "serde")]
pub(crate) fn nearest<'a>(name: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance takes time in proportion to the product of the lengths, so only the starts are compared.
    let start = |name: &str| String::from_iter(name.chars().take(64)).to_lowercase();
    let name = start(name);
    names
        .into_iter()
        .min_by_key(|other| strsim::osa_distance(&name, &start(other)))
}

/// Lists names for an error message, as in "`a`, `b`".
pub(crate) fn quoted_list(names: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let quoted: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    quoted.join(", ")
}
