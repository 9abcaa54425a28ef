//! The game in hecs: a list of closures, each with a prepared query.

use hecs::{Entity, EntityBuilder, PreparedQuery, Without, World};

use super::plan::*;
use crate::measure::Contender;

struct Value<const N: usize>([u32; 3]);

struct Status<const N: usize>;

type System = Box<dyn FnMut(&mut World)>;

fn system<const W: usize, const R: usize, const S: usize>() -> System {
    let mut query = PreparedQuery::<Without<(&mut Value<W>, &Value<R>), &Status<S>>>::new();
    Box::new(move |world| {
        query
            .query_mut(world)
            .for_each(|(written, read)| step::<W, R, S>(&mut written.0, &read.0))
    })
}

struct Hecs {
    world: World,
    systems: Vec<System>,
    entities: Vec<Entity>,
}

pub fn game(game: Game) -> Contender {
    fn add<const N: usize>(builder: &mut EntityBuilder, id: usize) {
        builder.add(Value::<N>(value(id, N)));
    }
    let mut world = World::new();
    let spawn = |(id, numbers): (usize, Vec<usize>)| {
        let mut builder = EntityBuilder::new();
        (numbers.into_iter()).for_each(|at| each_number!(values, add)[at](&mut builder, id));
        world.spawn(builder.build())
    };
    let entities = game.population().enumerate().map(spawn).collect();
    let systems = each_system!(system as fn() -> System)
        .map(|make| make())
        .collect();
    play(
        "hecs",
        game,
        Hecs {
            world,
            systems,
            entities,
        },
    )
}

impl Player for Hecs {
    fn set_status(&mut self, entity: usize, status: usize, is_set: bool) {
        fn set<const N: usize>(world: &mut World, entity: Entity, is_set: bool) {
            if is_set {
                world.insert_one(entity, Status::<N>).unwrap();
            } else {
                _ = world.remove_one::<Status<N>>(entity);
            }
        }
        each_number!(statuses, set)[status](&mut self.world, self.entities[entity], is_set);
    }

    fn frame(&mut self) {
        self.systems
            .iter_mut()
            .for_each(|system| system(&mut self.world));
    }

    fn checksum(&mut self) -> u64 {
        fn sum<const N: usize>(world: &mut World) -> u64 {
            let values = world.query_mut::<&Value<N>>().into_iter();
            values.fold(0, |sum, value| sum.wrapping_add(digest(N, &value.0)))
        }
        each_number!(values, sum)
            .iter()
            .fold(0, |all, sum| all ^ sum(&mut self.world))
    }
}
