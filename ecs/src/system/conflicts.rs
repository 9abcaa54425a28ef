//! Whether one system may hold two claims that alias, and what to say if it may not.

use super::access::{AccessEntry, AccessTarget};
use crate::aspect::{ALIASING_ADVICE, TARGET_ADVICE, Usage};
use crate::component::ComponentId;
use crate::mask::Mask;

/// What is wrong with holding both claims, if anything. `all` are all the claims of the system.
pub(super) fn check([first, second]: &[AccessEntry; 2], all: &[AccessEntry]) -> Option<String> {
    // If either claim is of the whole world, `whole` is that one.
    let (whole, part) = match first.target {
        AccessTarget::World => (first, second),
        _ => (second, first),
    };
    if whole.is_exclusive() {
        return Some(format!(
            "{} borrows the whole world mutably, so {} cannot use it too; drop that one, and use \
             `World::aspect`, `World::resource_scope` and the like",
            whole.origin, part.origin
        ));
    }
    let advice = if whole.target == AccessTarget::World {
        "name only what is read instead of `&World`, or take turns with a `ParamSet`".to_owned()
    } else if first.is_of_target || second.is_of_target {
        TARGET_ADVICE.to_owned()
    } else if let Some(masks) = first.mask.zip(second.mask) {
        check_aspects([first, second], masks.into(), all)?
    } else {
        "ask for it once, or take turns with a `ParamSet`".to_owned()
    };
    Some(format!(
        "{} and {} both borrow {}, at least one mutably; {advice}",
        first.origin,
        second.origin,
        part.target.name()
    ))
}

/// The advice for two aspects that borrow one pool.
///
/// It is `None` only if both reach nothing but their rows, and no entity can be a row of both during a
/// call. Unsafe code relies on this.
fn check_aspects(
    [first, second]: [&AccessEntry; 2],
    masks: [&Mask; 2],
    all: &[AccessEntry],
) -> Option<String> {
    let are_rows_only = first.is_rows_only && second.is_rows_only;
    let is_of_either = |entry: &AccessEntry| match entry.mask {
        Some(own) => std::ptr::eq(own, masks[0]) || std::ptr::eq(own, masks[1]),
        None => false,
    };
    // Finds a claim that can add or remove the component. If the two aspects are not yet `Disjoint`, their own claims
    // don't count, as the advice will be to wrap them.
    let changer_of = |id: ComponentId| {
        all.iter().find(|entry| {
            let writes = entry.world == first.world
                && entry.target == AccessTarget::Component(id)
                && entry.usage == Usage::Write;
            writes && !entry.is_rows_only && (are_rows_only || !is_of_either(entry))
        })
    };
    let separators = masks[0].separators(masks[1]);
    let lasting_separator = separators.iter().find(|&&id| changer_of(id).is_none());

    if !are_rows_only {
        return Some(match lasting_separator {
            Some(id) => format!(
                "`{id}` keeps their entities apart, so take both as `Disjoint<..>`, or \
                 `Single<Disjoint<..>>` for a `Single`; or else {ALIASING_ADVICE}"
            ),
            None => ALIASING_ADVICE.to_owned(),
        });
    }
    if lasting_separator.is_some() {
        return None;
    }
    Some(match separators.first() {
        Some(&id) => format!(
            "`{id}` would keep their entities apart, but {} can add or remove it; do that with \
             `Commands`",
            changer_of(id).map_or("", |entry| &entry.origin)
        ),
        None => format!(
            "an entity could match both `{}` and `{}`; have one exclude a component that the \
             other requires, as `Opt` and `AnyOf` don't keep entities apart",
            masks[0], masks[1]
        ),
    })
}
