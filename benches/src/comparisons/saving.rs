//! Saves beside hecs's column serialisation.

use std::hint::black_box;

use ecs::prelude::{Aspect as _, Component, Inc, World};
use ecs::{LoadOptions, SaveOptions};
use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize};

use super::Comparison;
use crate::data::{position, total, velocity};
use crate::measure::{Contender, case, contender, mean_of, timed};

const COUNT: u32 = 100_000;

#[derive(Component, Serialize, Deserialize)]
#[component(save = "position")]
struct Position([f32; 3]);

#[derive(Component, Serialize, Deserialize)]
#[component(save = "velocity")]
struct Velocity([f32; 3]);

fn movers() -> impl Iterator<Item = (Position, Velocity)> {
    (0..COUNT).map(|id| (Position(position(id).0), Velocity(velocity(id).0)))
}

fn digest((position, velocity): (&Position, &Velocity)) -> u64 {
    u64::from(position.0[0].to_bits()) << 32 | u64::from(velocity.0[1].to_bits())
}

pub fn all() -> Vec<Comparison> {
    vec![
        Comparison::new(
            "save",
            "save 100,000 movers, with a checksum and a trial load",
            || [ours(false), theirs(false)],
        ),
        Comparison::new("load", "load 100,000 movers", || [ours(true), theirs(true)]),
    ]
}

/// Times saving or loading, with the dropping of earlier results left out.
fn round_trips<W: 'static>(
    name: &'static str,
    loads: bool,
    mut world: W,
    save: fn(&mut W) -> Vec<u8>,
    load: fn(&[u8]) -> W,
    sum: fn(&mut W) -> u64,
) -> Contender {
    let bytes = save(&mut world);
    let run = move |(world, bytes): &mut (W, Vec<u8>)| {
        let (mut saved, mut loaded) = (None, None);
        let time = timed(|| {
            if loads {
                loaded = Some(load(bytes))
            } else {
                saved = Some(save(world))
            }
        });
        black_box((saved, loaded));
        time
    };
    contender(
        name,
        case(
            (world, bytes),
            move |state| mean_of(2, || run(state)),
            move |(world, _)| sum(&mut load(&save(world))),
        ),
    )
}

fn ours(loads: bool) -> Contender {
    let mut world = World::new();
    world.spawn_batch(movers());
    let load = |bytes: &[u8]| {
        let mut world = World::new();
        world.register::<(Position, Velocity)>().unwrap();
        world.load(bytes, &LoadOptions::replace()).unwrap();
        world
    };
    let sum = |world: &mut World| {
        total(
            world
                .aspect::<(Inc<&Position>, Inc<&Velocity>)>()
                .iter()
                .map(digest),
        )
    };
    round_trips(
        "aspect-ecs",
        loads,
        world,
        |world| world.save(&SaveOptions::binary()).unwrap(),
        load,
        sum,
    )
}

fn theirs(loads: bool) -> Contender {
    let mut world = hecs::World::new();
    world.spawn_batch(movers());
    let save = |world: &mut hecs::World| {
        let mut serializer = postcard::Serializer {
            output: postcard::ser_flavors::AllocVec::new(),
        };
        column::serialize(world, &mut Columns, &mut serializer).unwrap();
        postcard::ser_flavors::Flavor::finalize(serializer.output).unwrap()
    };
    let load = |bytes: &[u8]| {
        column::deserialize(&mut Columns, &mut postcard::Deserializer::from_bytes(bytes)).unwrap()
    };
    round_trips("hecs", loads, world, save, load, |world| {
        total(
            world
                .query_mut::<(&Position, &Velocity)>()
                .into_iter()
                .map(digest),
        )
    })
}

/// Every archetype with entities has both components.
struct Columns;

impl SerializeContext for Columns {
    fn component_count(&self, _: &hecs::Archetype) -> usize {
        2
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        _: &hecs::Archetype,
        mut ids: S,
    ) -> Result<S::Ok, S::Error> {
        [0_u8, 1]
            .iter()
            .try_for_each(|id| ids.serialize_element(id))?;
        ids.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        archetype: &hecs::Archetype,
        mut columns: S,
    ) -> Result<S::Ok, S::Error> {
        column::try_serialize::<Position, _>(archetype, &mut columns)?;
        column::try_serialize::<Velocity, _>(archetype, &mut columns)?;
        columns.end()
    }
}

impl DeserializeContext for Columns {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut ids: A,
    ) -> Result<hecs::ColumnBatchType, A::Error> {
        while ids.next_element::<u8>()?.is_some() {}
        let mut types = hecs::ColumnBatchType::new();
        types.add::<Position>().add::<Velocity>();
        Ok(types)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        count: u32,
        mut columns: A,
        batch: &mut hecs::ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        column::deserialize_column::<Position, _>(count, &mut columns, batch)?;
        column::deserialize_column::<Velocity, _>(count, &mut columns, batch)
    }
}
