//! An event that bubbles up a tree, and a removal that an observer hears, beside bevy_ecs's.

use super::Comparison;
use crate::measure::{back_to_back, case, contender};

const ENTITIES: u64 = 10_000;
/// How many ancestors the target of each event has.
const ANCESTORS: u64 = 3;

pub fn all() -> Vec<Comparison> {
    vec![
        Comparison::new(
            "bubbling_event",
            "10,000 events, each heard by an observer at its target and at three ancestors",
            || [ours::bubbling(), bevy::bubbling()],
        ),
        Comparison::new(
            "observed_removal",
            "add and remove a handle on 10,000 entities, and an observer frees it in a resource",
            || [ours::removal(), bevy::removal()],
        ),
    ]
}

mod ours {
    use ecs::prelude::*;
    use ecs::{On, Remove};

    use super::{ANCESTORS, ENTITIES, back_to_back, case, contender};
    use crate::measure::Contender;

    #[derive(Component)]
    #[component(bubble = ChildOf)]
    struct Damage(u64);

    #[derive(Component)]
    struct Wounds(u64);

    #[derive(Component, Clone, Copy)]
    struct Handle(u64);

    #[derive(Component)]
    struct Freed(u64);

    type Game = (World, Vec<Entity>);

    fn wound(mut hit: On<Damage>, mut wounds: Inc<&mut Wounds>) {
        if let Some(wounds) = wounds.get_mut(hit.target()) {
            wounds.0 += hit.0;
        }
        hit.0 /= 2;
    }

    pub fn bubbling() -> Contender {
        let mut world = World::new();
        world.add_observer(wound).unwrap();
        let mut leaves = Vec::new();
        for _ in 0..ENTITIES {
            let mut lowest = world.spawn(Wounds(0));
            for _ in 0..ANCESTORS {
                lowest = world.spawn_child(lowest, Wounds(0)).unwrap();
            }
            leaves.push(lowest);
        }
        world.flush();
        let sample = |(world, leaves): &mut Game| {
            back_to_back(3, || {
                for &leaf in &*leaves {
                    world.trigger(leaf, Damage(64)).unwrap();
                }
            })
        };
        let sum = |(world, _): &mut Game| {
            let all = world.aspect_ref::<Inc<&Wounds>>();
            all.iter().map(|wounds| wounds.0).sum()
        };
        contender("aspect-ecs", case((world, leaves), sample, sum))
    }

    fn free(gone: On<Remove<Handle>>, mut freed: ResMut<Freed>) {
        freed.0 += gone.value.0;
    }

    pub fn removal() -> Contender {
        let mut world = World::new();
        world.insert_resource(Freed(0));
        world.add_observer(free).unwrap();
        let entities = Vec::from_iter((0..ENTITIES).map(|_| world.spawn(Wounds(0))));
        let sample = |(world, entities): &mut Game| {
            back_to_back(3, || {
                for (number, &entity) in (0..).zip(&*entities) {
                    world.insert(entity, Handle(number)).unwrap();
                }
                for &entity in &*entities {
                    world.remove::<Handle>(entity);
                }
            })
        };
        let sum = |(world, _): &mut Game| world.resource::<Freed>().unwrap().0;
        contender("aspect-ecs", case((world, entities), sample, sum))
    }
}

mod bevy {
    use bevy_ecs::prelude::*;

    use super::{ANCESTORS, ENTITIES, back_to_back, case, contender};
    use crate::measure::Contender;

    #[derive(EntityEvent)]
    #[entity_event(propagate, auto_propagate)]
    struct Damage {
        entity: Entity,
        amount: u64,
    }

    #[derive(Component)]
    struct Wounds(u64);

    #[derive(Component)]
    struct Handle(u64);

    #[derive(Resource)]
    struct Freed(u64);

    type Game = (World, Vec<Entity>);

    fn wound(mut hit: On<Damage>, mut wounds: Query<&mut Wounds>) {
        if let Ok(mut wounds) = wounds.get_mut(hit.entity) {
            wounds.0 += hit.amount;
        }
        hit.amount /= 2;
    }

    pub fn bubbling() -> Contender {
        let mut world = World::new();
        world.add_observer(wound);
        let mut leaves = Vec::new();
        for _ in 0..ENTITIES {
            let mut lowest = world.spawn(Wounds(0)).id();
            for _ in 0..ANCESTORS {
                lowest = world.spawn((Wounds(0), ChildOf(lowest))).id();
            }
            leaves.push(lowest);
        }
        world.flush();
        let sample = |(world, leaves): &mut Game| {
            back_to_back(3, || {
                for &entity in &*leaves {
                    world.trigger(Damage { entity, amount: 64 });
                }
            })
        };
        let sum = |(world, _): &mut Game| {
            let mut all = world.query::<&Wounds>();
            all.iter(world).map(|wounds| wounds.0).sum()
        };
        contender("bevy_ecs", case((world, leaves), sample, sum))
    }

    fn free(gone: On<Remove<Handle>>, handles: Query<&Handle>, mut freed: ResMut<Freed>) {
        freed.0 += handles.get(gone.entity).unwrap().0;
    }

    pub fn removal() -> Contender {
        let mut world = World::new();
        world.insert_resource(Freed(0));
        world.add_observer(free);
        let entities = Vec::from_iter((0..ENTITIES).map(|_| world.spawn(Wounds(0)).id()));
        let sample = |(world, entities): &mut Game| {
            back_to_back(3, || {
                for (number, &entity) in (0..).zip(&*entities) {
                    world.entity_mut(entity).insert(Handle(number));
                }
                for &entity in &*entities {
                    world.entity_mut(entity).remove::<Handle>();
                }
            })
        };
        let sum = |(world, _): &mut Game| world.resource::<Freed>().0;
        contender("bevy_ecs", case((world, entities), sample, sum))
    }
}
