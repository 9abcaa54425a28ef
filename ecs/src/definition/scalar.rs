//! The fields that have a fixed size: their bytes, and their serde form.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field_type::FieldType;
use crate::entity::Entity;
use crate::value::{FieldResult, FromValue, PlainValue, Value};

/// A Rust type that is kept as bytes, which need no alignment. Each method uses the start of its slice.
trait AsBytes: Sized {
    fn try_read(bytes: &[u8]) -> Option<Self>;
    fn write(self, bytes: &mut [u8]);

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self::try_read(bytes).expect("the value has the field")
    }
}

macro_rules! numbers_as_bytes {
    ($($Type:ty)*) => {$(
        impl AsBytes for $Type {
            #[inline]
            fn try_read(bytes: &[u8]) -> Option<Self> {
                bytes.first_chunk().copied().map(Self::from_ne_bytes)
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
    fn try_read(bytes: &[u8]) -> Option<Self> {
        bytes.first().map(|&byte| byte != 0)
    }

    #[inline]
    fn write(self, bytes: &mut [u8]) {
        bytes[0] = self.into();
    }
}

impl AsBytes for Entity {
    #[inline]
    fn try_read(bytes: &[u8]) -> Option<Self> {
        Self::from_bits(u64::try_read(bytes)?)
    }

    #[inline]
    fn write(self, bytes: &mut [u8]) {
        self.to_bits().write(bytes);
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

            pub fn read(self, bytes: &[u8]) -> Value {
                match self {
                    $(Self::$Variant => <$Type>::read(bytes).into(),)*
                }
            }

            /// A shortcut for the commonest cases of `read`. It cannot panic, so only the arms that give a `T` are
            /// compiled.
            #[inline(always)]
            pub fn read_plain<T: FromValue>(self, bytes: &[u8]) -> Option<T> {
                match self {
                    $(Self::$Variant => {
                        let own = <$Type>::try_read(bytes)?;
                        T::from_plain(PlainValue::$Plain(own.into()))
                    })*
                }
            }

            /// On an error, the bytes are as they were.
            pub fn write(self, value: &Value, bytes: &mut [u8]) -> FieldResult {
                match self {
                    $(Self::$Variant => <$Type>::from_value(value)?.write(bytes),)*
                }
                Ok(())
            }

            /// Whether [`write_plain`](Self::write_plain) writes this value. Where it does not, `write` has the last
            /// word.
            #[inline(always)]
            pub fn takes(self, plain: PlainValue) -> bool {
                match self {
                    $(Self::$Variant => <$Type>::from_plain(plain).is_some(),)*
                }
            }

            /// A shortcut for the commonest cases of `write`.
            #[inline(always)]
            pub fn write_plain(self, plain: PlainValue, bytes: &mut [u8]) -> Option<()> {
                match self {
                    $(Self::$Variant => <$Type>::from_plain(plain)?.write(bytes),)*
                }
                Some(())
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
