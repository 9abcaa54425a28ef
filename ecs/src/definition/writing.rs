//! Serialising a value just as a struct with the same fields would be, so that saves and checksums agree with those of
//! such a struct.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::node::{Node, NodeKind, content_of};
use super::stored::Data;

/// What serde is told that each record is called. No form writes it.
pub(super) const RECORD_NAME: &str = "Record";

#[derive(Clone, Copy)]
pub(super) struct NodeValue<'a>(pub &'a Node, pub Data<'a>);

impl Serialize for NodeValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(node, data) = *self;
        match &node.kind {
            NodeKind::Scalar(scalar) => scalar.serialize(data.bytes, serializer),
            NodeKind::Text => serializer.serialize_str(data.children[0].text()),
            NodeKind::Option(content) => {
                let content = content_of(data).map(|data| Self(content, data));
                content.serialize(serializer)
            }
            NodeKind::List(element) => {
                let elements = element.each_in(&data.children[0]);
                serializer.collect_seq(elements.map(|data| Self(element, data)))
            }
            NodeKind::Record(record) if record.fields.is_empty() => serializer.serialize_unit(),
            NodeKind::Record(record) => {
                let mut fields = serializer.serialize_struct(RECORD_NAME, record.fields.len())?;
                for (name, field) in record.names().iter().zip(&record.fields) {
                    fields.serialize_field(name, &Self(&field.node, data.skip(field.start)))?;
                }
                fields.end()
            }
        }
    }
}
