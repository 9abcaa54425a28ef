//! The game in bevy_ecs: systems with `for` loops, and change detection bypassed.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::ptr::PtrMut;
use bevy_ecs::system::BoxedSystem;

use super::plan::*;
use crate::measure::Contender;

#[derive(Component)]
#[repr(transparent)]
struct Value<const N: usize>([u32; 3]);

#[derive(Component)]
struct Status<const N: usize>;

fn system<const W: usize, const R: usize, const S: usize>() -> BoxedSystem {
    Box::new(IntoSystem::into_system(
        |mut query: Query<(&mut Value<W>, &Value<R>), Without<Status<S>>>| {
            for (mut written, read) in &mut query {
                step::<W, R, S>(&mut written.bypass_change_detection().0, &read.0);
            }
        },
    ))
}

struct Bevy {
    world: World,
    systems: Vec<BoxedSystem>,
    entities: Vec<Entity>,
}

pub fn game(game: Game) -> Contender {
    fn register<const N: usize>(world: &mut World) -> ComponentId {
        world.register_component::<Value<N>>()
    }
    let mut world = World::new();
    let ids = each_number!(values, register).map(|register| register(&mut world));
    let spawn = |(id, numbers): (usize, Vec<usize>)| {
        let mut entity = world.spawn_empty();
        let mut values = Vec::from_iter(numbers.iter().map(|&at| value(id, at)));
        let ids = Vec::from_iter(numbers.iter().map(|&at| ids[at]));
        // SAFETY: the ids are this world's, and each stands for a transparent wrapper of such an array.
        unsafe {
            entity.insert_by_ids(
                &ids,
                values.iter_mut().map(|value| PtrMut::from(value).promote()),
            )
        }
        .id()
    };
    let entities = game.population().enumerate().map(spawn).collect();
    let mut systems =
        Vec::from_iter(each_system!(system as fn() -> BoxedSystem).map(|make| make()));
    systems
        .iter_mut()
        .for_each(|system| _ = system.initialize(&mut world));
    play(
        "bevy_ecs",
        game,
        Bevy {
            world,
            systems,
            entities,
        },
    )
}

impl Player for Bevy {
    fn set_status(&mut self, entity: usize, status: usize, is_set: bool) {
        fn set<const N: usize>(mut entity: EntityWorldMut<'_>, is_set: bool) {
            if is_set {
                entity.insert(Status::<N>);
            } else {
                entity.remove::<Status<N>>();
            }
        }
        each_number!(statuses, set)[status](self.world.entity_mut(self.entities[entity]), is_set);
    }

    fn frame(&mut self) {
        self.systems
            .iter_mut()
            .for_each(|system| system.run((), &mut self.world).unwrap());
    }

    fn checksum(&mut self) -> u64 {
        fn sum<const N: usize>(world: &mut World) -> u64 {
            let mut values = world.query::<&Value<N>>();
            values
                .iter(world)
                .fold(0, |sum, value| sum.wrapping_add(digest(N, &value.0)))
        }
        each_number!(values, sum)
            .iter()
            .fold(0, |all, sum| all ^ sum(&mut self.world))
    }
}
