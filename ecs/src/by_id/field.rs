//! A field that has been looked up once, for use in a loop.

use std::fmt;

use crate::component::ComponentId;
use crate::definition::{ScalarField, Schema};
use crate::error::Error;
use crate::value::FieldPath;

/// A type with the path of one of its fields, for [`DynamicRow::get`](crate::DynamicRow::get) and `set`.
///
/// Make it once, outside the loop. It stays right when its type is defined again, but a new one is then faster.
#[derive(Clone)]
pub struct Field {
    /// The version of the type for which `scalar` holds.
    pub(super) id: ComponentId,
    pub(super) path: Box<[String]>,
    pub(super) scalar: Option<ScalarField>,
}

impl Field {
    /// The empty path stands for the whole value.
    ///
    /// # Errors
    /// If the type [has no fields](ComponentId::has_fields), or its definition lacks this one. The fields of a compiled
    /// type are known only from its values, so a wrong path is then an error when it is used.
    pub fn new(id: ComponentId, path: impl FieldPath) -> Result<Self, Error> {
        super::values::codec_of(id)?;
        let path = path.names();
        let scalar = Schema::of(id).map_or(Ok(None), |schema| schema.resolve(&path));
        Ok(Self {
            id,
            scalar: scalar.map_err(|error| error.of(id))?,
            path: path.into_iter().map(str::to_owned).collect(),
        })
    }

    /// Where the field is in each value of this version, if that is known.
    pub(super) fn scalar_in(&self, version: ComponentId) -> Option<ScalarField> {
        self.scalar.filter(|_| version.is_same_version(self.id))
    }

    /// The type that has the field.
    pub fn id(&self) -> ComponentId {
        self.id
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field({}, {:?})", self.id, self.path.join("."))
    }
}
