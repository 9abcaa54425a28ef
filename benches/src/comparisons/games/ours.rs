//! The game in aspect-ecs, in any style.

use ecs::prelude::*;

use super::plan::*;
use crate::comparisons::variant::{Variant, in_style_of};
use crate::measure::Contender;
use crate::style::walk;

#[derive(Component, Clone, Copy)]
struct Value<const N: usize>([u32; 3]);

#[derive(TagComponent)]
struct Status<const N: usize>;

type Terms<'w, const W: usize, const R: usize, const S: usize> =
    (Inc<&'w mut Value<W>>, Inc<&'w Value<R>>, Exc<&'w Status<S>>);

fn system<const STYLE: u8, const W: usize, const R: usize, const S: usize>(
    mut all: Terms<W, R, S>,
) {
    walk!(STYLE, all, [written], [read], {
        step::<W, R, S>(&mut written.0, &read.0);
    });
}

fn add_systems<const STYLE: u8>(builder: PipelineBuilder) -> PipelineBuilder {
    fn add<const STYLE: u8, const W: usize, const R: usize, const S: usize>(
        builder: PipelineBuilder,
    ) -> PipelineBuilder {
        builder.add_system(system::<STYLE, W, R, S>)
    }
    let systems = each_system!(add::<STYLE> as fn(PipelineBuilder) -> PipelineBuilder);
    systems.fold(builder, |builder, add| add(builder))
}

struct Ours {
    world: World,
    pipeline: Pipeline,
    entities: Vec<Entity>,
}

pub fn game(game: Game, variant: Variant) -> Contender {
    fn add<const N: usize>(bundle: &mut DynamicBundle, id: usize) {
        bundle.insert(Value::<N>(value(id, N)));
    }
    fn insert<const N: usize>(world: &mut World, entity: Entity, id: usize) {
        world.insert(entity, Value::<N>(value(id, N))).unwrap();
    }
    let mut world = variant.world();
    let spawn = |(id, numbers): (usize, Vec<usize>)| {
        if game.is_piecemeal {
            let entity = world.spawn(());
            (numbers.into_iter())
                .for_each(|at| each_number!(values, insert)[at](&mut world, entity, id));
            return entity;
        }
        let mut bundle = DynamicBundle::new();
        (numbers.into_iter()).for_each(|at| each_number!(values, add)[at](&mut bundle, id));
        world.spawn(bundle)
    };
    let entities = game.population().enumerate().map(spawn).collect();
    let add_systems = in_style_of!(variant, add_systems);
    let builder = add_systems(variant.builder());
    let pipeline = builder.build_and_init(&mut world).unwrap();
    play(
        "aspect-ecs",
        game,
        Ours {
            world,
            pipeline,
            entities,
        },
    )
}

impl Player for Ours {
    fn set_status(&mut self, entity: usize, status: usize, is_set: bool) {
        fn set<const N: usize>(world: &mut World, entity: Entity, is_set: bool) {
            if is_set {
                world.insert(entity, Status::<N>).unwrap();
            } else {
                _ = world.remove::<Status<N>>(entity);
            }
        }
        each_number!(statuses, set)[status](&mut self.world, self.entities[entity], is_set);
    }

    fn frame(&mut self) {
        self.pipeline.run(&mut self.world).unwrap();
    }

    fn checksum(&mut self) -> u64 {
        fn sum<const N: usize>(world: &World) -> u64 {
            let values = world.aspect_ref::<Inc<&Value<N>>>();
            values
                .iter()
                .fold(0, |sum, value| sum.wrapping_add(digest(N, &value.0)))
        }
        each_number!(values, sum)
            .iter()
            .fold(0, |all, sum| all ^ sum(&self.world))
    }
}
