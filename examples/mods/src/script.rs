//! One version of one mod, compiled and bound. It never changes, so all its systems can share it.

use ecs::{ComponentId, World};
use rhai::{AST, CallFnOptions, Dynamic, Engine, Scope};

use crate::bindings::Bindings;
use crate::declarations::{Declarations, DeclaredSystem, TypeRef, declare};
use crate::mistake::{ScriptResult, error_at};
use crate::row::Row;

pub struct Script {
    pub file: String,
    pub declarations: Declarations,
    pub bindings: Bindings,
    ast: AST,
    constants: Scope<'static>,
}

impl Script {
    /// Defines the mod's types in `trial`, and only looks those of the game up in `game`.
    pub fn new(
        mod_name: &str,
        file: &str,
        text: &str,
        game: &World,
        trial: &mut World,
    ) -> ScriptResult<Self> {
        // Editors on Windows add both of these. rhai refuses the first, and would keep the second in long strings.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut top_level = Scope::new();
        let (ast, declarations) = declare(mod_name, &text, &mut top_level)?;
        for system in &declarations.systems {
            check_function(&ast, system)?;
        }

        // What a script kept in a variable would not be saved or rolled back, so systems see only constants.
        let mut constants = Scope::new();
        for (name, value, _) in top_level {
            constants.push_constant_dynamic(name, value);
        }
        Ok(Self {
            file: file.to_owned(),
            bindings: Bindings::new(&declarations, game, trial)?,
            declarations,
            ast,
            constants,
        })
    }

    pub fn id(&self, of: TypeRef) -> ComponentId {
        self.bindings.ids[of.0]
    }

    pub fn is_resource(&self, of: TypeRef) -> bool {
        self.declarations.types[of.0].is_resource
    }

    pub fn call(&self, engine: &Engine, function: &str, row: Row) -> ScriptResult<()> {
        // Each call has its own copy, so nothing lasts from one row to the next.
        let mut scope = self.constants.clone();
        let options = CallFnOptions::new().eval_ast(false);
        engine
            .call_fn_with_options::<Dynamic>(options, &mut scope, &self.ast, function, (row,))
            .map(drop)
    }
}

fn check_function(ast: &AST, system: &DeclaredSystem) -> ScriptResult<()> {
    let mut functions = ast.iter_functions();
    if functions.any(|function| function.name == system.function && function.params.len() == 1) {
        return Ok(());
    }
    let message = "a system needs a function with one parameter, the row";
    Err(error_at(system.position, message))
}
