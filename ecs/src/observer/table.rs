//! The observers of one world.

use std::any::Any;
use std::sync::Arc;

use super::bubbling::Bubbling;
use super::entry::ObserverEntry;
use super::tie::PipelineStatus;
use crate::component::ComponentId;
use crate::util::bits::grow;
use crate::util::panics::unlocked;
use crate::world::{ListenerId, ObserverStore, World};

#[derive(Default)]
pub(super) struct ObserverTable {
    /// Indexed by the [`ComponentId::index`] of the subject.
    pub lists: Vec<ObserverList>,
    /// The pipelines that have been built on the world, oldest first.
    pub pipelines: Vec<Arc<PipelineStatus>>,
}

/// The observers that are about one type, in the order of adding.
#[derive(Default)]
pub(super) struct ObserverList {
    pub entries: Vec<ObserverEntry>,
    /// The way that an event of the type takes.
    pub bubbling: Option<Bubbling>,
}

impl ObserverTable {
    pub fn add(&mut self, subject: ComponentId, bubbling: Option<Bubbling>, new: ObserverEntry) {
        grow(&mut self.lists, subject.index() + 1, ObserverList::default);
        let list = &mut self.lists[subject.index()];
        list.bubbling = list.bubbling.or(bubbling);
        if let Some(owner) = &new.owner
            && new.function.is_some()
        {
            for old in &mut list.entries {
                let old_owner = old.owner.as_ref();
                let is_of_another = old_owner.is_some_and(|old| !Arc::ptr_eq(old, owner));
                if is_of_another && old.function == new.function {
                    old.successors.retain(|later| !later.is_dropped());
                    old.successors.push(owner.clone());
                }
            }
        }
        list.entries.push(new);
    }

    pub fn find(&mut self, subject: ComponentId, id: ListenerId) -> Option<&mut ObserverEntry> {
        let list = self.lists.get_mut(subject.index())?;
        list.entries.iter_mut().find(|entry| entry.id == id)
    }

    /// The caller drops the result when the table is right again, as that runs user code.
    fn extract(&mut self, is_unwanted: impl Fn(&ObserverEntry) -> bool) -> Vec<ObserverEntry> {
        let mut removed = Vec::new();
        for list in &mut self.lists {
            removed.extend(list.entries.extract_if(.., |entry| is_unwanted(entry)));
        }
        removed
    }
}

impl ObserverStore for ObserverTable {
    fn remove(&mut self, id: ListenerId) -> bool {
        !self.extract(|entry| entry.id == id).is_empty()
    }

    fn remove_expired(&mut self) {
        let before = self.pipelines.len();
        self.pipelines.retain(|pipeline| !pipeline.is_dropped());
        if self.pipelines.len() < before {
            self.extract(ObserverEntry::is_expired);
        }
    }
}

impl World {
    #[inline]
    pub(super) fn observer_table(&mut self) -> Option<&mut ObserverTable> {
        let store: &mut dyn Any = unlocked(&mut self.observers.store).as_deref_mut()?;
        store.downcast_mut()
    }

    pub(super) fn observer_table_or_new(&mut self) -> &mut ObserverTable {
        let store = unlocked(&mut self.observers.store);
        store.get_or_insert_with(|| Box::new(ObserverTable::default()));
        self.observer_table().expect("there is no other store")
    }

    /// Takes the table out of the world, so that an observer can borrow both. No command may run until it is back.
    #[inline]
    pub(super) fn take_observer_table(&mut self) -> Option<Box<ObserverTable>> {
        let store: Box<dyn Any> = unlocked(&mut self.observers.store).take()?;
        Some(store.downcast().expect("there is no other store"))
    }

    #[inline]
    pub(super) fn return_observer_table(&mut self, table: Box<ObserverTable>) {
        *unlocked(&mut self.observers.store) = Some(table);
    }
}
