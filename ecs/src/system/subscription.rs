//! What a parameter has done in the world before and after each call of its function.

use std::any::Any;

use crate::error::Error;
use crate::storage::{Lease, Memo, MemoId, Role, Store};
use crate::world::World;

/// Neither method may spawn, despawn or apply commands, as other systems have been prepared.
pub(crate) trait Subscription: Any + Send {
    /// Called when the pipeline is built, and before each call.
    fn before(&mut self, world: &mut World) -> Result<(), Error>;

    /// Called when the function has run, whether or not it succeeded, ahead of its commands.
    fn after(&mut self, _world: &mut World) {}

    /// Whether there is any reason to call the function.
    fn is_due(&self) -> bool {
        true
    }
}

/// A memo that is claimed from whichever world turns up.
pub(crate) struct Bookmark {
    name: String,
    role: Role,
    lease: Option<Lease>,
}

impl Bookmark {
    pub fn new(name: String, role: Role) -> Self {
        Self {
            name,
            role,
            lease: None,
        }
    }

    /// The memo's id in `store`.
    #[inline]
    pub fn claim(&mut self, store: &mut Store) -> MemoId {
        match &self.lease {
            Some(lease) if store.memos.get(lease.id).is_some() => lease.id,
            _ => {
                self.lease
                    .insert(store.claim_memo(&self.name, self.role))
                    .id
            }
        }
    }

    #[inline]
    pub fn memo<'w>(&mut self, store: &'w mut Store) -> &'w mut Memo {
        let id = self.claim(store);
        store.memos.get_mut(id).expect("it has been claimed")
    }
}
