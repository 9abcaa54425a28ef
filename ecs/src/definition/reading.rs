//! Deserialising a value as a struct would be that has the same fields, each with `#[serde(default)]`.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use smallvec::{SmallVec, smallvec};

use super::node::{AFTER_FLAG, FieldNode, Node, NodeKind, RecordNode};
use super::schema::Schema;
use super::stored::{DataMut, HeapValue};
use super::writing::RECORD_NAME;
use crate::component::AnyValue;

/// Reads a whole value.
#[derive(Clone, Copy)]
pub(crate) struct ValueSeed<'s>(pub &'s Schema);

impl<'de> DeserializeSeed<'de> for ValueSeed<'_> {
    type Value = Box<AnyValue>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        let Schema {
            root, container, ..
        } = self.0;
        let mut value = root.default.clone();
        NodeSeed(root, value.data_mut()).deserialize(from)?;
        Ok((container.pack)(value))
    }
}

/// Reads over memory that holds a default.
struct NodeSeed<'a>(&'a Node, DataMut<'a>);

impl<'de> DeserializeSeed<'de> for NodeSeed<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let Self(node, data) = self;
        match &node.kind {
            NodeKind::Scalar(scalar) => scalar.deserialize(from, data.bytes),
            NodeKind::Text => {
                data.children[0].bytes = String::deserialize(from)?.into_bytes();
                Ok(())
            }
            NodeKind::Option(content) => from.deserialize_option(OptionVisitor(content, data)),
            NodeKind::List(element) => {
                data.children[0] = from.deserialize_seq(ListVisitor(element))?;
                Ok(())
            }
            NodeKind::Record(record) if record.fields.is_empty() => <()>::deserialize(from),
            NodeKind::Record(record) => {
                from.deserialize_struct(RECORD_NAME, record.names(), RecordVisitor(record, data))
            }
        }
    }
}

/// It has the node of the content, and the memory of the option.
struct OptionVisitor<'a>(&'a Node, DataMut<'a>);

impl<'de> Visitor<'de> for OptionVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an option")
    }

    fn visit_none<E>(self) -> Result<(), E> {
        let Self(content, data) = self;
        data.bytes[0] = 0;
        data.skip(AFTER_FLAG).assign(&content.default);
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let Self(content, data) = self;
        data.bytes[0] = 1;
        NodeSeed(content, data.skip(AFTER_FLAG)).deserialize(from)
    }
}

/// It has the node of the elements.
struct ListVisitor<'a>(&'a Node);

impl<'de> Visitor<'de> for ListVisitor<'_> {
    type Value = HeapValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<HeapValue, A::Error> {
        let Self(element) = self;
        let mut list = HeapValue::default();
        loop {
            let next = NodeSeed(element, list.push(&element.default));
            if elements.next_element_seed(next)?.is_none() {
                list.pop(&element.default);
                list.bytes.shrink_to_fit();
                list.children.shrink_to_fit();
                return Ok(list);
            }
        }
    }
}

struct RecordVisitor<'a>(&'a RecordNode, DataMut<'a>);

impl RecordVisitor<'_> {
    fn field(&mut self, position: usize) -> NodeSeed<'_> {
        let FieldNode { start, node, .. } = &self.0.fields[position];
        NodeSeed(node, self.1.reborrow().skip(*start))
    }
}

impl<'de> Visitor<'de> for RecordVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a record")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        for position in 0..self.0.fields.len() {
            if fields.next_element_seed(self.field(position))?.is_none() {
                return Err(Error::invalid_length(position, &self));
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        let mut is_read: SmallVec<[bool; 32]> = smallvec![false; self.0.fields.len()];
        while let Some(position) = fields.next_key_seed(FieldPosition(self.0))? {
            let Some(position) = position else {
                // The caller sees this, and decides whether an unknown field is an error.
                fields.next_value::<IgnoredAny>()?;
                continue;
            };
            if std::mem::replace(&mut is_read[position], true) {
                return Err(Error::duplicate_field(self.0.names()[position]));
            }
            fields.next_value_seed(self.field(position))?;
        }
        Ok(())
    }
}

/// Reads a name, and gives the position of its field.
struct FieldPosition<'a>(&'a RecordNode);

impl<'de> DeserializeSeed<'de> for FieldPosition<'_> {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for FieldPosition<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.0.position(name))
    }
}
