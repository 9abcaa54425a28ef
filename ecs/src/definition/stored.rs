//! The memory of a value, without its meaning.

use std::ops::Range;

use crate::component::{AnyValue, Carrier};

/// A value that is too large for an array or has texts or lists, or else one of those texts or lists.
///
/// The fields of a fixed size are in `bytes`, and each text or list is one of `children`. A list has its elements one
/// after another in both. A text has its UTF-8 in `bytes`.
#[derive(Default)]
pub(super) struct HeapValue {
    pub bytes: Vec<u8>,
    pub children: Vec<HeapValue>,
}

impl Clone for HeapValue {
    fn clone(&self) -> Self {
        Self {
            bytes: self.bytes.clone(),
            children: self.children.clone(),
        }
    }

    /// This keeps the buffers, so that a rollback need not allocate.
    fn clone_from(&mut self, source: &Self) {
        self.bytes.clone_from(&source.bytes);
        self.children.clone_from(&source.children);
    }
}

/// A position or a length, in bytes and in children.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub bytes: usize,
    pub children: usize,
}

impl Extent {
    pub fn plus(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            children: self.children + other.children,
        }
    }

    pub fn times(self, count: usize) -> Self {
        Self {
            bytes: self.bytes * count,
            children: self.children * count,
        }
    }

    fn ranges(self, len: Self) -> (Range<usize>, Range<usize>) {
        let end = self.plus(len);
        (self.bytes..end.bytes, self.children..end.children)
    }
}

/// The memory of a value, or of one of its fields. It may go on beyond that.
#[derive(Clone, Copy)]
pub(super) struct Data<'a> {
    pub bytes: &'a [u8],
    pub children: &'a [HeapValue],
}

/// As [`Data`], to change.
pub(super) struct DataMut<'a> {
    pub bytes: &'a mut [u8],
    pub children: &'a mut [HeapValue],
}

impl Data<'_> {
    #[inline]
    pub fn skip(self, start: Extent) -> Self {
        Self {
            bytes: &self.bytes[start.bytes..],
            children: &self.children[start.children..],
        }
    }
}

impl DataMut<'_> {
    #[inline]
    pub fn skip(self, start: Extent) -> Self {
        Self {
            bytes: &mut self.bytes[start.bytes..],
            children: &mut self.children[start.children..],
        }
    }

    pub fn reborrow(&mut self) -> DataMut<'_> {
        DataMut {
            bytes: self.bytes,
            children: self.children,
        }
    }

    pub fn shared(&self) -> Data<'_> {
        Data {
            bytes: self.bytes,
            children: self.children,
        }
    }

    /// Overwrites the start with the content of `source`.
    pub fn assign(&mut self, source: &HeapValue) {
        let (bytes, children) = Extent::default().ranges(source.len());
        self.bytes[bytes].copy_from_slice(&source.bytes);
        self.children[children].clone_from_slice(&source.children);
    }
}

impl HeapValue {
    pub fn zeroed(len: Extent) -> Self {
        Self {
            bytes: vec![0; len.bytes],
            children: vec![Self::default(); len.children],
        }
    }

    pub fn len(&self) -> Extent {
        Extent {
            bytes: self.bytes.len(),
            children: self.children.len(),
        }
    }

    /// The bytes that it holds on the heap, the same on every machine.
    pub fn weight(&self) -> usize {
        const PER_CHILD: usize = 48;
        let of_children = self.children.iter().map(|child| PER_CHILD + child.weight());
        self.bytes.len() + of_children.sum::<usize>()
    }

    pub fn data(&self) -> Data<'_> {
        Data {
            bytes: &self.bytes,
            children: &self.children,
        }
    }

    pub fn data_mut(&mut self) -> DataMut<'_> {
        DataMut {
            bytes: &mut self.bytes,
            children: &mut self.children,
        }
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.bytes).expect("a text has been written here")
    }

    /// How many elements of this length a list has. No element is empty.
    pub fn count(&self, element: Extent) -> usize {
        let by_bytes = self.bytes.len().checked_div(element.bytes);
        by_bytes.unwrap_or_else(|| self.children.len() / element.children)
    }

    /// Appends a copy of `element`, and returns its memory.
    pub fn push(&mut self, element: &Self) -> DataMut<'_> {
        let start = self.len();
        self.bytes.extend_from_slice(&element.bytes);
        self.children.extend_from_slice(&element.children);
        self.data_mut().skip(start)
    }

    /// Takes back the last [`push`](Self::push) of this element.
    pub fn pop(&mut self, element: &Self) {
        self.bytes.truncate(self.bytes.len() - element.bytes.len());
        let kept = self.children.len() - element.children.len();
        self.children.truncate(kept);
    }
}

/// The Rust type in which a pool keeps the values of one definition, with the ways in and out of it.
#[derive(Clone, Copy)]
pub(super) struct Container {
    pub carrier: Carrier,
    pub pack: fn(HeapValue) -> Box<AnyValue>,
    pub data: fn(&AnyValue) -> Data<'_>,
    pub data_mut: fn(&mut AnyValue) -> DataMut<'_>,
}

const OWN_VALUES: &str = "a definition is given values of its own version";

impl Container {
    /// An array if one will do, so that the values lie side by side in their pages and are copied as bytes.
    pub fn for_len(len: Extent) -> Self {
        // No size is more than a quarter above the one before, apart from the smallest.
        macro_rules! smallest_array {
            ($($size:literal)*) => {
                match len.bytes {
                    _ if len.children > 0 => Self::on_heap(),
                    $(bytes if bytes <= $size => Self::array::<$size>(),)*
                    _ => Self::on_heap(),
                }
            };
        }
        smallest_array!(0 1 2 3 4 6 8 10 12 16 20 24 28 32 40 48 56 64 80 96 112 128 160 192 224 256)
    }

    fn array<const N: usize>() -> Self {
        Self {
            carrier: Carrier::of_bytes::<N>(),
            pack: |value| {
                let mut array = [0_u8; N];
                array[..value.bytes.len()].copy_from_slice(&value.bytes);
                Box::new(array)
            },
            data: |value| Data {
                bytes: value.downcast_ref::<[u8; N]>().expect(OWN_VALUES),
                children: &[],
            },
            data_mut: |value| DataMut {
                bytes: value.downcast_mut::<[u8; N]>().expect(OWN_VALUES),
                children: &mut [],
            },
        }
    }

    fn on_heap() -> Self {
        Self {
            carrier: Carrier::of_frozen::<HeapValue>(),
            pack: |value| Box::new(value),
            data: |value| value.downcast_ref::<HeapValue>().expect(OWN_VALUES).data(),
            data_mut: |value| {
                let value = value.downcast_mut::<HeapValue>();
                value.expect(OWN_VALUES).data_mut()
            },
        }
    }
}
