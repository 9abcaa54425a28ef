use ecs::{Disabled, Mismatch, Trigger};

use crate::*;

#[derive(Component, Clone)]
#[component(track)]
struct Mood(i32);

#[test]
fn every_way_of_using_an_aspect_skips_a_disabled_entity() {
    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(|x| (Position(x), Velocity(1))));
    let (on, off) = (all[0], all[70]);
    world.insert(off, Disabled).unwrap();
    let mut movers: Movers = world.aspect();
    let mut counts = [0; 3];
    movers.for_each(|_| counts[0] += 1);
    movers.for_each_chunk(|run| counts[1] += run.position.len());
    for _ in &mut movers {
        counts[2] += 1;
    }
    assert_eq!(counts, [199; 3]);
    assert_eq!(
        [
            movers.count(),
            movers.entities().len(),
            movers.par_map(|_| ()).len(),
            movers.iter_in(&all).count()
        ],
        [199; 4]
    );
    assert!(
        !movers.contains(off) && movers.row(off).is_none() && movers.rows_mut([on, off]).is_none()
    );
    assert_eq!(movers.explain(off), [Mismatch::Disabled]);
    assert_eq!(movers.position[off], Position(70));

    assert_eq!(world.aspect::<Entities>().count(), 199);
    assert_eq!(
        world.aspect::<(Movers, Opt<&Disabled>)>().iter().count(),
        200
    );
    assert_eq!(
        world
            .aspect::<(Inc<&Position>, Matching<Opt<&Disabled>>)>()
            .count(),
        200
    );
    assert_eq!(
        world.aspect::<(Movers, Inc<&Disabled>)>().single().unwrap(),
        off
    );
    assert_eq!(world.aspect::<Exc<&Disabled>>().explain(off).len(), 1);
}

#[test]
fn masks_skip_it_but_what_means_everything_does_not() {
    let mut world = World::new();
    let [on, off] = [0, 1].map(|x| world.spawn((Position(x), Health(1))));
    world.insert(off, Disabled).unwrap();
    let everyone = Mask::builder()
        .inc::<Position>()
        .include_disabled()
        .build()
        .unwrap();
    assert_eq!(everyone.to_string(), "inc(Position) opt(Disabled)");
    assert_eq!(world.matching(&everyone).count(), 2);
    assert_eq!(
        Group::from_iter([on]).inverse(&world),
        Group::from_iter([off])
    );
    assert_mentions(format!("{world:?}"), &["Disabled"]);
    assert_eq!(world.clear_pool::<Health>(), 2);
    assert_eq!(world.despawn_matching(&mask_of::<Position>()), 1);
    assert_eq!(world.despawn_all(), 1);
}

#[test]
fn a_whole_tree_is_switched_at_once() {
    let mut world = World::new();
    let [root, other] = [0, 1].map(|x| world.spawn(Position(x)));
    let child = world.spawn_child(root, Position(2)).unwrap();
    world.spawn_child(child, Position(3)).unwrap();
    world.set_tree_enabled(root, false).unwrap();
    assert_eq!(world.aspect::<Inc<&Position>>().single().unwrap(), other);
    world
        .run_once(move |mut commands: Commands| commands.set_tree_enabled(child, true))
        .unwrap();
    assert_eq!(world.aspect::<Inc<&Disabled>>().single().unwrap(), root);
    world.despawn(root);
    assert_eq!(
        world.set_tree_enabled(root, true).unwrap_err().kind(),
        ErrorKind::NotAlive
    );
}

#[test]
fn a_condition_keeps_the_changes_of_a_disabled_entity() {
    let group = SystemGroup::new("g")
        .add_system(says("redraw"))
        .run_if(|changed: Changed<&Mood>| !changed.is_empty());
    let mut game = Game::new(Pipeline::builder().add_system(group));
    let e = game.world.spawn((Mood(0), Disabled));
    game.world.get_mut::<Mood>(e).unwrap().0 += 1;
    assert_eq!(game.frame(), "");
    game.world.remove::<Disabled>(e);
    assert_eq!([game.frame(), game.frame()], ["redraw", ""]);
}

#[test]
fn a_watcher_that_was_there_before_the_tag_hears_it() {
    let (mut world, (sender, heard)) = (World::new(), std::sync::mpsc::channel());
    world.watch(&mask_of::<Position>(), move |_, _, trigger| {
        sender.send(trigger).unwrap()
    });
    assert_eq!(world.components().len(), 1);
    let e = world.spawn(Position(0));
    world
        .aspect::<Opt<&mut Disabled>>()
        .insert(e, Disabled)
        .unwrap();
    world.flush();
    world.insert(e, Position(1)).unwrap();
    world.remove::<Disabled>(e);
    assert!(
        heard
            .try_iter()
            .eq([Trigger::Entered, Trigger::Left, Trigger::Entered])
    );
}

#[test]
fn a_system_that_disables_never_runs_beside_one_that_walks() {
    let disable = |mut awake: (Inc<&Health>, Exc<&mut Disabled>)| {
        std::thread::sleep(std::time::Duration::from_millis(30));
        awake
            .entities()
            .iter()
            .for_each(|&e| _ = awake.1.insert(e, Disabled));
    };
    let walk = |all: Inc<&Position>| assert!(all.is_empty());
    let mut game = Game::new(Pipeline::builder().parallel().add_systems((disable, walk)));
    game.world.spawn((Position(0), Health(0)));
    common::on_threads(2, || game.run()).unwrap();
}
