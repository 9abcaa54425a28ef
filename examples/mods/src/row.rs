//! The `row` that a script's system is called with.
//!
//! rhai cannot hold a borrow of the world. So a row is a copy of the fields, and notes what the script wants done.

use std::sync::{Arc, Mutex};

use ecs::{ComponentId, ComponentValue, DynamicBundle, Entity, Value};
use rhai::{Array, Dynamic, Engine, NativeCallContext, Position};

use crate::declarations::{DeclaredSystem, FieldRef, TypeRef};
use crate::engine::new_engine;
use crate::mistake::ScriptResult;
use crate::script::Script;
use crate::values::{from_script, to_script};

#[derive(Clone)]
pub struct Row {
    script: Arc<Script>,
    system: usize,
    entity: Entity,
    state: Arc<Mutex<State>>,
}

struct State {
    /// There is one for each field of the mod. Those that the system may not read are `None`.
    values: Vec<Option<Value>>,
    effects: Vec<Effect>,
}

pub enum Effect {
    /// The ECS checks the value later, so the position is kept in case it refuses it.
    Set(FieldRef, Value, Position),
    Command(Command),
}

pub enum Command {
    Insert(Entity, DynamicBundle),
    Remove(Entity, ComponentId),
    Spawn(DynamicBundle),
    Despawn(Entity),
}

/// An engine for the calls of systems. It lacks the functions that declare things.
pub fn row_engine() -> Engine {
    let mut engine = new_engine();
    engine.register_type_with_name::<TypeRef>("Type");
    engine.register_type_with_name::<FieldRef>("Field");
    engine.register_type_with_name::<Row>("Row");
    engine.register_get("entity", |row: &mut Row| row.entity);
    engine.register_fn("get", Row::get);
    engine.register_fn("set", Row::set);
    engine.register_fn("insert", Row::insert);
    engine.register_fn("remove", Row::remove);
    engine.register_fn("create", Row::create);
    engine.register_fn("despawn", Row::despawn);
    engine
}

impl Row {
    pub fn new(
        script: &Arc<Script>,
        system: usize,
        entity: Entity,
        values: Vec<Option<Value>>,
    ) -> Self {
        let effects = Vec::new();
        Self {
            script: Arc::clone(script),
            system,
            entity,
            state: Arc::new(Mutex::new(State { values, effects })),
        }
    }

    pub fn take_effects(&self) -> Vec<Effect> {
        std::mem::take(&mut self.state.lock().unwrap().effects)
    }

    fn get(self, field: FieldRef) -> ScriptResult<Dynamic> {
        match &self.state.lock().unwrap().values[field.0] {
            Some(value) => to_script(value),
            None => Err(self.undeclared(field, "reads").into()),
        }
    }

    fn set(call: NativeCallContext, row: Self, field: FieldRef, new: Dynamic) -> ScriptResult<()> {
        let owner = row.script.declarations.fields[field.0].owner;
        if !row.system().writes.contains(&owner) {
            return Err(row.undeclared(field, "writes").into());
        }
        let new = from_script(&new)?;
        let mut state = row.state.lock().unwrap();
        state.values[field.0] = Some(new.clone());
        state
            .effects
            .push(Effect::Set(field, new, call.call_position()));
        Ok(())
    }

    fn insert(self, entity: Entity, of: TypeRef, value: Dynamic) -> ScriptResult<()> {
        let mut bundle = DynamicBundle::new();
        self.add_to(&mut bundle, of, &value)?;
        self.queue(Command::Insert(entity, bundle))
    }

    fn remove(self, entity: Entity, of: TypeRef) -> ScriptResult<()> {
        let id = self.component(of)?;
        self.queue(Command::Remove(entity, id))
    }

    /// Scripts cannot call this `spawn`, which is a reserved word in rhai.
    fn create(self, components: Array) -> ScriptResult<()> {
        const USAGE: &str = "`create` takes a list of [type, value]";
        let mut bundle = DynamicBundle::new();
        for pair in components {
            let pair = pair.into_array().map_err(|_| USAGE)?;
            let [of, value]: [Dynamic; 2] = pair.try_into().map_err(|_| USAGE)?;
            let of = of.try_cast().ok_or(USAGE)?;
            self.add_to(&mut bundle, of, &value)?;
        }
        self.queue(Command::Spawn(bundle))
    }

    fn despawn(self, entity: Entity) -> ScriptResult<()> {
        self.queue(Command::Despawn(entity))
    }

    /// The value is made here, while its line is known. A command that failed later would fail the whole frame.
    fn add_to(&self, bundle: &mut DynamicBundle, of: TypeRef, value: &Dynamic) -> ScriptResult<()> {
        let value = ComponentValue::new(self.component(of)?, from_script(value)?);
        let added = value.and_then(|value| bundle.insert_value(value));
        added.map_err(|error| error.to_string().into())
    }

    fn queue(&self, command: Command) -> ScriptResult<()> {
        let system = self.system();
        if !system.has_commands {
            return Err(format!("`{}` needs `commands: true` for this", system.name).into());
        }
        let mut state = self.state.lock().unwrap();
        state.effects.push(Effect::Command(command));
        Ok(())
    }

    fn component(&self, of: TypeRef) -> ScriptResult<ComponentId> {
        let id = self.script.id(of);
        if self.script.is_resource(of) {
            return Err(format!("`{id}` is a resource, so no entity can have it").into());
        }
        Ok(id)
    }

    fn system(&self) -> &DeclaredSystem {
        &self.script.declarations.systems[self.system]
    }

    fn undeclared(&self, field: FieldRef, setting: &str) -> String {
        let declarations = &self.script.declarations;
        let owner = declarations.fields[field.0].owner;
        let id = &declarations.types[owner.0].id;
        format!("`{}` needs `{id}` in its `{setting}`", self.system().name)
    }
}
