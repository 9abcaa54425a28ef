use crate::*;

#[test]
fn aliasing_parameters_are_refused_with_the_ways_out() {
    #[derive(SystemParam)]
    struct Bundled<'w> {
        _position: Opt<&'w Position>,
    }
    fn clash(_: Movers, _: Bundled) {}
    let words = [
        "`clash`",
        "parameter 1 (`Movers`) field `position`",
        "field `_position`",
        "`Position`",
        "Matching",
        "ParamSet",
    ];
    assert_mentions(build_error(Pipeline::builder().add_system(clash)), &words);

    struct Other;
    let refused = [
        (|_: Res<Health>, _: ResMut<Health>| {}).named("resource `Health`"),
        (|_: Lent<u8>, _: LentRef<u8>| {}).named("lent `u8`"),
        (|_: Lent<u8>, _: In<Other, Lent<u8>>| {}).named("lent `u8`"),
        (|_: Single<Movers>, _: Option<Read<Movers>>| {}).named("`Position`"),
        (|_: &World, _: Movers| {}).named("`Position`"),
        (|_: ResMut<Health>, _: &World| {}).named("resource `Health`"),
        (|_: &mut World, _: Matching<Movers>| {}).named("whole world"),
        (|_: Commands, _: &mut World| {}).named("whole world"),
        (|_: In<Other, &mut World>, _: In<Other, Entities>| {}).named("whole world"),
        (|_: ParamSet<(Movers, Movers)>, _: Inc<&Position>| {}).named("`Position`"),
        (|_: ParamSet<(&mut World, Movers)>| {}).named("`ParamSet`"),
    ];
    for system in refused {
        let error = build_error(Pipeline::builder().add_system(system));
        let (name, message) = (
            error.problems()[0].system().unwrap(),
            error.problems()[0].to_string(),
        );
        assert_eq!(error.kind(), ErrorKind::Conflict);
        assert!(message.matches(name).count() >= 2, "{message}");
    }
    let allowed = |_: Movers,
                   _: Exc<&Position>,
                   _: ResMut<Position>,
                   _: In<Other, &mut World>,
                   _: Commands,
                   _: Commands| {};
    assert!(
        Pipeline::builder()
            .add_system(allowed)
            .build(&mut World::new())
            .is_ok()
    );
}

#[test]
fn locals_belong_to_each_instance() {
    fn count(mut runs: Local<i32>, total: Option<ResMut<Health>>) {
        *runs += 1;
        total.into_iter().for_each(|mut total| total.0 += *runs);
    }
    let mut game = Game::new(Pipeline::builder().add_system(count).add_system(count));
    game.frame();
    game.world.insert_resource(Health(0));
    game.frame();
    assert_eq!(game.world.resource(), Some(&Health(4)));
}

#[test]
fn single_skips_with_none_and_fails_with_several() {
    fn steer(mut mover: Single<Movers>, mut said: ResMut<Said>) {
        mover.position.0 += mover.velocity.0;
        assert_eq!(mover.entity(), mover.entity);
        said.0.push("steered");
    }
    let mut game = Game::new(Pipeline::builder().add_system(steer));
    assert_eq!(game.frame(), "");
    let e = game.world.spawn((Position(0), Velocity(3)));
    assert_eq!(
        (game.frame(), game.world.get(e)),
        ("steered".into(), Some(&Position(3)))
    );
    game.world.clone_entity(e).unwrap();
    assert_mentions(game.run().unwrap_err(), &["`steer`", "2 entities"]);
}

#[test]
fn a_param_set_lends_one_member_at_a_time() {
    let mut world = World::new();
    let e = world.spawn((Position(1), Velocity(2)));
    let both = move |mut set: ParamSet<(Movers, Inc<&mut Velocity>, &World)>| {
        set.p1()[e].0 *= 10;
        set.p0()
            .for_each(|mover| mover.position.0 += mover.velocity.0);
        assert_eq!(set.p2().get(e), Some(&Position(21)));
    };
    world.run_once(both).unwrap();
    assert_eq!(world.get(e), Some(&Position(21)));
}

#[test]
fn missing_resources_and_loans_are_clear_errors() {
    struct Events;
    fn draw(_: Lent<String>, _: In<Events, Commands>, _: Res<Health>) {}
    let Game { world, pipeline } = &mut Game::new(Pipeline::builder().add_system(draw));
    let (mut text, mut again, mut events) = (String::new(), String::new(), World::new());
    assert_mentions(
        pipeline.run(world).unwrap_err(),
        &["`draw`", "`String`", "lend(&mut"],
    );
    assert_mentions(
        pipeline.lend_ref(&text).run(world).unwrap_err(),
        &["`String` is lent mutably"],
    );
    assert_mentions(
        pipeline
            .lend(&mut text)
            .lend(&mut again)
            .run(world)
            .unwrap_err(),
        &["`String` is lent twice"],
    );
    assert_mentions(
        pipeline.lend(&mut text).run(world).unwrap_err(),
        &["lend_world::<Events>"],
    );
    let mut lending = pipeline.lend(&mut text).lend_world::<Events>(&mut events);
    assert_mentions(
        lending.run(world).unwrap_err(),
        &["`draw`", "resource `Health`", "insert_resource"],
    );
    world.insert_resource(Health(0));
    lending.run(world).unwrap();
}

#[test]
fn a_lent_world_is_written_and_flushed() {
    struct Events;
    fn relay(
        mut hits: In<Events, Inc<&mut Health>>,
        mut theirs: In<Events, Commands>,
        mut ours: Commands,
    ) {
        for e in hits.entities() {
            ours.spawn(hits.remove(e).unwrap());
            theirs.spawn(Frozen);
        }
    }
    let mut game = Game::new(Pipeline::builder().add_system(relay));
    for count in [0, 3, 200] {
        let mut events = World::new();
        events.spawn_batch((0..count).map(|_| Health(1)));
        game.world.despawn_all();
        game.pipeline
            .lend_world::<Events>(&mut events)
            .run(&mut game.world)
            .unwrap();
        assert_eq!(
            (
                game.world.len(),
                events.len(),
                events.aspect::<Inc<&Frozen>>().count()
            ),
            (count, count, count)
        );
    }
}

#[test]
fn a_command_on_a_dead_entity_is_skipped_and_logged() {
    let mut world = World::new();
    let [doomed, survivor] = [1, 2].map(|i| world.spawn((Position(i), Velocity(i), Frozen)));
    let system = move |mut first: Commands, mut second: Commands| {
        second.despawn(doomed);
        first.insert(doomed, Health(1));
        first.remove::<Position>(doomed);
        first.despawn(doomed);
        second.remove_bundle::<(Position, Velocity)>(survivor);
    };
    let warnings = logs::logged(|| world.run_once(system).unwrap());
    assert_eq!(warnings.len(), 3);
    warnings
        .iter()
        .for_each(|warning| assert_mentions(warning, &["WARN ecs::commands", "0v0 is not alive"]));
    assert_eq!(
        format!("{:?}", world.entity(survivor).unwrap()),
        "1v0 [Frozen]"
    );
}

#[test]
fn a_reserved_handle_comes_to_life_for_the_next_system() {
    fn breed(mut health: Opt<&mut Health>, mut commands: Commands) {
        let child = commands.spawn(Position(0));
        assert_mentions(
            health.insert(child, Health(1)).unwrap_err(),
            &["only reserved", "commands.insert"],
        );
        commands.insert(child, Health(2));
    }
    let see = |child: Single<(Inc<&Position>, Inc<&Health>)>, mut said: ResMut<Said>| {
        said.0.extend((child.1.0 == 2).then_some("seen"))
    };
    assert_eq!(
        Game::new(Pipeline::builder().add_system(breed).add_system(see)).frame(),
        "seen"
    );
}

#[test]
fn systems_can_be_generic_over_components_and_aspects() {
    #[derive(SystemParam)]
    struct Reaper<'w, A: Aspect> {
        doomed: A::Of<'w>,
        commands: Commands<'w>,
    }
    fn reap<A: Aspect + 'static>(mut reaper: Reaper<A>) {
        reaper
            .doomed
            .entities()
            .into_iter()
            .for_each(|e| reaper.commands.despawn(e));
    }
    fn count<A: Aspect>(all: A::Of<'_>, mut total: ResMut<Health>) {
        total.0 = all.count() as i32;
    }
    fn reset<T: Component<Access = ecs::access::Direct> + Default>(mut all: Inc<&mut T>) {
        all.for_each(|value| *value = T::default());
    }
    let mut world = World::new();
    world.insert_resource(Health(0));
    world.spawn_batch([(Position(0), Velocity(0)); 3]);
    let e = world.spawn(Health(5));
    let all = SystemGroup::new("all")
        .add_system(count::<Movers>)
        .add_system(reap::<Movers>)
        .add_system(reset::<Health>);
    world.run_once(all).unwrap();
    assert_eq!(
        (world.resource(), world.len(), world.get(e)),
        (Some(&Health(3)), 1, Some(&Health(0)))
    );
}
