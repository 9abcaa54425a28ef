use crate::*;

#[derive(Relation, Clone, Debug, PartialEq)]
#[relation(many_to_many)]
struct Likes(u8);

fn spawn<const N: usize>(world: &mut World) -> [Entity; N] {
    [(); N].map(|()| world.spawn(Frozen))
}

#[test]
fn a_hierarchy_is_walked_in_order() {
    let mut world = World::new();
    let [leaf, second, first, root] = spawn(&mut world);
    for (child, parent) in [(first, root), (second, root), (leaf, first)] {
        world.link(child, ChildOf, parent).unwrap();
    }
    let tree = world.links::<ChildOf>();
    assert!(tree.children(root).eq([first, second]));
    assert!(tree.ancestors(leaf).eq([first, root]));
    assert!(tree.descendants(root).eq([first, leaf, second]));
    assert!(
        tree.parents_first()
            .eq([(first, root), (leaf, first), (second, root)])
    );

    world
        .links_mut::<ChildOf>()
        .sort_sources_by_key(root, |child| child);
    assert!(world.links::<ChildOf>().children(root).eq([second, first]));
}

#[test]
fn aspects_require_and_exclude_links() {
    let mut world = World::new();
    let [parent, child, loner] = spawn(&mut world);
    world.link(child, ChildOf, parent).unwrap();
    assert_eq!(
        *world.aspect::<Inc<&Incoming<ChildOf>>>().entities(),
        [parent]
    );
    assert_eq!(
        *world.aspect::<Exc<&Outgoing<ChildOf>>>().entities(),
        [parent, loner]
    );

    world.remove::<Incoming<ChildOf>>(parent);
    assert!(world.links::<ChildOf>().is_empty() && world.is_alive(child));
    assert_eq!(world.aspect::<Exc<&Outgoing<ChildOf>>>().count(), 3);
}

#[test]
fn a_link_keeps_an_empty_entity_alive() {
    let mut world = World::new();
    let [fan, idol] = [(); 2].map(|()| world.spawn(()));
    world.link(fan, Likes(1), idol).unwrap();
    world.flush();
    assert_eq!(world.len(), 2);
    assert_eq!(world.unlink(fan, idol), Some(Likes(1)));
    world.flush();
    assert!(world.is_empty());
}

#[test]
fn commands_link_new_entities_and_report_what_cannot_be_linked() {
    let mut world = World::new();
    let system = |mut commands: Commands| {
        let [parent, child] = [(); 2].map(|()| commands.spawn(Frozen));
        commands.link(child, ChildOf, parent);
        commands.link(parent, ChildOf, child);
        commands.link(child, Likes(3), parent);
    };
    let error = world.run_once(system).unwrap_err();
    assert_mentions(error, &["command `link` failed", "its own ancestor"]);
    world
        .run_once(|likes: &mut Links<Likes>, tree: &Links<ChildOf>| {
            let (child, parent) = tree.parents_first().next().unwrap();
            likes.get_mut(child, parent).unwrap().0 += 1;
        })
        .unwrap();
    assert!(
        world
            .links::<Likes>()
            .iter()
            .map(|(_, likes, _)| likes.0)
            .eq([4])
    );
}

#[test]
fn links_stay_behind_when_an_entity_is_copied() {
    let mut world = World::new();
    let [parent, child] = spawn(&mut world);
    world.link(child, ChildOf, parent).unwrap();
    let copy = world.clone_entity(child).unwrap();
    assert!(!world.has::<Outgoing<ChildOf>>(copy));
    assert!(world.links::<ChildOf>().children(parent).eq([child]));
}

/// Recursion would overflow this stack, and a quadratic algorithm would not end.
fn with_a_million(test: fn(&mut World, &[Entity])) {
    let on_small_stack = std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(move || {
            let mut world = World::new();
            let all =
                world.spawn_batch((0..if cfg!(miri) { 100 } else { 1_000_001 }).map(|_| Frozen));
            test(&mut world, &all);
            let tree = world.links::<ChildOf>();
            assert!(tree.descendants(all[0]).eq(all[1..].iter().copied()));
            assert_eq!(tree.parents_first().count(), all.len() - 1);
            assert!(world.link(all[0], ChildOf, all[all.len() - 1]).is_err());
            world.despawn(all[0]);
            assert!(world.is_empty() && world.links::<ChildOf>().is_empty());
        });
    on_small_stack.unwrap().join().unwrap();
}

#[test]
fn a_chain_can_be_a_million_deep() {
    with_a_million(|world, all| {
        let link = |pair: &[Entity]| _ = world.link(pair[1], ChildOf, pair[0]).unwrap();
        // One half grows at its leaf, and the other at its root.
        let (upper, lower) = (&all[..=all.len() / 2], &all[all.len() / 2..]);
        lower
            .windows(2)
            .rev()
            .chain(upper.windows(2))
            .for_each(link);
        assert_eq!(
            world
                .links::<ChildOf>()
                .ancestors(all[all.len() - 1])
                .count(),
            all.len() - 1
        );
    });
}

#[test]
fn a_parent_can_have_a_million_children() {
    with_a_million(|world, all| {
        all[1..]
            .iter()
            .for_each(|&child| _ = world.link(child, ChildOf, all[0]).unwrap())
    });
}
