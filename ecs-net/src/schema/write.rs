//! Writing a value in postcard, if that is sure to be read back as it was.
//!
//! postcard has no names, so a field that serde leaves out would shift all the others, and a skipped variant would
//! shift the numbers of the rest. This writer follows the schema, and gives up where the value departs from it.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};

use super::node::{DEEPEST, Leaf, Member, Node, NodeId, Schema};
use crate::wire::put;

/// The value must travel as text.
#[derive(Debug)]
pub struct Unfit;

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the value does not fit postcard")
    }
}

impl std::error::Error for Unfit {}

impl ser::Error for Unfit {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

type Written = Result<(), Unfit>;

#[inline]
fn require(holds: bool) -> Written {
    if holds { Ok(()) } else { Err(Unfit) }
}

impl Schema {
    /// Appends a value. After an error, a part of it may have been appended.
    #[inline]
    pub fn write<T: Serialize + ?Sized>(&self, value: &T, out: &mut Vec<u8>) -> Written {
        value.serialize(Writer {
            nodes: &self.nodes,
            node: &self.nodes[0],
            levels: DEEPEST - 1,
            out,
        })
    }
}

struct Writer<'a> {
    nodes: &'a [Node],
    node: &'a Node,
    levels: u32,
    out: &'a mut Vec<u8>,
}

impl<'a> Writer<'a> {
    #[inline]
    fn leaf<T: Serialize + ?Sized>(self, leaf: Leaf, value: &T) -> Written {
        require(matches!(*self.node, Node::Leaf(own) if own == leaf))?;
        put(self.out, value);
        Ok(())
    }

    #[inline]
    fn part<T: Serialize + ?Sized>(&mut self, node: NodeId, value: &T) -> Written {
        value.serialize(Writer {
            nodes: self.nodes,
            node: &self.nodes[node],
            levels: self.levels.checked_sub(1).ok_or(Unfit)?,
            out: self.out,
        })
    }

    /// Writes the number of a variant, and goes on to its content.
    fn variant(mut self, name: &str) -> Result<Self, Unfit> {
        let Node::Enum(variants) = self.node else {
            return Err(Unfit);
        };
        let index = variants.iter().position(|variant| variant.is_called(name));
        let index = index.ok_or(Unfit)?;
        put(self.out, &(index as u32));
        self.node = &self.nodes[variants[index].node];
        self.levels = self.levels.checked_sub(1).ok_or(Unfit)?;
        Ok(self)
    }

    fn counted(self, entry: &'a [NodeId], len: Option<usize>) -> Result<Entries<'a>, Unfit> {
        let left = len.ok_or(Unfit)?;
        put(self.out, &(left as u64));
        Ok(Entries {
            start: self.out.len(),
            writer: self,
            entry,
            left,
        })
    }
}

impl Member {
    #[inline]
    fn is_called(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }
}

macro_rules! leaves {
    ($($method:ident $Leaf:ident $Type:ty,)*) => {$(
        #[inline]
        fn $method(self, value: $Type) -> Written {
            self.leaf(Leaf::$Leaf, &value)
        }
    )*};
}

impl<'a> Serializer for Writer<'a> {
    type Ok = ();
    type Error = Unfit;
    type SerializeSeq = Entries<'a>;
    type SerializeMap = Entries<'a>;
    type SerializeTuple = Remaining<'a, NodeId>;
    type SerializeTupleStruct = Remaining<'a, NodeId>;
    type SerializeTupleVariant = Remaining<'a, NodeId>;
    type SerializeStruct = Remaining<'a, Member>;
    type SerializeStructVariant = Remaining<'a, Member>;

    leaves! {
        serialize_bool Bool bool,
        serialize_i8 I8 i8,
        serialize_i16 I16 i16,
        serialize_i32 I32 i32,
        serialize_i64 I64 i64,
        serialize_i128 I128 i128,
        serialize_u8 U8 u8,
        serialize_u16 U16 u16,
        serialize_u32 U32 u32,
        serialize_u64 U64 u64,
        serialize_u128 U128 u128,
        serialize_f32 F32 f32,
        serialize_f64 F64 f64,
        serialize_char Char char,
        serialize_str Text &str,
        serialize_bytes Bytes &[u8],
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_unit(self) -> Written {
        self.leaf(Leaf::Unit, &())
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        self.serialize_unit()
    }

    fn serialize_none(self) -> Written {
        require(matches!(self.node, Node::Optional(_)))?;
        put(self.out, &false);
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Written {
        let Node::Optional(content) = *self.node else {
            return Err(Unfit);
        };
        put(self.out, &true);
        self.part(content, value)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        // A wrapper takes no bytes, and one with `try_from` is read as its bare content.
        if !matches!(self.node, Node::Tuple(parts) if parts.len() == 1) {
            return value.serialize(self);
        }
        let mut parts = self.serialize_tuple(1)?;
        parts.next(value)?;
        parts.finish()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Written {
        self.variant(name)?.serialize_unit()
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Written {
        value.serialize(self.variant(name)?)
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Entries<'a>, Unfit> {
        let Node::List(element) = self.node else {
            return Err(Unfit);
        };
        self.counted(std::slice::from_ref(element), len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Entries<'a>, Unfit> {
        let Node::Map(entry) = self.node else {
            return Err(Unfit);
        };
        self.counted(entry, len)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeTuple, Unfit> {
        match self.node {
            Node::Tuple(parts) => Ok(Remaining(self, parts)),
            Node::Handle(parts) => Ok(Remaining(self, parts)),
            _ => Err(Unfit),
        }
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, len: usize) -> Result<Self::SerializeTuple, Unfit> {
        self.serialize_tuple(len)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        len: usize,
    ) -> Result<Self::SerializeTuple, Unfit> {
        self.variant(name)?.serialize_tuple(len)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self::SerializeStruct, Unfit> {
        match self.node {
            Node::Struct(fields) => Ok(Remaining(self, fields)),
            _ => Err(Unfit),
        }
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Self::SerializeStruct, Unfit> {
        self.variant(name)?.serialize_struct(name, len)
    }
}

/// A tuple or a struct, with the parts that it has yet to be given.
struct Remaining<'a, P>(Writer<'a>, &'a [P]);

impl<P> Remaining<'_, P> {
    #[inline]
    fn finish(self) -> Written {
        require(self.1.is_empty())
    }
}

impl Remaining<'_, NodeId> {
    #[inline]
    fn next<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        let node = self.1.split_off_first().ok_or(Unfit)?;
        self.0.part(*node, value)
    }
}

impl Remaining<'_, Member> {
    #[inline]
    fn next<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Written {
        let field = self.1.split_off_first().ok_or(Unfit)?;
        require(field.is_called(name))?;
        self.0.part(field.node, value)
    }
}

macro_rules! compounds {
    ($($Trait:ident $Part:ident $method:ident($($name:ident)?),)*) => {$(
        impl ser::$Trait for Remaining<'_, $Part> {
            type Ok = ();
            type Error = Unfit;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Written {
                self.next($($name,)? value)
            }

            #[inline]
            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

compounds! {
    SerializeTuple NodeId serialize_element(),
    SerializeTupleStruct NodeId serialize_field(),
    SerializeTupleVariant NodeId serialize_field(),
    SerializeStruct Member serialize_field(name),
    SerializeStructVariant Member serialize_field(name),
}

/// A list or a map.
struct Entries<'a> {
    writer: Writer<'a>,
    /// The node of an element, or those of a key and a value.
    entry: &'a [NodeId],
    left: usize,
    /// Where the present entry begins.
    start: usize,
}

impl Entries<'_> {
    fn end_entry<T: Serialize + ?Sized>(&mut self, last: &T) -> Written {
        self.writer.part(self.entry[self.entry.len() - 1], last)?;
        self.left = self.left.checked_sub(1).ok_or(Unfit)?;
        // A reader refuses entries without bytes, as a count could have it loop for ever.
        let start = std::mem::replace(&mut self.start, self.writer.out.len());
        require(self.start > start)
    }
}

impl ser::SerializeSeq for Entries<'_> {
    type Ok = ();
    type Error = Unfit;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.end_entry(value)
    }

    fn end(self) -> Written {
        require(self.left == 0)
    }
}

impl ser::SerializeMap for Entries<'_> {
    type Ok = ();
    type Error = Unfit;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.writer.part(self.entry[0], key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.end_entry(value)
    }

    fn end(self) -> Written {
        require(self.left == 0)
    }
}
