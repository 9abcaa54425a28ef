//! What a script or a save says about a type.

use serde::{Deserialize, Serialize};

use super::field_type::{FieldDefault, FieldDefinition, FieldType};
use crate::meta::{Color, DefinedMeta, TypeMeta};
use crate::value::Value;

/// How many levels of options, lists and records a field may have.
pub(super) const DEEPEST_FIELD: usize = 8;

/// A component type that has no Rust type, for [`World::define`](crate::World::define).
///
/// One without fields is a tag. It is saved under its id, and rolls back, unless it is
/// [`transient`](Self::transient).
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::{Definition, FieldType, Value};
///
/// let chest = Definition::new("loot.chest")
///     .description("Opens once.")
///     .field("coins", 10_u16)
///     .field("opened_by", None::<Entity>)
///     .field("glow", Value::record([("radius", 1.5), ("pulse", 0.2)]))
///     .typed_field("items", FieldType::Text.list(), ["rope"])
///     .track();
/// let mut world = World::new();
/// let chest = world.define(chest)?;
///
/// let corner = world.spawn(());
/// world.insert_by_id(corner, chest, Value::record([("coins", 40)]))?;
/// assert_eq!(world.field(corner, chest, "glow.radius")?, Value::from(1.5));
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use = "give it to `World::define`"]
pub struct Definition {
    id: String,
    #[serde(skip_serializing_if = "is_default")]
    name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    description: String,
    #[serde(skip_serializing_if = "is_default")]
    group: String,
    #[serde(skip_serializing_if = "is_default")]
    color: Option<[u8; 3]>,
    #[serde(skip_serializing_if = "is_default")]
    tags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    hidden: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) track: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) transient: bool,
    #[serde(skip_serializing_if = "is_default")]
    fields: Vec<FieldDefinition>,
    /// The first field whose default does not give it a type. Defining reports it.
    #[serde(skip)]
    pub(super) untyped_field: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Definition {
    /// A tag with this id, which follows the rules of `#[meta(id)]`. Begin it with the name of your mod.
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            ..Self::default()
        }
    }

    /// Adds a field that has the Rust type of its default. So `3` makes an `i32`, and `1.5` an `f64`.
    ///
    /// In a default that is a [`Value`], whole numbers are `i64` and floats `f64`. Such a default may have no empty list
    /// or option, as that would not say what it holds: use [`typed_field`](Self::typed_field).
    pub fn field<D: FieldDefault>(mut self, name: &str, default: D) -> Self {
        let default = default.into();
        match D::field_type().or_else(|| FieldType::of(&default, DEEPEST_FIELD)) {
            Some(field_type) => self.typed_field(name, field_type, default),
            None => {
                self.untyped_field.get_or_insert_with(|| name.to_owned());
                self
            }
        }
    }

    /// Adds a field of this type. The default `()` stands for zero, or the like: see [`FieldDefinition::default`].
    pub fn typed_field(
        mut self,
        name: &str,
        field_type: FieldType,
        default: impl Into<Value>,
    ) -> Self {
        self.fields
            .push(FieldDefinition::new(name, field_type, default));
        self
    }

    /// As `#[component(track)]`.
    pub fn track(mut self) -> Self {
        self.track = true;
        self
    }

    /// As `#[component(transient)]`.
    pub fn transient(mut self) -> Self {
        self.transient = true;
        self
    }

    /// As `#[meta(name)]`.
    pub fn name(mut self, name: &str) -> Self {
        self.name = Some(name.to_owned());
        self
    }

    /// As `#[meta(description)]`.
    pub fn description(mut self, description: &str) -> Self {
        self.description = description.to_owned();
        self
    }

    /// As `#[meta(group)]`.
    pub fn group(mut self, path: &str) -> Self {
        self.group = path.to_owned();
        self
    }

    /// As `#[meta(color)]`.
    pub fn color(mut self, color: Color) -> Self {
        self.color = Some(color.to_rgb());
        self
    }

    /// Adds one of `#[meta(tags)]`.
    pub fn tag(mut self, tag: &str) -> Self {
        self.tags.push(tag.to_owned());
        self
    }

    /// As `#[meta(hidden)]`.
    pub fn hidden(mut self) -> Self {
        self.hidden = true;
        self
    }

    /// The id. Once the type is defined, [`ComponentId::meta`](crate::ComponentId::meta) has the other metadata.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The fields, in the order that they were added.
    pub fn fields(&self) -> &[FieldDefinition] {
        &self.fields
    }

    pub(super) fn shown_name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    pub(crate) fn is_transient(&self) -> bool {
        self.transient
    }

    /// The paths of this definition's fields that `other` lacks, at any depth.
    pub(crate) fn fields_lacking_in(&self, other: &Self) -> Vec<String> {
        fields_lacking(&self.fields, &other.fields)
    }

    pub(super) fn meta(&'static self) -> TypeMeta {
        let [red, green, blue] = self.color.unwrap_or(Color::WHITE.to_rgb());
        let tags: Vec<&str> = self.tags.iter().map(String::as_str).collect();
        TypeMeta::from(DefinedMeta {
            id: &self.id,
            name: self.shown_name(),
            group: &self.group,
            color: Color::rgb(red, green, blue),
            description: &self.description,
            tags: tags.leak(),
            hidden: self.hidden,
        })
    }
}

fn fields_lacking(fields: &[FieldDefinition], others: &[FieldDefinition]) -> Vec<String> {
    let mut lacking = Vec::new();
    for field in fields {
        let name = &field.name;
        let Some(other) = others.iter().find(|other| other.name == *name) else {
            lacking.push(name.clone());
            continue;
        };
        let [own, other] = [field, other].map(|field| field.field_type.inner_fields());
        let inner = fields_lacking(own, other);
        lacking.extend(inner.iter().map(|path| format!("{name}.{path}")));
    }
    lacking
}
