//! Components, resources and links, through one set of methods.

use ecs::{Link, On, resource_changed};

use crate::*;

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(many_to_many)]
struct Owes {
    coins: u32,
}

#[test]
fn a_link_is_made_read_written_listed_and_cut() {
    let owes = ComponentId::of_relation::<Owes>();
    let child_of = ComponentId::of_relation::<ChildOf>();
    let mut world = World::new();
    world.insert_resource(FULL);
    let count = |_: On<Link<Owes>>, mut links: ResMut<Health>| links.now += 1;
    world.add_observer(count).unwrap();
    let [ann, bob, cy] = [(); 3].map(|()| world.spawn(FULL));
    for target in [cy, bob] {
        let debt = Value::record([("coins", 5)]);
        assert!(
            world
                .insert_by_id((ann, target), owes, debt)
                .unwrap()
                .is_none()
        );
    }
    world.insert_by_id((ann, bob), child_of, ()).unwrap();
    world.set_field((ann, cy), owes, "coins", 7).unwrap();

    assert_eq!(world.links::<Owes>().get(ann, cy), Some(&Owes { coins: 7 }));
    assert_eq!(world.resource::<Health>().unwrap().now, 22);
    assert_eq!(world.targets_by_id(ann, owes), [cy, bob]);
    assert_eq!(world.sources_by_id(bob, owes), [ann]);
    assert_eq!(world.holders_of(child_of), [Holder::Link(ann, bob)]);
    assert_eq!(world.components_of((ann, bob)), world.relations());
    assert_eq!(world.components_of(ann), [id::<Health>()]);

    let cycle = world.insert_by_id((bob, ann), child_of, ()).unwrap_err();
    assert_eq!(cycle.kind(), ErrorKind::Conflict);
    let cut = world.remove_by_id((ann, cy), owes).unwrap();
    assert_eq!(cut.view().downcast(), Some(&Owes { coins: 7 }));
    assert_mentions(
        world.field((ann, cy), owes, "coins").unwrap_err(),
        &["no `Owes` links"],
    );
}

#[test]
fn a_value_goes_only_to_its_own_kind_of_holder() {
    let child_of = ComponentId::of_relation::<ChildOf>();
    let mut world = World::new();
    let parent = world.spawn(FULL);
    let child = world.spawn_child(parent, FULL).unwrap();
    for holder in [Holder::World, child.into()] {
        assert_mentions(
            world.insert_by_id(holder, child_of, ()).unwrap_err(),
            &["is a relation"],
        );
        assert!(world.get_by_id(holder, child_of).is_none());
    }
    let error = world
        .insert_value((child, parent), FULL.into())
        .unwrap_err();
    assert_mentions(error, &["not a relation"]);
    let tag = id::<Outgoing<ChildOf>>();
    assert!(world.insert_by_id(parent, tag, ()).is_err());
    assert!(world.remove_by_id(child, tag).is_none());
    assert_eq!(world.links::<ChildOf>().target(child), Some(parent));
}

#[test]
fn a_resource_is_written_listed_and_tracked() {
    let (mut world, hero, poison) = world_with(poison());
    world.insert_resource(FULL);
    world
        .insert_by_id(Holder::World, poison, Value::record([("turns", 9)]))
        .unwrap();
    assert_eq!(world.components_of(Holder::World), [id::<Health>(), poison]);
    assert_eq!(world.holders_of(poison), [Holder::World, hero.into()]);

    let count = (|mut runs: Lent<u32>| *runs += 1).run_if(resource_changed::<Health>);
    let mut pipeline = Pipeline::builder()
        .add_system(count)
        .build_and_init(&mut world)
        .unwrap();
    let mut runs = 0_u32;
    for frame in 0..4 {
        if frame == 2 {
            world
                .set_field(Holder::World, id::<Health>(), "now", 1)
                .unwrap();
        }
        pipeline.lend(&mut runs).run(&mut world).unwrap();
    }
    assert_eq!(runs, 2);
    let taken = world.remove_by_id(Holder::World, poison).unwrap();
    assert_eq!(format!("{taken:?}"), "mod.poison(turns: 9, source: None)");
    assert_mentions(
        world.field(Holder::World, poison, "turns").unwrap_err(),
        &["no resource"],
    );
}

#[test]
fn a_required_component_comes_along() {
    #[derive(Component, Default)]
    struct Body;
    #[derive(TagComponent)]
    #[component(requires(Body))]
    struct Ghoul;
    let mut world = World::new();
    let e = world.spawn(FULL);
    world.insert_by_id(e, id::<Ghoul>(), ()).unwrap();
    assert!(world.has::<Body>(e));
    assert!(world.insert_by_id(e, id::<Ghoul>(), 5).is_err());
}

#[test]
fn a_command_skips_a_dead_entity_and_fails_its_system_for_a_wrong_value() {
    let (mut world, hero, poison) = world_with(poison());
    let dead = world.spawn(());
    world.despawn(dead);
    let queue = move |mut commands: Commands| {
        commands.insert_by_id(dead, poison, ());
        commands.set_field(dead, poison, "turns", 1);
        commands.set_field((dead, hero), ComponentId::of_relation::<ChildOf>(), "", ());
        let new = commands.spawn(());
        commands.insert_by_id(new, poison, ());
        commands.set_field(new, poison, "source", hero);
    };
    world.run_once(queue).unwrap();
    assert_eq!(world.holders_of(poison).len(), 2);

    let wrong = move |mut all: Entities, mut commands: Commands| {
        all.par_for_each_with(&mut commands, |e, commands| {
            commands.set_field(e, poison, "turns", "x")
        });
    };
    assert_mentions(
        world.run_once(wrong).unwrap_err(),
        &["`set_field`", "`turns`"],
    );
}
