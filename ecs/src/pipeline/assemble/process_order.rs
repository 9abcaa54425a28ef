//! Constraints between systems that share no process, which only the order of the processes can satisfy.

use std::collections::HashSet;

use crate::error::{Error, ErrorKind};
use crate::pipeline::states::Transition;
use crate::system::ProcessId;

/// What a constraint between two sets of processes comes to.
pub(super) enum ProcessOrder {
    /// They have a process in common, and are ordered there.
    Shared,
    /// The processes run in the right order, if each first transition of these pairs comes before the second.
    Holds(Vec<[Transition; 2]>),
    /// The first of these two processes does not always come before the second.
    Fails([ProcessId; 2]),
}

impl ProcessOrder {
    pub fn between(firsts: &[ProcessId], seconds: &[ProcessId]) -> Self {
        if firsts.is_empty()
            || seconds.is_empty()
            || firsts.iter().any(|first| seconds.contains(first))
        {
            return Self::Shared;
        }
        let mut transitions = Vec::new();
        let mut failure = None;
        for &first in firsts {
            for &second in seconds {
                match [first, second].map(Transition::of) {
                    [Some(first), Some(second)] if first.moment == second.moment => {
                        transitions.push([first, second]);
                    }
                    _ if first.always_precedes(second) => {}
                    _ => failure = failure.or(Some([first, second])),
                }
            }
        }
        match failure {
            // The entries of all state types count as one process, and so do the exits.
            Some(pair) if transitions.is_empty() => Self::Fails(pair),
            _ => Self::Holds(transitions),
        }
    }
}

/// Moves transitions up as far as the pairs demand, and leaves the others in their order.
pub(super) fn sort_transitions(
    mut waiting: Vec<Transition>,
    pairs: &HashSet<[Transition; 2]>,
) -> Result<Vec<Transition>, Error> {
    let mut sorted = Vec::new();
    while !waiting.is_empty() {
        let is_free =
            |&next: &Transition| waiting.iter().all(|&other| !pairs.contains(&[other, next]));
        // Every exit comes before any entry.
        let mut candidates = waiting
            .iter()
            .take_while(|next| next.moment == waiting[0].moment);
        let Some(at) = candidates.position(is_free) else {
            let message = "`before` and `after` ask for the systems of two state types to run in \
                           both orders; those of one type run together, so remove one constraint";
            return Err(Error::new(ErrorKind::Conflict, message));
        };
        sorted.push(waiting.remove(at));
    }
    Ok(sorted)
}
