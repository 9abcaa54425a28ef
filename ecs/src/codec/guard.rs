//! A wrapper around a deserialiser, which lets a [`Monitor`] see every level of a value as it is read.
//!
//! serde hands control back and forth between deserialisers, visitors, seeds and accesses. So each of those is
//! wrapped in turn, or the monitor would see only the outermost level.

use std::fmt;

use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

/// The names of a struct's fields or of an enum's variants, aliases included.
pub(crate) type NameList = &'static [&'static str];

/// What kind of level is being entered.
#[derive(Clone, Copy)]
pub(super) enum Nesting {
    /// An option, a newtype or a tuple, whose type says how many parts it has.
    Fixed,
    /// A sequence or a map, whose data says how many parts it has.
    Collection,
    /// A struct, with its name, or a struct variant, with an empty one.
    Struct(&'static str, NameList),
    Enum(NameList),
}

/// Looks on at one level of a value. The methods that take a deserialiser may also read in its place.
pub(super) trait Monitor: Copy {
    /// The monitor for the next level down.
    fn enter<E: de::Error>(self, nesting: Nesting) -> Result<Self, E>;

    /// An element or an entry of this level has been read.
    fn note_element<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    /// The name of a field has been read.
    fn note_field(self, _name: &str) {}

    /// A value is read without its type being said, so the monitor will not see inside it.
    fn note_any(self) {}

    fn size_hint(self, hint: Option<usize>) -> Option<usize> {
        hint
    }

    fn read_f32<'de, D: Deserializer<'de>, V: Visitor<'de>>(
        self,
        from: D,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        from.deserialize_f32(visitor)
    }

    fn read_f64<'de, D: Deserializer<'de>, V: Visitor<'de>>(
        self,
        from: D,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        from.deserialize_f64(visitor)
    }

    fn read_ignored<'de, D: Deserializer<'de>, V: Visitor<'de>>(
        self,
        from: D,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        from.deserialize_ignored_any(visitor)
    }

    fn read_variant<'de, A: EnumAccess<'de>, S: DeserializeSeed<'de>>(
        self,
        from: A,
        seed: S,
    ) -> Result<(S::Value, A::Variant), A::Error> {
        from.variant_seed(seed)
    }
}

/// A deserialiser, a visitor, a seed or an access, which wraps all that it hands on.
pub(super) struct Guarded<M, T> {
    monitor: M,
    inner: T,
}

pub(super) fn guard<M: Monitor, T>(monitor: M, inner: T) -> Guarded<M, T> {
    Guarded { monitor, inner }
}

macro_rules! flat {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
            self.inner.$method(visitor)
        }
    )*};
}

macro_rules! nested {
    ($($method:ident($($argument:ident: $Type:ty),*) => $nesting:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(
            self,
            $($argument: $Type,)*
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            let deeper = self.monitor.enter($nesting)?;
            self.inner.$method($($argument,)* guard(deeper, visitor))
        }
    )*};
}

impl<'de, M: Monitor, D: Deserializer<'de>> Deserializer<'de> for Guarded<M, D> {
    type Error = D::Error;

    flat! {
        deserialize_unit deserialize_bool deserialize_char
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf
    }

    nested! {
        deserialize_option() => Nesting::Fixed;
        deserialize_newtype_struct(name: &'static str) => Nesting::Fixed;
        deserialize_tuple(len: usize) => Nesting::Fixed;
        deserialize_tuple_struct(name: &'static str, len: usize) => Nesting::Fixed;
        deserialize_seq() => Nesting::Collection;
        deserialize_map() => Nesting::Collection;
        deserialize_struct(name: &'static str, fields: NameList) => Nesting::Struct(name, fields);
        deserialize_enum(name: &'static str, variants: NameList) => Nesting::Enum(variants);
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.monitor.note_any();
        self.inner.deserialize_any(visitor)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.monitor.read_f32(self.inner, visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.monitor.read_f64(self.inner, visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = guard(self.monitor, visitor);
        self.inner.deserialize_identifier(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.monitor.read_ignored(self.inner, visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_unit_struct(name, visitor)
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

macro_rules! visits {
    ($($method:ident($Access:ident))*) => {$(
        fn $method<A: $Access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            self.inner.$method(guard(self.monitor, access))
        }
    )*};
}

impl<'de, M: Monitor, V: Visitor<'de>> Visitor<'de> for Guarded<M, V> {
    type Value = V::Value;

    visits! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }

    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.inner.visit_none()
    }

    // Of the wrapped visitors, only that of an identifier is given a string.
    fn visit_str<E: de::Error>(self, name: &str) -> Result<V::Value, E> {
        self.monitor.note_field(name);
        self.inner.visit_str(name)
    }

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }
}

impl<'de, M: Monitor, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Guarded<M, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(guard(self.monitor, deserializer))
    }
}

impl<'de, M: Monitor, A: SeqAccess<'de>> SeqAccess<'de> for Guarded<M, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let element = self.inner.next_element_seed(guard(self.monitor, seed))?;
        if element.is_some() {
            self.monitor.note_element()?;
        }
        Ok(element)
    }

    fn size_hint(&self) -> Option<usize> {
        self.monitor.size_hint(self.inner.size_hint())
    }
}

impl<'de, M: Monitor, A: MapAccess<'de>> MapAccess<'de> for Guarded<M, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let key = self.inner.next_key_seed(guard(self.monitor, seed))?;
        if key.is_some() {
            self.monitor.note_element()?;
        }
        Ok(key)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(guard(self.monitor, seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.monitor.size_hint(self.inner.size_hint())
    }
}

impl<'de, M: Monitor, A: EnumAccess<'de>> EnumAccess<'de> for Guarded<M, A> {
    type Error = A::Error;
    type Variant = Guarded<M, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let (name, content) = self.monitor.read_variant(self.inner, seed)?;
        Ok((name, guard(self.monitor, content)))
    }
}

impl<'de, M: Monitor, A: VariantAccess<'de>> VariantAccess<'de> for Guarded<M, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(guard(self.monitor, seed))
    }

    nested! {
        tuple_variant(len: usize) => Nesting::Fixed;
        struct_variant(fields: NameList) => Nesting::Struct("", fields);
    }
}
