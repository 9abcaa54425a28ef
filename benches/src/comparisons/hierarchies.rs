//! Passing a value down trees of 100,000 nodes, beside bevy_ecs.

use super::Comparison;
use crate::data::total;
use crate::measure::{Contender, case, contender, mean_of, timed};
use crate::random::Random;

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
        Comparison::new(name, what, move || [ours(forest), bevy(forest)])
    };
    forests.map(comparison).into()
}

fn ours(forest: Forest) -> Contender {
    use ecs::prelude::*;

    fn propagate(tree: &Links<ChildOf>, offsets: Inc<&Offset>, mut globals: Inc<&mut Global>) {
        for (child, parent) in tree.parents_first() {
            globals[child] = below(globals[parent], &offsets[child]);
        }
    }
    let mut world = World::new();
    let all = world.spawn_batch((0..NODES).map(node));
    let mut pipeline = Pipeline::builder()
        .add_system(propagate)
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

fn bevy(forest: Forest) -> Contender {
    use bevy_ecs::prelude::*;

    fn propagate(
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
    let mut world = World::new();
    let all = Vec::from_iter(world.spawn_batch((0..NODES).map(node)));
    let mut system = IntoSystem::into_system(propagate);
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
