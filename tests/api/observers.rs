//! Observers: events that are aimed at an entity, and changes that are heard with a system's parameters.

use std::collections::BTreeSet;

use ecs::{Add, Excerpt, Link, LoadOptions, On, Remove, Replace, SaveOptions, Unlink};
use serde::{Deserialize, Serialize};

use super::*;

#[derive(Component)]
#[component(bubble = ChildOf)]
struct Damage(i32);

#[derive(Relation, Clone)]
struct Follows;

#[derive(TagComponent)]
#[component(bubble = Follows)]
struct Rumour;

/// An event that does not bubble, with a number to count down.
#[derive(Component)]
struct Ping(u32);

/// The entities at which observers were called, each with a word.
#[derive(Component, Default)]
#[component(transient)]
struct Heard(Vec<(&'static str, Entity)>);

fn new_world() -> World {
    let mut world = World::new();
    world.insert_resource(Heard::default());
    world
}

fn heard(world: &mut World) -> Vec<(&'static str, Entity)> {
    std::mem::take(&mut world.resource_mut::<Heard>().unwrap().0)
}

fn note<E>(event: On<E>, mut heard: ResMut<Heard>) {
    heard.0.push(("note", event.target()));
}

fn notes<const N: usize>(entities: [Entity; N]) -> [(&'static str, Entity); N] {
    entities.map(|entity| ("note", entity))
}

/// A helmet, the knight who wears it, and the horse that he rides.
fn family(world: &mut World) -> [Entity; 3] {
    let horse = world.spawn(Health(30));
    let knight = world.spawn_child(horse, Health(20)).unwrap();
    let helmet = world.spawn_child(knight, Health(5)).unwrap();
    [helmet, knight, horse]
}

/// Has `command` queued for the entity at which `Damage` is aimed.
fn at_origin(world: &mut World, command: fn(&mut World, Entity)) {
    let observer = move |hit: On<Damage>, mut commands: Commands| {
        let origin = hit.origin();
        if hit.target() == origin {
            commands.run(move |world| command(world, origin));
        }
    };
    world.add_observer(observer).unwrap();
}

#[test]
fn an_event_bubbles_through_observers_in_their_order_until_one_stops_it() {
    fn absorb(mut hit: On<Damage>, health: Inc<&Health>, mut heard: ResMut<Heard>) {
        heard.0.push(("absorb", hit.origin()));
        hit.0 -= health[hit.target()].0;
        if hit.0 <= 0 {
            hit.stop();
        }
    }
    let mut world = new_world();
    let [helmet, knight, horse] = family(&mut world);
    world.trigger(helmet, Damage(1)).unwrap();
    let absorbing = world.add_observer(absorb).unwrap();
    world.add_observer(note::<Damage>).unwrap();
    world.add_observer(note::<Ping>).unwrap();

    world.trigger(helmet, Damage(25)).unwrap();
    let absorbed = ("absorb", helmet);
    assert_eq!(heard(&mut world), [absorbed, ("note", helmet), absorbed]);
    world.trigger(helmet, Ping(0)).unwrap();
    assert_eq!(heard(&mut world), notes([helmet]));

    assert!(world.remove_listener(absorbing) && !world.remove_listener(absorbing));
    world.trigger(helmet, Damage(1)).unwrap();
    assert_eq!(heard(&mut world), notes([helmet, knight, horse]));
}

#[test]
fn a_queued_trigger_has_its_place_among_the_commands() {
    let mut world = new_world();
    let observer = |ping: On<Ping>, health: Inc<&Health>, mut commands: Commands| {
        assert_eq!(health[ping.target()], Health(1));
        commands.insert(ping.target(), (Health(2), Frozen));
    };
    world.add_observer(observer).unwrap();
    let system = |mut commands: Commands| {
        let entity = commands.spawn(Health(1));
        commands.trigger(entity, Ping(0));
        commands.insert(entity, Health(3));
    };
    world.run_once(system).unwrap();
    let frozen: (Inc<&Health>, Inc<&Frozen>) = world.aspect_ref();
    assert!(frozen.iter().map(|(health, _)| health.0).eq([3]));
}

#[test]
fn a_dead_target_is_an_error_for_the_world_and_is_skipped_by_a_command() {
    let mut world = new_world();
    world.add_observer(note::<Ping>).unwrap();
    let dead = world.spawn(());
    world.despawn(dead);
    let error = world.trigger(dead, Ping(0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotAlive);
    assert_mentions(error, &["`Ping`"]);
    let system = move |mut commands: Commands| commands.trigger(dead, Ping(0));
    world.run_once(system).unwrap();
    assert_eq!(heard(&mut world), []);
}

#[test]
fn the_path_is_fixed_at_the_start_and_passes_over_the_dead() {
    let after = |command| {
        let mut world = new_world();
        let family = family(&mut world);
        at_origin(&mut world, command);
        world.add_observer(note::<Damage>).unwrap();
        world.trigger(family[0], Damage(1)).unwrap();
        let place = |(_, entity)| family.iter().position(|&own| own == entity).unwrap();
        Vec::from_iter(heard(&mut world).into_iter().map(place))
    };
    assert_eq!(after(|world, helmet| _ = world.despawn(helmet)), [0, 1, 2]);
    let change_owner = |world: &mut World, helmet| {
        let thief = world.spawn(());
        world.link(helmet, ChildOf, thief).unwrap();
    };
    assert_eq!(after(change_owner), [0, 1, 2]);
    let kill_knight = |world: &mut World, helmet| {
        world.despawn(world.links::<ChildOf>().target(helmet).unwrap());
    };
    assert_eq!(after(kill_knight), [0, 2]);
    // The same handles are alive after these, but the event was not meant for that world.
    let restore = |world: &mut World, _| {
        let snapshot = world.snapshot().unwrap();
        world.restore(&snapshot).unwrap();
    };
    assert_eq!(after(restore), [0]);
    let replace = |world: &mut World, _| {
        *world = new_world();
        family(world);
        world.add_observer(note::<Damage>).unwrap();
    };
    assert_eq!(after(replace), [0; 0]);
}

#[test]
fn an_event_visits_each_entity_of_a_cycle_once() {
    for (length, back_to) in [
        (1, 0),
        (3, 0),
        (3, 1),
        (32, 31),
        (33, 32),
        (80, 5),
        (80, 60),
    ] {
        let mut world = new_world();
        world.add_observer(note::<Rumour>).unwrap();
        let all = Vec::from_iter((0..length).map(|_| world.spawn(())));
        for (at, &entity) in all.iter().enumerate() {
            let next = all.get(at + 1).unwrap_or(&all[back_to]);
            world.link(entity, Follows, *next).unwrap();
        }
        world.trigger(all[0], Rumour).unwrap();
        assert!(heard(&mut world).iter().map(|(_, at)| at).eq(&all));
    }
}

#[test]
fn what_an_observer_cannot_have_is_refused_when_it_is_added() {
    #[derive(Relation)]
    #[relation(many_to_many)]
    struct Knows;
    #[derive(TagComponent)]
    #[component(bubble = Knows)]
    struct Gossip;
    #[derive(Relation)]
    #[relation(transient)]
    struct DrawnIn;
    #[derive(TagComponent)]
    #[component(bubble = DrawnIn)]
    struct Click;
    #[derive(Component)]
    #[component(track)]
    struct Fuel;

    fn clash(_: On<Ping>, _: ResMut<Heard>, _: Res<Heard>) {}
    let mut world = new_world();
    macro_rules! refused {
        ($observer:expr, $($word:literal),*) => {
            assert_mentions(world.add_observer($observer).unwrap_err(), &[$($word),*]);
        };
    }
    refused!(clash, "`clash`", "parameter 2", "parameter 3");
    refused!(|_: On<Ping>, _: &mut World| {}, "commands.run");
    refused!(|_: On<Ping>, _: Control| {}, "`Control`");
    refused!(|_: On<Ping>, _: Lent<u8>| {}, "parameter 2", "lent");
    refused!(|_: On<Ping>, _: In<u8, Commands>| {}, "lent");
    refused!(|_: On<Ping>, _: EventReader<Ping>| {}, "last run");
    refused!(|_: On<Ping>, _: Changed<&Fuel>| {}, "last run");
    refused!(|_: On<Ping>, _: Collected| {}, "reactive");
    refused!(|_: On<Ping>, _: Injected<u8>| {}, "injected");
    refused!(note::<Gossip>, "`Gossip`", "`Knows`", "one target");
    refused!(note::<Click>, "`Click`", "`DrawnIn`", "transient");
    refused!(note::<Remove<Fuel>>, "`Clone`", "Excerpt<Fuel>");

    let builder = Pipeline::builder().add_observer(note::<Ping>);
    let error = builder.add_observer(clash).build(&mut world).unwrap_err();
    assert_eq!(error.system(), Some("clash"));
    let entity = world.spawn(Fuel);
    world.trigger(entity, Ping(0)).unwrap();
    assert_eq!(heard(&mut world), []);
}

#[test]
fn an_observer_takes_the_other_parameters_of_a_system() {
    #[derive(Component)]
    #[component(requires(Health))]
    struct Alive;
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(index)]
    struct Team(u32);

    fn revive(
        ping: On<Ping>,
        mut alive: Opt<&mut Alive>,
        mut calls: Local<i32>,
        mut out: EventWriter<Position>,
    ) {
        alive.insert(ping.target(), Alive).unwrap();
        *calls += 1;
        out.send(Position(*calls));
    }
    fn check(ping: On<Ping>, world: &World, teams: &Index<Team>, limit: Injected<u32>) {
        assert!(world.has::<Health>(ping.target()));
        assert_eq!(teams.get(&Team(*limit)), Some(ping.target()));
    }
    fn skipped(_: On<Ping>, _: Single<Inc<&Frozen>>) {
        unreachable!();
    }
    let builder = Pipeline::builder().add_observer(revive).add_observer(check);
    let mut game = Game::new(builder.add_observer(skipped).inject(7_u32));
    let hero = game.world.spawn(Team(7));
    game.world.trigger(hero, Ping(0)).unwrap();
    game.world.trigger(hero, Ping(0)).unwrap();
    assert_eq!(game.world.events::<Position>(), [Position(1), Position(2)]);
}

#[test]
fn a_failure_drops_the_observers_commands_and_ends_the_event_at_that_entity() {
    fn fragile(hit: On<Damage>, mut commands: Commands) -> Result<(), &'static str> {
        commands.spawn(Frozen);
        assert!(hit.0 != 2, "shattered");
        if hit.0 == 1 { Err("cracked") } else { Ok(()) }
    }
    let mut world = new_world();
    let [helmet, _, horse] = family(&mut world);
    world.add_observer(fragile).unwrap();
    world.add_observer(note::<Damage>).unwrap();

    let direct = world.trigger(helmet, Damage(1));
    let queued = world.run_once(move |mut commands: Commands| commands.trigger(helmet, Damage(1)));
    for error in [direct, queued].map(Result::unwrap_err) {
        assert_eq!(error.to_string(), "system `fragile`: cracked");
    }
    assert_eq!(
        panic_message(|| world.trigger(helmet, Damage(2))),
        "shattered"
    );
    assert_eq!(heard(&mut world), notes([helmet; 3]));
    assert_eq!(world.len(), 3);

    world.trigger(horse, Damage(0)).unwrap();
    assert_eq!(world.len(), 4);
}

#[test]
fn errors_name_the_observer_and_reach_whoever_set_it_off() {
    fn greedy(ping: On<Ping>, mut commands: Commands) {
        commands.add(ping.target(), Health(1));
    }
    fn needy(_: On<Add<Frozen>>, _: Res<Velocity>) {}
    let mut game = Game::new(Pipeline::builder().add_observer(greedy).add_observer(needy));
    let entity = game.world.spawn((Health(0), Frozen));

    let error = game.world.trigger(entity, Ping(0)).unwrap_err();
    assert_eq!(error.system(), Some("greedy"));
    assert_eq!(error.kind(), ErrorKind::Duplicate);
    // The spawn had no way to return this one.
    assert_eq!(game.run().unwrap_err().system(), Some("needy"));
    game.run().unwrap();
}

#[test]
fn an_observer_may_trigger_its_own_event_up_to_a_hundred_deep() {
    fn echo(ping: On<Ping>, mut commands: Commands) {
        let (target, left) = (ping.target(), ping.0 - 1);
        // This takes far more stack than a plain trigger does.
        let again = move |mut commands: Commands| commands.trigger(target, Ping(left));
        if left > 0 {
            commands.run(move |world| _ = world.run_once(again));
        }
    }
    let mut world = new_world();
    let entity = world.spawn(Health(0));
    world.add_observer(echo).unwrap();
    world.add_observer(note::<Ping>).unwrap();
    for wanted in [100, 101, 3] {
        world.trigger(entity, Ping(wanted)).unwrap();
        assert_eq!(heard(&mut world).len(), wanted.min(100) as usize);
    }
}

#[test]
fn a_chain_that_never_ends_is_one_error_by_whatever_route() {
    let routes: [fn(&mut World); 3] = [
        |world| {
            let twice = |ping: On<Ping>, mut commands: Commands| {
                commands.trigger(ping.target(), Ping(0));
                commands.trigger(ping.target(), Ping(0));
            };
            world.add_observer(twice).unwrap();
        },
        |world| {
            world.on_replace::<Health>(|entity, _, _, commands| commands.trigger(entity, Ping(0)));
        },
        |world| {
            let again = |change: On<Replace<Health>>, mut health: Opt<&mut Health>| {
                health.insert(change.target(), Health(0)).map(drop)
            };
            world.add_observer(again).unwrap();
        },
    ];
    for route in routes {
        let mut world = new_world();
        let entity = world.spawn(Health(0));
        let heal =
            |ping: On<Ping>, mut commands: Commands| commands.insert(ping.target(), Health(1));
        world.add_observer(heal).unwrap();
        route(&mut world);
        for _ in 0..2 {
            let error = world.trigger(entity, Ping(0)).unwrap_err();
            assert_eq!(
                (error.kind(), error.problems().len()),
                (ErrorKind::Limit, 1)
            );
            assert_mentions(error, &["100 deep", "`On<"]);
        }
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_chain_that_branches_through_changes_is_ended_before_it_fills_the_memory() {
    let mut world = new_world();
    let entity = world.spawn(Frozen);
    // Each call sets off this many more. So the fifth step has over a million, after only some 70,000 calls.
    const BRANCHES: usize = 17;
    let flood = |change: On<Replace<Frozen, ()>>, mut frozen: Opt<&mut Frozen>| {
        (0..BRANCHES).for_each(|_| _ = frozen.insert(change.target(), Frozen));
    };
    world.add_observer(flood).unwrap();
    let system = move |mut commands: Commands| commands.insert(entity, Frozen);
    let error = world.run_once(system).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_mentions(error, &["waiting", "Replace<Frozen"]);
}

#[test]
fn a_long_chain_of_hooks_is_no_chain_of_observers() {
    #[derive(Component, Clone)]
    struct Next(Entity);
    let mut world = new_world();
    world.on_remove::<Next>(|_, next, commands| commands.despawn(next.0));
    let drop_loot = |_: On<Remove<Next>>, mut commands: Commands| _ = commands.spawn(Frozen);
    world.add_observer(drop_loot).unwrap();
    world.add_observer(note::<Add<Frozen>>).unwrap();
    let last = world.spawn(());
    let first = (0..300).fold(last, |next, _| world.spawn(Next(next)));
    let system = move |mut commands: Commands| commands.despawn(first);
    world.run_once(system).unwrap();
    assert_eq!(heard(&mut world).len(), 300);
}

#[test]
fn the_spawns_of_a_later_observer_follow_a_restore_by_an_earlier_one() {
    let mut world = new_world();
    let entity = world.spawn(Health(0));
    let doomed = world.spawn(Position(1));
    let snapshot = world.snapshot().unwrap();
    world.despawn(doomed);
    let mut snapshot = Some(snapshot);
    let rewind = move |_: On<Ping>, mut commands: Commands| {
        let snapshot = snapshot.take().unwrap();
        commands.run(move |world| world.restore(&snapshot).unwrap());
    };
    world.add_observer(rewind).unwrap();
    let spawn = |_: On<Ping>, mut commands: Commands| {
        let [first, second] = [2, 3].map(|x| commands.spawn(Position(x)));
        commands.despawn(first);
        commands.insert(second, Frozen);
    };
    world.add_observer(spawn).unwrap();
    world.trigger(entity, Ping(0)).unwrap();
    let all: (Inc<&Position>, Opt<&Frozen>) = world.aspect_ref();
    let rows = all
        .iter()
        .map(|(position, frozen)| (position.0, frozen.is_some()));
    assert!(rows.eq([(1, false), (3, true)]));
}

#[test]
fn a_pipelines_observers_last_as_long_as_it_and_are_not_doubled_by_another() {
    struct Combat;
    impl Module for Combat {
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder
                .add_observer(note::<Ping>)
                .add_observer(note::<Replace<Health>>)
        }
    }
    let mut world = new_world();
    let entity = world.spawn(Health(0));
    let calls = |world: &mut World| {
        world.trigger(entity, Ping(0)).unwrap();
        world.insert(entity, Health(1)).unwrap();
        heard(world).len()
    };
    let build = |world: &mut World| Pipeline::builder().add_module(Combat).build(world).unwrap();
    let [first, second, third] = [(); 3].map(|()| build(&mut world));
    for pipeline in [third, first, second] {
        assert_eq!(calls(&mut world), 2);
        drop(pipeline);
    }
    assert_eq!(calls(&mut world), 0);

    // Closures that capture something may differ, so each is called. A flush drops them.
    let shared = std::sync::Arc::new("word");
    let pipelines = [shared.clone(), shared.clone()].map(|word| {
        let say =
            move |ping: On<Ping>, mut heard: ResMut<Heard>| heard.0.push((*word, ping.target()));
        Pipeline::builder()
            .add_observer(say)
            .build(&mut world)
            .unwrap()
    });
    assert_eq!(calls(&mut world), 2);
    drop(pipelines);
    world.flush();
    assert_eq!(std::sync::Arc::strong_count(&shared), 1);
}

#[test]
fn the_profile_names_observers() {
    fn own(_: On<Damage>, _: Inc<&Health>) {
        let _scope = ecs::marker("inner");
    }
    fn of_the_world(_: On<Remove<Health>>) {}
    let mut game = Game::new(Pipeline::builder().add_observer(own));
    game.world.add_observer(of_the_world).unwrap();
    let [helmet, ..] = family(&mut game.world);
    game.world.trigger(helmet, Damage(1)).unwrap();
    game.pipeline.set_profiling(true);
    game.world.trigger(helmet, Damage(1)).unwrap();
    game.world.despawn(helmet);

    let profile = game.pipeline.profile();
    let [own, other] = profile.systems() else {
        panic!("{profile}");
    };
    assert_eq!((own.system().name(), own.process()), ("own", "On<Damage>"));
    assert_eq!((own.timing().runs(), own.matches()), (3, &[3][..]));
    assert_eq!(own.markers()[0].0, "inner");
    assert_eq!(other.system().name(), "of_the_world");
    assert_mentions(other.process(), &["On<Remove<Health"]);
}

/// The handle of something outside the world. It is not `Clone`.
#[derive(Component, Default)]
#[component(transient)]
struct Body(u32);

impl Excerpt<Body> for u32 {
    fn of(body: &Body) -> u32 {
        body.0
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "crate", requires(Body))]
struct Crate;

#[derive(Component, Default)]
#[component(transient)]
struct Engine {
    bodies: BTreeSet<u32>,
    made: u32,
}

impl Engine {
    fn make(&mut self) -> u32 {
        self.made += 1;
        self.bodies.insert(self.made);
        self.made
    }

    fn free(&mut self, body: u32) {
        assert!(self.bodies.remove(&body));
    }
}

fn world_with_engine() -> World {
    let mut world = new_world();
    world.insert_resource(Engine::default());
    let make = |new: On<Add<Body, ()>>, mut bodies: Inc<&mut Body>, mut engine: ResMut<Engine>| {
        bodies[new.target()].0 = engine.make();
    };
    let free = |gone: On<Remove<Body, u32>>, mut engine: ResMut<Engine>| engine.free(gone.value);
    let swap = |change: On<Replace<Body, u32>>, mut engine: ResMut<Engine>| engine.free(change.old);
    world.add_observer(make).unwrap();
    world.add_observer(free).unwrap();
    world.add_observer(swap).unwrap();
    world
}

#[track_caller]
fn assert_in_step(world: &World, count: usize) {
    let held = BTreeSet::from_iter(world.aspect_ref::<Inc<&Body>>().iter().map(|body| body.0));
    assert_eq!(held, world.resource::<Engine>().unwrap().bodies);
    assert_eq!(held.len(), count);
}

#[test]
fn a_handle_without_clone_is_freed_by_every_route() {
    let routes: [fn(&mut World, Entity); 12] = [
        |world, entity| _ = world.despawn(entity),
        |world, entity| _ = world.despawn(world.links::<ChildOf>().target(entity).unwrap()),
        |world, entity| _ = world.remove::<Body>(entity).unwrap(),
        |world, entity| _ = world.take_bundle::<(Body, Crate)>(entity).unwrap(),
        |world, entity| _ = world.take(entity),
        |world, entity| _ = world.move_entity_to(entity, &mut World::new()).unwrap(),
        |world, _| _ = world.clear_pool::<Body>(),
        |world, _| _ = world.despawn_all(),
        |world, _| world.run_once(ecs::remove_all::<Body>).unwrap(),
        |world, entity| {
            // The system itself holds the resource that the observer needs.
            let system = move |mut bodies: Opt<&mut Body>, _: ResMut<Engine>| {
                bodies.remove(entity).unwrap();
            };
            world.run_once(system).unwrap();
        },
        |world, entity| {
            world.on_add::<Frozen>(|entity, _, commands| commands.remove::<Body>(entity));
            world.insert(entity, Frozen).unwrap();
        },
        |world, entity| {
            let body = world.resource_mut::<Engine>().unwrap().make();
            world.insert(entity, Body(body)).unwrap();
            assert_in_step(world, 1);
            world.despawn(entity);
        },
    ];
    for route in routes {
        let mut world = world_with_engine();
        let ship = world.spawn(());
        let cargo = world.spawn_child(ship, Crate).unwrap();
        assert_in_step(&world, 1);
        route(&mut world, cargo);
        assert_in_step(&world, 0);
    }
}

#[test]
fn a_restore_and_a_load_are_heard_only_for_transient_values() {
    let mut world = world_with_engine();
    let [_, gone] = [(); 2].map(|()| world.spawn(Crate));
    let snapshot = world.snapshot().unwrap();
    let save = world.save(&SaveOptions::binary()).unwrap();
    world.despawn(gone);
    world.spawn_batch([Crate, Crate, Crate]);
    world.add_observer(note::<Add<Crate>>).unwrap();
    world.add_observer(note::<Remove<Crate>>).unwrap();
    // The restore takes this away again, with a body that has to be freed too.
    let debris = |gone: On<Remove<Body, u32>>, mut commands: Commands| {
        if gone.value == 4 {
            commands.spawn((Health(0), Body(0)));
        }
    };
    world.add_observer(debris).unwrap();

    world.restore(&snapshot).unwrap();
    assert_in_step(&world, 2);
    assert_eq!(world.len(), 2);
    world.load(&save, &LoadOptions::replace()).unwrap();
    assert_in_step(&world, 2);
    assert_eq!(heard(&mut world), []);
}

#[test]
fn changes_are_heard_in_their_order_with_the_values_of_that_moment() {
    #[derive(Component, Default)]
    struct Values(Vec<i32>);
    let mut world = World::new();
    world.insert_resource(Values::default());
    let added = |new: On<Add<Health>>, mut all: ResMut<Values>| all.0.push(new.value.0);
    let replaced = |change: On<Replace<Health>>, mut all: ResMut<Values>| {
        all.0.extend([-change.old.0, change.new.0]);
    };
    let removed = |gone: On<Remove<Health>>, mut all: ResMut<Values>| all.0.push(-gone.value.0);
    let removing = world.add_observer(removed).unwrap();
    world.add_observer(replaced).unwrap();
    world.add_observer(added).unwrap();
    let entity = world.spawn(Frozen);
    let system = move |mut health: Opt<&mut Health>| {
        health.insert(entity, Health(1)).unwrap();
        health.insert(entity, Health(2)).unwrap();
        health[entity].0 = 3;
        health.remove(entity);
    };
    world.run_once(system).unwrap();
    // The same type as an event is another matter.
    world.trigger(entity, Health(9)).unwrap();
    assert!(world.remove_listener(removing));
    world.run_once(system).unwrap();
    assert_eq!(
        world.resource::<Values>().unwrap().0,
        [1, -1, 2, -3, 1, -1, 2]
    );
}

#[derive(Component, Default)]
#[component(transient)]
struct Joints(BTreeSet<(Entity, Entity)>);

fn mirror_links<R: Relation>() -> World {
    let mut world = World::new();
    world.insert_resource(Joints::default());
    let join = |link: On<Link<R>>, mut joints: ResMut<Joints>| {
        assert!(joints.0.insert((link.source, link.target)));
    };
    let part = |link: On<Unlink<R>>, mut joints: ResMut<Joints>| {
        assert!(joints.0.remove(&(link.source, link.target())));
    };
    world.add_observer(join).unwrap();
    world.add_observer(part).unwrap();
    world
}

#[track_caller]
fn assert_mirrored<R: Relation>(world: &World, count: usize) {
    let links = world.links::<R>().iter();
    let ends = BTreeSet::from_iter(links.map(|(source, _, target)| (source, target)));
    assert_eq!(ends, world.resource::<Joints>().unwrap().0);
    assert_eq!(ends.len(), count);
}

#[test]
fn links_are_heard_by_every_route() {
    let mut world = mirror_links::<ChildOf>();
    let mut other = mirror_links::<ChildOf>();
    let check = assert_mirrored::<ChildOf>;
    let [helmet, knight, horse] = family(&mut world);
    world.link(helmet, ChildOf, knight).unwrap();
    check(&world, 2);
    let twin = world.clone_tree(knight).unwrap();
    check(&world, 3);
    let prefab = Prefab::capture(&world, horse).unwrap();
    other.instantiate(&prefab, ()).unwrap();
    check(&other, 2);
    world.move_entity_to(twin, &mut other).unwrap();
    check(&world, 2);
    check(&other, 3);
    other.despawn_all();
    check(&other, 0);

    world.link(helmet, ChildOf, horse).unwrap();
    check(&world, 2);
    world.unlink::<ChildOf>(helmet, horse);
    check(&world, 1);
    world
        .run_once(ecs::remove_all::<Outgoing<ChildOf>>)
        .unwrap();
    check(&world, 0);
    let [_, _, horse] = family(&mut world);
    world.despawn(horse);
    check(&world, 0);
}

#[test]
fn links_that_lead_out_of_a_tree_are_heard_when_it_is_copied_or_moved() {
    let mut world = mirror_links::<Follows>();
    let [dog, hunter] = [(); 2].map(|()| world.spawn(Health(1)));
    world.link(dog, Follows, hunter).unwrap();
    world.clone_tree(dog).unwrap();
    assert_mirrored::<Follows>(&world, 2);
    world.move_entity_to(hunter, &mut World::new()).unwrap();
    assert_mirrored::<Follows>(&world, 0);
}

#[test]
fn a_restore_and_a_load_are_heard_to_cut_transient_links() {
    #[derive(Relation)]
    #[relation(transient)]
    struct Rope;
    let mut world = mirror_links::<Rope>();
    let [post, boat] = [(); 2].map(|()| world.spawn(Crate));
    let snapshot = world.snapshot().unwrap();
    let save = world.save(&SaveOptions::binary()).unwrap();
    let raft = world.spawn(Crate);
    world.link(boat, Rope, post).unwrap();
    world.link(raft, Rope, post).unwrap();
    world.restore(&snapshot).unwrap();
    assert_mirrored::<Rope>(&world, 1);
    world.load(&save, &LoadOptions::replace()).unwrap();
    assert_mirrored::<Rope>(&world, 0);
}
