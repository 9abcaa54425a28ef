//! The schema of a run-time type, and reading its values.

use ecs::{Definition, Entity, Error, FieldDefinition, FieldType, Value};

use super::node::{Leaf, Member, Node, NodeId, Schema};
use crate::wire::{Reader, malformed};

impl Schema {
    pub fn of_definition(definition: &Definition) -> Self {
        let mut nodes = Vec::new();
        let whole = FieldType::Record(definition.fields().to_vec());
        add(&whole, &mut nodes);
        Self::new(nodes)
    }
}

fn add(field_type: &FieldType, nodes: &mut Vec<Node>) -> NodeId {
    let id = nodes.len();
    nodes.push(Node::Unknown);
    nodes[id] = match field_type {
        FieldType::Bool => Node::Leaf(Leaf::Bool),
        FieldType::I8 => Node::Leaf(Leaf::I8),
        FieldType::I16 => Node::Leaf(Leaf::I16),
        FieldType::I32 => Node::Leaf(Leaf::I32),
        FieldType::I64 => Node::Leaf(Leaf::I64),
        FieldType::U8 => Node::Leaf(Leaf::U8),
        FieldType::U16 => Node::Leaf(Leaf::U16),
        FieldType::U32 => Node::Leaf(Leaf::U32),
        FieldType::U64 => Node::Leaf(Leaf::U64),
        FieldType::F32 => Node::Leaf(Leaf::F32),
        FieldType::F64 => Node::Leaf(Leaf::F64),
        FieldType::Text => Node::Leaf(Leaf::Text),
        FieldType::Entity => Node::Handle([add(&FieldType::U32, nodes); 2]),
        FieldType::Optional(content) => Node::Optional(add(content, nodes)),
        FieldType::List(element) => Node::List(add(element, nodes)),
        FieldType::Record(fields) if fields.is_empty() => Node::Leaf(Leaf::Unit),
        FieldType::Record(fields) => {
            let member = |field: &FieldDefinition| Member {
                names: vec![field.name.clone()],
                node: add(&field.field_type, nodes),
            };
            Node::Struct(fields.iter().map(member).collect())
        }
        _ => Node::Unknown,
    };
    id
}

/// Decodes a record with these fields, whose bytes have passed [`Schema::take_value`].
pub fn read_defined(fields: &[FieldDefinition], reader: &mut Reader<'_>) -> Result<Value, Error> {
    let mut values = Vec::with_capacity(fields.len());
    for field in fields {
        values.push((field.name.clone(), read(&field.field_type, reader)?));
    }
    Ok(Value::record(values))
}

fn read(field_type: &FieldType, reader: &mut Reader<'_>) -> Result<Value, Error> {
    Ok(match field_type {
        FieldType::Bool => reader.take::<bool>()?.into(),
        FieldType::I8 => reader.take::<i8>()?.into(),
        FieldType::I16 | FieldType::I32 | FieldType::I64 => reader.take::<i64>()?.into(),
        FieldType::U8 => reader.take::<u8>()?.into(),
        FieldType::U16 | FieldType::U32 | FieldType::U64 => reader.take::<u64>()?.into(),
        FieldType::F32 => reader.take::<f32>()?.into(),
        FieldType::F64 => reader.take::<f64>()?.into(),
        FieldType::Text => reader.take::<&str>()?.into(),
        FieldType::Entity => reader.take::<Entity>()?.into(),
        FieldType::Optional(content) if reader.take()? => Some(read(content, reader)?).into(),
        FieldType::Optional(_) => Value::Optional(None),
        FieldType::List(element) => {
            let elements = (0..reader.number()?).map(|_| read(element, reader));
            Value::List(elements.collect::<Result<_, _>>()?)
        }
        FieldType::Record(fields) => read_defined(fields, reader)?,
        _ => return Err(malformed("a value that must be text is not")),
    })
}
