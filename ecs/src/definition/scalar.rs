//! The fields that have a fixed size: their bytes, and their serde form.

use std::mem::ManuallyDrop;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field_type::FieldType;
use crate::entity::Entity;
use crate::value::{FieldResult, FromValue, Value};

/// A Rust type that is kept as bytes, which need no alignment. Each method uses the start of its slice.
trait AsBytes: Sized {
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
}

macro_rules! numbers_as_bytes {
    ($($Type:ty)*) => {$(
        impl AsBytes for $Type {
            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(*bytes.first_chunk().expect("the value has the field"))
            }

            #[inline]
            fn write(self, bytes: &mut [u8]) {
                *bytes.first_chunk_mut().expect("the value has the field") = self.to_ne_bytes();
            }
        }
    )*};
}

numbers_as_bytes!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);

impl AsBytes for bool {
    #[inline]
    fn read(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    #[inline]
    fn write(self, bytes: &mut [u8]) {
        bytes[0] = self.into();
    }
}

impl AsBytes for Entity {
    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self::from_bits(u64::read(bytes)).expect("a handle has been written here")
    }

    #[inline]
    fn write(self, bytes: &mut [u8]) {
        self.to_bits().write(bytes);
    }
}

macro_rules! scalars {
    ($($Variant:ident: $Type:ty),*) => {
        /// The type of such a field.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(super) enum Scalar {
            $($Variant),*
        }

        impl Scalar {
            pub fn of(field_type: &FieldType) -> Option<Self> {
                match field_type {
                    $(FieldType::$Variant => Some(Self::$Variant),)*
                    _ => None,
                }
            }

            pub fn size(self) -> usize {
                match self {
                    $(Self::$Variant => size_of::<$Type>(),)*
                }
            }

            /// Gives the value to `take`. When this is inlined, each arm knows its variant of `Value`, so none is made.
            #[inline(always)]
            pub fn read<R>(self, bytes: &[u8], take: impl FnOnce(&Value) -> R) -> R {
                match self {
                    $(Self::$Variant => take(&ManuallyDrop::new(<$Type>::read(bytes).into())),)*
                }
            }

            /// It asks for the bytes only if the value fits.
            #[inline(always)]
            pub fn write<'b>(
                self,
                value: &Value,
                bytes: impl FnOnce() -> &'b mut [u8],
            ) -> FieldResult {
                match self {
                    $(Self::$Variant => <$Type>::from_value(value)?.write(bytes()),)*
                }
                Ok(())
            }

            #[inline]
            pub fn serialize<S: Serializer>(self, bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$Variant => <$Type>::read(bytes).serialize(to),)*
                }
            }

            pub fn deserialize<'de, D>(self, from: D, bytes: &mut [u8]) -> Result<(), D::Error>
            where
                D: Deserializer<'de>,
            {
                match self {
                    $(Self::$Variant => <$Type>::deserialize(from)?.write(bytes),)*
                }
                Ok(())
            }
        }
    };
}

scalars! {
    Bool: bool, I8: i8, I16: i16, I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64, F32: f32,
    F64: f64, Entity: Entity
}

impl Scalar {
    /// The default of a field that gives none.
    pub fn zero(self) -> Value {
        match self {
            Self::Bool => Value::Bool(false),
            Self::Entity => Value::Entity(Entity::nowhere(0)),
            _ => Value::Int(0),
        }
    }

    /// Replaces the handle in these bytes, if this is one.
    pub fn map_entity(self, bytes: &mut [u8], new: &mut dyn FnMut(Entity) -> Entity) {
        if self == Self::Entity {
            new(Entity::read(bytes)).write(bytes);
        }
    }
}
