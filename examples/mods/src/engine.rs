//! The language that mods get: rhai with limits, and without what could differ between two runs.

use std::sync::{Arc, Mutex};

use ecs::Entity;
use rhai::debugger::{DebuggerCommand, DebuggerEvent};
use rhai::packages::{self, Package};
use rhai::{Engine, Position};

pub fn new_engine() -> Engine {
    // `Engine::new` would bring `sleep`, which no limit interrupts, and the platform's own `sin` and `cos`.
    let mut engine = Engine::new_raw();
    packages::ArithmeticPackage::new().register_into_engine(&mut engine);
    packages::LogicPackage::new().register_into_engine(&mut engine);
    packages::BasicIteratorPackage::new().register_into_engine(&mut engine);
    packages::BasicStringPackage::new().register_into_engine(&mut engine);
    packages::MoreStringPackage::new().register_into_engine(&mut engine);
    packages::BasicArrayPackage::new().register_into_engine(&mut engine);
    packages::BasicMapPackage::new().register_into_engine(&mut engine);
    engine.on_print(|text| println!("{text}"));

    set_limits(&mut engine);
    register_maths(&mut engine);
    register_entity(&mut engine);
    engine
}

/// By default some of these are unlimited, and others differ between debug and release builds.
fn set_limits(engine: &mut Engine) {
    engine.set_max_operations(10_000);
    engine.set_max_string_size(4096);
    engine.set_max_array_size(1024);
    engine.set_max_map_size(256);
    engine.set_max_call_levels(8);
    engine.set_max_expr_depths(32, 32);
    // The size limits don't count the values that `curry` holds.
    engine.disable_symbol("curry");
    // A mistake inside `eval` would have no line in the file.
    engine.disable_symbol("eval");
}

/// These give the same bits on every platform. The operator `**` does not.
fn register_maths(engine: &mut Engine) {
    engine.disable_symbol("**");
    engine.disable_symbol("**=");
    engine.register_fn("pow", libm::pow);
    engine.register_fn("sqrt", libm::sqrt);
    engine.register_fn("sin", libm::sin);
    engine.register_fn("cos", libm::cos);
    engine.register_fn("to_float", |number: i64| number as f64);
    engine.register_fn("to_int", |number: f64| number as i64);
}

/// A script can keep, compare and print a handle, but it cannot make one from a number.
fn register_entity(engine: &mut Engine) {
    engine.register_type_with_name::<Entity>("Entity");
    engine.register_fn("==", |left: Entity, right: Entity| left == right);
    engine.register_fn("!=", |left: Entity, right: Entity| left != right);
    engine.register_fn("to_string", |entity: Entity| entity.to_string());
    engine.register_fn("to_debug", |entity: Entity| entity.to_string());
}

/// Finds the last place that a script reaches, by running it step by step and in silence.
///
/// When a function goes past a limit, rhai blames its caller. For a system that is Rust, which has no line.
pub fn last_position(mut engine: Engine, run: impl FnOnce(&Engine)) -> Position {
    let last = Arc::new(Mutex::new(Position::NONE));
    let noted = Arc::clone(&last);
    engine.on_print(|_| ());
    #[allow(deprecated, reason = "rhai marks the API that may change in this way")]
    engine.register_debugger(
        |_, debugger| debugger,
        move |_, event, _, _, position| {
            if matches!(event, DebuggerEvent::Step) && !position.is_none() {
                *noted.lock().unwrap() = position;
            }
            Ok(DebuggerCommand::StepInto)
        },
    );
    run(&engine);
    *last.lock().unwrap()
}
