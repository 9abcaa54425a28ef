//! Passing a value down trees of 100,000 nodes, beside bevy_ecs.

use super::Comparison;
use crate::data::total;
use crate::measure::{Contender, case, contender, mean_of, timed};
use crate::random::Random;
use bevy_systems::{bevy_reading, bevy_walk};

const NODES: usize = 100_000;
const BONES: usize = 50;

#[derive(Clone, Copy, ecs::Component, bevy_ecs::component::Component)]
struct Offset([u32; 4]);

/// A node's offset, with those of its ancestors added.
#[derive(Clone, Copy, ecs::Component, bevy_ecs::component::Component)]
struct Global([u32; 4]);

fn node(id: usize) -> (Offset, Global) {
    let value = [id as u32, 1, 2, 3];
    (Offset(value), Global(value))
}

#[inline(always)]
fn below(parent: Global, offset: &Offset) -> Global {
    Global(std::array::from_fn(|axis| {
        parent.0[axis].wrapping_add(offset.0[axis])
    }))
}

/// Trees whose nodes are spawned together. Each node's parent is any earlier one of its tree.
#[derive(Clone, Copy)]
struct Forest {
    tree_size: usize,
    /// How many nodes get a new parent in each frame.
    changes: usize,
}

impl Forest {
    fn link(self, child: usize, random: &mut Random) -> Option<(usize, usize)> {
        let earlier = child % self.tree_size;
        (earlier > 0).then(|| (child, child - earlier + random.below(earlier)))
    }

    /// `link` gives a node a parent, and `frame` passes the values down.
    fn case<W: 'static>(
        self,
        name: &'static str,
        mut world: W,
        link: impl Fn(&mut W, (usize, usize)) + 'static,
        mut frame: impl FnMut(&mut W) + 'static,
        checksum: fn(&mut W) -> u64,
    ) -> Contender {
        let mut random = Random::new();
        let links = (0..NODES).filter_map(|child| self.link(child, &mut random));
        links.for_each(|ends| link(&mut world, ends));
        let sample = move |world: &mut W| {
            mean_of(3, || {
                let picks = std::iter::repeat_with(|| self.link(random.below(NODES), &mut random));
                let changes = Vec::from_iter(picks.flatten().take(self.changes));
                timed(|| {
                    changes.iter().for_each(|&ends| link(world, ends));
                    frame(world);
                })
            })
        };
        contender(name, case(world, sample, checksum))
    }
}

pub fn all() -> Vec<Comparison> {
    let forests = [
        (
            "hierarchy_rigs",
            "pass a value down 2,000 rigs of 50 bones",
            BONES,
            0,
        ),
        (
            "hierarchy_random",
            "the same down one tree with random parents",
            NODES,
            0,
        ),
        (
            "hierarchy_changing",
            "the rigs, with 100 bones given a new parent in each frame",
            BONES,
            100,
        ),
    ];
    let comparison = |(name, what, tree_size, changes)| {
        let forest = Forest { tree_size, changes };
        Comparison::new(name, what, move || {
            [ours(forest, our_walk), bevy(forest, bevy_walk)]
        })
    };
    let reading = |(name, what, tree_size)| {
        let forest = Forest {
            tree_size,
            changes: 0,
        };
        Comparison::new(name, what, move || {
            [ours(forest, our_reading), bevy(forest, bevy_reading)]
        })
    };
    let readings = [
        (
            "parent_rigs",
            "every bone of the rigs reads its parent, with `Target`",
            BONES,
        ),
        ("parent_random", "the same in the one tree", NODES),
    ];
    forests
        .map(comparison)
        .into_iter()
        .chain(readings.map(reading))
        .collect()
}

fn our_walk(
    tree: &ecs::Links<ecs::ChildOf>,
    offsets: ecs::Inc<&Offset>,
    mut globals: ecs::Inc<&mut Global>,
) {
    for (child, parent) in tree.parents_first() {
        globals[child] = below(globals[parent], &offsets[child]);
    }
}

fn our_reading(
    mut children: (
        ecs::Inc<&mut Global>,
        ecs::Target<ecs::ChildOf, ecs::Inc<&Offset>>,
    ),
) {
    ecs::Aspect::for_each(&mut children, |(global, offset)| {
        *global = below(*global, offset)
    });
}

fn ours<M>(forest: Forest, system: impl ecs::IntoSystem<M>) -> Contender {
    use ecs::prelude::*;

    let mut world = World::new();
    let all = world.spawn_batch((0..NODES).map(node));
    let mut pipeline = Pipeline::builder()
        .add_system(system)
        .build_and_init(&mut world)
        .unwrap();
    forest.case(
        "aspect-ecs",
        world,
        move |world, (child, parent)| _ = world.link(all[child], ChildOf, all[parent]).unwrap(),
        move |world| pipeline.run(world).unwrap(),
        |world| {
            total(
                world
                    .aspect::<Inc<&Global>>()
                    .iter()
                    .map(|global| global.0[0].into()),
            )
        },
    )
}

mod bevy_systems {
    use bevy_ecs::prelude::*;

    use super::{Global, Offset, below};

    pub fn bevy_walk(
        roots: Query<Entity, (With<Children>, Without<ChildOf>)>,
        mut nodes: Query<(&Offset, &mut Global, Option<&Children>)>,
        mut stack: Local<Vec<(Entity, Global)>>,
    ) {
        for root in &roots {
            stack.push((root, Global([0; 4])));
            while let Some((node, parent)) = stack.pop() {
                let (offset, mut global, children) = nodes.get_mut(node).unwrap();
                *global.bypass_change_detection() = below(parent, offset);
                stack.extend(
                    children
                        .into_iter()
                        .flatten()
                        .map(|&child| (child, *global)),
                );
            }
        }
    }

    pub fn bevy_reading(mut children: Query<(&mut Global, &ChildOf)>, parents: Query<&Offset>) {
        children.iter_mut().for_each(|(mut global, child_of)| {
            if let Ok(offset) = parents.get(child_of.parent()) {
                let global = global.bypass_change_detection();
                *global = below(*global, offset);
            }
        });
    }
}

fn bevy<M>(forest: Forest, system: impl bevy_ecs::system::IntoSystem<(), (), M>) -> Contender {
    use bevy_ecs::prelude::*;

    let mut world = World::new();
    let all = Vec::from_iter(world.spawn_batch((0..NODES).map(node)));
    let mut system = IntoSystem::into_system(system);
    system.initialize(&mut world);
    forest.case(
        "bevy_ecs",
        world,
        move |world, (child, parent)| _ = world.entity_mut(all[child]).insert(ChildOf(all[parent])),
        move |world| system.run((), world).unwrap(),
        |world| {
            total(
                world
                    .query::<&Global>()
                    .iter(world)
                    .map(|global| global.0[0].into()),
            )
        },
    )
}
