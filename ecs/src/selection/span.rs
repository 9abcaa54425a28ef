//! A list of entities without duplicates.
#![allow(unsafe_code)]

use std::cmp::Ordering;
use std::fmt;
use std::iter::{Copied, FusedIterator};
use std::ops::{Deref, Range};

use smallvec::SmallVec;

use super::Group;
use super::spare::{self, SPARE_HANDLES};
use crate::entity::Entity;

/// A list of entities without duplicates. It derefs to a slice.
///
/// It borrows nothing, so a loop over it may change the world freely. Its buffer is recycled, so
/// making one each frame allocates nothing.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Depth(i32);
/// let mut world = World::new();
/// let [far, near] = [9, 1].map(|z| world.spawn(Depth(z)));
///
/// let depths: Inc<&Depth> = world.aspect();
/// let mut sprites = depths.entities();
/// sprites.sort_by_key(|e| depths[e].0);
/// assert_eq!((sprites[0], sprites[1]), (near, far));
/// ```
#[derive(Default)]
pub struct Span {
    entities: Vec<Entity>,
    /// Whether the buffer goes to the thread's spare ones when the span is dropped.
    is_recycled: bool,
}

impl Span {
    /// A span in a recycled buffer.
    ///
    /// # Safety
    /// `fill` adds no handle twice, as an aspect gives a mutable row for each.
    #[inline]
    pub(crate) unsafe fn build(fill: impl FnOnce(&mut Vec<Entity>)) -> Self {
        let mut span = Self {
            entities: spare::take(&SPARE_HANDLES),
            is_recycled: true,
        };
        fill(&mut span.entities);
        span
    }

    /// A span whose buffer is freed with it, for lists that are large and made once.
    ///
    /// # Safety
    /// No handle is there twice.
    pub(crate) unsafe fn from_unique(entities: Vec<Entity>) -> Self {
        Self {
            entities,
            is_recycled: false,
        }
    }

    /// As [`from_unique`](Self::from_unique), keeping the first of each handle.
    pub(crate) fn without_repeats(mut entities: Vec<Entity>) -> Self {
        if !entities.is_sorted_by(|a, b| a < b) {
            let mut seen = Group::new();
            entities.retain(|&entity| seen.insert(entity));
        }
        // SAFETY: the handles ascend strictly, or the group has let each through once.
        unsafe { Self::from_unique(entities) }
    }

    /// The members of each group in turn, without those that an earlier one has.
    pub(crate) fn union<'a>(groups: impl Iterator<Item = &'a Group>) -> Self {
        let groups = SmallVec::<[&Group; 4]>::from_iter(groups);
        // Each member is looked up in every earlier group, which pays only while those are few.
        if groups.spilled() {
            return groups.into_iter().flatten().collect();
        }
        let fill = |list: &mut Vec<Entity>| {
            for (at, &group) in groups.iter().enumerate() {
                let earlier = &groups[..at];
                for entity in group {
                    if !earlier.iter().any(|other| other.contains(entity)) {
                        list.push(entity);
                    }
                }
            }
        };
        // SAFETY: a group has no handle twice, and those of earlier groups are left out.
        unsafe { Self::build(fill) }
    }

    /// Sorts by a key. Entities with equal keys keep their order.
    pub fn sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(Entity) -> K) {
        self.entities.sort_by_key(|&entity| key(entity));
    }

    /// Sorts by a comparison. Equal entities keep their order.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Height(f32);
    /// # let mut world = World::new();
    /// let mut trees = world.spawn_batch([Height(2.5), Height(1.5)]);
    /// let heights: Inc<&Height> = world.aspect();
    /// trees.sort_by(|a, b| heights[a].0.total_cmp(&heights[b].0));
    /// assert_eq!(heights[trees[0]].0, 1.5);
    /// ```
    pub fn sort_by(&mut self, mut compare: impl FnMut(Entity, Entity) -> Ordering) {
        self.entities.sort_by(|&a, &b| compare(a, b));
    }

    /// Keeps only the entities for which `keep` is true, in their order.
    pub fn retain(&mut self, mut keep: impl FnMut(Entity) -> bool) {
        self.entities.retain(|&entity| keep(entity));
    }
}

impl Drop for Span {
    // Passing the buffer by value lets a loop over the span keep its position in a register.
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn recycle(handles: Vec<Entity>) {
            spare::keep(&SPARE_HANDLES, handles);
        }
        if self.is_recycled {
            recycle(std::mem::take(&mut self.entities));
        }
    }
}

impl Clone for Span {
    fn clone(&self) -> Self {
        // SAFETY: a span has no handle twice.
        unsafe { Self::build(|list| list.extend_from_slice(self)) }
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.entities == other.entities
    }
}

impl Eq for Span {}

impl Deref for Span {
    type Target = [Entity];

    #[inline]
    fn deref(&self) -> &[Entity] {
        &self.entities
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entities.fmt(f)
    }
}

/// Keeps the first of each handle.
impl FromIterator<Entity> for Span {
    fn from_iter<I: IntoIterator<Item = Entity>>(entities: I) -> Self {
        let mut seen = Group::new();
        let fill = |list: &mut Vec<Entity>| {
            let unique = entities.into_iter().filter(|&entity| seen.insert(entity));
            list.extend(unique);
        };
        // SAFETY: the group lets each handle through once.
        unsafe { Self::build(fill) }
    }
}

impl From<&Group> for Span {
    fn from(group: &Group) -> Self {
        // SAFETY: a group has no handle twice.
        unsafe { Self::build(|list| list.extend(group)) }
    }
}

impl<'a> IntoIterator for &'a Span {
    type Item = Entity;
    type IntoIter = Copied<std::slice::Iter<'a, Entity>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter().copied()
    }
}

impl IntoIterator for Span {
    type Item = Entity;
    type IntoIter = SpanIntoIter;

    #[inline]
    fn into_iter(self) -> SpanIntoIter {
        SpanIntoIter {
            positions: 0..self.len(),
            span: self,
        }
    }
}

/// The entities of a [`Span`], by value.
#[derive(Clone, Debug)]
pub struct SpanIntoIter {
    span: Span,
    positions: Range<usize>,
}

impl Iterator for SpanIntoIter {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let position = self.positions.next()?;
        // SAFETY: the positions began as those of the span, which has not changed.
        Some(unsafe { *self.span.entities.get_unchecked(position) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl DoubleEndedIterator for SpanIntoIter {
    fn next_back(&mut self) -> Option<Entity> {
        let position = self.positions.next_back()?;
        self.span.get(position).copied()
    }
}

impl ExactSizeIterator for SpanIntoIter {}
impl FusedIterator for SpanIntoIter {}
