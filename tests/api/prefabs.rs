use std::sync::Arc;

use ecs::{Disabled, PartName, Prefab, Trigger};

use crate::*;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(map_entities = Self::map)]
struct Aims(Vec<Entity>);

impl Aims {
    fn map(&mut self, new: &mut dyn FnMut(Entity) -> Entity) {
        self.0.iter_mut().for_each(|target| *target = new(*target));
    }
}

#[derive(Relation, Clone, Debug, PartialEq)]
#[relation(many_to_many)]
struct Likes(u8);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(unique, save = false)]
struct Badge(u8);

type Copy = fn(&mut World, Entity) -> Result<Entity, ecs::Error>;

/// Each way to get a copy of a tree.
const COPIES: [Copy; 3] = [
    World::clone_tree,
    |world, root| world.instantiate(&Prefab::capture(world, root)?, ()),
    |world, root| Ok(world.instantiate_batch(&Prefab::capture(world, root)?, [()])?[0]),
];

fn tree(world: &World, root: Entity) -> Vec<Entity> {
    [root]
        .into_iter()
        .chain(world.links::<ChildOf>().descendants(root))
        .collect()
}

#[test]
fn handles_and_links_inside_a_tree_follow_its_copy() {
    for copy in COPIES {
        let mut world = World::new();
        let outside = world.spawn(Position(0));
        let root = world.spawn_child(outside, Position(1)).unwrap();
        let [a, b] = [2, 3].map(|x| world.spawn_child(root, Position(x)).unwrap());
        let leaf = world
            .spawn_child(
                a,
                (
                    Aims(vec![b, outside, root]),
                    Disabled,
                    PartName::new("leaf"),
                ),
            )
            .unwrap();
        for (fan, idol, how_much) in [(b, leaf, 1), (a, leaf, 2), (a, outside, 3), (outside, b, 4)]
        {
            world.link(fan, Likes(how_much), idol).unwrap();
        }
        let twin = copy(&mut world, root).unwrap();
        let [root, a, leaf, b] = tree(&world, twin).try_into().unwrap();
        assert_eq!([a, b].map(|e| world.get::<Position>(e).unwrap().0), [2, 3]);
        assert_eq!(world.get(leaf), Some(&Aims(vec![b, outside, root])));
        assert!(
            world
                .links::<Likes>()
                .sources(leaf)
                .eq([(b, &Likes(1)), (a, &Likes(2))])
        );
        assert_eq!(
            (
                world.links::<Likes>().len(),
                world.links::<ChildOf>().target(root)
            ),
            (7, None)
        );
        assert!(world.has::<Disabled>(leaf) && world.part(root, "leaf") == Some(leaf));
        world.despawn(root);
        assert_eq!((world.len(), world.links::<Likes>().len()), (5, 4));
    }
}

#[test]
fn a_type_is_copied_once_by_its_own_function_or_left_out() {
    #[derive(Component, Clone)]
    #[component(copy_with = Self::next)]
    struct Serial(u8);
    impl Serial {
        fn next(&self) -> Self {
            Self(self.0 + 1)
        }
    }
    #[derive(Component)]
    #[component(skip_copy)]
    struct Texture;
    #[derive(Component)]
    struct Socket;
    #[derive(Relation)]
    struct Tied;

    for copy in COPIES.into_iter().chain([World::clone_entity as Copy]) {
        let mut world = World::new();
        let root = world.spawn((Serial(1), Texture));
        let twin = copy(&mut world, root).unwrap();
        assert!(world.get::<Serial>(twin).unwrap().0 == 2 && !world.has::<Texture>(twin));
        world.insert(root, Socket).unwrap();
        assert_mentions(
            copy(&mut world, root).unwrap_err(),
            &["`Socket`", "skip_copy"],
        );
    }
    for copy in COPIES {
        let mut world = World::new();
        let root = world.spawn(());
        world.link(root, Tied, root).unwrap();
        assert_mentions(copy(&mut world, root).unwrap_err(), &["`Tied`", "`Clone`"]);
        assert_eq!(world.len(), 1);
    }
}

#[test]
fn observers_see_only_the_whole_instance_and_its_final_values() {
    #[derive(TagComponent)]
    #[component(requires(Velocity = Velocity(5)))]
    struct Runner;

    let (mut world, (sender, heard)) = (World::new(), std::sync::mpsc::channel());
    let root = world.spawn(Health(20));
    world.spawn_child(root, Position(1)).unwrap();
    let prefab = Prefab::capture(&world, root).unwrap();
    let like = world.spawn((Health(0), Runner));
    world.flush();
    let watcher = sender.clone();
    world.on_replace::<Health>(|_, _, _, _| panic!("nothing is replaced"));
    world.on_add::<Health>(move |e, health, commands| {
        let (sender, health) = (sender.clone(), health.0);
        commands.run(move |world| sender.send((health, tree(world, e).len())).unwrap());
    });
    world.watch(&mask_of::<Incoming<ChildOf>>(), move |world, e, trigger| {
        assert!(trigger == Trigger::Entered && world.has::<Velocity>(e));
        watcher.send((0, 0)).unwrap();
    });
    let instance = world.instantiate(&prefab, (Health(1), Runner)).unwrap();
    assert!(heard.try_iter().eq([(1, 2), (0, 0)]));
    assert_eq!(instance.index(), like.index() + 1);
}

#[test]
fn a_failure_at_any_point_leaves_no_trace() {
    #[derive(Component)]
    #[component(track, storage = Packed)]
    struct Fuse(Arc<()>);
    impl Clone for Fuse {
        fn clone(&self) -> Self {
            assert!(Arc::strong_count(&self.0) < 7, "blown");
            Self(self.0.clone())
        }
    }

    let (mut workshop, fuse) = (World::new(), Arc::new(()));
    let root = workshop.spawn((Badge(1), Fuse(fuse.clone())));
    let child = workshop.spawn_child(root, Fuse(fuse.clone())).unwrap();
    let fused = Prefab::capture(&workshop, root).unwrap();
    workshop.insert(child, Badge(2)).unwrap();
    workshop.clear_pool::<Fuse>();
    let badged = Prefab::capture(&workshop, root).unwrap();

    let [mut world, mut untouched] = [(); 2].map(|()| World::new());
    for world in [&mut world, &mut untouched] {
        world.spawn(Badge(1));
    }
    let listener = world.listen(|event, _| panic!("{event:?} was heard"));
    assert_mentions(
        world.instantiate(&badged, ()).unwrap_err(),
        &["`Badge`", "already has"],
    );
    assert_mentions(
        world.instantiate(&badged, Badge(2)).unwrap_err(),
        &["`Badge`", "two of the new"],
    );
    assert!(
        world
            .instantiate_batch(&badged, [Badge(3), Badge(4)])
            .is_err()
    );
    assert!(world.instantiate(&badged, (Frozen, Frozen)).is_err());
    assert_eq!(
        panic_message(|| world.instantiate_batch(&fused, (5..9).map(Badge))),
        "blown"
    );
    assert_eq!(Arc::strong_count(&fuse), 3);
    world.remove_listener(listener);
    world.flush();
    untouched.flush();
    assert_eq!(world.checksum().unwrap(), untouched.checksum().unwrap());
    assert_eq!(
        world.instantiate(&badged, Badge(3)).unwrap(),
        untouched.instantiate(&badged, Badge(3)).unwrap()
    );
}

#[test]
fn commands_give_the_handles_at_once() {
    let mut world = World::new();
    let model = world.spawn((Health(1), Badge(0)));
    world.spawn_child(model, PartName::new("hat")).unwrap();
    let prefab = Prefab::capture(&world, model).unwrap();
    let system = move |mut commands: Commands| {
        let first = commands.instantiate(&prefab, Badge(1));
        commands.remove::<Badge>(first);
        let twin = commands.clone_tree(first);
        commands.insert(twin, Position(7));
        let refused = commands.instantiate(&prefab, ());
        commands.insert(refused, Position(8));
        commands.instantiate_batch(&fresh(), [Health(2), Health(3)]);
    };
    fn fresh() -> Prefab {
        let mut workshop = World::new();
        let model = workshop.spawn(Frozen);
        Prefab::capture(&workshop, model).unwrap()
    }
    assert_mentions(world.run_once(system).unwrap_err(), &["`Badge` is unique"]);
    assert_eq!(world.len(), 8);
    let find = |twin: Single<Inc<&Position>>, tree: &Links<ChildOf>, names: Opt<&PartName>| {
        tree.part(twin.entity(), "hat", &names)
            .map(drop)
            .ok_or("no hat")
    };
    world.run_once(find).unwrap();
}

#[test]
fn a_deep_tree_is_copied_without_recursion() {
    let mut world = World::new();
    let root = world.spawn(());
    (0..common::sized(50_000)).fold(root, |parent, _| {
        world.spawn_child(parent, Aims(vec![parent])).unwrap()
    });
    for copy in COPIES {
        let twin = copy(&mut world, root).unwrap();
        let twin = tree(&world, twin);
        assert!(
            twin.windows(2)
                .all(|pair| world.get::<Aims>(pair[1]).unwrap().0 == [pair[0]])
        );
        assert_eq!(twin.len(), common::sized(50_000) + 1);
    }
}

#[test]
fn a_hook_that_is_added_between_two_plain_instances_hears_of_the_later_one() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Weight(u32);
    #[derive(TagComponent)]
    struct Weighed;

    let mut world = World::new();
    let model = world.spawn(Weight(7));
    let prefab = ecs::Prefab::capture(&world, model).unwrap();
    let early = [(); 2].map(|()| world.instantiate(&prefab, ()).unwrap());
    world.on_add::<Weight>(|entity, _, commands| commands.insert(entity, Weighed));
    let late = [(); 2].map(|()| world.instantiate(&prefab, ()).unwrap());
    for entity in early.into_iter().chain(late) {
        assert_eq!(world.get(entity), Some(&Weight(7)));
        assert_eq!(world.has::<Weighed>(entity), late.contains(&entity));
    }
}
