//! The world's types, their run-time definitions, and its prefabs.

use serde_json::{Value, json};

use crate::by_id::ComponentValue;
use crate::component::ComponentId;
use crate::definition::{FieldDefinition, FieldType};
use crate::inspector::reading::types::visible;
use crate::meta::TypeMeta;
use crate::prefab::Prefabs;
use crate::world::World;

/// Adds a type's group, colour and description to a JSON object.
pub(super) fn labelled(meta: &TypeMeta, mut fields: Value) -> Value {
    fields["group"] = meta.group().join(" / ").into();
    fields["color"] = meta.color().to_string().into();
    fields["description"] = meta.description().into();
    fields
}

pub(crate) fn types(world: &World) -> Value {
    let view = |id: ComponentId| {
        let fields = json!({
            "key": id.index(),
            "name": id.meta().name(),
            "path": id.meta().type_name(),
            "count": world.store.table(id).len(),
            "can_be_typed": id.has_fields(),
            "is_transient": id.is_transient(),
            "is_defined": id.definition().is_some(),
        });
        labelled(id.meta(), fields)
    };
    visible(world).map(view).collect()
}

pub(crate) fn prefabs(world: &World) -> Value {
    world
        .resource::<Prefabs>()
        .into_iter()
        .flat_map(Prefabs::names)
        .collect()
}

/// The types that have been defined at run time, as they are defined now.
pub(crate) fn definitions(world: &World) -> Value {
    let view = |id: ComponentId| {
        let definition = id.definition()?;
        let blank = ComponentValue::blank(id)?;
        let field_view = |field: &FieldDefinition| {
            let default = blank.view().field(field.name.as_str()).unwrap_or_default();
            json!({
                "name": field.name,
                "type": type_text(&field.field_type),
                "default": default.to_string(),
            })
        };
        let fields: Value = definition.fields().iter().map(field_view).collect();
        Some(json!({
            "key": id.index(),
            "id": definition.id(),
            "is_tracked": id.is_tracked(),
            "fields": fields,
        }))
    };
    visible(world).filter_map(view).collect()
}

/// A field's type as Rust would have it.
fn type_text(field_type: &FieldType) -> String {
    match field_type {
        FieldType::Text => "String".to_owned(),
        FieldType::Entity => "Entity".to_owned(),
        FieldType::Optional(inner) => format!("Option<{}>", type_text(inner)),
        FieldType::List(inner) => format!("Vec<{}>", type_text(inner)),
        FieldType::Record(fields) => {
            let text = |field: &FieldDefinition| {
                format!("{}: {}", field.name, type_text(&field.field_type))
            };
            let texts: Vec<_> = fields.iter().map(text).collect();
            format!("({})", texts.join(", "))
        }
        number => format!("{number:?}").to_lowercase(),
    }
}
