//! A serialiser that hashes, alike on every machine.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The bytes are hashed in pieces of about this size, each seeded with the hash so far.
const PIECE: usize = 1 << 12;

#[derive(Default)]
pub(crate) struct Hasher {
    so_far: u64,
    piece: Vec<u8>,
}

/// The error of a user's `Serialize`.
#[derive(Debug)]
pub(crate) struct Unhashable(String);

impl fmt::Display for Unhashable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unhashable {}

impl ser::Error for Unhashable {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }
}

type Done = Result<(), Unhashable>;

impl Hasher {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) -> Done {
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
        #[inline(always)]
        fn $method(self, number: $Type) -> Done {
            self.write(&number.to_le_bytes())
        }
    )*};
}

type Name = &'static str;

impl<'h> Serializer for &'h mut Hasher {
    type Ok = ();
    type Error = Unhashable;
    type SerializeSeq = Sequence<'h>;
    type SerializeMap = Map<'h>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    integers! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128
    }

    #[inline(always)]
    fn serialize_f32(self, number: f32) -> Done {
        let bits = (!number.is_nan()).then_some(number.to_bits());
        self.serialize_u32(bits.unwrap_or(u32::MAX))
    }

    #[inline(always)]
    fn serialize_f64(self, number: f64) -> Done {
        let bits = (!number.is_nan()).then_some(number.to_bits());
        self.serialize_u64(bits.unwrap_or(u64::MAX))
    }

    fn serialize_bool(self, truth: bool) -> Done {
        self.serialize_u8(truth.into())
    }

    fn serialize_char(self, character: char) -> Done {
        self.serialize_u32(character.into())
    }

    fn serialize_str(self, text: &str) -> Done {
        self.serialize_bytes(text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.serialize_u64(bytes.len() as u64)?;
        self.write(bytes)
    }

    fn serialize_none(self) -> Done {
        self.serialize_bool(false)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        (true, value).serialize(self)
    }

    fn serialize_unit(self) -> Done {
        Ok(())
    }

    fn serialize_unit_struct(self, _: Name) -> Done {
        Ok(())
    }

    fn serialize_unit_variant(self, _: Name, variant: u32, _: Name) -> Done {
        self.serialize_u32(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        variant: u32,
        _: Name,
        value: &T,
    ) -> Done {
        (variant, value).serialize(self)
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<Self, Unhashable> {
        Ok(self)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Self, Unhashable> {
        Ok(self)
    }

    #[inline(always)]
    fn serialize_struct(self, _: Name, _: usize) -> Result<Self, Unhashable> {
        Ok(self)
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        variant: u32,
        _: Name,
        _: usize,
    ) -> Result<Self, Unhashable> {
        self.serialize_u32(variant).map(|()| self)
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        variant: u32,
        _: Name,
        _: usize,
    ) -> Result<Self, Unhashable> {
        self.serialize_u32(variant).map(|()| self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Sequence<'h>, Unhashable> {
        Ok(Sequence(self))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Map<'h>, Unhashable> {
        Ok(Map {
            outer: self,
            entry: Hasher::default(),
            sum: 0,
        })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! fields {
    ($($Trait:ident::$method:ident($($Name:ty)?)),*) => {$(
        impl ser::$Trait for &mut Hasher {
            type Ok = ();
            type Error = Unhashable;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $Name,)? value: &T) -> Done {
                value.serialize(&mut **self)
            }

            $(
                fn skip_field(&mut self, name: $Name) -> Done {
                    self.serialize_str(name)
                }
            )?

            #[inline(always)]
            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(Name),
    SerializeStructVariant::serialize_field(Name)
}

/// A byte before each element says that there is one, as the length may not be known.
pub(crate) struct Sequence<'h>(&'h mut Hasher);

impl ser::SerializeSeq for Sequence<'_> {
    type Ok = ();
    type Error = Unhashable;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.0.serialize_some(value)
    }

    fn end(self) -> Done {
        self.0.serialize_none()
    }
}

/// Sums the hashes of its entries, so that a `HashMap`'s order doesn't matter.
pub(crate) struct Map<'h> {
    outer: &'h mut Hasher,
    entry: Hasher,
    sum: u64,
}

impl ser::SerializeMap for Map<'_> {
    type Ok = ();
    type Error = Unhashable;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        key.serialize(&mut self.entry)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value.serialize(&mut self.entry)?;
        self.sum = self.sum.wrapping_add(self.entry.restart());
        Ok(())
    }

    fn end(self) -> Done {
        self.outer.serialize_u64(self.sum)
    }
}
