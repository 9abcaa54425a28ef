//! A serialiser that makes a tree. It writes over the tree of an earlier value, so a loop over numbers allocates nothing.

use std::borrow::Cow;
use std::mem::take;

use serde::ser::{self, Serialize, Serializer};

use crate::codec::binary::DEEPEST;
use crate::codec::handles::{claim_written, handles_in};
use crate::entity::Entity;
use crate::value::{FieldError, FieldResult, Value};

/// What a value has shown of itself besides its tree.
#[derive(Clone, Copy, Default)]
pub(super) struct CaptureNotes {
    /// The sum of the sizes of its numbers, booleans, characters and handles.
    pub scalar_bytes: usize,
    /// It has a text or a collection, whose content may be outside its own memory.
    pub has_indirection: bool,
    /// It has a collection, which may put its elements in an order of its own.
    pub has_collection: bool,
    /// It has a struct below its top, in which serde may skip fields.
    pub has_inner_struct: bool,
}

/// Makes `tree` that of `value`.
pub(super) fn capture(value: &impl Serialize, tree: &mut Value) -> FieldResult<CaptureNotes> {
    let mut notes = CaptureNotes::default();
    let mut outcome = Ok(());
    // Handles are serialised as text, and can be told from other text only during this call.
    handles_in(|| {
        outcome = value.serialize(TreeWriter {
            tree,
            notes: &mut notes,
            depth: 0,
        });
    });
    outcome.map(|()| notes)
}

struct TreeWriter<'t> {
    tree: &'t mut Value,
    notes: &'t mut CaptureNotes,
    depth: usize,
}

impl<'t> TreeWriter<'t> {
    fn scalar<T: Into<Value>>(self, scalar: T) -> FieldResult {
        self.notes.scalar_bytes += size_of::<T>();
        *self.tree = scalar.into();
        Ok(())
    }

    /// The writer for the same place, one level further down in the Rust value.
    fn deeper(self) -> FieldResult<Self> {
        if self.depth >= DEEPEST {
            let cause = format!("the value is nested more than {DEEPEST} deep");
            return Err(FieldError::new(cause));
        }
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }

    /// Makes the tree a variant, and returns the writer for its content.
    fn variant(self, name: &'static str) -> Self {
        if !matches!(self.tree, Value::Variant(..)) {
            *self.tree = Value::Variant(name.into(), Box::default());
        }
        let Value::Variant(own_name, content) = self.tree else {
            unreachable!("it has been made a variant")
        };
        *own_name = name.into();
        Self {
            tree: content,
            ..self
        }
    }

    fn parts<P>(self, reused: fn(Value) -> Option<Vec<P>>) -> FieldResult<PartsWriter<'t, P>> {
        Ok(PartsWriter {
            parts: reused(take(self.tree)).unwrap_or_default(),
            count: 0,
            is_flattened: false,
            whole: self.deeper()?,
        })
    }

    fn list(self) -> FieldResult<PartsWriter<'t, Value>> {
        self.parts(|earlier| match earlier {
            Value::List(elements) => Some(elements),
            _ => None,
        })
    }

    fn record(self) -> FieldResult<PartsWriter<'t, NamedValue>> {
        self.parts(|earlier| match earlier {
            Value::Record(fields) => Some(fields),
            _ => None,
        })
    }

    fn noting_struct(self) -> Self {
        self.notes.has_inner_struct |= self.depth > 0;
        self
    }

    fn noting_collection(self) -> Self {
        self.notes.has_indirection = true;
        self.notes.has_collection = true;
        self
    }
}

type NamedValue = (Cow<'static, str>, Value);

macro_rules! scalars {
    ($($method:ident: $Type:ty),*) => {$(
        fn $method(self, scalar: $Type) -> FieldResult {
            self.scalar(scalar)
        }
    )*};
}

impl<'t> Serializer for TreeWriter<'t> {
    type Ok = ();
    type Error = FieldError;
    type SerializeSeq = PartsWriter<'t, Value>;
    type SerializeTuple = PartsWriter<'t, Value>;
    type SerializeTupleStruct = PartsWriter<'t, Value>;
    type SerializeTupleVariant = PartsWriter<'t, Value>;
    type SerializeMap = PartsWriter<'t, (Value, Value)>;
    type SerializeStruct = PartsWriter<'t, NamedValue>;
    type SerializeStructVariant = PartsWriter<'t, NamedValue>;

    scalars! {
        serialize_bool: bool, serialize_char: char, serialize_f32: f32, serialize_f64: f64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_i128: i128, serialize_u8: u8, serialize_u16: u16, serialize_u32: u32,
        serialize_u64: u64, serialize_u128: u128
    }

    fn serialize_str(self, text: &str) -> FieldResult {
        if let Some(handle) = claim_written(text) {
            return self.scalar::<Entity>(handle);
        }
        self.notes.has_indirection = true;
        match self.tree {
            Value::Text(earlier) => text.clone_into(earlier),
            other => *other = text.into(),
        }
        Ok(())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> FieldResult {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> FieldResult {
        *self.tree = Value::Optional(None);
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> FieldResult {
        if !matches!(self.tree, Value::Optional(Some(_))) {
            *self.tree = Value::Optional(Some(Box::default()));
        }
        let Value::Optional(Some(tree)) = self.tree else {
            unreachable!("it has been given content")
        };
        value.serialize(Self { tree, ..self }.deeper()?)
    }

    fn serialize_unit(self) -> FieldResult {
        *self.tree = Value::Unit;
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> FieldResult {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> FieldResult {
        self.variant(name).serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> FieldResult {
        value.serialize(self.deeper()?)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> FieldResult {
        value.serialize(self.variant(name).deeper()?)
    }

    fn serialize_seq(self, _: Option<usize>) -> FieldResult<Self::SerializeSeq> {
        self.noting_collection().list()
    }

    fn serialize_tuple(self, _: usize) -> FieldResult<Self::SerializeTuple> {
        self.list()
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> FieldResult<Self::SerializeSeq> {
        self.noting_struct().list()
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> FieldResult<Self::SerializeSeq> {
        self.noting_struct().variant(name).list()
    }

    fn serialize_map(self, len: Option<usize>) -> FieldResult<Self::SerializeMap> {
        // A struct with `flatten` is a map that does not know its length.
        let is_flattened = len.is_none();
        self.notes.has_inner_struct |= is_flattened;
        let entries = self.noting_collection().parts(|earlier| match earlier {
            Value::Map(entries) => Some(entries),
            _ => None,
        })?;
        Ok(PartsWriter {
            is_flattened,
            ..entries
        })
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> FieldResult<Self::SerializeStruct> {
        self.noting_struct().record()
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> FieldResult<Self::SerializeStruct> {
        self.noting_struct().variant(name).record()
    }
}

/// Writes the elements, entries or fields of a value.
struct PartsWriter<'t, P> {
    whole: TreeWriter<'t>,
    /// Those from `count` on are left over from the earlier value.
    parts: Vec<P>,
    count: usize,
    is_flattened: bool,
}

impl<P: Default> PartsWriter<'_, P> {
    fn begin_part(&mut self) {
        if self.count == self.parts.len() {
            self.parts.push(P::default());
        }
        self.count += 1;
    }

    /// Writes a value into the part that has last been begun.
    fn write<T: Serialize + ?Sized>(
        &mut self,
        value: &T,
        place: impl FnOnce(&mut P) -> &mut Value,
    ) -> FieldResult {
        let Some(part) = self.parts[..self.count].last_mut() else {
            return Err(FieldError::new(
                "its `Serialize` gives a map a value without a key",
            ));
        };
        value.serialize(TreeWriter {
            tree: place(part),
            notes: self.whole.notes,
            depth: self.whole.depth,
        })
    }

    fn finish(mut self, whole: impl FnOnce(Vec<P>) -> Value) -> FieldResult {
        self.parts.truncate(self.count);
        *self.whole.tree = whole(self.parts);
        Ok(())
    }
}

macro_rules! list_writers {
    ($($Trait:ident::$method:ident)*) => {$(
        impl ser::$Trait for PartsWriter<'_, Value> {
            type Ok = ();
            type Error = FieldError;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> FieldResult {
                self.begin_part();
                self.write(value, |element| element)
            }

            fn end(self) -> FieldResult {
                self.finish(Value::List)
            }
        }
    )*};
}

list_writers! {
    SerializeSeq::serialize_element
    SerializeTuple::serialize_element
    SerializeTupleStruct::serialize_field
    SerializeTupleVariant::serialize_field
}

macro_rules! record_writers {
    ($($Trait:ident)*) => {$(
        impl ser::$Trait for PartsWriter<'_, NamedValue> {
            type Ok = ();
            type Error = FieldError;

            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                name: &'static str,
                value: &T,
            ) -> FieldResult {
                self.begin_part();
                self.write(value, |(own_name, field)| {
                    *own_name = name.into();
                    field
                })
            }

            fn end(self) -> FieldResult {
                self.finish(Value::Record)
            }
        }
    )*};
}

record_writers!(SerializeStruct SerializeStructVariant);

impl ser::SerializeMap for PartsWriter<'_, (Value, Value)> {
    type Ok = ();
    type Error = FieldError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> FieldResult {
        self.begin_part();
        self.write(key, |(key, _)| key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> FieldResult {
        self.write(value, |(_, value)| value)
    }

    fn end(self) -> FieldResult {
        if self.is_flattened {
            return self.finish(as_record);
        }
        self.finish(Value::Map)
    }
}

/// A record if all the keys are names, and else a map.
fn as_record(entries: Vec<(Value, Value)>) -> Value {
    let names = entries.iter().map(|(key, _)| key.to::<String>());
    match names.collect::<Result<Vec<_>, _>>() {
        Ok(names) => {
            let values = entries.into_iter().map(|(_, value)| value);
            Value::record(names.into_iter().zip(values))
        }
        Err(_) => Value::Map(entries),
    }
}
