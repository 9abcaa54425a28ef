//! Components that come with another, and working out which of them an entity lacks.

use smallvec::SmallVec;

use super::{Component, ComponentId, Value};

/// A component that another requires, with the way to make one.
pub(crate) struct Requirement {
    /// The id is looked up only when it is needed, because types may require each other, and no id can be made
    /// while another is being made.
    id: fn() -> ComponentId,
    make: Box<dyn Fn() -> Box<Value> + Send + Sync>,
}

pub(crate) type Requirements = SmallVec<[&'static Requirement; 4]>;

impl ComponentId {
    /// The components that the type itself requires.
    #[inline]
    pub(crate) fn requirements(self) -> &'static [Requirement] {
        &self.info().vtable.requirements
    }
}

impl Requirement {
    pub(super) fn new<R: Component>(make: fn() -> R) -> Self {
        Self {
            id: ComponentId::of::<R>,
            make: Box::new(move || Box::new(make())),
        }
    }

    pub fn id(&self) -> ComponentId {
        (self.id)()
    }

    /// Runs the user's constructor.
    pub fn make(&self) -> Box<Value> {
        (self.make)()
    }

    /// Returns those requirements of `direct` that an entity lacks, followed by what those require in turn. If
    /// several are for one type, the first that is found counts.
    pub fn missing(
        direct: &mut dyn Iterator<Item = &'static Self>,
        has: &dyn Fn(ComponentId) -> bool,
    ) -> Requirements {
        let mut missing = Requirements::new();
        let add = |missing: &mut Requirements, requirement: &'static Self| {
            let id = requirement.id();
            if !has(id) && missing.iter().all(|earlier| earlier.id() != id) {
                missing.push(requirement);
            }
        };
        for requirement in direct {
            add(&mut missing, requirement);
        }
        // The list grows while this loop goes through it.
        let mut next = 0;
        while next < missing.len() {
            for requirement in missing[next].id().requirements() {
                add(&mut missing, requirement);
            }
            next += 1;
        }
        missing
    }
}

/// `Default`, with an error message for a required component that was given no value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is required, but has no default value",
    label = "needs `Default`, or a value",
    note = "derive `Default` for `{Self}`, or give a value, as in `requires({Self} = ..)`"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}
