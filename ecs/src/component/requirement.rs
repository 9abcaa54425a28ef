//! Components that come with another, and working out which of them an entity lacks.

use smallvec::SmallVec;

use super::{Component, ComponentId, Descriptor, Value};

/// A component that another requires, with the way to make one.
pub(crate) struct Requirement {
    /// A function, because types may require each other, and an id cannot be made while another is.
    id: fn() -> ComponentId,
    make: Box<dyn Fn() -> Box<Value> + Send + Sync>,
}

pub(crate) type Requirements = SmallVec<[&'static Requirement; 4]>;

impl Requirement {
    pub fn id(&self) -> ComponentId {
        (self.id)()
    }

    /// Runs the user's constructor.
    pub fn make(&self) -> Box<Value> {
        (self.make)()
    }

    /// Those of `direct` that an entity lacks, and then what those require in turn. Of several for
    /// one type, the first that is met counts.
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
        direct.for_each(|requirement| add(&mut missing, requirement));
        let mut next = 0;
        while let Some(id) = missing.get(next).map(|requirement| requirement.id()) {
            id.requirements()
                .iter()
                .for_each(|requirement| add(&mut missing, requirement));
            next += 1;
        }
        missing
    }
}

/// A required component that needs no expression.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is required, but has no default value",
    label = "needs `Default`, or a value",
    note = "derive `Default` for `{Self}`, or give a value, as in `requires({Self} = ..)`"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}

impl<T: Component> Descriptor<T> {
    /// Has an entity that gains a `T` get an `R` too, unless it has one.
    pub fn requires<R: Component>(&mut self, make: fn() -> R) {
        self.vtable.requirements.push(Requirement {
            id: ComponentId::of::<R>,
            make: Box::new(move || Box::new(make())),
        });
    }

    /// As [`requires`](Self::requires), with the default value.
    pub fn requires_default<R: Component + HasDefault>(&mut self) {
        self.requires(R::default);
    }
}
