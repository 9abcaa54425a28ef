//! Measuring the memory that a value holds, and giving the spare part back.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::sync::Mutex;

use once_cell::sync::OnceCell;

use super::panics::{lock, unlocked};

/// A value that owns memory on the heap. Most types implement this with [`buffers!`].
pub(crate) trait Buffers {
    /// The bytes held on the heap, spare capacity included.
    fn bytes(&self) -> usize;

    /// Frees spare capacity. Nothing visible changes.
    fn shrink_to_fit(&mut self) {}
}

/// Implements [`Buffers`] for a struct, from the fields that own memory.
///
/// A vector counts only its own buffer. List it again after `each` if its items own memory too:
/// `buffers!(Table { names, rows } each { rows })`. Generic parameters come first, in brackets.
macro_rules! buffers {
    ($([$($generics:tt)*])? $Type:path { $($field:tt),* $(,)? } $(each { $($list:tt),* })?) => {
        impl $(<$($generics)*>)? $crate::util::buffers::Buffers for $Type {
            fn bytes(&self) -> usize {
                0 $(+ $crate::util::buffers::Buffers::bytes(&self.$field))*
                    $($(+ $crate::util::buffers::bytes_of_each(&self.$list))*)?
            }

            fn shrink_to_fit(&mut self) {
                $($crate::util::buffers::Buffers::shrink_to_fit(&mut self.$field);)*
                $($($crate::util::buffers::shrink_each(&mut self.$list);)*)?
            }
        }
    };
}

pub(crate) fn bytes_of_each<T: Buffers>(items: &[T]) -> usize {
    items.iter().map(T::bytes).sum()
}

pub(crate) fn shrink_each<T: Buffers>(items: &mut [T]) {
    items.iter_mut().for_each(T::shrink_to_fit);
}

impl<T> Buffers for Vec<T> {
    fn bytes(&self) -> usize {
        self.capacity() * size_of::<T>()
    }

    fn shrink_to_fit(&mut self) {
        Vec::shrink_to_fit(self);
    }
}

impl<T> Buffers for VecDeque<T> {
    fn bytes(&self) -> usize {
        self.capacity() * size_of::<T>()
    }

    fn shrink_to_fit(&mut self) {
        VecDeque::shrink_to_fit(self);
    }
}

impl<K: Eq + Hash, V, S: BuildHasher> Buffers for HashMap<K, V, S> {
    /// An estimate. The table is at most seven eighths full, and has a control byte for each entry.
    fn bytes(&self) -> usize {
        let entries = self.capacity() * 8 / 7;
        entries * (size_of::<(K, V)>() + 1)
    }

    fn shrink_to_fit(&mut self) {
        HashMap::shrink_to_fit(self);
    }
}

impl<T: Buffers + ?Sized> Buffers for Box<T> {
    fn bytes(&self) -> usize {
        size_of_val(&**self) + T::bytes(self)
    }

    fn shrink_to_fit(&mut self) {
        T::shrink_to_fit(self);
    }
}

impl<T: Buffers> Buffers for Option<T> {
    fn bytes(&self) -> usize {
        self.as_ref().map_or(0, T::bytes)
    }

    fn shrink_to_fit(&mut self) {
        if let Some(value) = self {
            value.shrink_to_fit();
        }
    }
}

impl<T: Buffers> Buffers for OnceCell<T> {
    fn bytes(&self) -> usize {
        self.get().map_or(0, T::bytes)
    }

    fn shrink_to_fit(&mut self) {
        if let Some(value) = self.get_mut() {
            value.shrink_to_fit();
        }
    }
}

impl<T: Buffers> Buffers for Mutex<T> {
    fn bytes(&self) -> usize {
        lock(self).bytes()
    }

    fn shrink_to_fit(&mut self) {
        unlocked(self).shrink_to_fit();
    }
}
