//! Copies of trees, and moves to other worlds.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, mpsc};

use ecs::{ErrorKind, MapEntities};

use crate::*;

/// In a copy of a tree, a handle into the tree follows the copy, or the copy is refused.
#[test]
fn clone_tree_maps_or_refuses_a_plain_handle() {
    #[derive(Component, Clone)]
    struct Guards(Entity);
    let mut world = World::new();
    let den = world.spawn(Score(1));
    world.spawn_child(den, Guards(den)).unwrap();
    let Ok(twin) = world.clone_tree(den) else {
        return;
    };
    let sentry = world.links::<ChildOf>().children(twin).next().unwrap();
    assert_eq!(world.get::<Guards>(sentry).unwrap().0, twin);
}

/// A copy of a tree keeps a field with `#[serde(skip)]`, as `Clone` does, or is refused.
#[test]
fn clone_tree_keeps_a_skipped_field() {
    saved! { "gun" struct Gun { ship: Entity, #[serde(skip)] range: u32 } }
    let mut world = World::new();
    let ship = world.spawn(Score(1));
    world.insert(ship, Gun { ship, range: 30 }).unwrap();
    let Ok(twin) = world.clone_tree(ship) else {
        return;
    };
    assert_eq!(
        world.get(twin),
        Some(&Gun {
            ship: twin,
            range: 30
        })
    );
}

/// A copied tree keeps its links to entities outside it, as it keeps handles to them.
#[test]
fn a_copied_tree_keeps_its_outgoing_links() -> Outcome {
    #[derive(Relation, Clone)]
    struct Serves;

    let mut world = World::new();
    let [queen, squad] = [50, 0].map(|health| world.spawn(Health(health)));
    let soldier = world.spawn_child(squad, Health(5))?;
    world.link(soldier, Serves, queen)?;
    let twin_squad = world.clone_tree(squad)?;
    let twin = world
        .links::<ChildOf>()
        .children(twin_squad)
        .next()
        .unwrap();
    assert_eq!(world.links::<Serves>().target(twin), Some(queen));
    Ok(())
}

/// Moving a parent to another world does not destroy its children.
#[test]
fn move_entity_to_does_not_destroy_children() {
    let (mut town, mut dungeon) = (World::new(), World::new());
    let hero = town.spawn(Score(1));
    town.spawn_child(hero, Score(500)).unwrap();
    _ = town.move_entity_to(hero, &mut dungeon);
    assert_eq!(
        town.len() + dungeon.len(),
        2,
        "the child is in neither world"
    );
}

/// A handle inside a value that moves to another world does not name a stranger there.
#[test]
fn moved_value_does_not_point_at_a_stranger() {
    saved! { "follows" struct Follows(Entity); }
    let (mut town, mut dungeon) = (World::new(), World::new());
    let (knight, dragon) = (town.spawn(Score(1)), dungeon.spawn(Score(9)));
    let dog = town.spawn(Follows(knight));
    let Ok(dog) = town.move_entity_to(dog, &mut dungeon) else {
        return;
    };
    assert_ne!(dungeon.get::<Follows>(dog).unwrap().0, dragon);
}

type Route = fn(&mut World, Entity) -> Result<Entity, ecs::Error>;

const COPIES: [Route; 2] = [World::clone_tree, |world, root| {
    world.instantiate(&Prefab::capture(world, root)?, ())
}];

type Crossing = fn(&mut World, Entity, &mut World) -> Result<Entity, ecs::Error>;

const CROSSINGS: [Crossing; 3] = [
    World::move_entity_to,
    |world, e, other| world.clone_entity_to(e, other),
    |world, e, other| other.instantiate(&Prefab::capture(world, e)?, ()),
];

#[derive(Relation, Clone, Debug, PartialEq)]
#[relation(many_to_many)]
struct Owes(Option<Entity>);

#[derive(Component, Clone, Debug, PartialEq)]
struct Knows(Vec<Entity>);

/// Serde shows its handle, and it lacks `MapEntities`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Sealed(Entity);

saved! { "letter" struct Letter { to: Entity, inside: Sealed } }

#[test]
fn the_derive_reaches_handles_in_collections_and_nested_types() -> Outcome {
    #[derive(Clone, Debug, PartialEq)]
    struct Foreign;
    #[derive(Clone, Debug, PartialEq, MapEntities)]
    enum Task {
        Idle,
        Guard { whom: Entity, then: Box<Self> },
    }
    type Threats = HashMap<Entity, u32>;
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Mind {
        pair: [Option<Entity>; 2],
        seen: HashSet<Entity>,
        places: BTreeMap<Entity, Foreign>,
        #[allow(clippy::type_complexity)]
        trail: Vec<(Foreign, Box<[(Entity, f32)]>)>,
        threats: Threats,
        tasks: Vec<(Task, Foreign)>,
    }
    let mind = |me, other| Mind {
        pair: [Some(me), Some(other)],
        seen: [me, other].into(),
        places: [(me, Foreign)].into(),
        trail: vec![(Foreign, [(me, 1.0)].into())],
        threats: [(me, 1), (other, 2)].into(),
        tasks: vec![(
            Task::Guard {
                whom: me,
                then: Box::new(Task::Idle),
            },
            Foreign,
        )],
    };
    for copy in COPIES {
        let mut world = World::new();
        let [me, other] = [0, 1].map(|n| world.spawn(Score(n)));
        world.insert(me, mind(me, other))?;
        let twin = copy(&mut world, me)?;
        assert_eq!(world.get(twin), Some(&mind(twin, other)));
    }
    Ok(())
}

#[test]
fn a_copy_keeps_variants_that_serde_confuses_or_skips() -> Outcome {
    saved! {
        "stance" #[serde(untagged)] enum Stance { Attack(Entity), Defend(Entity), #[serde(skip)] Flee(Entity) }
    }
    for copy in COPIES {
        for stance in [Stance::Attack, Stance::Defend, Stance::Flee] {
            let mut world = World::new();
            let me = world.spawn(());
            world.insert(me, stance(me))?;
            let twin = copy(&mut world, me)?;
            assert_eq!(world.get(twin), Some(&stance(twin)));
        }
    }
    Ok(())
}

#[test]
fn a_handle_out_of_reach_is_refused_only_where_it_would_have_to_change() -> Outcome {
    for copy in COPIES {
        let mut world = World::new();
        let [me, other] = [0, 1].map(|n| world.spawn(Score(n)));
        world.insert(
            me,
            Letter {
                to: me,
                inside: Sealed(me),
            },
        )?;
        assert_mentions(
            copy(&mut world, me).unwrap_err(),
            &["`Letter`", "`MapEntities`"],
        );
        world.insert(
            me,
            Letter {
                to: me,
                inside: Sealed(other),
            },
        )?;
        for cross in CROSSINGS {
            let mut abroad = World::new();
            assert_eq!(
                cross(&mut world, me, &mut abroad).unwrap_err().kind(),
                ErrorKind::NotCloneable
            );
            assert_eq!((world.len(), abroad.len()), (2, 0));
        }
        let twin = copy(&mut world, me)?;
        assert_eq!(
            world.get(twin),
            Some(&Letter {
                to: twin,
                inside: Sealed(other)
            })
        );
    }
    Ok(())
}

#[test]
fn a_handle_that_the_derive_sees_and_cannot_reach_is_refused_without_serde() -> Outcome {
    #[derive(Component, Clone)]
    struct Shared(#[allow(dead_code)] Arc<Entity>);
    let mut world = World::new();
    let me = world.spawn(());
    world.insert(me, Shared(Arc::new(me)))?;
    assert_mentions(
        world.clone_tree(me).unwrap_err(),
        &["`Shared`", "map_entities"],
    );
    Ok(())
}

#[test]
fn a_prefab_file_fills_in_a_handle_that_only_serde_reaches() -> Outcome {
    let mut world = World::new();
    world.register::<Letter>()?;
    let file = r#"(prefabs: {
        "post": (components: { "letter": (to: "box", inside: ("box")) }, children: { "box": () }),
    })"#;
    let prefabs = Prefabs::parse(&mut world, file)?;
    let post = world.instantiate(&prefabs["post"], ())?;
    let to = world.part(post, "box").unwrap();
    assert_eq!(
        world.get(post),
        Some(&Letter {
            to,
            inside: Sealed(to)
        })
    );
    Ok(())
}

#[test]
fn links_that_lead_out_keep_their_order_and_those_that_lead_in_stay() -> Outcome {
    for copy in COPIES {
        let mut world = World::new();
        let [bank, me, fan] = [0, 1, 2].map(|n| world.spawn(Score(n)));
        world.link(me, Owes(Some(me)), bank)?;
        world.link(me, Owes(None), me)?;
        world.link(fan, Owes(None), me)?;
        let twin = copy(&mut world, me)?;
        let debts = world.links::<Owes>();
        assert!(
            debts
                .targets(twin)
                .eq([(bank, &Owes(Some(twin))), (twin, &Owes(None))])
        );
        assert_eq!(debts.target_count(fan), 1);
    }
    Ok(())
}

#[test]
fn a_captured_link_is_made_only_at_home_and_while_its_target_lives() -> Outcome {
    let (mut world, mut abroad, (sender, heard)) = (World::new(), World::new(), mpsc::channel());
    let [bank, me] = [0, 1].map(|n| world.spawn(Score(n)));
    assert_eq!(abroad.spawn(Score(0)), bank);
    world.link(me, Owes(None), bank)?;
    let prefab = Prefab::capture(&world, me)?;
    world.despawn(me);
    world.on_add::<Incoming<Owes>>(move |e, _, _| sender.send(e).unwrap());
    world.instantiate_batch(&prefab, [(), ()])?;
    assert!(heard.try_iter().eq([bank]) && world.links::<Owes>().len() == 2);

    world.despawn(bank);
    for world in [&mut world, &mut abroad] {
        world.instantiate(&prefab, ())?;
        assert!(world.links::<Owes>().is_empty());
    }
    Ok(())
}

#[test]
fn handles_that_cross_worlds_follow_their_entity_or_are_dead_and_stay_apart() -> Outcome {
    for cross in CROSSINGS {
        let (mut town, mut dungeon) = (World::new(), World::new());
        let [ann, bob, me] = [0, 1, 2].map(|n| town.spawn(Score(n)));
        dungeon.spawn_batch((0..3).map(Score));
        town.insert(me, Knows(vec![me, ann, bob, ann]))?;
        let me = cross(&mut town, me, &mut dungeon)?;
        let [myself, ann, bob, ann_again] =
            dungeon.get::<Knows>(me).unwrap().0[..].try_into().unwrap();
        assert!(myself == me && ann != bob && ann == ann_again);
        assert!(!dungeon.is_alive(ann) && !dungeon.is_alive(bob));
    }
    Ok(())
}

#[test]
fn a_move_takes_the_tree_with_its_links_and_is_no_death() -> Outcome {
    #[derive(Component, Serialize, Deserialize)]
    struct Sword(Entity);
    #[derive(Relation)]
    struct Wields(Entity);

    let (mut town, mut dungeon, (sender, heard)) = (World::new(), World::new(), mpsc::channel());
    let inn = town.spawn(Score(0));
    let hero = town.spawn_child(inn, Score(1))?;
    let sword = town.spawn_child(hero, Sword(hero))?;
    town.link(hero, Wields(sword), sword)?;
    town.link(hero, Owes(None), inn)?;
    town.set_tree_enabled(inn, false)?;
    let arrivals = sender.clone();
    town.on_despawn::<Sword>(|_, _, _, _| panic!("nobody has died"));
    town.on_remove::<Sword>(move |_, sword, _| sender.send(("left", sword.0)).unwrap());
    dungeon.on_add::<Sword>(move |_, sword, _| arrivals.send(("came", sword.0)).unwrap());
    dungeon.spawn_batch((0..3).map(Score));

    let moved = town.move_entity_to(hero, &mut dungeon)?;
    assert!(heard.try_iter().eq([("left", hero), ("came", moved)]));
    let sword = dungeon.links::<ChildOf>().children(moved).next().unwrap();
    assert_eq!(
        dungeon.links::<Wields>().get(moved, sword).unwrap().0,
        sword
    );
    assert!(!dungeon.has::<Disabled>(sword) && dungeon.links::<Owes>().is_empty());
    assert!(
        town.len() == 1 && town.links::<Owes>().is_empty() && !town.has::<Incoming<ChildOf>>(inn)
    );
    Ok(())
}

#[test]
fn a_move_that_a_child_cannot_make_changes_neither_world() -> Outcome {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(unique)]
    struct Crown;

    let (mut town, mut dungeon) = (World::new(), World::new());
    let hero = town.spawn(Score(1));
    let crown = town.spawn_child(hero, Crown)?;
    dungeon.spawn(Crown);
    assert_eq!(
        town.move_entity_to(hero, &mut dungeon).unwrap_err().kind(),
        ErrorKind::Duplicate
    );
    assert_eq!(
        (town.links::<ChildOf>().target(crown), dungeon.len()),
        (Some(hero), 1)
    );
    Ok(())
}

#[test]
fn unique_keys_with_handles_stay_apart_over_several_moves() -> Outcome {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(unique)]
    struct PetOf(Entity);

    let (mut town, mut dungeon) = (World::new(), World::new());
    for owner in [0, 1].map(|n| town.spawn(Score(n))) {
        let pet = town.spawn(PetOf(owner));
        town.move_entity_to(pet, &mut dungeon)?;
    }
    assert_eq!(dungeon.len(), 2);
    Ok(())
}
