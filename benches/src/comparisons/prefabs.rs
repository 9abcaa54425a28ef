//! Instances of a prefab beside plain spawns, and copies of a tree beside bevy_ecs's cloning.

use bevy_ecs::entity::EntityCloner;
use ecs::Prefab;
use ecs::prelude::{Aspect as _, Entity, Inc, World};

use super::Comparison;
use crate::data::{Position, body, total};
use crate::measure::{Contender, case, contender, mean_of, timed};

const INSTANCES: u32 = 10_000;
const TREES: u32 = 1_000;
/// The parent of each of nine bodies, of which the root is number 0.
const PARENTS: [usize; 9] = [0, 0, 0, 1, 1, 2, 2, 3, 3];

pub fn all() -> Vec<Comparison> {
    let instance =
        |world: &mut World, _, prefab: &Prefab| _ = world.instantiate(prefab, ()).unwrap();
    vec![
        Comparison::new(
            "prefab_instance",
            "10,000 instances of a body, in a world that has had as many",
            move || {
                let spawn = |world: &mut World, _, _: &Prefab| {
                    _ = world.spawn(std::hint::black_box(body(0)))
                };
                [
                    ours("aspect-ecs", &[], INSTANCES, instance),
                    ours("spawning them", &[], INSTANCES, spawn),
                ]
            },
        ),
        Comparison::new(
            "prefab_tree",
            "1,000 instances of a tree of ten bodies",
            move || [ours("aspect-ecs", &PARENTS, TREES, instance), bevy()],
        ),
        Comparison::new("clone_tree", "1,000 copies of that tree", || {
            [
                ours("aspect-ecs", &PARENTS, TREES, |world, root, _| {
                    _ = world.clone_tree(root).unwrap()
                }),
                bevy(),
            ]
        }),
    ]
}

fn digest(position: &Position) -> u64 {
    u64::from(position.0[0].to_bits())
}

fn ours(
    name: &'static str,
    parents: &'static [usize],
    count: u32,
    copy: impl Fn(&mut World, Entity, &Prefab) + 'static,
) -> Contender {
    let run = move |world: &mut World| {
        world.despawn_all();
        let mut tree = vec![world.spawn(body(0))];
        for (id, &parent) in (1..).zip(parents) {
            tree.push(world.spawn_child(tree[parent], body(id)).unwrap());
        }
        let prefab = Prefab::capture(world, tree[0]).unwrap();
        timed(|| (0..count).for_each(|_| copy(world, tree[0], &prefab)))
    };
    let sum = |world: &mut World| total(world.aspect::<Inc<&Position>>().iter().map(digest));
    contender(
        name,
        case(World::new(), move |world| mean_of(3, || run(world)), sum),
    )
}

fn bevy() -> Contender {
    use bevy_ecs::prelude::{ChildOf, Entity, With, Without, World};
    let run = |world: &mut World| {
        let roots = Vec::from_iter(
            world
                .query_filtered::<Entity, (With<Position>, Without<ChildOf>)>()
                .iter(world),
        );
        roots.into_iter().for_each(|root| _ = world.despawn(root));
        let mut tree = vec![world.spawn(body(0)).id()];
        for (id, &parent) in (1..).zip(&PARENTS) {
            tree.push(world.spawn((body(id), ChildOf(tree[parent]))).id());
        }
        let mut cloner = EntityCloner::build_opt_out(world);
        cloner.linked_cloning(true);
        let mut cloner = cloner.finish();
        timed(|| (0..TREES).for_each(|_| _ = cloner.spawn_clone(world, tree[0])))
    };
    let sum = |world: &mut World| total(world.query::<&Position>().iter(world).map(digest));
    contender(
        "bevy_ecs",
        case(World::new(), move |world| mean_of(3, || run(world)), sum),
    )
}
