//! The game in sky_ecs: a list of closures, each with a prepared query.

use sky_ecs::dynamic::{DynamicBundle, WorldDynamicExt};
use sky_ecs::{EntityId, PreparedQuery, Without, World};

use super::plan::*;
use crate::measure::Contender;

struct Value<const N: usize>([u32; 3]);

struct Status<const N: usize>;

type System = Box<dyn FnMut(&mut World)>;

fn system<const W: usize, const R: usize, const S: usize>() -> System {
    let mut query = PreparedQuery::<(&mut Value<W>, &Value<R>), Without<Status<S>>>::new();
    Box::new(move |world| {
        query.for_each(world, |written, read| {
            step::<W, R, S>(&mut written.0, &read.0)
        });
    })
}

struct Sky {
    world: World,
    systems: Vec<System>,
    entities: Vec<EntityId>,
}

pub fn game(game: Game) -> Contender {
    fn with<const N: usize>(bundle: DynamicBundle, id: usize) -> DynamicBundle {
        bundle.with(Value::<N>(value(id, N)))
    }
    let mut world = World::new();
    let spawn = |(id, numbers): (usize, Vec<usize>)| {
        let add = |bundle, at: usize| each_number!(values, with)[at](bundle, id);
        let bundle = numbers.into_iter().fold(DynamicBundle::new(), add);
        world.spawn_dynamic(bundle).unwrap()
    };
    let entities = game.population().enumerate().map(spawn).collect();
    let systems = each_system!(system as fn() -> System)
        .map(|make| make())
        .collect();
    let player = Sky {
        world,
        systems,
        entities,
    };
    play("sky_ecs", game, player)
}

impl Player for Sky {
    fn set_status(&mut self, entity: usize, status: usize, is_set: bool) {
        fn set<const N: usize>(world: &mut World, entity: EntityId, is_set: bool) {
            if is_set {
                world.insert(entity, Status::<N>);
            } else {
                world.remove::<Status<N>>(entity);
            }
        }
        each_number!(statuses, set)[status](&mut self.world, self.entities[entity], is_set);
    }

    fn frame(&mut self) {
        for system in &mut self.systems {
            system(&mut self.world);
        }
    }

    fn checksum(&mut self) -> u64 {
        fn sum<const N: usize>(world: &World) -> u64 {
            let mut sum = 0_u64;
            let values = world.query::<&Value<N>>();
            values.for_each(|value| sum = sum.wrapping_add(digest(N, &value.0)));
            sum
        }
        let sums = each_number!(values, sum);
        sums.iter().fold(0, |all, sum| all ^ sum(&self.world))
    }
}
