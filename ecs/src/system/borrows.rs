//! What the game loop lends to a pipeline for one call.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ptr::NonNull;

use smallvec::SmallVec;

use crate::error::{Error, ErrorKind};
use crate::meta::short_name;
use crate::world::World;

/// The type of a lent value, or the type under which a world is lent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ParamLabel {
    type_id: TypeId,
    is_world: bool,
    type_name: &'static str,
}

impl ParamLabel {
    #[inline]
    pub fn value<T: 'static>() -> Self {
        Self {
            type_id: TypeId::of::<T>(),
            is_world: false,
            type_name: type_name::<T>(),
        }
    }

    #[inline]
    pub fn world<L: 'static>() -> Self {
        Self {
            is_world: true,
            ..Self::value::<L>()
        }
    }

    pub fn name(self) -> String {
        short_name(self.type_name)
    }

    /// The error for a parameter that asks for this label in vain.
    #[cold]
    pub fn not_lent(self, mutably: bool) -> Error {
        let name = self.name();
        let what;
        let call;
        if self.is_world {
            what = format!("no world is lent as `{name}`");
            call = format!("lend_world::<{name}>(&mut ..)");
        } else if mutably {
            what = format!("no `{name}` is lent mutably");
            call = "lend(&mut ..)".to_owned();
        } else {
            what = format!("no `{name}` is lent");
            call = "lend_ref(&..)".to_owned();
        }
        let message = format!(
            "{what}; start the call with `pipeline.{call}`, or take an `Option` of the parameter"
        );
        Error::new(ErrorKind::Missing, message)
    }
}

struct ExternalBorrow {
    label: ParamLabel,
    /// Points to the label's type, or to a world.
    pointer: NonNull<()>,
    is_mutable: bool,
}

/// Borrows that last for `'l`, with their types erased.
#[derive(Default)]
pub(crate) struct ExternalBorrows<'l> {
    borrows: SmallVec<[ExternalBorrow; 8]>,
    lifetime: PhantomData<&'l mut ()>,
}

impl<'l> ExternalBorrows<'l> {
    pub fn lend<T: 'static>(&mut self, value: &'l mut T) {
        self.push(ParamLabel::value::<T>(), NonNull::from(value).cast(), true);
    }

    pub fn lend_ref<T: 'static>(&mut self, value: &'l T) {
        self.push(ParamLabel::value::<T>(), NonNull::from(value).cast(), false);
    }

    pub fn lend_world<L: 'static>(&mut self, world: &'l mut World) {
        world.assert_linkage();
        self.push(ParamLabel::world::<L>(), NonNull::from(world).cast(), true);
    }

    fn push(&mut self, label: ParamLabel, pointer: NonNull<()>, is_mutable: bool) {
        self.borrows.push(ExternalBorrow {
            label,
            pointer,
            is_mutable,
        });
    }

    /// Refuses a label that is lent twice.
    #[inline]
    pub fn check_unique(&self) -> Result<(), Error> {
        for (at, ExternalBorrow { label, .. }) in self.borrows.iter().enumerate() {
            let earlier = &self.borrows[..at];
            if earlier.iter().any(|borrow| borrow.label == *label) {
                let message = format!(
                    "`{}` is lent twice in one call; lend it once, or wrap each \
                     in a type of its own",
                    label.name()
                );
                return Err(Error::new(ErrorKind::Duplicate, message));
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn find(&self, label: ParamLabel, mutably: bool) -> Option<NonNull<()>> {
        let borrow = self.borrows.iter().find(|borrow| borrow.label == label)?;
        (borrow.is_mutable || !mutably).then_some(borrow.pointer)
    }

    #[inline]
    pub(super) fn worlds(&self) -> impl Iterator<Item = NonNull<World>> {
        let worlds = self.borrows.iter().filter(|borrow| borrow.label.is_world);
        worlds.map(|borrow| borrow.pointer.cast())
    }
}
