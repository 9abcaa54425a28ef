//! Where each field of a definition is in a value's memory, and reading and writing it as a [`Value`].

use std::borrow::Cow;
use std::cell::Cell;

use once_cell::sync::OnceCell;

use super::field_type::{FieldDefinition, FieldType};
use super::scalar::Scalar;
use super::stored::{Data, DataMut, Extent, HeapValue};
use crate::entity::Entity;
use crate::value::{FieldError, FieldResult, Value, position_in};

/// The whole of a value, or a field at any depth. Its methods take memory that begins where it does.
pub(super) struct Node {
    pub kind: NodeKind,
    /// The memory of the default, which also gives the node's length.
    pub default: HeapValue,
}

pub(super) enum NodeKind {
    Scalar(Scalar),
    Text,
    /// A byte that says whether there is content, and then the content, which is the default if there is none.
    Option(Box<Node>),
    List(Box<Node>),
    Record(RecordNode),
}

/// Where the content of an option begins.
pub(super) const AFTER_FLAG: Extent = Extent {
    bytes: 1,
    children: 0,
};

#[derive(Default)]
pub(super) struct RecordNode {
    pub fields: Vec<FieldNode>,
    names: OnceCell<&'static [&'static str]>,
}

pub(super) struct FieldNode {
    name: String,
    pub start: Extent,
    pub node: Node,
}

impl RecordNode {
    /// The names of the fields, as serde wants them. They are never freed, so only a node that is kept is asked.
    pub fn names(&self) -> &'static [&'static str] {
        self.names.get_or_init(|| {
            let leak = |field: &FieldNode| &*field.name.clone().leak();
            Vec::from_iter(self.fields.iter().map(leak)).leak()
        })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    pub fn no_field(&self, name: &str) -> FieldError {
        FieldError::no_field(name, self.fields.iter().map(|field| &*field.name))
    }
}

/// Where a value that is being written comes from.
#[derive(Clone, Copy)]
pub(super) enum ValueOrigin<'a> {
    Caller,
    /// A default. Each element of a list brings defaults of its own, so a short definition could stand for a vast
    /// value. This has the bytes that elements may still take.
    Default(&'a Cell<usize>),
    /// Another version of the type. A field that this one lacks is dropped, and an option may have become its content.
    OtherVersion,
}

/// How many bytes the elements of all the lists in a definition's defaults may take.
const ROOM_FOR_DEFAULTS: usize = 64 << 10;

impl ValueOrigin<'_> {
    fn is_other_version(self) -> bool {
        matches!(self, Self::OtherVersion)
    }

    /// Fails if there is no room for a list of `count` such elements.
    fn make_room(self, element: &Node, count: usize) -> FieldResult {
        let Self::Default(room) = self else {
            return Ok(());
        };
        let needed = element.default.weight().saturating_mul(count);
        let Some(left) = room.get().checked_sub(needed) else {
            let cause = format!("the lists in defaults take more than {ROOM_FOR_DEFAULTS} bytes");
            return Err(FieldError::new(cause));
        };
        room.set(left);
        Ok(())
    }
}

impl Node {
    /// The node of a whole value. It fails if a default does not fit its field.
    pub fn of_fields(fields: &[FieldDefinition]) -> FieldResult<Self> {
        Self::record(fields, ValueOrigin::Default(&Cell::new(ROOM_FOR_DEFAULTS)))
    }

    fn record(fields: &[FieldDefinition], source: ValueOrigin<'_>) -> FieldResult<Self> {
        let mut record = RecordNode::default();
        let mut default = HeapValue::default();
        for field in fields {
            let node = Self::new(&field.field_type, &field.default, source);
            let node = node.map_err(|error| error.within(&field.name))?;
            let start = default.len();
            default.push(&node.default);
            record.fields.push(FieldNode {
                name: field.name.clone(),
                start,
                node,
            });
        }
        Ok(Self {
            kind: NodeKind::Record(record),
            default,
        })
    }

    fn new(field_type: &FieldType, default: &Value, source: ValueOrigin<'_>) -> FieldResult<Self> {
        let mut node = Self::with_zero(field_type, source)?;
        if !matches!(default, Value::Unit) {
            node.default = node.make(default, source)?;
        }
        Ok(node)
    }

    /// A node whose default is zero, or the like.
    fn with_zero(field_type: &FieldType, source: ValueOrigin<'_>) -> FieldResult<Self> {
        let mut default = HeapValue::default();
        let kind = match field_type {
            FieldType::Record(fields) if fields.is_empty() => {
                return Err(FieldError::new("a record needs at least one field"));
            }
            FieldType::Record(fields) => return Self::record(fields, source),
            FieldType::Optional(content) => {
                let content = Self::with_zero(content, source)?;
                default = HeapValue::zeroed(AFTER_FLAG);
                default.push(&content.default);
                NodeKind::Option(Box::new(content))
            }
            FieldType::List(element) => {
                default.children.push(HeapValue::default());
                NodeKind::List(Box::new(Self::with_zero(element, source)?))
            }
            FieldType::Text => {
                default.children.push(HeapValue::default());
                NodeKind::Text
            }
            scalar => {
                let scalar = Scalar::of(scalar).expect("all other types are scalars");
                default.bytes.resize(scalar.size(), 0);
                scalar.write(&scalar.zero(), &mut default.bytes)?;
                NodeKind::Scalar(scalar)
            }
        };
        Ok(Self { kind, default })
    }

    pub fn len(&self) -> Extent {
        self.default.len()
    }

    /// The memory of `value`, in which the fields that it does not give have their defaults.
    pub fn make(&self, value: &Value, source: ValueOrigin<'_>) -> FieldResult<HeapValue> {
        let mut made = self.default.clone();
        self.write(value, made.data_mut(), source)?;
        Ok(made)
    }

    /// Writes over memory that holds a default. After an error, it holds a mixture.
    fn write(&self, value: &Value, mut data: DataMut<'_>, source: ValueOrigin<'_>) -> FieldResult {
        match (&self.kind, value) {
            (NodeKind::Option(content), _) => {
                let given = value.as_optional();
                let had_content =
                    std::mem::replace(&mut data.bytes[0], given.is_some().into()) != 0;
                let mut data = data.skip(AFTER_FLAG);
                match given {
                    Some(given) => content.write(given, data, source)?,
                    None if had_content => data.assign(&content.default),
                    None => {}
                }
            }
            (_, Value::Optional(Some(content))) if source.is_other_version() => {
                self.write(content, data, source)?;
            }
            (NodeKind::Scalar(scalar), _) => scalar.write(value, data.bytes)?,
            (NodeKind::Text, _) => data.children[0].bytes = value.as_text()?.into(),
            (NodeKind::List(element), _) => {
                let mut list = HeapValue::default();
                let elements = value.as_list()?;
                source.make_room(element, elements.len())?;
                for (position, given) in elements.iter().enumerate() {
                    let written = element.write(given, list.push(&element.default), source);
                    written.map_err(|error| error.within(position))?;
                }
                data.children[0] = list;
            }
            (NodeKind::Record(_), Value::Unit) => {}
            (NodeKind::Record(record), Value::Record(given)) => {
                write_fields(record, given, data.reborrow(), source)?;
            }
            (NodeKind::Record(_), _) => return Err(FieldError::wrong_type("a record", value)),
        }
        Ok(())
    }

    pub fn read(&self, data: Data<'_>) -> Value {
        match &self.kind {
            NodeKind::Scalar(scalar) => scalar.read(data.bytes),
            NodeKind::Text => data.children[0].text().into(),
            NodeKind::Option(content) => {
                let content = content_of(data).map(|data| content.read(data));
                content.into()
            }
            NodeKind::List(element) => {
                let elements = element.each_in(&data.children[0]);
                Value::List(elements.map(|data| element.read(data)).collect())
            }
            NodeKind::Record(record) if record.fields.is_empty() => Value::Unit,
            NodeKind::Record(record) => {
                let read = |field: &FieldNode| field.node.read(data.skip(field.start));
                let values = record.fields.iter().map(read);
                Value::record(record.names().iter().copied().zip(values))
            }
        }
    }

    /// The elements of a list of this node.
    pub fn each_in<'a>(&self, list: &'a HeapValue) -> impl ExactSizeIterator<Item = Data<'a>> {
        let len = self.len();
        (0..list.count(len)).map(move |position| list.data().skip(len.times(position)))
    }

    pub fn map_entities(&self, mut data: DataMut<'_>, new: &mut dyn FnMut(Entity) -> Entity) {
        match &self.kind {
            NodeKind::Scalar(scalar) => scalar.map_entity(data.bytes, new),
            NodeKind::Text => {}
            NodeKind::Option(content) => {
                if content_of(data.shared()).is_some() {
                    content.map_entities(data.skip(AFTER_FLAG), new);
                }
            }
            NodeKind::List(element) => {
                let list = &mut data.children[0];
                for position in 0..list.count(element.len()) {
                    let start = element.len().times(position);
                    element.map_entities(list.data_mut().skip(start), new);
                }
            }
            NodeKind::Record(record) => {
                for field in &record.fields {
                    let data = data.reborrow().skip(field.start);
                    field.node.map_entities(data, new);
                }
            }
        }
    }

    pub fn holds_handles(&self) -> bool {
        match &self.kind {
            NodeKind::Scalar(scalar) => *scalar == Scalar::Entity,
            NodeKind::Text => false,
            NodeKind::Option(inner) | NodeKind::List(inner) => inner.holds_handles(),
            NodeKind::Record(record) => {
                record.fields.iter().any(|field| field.node.holds_handles())
            }
        }
    }

    /// Finds the part that has this name.
    pub fn part(&self, name: &str, data: Data<'_>) -> FieldResult<NodePart<'_>> {
        match &self.kind {
            NodeKind::Record(record) => {
                let position = record.position(name).ok_or_else(|| record.no_field(name))?;
                let FieldNode { start, node, .. } = &record.fields[position];
                Ok(NodePart::at(node, *start))
            }
            NodeKind::List(element) => {
                let position = position_in(name, data.children[0].count(element.len()))?;
                Ok(NodePart {
                    is_element: true,
                    ..NodePart::at(element, element.len().times(position))
                })
            }
            NodeKind::Option(content) if content_of(data).is_some() => {
                let mut part = content.part(name, data.skip(AFTER_FLAG))?;
                if !part.is_element {
                    part.start = part.start.plus(AFTER_FLAG);
                }
                Ok(part)
            }
            _ => {
                let value = self.read(data);
                Err(FieldError::new(format_args!(
                    "{value} has no field `{name}`"
                )))
            }
        }
    }
}

/// The memory of an option's content, if it has some.
pub(super) fn content_of(option: Data<'_>) -> Option<Data<'_>> {
    (option.bytes[0] != 0).then(|| option.skip(AFTER_FLAG))
}

fn write_fields(
    record: &RecordNode,
    given: &[(Cow<'static, str>, Value)],
    mut data: DataMut<'_>,
    source: ValueOrigin<'_>,
) -> FieldResult {
    for (count, (name, value)) in given.iter().enumerate() {
        let Some(position) = record.position(name) else {
            if source.is_other_version() {
                continue;
            }
            return Err(record.no_field(name));
        };
        if given[..count].iter().any(|(earlier, _)| earlier == name) {
            return Err(FieldError::new("it is given twice").within(name));
        }
        let FieldNode { start, node, .. } = &record.fields[position];
        let written = node.write(value, data.reborrow().skip(*start), source);
        written.map_err(|error| error.within(name))?;
    }
    Ok(())
}

/// A part of a node, with the way from the memory of that node to its own.
pub(super) struct NodePart<'n> {
    pub node: &'n Node,
    /// Whether the part is an element of the node's first child, and not in the node's own memory.
    is_element: bool,
    pub start: Extent,
}

impl<'n> NodePart<'n> {
    fn at(node: &'n Node, start: Extent) -> Self {
        Self {
            node,
            is_element: false,
            start,
        }
    }

    pub fn enter<'a>(&self, data: Data<'a>) -> Data<'a> {
        if self.is_element {
            return data.children[0].data().skip(self.start);
        }
        data.skip(self.start)
    }

    pub fn enter_mut<'a>(&self, data: DataMut<'a>) -> DataMut<'a> {
        if self.is_element {
            return data.children[0].data_mut().skip(self.start);
        }
        data.skip(self.start)
    }
}
