//! A reader misses no event unless the game has asked for that, and unread events don't pile up.

use std::time::Duration;

use ecs::{ErrorKind, History, LoadOptions, SaveOptions};

use crate::*;

saved! { "hit" struct Hit(u32); }

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "blip", event_lifetime = 2)]
struct Blip;

/// How many events have been read, and how many missed.
type Tally = (usize, u64);

fn read<E: Component>(events: EventReader<E>, mut tally: Lent<Tally>) {
    *tally = (tally.0 + events.len(), tally.1 + events.missed());
}

fn tally_of(frames: usize, pipeline: &mut Pipeline, world: &mut World) -> Tally {
    let mut tally = Tally::default();
    (0..frames).for_each(|_| pipeline.lend(&mut tally).run(world).unwrap());
    tally
}

#[test]
#[cfg_attr(miri, ignore)]
fn passing_the_default_capacity_fails_the_run_and_loses_nothing() {
    fn send(mut hits: EventWriter<Hit>, mut has_burst: Local<bool>) {
        let count = if std::mem::replace(&mut *has_burst, true) {
            1
        } else {
            1_100_000
        };
        (0..count).for_each(|damage| hits.send(Hit(damage)));
    }
    let mut world = World::new();
    let mut pipeline = Pipeline::builder()
        .add_systems((send, read::<Hit>))
        .build_and_init(&mut world)
        .unwrap();
    let error = pipeline
        .lend(&mut Tally::default())
        .run(&mut world)
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.system()),
        (ErrorKind::Limit, Some("send"))
    );
    assert_mentions(error, &["`Hit`", "set_event_capacity"]);
    assert_eq!(tally_of(1, &mut pipeline, &mut world), (1_100_001, 0));
}

#[test]
fn other_pipelines_do_not_use_up_a_lifetime() {
    let mut world = World::new();
    let [mut slow, mut busy] = [(); 2].map(|()| {
        Pipeline::builder()
            .add_system(read::<Blip>)
            .build_and_init(&mut world)
            .unwrap()
    });
    world.send(Blip);
    assert_eq!(tally_of(9, &mut busy, &mut world), (1, 0));
    assert_eq!(tally_of(1, &mut slow, &mut world), (1, 0));
}

#[test]
fn frames_without_a_step_do_not_use_up_a_lifetime() {
    for is_on in [true, false] {
        let step = SystemGroup::new("step").add_system(read::<Blip>);
        let step = step.fixed_step(Duration::from_secs(9), 1, || Duration::from_secs(1));
        let mut world = World::new();
        let mut pipeline = Pipeline::builder()
            .add_system(step)
            .build_and_init(&mut world)
            .unwrap();
        world.send(Blip);
        pipeline.set_enabled("step", is_on).unwrap();
        tally_of(5, &mut pipeline, &mut world);
        pipeline.set_enabled("step", true).unwrap();
        assert_eq!(
            tally_of(9, &mut pipeline, &mut world),
            if is_on { (1, 0) } else { (0, 1) }
        );
        assert!(world.events::<Blip>().is_empty());
    }
}

#[test]
fn the_age_of_an_event_is_saved_for_each_reader() {
    for form in [SaveOptions::binary(), SaveOptions::text()] {
        let build = |world: &mut World| {
            let systems = (
                read::<Blip>.named("early").every(2),
                read::<Blip>.named("late").every(3),
            );
            Pipeline::builder()
                .add_systems(systems)
                .build_and_init(world)
                .unwrap()
        };
        let [mut world, mut later] = [(); 2].map(|()| World::new());
        let mut pipeline = build(&mut world);
        world.send(Blip);
        tally_of(1, &mut pipeline, &mut world);
        let mut pipeline = build(&mut later);
        later
            .load(world.save(&form).unwrap(), &LoadOptions::replace())
            .unwrap();
        assert_eq!(tally_of(2, &mut pipeline, &mut later), (1, 1));
    }
}

#[test]
fn events_that_no_system_reads_stay_for_some_frames_and_then_go() {
    let (mut world, mut history, mut bytes) = (World::new(), History::new(20), Vec::new());
    let send = |mut hits: EventWriter<Hit>| (0..10).for_each(|damage| hits.send(Hit(damage)));
    let mut pipeline = Pipeline::builder()
        .add_system(send)
        .build_and_init(&mut world)
        .unwrap();
    for frame in 1..=400 {
        history.record(frame, &mut world).unwrap();
        pipeline.run(&mut world).unwrap();
        assert_eq!(world.events::<Hit>().len() as u64, 10 * frame.min(9));
        bytes.push(history.bytes());
    }
    assert!(bytes[399] < 2 * bytes[39], "{bytes:?}");

    let mut late = Pipeline::builder()
        .add_system(read::<Hit>)
        .build_and_init(&mut world)
        .unwrap();
    assert_eq!(tally_of(1, &mut late, &mut world), (90, 0));
}

#[test]
fn a_chosen_capacity_keeps_events_that_no_system_reads() {
    let mut world = World::new();
    world.set_event_capacity::<Hit>(100);
    world.send(Hit(1));
    tally_of(
        50,
        &mut Pipeline::builder().build_and_init(&mut world).unwrap(),
        &mut world,
    );
    assert_eq!(world.events::<Hit>(), [Hit(1)]);
}

#[test]
fn a_reader_can_skip_what_comes_in_other_states() {
    #[derive(Component, Clone, PartialEq)]
    struct IsPlaying(bool);

    for (skips, expected) in [(false, 3), (true, 1)] {
        let play = SystemGroup::new("play")
            .add_system(read::<Hit>)
            .in_state(IsPlaying(true));
        let greet = (|mut hits: EventWriter<Hit>| hits.send(Hit(3))).on_enter(IsPlaying(true));
        let play = if skips {
            play.skip_while_disabled()
        } else {
            play
        };
        let mut world = World::new();
        let builder = Pipeline::builder()
            .add_state(IsPlaying(false))
            .add_systems((play, greet));
        let mut pipeline = builder.build_and_init(&mut world).unwrap();
        world.send(Hit(1));
        tally_of(1, &mut pipeline, &mut world);
        world.send(Hit(2));
        world
            .resource_mut::<State<IsPlaying>>()
            .unwrap()
            .set(IsPlaying(true));
        assert_eq!(tally_of(1, &mut pipeline, &mut world), (expected, 0));
    }
}
