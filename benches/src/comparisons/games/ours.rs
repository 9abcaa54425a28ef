//! The game in aspect-ecs, in three styles.

use ecs::prelude::*;

use super::plan::*;
use crate::measure::Contender;

#[derive(Component, Clone, Copy)]
struct Value<const N: usize>([u32; 3]);

#[derive(TagComponent)]
struct Status<const N: usize>;

type Terms<'w, const W: usize, const R: usize, const S: usize> =
    (Inc<&'w mut Value<W>>, Inc<&'w Value<R>>, Exc<&'w Status<S>>);

#[derive(Clone, Copy)]
pub enum Style {
    For,
    ForEach,
    Pools,
}

type Add = fn(PipelineBuilder) -> PipelineBuilder;

fn with_for<const W: usize, const R: usize, const S: usize>(
    builder: PipelineBuilder,
) -> PipelineBuilder {
    builder.add_system(|mut terms: Terms<W, R, S>| {
        for (written, read, ()) in terms.iter_mut() {
            step::<W, R, S>(&mut written.0, &read.0);
        }
    })
}

fn with_for_each<const W: usize, const R: usize, const S: usize>(
    builder: PipelineBuilder,
) -> PipelineBuilder {
    builder.add_system(|mut terms: Terms<W, R, S>| {
        terms.for_each(|(written, read, ())| step::<W, R, S>(&mut written.0, &read.0));
    })
}

fn with_pools<const W: usize, const R: usize, const S: usize>(
    builder: PipelineBuilder,
) -> PipelineBuilder {
    builder.add_system(|mut terms: Terms<W, R, S>| {
        for entity in terms.entities() {
            step::<W, R, S>(&mut terms.0[entity].0, &terms.1[entity].0);
        }
    })
}

struct Ours {
    world: World,
    pipeline: Pipeline,
    entities: Vec<Entity>,
}

pub fn game(game: Game, style: Style) -> Contender {
    fn add<const N: usize>(bundle: &mut DynamicBundle, id: usize) {
        bundle.insert(Value::<N>(value(id, N)));
    }
    fn insert<const N: usize>(world: &mut World, entity: Entity, id: usize) {
        world.insert(entity, Value::<N>(value(id, N))).unwrap();
    }
    let mut world = World::new();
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
    let systems = match style {
        Style::For => each_system!(with_for as Add),
        Style::ForEach => each_system!(with_for_each as Add),
        Style::Pools => each_system!(with_pools as Add),
    };
    let builder = systems.fold(Pipeline::builder(), |builder, add| add(builder));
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
            match is_set {
                true => _ = world.insert(entity, Status::<N>).unwrap(),
                false => _ = world.remove::<Status<N>>(entity),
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
