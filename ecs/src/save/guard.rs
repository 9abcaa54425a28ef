//! Bounds on nesting and on length, which the binary deserialiser lacks.

use std::cell::Cell;
use std::fmt;

use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

pub(super) const DEEPEST: usize = 128;
/// How many more elements than bytes a section may have, as some take no bytes.
pub(super) const WEIGHTLESS_ELEMENTS: usize = 1 << 16;
/// Bounds what a collection allocates before its elements have turned up.
const LARGEST_HINT: usize = 1 << 10;

#[derive(Clone, Copy)]
enum Excess {
    Depth,
    Length,
}

pub(super) struct Limits {
    elements_left: Cell<usize>,
    excess: Cell<Option<Excess>>,
}

impl Limits {
    pub fn new(bytes: usize) -> Self {
        Self {
            elements_left: Cell::new(bytes.saturating_add(WEIGHTLESS_ELEMENTS)),
            excess: Cell::new(None),
        }
    }

    #[inline(always)]
    pub fn guard<D>(&self, inner: D) -> Guarded<'_, D> {
        Guarded {
            inner,
            limits: self,
            depth: 0,
            is_counted: false,
        }
    }

    /// The limit that was passed, if one was. The binary deserialiser's errors carry no message.
    pub fn excess(&self) -> Option<String> {
        Some(match self.excess.get()? {
            Excess::Depth => format!("the value is nested more than {DEEPEST} deep"),
            Excess::Length => "a collection is far longer than its data".to_owned(),
        })
    }

    #[cold]
    fn refuse<E: de::Error>(&self, excess: Excess) -> E {
        self.excess.set(Some(excess));
        E::custom("a limit was passed")
    }
}

/// A deserialiser, a visitor, a seed or an access, which guards all that it hands on.
pub(super) struct Guarded<'l, T> {
    inner: T,
    limits: &'l Limits,
    depth: usize,
    /// The data, and not the type, says how many elements there are.
    is_counted: bool,
}

impl<'l, T> Guarded<'l, T> {
    #[inline(always)]
    fn around<U>(&self, inner: U) -> Guarded<'l, U> {
        Guarded {
            inner,
            limits: self.limits,
            depth: self.depth,
            is_counted: self.is_counted,
        }
    }

    #[inline(always)]
    fn deeper<V, E: de::Error>(&self, visitor: V, is_counted: bool) -> Result<Guarded<'l, V>, E> {
        match self.depth {
            DEEPEST => Err(self.limits.refuse(Excess::Depth)),
            depth => Ok(Guarded {
                inner: visitor,
                limits: self.limits,
                depth: depth + 1,
                is_counted,
            }),
        }
    }

    #[inline(always)]
    fn count<U, E: de::Error>(&self, element: Option<U>) -> Result<Option<U>, E> {
        if self.is_counted && element.is_some() {
            let left = self.limits.elements_left.get().checked_sub(1);
            self.limits
                .elements_left
                .set(left.ok_or_else(|| self.limits.refuse(Excess::Length))?);
        }
        Ok(element)
    }
}

macro_rules! flat {
    ($($method:ident)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
            self.inner.$method(visitor)
        }
    )*};
}

macro_rules! nested {
    ($($method:ident($($argument:ident: $Type:ty),*) $is_counted:literal)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, $($argument: $Type,)* visitor: V) -> Result<V::Value, Self::Error> {
            let visitor = self.deeper(visitor, $is_counted)?;
            self.inner.$method($($argument,)* visitor)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Guarded<'_, D> {
    type Error = D::Error;

    flat! {
        deserialize_any deserialize_ignored_any deserialize_identifier deserialize_unit deserialize_bool
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64 deserialize_char deserialize_str deserialize_string
        deserialize_bytes deserialize_byte_buf
    }

    nested! {
        deserialize_option() false
        deserialize_newtype_struct(name: &'static str) false
        deserialize_tuple(len: usize) false
        deserialize_tuple_struct(name: &'static str, len: usize) false
        deserialize_struct(name: &'static str, fields: Names) false
        deserialize_enum(name: &'static str, variants: Names) false
        deserialize_seq() true
        deserialize_map() true
    }

    #[inline(always)]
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
        #[inline(always)]
        fn $method<A: $Access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            let access = self.around(access);
            self.inner.$method(access)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Guarded<'_, V> {
    type Value = V::Value;

    visits! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }

    #[inline(always)]
    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.inner.visit_none()
    }

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Guarded<'_, S> {
    type Value = S::Value;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        let deserializer = self.around(deserializer);
        self.inner.deserialize(deserializer)
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Guarded<'_, A> {
    type Error = A::Error;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let element = self.inner.next_element_seed(self.around(seed))?;
        self.count(element)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.inner.size_hint()?.min(LARGEST_HINT))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Guarded<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let key = self.inner.next_key_seed(self.around(seed))?;
        self.count(key)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(self.around(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.inner.size_hint()?.min(LARGEST_HINT))
    }
}

impl<'de, 'l, A: EnumAccess<'de>> EnumAccess<'de> for Guarded<'l, A> {
    type Error = A::Error;
    type Variant = Guarded<'l, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let guard = self.around(());
        let (value, variant) = self.inner.variant_seed(seed)?;
        Ok((value, guard.around(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Guarded<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        let seed = self.around(seed);
        self.inner.newtype_variant_seed(seed)
    }

    nested! {
        tuple_variant(len: usize) false
        struct_variant(fields: Names) false
    }
}
