//! A serialiser that hashes, alike on every machine.

use std::any::type_name;

use serde::ser::{self, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::fault::{WriteError, WriteResult};

/// The bytes are hashed in pieces of about this size, each seeded with the hash so far.
const PIECE: usize = 1 << 12;

#[derive(Default)]
pub(crate) struct StableHasher {
    so_far: u64,
    piece: Vec<u8>,
    /// The order of every sequence is left out, and not only that of a hash table.
    ignores_order: bool,
}

impl StableHasher {
    pub fn ignoring_order() -> Self {
        Self {
            ignores_order: true,
            ..Self::default()
        }
    }

    fn unordered(&mut self) -> UnorderedHasher<'_> {
        let entry = Self {
            ignores_order: self.ignores_order,
            ..Self::default()
        };
        UnorderedHasher {
            outer: self,
            entry,
            sum: 0,
        }
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) -> WriteResult {
        if self.piece.len() >= PIECE {
            self.fold();
        }
        self.piece.extend_from_slice(bytes);
        Ok(())
    }

    #[inline(never)]
    fn fold(&mut self) {
        self.so_far = self.finish();
        self.piece.clear();
    }

    pub fn finish(&self) -> u64 {
        xxh3_64_with_seed(&self.piece, self.so_far)
    }

    /// Gives the hash, and begins another in the same buffer.
    pub fn restart(&mut self) -> u64 {
        self.fold();
        std::mem::take(&mut self.so_far)
    }
}

macro_rules! integers {
    ($($method:ident: $Type:ty),*) => {$(
        #[inline]
        fn $method(self, number: $Type) -> WriteResult {
            self.write(&number.to_le_bytes())
        }
    )*};
}

impl<'h> Serializer for &'h mut StableHasher {
    type Ok = ();
    type Error = WriteError;
    type SerializeSeq = SequenceHasher<'h>;
    type SerializeMap = UnorderedHasher<'h>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    integers! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128
    }

    #[inline]
    fn serialize_f32(self, number: f32) -> WriteResult {
        // Processors differ in the bits of the NaNs that they make.
        let bits = if number.is_nan() {
            u32::MAX
        } else {
            number.to_bits()
        };
        self.serialize_u32(bits)
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> WriteResult {
        let bits = if number.is_nan() {
            u64::MAX
        } else {
            number.to_bits()
        };
        self.serialize_u64(bits)
    }

    fn serialize_bool(self, truth: bool) -> WriteResult {
        self.serialize_u8(truth.into())
    }

    fn serialize_char(self, character: char) -> WriteResult {
        self.serialize_u32(character.into())
    }

    fn serialize_str(self, text: &str) -> WriteResult {
        self.serialize_bytes(text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> WriteResult {
        self.serialize_u64(bytes.len() as u64)?;
        self.write(bytes)
    }

    fn serialize_none(self) -> WriteResult {
        self.serialize_bool(false)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> WriteResult {
        (true, value).serialize(self)
    }

    fn serialize_unit(self) -> WriteResult {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> WriteResult {
        Ok(())
    }

    fn serialize_unit_variant(self, _: &'static str, variant: u32, _: &'static str) -> WriteResult {
        self.serialize_u32(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> WriteResult {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        variant: u32,
        _: &'static str,
        value: &T,
    ) -> WriteResult {
        (variant, value).serialize(self)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> WriteResult<Self> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> WriteResult<Self> {
        Ok(self)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> WriteResult<Self> {
        Ok(self)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        variant: u32,
        _: &'static str,
        _: usize,
    ) -> WriteResult<Self> {
        self.serialize_u32(variant)?;
        Ok(self)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        variant: u32,
        _: &'static str,
        _: usize,
    ) -> WriteResult<Self> {
        self.serialize_u32(variant)?;
        Ok(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> WriteResult<SequenceHasher<'h>> {
        if self.ignores_order {
            return Ok(SequenceHasher::Unordered(self.unordered()));
        }
        Ok(SequenceHasher::Ordered(self))
    }

    // serde gives a set as a plain sequence. But it comes through here, so its type can be seen.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> WriteResult {
        let mut sequence = if is_hash_table(type_name::<I>()) {
            SequenceHasher::Unordered(self.unordered())
        } else {
            self.serialize_seq(None)?
        };
        for element in elements {
            ser::SerializeSeq::serialize_element(&mut sequence, &element)?;
        }
        ser::SerializeSeq::end(sequence)
    }

    fn serialize_map(self, _: Option<usize>) -> WriteResult<UnorderedHasher<'h>> {
        Ok(self.unordered())
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! fields {
    ($($Trait:ident::$method:ident($($NameType:ty)?)),*) => {$(
        impl ser::$Trait for &mut StableHasher {
            type Ok = ();
            type Error = WriteError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $NameType,)? value: &T) -> WriteResult {
                value.serialize(&mut **self)
            }

            $(
                fn skip_field(&mut self, name: $NameType) -> WriteResult {
                    self.serialize_str(name)
                }
            )?

            #[inline]
            fn end(self) -> WriteResult {
                Ok(())
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(&'static str),
    SerializeStructVariant::serialize_field(&'static str)
}

/// Whether a type is a hash table or an iterator over one, whose order differs from run to run.
fn is_hash_table(type_name: &str) -> bool {
    let mut levels = type_name.trim_start_matches('&').split('<');
    // An adapter such as `Map` has the order of the iterator that is its first argument.
    let source = levels.find(|path| !path.starts_with("core::iter::adapters::"));
    source.is_some_and(|path| {
        path.starts_with("std::collections::hash::")
            || path.starts_with("hashbrown::")
            || path.ends_with("HashSet")
    })
}

pub(crate) enum SequenceHasher<'h> {
    /// A byte before each element says that there is one, as the length may not be known.
    Ordered(&'h mut StableHasher),
    Unordered(UnorderedHasher<'h>),
}

impl ser::SerializeSeq for SequenceHasher<'_> {
    type Ok = ();
    type Error = WriteError;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
        match self {
            Self::Ordered(hasher) => hasher.serialize_some(value),
            Self::Unordered(hasher) => hasher.end_entry_with(value),
        }
    }

    fn end(self) -> WriteResult {
        match self {
            Self::Ordered(hasher) => hasher.serialize_none(),
            Self::Unordered(hasher) => ser::SerializeMap::end(hasher),
        }
    }
}

/// Sums the hashes of a collection's entries, so that their order doesn't matter.
pub(crate) struct UnorderedHasher<'h> {
    outer: &'h mut StableHasher,
    entry: StableHasher,
    sum: u64,
}

impl UnorderedHasher<'_> {
    fn end_entry_with<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
        value.serialize(&mut self.entry)?;
        self.sum = self.sum.wrapping_add(self.entry.restart());
        Ok(())
    }
}

impl ser::SerializeMap for UnorderedHasher<'_> {
    type Ok = ();
    type Error = WriteError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> WriteResult {
        key.serialize(&mut self.entry)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
        self.end_entry_with(value)
    }

    fn end(self) -> WriteResult {
        self.outer.serialize_u64(self.sum)
    }
}
