//! A function that is called as an observer, and the parameters that it cannot be given.

use super::function::Function;
use super::{AccessTarget, Call, SystemAccess};
use crate::error::{Error, ErrorKind};

impl Call<()> {
    /// The function takes its event as a method takes its struct.
    pub fn of_observer(function: Box<dyn Function<()>>) -> Self {
        let mut call = Self::new(function);
        call.is_observer = true;
        call
    }
}

impl SystemAccess {
    /// An error for each kind of parameter that only a system in a pipeline can have.
    pub fn problems_as_observer(&self) -> Vec<Error> {
        let mut messages = Vec::new();
        let mut claims = self.entries.iter();
        if let Some(claim) = claims
            .find(|claim| claim.world.is_some() || matches!(claim.target, AccessTarget::Lent(_)))
        {
            messages.push(format!(
                "{} has to be lent, but an observer may be called when nothing is; keep the value \
                 in a resource, or `send` an event to a system that takes it",
                claim.origin
            ));
        } else if let Some(claim) = self.entries.iter().find(|claim| claim.is_exclusive()) {
            messages.push(format!(
                "{} could set the observer off while it runs; take `Commands`, and use \
                 `commands.run(|world| ..)`",
                claim.origin
            ));
        }
        if let Some(origin) = &self.first_with_progress {
            messages.push(format!(
                "{origin} asks what has happened since the last run, which the world remembers \
                 only for systems; read that in a system"
            ));
        }
        if self.has_control {
            let message = "an observer cannot take `Control`, as no pipeline may be running; \
                           `send` an event to a system that takes it";
            messages.push(message.to_owned());
        }
        let conflict = |message| Error::new(ErrorKind::Conflict, message);
        messages.into_iter().map(conflict).collect()
    }
}
