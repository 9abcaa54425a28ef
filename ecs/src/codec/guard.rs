//! A wrapper around a deserialiser. It adds the bounds on nesting and on length that the binary one
//! lacks, and notes the names that pass through it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt;

use serde::de::value::{StrDeserializer, U32Deserializer};
use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

pub(crate) const DEEPEST: usize = 128;
/// How many more elements than bytes a section may have, as some take no bytes.
pub(crate) const WEIGHTLESS_ELEMENTS: usize = 1 << 16;
/// Bounds what a collection allocates before its elements have turned up.
const LARGEST_HINT: usize = 1 << 10;

#[derive(Clone, Copy)]
enum Excess {
    Depth,
    Length,
}

/// Looks on while values are read, for the checks that need more than the values themselves.
#[derive(Default)]
pub(crate) struct Probe {
    /// The fields of each struct that was read, aliases included.
    pub structs: RefCell<BTreeSet<Names>>,
    pub enums: RefCell<BTreeSet<Names>>,
    /// How many fields and elements of tuples were read.
    pub fields: Cell<usize>,
    /// In an enum that has both names, the variant at this position is asked for by the first.
    by_name: Option<(u32, [String; 2])>,
    current_enum: Cell<Names>,
}

impl Probe {
    pub fn by_name(position: u32, names: [&str; 2]) -> Self {
        Self {
            by_name: Some((position, names.map(str::to_owned))),
            ..Self::default()
        }
    }

    #[cold]
    fn note_enum(&self, variants: Names) {
        self.current_enum.set(variants);
        self.enums.borrow_mut().insert(variants);
    }

    #[cold]
    fn note_struct(&self, fields: Names) {
        self.structs.borrow_mut().insert(fields);
    }

    fn name_for(&self, position: u32) -> Option<&str> {
        let (wanted, names) = self.by_name.as_ref()?;
        let has = |name: &String| self.current_enum.get().contains(&name.as_str());
        (position == *wanted && names.iter().all(has)).then_some(&names[0])
    }
}

pub(crate) struct Limits<'p> {
    elements_left: Cell<usize>,
    excess: Cell<Option<Excess>>,
    probe: Option<&'p Probe>,
    /// In text, the name of the field that is being read.
    field: RefCell<String>,
    /// In text, the fields that their types don't have.
    pub ignored: RefCell<Vec<String>>,
    /// Such a field is an error instead.
    pub is_strict: bool,
}

impl<'p> Limits<'p> {
    pub fn new(bytes: usize, probe: Option<&'p Probe>) -> Self {
        Self {
            probe,
            elements_left: Cell::new(bytes.saturating_add(WEIGHTLESS_ELEMENTS)),
            excess: Cell::new(None),
            field: RefCell::default(),
            ignored: RefCell::default(),
            is_strict: false,
        }
    }

    #[inline(always)]
    pub fn guard<D>(&self, inner: D) -> Guarded<'_, D> {
        Guarded {
            inner,
            limits: self,
            depth: 0,
            is_counted: false,
            fields: &[],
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
pub(crate) struct Guarded<'l, T> {
    inner: T,
    limits: &'l Limits<'l>,
    depth: usize,
    /// The data, and not the type, says how many elements there are.
    is_counted: bool,
    /// Those of the struct that is being read, if any.
    fields: Names,
}

impl<'l, T> Guarded<'l, T> {
    #[inline(always)]
    fn around<U>(&self, inner: U) -> Guarded<'l, U> {
        Guarded {
            inner,
            limits: self.limits,
            depth: self.depth,
            is_counted: self.is_counted,
            fields: self.fields,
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
                fields: &[],
            }),
        }
    }

    #[inline(always)]
    fn note_struct(&self, fields: Names) {
        self.limits.probe.inspect(|probe| probe.note_struct(fields));
    }

    #[inline(always)]
    fn count<U, E: de::Error>(&self, element: Option<U>) -> Result<Option<U>, E> {
        if self.is_counted && element.is_some() {
            let left = self.limits.elements_left.get().checked_sub(1);
            self.limits
                .elements_left
                .set(left.ok_or_else(|| self.limits.refuse(Excess::Length))?);
        } else if let (Some(probe), Some(_)) = (self.limits.probe, &element) {
            probe.fields.set(probe.fields.get() + 1);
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
        deserialize_any deserialize_unit deserialize_bool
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
        deserialize_seq() true
        deserialize_map() true
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.around(visitor);
        self.inner.deserialize_identifier(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let field = Some(self.limits.field.take()).filter(|field| !field.is_empty());
        self.limits.ignored.borrow_mut().extend(field);
        self.inner.deserialize_ignored_any(visitor)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let visitor = Guarded {
            fields,
            ..self.deeper(visitor, false)?
        };
        self.note_struct(fields);
        self.inner.deserialize_struct(name, fields, visitor)
    }

    #[inline(always)]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let visitor = self.deeper(visitor, false)?;
        if let Some(probe) = self.limits.probe {
            probe.note_enum(variants);
        }
        self.inner.deserialize_enum(name, variants, visitor)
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

    #[inline]
    fn visit_str<E: de::Error>(self, name: &str) -> Result<V::Value, E> {
        if self.limits.is_strict && !self.fields.is_empty() && !self.fields.contains(&name) {
            return Err(E::unknown_field(name, self.fields));
        }
        name.clone_into(&mut self.limits.field.borrow_mut());
        self.inner.visit_str(name)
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
        let Some(probe) = guard.limits.probe else {
            let (value, variant) = self.inner.variant_seed(seed)?;
            return Ok((value, guard.around(variant)));
        };
        let (position, variant) = self.inner.variant::<u32>()?;
        let value = match probe.name_for(position) {
            Some(name) => seed.deserialize(StrDeserializer::<A::Error>::new(name))?,
            None => seed.deserialize(U32Deserializer::<A::Error>::new(position))?,
        };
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
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        let visitor = Guarded {
            fields,
            ..self.deeper(visitor, false)?
        };
        self.note_struct(fields);
        self.inner.struct_variant(fields, visitor)
    }
}
