//! Behaviour recorded from other frameworks. See the README beside this file.

mod combine;
mod groups;
mod meta;
mod order;
mod reactive;
mod world;

use ecs::ComponentId;
use ecs::prelude::*;
use serde_json::Value;

#[derive(Component, Clone)]
struct Number<const N: usize>(i32);

#[derive(TagComponent)]
struct Flag<const N: usize>;

fn component(number: usize) -> ComponentId {
    [
        ComponentId::of::<Number<0>>(),
        ComponentId::of::<Number<1>>(),
        ComponentId::of::<Number<2>>(),
        ComponentId::of::<Number<3>>(),
        ComponentId::of::<Number<4>>(),
        ComponentId::of::<Number<5>>(),
        ComponentId::of::<Flag<6>>(),
        ComponentId::of::<Flag<7>>(),
    ][number]
}

/// The mask with these lists of components to include, to exclude, and to have one of.
fn mask([inc, exc, any]: [&Value; 3]) -> Mask {
    let ids = |list| numbers(list).into_iter().map(component);
    let mask = ids(inc).fold(Mask::builder(), |mask, id| mask.inc_id(id));
    let mask = ids(exc).fold(mask, |mask, id| mask.exc_id(id));
    ids(any)
        .fold(mask, |mask, id| mask.any_id(id))
        .build()
        .unwrap()
}

fn each_case(trace: &str, check: impl Fn(&Value)) {
    let path = format!(
        "{}/tests/conformance/traces/{trace}.jsonl",
        env!("CARGO_MANIFEST_DIR")
    );
    let text = std::fs::read_to_string(path).unwrap();
    assert!(!text.trim().is_empty());
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let case: Value = serde_json::from_str(line).unwrap();
        // Shown only on failure, where the last one is the case at fault.
        println!("{}", case["name"]);
        check(&case);
    }
}

/// For names that must be `'static`. They stay reachable, so the leak checker has no complaint.
fn for_ever<T: Send + Sync + ?Sized>(value: Box<T>) -> &'static T {
    static KEPT: std::sync::Mutex<Vec<Box<dyn Send>>> = std::sync::Mutex::new(Vec::new());
    let value = &*Box::leak(value);
    KEPT.lock().unwrap().push(Box::new(value));
    value
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn numbers(value: &Value) -> Vec<usize> {
    list(value).iter().map(number).collect()
}

/// The creation ordinals of `found`, sorted.
fn ordinals(found: impl IntoIterator<Item = Entity>, all: &[Entity]) -> Vec<usize> {
    let ordinal = |entity| all.iter().position(|&e| e == entity).unwrap();
    let mut ordinals: Vec<_> = found.into_iter().map(ordinal).collect();
    ordinals.sort();
    ordinals
}
