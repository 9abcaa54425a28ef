//! A value together with the id of its type, borrowed or owned.

use std::fmt;

use ron::extensions::Extensions;
use serde::ser::{Error as _, Serialize, Serializer};

use crate::codec::binary::{self, BinaryList};
use crate::codec::fault::Fault;
use crate::codec::handles::Remap;
use crate::codec::reader::{Payload, ReadNotes};
use crate::codec::table::{Codec, SavedType};
use crate::codec::text::write_value;
use crate::codec::tree::TreeEditor;
use crate::component::{AnyValue, Component, ComponentId};
use crate::definition::Schema;
use crate::error::{Error, ErrorKind};
use crate::storage::Boxed;
use crate::value::{FieldPath, Value};
use crate::world::{DynamicBundle, Shown};

/// The codec of a type, or an error that says how to give it one.
pub(super) fn codec_of(id: ComponentId) -> Result<&'static Codec, Error> {
    Codec::of(id).ok_or_else(|| {
        let message = format!(
            "the fields of `{id}` cannot be reached by id; derive `Serialize` and `Deserialize` \
             for it, and if it is generic, also give it `save`"
        );
        Error::new(ErrorKind::Missing, message)
    })
}

pub(super) fn editor_of(id: ComponentId) -> Result<TreeEditor, Error> {
    Ok(TreeEditor::new(id, codec_of(id)?))
}

impl ComponentId {
    /// Whether the fields of a value can be read and written by id. That takes a run-time type, a tag, or serde's traits.
    pub fn has_fields(self) -> bool {
        Codec::of(self).is_some()
    }
}

/// A component, a resource or a link's data, borrowed without its Rust type. See [`World::get_by_id`](crate::World::get_by_id).
///
/// It is `Serialize`, and its `Debug` is that of its type. The methods that return a `Result` fail unless the type
/// [has fields](ComponentId::has_fields).
#[derive(Clone, Copy)]
pub struct ComponentRef<'v> {
    /// The version of the type that the value has.
    id: ComponentId,
    value: &'v AnyValue,
}

impl<'v> ComponentRef<'v> {
    pub(super) fn new(id: ComponentId, value: &'v AnyValue) -> Self {
        Self { id, value }
    }

    /// The value's type.
    pub fn id(self) -> ComponentId {
        self.id
    }

    /// The value, if its type is the compiled component or relation `T`.
    pub fn downcast<T: 'static>(self) -> Option<&'v T> {
        // The bytes of a run-time type are nobody's business.
        let is_compiled = self.id.defined_type().is_none();
        self.value.downcast_ref().filter(|_| is_compiled)
    }

    /// The whole value as a tree.
    pub fn to_value(self) -> Result<Value, Error> {
        self.field("")
    }

    /// One field.
    ///
    /// # Errors
    /// If the value has none at this path, or serde leaves it out.
    pub fn field(self, path: impl FieldPath) -> Result<Value, Error> {
        let path = &path.names();
        let field = match Schema::of(self.id) {
            Some(schema) => schema.field(self.value, path),
            None => editor_of(self.id)?.into_field(self.value, path),
        };
        field.map_err(|error| error.of(self.id))
    }

    /// A value that has `new` at the path, and is otherwise equal to this one.
    ///
    /// # Errors
    /// As [`World::set_field`](crate::World::set_field).
    pub fn with_field(
        self,
        path: impl FieldPath,
        new: impl Into<Value>,
    ) -> Result<ComponentValue, Error> {
        self.with_value_at(&path.names(), new.into())
    }

    fn with_value_at(self, path: &[&str], new: Value) -> Result<ComponentValue, Error> {
        let Self { id, value } = self;
        let Some(schema) = Schema::of(id) else {
            let mut editor = editor_of(id)?;
            let edited = editor.with_field(value, path, new);
            edited.map_err(|error| error.of(id))?;
            return Ok(ComponentValue::of_box(id, editor.into_made()));
        };
        let write = schema.prepare_write(value, path, &new);
        let write = write.map_err(|error| error.of(id))?;
        let copy = Boxed::clone_of(id, value).expect("a run-time type can be cloned");
        let mut copy = copy.into_value();
        write(&mut *copy);
        Ok(ComponentValue::of_box(id, copy))
    }

    /// Whether the value would come back whole from its tree, its text or its bytes. It would not if serde skips a part,
    /// and is not known to if it has a struct inside it and no `Debug`.
    pub fn is_lossless(self) -> bool {
        let is_kept = |mut editor: TreeEditor| editor.check_round_trip(self.value).is_ok();
        self.id.defined_type().is_some() || editor_of(self.id).is_ok_and(is_kept)
    }

    /// The names of the variants that the field at this path can have. There are none unless it is a compiled enum
    /// whose variants serde tells apart by name.
    pub fn variants(self, path: impl FieldPath) -> &'static [&'static str] {
        match editor_of(self.id) {
            Ok(mut editor) if self.id.defined_type().is_none() => {
                editor.variants(self.value, &path.names())
            }
            _ => &[],
        }
    }

    /// The value as one line of RON, as a text save has it.
    pub fn to_text(self) -> Result<String, Error> {
        let erased = codec_of(self.id)?.erase.of(self.value);
        write_value(&erased).map_err(|cause| self.unwritable(cause))
    }

    /// The value with the names of its fields, as a binary save has it.
    pub fn to_bytes(self) -> Result<Vec<u8>, Error> {
        let erased = codec_of(self.id)?.erase.of(self.value);
        let mut list = BinaryList::default();
        let written = match SavedType::of(self.id) {
            Some(saved) => saved.write(&[self.value], &mut list),
            None => binary::write([erased].into_iter(), &mut list),
        };
        written.map_err(|cause| self.unwritable(cause))?;
        Ok([list.shape, list.data].concat())
    }

    /// Whether `Debug` shows the value, and not only its type's name.
    #[cfg(feature = "inspector")]
    pub(crate) fn is_debug(self) -> bool {
        self.id.can_debug(self.value)
    }

    fn unwritable(self, cause: impl fmt::Display) -> Error {
        let message = format!("`{}` cannot be written: {cause}", self.id);
        Error::new(ErrorKind::BadValue, message)
    }
}

impl Serialize for ComponentRef<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let codec = codec_of(self.id).map_err(S::Error::custom)?;
        codec.erase.of(self.value).serialize(serializer)
    }
}

/// Shows the type's name, and the value if the type is `Debug`.
impl fmt::Debug for ComponentRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Shown(self.id, self.value).fmt(f)
    }
}

/// A component, a resource or a link's data, owned without its Rust type.
///
/// Put it in a world with [`World::insert_value`](crate::World::insert_value), or in a bundle with
/// [`DynamicBundle::insert_value`]. If its type is defined again meanwhile, its fields are kept by name.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::{ComponentValue, Definition, Value};
///
/// let mut world = World::new();
/// let poison = world.define(Definition::new("mod.poison").field("turns", 3))?;
/// let mut bundle = DynamicBundle::new();
/// bundle.insert_value(ComponentValue::from_text(poison, "(turns: 5)")?)?;
/// let victim = world.spawn(bundle);
/// assert_eq!(world.field(victim, poison, "turns")?, Value::from(5));
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct ComponentValue {
    /// The version of the type that the value has.
    id: ComponentId,
    value: Box<AnyValue>,
}

impl ComponentValue {
    /// `value` is of the id's type, or the data of its relation.
    pub(super) fn of_box(id: ComponentId, value: Box<AnyValue>) -> Self {
        Self { id, value }
    }

    pub(super) fn into_box(self) -> Box<AnyValue> {
        self.value
    }

    /// Makes a value from a tree. A field that is not given has its default, which for a compiled type takes
    /// `#[serde(default)]`.
    ///
    /// # Errors
    /// If a field is unknown or missing, has the wrong type or is out of range. The message names it.
    pub fn new(id: ComponentId, value: impl Into<Value>) -> Result<Self, Error> {
        Self::of_tree(id, value.into())
    }

    fn of_tree(id: ComponentId, tree: Value) -> Result<Self, Error> {
        let value = match Schema::of(id) {
            Some(schema) => schema.make(&tree).map_err(|error| error.of(id))?,
            None => {
                let mut editor = editor_of(id)?;
                editor.make(tree).map_err(|error| error.of(id))?;
                editor.into_made()
            }
        };
        Ok(Self { id, value })
    }

    /// A value for a person to fill in: the defaults of a run-time type, and zeros, empty collections and first
    /// variants for a compiled one. `None` if the type does not accept that.
    pub fn blank(id: ComponentId) -> Option<Self> {
        let value = match Schema::of(id) {
            Some(schema) => schema.default_value(),
            None => {
                // Zeros would make the handle of the first entity, and this makes it one of none.
                let (value, _) = Remap::default().apply(Codec::of(id)?.blank);
                value?
            }
        };
        Some(Self { id, value })
    }

    /// Reads what [`ComponentRef::to_text`] has written, or a person.
    ///
    /// # Errors
    /// If it is not a value of the type, or has a field that the type lacks.
    pub fn from_text(id: ComponentId, text: &str) -> Result<Self, Error> {
        Self::read(id, &Payload::Text(vec![text], Extensions::empty()))
    }

    /// Reads what [`ComponentRef::to_bytes`] has written, by the rules of [`from_text`](Self::from_text).
    pub fn from_bytes(id: ComponentId, bytes: &[u8]) -> Result<Self, Error> {
        Self::read(id, &Payload::Binary(bytes))
    }

    fn read(id: ComponentId, payload: &Payload<'_>) -> Result<Self, Error> {
        let refusal = |fault: Fault<'_>| {
            Error::new(
                ErrorKind::BadValue,
                format!("this is not a `{id}`: {fault}"),
            )
        };
        let reader = codec_of(id)?.reader();
        let mut values = reader
            .read(payload, 1, &mut ReadNotes::default())
            .map_err(refusal)?;
        let value = values.pop().expect("one value has been read");
        Ok(Self { id, value })
    }

    /// The value's type.
    pub fn id(&self) -> ComponentId {
        self.id
    }

    /// Borrows the value, to read its fields or to encode it.
    pub fn view(&self) -> ComponentRef<'_> {
        ComponentRef::new(self.id, &*self.value)
    }

    /// The value as a component or a resource.
    pub(super) fn into_boxed(self) -> Result<Boxed, Error> {
        let id = self.id;
        if id.is_internal() {
            return Err(not_a_component(id));
        }
        Ok(Boxed::from_value(id, self.value))
    }
}

pub(super) fn not_a_component(id: ComponentId) -> Error {
    let message = if id.is_relation() {
        format!("`{id}` is a relation, so its holder is a source and a target")
    } else {
        format!("`{id}` is kept by the library itself, so it cannot be inserted")
    };
    Error::new(ErrorKind::BadValue, message)
}

impl<T: Component> From<T> for ComponentValue {
    fn from(value: T) -> Self {
        Self::of_box(ComponentId::of::<T>(), Box::new(value))
    }
}

impl fmt::Debug for ComponentValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

impl DynamicBundle {
    /// Adds a value, in place of one of the same type.
    ///
    /// # Errors
    /// If it is the data of a link.
    pub fn insert_value(&mut self, value: ComponentValue) -> Result<(), Error> {
        self.insert_boxed(value.into_boxed()?);
        Ok(())
    }
}
