//! Systems to which a restore or a load is a change like any other.

use ecs::{Init, Snapshot, SystemConfig, Trigger, resource_changed};

use super::*;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "views.height", track)]
struct Height(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "views.volume", track)]
struct Volume(u32);

saved! {
    "views.bang" struct Bang(u32);
    "views.stage" struct Stage(u8);
}

#[derive(Component)]
#[component(transient)]
struct Picture;

#[derive(Process)]
struct Draw;

struct Scenery;

type Seen = Vec<String>;

fn show_changes(
    mut added: (Inc<&Height>, Added<&Height>),
    mut changed: (Inc<&Height>, Changed<&Height>),
    removed: Removed<&Height>,
    mut seen: Lent<Seen>,
) {
    added.for_each(|(height, _)| seen.push(format!("added {}", height.0)));
    changed.for_each(|(height, _)| seen.push(format!("changed {}", height.0)));
    seen.extend((0..removed.count()).map(|_| "removed".to_owned()));
}

fn show_bangs(bangs: EventReader<Bang>, mut seen: Lent<Seen>) {
    seen.extend((bangs.missed() > 0).then(|| format!("missed {}", bangs.missed())));
    seen.extend(bangs.iter().map(|bang| format!("bang {}", bang.0)));
}

fn show_trigger(trigger: Trigger) -> SystemConfig {
    let show = move |collected: Collected, mut seen: Lent<Seen>| {
        seen.push(format!("{trigger:?} {}", collected.len()));
    };
    let mask = Mask::builder().inc::<Height>().build().unwrap();
    show.reacts_to(&mask, [trigger])
}

fn build(system: SystemConfig, world: &mut World) -> Pipeline {
    let builder = Pipeline::builder().add_system(system);
    builder.build_and_init(world).unwrap()
}

fn look(pipeline: &mut Pipeline, world: &mut World) -> Seen {
    let mut seen = Seen::new();
    pipeline.lend(&mut seen).run(world).unwrap();
    seen
}

#[test]
fn a_restore_shows_only_what_differs() {
    let mut world = World::new();
    let triggers = [Trigger::Left, Trigger::Entered, Trigger::Updated];
    let group = SystemGroup::new("all").add_system(show_changes);
    let group = triggers
        .map(show_trigger)
        .into_iter()
        .fold(group, SystemGroup::add_system);
    let mut pipeline = build(group.view(), &mut world);
    let all: Vec<_> = (0..200)
        .map(|at| world.spawn((Height(at), Stage(0))))
        .collect();
    world.remove::<Height>(all[4]);
    let snapshot = world.snapshot().unwrap();

    world.insert(all[1], Height(1000)).unwrap();
    world.remove::<Height>(all[2]);
    world.despawn(all[3]);
    world.insert(all[4], Height(4)).unwrap();
    world.spawn(Height(2000));
    look(&mut pipeline, &mut world);
    world.restore(&snapshot).unwrap();
    let mut seen = look(&mut pipeline, &mut world);
    seen.sort();
    let triggered = ["Entered 2", "Left 2", "Updated 1"];
    let changes = [
        "added 2",
        "added 3",
        "changed 1",
        "changed 2",
        "changed 3",
        "removed",
    ];
    assert_eq!(seen, [&triggered[..], &changes[..]].concat());

    let snapshot = world.snapshot().unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(look(&mut pipeline, &mut world), [""; 0]);
}

#[test]
fn another_entity_with_the_same_handle_leaves_and_enters() {
    let mut world = World::new();
    let group = SystemGroup::new("all")
        .add_systems((show_trigger(Trigger::Left), show_trigger(Trigger::Entered)))
        .add_system(show_changes);
    let mut pipeline = build(group.view(), &mut world);
    let empty = world.snapshot().unwrap();
    let first = world.spawn(Height(1));
    let with_first = world.snapshot().unwrap();
    let save = world.save(&SaveOptions::binary()).unwrap();
    world.restore(&empty).unwrap();
    assert_eq!(world.spawn(Height(2)), first);
    look(&mut pipeline, &mut world);

    let expected = ["Left 1", "Entered 1", "added 1", "changed 1"];
    world.restore(&with_first).unwrap();
    assert_eq!(look(&mut pipeline, &mut world), expected);
    world.load(&save, &LoadOptions::replace()).unwrap();
    assert_eq!(look(&mut pipeline, &mut world), expected);
}

#[test]
fn a_view_sees_the_transient_components_that_a_restore_drops_and_supplies() {
    #[derive(Component, Default)]
    #[component(transient)]
    struct Body;

    #[derive(Component, Clone)]
    #[component(requires(Body))]
    struct Crate;

    let mut world = World::new();
    // A hook with a command has the restore done twice.
    let builder = Pipeline::builder().add_observer(|_: ecs::On<ecs::Add<Body, ()>>| {});
    let show = |collected: Collected, bodies: Inc<&Body>, mut seen: Lent<Seen>| {
        seen.extend(
            collected
                .iter()
                .map(|&entity| bodies.has(entity).to_string()),
        );
    };
    let triggers = [Trigger::Entered, Trigger::Left];
    let show = show.reacts_to(Inc::<&Body>::mask().unwrap(), triggers);
    let builder = builder.add_system(show.view());
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let [_, broken] = [Crate, Crate].map(|bundle| world.spawn(bundle));
    let snapshot = world.snapshot().unwrap();
    world.spawn(Crate);
    world.despawn(broken);
    look(&mut pipeline, &mut world);

    world.restore(&snapshot).unwrap();
    assert_eq!(look(&mut pipeline, &mut world), ["true", "false"]);
}

#[test]
fn a_reactive_view_begins_with_the_entities_that_are_there() {
    let mut world = World::new();
    world.spawn(Height(1));
    let mut pipeline = build(show_trigger(Trigger::Entered).view(), &mut world);
    assert_eq!(look(&mut pipeline, &mut world), ["Entered 1"]);
}

#[test]
fn a_resource_has_changed_only_if_it_was_written_since_the_snapshot() {
    let mut world = World::new();
    let show = |volume: Res<Volume>, mut seen: Lent<Seen>| seen.push(volume.0.to_string());
    let mut pipeline = build(show.view().run_if(resource_changed::<Volume>), &mut world);
    world.insert_resource(Volume(1));
    let snapshot = world.snapshot().unwrap();
    assert_eq!(look(&mut pipeline, &mut world), ["1"]);
    world.restore(&snapshot).unwrap();
    assert_eq!(look(&mut pipeline, &mut world), [""; 0]);
    world.insert_resource(Volume(2));
    assert_eq!(look(&mut pipeline, &mut world), ["2"]);
    world.restore(&snapshot).unwrap();
    assert_eq!(look(&mut pipeline, &mut world), ["1"]);
}

#[test]
fn a_view_gets_the_events_that_the_game_is_done_with() {
    /// A snapshot or a save that held one of these would be an error.
    #[derive(Component)]
    struct Spark;

    let mut world = World::new();
    let count = |sparks: EventReader<Spark>, mut count: Lent<usize>| *count += sparks.len();
    let mut pipeline = Pipeline::builder()
        .add_system(|_: EventReader<Spark>| {})
        .add_system(count.on::<Draw>().view())
        .build_and_init(&mut world)
        .unwrap();
    for _ in 0..20 {
        world.send(Spark);
        pipeline.run(&mut world).unwrap();
        world.snapshot().unwrap();
        world.save(&SaveOptions::binary()).unwrap();
    }
    let mut count = 0_usize;
    pipeline
        .lend(&mut count)
        .process::<Draw>(&mut world)
        .unwrap();
    assert_eq!(count, 20);
}

#[test]
fn a_view_goes_on_with_the_next_event_after_a_restore_or_a_load() {
    let mut world = World::new();
    let mut pipeline = build(show_bangs.view(), &mut world);
    world.spawn(Height(1));
    world.send(Bang(1));
    let snapshot = world.snapshot().unwrap();
    let whole = world.save(&SaveOptions::binary()).unwrap();
    let level = world.save(&SaveOptions::binary().only([])).unwrap();
    for save in [None, Some(whole), Some(level)] {
        world.send(Bang(2));
        match save {
            Some(save) => _ = world.load(save, &LoadOptions::replace()).unwrap(),
            None => world.restore(&snapshot).unwrap(),
        }
        world.send(Bang(3));
        assert_eq!(look(&mut pipeline, &mut world), ["bang 3"]);
    }

    world.set_event_capacity::<Bang>(1);
    world.send(Bang(4));
    world.send(Bang(5));
    assert_eq!(look(&mut pipeline, &mut world), ["missed 1", "bang 5"]);
}

#[test]
fn a_restore_in_the_midst_of_a_frame_reaches_the_views_on_both_sides() {
    let mut world = World::new();
    let hero = world.spawn(Height(1));
    let snapshot: Snapshot = world.snapshot().unwrap();
    let mut pipeline = Pipeline::builder()
        .add_system(show_changes.view())
        .add_system(move |world: &mut World| world.restore(&snapshot))
        .add_system(show_changes.view())
        .build_and_init(&mut world)
        .unwrap();
    look(&mut pipeline, &mut world);
    world.insert(hero, Height(2)).unwrap();
    assert_eq!(look(&mut pipeline, &mut world), ["changed 2", "changed 1"]);
    assert_eq!(look(&mut pipeline, &mut world), ["changed 1"]);
}

#[test]
fn the_counter_of_a_view_does_not_roll_back() {
    let mut world = World::new();
    let tick = |mut seen: Lent<Seen>| seen.push("tick".to_owned());
    let mut pipeline = build(tick.every(2).view(), &mut world);
    let snapshot = world.snapshot().unwrap();
    look(&mut pipeline, &mut world);
    world.restore(&snapshot).unwrap();
    assert_eq!(look(&mut pipeline, &mut world), ["tick"]);
}

#[test]
fn build_refuses_a_view_that_could_steer() {
    let refused = [
        ((|_: Inc<&mut Height>| {}).view(), "`transient`"),
        ((|_: ResMut<Volume>| {}).view(), "resource `Volume`"),
        ((|_: ResMut<State<Stage>>| {}).view(), "State<Stage>"),
        ((|_: EventWriter<Bang>| {}).view(), "events `Bang`"),
        ((|_: &mut Links<ChildOf>| {}).view(), "links"),
        (
            (|_: ParamSet<(Opt<&mut Height>, &World)>| {}).view(),
            "Height",
        ),
        ((|_: &mut World| {}).view(), "take `&World`"),
        ((|_: Commands| {}).view(), "`Opt<&mut T>`"),
        ((|_: Control| {}).view(), "`Control`"),
        (
            SystemGroup::new("group")
                .add_system(|_: Commands| {})
                .view(),
            "`Commands`",
        ),
        (
            SystemGroup::new("group")
                .add_system(show_bangs.view())
                .run_if(resource_changed::<Volume>),
            "give that group `.view()`",
        ),
    ];
    for (system, words) in refused {
        let builder = Pipeline::builder().add_system(system);
        let error = builder.build(&mut World::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Conflict);
        assert_mentions(error, &["view", words]);
    }
}

#[test]
fn a_view_may_change_a_lent_world() {
    let [mut world, mut scenery] = [World::new(), World::new()];
    let decorate = |added: Added<&Height>, mut commands: In<Scenery, Commands>| {
        commands.spawn(());
        commands.spawn_batch((0..added.count()).map(|_| Stage(0)));
    };
    let mut pipeline = build(decorate.view(), &mut world);
    world.spawn(Height(1));
    pipeline
        .lend_world::<Scenery>(&mut scenery)
        .run(&mut world)
        .unwrap();
    assert_eq!(scenery.len(), 1);
}

#[test]
fn peers_with_and_without_views_have_equal_saves() {
    struct Graphics;

    impl Module for Graphics {
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder
                .add_system(paint.on::<Init>().view())
                .add_system(paint.on_enter(Stage(1)).view())
                .add_system(paint.every(3).in_state(Stage(1)).view())
                .add_system(paint.on::<Draw>().view())
        }
    }

    fn paint(added: Added<&Height>, _: EventReader<Bang>, mut pictures: Opt<&mut Picture>) {
        for entity in added.entities() {
            pictures.insert(entity, Picture).unwrap();
        }
    }

    let play = |has_views: bool| {
        let mut world = World::new();
        let mut builder = Pipeline::builder().add_state(Stage(0));
        if has_views {
            builder = builder.add_module(Graphics);
        }
        let mut pipeline = builder.build_and_init(&mut world).unwrap();
        let mut renderer = has_views.then(|| build(paint.view(), &mut world));
        let mut saves = Vec::new();
        for frame in 0..12 {
            world.send(Bang(frame));
            // A flush that only one peer has would free this slot early.
            let emptied = world.spawn(Height(frame));
            world.remove::<Height>(emptied);
            if let Some(renderer) = &mut renderer {
                renderer.run(&mut world).unwrap();
                pipeline.process::<Draw>(&mut world).unwrap();
            }
            world.spawn(Height(frame));
            let state = world.resource_mut::<State<Stage>>().unwrap();
            state.set(Stage(frame as u8 / 4));
            pipeline.run(&mut world).unwrap();
            saves.push(text_of(&mut world));
        }
        saves
    };
    for (client, server) in play(true).into_iter().zip(play(false)) {
        assert_eq!(client, server);
    }
}
