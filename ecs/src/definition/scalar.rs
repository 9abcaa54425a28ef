//! The fields that have a fixed size: their bytes, and their serde form.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field_type::FieldType;
use crate::entity::Entity;
use crate::value::{FieldResult, FromValue, PlainValue, Value};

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

/// The bytes of one such field.
pub(crate) struct ScalarBytes {
    bytes: [u8; 8],
    len: usize,
}

impl ScalarBytes {
    /// Copies them to the start of `target`.
    #[inline(always)]
    pub fn write_to(&self, target: &mut [u8]) {
        // A copy of a known length is one instruction, and any other is a call.
        match self.len {
            4 => target[..4].copy_from_slice(&self.bytes[..4]),
            8 => target[..8].copy_from_slice(&self.bytes),
            len => target[..len].copy_from_slice(&self.bytes[..len]),
        }
    }
}

macro_rules! scalars {
    ($($Variant:ident: $Type:ty => $Plain:ident),*) => {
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

            /// Gives the value to `take`. When this is inlined, only the arms that `take` wants are left.
            #[inline(always)]
            pub fn read<R>(self, bytes: &[u8], take: impl FnOnce(PlainValue) -> R) -> R {
                match self {
                    $(Self::$Variant => take(PlainValue::$Plain(<$Type>::read(bytes).into())),)*
                }
            }

            /// On an error, the bytes are as they were.
            pub fn write(self, value: &Value, bytes: &mut [u8]) -> FieldResult {
                match self {
                    $(Self::$Variant => <$Type>::from_value(value)?.write(bytes),)*
                }
                Ok(())
            }

            /// The bytes that the field has with this value.
            pub fn encode(self, value: &Value) -> FieldResult<ScalarBytes> {
                let mut bytes = [0; 8];
                self.write(value, &mut bytes)?;
                Ok(ScalarBytes { bytes, len: self.size() })
            }

            /// A shortcut for the commonest cases of `encode`.
            #[inline(always)]
            pub fn encode_plain(self, plain: PlainValue) -> Option<ScalarBytes> {
                let mut bytes = [0; 8];
                let len = match self {
                    $(Self::$Variant => {
                        <$Type>::from_plain(plain)?.write(&mut bytes);
                        size_of::<$Type>()
                    })*
                };
                Some(ScalarBytes { bytes, len })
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
    Bool: bool => Bool, I8: i8 => Int, I16: i16 => Int, I32: i32 => Int, I64: i64 => Int,
    U8: u8 => Int, U16: u16 => Int, U32: u32 => Int, U64: u64 => Int, F32: f32 => Single,
    F64: f64 => Float, Entity: Entity => Entity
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
