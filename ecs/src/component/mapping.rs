//! Changing the handles inside a value.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use smallvec::SmallVec;

use crate::entity::Entity;
use crate::selection::{Group, Span};

/// A type inside a component, whose handles follow a copy of a tree or a move to another world. Derive it.
///
/// A component or a relation does not need this itself. Its derive finds the handles in its fields, also in
/// `Option`s, tuples and the standard collections, and in any type that has this trait.
///
/// ```
/// use ecs::MapEntities;
/// use ecs::prelude::*;
///
/// #[derive(Clone, MapEntities)]
/// struct Order {
///     guard: Entity,
/// }
///
/// #[derive(Component, Clone)]
/// struct Orders(Vec<Order>);
///
/// let mut world = World::new();
/// let den = world.spawn(());
/// world.insert(den, Orders(vec![Order { guard: den }]))?;
/// let twin = world.clone_tree(den)?;
/// assert_eq!(world.get::<Orders>(twin).unwrap().0[0].guard, twin);
/// # Ok::<(), ecs::Error>(())
/// ```
pub trait MapEntities {
    /// Replaces each handle with the one that `new` gives for it.
    ///
    /// It must do nothing else, as it is also called to find the handles, and for copies that then fail.
    fn map_entities(&mut self, new: &mut dyn FnMut(Entity) -> Entity);
}

impl MapEntities for Entity {
    fn map_entities(&mut self, new: &mut dyn FnMut(Entity) -> Entity) {
        *self = new(*self);
    }
}

impl MapEntities for Span {
    fn map_entities(&mut self, new: &mut dyn FnMut(Entity) -> Entity) {
        *self = Self::without_repeats(self.iter().copied().map(new).collect());
    }
}

impl MapEntities for Group {
    fn map_entities(&mut self, new: &mut dyn FnMut(Entity) -> Entity) {
        *self = self.iter().map(new).collect();
    }
}

/// These have the trait so that a type such as `HashMap<Entity, u32>` has it too.
macro_rules! without_handles {
    ($($Type:ty)*) => {$(
        impl MapEntities for $Type {
            fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {}
        }
    )*};
}
without_handles!(bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize String &'static str);

macro_rules! tuples {
    ($(($($T:ident $at:tt),*))*) => {$(
        impl<$($T: MapEntities),*> MapEntities for ($($T,)*) {
            fn map_entities(&mut self, new: &mut dyn FnMut(Entity) -> Entity) {
                $(self.$at.map_entities(new);)*
            }
        }
    )*};
}
tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// A collection whose items can be changed. The items of a map are its pairs.
pub trait ItemHolder<Item> {
    /// Calls `change` with each item.
    fn change_items(&mut self, change: &mut dyn FnMut(&mut Item));
}

/// Implements both traits for collections. `$method` is the function that changes the items.
macro_rules! collections {
    ($($method:ident: $([$($generics:tt)*] $Type:ty => $Item:ty),*;)*) => {$($(
        impl<$($generics)*> ItemHolder<$Item> for $Type {
            fn change_items(&mut self, change: &mut dyn FnMut(&mut $Item)) {
                $method(self, change);
            }
        }

        impl<$($generics)*> MapEntities for $Type where $Item: MapEntities {
            fn map_entities(&mut self, new: &mut dyn FnMut(Entity) -> Entity) {
                self.change_items(&mut |item: &mut $Item| item.map_entities(new));
            }
        }
    )*)*};
}
collections! {
    in_place:
        [T] Option<T> => T,
        [T] Vec<T> => T,
        [T] VecDeque<T> => T,
        [T] LinkedList<T> => T,
        [T] Box<[T]> => T,
        [T, const N: usize] [T; N] => T,
        [T, A: smallvec::Array<Item = T>] SmallVec<A> => T;
    boxed:
        [T] Box<T> => T;
    rebuilt:
        [T: Ord] BTreeSet<T> => T,
        [T: Ord] BinaryHeap<T> => T,
        [K: Ord, V] BTreeMap<K, V> => (K, V),
        [T: Eq + Hash, S: BuildHasher + Default] HashSet<T, S> => T,
        [K: Eq + Hash, V, S: BuildHasher + Default] HashMap<K, V, S> => (K, V);
}

fn in_place<'a, T: 'a>(items: impl IntoIterator<Item = &'a mut T>, change: &mut dyn FnMut(&mut T)) {
    items.into_iter().for_each(change);
}

fn boxed<T>(item: &mut Box<T>, change: &mut dyn FnMut(&mut T)) {
    change(item);
}

/// For a collection in which an item's place depends on its value.
fn rebuilt<T, C>(items: &mut C, change: &mut dyn FnMut(&mut T))
where
    C: Default + IntoIterator<Item = T> + FromIterator<T>,
{
    let changed = |mut item| {
        change(&mut item);
        item
    };
    *items = std::mem::take(items).into_iter().map(changed).collect();
}

/// Lets a derive ask whether a field's type has [`MapEntities`], without a bound.
///
/// A path finds an inherent item if its bounds hold, and else falls back on [`Unreached`].
pub struct FieldProbe<T: ?Sized>(PhantomData<T>);

impl<T: MapEntities + ?Sized> FieldProbe<T> {
    /// The type has the trait.
    pub const IS_REACHED: bool = true;

    /// Maps the field's handles.
    pub fn map_field(field: &mut T, new: &mut dyn FnMut(Entity) -> Entity) {
        field.map_entities(new);
    }
}

/// As [`FieldProbe`], for a collection of tuples, which may hold handles beside types that lack the trait.
pub struct ItemProbe<C, Item>(PhantomData<(C, Item)>);

impl<C: ItemHolder<Item>, Item> ItemProbe<C, Item> {
    /// The type is such a collection.
    pub const IS_REACHED: bool = true;

    /// Calls `change` with each item.
    pub fn map_items(items: &mut C, change: &mut dyn FnMut(&mut Item)) {
        items.change_items(change);
    }
}

/// The answers for a type that the derive cannot look into.
pub trait Unreached<T: ?Sized, Item> {
    /// The type lacks the trait.
    const IS_REACHED: bool = false;

    /// Does nothing.
    fn map_field(_: &mut T, _: &mut dyn FnMut(Entity) -> Entity) {}

    /// Does nothing.
    fn map_items(_: &mut T, _: &mut dyn FnMut(&mut Item)) {}
}

impl<T: ?Sized> Unreached<T, ()> for FieldProbe<T> {}

impl<C, Item> Unreached<C, Item> for ItemProbe<C, Item> {}
