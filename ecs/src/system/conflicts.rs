//! Whether one system may hold two claims that alias, and what to say if it may not.

use super::access::{AccessEntry, AccessTarget};
use crate::aspect::{ALIASING_ADVICE, TARGET_ADVICE, Usage};
use crate::component::ComponentId;
use crate::mask::Mask;

/// What is wrong with holding both, if anything. `all` are all the claims of the system.
pub(super) fn check([first, second]: &[AccessEntry; 2], all: &[AccessEntry]) -> Option<String> {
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
    let advice = match (whole.target, first.mask.zip(second.mask)) {
        (AccessTarget::World, _) => {
            "name only what is read instead of `&World`, or take turns with a `ParamSet`".to_owned()
        }
        _ if first.is_of_target || second.is_of_target => TARGET_ADVICE.to_owned(),
        (_, Some(masks)) => check_aspects([first, second], masks.into(), all)?,
        _ => "ask for it once, or take turns with a `ParamSet`".to_owned(),
    };
    let (first, second, name) = (&first.origin, &second.origin, part.target.name());
    Some(format!(
        "{first} and {second} both borrow {name}, at least one mutably; {advice}"
    ))
}

/// `None` only if both reach nothing but their rows, and no entity can be a row of both during a
/// call. Unsafe code relies on this.
fn check_aspects(
    [first, second]: [&AccessEntry; 2],
    masks: [&Mask; 2],
    all: &[AccessEntry],
) -> Option<String> {
    let are_rows_only = first.is_rows_only && second.is_rows_only;
    let is_of_either = |entry: &AccessEntry| {
        masks
            .iter()
            .any(|&mask| entry.mask.is_some_and(|own| std::ptr::eq(own, mask)))
    };
    // For advice, the two aspects count as if they had been wrapped already.
    let changer = |id: ComponentId| {
        all.iter().find(|entry| {
            let writes = (entry.world, entry.target, entry.usage)
                == (first.world, AccessTarget::Component(id), Usage::Write);
            writes && !entry.is_rows_only && (are_rows_only || !is_of_either(entry))
        })
    };
    let separators = masks[0].separators(masks[1]);
    let lasting = separators.iter().find(|&&id| changer(id).is_none());
    Some(match (are_rows_only, lasting, separators.first()) {
        (true, Some(_), _) => return None,
        (false, Some(id), _) => format!(
            "`{id}` keeps their entities apart, so take both as `Disjoint<..>`, or `Single<Disjoint<..>>` for a `Single`; or else {ALIASING_ADVICE}"
        ),
        (true, None, Some(&id)) => format!(
            "`{id}` would keep their entities apart, but {} can add or remove it; do that with \
             `Commands`",
            changer(id).map_or("", |entry| &entry.origin)
        ),
        (true, None, None) => format!(
            "an entity could match both `{}` and `{}`; have one exclude a component that the \
             other requires, as `Opt` and `AnyOf` don't keep entities apart",
            masks[0], masks[1]
        ),
        (false, None, _) => ALIASING_ADVICE.to_owned(),
    })
}
