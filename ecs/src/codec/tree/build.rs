//! A deserialiser that reads a tree. Its methods are compiled for each type, so they leave what they can to others.

use std::borrow::Cow;
use std::slice;

use serde::de::value::StrDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use crate::codec::binary::DEEPEST;
use crate::codec::guard::NameList;
use crate::component::AnyValue;
use crate::value::{FieldError, FieldResult, FromValue, Value};

/// Makes a value of one type. It uses the box that is there already, if there is one.
pub(in crate::codec) type Build = fn(&Value, &mut Option<Box<AnyValue>>) -> FieldResult;

pub(in crate::codec) fn build<T: DeserializeOwned + Send + Sync + 'static>(
    tree: &Value,
    made: &mut Option<Box<AnyValue>>,
) -> FieldResult {
    let value = T::deserialize(TreeReader { tree, depth: 0 })?;
    match made.as_mut().and_then(|earlier| earlier.downcast_mut()) {
        Some(earlier) => *earlier = value,
        None => *made = Some(Box::new(value)),
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct TreeReader<'t> {
    tree: &'t Value,
    /// A recursive type may read a bare value as its own content for ever, so the levels of the Rust value are counted.
    depth: usize,
}

impl<'t> TreeReader<'t> {
    /// The reader for a part, one level further down.
    fn below(self, tree: &'t Value) -> FieldResult<Self> {
        if self.depth >= DEEPEST {
            let cause = format!("the value is nested more than {DEEPEST} deep");
            return Err(FieldError::new(cause));
        }
        let depth = self.depth + 1;
        Ok(Self { tree, depth })
    }

    /// A handle is read as its text. That it was meant for a handle is checked afterwards.
    fn text(self) -> FieldResult<Cow<'t, str>> {
        match self.tree {
            Value::Entity(handle) => Ok(handle.to_string().into()),
            Value::Text(text) => Ok(text.into()),
            other => Err(FieldError::wrong_type("text or a handle", other)),
        }
    }

    fn check_unit(self) -> FieldResult {
        match self.tree {
            Value::Unit => Ok(()),
            Value::Record(fields) if fields.is_empty() => Ok(()),
            other => Err(FieldError::wrong_type("no data", other)),
        }
    }

    fn elements(self) -> FieldResult<TreeElements<'t>> {
        Ok(TreeElements {
            list: self,
            elements: self.tree.as_list()?,
            count: 0,
        })
    }

    fn tuple(self, len: usize) -> FieldResult<TreeElements<'t>> {
        match self.tree {
            Value::List(elements) if elements.len() == len => self.elements(),
            other => Err(FieldError::wrong_type(&format!("a list of {len}"), other)),
        }
    }

    /// `wanted` says what the type takes, for the error.
    fn entries(self, wanted: &str) -> FieldResult<TreeEntries<'t>> {
        let mut entries = TreeEntries {
            map: self,
            fields: [].iter(),
            entries: [].iter(),
            current: None,
        };
        match self.tree {
            Value::Unit => {}
            Value::Record(fields) => entries.fields = fields.iter(),
            Value::Map(map) => entries.entries = map.iter(),
            other => return Err(FieldError::wrong_type(wanted, other)),
        }
        Ok(entries)
    }

    fn variant(self) -> FieldResult<TreeVariant<'t>> {
        let (name, content) = match self.tree {
            Value::Variant(name, content) => (&**name, &**content),
            Value::Text(name) => (&**name, &Value::Unit),
            Value::Record(fields) if fields.len() == 1 => (&*fields[0].0, &fields[0].1),
            other => return Err(FieldError::wrong_type("a variant", other)),
        };
        let content = self.below(content)?;
        Ok(TreeVariant { name, content })
    }
}

macro_rules! scalars {
    ($($method:ident => $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
            visitor.$visit(FromValue::from_value(self.tree)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for TreeReader<'_> {
    type Error = FieldError;

    scalars! {
        deserialize_bool => visit_bool, deserialize_char => visit_char,
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64, deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8, deserialize_u16 => visit_u16, deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64, deserialize_u128 => visit_u128,
        deserialize_f32 => visit_f32, deserialize_f64 => visit_f64,
        deserialize_bytes => visit_byte_buf, deserialize_byte_buf => visit_byte_buf
    }

    // serde reads this way for `flatten`, `tag` and `untagged`, into a buffer that wants an enum as JSON has it.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        match *self.tree {
            Value::Unit => visitor.visit_unit(),
            Value::Bool(truth) => visitor.visit_bool(truth),
            Value::Int(number) => match (u64::try_from(number), i64::try_from(number)) {
                (Ok(number), _) => visitor.visit_u64(number),
                (_, Ok(number)) => visitor.visit_i64(number),
                _ => visitor.visit_i128(number),
            },
            Value::LargeInt(number) => visitor.visit_u128(number),
            Value::Float(number) => visitor.visit_f64(number),
            Value::Text(_) | Value::Entity(_) => self.deserialize_str(visitor),
            Value::Optional(_) => self.deserialize_option(visitor),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Record(_) | Value::Map(_) => self.deserialize_map(visitor),
            Value::Variant(ref name, ref content) if **content == Value::Unit => {
                visitor.visit_str(name)
            }
            Value::Variant(ref name, ref content) => {
                let tree = &Value::record([(name.clone(), (**content).clone())]);
                TreeReader { tree, ..self }.deserialize_map(visitor)
            }
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        visitor.visit_str(&self.text()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        match self.tree {
            Value::Variant(name, _) => visitor.visit_str(name),
            _ => self.deserialize_str(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        match self.tree.as_optional() {
            Some(content) => visitor.visit_some(self.below(content)?),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        self.check_unit()?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> FieldResult<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> FieldResult<V::Value> {
        visitor.visit_newtype_struct(self.below(self.tree)?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        visitor.visit_seq(self.elements()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> FieldResult<V::Value> {
        visitor.visit_seq(self.tuple(len)?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> FieldResult<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> FieldResult<V::Value> {
        visitor.visit_map(self.entries("a map or a record")?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: NameList,
        visitor: V,
    ) -> FieldResult<V::Value> {
        visitor.visit_map(self.entries("a record")?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: NameList,
        visitor: V,
    ) -> FieldResult<V::Value> {
        visitor.visit_enum(self.variant()?)
    }
}

struct TreeElements<'t> {
    list: TreeReader<'t>,
    elements: &'t [Value],
    /// How many have been read.
    count: usize,
}

impl<'de> SeqAccess<'de> for TreeElements<'_> {
    type Error = FieldError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> FieldResult<Option<S::Value>> {
        let position = self.count;
        let Some(element) = self.elements.get(position) else {
            return Ok(None);
        };
        self.count += 1;
        match seed.deserialize(self.list.below(element)?) {
            Ok(element) => Ok(Some(element)),
            Err(error) => Err(error.within(position)),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.elements.len() - self.count)
    }
}

/// The fields of a record or the entries of a map. One of the two lists is empty.
struct TreeEntries<'t> {
    map: TreeReader<'t>,
    fields: slice::Iter<'t, (Cow<'static, str>, Value)>,
    entries: slice::Iter<'t, (Value, Value)>,
    /// The entry whose key has just been read.
    current: Option<(EntryKey<'t>, &'t Value)>,
}

#[derive(Clone, Copy)]
enum EntryKey<'t> {
    Name(&'t str),
    Other(&'t Value),
}

impl<'t> TreeEntries<'t> {
    fn advance(&mut self) -> Option<EntryKey<'t>> {
        let field = self.fields.next();
        let field = field.map(|(name, value)| (EntryKey::Name(name), value));
        let entry = self.entries.next();
        let entry = entry.map(|(key, value)| (EntryKey::Other(key), value));
        self.current = field.or(entry);
        self.current.map(|(key, _)| key)
    }

    fn value_reader(&self) -> FieldResult<TreeReader<'t>> {
        let unasked = || FieldError::new("its `Deserialize` asks for a value before its key");
        let (_, value) = self.current.ok_or_else(unasked)?;
        self.map.below(value)
    }

    #[cold]
    fn within_entry(&self, error: FieldError) -> FieldError {
        match self.current {
            Some((EntryKey::Name(name), _)) => error.within(name),
            Some((EntryKey::Other(Value::Text(key)), _)) => error.within(key),
            Some((EntryKey::Other(key), _)) => error.within(key),
            None => error,
        }
    }
}

impl<'de> MapAccess<'de> for TreeEntries<'_> {
    type Error = FieldError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> FieldResult<Option<S::Value>> {
        match self.advance() {
            Some(EntryKey::Name(name)) => seed.deserialize(StrDeserializer::new(name)).map(Some),
            Some(EntryKey::Other(key)) => seed.deserialize(self.map.below(key)?).map(Some),
            None => Ok(None),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> FieldResult<S::Value> {
        match seed.deserialize(self.value_reader()?) {
            Ok(value) => Ok(value),
            Err(error) => Err(self.within_entry(error)),
        }
    }
}

struct TreeVariant<'t> {
    name: &'t str,
    content: TreeReader<'t>,
}

impl<'de> EnumAccess<'de> for TreeVariant<'_> {
    type Error = FieldError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> FieldResult<(S::Value, Self)> {
        Ok((seed.deserialize(StrDeserializer::new(self.name))?, self))
    }
}

impl<'de> VariantAccess<'de> for TreeVariant<'_> {
    type Error = FieldError;

    fn unit_variant(self) -> FieldResult {
        self.content.check_unit()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> FieldResult<S::Value> {
        seed.deserialize(self.content)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> FieldResult<V::Value> {
        self.content.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: NameList, visitor: V) -> FieldResult<V::Value> {
        visitor.visit_map(self.content.entries("a record")?)
    }
}
