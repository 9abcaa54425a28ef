//! The outline of one serialised value: its structure, types and names, without its numbers and texts.
//!
//! Unlike a shape, it has the names of types and each element of a collection. So it can tell whether a value has come
//! back from a save as another variant.

use serde::ser::{self, Serialize, Serializer};

use super::fault::{WriteError, WriteResult};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OutlineToken {
    /// A value without parts, by the name of its type.
    Leaf(&'static str),
    /// `Some`, or a newtype.
    Wrapper(&'static str),
    Tuple(&'static str),
    Struct(&'static str),
    Field(&'static str),
    /// A field that `skip_serializing_if` has left out.
    Skipped(&'static str),
    Variant(u32, &'static str),
    /// A sequence or a map, with its length.
    Collection(usize),
    /// The name of a field that `flatten` has turned into the key of a map.
    Key(String),
}

/// A tree as a list, with each token before its children. It has their depths.
#[derive(Default)]
pub(crate) struct Outline {
    pub nodes: Vec<(usize, OutlineToken)>,
}

impl Outline {
    /// Makes this the outline of `value`, which is told whether the form is one for people to read.
    pub fn trace(&mut self, value: &dyn erased_serde::Serialize, is_readable: bool) -> WriteResult {
        self.nodes.clear();
        value.serialize(Tracer {
            outline: self,
            depth: 0,
            is_readable,
            is_key: false,
        })
    }

    /// The first place where two outlines differ. A collection may have its elements in any order, or
    /// another number of them, which only the type's own `Deserialize` can have decided.
    pub fn difference(&self, other: &Self) -> Option<[Option<OutlineToken>; 2]> {
        if self.nodes == other.nodes {
            return None;
        }
        first_difference(
            &TokenTree::forest(&self.nodes),
            &TokenTree::forest(&other.nodes),
        )
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TokenTree<'s>(&'s OutlineToken, Vec<TokenTree<'s>>);

impl<'s> TokenTree<'s> {
    fn is_collection(&self) -> bool {
        matches!(self.0, OutlineToken::Collection(_))
    }

    fn forest(mut nodes: &'s [(usize, OutlineToken)]) -> Vec<Self> {
        let mut trees = Vec::new();
        while let [(depth, token), rest @ ..] = nodes {
            let below = rest.iter().take_while(|(other, _)| other > depth).count();
            let mut children = Self::forest(&rest[..below]);
            if let OutlineToken::Collection(_) = token {
                children.sort_unstable();
            }
            trees.push(Self(token, children));
            nodes = &rest[below..];
        }
        trees
    }
}

fn first_difference(
    ours: &[TokenTree<'_>],
    theirs: &[TokenTree<'_>],
) -> Option<[Option<OutlineToken>; 2]> {
    for at in 0..ours.len().max(theirs.len()) {
        let difference = match (ours.get(at), theirs.get(at)) {
            (Some(a), Some(b)) if a.0 == b.0 => first_difference(&a.1, &b.1),
            (Some(a), Some(b)) if a.is_collection() && b.is_collection() => None,
            (a, b) => Some([a, b].map(|tree| Some(tree?.0.clone()))),
        };
        if difference.is_some() {
            return difference;
        }
    }
    None
}

struct Tracer<'s> {
    outline: &'s mut Outline,
    depth: usize,
    is_readable: bool,
    /// A string here is the name of a flattened field.
    is_key: bool,
}

impl<'s> Tracer<'s> {
    /// Adds a token, and goes on among its children.
    fn open(mut self, token: OutlineToken) -> Self {
        self.outline.nodes.push((self.depth, token));
        self.depth += 1;
        self.is_key = false;
        self
    }

    fn leaf(self, name: &'static str) -> WriteResult {
        self.open(OutlineToken::Leaf(name));
        Ok(())
    }

    fn again(&mut self) -> Tracer<'_> {
        Tracer {
            outline: self.outline,
            ..*self
        }
    }

    fn collection(self, is_flattened: bool) -> CollectionTracer<'s> {
        let head = self.outline.nodes.len();
        CollectionTracer {
            head,
            is_flattened,
            tracer: self.open(OutlineToken::Collection(0)),
        }
    }
}

macro_rules! leaves {
    ($($method:ident: $Type:ty),*) => {$(
        fn $method(self, _: $Type) -> WriteResult {
            self.leaf(stringify!($Type))
        }
    )*};
}

impl<'s> Serializer for Tracer<'s> {
    type Ok = ();
    type Error = WriteError;
    type SerializeSeq = CollectionTracer<'s>;
    type SerializeMap = CollectionTracer<'s>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128,
        serialize_f32: f32, serialize_f64: f64, serialize_bool: bool, serialize_char: char, serialize_bytes: &[u8]
    }

    fn serialize_str(self, text: &str) -> WriteResult {
        if self.is_key {
            self.open(OutlineToken::Key(text.to_owned()));
            return Ok(());
        }
        self.leaf("String")
    }

    fn serialize_none(self) -> WriteResult {
        self.leaf("None")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> WriteResult {
        self.serialize_newtype_struct("Some", value)
    }

    fn serialize_unit(self) -> WriteResult {
        self.leaf("()")
    }

    fn serialize_unit_struct(self, name: &'static str) -> WriteResult {
        self.leaf(name)
    }

    fn serialize_unit_variant(
        self,
        _: &'static str,
        position: u32,
        name: &'static str,
    ) -> WriteResult {
        self.open(OutlineToken::Variant(position, name));
        Ok(())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> WriteResult {
        value.serialize(self.open(OutlineToken::Wrapper(name)))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        position: u32,
        name: &'static str,
        value: &T,
    ) -> WriteResult {
        value.serialize(self.open(OutlineToken::Variant(position, name)))
    }

    fn serialize_tuple(self, len: usize) -> WriteResult<Self> {
        self.serialize_tuple_struct("(..)", len)
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> WriteResult<Self> {
        Ok(self.open(OutlineToken::Tuple(name)))
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> WriteResult<Self> {
        Ok(self.open(OutlineToken::Struct(name)))
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        position: u32,
        name: &'static str,
        len: usize,
    ) -> WriteResult<Self> {
        self.open(OutlineToken::Variant(position, name))
            .serialize_tuple(len)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        position: u32,
        name: &'static str,
        len: usize,
    ) -> WriteResult<Self> {
        self.open(OutlineToken::Variant(position, name))
            .serialize_struct(name, len)
    }

    fn serialize_seq(self, _: Option<usize>) -> WriteResult<CollectionTracer<'s>> {
        Ok(self.collection(false))
    }

    // A real map knows its length.
    fn serialize_map(self, len: Option<usize>) -> WriteResult<CollectionTracer<'s>> {
        Ok(self.collection(len.is_none()))
    }

    fn is_human_readable(&self) -> bool {
        self.is_readable
    }
}

macro_rules! fields {
    ($($Trait:ident::$method:ident($($name:ident)?)),*) => {$(
        impl ser::$Trait for Tracer<'_> {
            type Ok = ();
            type Error = WriteError;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> WriteResult {
                value.serialize(self.again()$(.open(OutlineToken::Field($name)))?)
            }

            $(
                fn skip_field(&mut self, $name: &'static str) -> WriteResult {
                    self.again().open(OutlineToken::Skipped($name));
                    Ok(())
                }
            )?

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
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name)
}

struct CollectionTracer<'s> {
    tracer: Tracer<'s>,
    /// The position of the collection's own token.
    head: usize,
    is_flattened: bool,
}

impl CollectionTracer<'_> {
    /// Counts the element that has just been traced.
    fn end_element(&mut self) -> WriteResult {
        if let OutlineToken::Collection(len) = &mut self.tracer.outline.nodes[self.head].1 {
            *len += 1;
        }
        Ok(())
    }
}

impl ser::SerializeSeq for CollectionTracer<'_> {
    type Ok = ();
    type Error = WriteError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
        value.serialize(self.tracer.again())?;
        self.end_element()
    }

    fn end(self) -> WriteResult {
        Ok(())
    }
}

impl ser::SerializeMap for CollectionTracer<'_> {
    type Ok = ();
    type Error = WriteError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> WriteResult {
        let entry = self.tracer.again().open(OutlineToken::Tuple("(..)"));
        key.serialize(Tracer {
            is_key: self.is_flattened,
            ..entry
        })
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
        let depth = self.tracer.depth + 1;
        value.serialize(Tracer {
            depth,
            ..self.tracer.again()
        })?;
        self.end_element()
    }

    // Flattened fields are the struct's own, so one more or less is another structure.
    fn end(self) -> WriteResult {
        if self.is_flattened {
            self.tracer.outline.nodes[self.head].1 = OutlineToken::Collection(0);
        }
        Ok(())
    }
}
