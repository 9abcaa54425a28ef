//! Loops over components that are defined at run time, beside bevy_ecs's, and what such components take in memory.

use ecs::prelude::*;
use ecs::{ComponentId, ComponentValue, Definition, DynamicAspect, DynamicRows, Field, Value};
use serde::{Deserialize, Serialize};

use super::Comparison;
use crate::allocator::bytes_held_by;
use crate::measure::{Contender, back_to_back, case, contender};

const ROWS: u32 = 100_000;

/// Where the field is that is added to the `x` of a position.
#[derive(Clone, Copy, PartialEq)]
enum Addend {
    InAnotherComponent,
    InTheSameComponent,
}

pub fn all() -> Vec<Comparison> {
    let against_bevy = |addend| move || [ours(defined_types, addend), bevy::adding(addend)];
    vec![
        Comparison::new(
            "runtime_add",
            "add a float of one run-time component to one of another, on 100,000 rows",
            against_bevy(Addend::InAnotherComponent),
        ),
        Comparison::new(
            "runtime_add_within",
            "the same, with both floats in one component",
            against_bevy(Addend::InTheSameComponent),
        ),
        Comparison::new(
            "runtime_add_compiled",
            "`runtime_add` by id on compiled components, which go through serde",
            || {
                let addend = Addend::InAnotherComponent;
                let mut baseline = ours(defined_types, addend);
                baseline.name = "run-time types";
                [ours(compiled_types, addend), baseline]
            },
        ),
    ]
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Velocity {
    x: f32,
    y: f32,
    z: f32,
}

/// Gives a world a position and a velocity.
type Types = fn(&mut World) -> [ComponentId; 2];

fn compiled_types(_: &mut World) -> [ComponentId; 2] {
    [ComponentId::of::<Position>(), ComponentId::of::<Velocity>()]
}

fn defined_types(world: &mut World) -> [ComponentId; 2] {
    ["position", "velocity"].map(|id| {
        let add = |definition: Definition, name| definition.field(name, 0.0_f32);
        let definition = ["x", "y", "z"].into_iter().fold(Definition::new(id), add);
        world.define(definition).unwrap()
    })
}

/// The fields that both components of a row start with.
fn start(row: u32) -> [f32; 3] {
    [(row % 7) as f32, (row % 5) as f32, 0.0]
}

fn populated(types: Types) -> (World, [ComponentId; 2]) {
    let mut world = World::new();
    let ids = types(&mut world);
    for row in 0..ROWS {
        let mut bundle = DynamicBundle::new();
        for id in ids {
            let fields = Value::record(["x", "y", "z"].into_iter().zip(start(row)));
            let value = ComponentValue::new(id, fields).unwrap();
            bundle.insert_value(value).unwrap();
        }
        world.spawn(bundle);
    }
    world.flush();
    (world, ids)
}

fn ours(types: Types, addend: Addend) -> Contender {
    let (mut world, [position, velocity]) = populated(types);
    let mut aspect = DynamicAspect::new().write(position);
    let x = Field::new(position, "x").unwrap();
    let mut other = Field::new(position, "y").unwrap();
    if addend == Addend::InAnotherComponent {
        aspect = aspect.read(velocity);
        other = Field::new(velocity, "y").unwrap();
    }
    let add = move |mut rows: DynamicRows| {
        rows.for_each(|mut row| {
            let sum = row.get::<f32>(&x)? + row.get::<f32>(&other)?;
            row.set(&x, sum)
        })
    };
    let builder = Pipeline::builder().add_system(add.with_aspect(aspect));
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let sample = move |world: &mut World| back_to_back(3, || pipeline.run(world).unwrap());
    let sum = move |world: &mut World| {
        let x = |holder| world.field(holder, position, "x").unwrap();
        let all = world.holders_of(position).into_iter().map(x);
        all.map(|x| x.to::<f32>().unwrap() as u64).sum()
    };
    contender("aspect-ecs", case(world, sample, sum))
}

/// The bytes for each entity of a world, and of a `History` with 60 frames in which it stands still. The run-time types
/// come first, and then their compiled twins.
pub fn bytes() -> [[f64; 2]; 2] {
    [defined_types as Types, compiled_types].map(|types| {
        let of_world = bytes_held_by(|| populated(types));
        let (mut world, _) = populated(types);
        let mut history = ecs::History::new(60);
        for frame in 0..60 {
            history.record(frame, &mut world).unwrap();
        }
        [of_world, history.bytes()].map(|bytes| bytes as f64 / f64::from(ROWS))
    })
}

mod bevy {
    use std::alloc::Layout;

    use bevy_ecs::component::{
        ComponentCloneBehavior, ComponentDescriptor, ComponentId, StorageType,
    };
    use bevy_ecs::prelude::*;
    use bevy_ecs::ptr::OwningPtr;
    use bevy_ecs::world::FilteredEntityMut;

    use super::{Addend, Contender, ROWS, back_to_back, case, contender, start};

    type Floats = [f32; 3];

    fn define(world: &mut World, name: &'static str) -> ComponentId {
        // SAFETY: floats are `Send` and `Sync`, and need no dropping.
        let descriptor = unsafe {
            ComponentDescriptor::new_with_layout(
                name,
                StorageType::Table,
                Layout::new::<Floats>(),
                None,
                true,
                false,
                ComponentCloneBehavior::Ignore,
                None,
            )
        };
        world.register_component_with_descriptor(descriptor)
    }

    /// The floats of one of the components that `define` has made.
    fn floats<'a>(row: &'a mut FilteredEntityMut, id: ComponentId) -> &'a mut Floats {
        let mut value = row.get_mut_by_id(id).unwrap();
        let pointer = value.bypass_change_detection().as_ptr().cast();
        // SAFETY: the component holds `Floats`, and the row stays borrowed exclusively.
        unsafe { &mut *pointer }
    }

    pub fn adding(addend: Addend) -> Contender {
        let mut world = World::new();
        let [position, velocity] = ["position", "velocity"].map(|name| define(&mut world, name));
        for row in 0..ROWS {
            let mut entity = world.spawn_empty();
            for id in [position, velocity] {
                // SAFETY: the component is this world's, and holds `Floats`.
                OwningPtr::make(start(row), |value| unsafe {
                    entity.insert_by_id(id, value);
                });
            }
        }
        let mut builder = QueryBuilder::<FilteredEntityMut>::new(&mut world);
        builder.mut_id(position);
        if addend == Addend::InAnotherComponent {
            builder.ref_id(velocity);
        }
        let query = builder.build();

        type Game = (World, QueryState<FilteredEntityMut<'static, 'static>>);
        let sample = move |(world, query): &mut Game| {
            back_to_back(3, || match addend {
                Addend::InAnotherComponent => query.iter_mut(world).for_each(|mut row| {
                    // SAFETY: the component holds `Floats`.
                    let [_, y, _] = *unsafe { row.get_by_id(velocity).unwrap().deref::<Floats>() };
                    floats(&mut row, position)[0] += y;
                }),
                Addend::InTheSameComponent => query.iter_mut(world).for_each(|mut row| {
                    let [x, y, _] = floats(&mut row, position);
                    *x += *y;
                }),
            })
        };
        let sum = move |(world, query): &mut Game| {
            let all = query.iter_mut(world);
            all.map(|mut row| floats(&mut row, position)[0] as u64)
                .sum()
        };
        contender("bevy_ecs", case((world, query), sample, sum))
    }
}
