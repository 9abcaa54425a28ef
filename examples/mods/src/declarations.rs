//! What the top level of a script can say. It is only noted here, so running it changes no world.

use std::sync::{Arc, Mutex};

use ecs::{Definition, FieldType, Value};
use rhai::{AST, Array, Dynamic, Engine, FnPtr, Map, NativeCallContext, Position, Scope};

use crate::engine::new_engine;
use crate::mistake::ScriptResult;
use crate::values::from_script;

/// A script's handle for a type. It is an index into [`Declarations::types`].
#[derive(Clone, Copy, PartialEq)]
pub struct TypeRef(pub usize);

/// A script's handle for a field. It is an index into [`Declarations::fields`].
#[derive(Clone, Copy)]
pub struct FieldRef(pub usize);

#[derive(Default)]
pub struct Declarations {
    pub types: Vec<DeclaredType>,
    pub fields: Vec<DeclaredField>,
    pub systems: Vec<DeclaredSystem>,
}

pub struct DeclaredType {
    pub id: String,
    /// A type of the game has none.
    pub definition: Option<Definition>,
    pub is_resource: bool,
    pub position: Position,
}

pub struct DeclaredField {
    pub owner: TypeRef,
    pub path: String,
    pub position: Position,
}

#[derive(Default)]
pub struct DeclaredSystem {
    pub name: String,
    pub function: String,
    pub reads: Vec<TypeRef>,
    pub writes: Vec<TypeRef>,
    pub excludes: Vec<TypeRef>,
    pub order: i32,
    pub has_commands: bool,
    pub position: Position,
}

/// Compiles a script and runs its top level, which leaves its constants in `scope`.
pub fn declare(mod_name: &str, text: &str, scope: &mut Scope) -> ScriptResult<(AST, Declarations)> {
    let declarations = Arc::new(Mutex::new(Declarations::default()));
    let mut engine = new_engine();
    register_types(&mut engine, mod_name, &declarations);
    register_field(&mut engine, &declarations);
    register_system(&mut engine, mod_name, &declarations);

    let ast = engine.compile(text)?;
    engine.run_ast_with_scope(scope, &ast)?;
    let declarations = std::mem::take(&mut *declarations.lock().unwrap());
    Ok((ast, declarations))
}

fn register_types(engine: &mut Engine, mod_name: &str, shared: &Arc<Mutex<Declarations>>) {
    engine.register_type_with_name::<TypeRef>("Type");
    for (function, is_resource) in [("component", false), ("resource", true)] {
        let declarations = Arc::clone(shared);
        let mod_name = mod_name.to_owned();
        let own_type = move |call: NativeCallContext, name: &str, fields: Array| {
            let id = format!("{mod_name}.{}", without_dot(name)?);
            let definition = parse_definition(&id, fields)?;
            declarations.lock().unwrap().add_type(DeclaredType {
                id,
                definition: Some(definition),
                is_resource,
                position: call.call_position(),
            })
        };
        engine.register_fn(function, own_type);

        let declarations = Arc::clone(shared);
        let game_type = move |call: NativeCallContext, id: &str| {
            declarations.lock().unwrap().add_type(DeclaredType {
                id: without_dot(id)?.to_owned(),
                definition: None,
                is_resource,
                position: call.call_position(),
            })
        };
        engine.register_fn(format!("game_{function}"), game_type);
    }
}

fn register_field(engine: &mut Engine, shared: &Arc<Mutex<Declarations>>) {
    let declarations = Arc::clone(shared);
    let field = move |call: NativeCallContext, owner: TypeRef, path: &str| {
        let fields = &mut declarations.lock().unwrap().fields;
        fields.push(DeclaredField {
            owner,
            path: path.to_owned(),
            position: call.call_position(),
        });
        FieldRef(fields.len() - 1)
    };
    engine.register_type_with_name::<FieldRef>("Field");
    engine.register_fn("field", field);
}

fn register_system(engine: &mut Engine, mod_name: &str, shared: &Arc<Mutex<Declarations>>) {
    let declarations = Arc::clone(shared);
    let mod_name = mod_name.to_owned();
    let system = move |call: NativeCallContext, name: &str, settings: Map, function: FnPtr| {
        let mut system = DeclaredSystem {
            name: format!("{mod_name}.{}", without_dot(name)?),
            function: function.fn_name().to_owned(),
            position: call.call_position(),
            ..DeclaredSystem::default()
        };
        for (key, value) in settings {
            system.set(&key, value)?;
        }
        declarations.lock().unwrap().add_system(system)
    };
    engine.register_fn("system", system);
}

impl Declarations {
    fn add_type(&mut self, new: DeclaredType) -> ScriptResult<TypeRef> {
        if self.types.iter().any(|old| old.id == new.id) {
            return Err(format!("the type `{}` is declared twice", new.id).into());
        }
        self.types.push(new);
        Ok(TypeRef(self.types.len() - 1))
    }

    fn add_system(&mut self, new: DeclaredSystem) -> ScriptResult<()> {
        if self.systems.iter().any(|old| old.name == new.name) {
            return Err(format!("the system `{}` is declared twice", new.name).into());
        }
        self.systems.push(new);
        Ok(())
    }
}

impl DeclaredSystem {
    fn set(&mut self, key: &str, value: Dynamic) -> ScriptResult<()> {
        let wanted = |what: &str| format!("`{key}` takes {what}");
        let types = || {
            let types = value.clone().into_typed_array::<TypeRef>();
            types.map_err(|_| wanted("a list of types"))
        };
        match key {
            "reads" => self.reads = types()?,
            "writes" => self.writes = types()?,
            "excludes" => self.excludes = types()?,
            "commands" => self.has_commands = value.as_bool().map_err(|_| wanted("a bool"))?,
            "order" => {
                let order = from_script(&value)?.to();
                self.order = order.map_err(|_| wanted("a whole number of 32 bits"))?;
            }
            _ => return Err(format!("a system has no setting `{key}`").into()),
        }
        Ok(())
    }
}

/// The dot sets a mod's name apart, so without one no mod can name or replace what another has declared.
fn without_dot(name: &str) -> ScriptResult<&str> {
    if name.contains('.') {
        return Err(format!("the name `{name}` cannot have a dot").into());
    }
    Ok(name)
}

/// The fields come as a list, because a rhai map would sort them by name.
fn parse_definition(id: &str, fields: Array) -> ScriptResult<Definition> {
    let mut definition = Definition::new(id);
    for field in fields {
        let parts = field.into_array().unwrap_or_default();
        let (name, field_type, default) = match parts.as_slice() {
            [name, field_type] => (name, field_type, Value::Unit),
            [name, field_type, default] => (name, field_type, from_script(default)?),
            _ => return Err("a field is [name, type] or [name, type, default]".into()),
        };
        let field_type = parse_type(&field_type.to_string())?;
        definition = definition.typed_field(&name.to_string(), field_type, default);
    }
    Ok(definition)
}

fn parse_type(text: &str) -> ScriptResult<FieldType> {
    if let Some(element) = text.strip_prefix("list of ") {
        return Ok(parse_type(element)?.list());
    }
    if let Some(content) = text.strip_prefix("optional ") {
        return Ok(parse_type(content)?.optional());
    }
    Ok(match text {
        "bool" => FieldType::Bool,
        "u8" => FieldType::U8,
        "u32" => FieldType::U32,
        "i32" => FieldType::I32,
        "i64" => FieldType::I64,
        "f32" => FieldType::F32,
        "f64" => FieldType::F64,
        "text" => FieldType::Text,
        "entity" => FieldType::Entity,
        _ => return Err(format!("`{text}` is not a type of field").into()),
    })
}
