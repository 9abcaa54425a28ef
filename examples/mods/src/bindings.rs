//! Looks up the names that a script has declared. That happens once for each load, and never for a row.

use ecs::{ComponentId, ComponentValue, Error, Field, World};

use crate::declarations::{Declarations, DeclaredType};
use crate::mistake::{ScriptResult, error_at};

/// The ids and the fields, in the order in which they were declared.
pub struct Bindings {
    pub ids: Vec<ComponentId>,
    pub fields: Vec<Field>,
}

impl Bindings {
    /// Defines the mod's types in `trial`, and so leaves `game` as it is. An id is the same in every world.
    pub fn new(declarations: &Declarations, game: &World, trial: &mut World) -> ScriptResult<Self> {
        let mut ids = Vec::new();
        for declared in &declarations.types {
            let id = bind_type(declared, game, trial);
            ids.push(id.map_err(|error| error_at(declared.position, error))?);
        }
        let mut fields = Vec::new();
        for declared in &declarations.fields {
            let field = bind_field(ids[declared.owner.0], &declared.path);
            fields.push(field.map_err(|error| error_at(declared.position, error))?);
        }
        Ok(Self { ids, fields })
    }
}

fn bind_type(
    declared: &DeclaredType,
    game: &World,
    trial: &mut World,
) -> Result<ComponentId, Error> {
    if let Some(definition) = &declared.definition {
        return trial.define(definition.clone());
    }
    let id = game.component_with_id(&declared.id);
    id.ok_or_else(|| Error::other(format!("the game has no type `{}`", declared.id)))
}

fn bind_field(id: ComponentId, path: &str) -> Result<Field, Error> {
    // `Field::new` cannot check the path of a compiled type, but a value of that type can.
    if let Some(blank) = ComponentValue::blank(id) {
        blank.view().field(path)?;
    }
    Field::new(id, path)
}
