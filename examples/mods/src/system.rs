//! Makes an ordinary system of one that a script has declared.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use ecs::prelude::*;
use ecs::{DynamicAspect, DynamicRow, DynamicRows, Error, SystemConfig, Value};
use rhai::Engine;

use crate::declarations::DeclaredSystem;
use crate::engine::last_position;
use crate::mistake::{Mistake, ScriptResult, error_at};
use crate::row::{Command, Effect, Row, row_engine};
use crate::script::Script;

#[derive(Clone)]
pub struct ScriptSystem {
    script: Arc<Script>,
    index: usize,
    engine: Arc<Engine>,
    mistakes: Sender<Mistake>,
    has_reported: Arc<AtomicBool>,
}

impl ScriptSystem {
    pub fn new(
        script: &Arc<Script>,
        index: usize,
        engine: &Arc<Engine>,
        mistakes: &Sender<Mistake>,
    ) -> Self {
        Self {
            script: Arc::clone(script),
            index,
            engine: Arc::clone(engine),
            mistakes: mistakes.clone(),
            has_reported: Arc::default(),
        }
    }

    pub fn declared(&self) -> &DeclaredSystem {
        &self.script.declarations.systems[self.index]
    }

    pub fn config(&self) -> SystemConfig {
        let declared = self.declared();
        let system = self.clone();
        // Later systems must wait for one that takes `Commands`, so only those that ask for them get them.
        let config = if declared.has_commands {
            let run = move |rows: DynamicRows, mut commands: Commands| {
                for command in system.run(rows) {
                    queue(command, &mut commands);
                }
            };
            run.with_aspect(self.aspect())
        } else {
            let run = move |rows: DynamicRows| drop(system.run(rows));
            run.with_aspect(self.aspect())
        };
        config.named(&declared.name).order(declared.order)
    }

    fn aspect(&self) -> DynamicAspect {
        let declared = self.declared();
        let mut aspect = DynamicAspect::new();
        for &of in &declared.reads {
            aspect = match self.script.is_resource(of) {
                true => aspect.read_resource(self.script.id(of)),
                false => aspect.read(self.script.id(of)),
            };
        }
        for &of in &declared.writes {
            aspect = match self.script.is_resource(of) {
                true => aspect.write_resource(self.script.id(of)),
                false => aspect.write(self.script.id(of)),
            };
        }
        for &of in &declared.excludes {
            aspect = aspect.exc(self.script.id(of));
        }
        aspect
    }

    /// Calls the script for each row, and returns its commands.
    ///
    /// A mistake ends the loop for this frame only. A system that stayed off would be state that does not roll back.
    fn run(&self, mut rows: DynamicRows) -> Vec<Command> {
        let mut commands = Vec::new();
        // Commands wait until the system returns, so the loop would still come to these.
        let mut despawned = HashSet::new();
        let outcome = rows.for_each(|mut row| {
            if despawned.contains(&row.entity()) {
                return Ok(());
            }
            let new_commands = self.visit(&mut row).map_err(Error::other)?;
            for command in new_commands {
                if let Command::Despawn(entity) = command {
                    despawned.insert(entity);
                }
                commands.push(command);
            }
            Ok(())
        });
        if let Err(error) = outcome {
            self.report(&error);
        }
        commands
    }

    fn visit(&self, row: &mut DynamicRow) -> Result<Vec<Command>, Mistake> {
        let effects = self.call(row);
        let commands = effects.and_then(|effects| self.write(row, effects));
        commands.map_err(|error| Mistake::new(&self.script.file, *error, self.declared().position))
    }

    fn call(&self, row: &mut DynamicRow) -> ScriptResult<Vec<Effect>> {
        let function = &self.declared().function;
        let copy = self.read(row)?;
        let Err(mut error) = self.script.call(&self.engine, function, copy.clone()) else {
            return Ok(copy.take_effects());
        };
        if error.is_system_exception() && !self.has_reported.load(Ordering::Relaxed) {
            // The call has changed nothing yet, so it can be made again to see where it stops.
            let copy = self.read(row)?;
            let again = |engine: &Engine| drop(self.script.call(engine, function, copy));
            error.set_position(last_position(row_engine(), again));
        }
        Err(error)
    }

    /// Copies the fields that the mod has declared, of the types that this system uses.
    fn read(&self, row: &mut DynamicRow) -> ScriptResult<Row> {
        let system = self.declared();
        let declared_fields = &self.script.declarations.fields;
        let mut values = Vec::new();
        for (declared, field) in declared_fields.iter().zip(&self.script.bindings.fields) {
            let owner = declared.owner;
            if !system.reads.contains(&owner) && !system.writes.contains(&owner) {
                values.push(None);
                continue;
            }
            let value = match self.script.is_resource(owner) {
                true => row.rows().resource::<Value>(field),
                false => row.get::<Value>(field),
            };
            let value = value.map_err(|error| error_at(declared.position, error))?;
            values.push(Some(value));
        }
        Ok(Row::new(&self.script, self.index, row.entity(), values))
    }

    /// Writes the fields that the script has set, and returns its commands.
    fn write(&self, row: &mut DynamicRow, effects: Vec<Effect>) -> ScriptResult<Vec<Command>> {
        let mut commands = Vec::new();
        for effect in effects {
            match effect {
                Effect::Command(command) => commands.push(command),
                Effect::Set(of, new, position) => {
                    let owner = self.script.declarations.fields[of.0].owner;
                    let field = &self.script.bindings.fields[of.0];
                    let written = match self.script.is_resource(owner) {
                        true => row.rows().set_resource(field, new),
                        false => row.set(field, new),
                    };
                    written.map_err(|error| error_at(position, error))?;
                }
            }
        }
        Ok(commands)
    }

    /// Passes on the first mistake of this version of the system, as it would come again in every frame.
    fn report(&self, error: &Error) {
        let had_reported = self.has_reported.swap(true, Ordering::Relaxed);
        if !had_reported && let Some(mistake) = error.downcast_ref::<Mistake>() {
            // This fails only if `Mods` has been dropped, and then nobody is listening.
            _ = self.mistakes.send(mistake.clone());
        }
    }
}

fn queue(command: Command, commands: &mut Commands) {
    match command {
        Command::Insert(entity, bundle) => commands.insert(entity, bundle),
        Command::Remove(entity, id) => commands.remove_by_id(entity, id),
        Command::Spawn(bundle) => _ = commands.spawn(bundle),
        Command::Despawn(entity) => commands.despawn(entity),
    }
}
