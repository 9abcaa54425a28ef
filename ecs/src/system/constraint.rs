//! Asking that a system run before or after another.

use std::fmt;
use std::sync::Arc;

use super::SystemSelector;
use super::function::Signature;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ConstraintSide {
    Before,
    After,
}

impl fmt::Display for ConstraintSide {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Before => "before",
            Self::After => "after",
        })
    }
}

/// A demand that a system run before or after all that `target` picks.
#[derive(Clone, Debug)]
pub(crate) struct Constraint {
    pub side: ConstraintSide,
    pub target: SystemSelector,
    /// Whether the pipeline may lack the target.
    pub is_optional: bool,
    /// If the system has the constraint from a module, the number of that import of the module.
    pub import: Option<usize>,
    /// If the system has the constraint from a tuple, a value that only the members of that tuple share.
    tuple: Option<Arc<()>>,
}

impl Constraint {
    pub fn new<M>(side: ConstraintSide, target: impl IntoSelector<M>, is_optional: bool) -> Self {
        Self {
            side,
            target: target.into_selector(),
            is_optional,
            import: None,
            tuple: None,
        }
    }

    /// Marks the constraints that a tuple hands to its members. Those from a tuple around it keep their mark.
    pub(super) fn mark_as_one_tuple(constraints: &mut [Self]) {
        let mark = Arc::new(());
        for constraint in constraints {
            constraint.tuple.get_or_insert_with(|| mark.clone());
        }
    }

    /// A key for the tuple that the system has the constraint from, if any. It is good only for comparing.
    pub fn tuple(&self) -> Option<*const ()> {
        self.tuple.as_ref().map(Arc::as_ptr)
    }
}

/// What picks systems to switch, to remove or to order by: a function, the name of a system, group or
/// module, or a [`SystemSelector`]. `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not pick a system",
    label = "not a function, a name or a `SystemSelector`",
    note = "for a struct system or a module, write `SystemSelector::of::<{Self}>()`; \
            for a group, its name"
)]
pub trait IntoSelector<M> {
    #[doc(hidden)]
    fn into_selector(self) -> SystemSelector;
}

#[diagnostic::do_not_recommend]
impl<T: Into<SystemSelector>> IntoSelector<SystemSelector> for T {
    fn into_selector(self) -> SystemSelector {
        self.into()
    }
}

/// Marks the [`IntoSelector`] impl of a function with the signature `M`.
pub struct SelectsFunction<M>(M);

#[diagnostic::do_not_recommend]
impl<F: Signature<M> + 'static, M> IntoSelector<SelectsFunction<M>> for F {
    fn into_selector(self) -> SystemSelector {
        SystemSelector::function(self)
    }
}
