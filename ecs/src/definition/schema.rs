//! One version of a type, with all that can be done with its values.

use std::fmt;

use serde::Serialize;

use super::declaration::Definition;
use super::node::{Node, NodeKind, ValueOrigin};
use super::scalar::Scalar;
use super::stored::Container;
use super::writing::NodeValue;
use crate::component::{AnyValue, ComponentId, ComponentVTable, DefinedType};
use crate::error::Error;
use crate::value::{FieldResult, FromValue, PlainValue, Value};

/// A definition with the layout of its values. Its methods take only values of its own version.
pub(crate) struct Schema {
    pub definition: Definition,
    pub(super) root: Node,
    pub(super) container: Container,
}

impl Schema {
    /// Makes the id of a new version, which is never freed. The definition must have passed its check.
    ///
    /// `earlier` is another version of its name, if there is one. `describe` adds what the layers above attach.
    pub fn make_id(
        definition: Definition,
        earlier: Option<ComponentId>,
        describe: fn(&'static Self, &mut ComponentVTable),
    ) -> ComponentId {
        let root = Node::of_fields(definition.fields()).expect("the defaults have been checked");
        let schema: &'static Self = Box::leak(Box::new(Self {
            container: Container::for_len(root.len()),
            root,
            definition,
        }));
        let definition = &schema.definition;
        let meta = Box::leak(Box::new(definition.meta()));
        let carrier = schema.container.carrier;
        carrier.make_id(meta, definition.track, earlier, |vtable| {
            vtable.defined = Some(schema);
            vtable.is_transient = definition.transient;
            vtable.attach(schema);
            if schema.root.holds_handles() {
                vtable.map_entities = Some(Box::new(|value, new| {
                    let data = (schema.container.data_mut)(value);
                    schema.root.map_entities(data, new);
                }));
            }
            describe(schema, vtable);
        })
    }

    /// `None` for a compiled type.
    pub fn of(id: ComponentId) -> Option<&'static Self> {
        id.defined_type()?;
        id.info().vtable.attachments().next().copied()
    }

    /// A value in which the fields that are not given have their defaults.
    pub fn make(&self, value: &Value) -> FieldResult<Box<AnyValue>> {
        let made = self.root.make(value, ValueOrigin::Caller)?;
        Ok((self.container.pack)(made))
    }

    pub fn default_value(&self) -> Box<AnyValue> {
        (self.container.pack)(self.root.default.clone())
    }

    pub fn serializable<'v>(&'v self, value: &'v AnyValue) -> impl Serialize + 'v {
        NodeValue(&self.root, (self.container.data)(value))
    }

    pub fn field(&self, value: &AnyValue, path: &[&str]) -> FieldResult<Value> {
        let NodeValue(node, data) = self.find(value, path)?;
        Ok(node.read(data))
    }

    fn find<'v>(&'v self, value: &'v AnyValue, path: &[&str]) -> FieldResult<NodeValue<'v>> {
        let mut node = &self.root;
        let mut data = (self.container.data)(value);
        for (depth, name) in path.iter().enumerate() {
            let part = node.part(name, data);
            let part = part.map_err(|error| error.within_all(&path[..depth]))?;
            data = part.enter(data);
            node = part.node;
        }
        Ok(NodeValue(node, data))
    }

    /// Checks a write of one field, and returns a function that makes it, which must be given the same value.
    ///
    /// There are two steps, as a pool counts a value as changed once it has given it out for writing.
    pub fn prepare_write<'s>(
        &'s self,
        value: &AnyValue,
        path: &'s [&'s str],
        new: &Value,
    ) -> FieldResult<impl FnOnce(&mut AnyValue) + use<'s>> {
        let NodeValue(node, _) = self.find(value, path)?;
        let made = node.make(new, ValueOrigin::Caller);
        let made = made.map_err(|error| error.within_all(path))?;
        Ok(move |value: &mut AnyValue| {
            let mut node = &self.root;
            let mut data = (self.container.data_mut)(value);
            for name in path {
                let part = node.part(name, data.shared()).expect("it has been found");
                data = part.enter_mut(data);
                node = part.node;
            }
            data.assign(&made);
        })
    }

    /// Checks a path as far as the definition alone can. It returns the field if that is a scalar which every value has
    /// at the same place.
    pub fn resolve(&self, path: &[&str]) -> FieldResult<Option<ScalarField>> {
        let mut node = &self.root;
        let mut offset = 0;
        for (depth, name) in path.iter().enumerate() {
            if matches!(node.kind, NodeKind::Option(_) | NodeKind::List(_)) {
                return Ok(None);
            }
            let part = node.part(name, node.default.data());
            let part = part.map_err(|error| error.within_all(&path[..depth]))?;
            offset += part.start.bytes;
            node = part.node;
        }
        match node.kind {
            NodeKind::Scalar(scalar) => {
                let offset = offset.try_into().expect("a definition has few fields");
                Ok(Some(ScalarField { scalar, offset }))
            }
            _ => Ok(None),
        }
    }

    /// The bytes in which a [`ScalarField`] is.
    pub fn bytes<'v>(&self, value: &'v AnyValue) -> &'v [u8] {
        (self.container.data)(value).bytes
    }

    /// As [`bytes`](Self::bytes), to change.
    pub fn bytes_mut<'v>(&self, value: &'v mut AnyValue) -> &'v mut [u8] {
        (self.container.data_mut)(value).bytes
    }
}

impl DefinedType for Schema {
    fn convert(&self, from: ComponentId, value: &AnyValue) -> Result<Box<AnyValue>, Error> {
        let from = Self::of(from).expect("all versions of a type are defined at run time");
        let fields = from.field(value, &[])?;
        let made = self.root.make(&fields, ValueOrigin::OtherVersion);
        let made = made.map_err(|error| {
            let error = error.of(self.definition.id());
            error.while_doing("a value of another definition does not fit")
        })?;
        Ok((self.container.pack)(made))
    }

    fn debug(&self, value: &AnyValue, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let definition = &self.definition;
        let name = definition.shown_name();
        match self.root.read((self.container.data)(value)) {
            Value::Unit => f.write_str(name),
            fields => write!(f, "{name}{fields}"),
        }
    }
}

/// A number, a boolean or a handle that is at the same place in every value of one version.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarField {
    scalar: Scalar,
    offset: u16,
}

/// Each method takes the bytes of the whole value, and otherwise does what that of [`Scalar`] does.
impl ScalarField {
    pub fn read(self, bytes: &[u8]) -> Value {
        self.scalar.read(&bytes[self.offset.into()..])
    }

    /// Says whether [`write`](Self::write) would fail.
    pub fn check(self, value: &Value) -> FieldResult {
        self.scalar.write(value, &mut [0; size_of::<u64>()])
    }

    pub fn write(self, value: &Value, bytes: &mut [u8]) -> FieldResult {
        self.scalar.write(value, &mut bytes[self.offset.into()..])
    }

    #[inline(always)]
    pub fn read_plain<T: FromValue>(self, bytes: &[u8]) -> Option<T> {
        self.scalar.read_plain(bytes.get(self.offset.into()..)?)
    }

    #[inline(always)]
    pub fn takes(self, plain: PlainValue) -> bool {
        self.scalar.takes(plain)
    }

    #[inline(always)]
    pub fn write_plain(self, plain: PlainValue, bytes: &mut [u8]) -> Option<()> {
        let own = bytes.get_mut(self.offset.into()..)?;
        self.scalar.write_plain(plain, own)
    }
}

impl ComponentId {
    /// The definition that this id was given out for, or `None` for a compiled type.
    ///
    /// If the type has been defined again since, ask the world for the id anew, with
    /// [`component_with_id`](crate::World::component_with_id).
    pub fn definition(self) -> Option<&'static Definition> {
        Schema::of(self).map(|schema| &schema.definition)
    }
}
