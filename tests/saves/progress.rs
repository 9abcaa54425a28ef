//! Which system gets which saved progress.

use ecs::{SystemConfig, Trigger};

use crate::*;

saved! { "hit" struct Hit(u32); }

/// How many hits each of the systems has seen.
type Seen = [usize; 3];

mod game {
    pub fn update(hits: ecs::EventReader<super::Hit>, mut seen: ecs::Lent<super::Seen>) {
        seen[0] += hits.len();
    }
}

mod plugin {
    pub fn update(hits: ecs::EventReader<super::Hit>, mut seen: ecs::Lent<super::Seen>) {
        seen[1] += hits.len();
    }
}

fn counter(number: usize) -> SystemConfig {
    (move |hits: EventReader<Hit>, mut seen: Lent<Seen>| seen[number] += hits.len()).order(0)
}

fn pipeline(systems: Vec<SystemConfig>, retired: &[&str], world: &mut World) -> Pipeline {
    // This one keeps the event in the queue.
    fn slow(_: EventReader<Hit>) {}
    let builder = systems
        .into_iter()
        .fold(Pipeline::builder(), PipelineBuilder::add_system);
    retired
        .iter()
        .fold(builder, |builder, &name| builder.retired_system(name))
        .add_system(slow.every(9))
        .build_and_init(world)
        .unwrap()
}

type Systems = fn() -> Vec<SystemConfig>;

/// Saves once the `old` systems have seen a hit. Returns what the `new` ones see after a load, or the error. That must
/// not depend on the form, or on whether the load comes before the build.
fn after_update(old: Systems, new: Systems, retired: &[&str]) -> Result<Seen, String> {
    let mut outcomes = Vec::new();
    for (options, loads_first) in forms()
        .iter()
        .flat_map(|form| [(form, false), (form, true)])
    {
        let mut world = World::new();
        let mut before = pipeline(old(), &[], &mut world);
        world.send(Hit(1));
        before.lend(&mut Seen::default()).run(&mut world).unwrap();
        let save = world.save(options).unwrap();
        let (mut world, mut seen) = (World::new(), Seen::default());
        world.register::<Hit>().unwrap();
        let early = (!loads_first).then(|| pipeline(new(), retired, &mut world));
        world.load(save, &LoadOptions::replace()).unwrap();
        let mut after = early.unwrap_or_else(|| pipeline(new(), retired, &mut world));
        let outcome = after.lend(&mut seen).run(&mut world);
        if outcome.is_err() {
            // Neither trying again nor saving gets round the doubt.
            assert!(after.lend(&mut seen).run(&mut world).is_err() && world.save(options).is_err());
            assert_eq!(seen, Seen::default());
        }
        outcomes.push(outcome.map(|()| seen).map_err(|error| error.to_string()));
    }
    outcomes.dedup();
    assert_eq!(outcomes.len(), 1, "{outcomes:?}");
    outcomes.remove(0)
}

#[test]
fn a_new_system_does_not_take_the_progress_of_a_namesake() {
    let outcome = after_update(
        || vec![game::update.order(0)],
        || vec![plugin::update.order(0), game::update.order(0)],
        &[],
    );
    assert_eq!(outcome, Ok([0, 1, 0]));
}

#[test]
fn a_system_that_has_moved_to_another_module_keeps_its_progress() {
    let outcome = after_update(
        || vec![game::update.order(0)],
        || vec![plugin::update.order(0)],
        &[],
    );
    assert_eq!(outcome, Ok([0; 3]));
}

#[test]
fn closures_keep_their_progress_only_while_there_is_no_doubt() {
    let two = || vec![counter(0), counter(1).disabled()];
    assert_eq!(
        after_update(two, || vec![counter(0), counter(1)], &[]),
        Ok([0, 1, 0])
    );
    let three = || vec![counter(2), counter(0), counter(1)];
    let error = after_update(two, three, &[]).unwrap_err();
    assert_mentions(
        error,
        &[".named(..)", ".retired_system(\"closure in counter\")"],
    );
    assert_eq!(
        after_update(two, three, &["closure in counter"]),
        Ok([1; 3])
    );
}

#[test]
fn a_system_that_may_have_been_renamed_does_not_run_until_the_game_says() {
    let old = || vec![counter(0).named("old")];
    let new = || vec![counter(0).named("new")];
    let error = after_update(old, new, &[]).unwrap_err();
    assert_mentions(
        error,
        &["`new`", ".named(\"old\")", ".retired_system(\"old\")"],
    );
    assert_eq!(after_update(old, old, &[]), Ok([0; 3]));
    assert_eq!(after_update(old, new, &["old"]), Ok([1, 0, 0]));
}

#[test]
fn a_system_that_is_only_added_or_only_removed_raises_no_doubt() {
    let one = || vec![counter(0).named("a")];
    let two = || vec![counter(0).named("a"), counter(1).named("b")];
    assert_eq!(after_update(one, two, &[]), Ok([0, 1, 0]));
    assert_eq!(after_update(two, one, &[]), Ok([0; 3]));
}

#[test]
fn progress_that_nobody_claims_is_listed() {
    let save = r#"(format: 2, layout: [], progress: [(key: "old: events hit")])"#;
    let loaded = World::new().load(save, &LoadOptions::replace()).unwrap();
    assert_eq!(loaded.unclaimed_progress(), ["old: events hit"]);
}

#[test]
fn progress_that_names_what_a_person_has_deleted_is_put_right() {
    let teamed = Mask::builder().inc::<Team>().build().unwrap();
    let react = |entered: Collected, mut seen: Lent<Seen>| seen[1] += entered.len();
    let mut world = empty_world();
    let systems = vec![counter(0), react.reacts_to(&teamed, [Trigger::Entered])];
    let mut pipeline = pipeline(systems, &[], &mut world);
    world.send(Hit(77));
    pipeline.lend(&mut Seen::default()).run(&mut world).unwrap();
    world.spawn(Team(1));
    world.spawn(Team(2));
    let save = String::from_utf8(world.save(&SaveOptions::text()).unwrap()).unwrap();
    let edited = save.replace("(77),", "").replace("(77)", "");
    let (start, end) = (
        edited.find("\"0v0\": {").unwrap(),
        edited.find("\"1v0\": {").unwrap(),
    );
    world
        .load(
            [&edited[..start], &edited[end..]].concat(),
            &LoadOptions::replace(),
        )
        .unwrap();

    let mut seen = Seen::default();
    world.send(Hit(1));
    pipeline.lend(&mut seen).run(&mut world).unwrap();
    assert_eq!(seen, [1, 1, 0]);
}

#[test]
fn a_save_of_format_2_raises_no_doubt_even_if_it_is_saved_again() {
    let mut world = World::new();
    let mut pipeline = pipeline(vec![counter(0).named("new")], &[], &mut world);
    let old = r#"(format: 2, layout: [], progress: [(key: "old: events hit")])"#;
    world.load(old, &LoadOptions::replace()).unwrap();
    let again = world.save(&SaveOptions::binary()).unwrap();
    world.load(again, &LoadOptions::replace()).unwrap();
    pipeline.lend(&mut Seen::default()).run(&mut world).unwrap();
}

#[test]
fn one_function_in_two_pipelines_keeps_its_progress_in_any_order_of_building() {
    let build = |name: &str, world: &mut World| {
        let others = ["a", "b", "c"].map(|other| (|| {}).named(&format!("{name} {other}")));
        let systems = others.into_iter().chain([game::update.order(0)]);
        pipeline(systems.collect(), &[], world)
    };
    let mut world = World::new();
    let [mut logic, _view] = ["logic", "view"].map(|name| build(name, &mut world));
    world.send(Hit(1));
    logic.lend(&mut Seen::default()).run(&mut world).unwrap();
    let save = world.save(&SaveOptions::binary()).unwrap();

    for loads_first in [false, true] {
        let mut world = World::new();
        world.register::<Hit>().unwrap();
        let load = |world: &mut World| _ = world.load(&save, &LoadOptions::replace()).unwrap();
        loads_first.then(|| load(&mut world));
        let pipelines = ["view", "logic"].map(|name| build(name, &mut world));
        (!loads_first).then(|| load(&mut world));
        let seen = pipelines.map(|mut pipeline| {
            let mut seen = Seen::default();
            pipeline.lend(&mut seen).run(&mut world).unwrap();
            seen[0]
        });
        assert_eq!(seen, [1, 0]);
    }
}
