//! Compiled once for each storage, with its own `Value`.

use super::Value;
use crate::*;

fn value(number: usize) -> Value {
    Value(Box::new(number))
}

fn populated(count: usize) -> (World, Span) {
    let mut world = World::new();
    let all = world.spawn_batch((0..count).map(|number| (value(number), Unit)));
    (world, all)
}

fn numbers(world: &World) -> Vec<usize> {
    world
        .aspect_ref::<Inc<&Value>>()
        .iter()
        .map(|value| *value.0)
        .collect()
}

#[test]
fn a_component_is_named_twice_with_a_mut() {
    let mut world = World::new();
    let refusals = [
        world
            .try_aspect::<(Inc<&mut Value>, Opt<&Value>)>()
            .map(drop),
        world
            .try_aspect::<(Exc<&mut Value>, (Entities, Read<Opt<&mut Value>>))>()
            .map(drop),
        world.run_once(|_: Single<Inc<&mut Value>>, _: Option<AnyOf<&Value>>| {}),
        world.run_once(|_: ParamSet<(Inc<&Value>, Inc<&mut Value>)>, _: Inc<&Value>| {}),
        world.run_once(|_: Opt<&mut Value>, _: &World| {}),
        world.run_once(|_: ResMut<Value>, _: Res<Value>| {}),
        world.run_once(|_: EventWriter<Value>, _: EventWriter<Value>| {}),
        world.run_once(|_: &mut Links<ChildOf>, _: &Links<ChildOf>| {}),
    ];
    assert_eq!(
        refusals.map(|refusal| refusal.unwrap_err().kind()),
        [ErrorKind::Conflict; 8]
    );
}

#[test]
#[allow(clippy::forget_non_drop)]
fn a_guard_is_forgotten() {
    let (mut world, all) = populated(70);
    let mut pool: Inc<&mut Value> = world.aspect();
    let mut rows = pool.iter_mut();
    *rows.next().unwrap().0 = 100;
    forget(rows);
    pool.remove(all[69]);
    forget(pool);
    forget(world.entity_mut(all[1]));
    forget(world.build_entity());
    world
        .run_once(|mut commands: Commands| {
            commands.spawn(value(7));
            forget(commands);
        })
        .unwrap();
    assert_eq!(
        numbers(&world),
        Vec::from_iter([100].into_iter().chain(1..69).chain([7]))
    );
    assert_eq!(
        (world.get(all[0]), world.has::<Value>(all[69])),
        (Some(&value(100)), false)
    );
}

#[test]
fn a_component_asks_for_256_byte_alignment() {
    fn check(value: &Value) {
        assert_eq!(std::ptr::from_ref(value).addr() % 256, 0);
    }

    let (mut world, all) = populated(70);
    world.on_add::<Value>(|_, value, _| check(value));
    world.on_remove::<Value>(|_, value, _| check(value));
    world.insert_resource(value(0));
    let taken = world.take(all[3]).unwrap();
    check(taken.get().unwrap());
    world.spawn(taken);
    let reader = |events: EventReader<Value>, resource: Res<Value>, mut values: Inc<&mut Value>| {
        assert_eq!(events.iter().chain([&*resource]).map(check).count(), 4);
        values.for_each_chunk(|chunk| chunk.iter().for_each(check));
    };
    (0..3).for_each(|number| world.send(value(number)));
    let (snapshot, save) = (
        world.snapshot().unwrap(),
        world.save(&SaveOptions::binary()).unwrap(),
    );
    world.shrink_to_fit();
    world.run_once(reader).unwrap();
    world.restore(&snapshot).unwrap();
    world.run_once(reader).unwrap();
    world.load(save, &LoadOptions::replace()).unwrap();
    world.run_once(reader).unwrap();
}

#[test]
fn a_slot_is_reused_until_its_generation_runs_out() {
    let (mut world, all) = populated(1);
    world.despawn(all[0]);
    let save = String::from_utf8(world.save(&SaveOptions::text()).unwrap()).unwrap();
    world
        .load(
            save.replace("[1, 0,", "[2147483646, 0,"),
            &LoadOptions::replace(),
        )
        .unwrap();
    let mut issued = all.to_vec();
    for _ in 0..4 {
        issued.push(world.spawn((value(0), Unit)));
        let save = world.save(&SaveOptions::binary()).unwrap();
        world.load(save, &LoadOptions::replace()).unwrap();
        assert_eq!(issued.iter().filter(|&&e| world.despawn(e)).count(), 1);
        let snapshot = world.snapshot().unwrap();
        world.restore(&snapshot).unwrap();
    }
    assert_eq!(
        format!("{issued:?}"),
        "[0v0, 0v2147483646, 0v2147483647, 1v0, 1v1]"
    );
}

#[test]
fn an_old_handle_is_used_after_its_slot_was_reused() {
    let (mut world, all) = populated(2);
    let old = all[0];
    world.despawn(old);
    let new = world.spawn((value(9), Unit));
    world.link(new, ChildOf, all[1]).unwrap();
    assert_eq!(new.index(), old.index());
    assert!(
        !world.despawn(old) && world.take(old).is_err() && world.remove::<Value>(old).is_none()
    );
    assert!(
        world.aspect::<Inc<&mut Value>>().remove(old).is_none()
            && world.copy_entity(all[1], old).is_err()
    );
    assert!(
        world.unlink_all::<ChildOf>(old) == 0 && world.links::<ChildOf>().target(old).is_none()
    );
    world
        .run_once(move |mut commands: Commands| commands.despawn(old))
        .unwrap();
    assert_eq!(
        (numbers(&world), world.links::<ChildOf>().target(new)),
        (vec![9, 1], Some(all[1]))
    );
}

#[test]
fn what_belongs_to_one_world_is_given_another() {
    let ((mut own, all), (mut other, _)) = (populated(sized(500)), populated(1));
    let mut pipeline = Pipeline::builder()
        .add_system(|_: Changed<&Value>| {})
        .build(&mut own)
        .unwrap();
    let collector = Collector::new(&own);
    let refusals = [
        pipeline.init(&mut other),
        pipeline.run(&mut other),
        pipeline.step(&mut other).map(drop),
        pipeline.resume(&mut other),
        pipeline.clear(&mut other),
        pipeline.clear_reactive(&mut other),
        pipeline.destroy(&mut other),
        collector.entities(&mut other).map(drop),
        other.resolve(own.long(all[0])).map(drop),
    ];
    assert_eq!(
        refusals.map(|refusal| refusal.unwrap_err().kind()),
        [ErrorKind::WrongWorld; 9]
    );
    assert_eq!(
        other.aspect::<Inc<&mut Value>>().iter_mut_in(&all).count(),
        1
    );
}

#[test]
fn a_loop_destroys_an_entity_that_it_has_not_reached() {
    let (mut world, all) = populated(130);
    let last = all[129];
    let deferring = move |mut values: (Inc<&Value>, Inc<&Unit>), mut commands: Commands| {
        assert_eq!(
            values.iter_mut().map(|_| commands.despawn(last)).count(),
            130
        );
    };
    world.run_once(deferring).unwrap();
    let mut reached = 0;
    for e in world.aspect::<Inc<&Value>>().entities() {
        reached += usize::from(world.get::<Value>(e).is_some());
        world.despawn(all[128]);
    }
    assert_eq!((reached, world.len()), (128, 128));
}

#[test]
fn a_destroy_and_then_other_commands_are_queued() {
    let (mut world, all) = populated(2);
    let [doomed, other] = [all[0], all[1]];
    world
        .run_once(move |mut commands: Commands| {
            commands.despawn(doomed);
            commands.insert(doomed, value(5));
            commands.insert(doomed, (value(5), Unit));
            commands.remove::<Value>(doomed);
            commands.link(other, ChildOf, doomed);
            commands.despawn(doomed);
            commands.insert(other, value(6));
        })
        .unwrap();
    assert_eq!(
        (numbers(&world), world.links::<ChildOf>().len()),
        (vec![6], 0)
    );
}

#[test]
fn a_component_is_removed_while_its_watcher_sleeps() {
    let (mut world, all) = populated(5);
    let watcher =
        |removed: Removed<&Value>, mut seen: Lent<Vec<Entity>>| seen.extend(removed.entities());
    let mut pipeline = Pipeline::builder()
        .add_system(watcher.every(50))
        .build_and_init(&mut world)
        .unwrap();
    world.remove::<Value>(all[0]);
    world.aspect::<Inc<&mut Value>>().remove(all[1]);
    world.take_bundle::<(Value,)>(all[2]);
    world.remove_id(all[3], ecs::ComponentId::of::<Value>());
    world.clear_pool::<Value>();
    world.shrink_to_fit();
    let mut seen = Vec::<Entity>::new();
    (0..120).for_each(|_| pipeline.lend(&mut seen).run(&mut world).unwrap());
    assert_eq!(seen, *all);
}

#[test]
fn one_entity_meets_two_triggers() {
    let mut world = World::new();
    let [valued, units] = [Inc::<&Value>::mask(), Inc::<&Unit>::mask()].map(Result::unwrap);
    let system = |collected: Collected, mut seen: Lent<Vec<Entity>>| seen.extend(collected);
    let system = system
        .reacts_to(valued, [Trigger::Entered, Trigger::Updated, Trigger::Left])
        .reacts_to(units, [Trigger::Entered]);
    let (mut pipeline, mut seen) = (
        Pipeline::builder()
            .add_system(system)
            .build_and_init(&mut world)
            .unwrap(),
        Vec::<Entity>::new(),
    );
    let e = world.spawn((value(0), Unit));
    world.insert(e, value(1)).unwrap();
    world.remove::<Value>(e);
    pipeline.lend(&mut seen).run(&mut world).unwrap();
    assert_eq!(seen, [e]);
}

#[test]
fn a_world_is_saved_and_restored_exactly() {
    let (mut world, all) = populated(200);
    all.iter().step_by(3).for_each(|&e| _ = world.despawn(e));
    (0..90).for_each(|number| {
        _ = [
            world.spawn(value(number)),
            world.spawn((value(number), Unit)),
        ]
    });
    let (mut loaded, mut restored) = (populated(9).0, populated(900).0);
    loaded
        .load(
            world.save(&SaveOptions::text()).unwrap(),
            &LoadOptions::replace(),
        )
        .unwrap();
    restored.restore(&world.snapshot().unwrap()).unwrap();
    assert_eq!(
        [numbers(&loaded), numbers(&restored)],
        [numbers(&world), numbers(&world)]
    );
}

#[test]
fn one_copy_rolls_back_across_a_spawn() {
    let ((mut steady, all), (mut rewound, _)) = (populated(60), populated(60));
    let snapshot = rewound.snapshot().unwrap();
    rewound.spawn_batch((0..300).map(value));
    rewound.despawn(all[5]);
    rewound.restore(&snapshot).unwrap();
    let go_on = |world: &mut World| {
        world.despawn(all[9]);
        (
            world.spawn_batch((0..9).map(|number| (Unit, value(number)))),
            world.spawn(Unit),
            numbers(world),
        )
    };
    assert_eq!(go_on(&mut rewound), go_on(&mut steady));
}
