//! What a view may not do, as it would steer the simulation.

use super::Setup;
use super::access::{AccessEntry, AccessTarget};
use crate::aspect::Usage;

impl Setup<'_> {
    /// Reports each way in which the function could change more than transient and lent values.
    pub(super) fn check_view(&mut self) {
        let mut problems: Vec<_> = self.access.entries.iter().filter_map(steering).collect();
        if self.access.has_own_commands {
            problems.push(
                "a view cannot take `Commands`, as they could steer the simulation; to give an \
                 entity a transient component, take an `Opt<&mut T>` and call its `insert`, and \
                 spawn in a lent world with `In<Label, Commands>`"
                    .to_owned(),
            );
        }
        if self.access.has_control {
            problems.push(
                "a view cannot take `Control`, as what that does is a part of the game; move that \
                 into a system which is not a view"
                    .to_owned(),
            );
        }
        for problem in problems {
            self.report(problem);
        }
    }
}

#[cfg(feature = "inspector")]
impl super::SystemAccess {
    /// Whether the function could change more than a view may.
    pub fn can_steer(&self) -> bool {
        let mut claims = self.entries.iter();
        claims.any(|claim| steering(claim).is_some()) || self.has_own_commands || self.has_control
    }
}

/// The problem with a claim, if a view may not make it.
fn steering(claim: &AccessEntry) -> Option<String> {
    if claim.usage != Usage::Write || claim.world.is_some() {
        return None;
    }
    let advice = match claim.target {
        AccessTarget::Lent(_) | AccessTarget::Entities => return None,
        AccessTarget::World => "take `&World`, or the transient values that it writes",
        AccessTarget::Component(id)
        | AccessTarget::Resource(id)
        | AccessTarget::Events(id)
        | AccessTarget::Internal(id) => {
            if id.is_transient() {
                return None;
            }
            "mark the type `transient`, or write it in a system which is not a view"
        }
    };
    Some(format!(
        "a view may write only transient and lent values, but {} can change {}; {advice}",
        claim.origin,
        claim.target.name()
    ))
}
