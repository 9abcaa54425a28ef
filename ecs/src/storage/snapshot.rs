//! A copy of a whole store.
#![allow(unsafe_code)]

use super::pool::PoolImage;
use super::{RawPool, Store};
use crate::component::ComponentId;
use crate::entity::EntityImage;
use crate::progress::KeptMemo;
use crate::util::bits::{BLOCK, Ones, grow};
use crate::util::panics::Panics;

/// Only [`Store::capture`] fills one, so its pools have values only for its living entities.
#[derive(Default)]
pub(crate) struct StoreImage {
    entities: EntityImage,
    /// By [`ComponentId::index`].
    pools: Vec<Option<PoolImage>>,
    memos: Vec<KeptMemo>,
}

impl StoreImage {
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// The types of which there are values.
    pub fn components(&self) -> impl Iterator<Item = ComponentId> {
        self.pools
            .iter()
            .flatten()
            .filter(|pool| !pool.is_empty())
            .map(PoolImage::id)
    }
}

impl Store {
    /// The types of which there are values.
    pub fn components_in_use(&self) -> impl Iterator<Item = ComponentId> {
        self.pools()
            .filter(|pool| pool.table().occupied().next().is_some())
            .map(RawPool::id)
    }

    /// Every type in use must be transient or cloneable. After a panic, the image is not to be used.
    pub fn capture(&mut self, image: &mut StoreImage, panics: &mut Panics) {
        self.deliver_all_marks();
        self.entities.capture(&mut image.entities);
        self.memos.capture(&mut image.memos, |_| true);
        grow(&mut image.pools, self.pools.len(), || None);
        for (index, copy) in image.pools.iter_mut().enumerate() {
            match (self.pools.get_mut(index), copy) {
                (Some(Some(pool)), copy) if !pool.id().is_transient() => {
                    pool.capture(
                        copy.get_or_insert_with(|| PoolImage::new(pool.id())),
                        panics,
                    );
                }
                (_, Some(copy)) => copy.clear(panics),
                _ => {}
            }
        }
    }

    /// The image's components must be registered.
    pub fn restore(&mut self, image: &StoreImage, panics: &mut Panics) {
        for index in 0..self.pools.len() {
            let Some(id) = self.pools[index].as_ref().map(|pool| pool.id()) else {
                continue;
            };
            if id.is_transient() {
                self.discard_all_but_survivors(id, &image.entities, panics);
            }
        }
        self.entities.restore(&image.entities);
        for index in 0..self.pools.len() {
            let Some(id) = self.pools[index]
                .as_ref()
                .map(|pool| pool.id())
                .filter(|id| !id.is_transient())
            else {
                continue;
            };
            let empty = PoolImage::new(id);
            let copy = image
                .pools
                .get(index)
                .and_then(Option::as_ref)
                .unwrap_or(&empty);
            // SAFETY: a lent pool covers the world, whose entities are the image's now.
            unsafe { self.lend(id).restore(copy, panics) };
        }
        self.mark_all_maybe_bare();
        self.restore_memos(&image.memos);
    }

    /// Drops the values of the entities that `image` doesn't have.
    fn discard_all_but_survivors(
        &mut self,
        id: ComponentId,
        image: &EntityImage,
        panics: &mut Panics,
    ) {
        for block in 0..self.table(id).blocks() {
            let doomed = Ones(self.table(id).bits(block))
                .filter(|slot| !image.is_alive(self.entities.handle(block * BLOCK + slot)));
            let doomed = doomed.fold(0, |slots, slot| slots | 1 << slot);
            if doomed != 0 {
                self.discard(id, block, doomed, panics);
            }
        }
    }

    /// Drops every value, and takes on other entities, which have no components yet.
    #[cfg(feature = "serde")]
    pub fn start_over(&mut self, entities: &EntityImage, panics: &mut Panics) {
        for id in self.components_in_use().collect::<Vec<_>>() {
            self.discard_all_but_survivors(id, &EntityImage::default(), panics);
        }
        self.entities.restore(entities);
        self.mark_all_maybe_bare();
    }
}
