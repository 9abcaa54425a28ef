//! A loaded game goes on as the saved one would have, whenever its pipeline is built.

use ecs::{State, Trigger, WorldConfig};

use crate::*;

saved! {
    "score" struct Score(u32);
    "hit" struct Hit(u32);
    "screen" enum Screen { Menu, Playing }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "gold", track)]
struct Gold(u32);

fn scored() -> World {
    let mut world = World::new();
    world.register::<(Gold, Hit, State<Screen>)>().unwrap();
    world.insert_resource(Score(0));
    world
}

fn score(world: &World) -> u32 {
    world.resource::<Score>().unwrap().0
}

fn add(points: u32) -> impl Fn(ResMut<Score>) {
    move |mut score| score.0 += points
}

/// Loads the save in each way that a game may, with `meanwhile` straight after the load.
fn resumed(
    save: &[u8],
    build: impl Fn() -> PipelineBuilder,
    meanwhile: impl Fn(&mut World),
) -> Vec<(World, Pipeline)> {
    let replace = LoadOptions::replace();
    let resume = |way| {
        let mut world = scored();
        let early = (way == 0).then(|| build().build_and_init(&mut world).unwrap());
        world.load(save, &replace).unwrap();
        meanwhile(&mut world);
        if way == 2 {
            let again = world.save(&SaveOptions::text()).unwrap();
            world = scored();
            world.load(again, &replace).unwrap();
        }
        let pipeline = early.unwrap_or_else(|| build().build_and_init(&mut world).unwrap());
        (world, pipeline)
    };
    (0..3).map(resume).collect()
}

/// Saves a game after `before`, and checks that it and every loaded one agree. Returns the score after three frames.
#[track_caller]
fn score_either_way(
    build: impl Fn() -> PipelineBuilder,
    before: impl Fn(&mut World, &mut Pipeline),
    meanwhile: impl Fn(&mut World),
) -> u32 {
    let mut world = scored();
    let mut pipeline = build().build_and_init(&mut world).unwrap();
    before(&mut world, &mut pipeline);
    let saves = forms().map(|form| world.save(&form).unwrap());
    meanwhile(&mut world);
    let mut others: Vec<_> = saves
        .iter()
        .flat_map(|save| resumed(save, &build, &meanwhile))
        .collect();
    for frame in 0..3 {
        pipeline.run(&mut world).unwrap();
        for (way, (other, pipeline)) in others.iter_mut().enumerate() {
            pipeline.run(other).unwrap();
            assert_eq!(
                other.diff(&world).unwrap(),
                None,
                "way {way}, frame {frame}"
            );
        }
    }
    score(&world)
}

#[test]
fn an_empty_entity_waits_for_the_next_frame() {
    fn equip(bare: (Entities, Exc<&Gold>), mut score: ResMut<Score>, mut commands: Commands) {
        for entity in bare.entities() {
            commands.insert(entity, Gold(1));
            score.0 += 1;
        }
    }
    let build = || Pipeline::builder().add_system(equip);
    assert_eq!(
        score_either_way(build, |world, _| _ = world.spawn(()), |_| {}),
        1
    );
}

#[test]
fn what_happens_between_the_load_and_the_build_is_seen() {
    fn greet(new: Collected, mut score: ResMut<Score>) {
        score.0 += new.len() as u32;
    }
    fn count(
        added: Added<&Gold>,
        removed: Removed<&Gold>,
        hits: EventReader<Hit>,
        mut score: ResMut<Score>,
    ) {
        score.0 += (10 * added.count() + 100 * removed.count() + 1000 * hits.len()) as u32;
    }
    let golden = Mask::builder().inc::<Gold>().build().unwrap();
    let build =
        || Pipeline::builder().add_systems((greet.reacts_to(&golden, [Trigger::Entered]), count));
    let before = |world: &mut World, pipeline: &mut Pipeline| {
        world.spawn((Gold(1), Hit(0)));
        pipeline.run(world).unwrap();
        world.send(Hit(1));
    };
    let meanwhile = |world: &mut World| {
        world.clear_pool::<Gold>();
        world.spawn(Gold(2));
        world.send(Hit(2));
    };
    assert_eq!(score_either_way(build, before, meanwhile), 2122);
}

#[test]
fn init_does_not_set_a_loaded_game_up_again() {
    #[derive(System)]
    #[system(init, run)]
    struct Mine {
        rate: u32,
    }
    impl Mine {
        fn init(&mut self, world: &mut World) {
            self.rate = 5;
            world.spawn(Gold(1));
            world.insert_resource(Score(100));
            world.send(Hit(1));
        }

        fn run(&self, gold: Inc<&Gold>, hits: EventReader<Hit>, mut score: ResMut<Score>) {
            score.0 += self.rate * (gold.count() + hits.len()) as u32;
        }
    }
    let build = || Pipeline::builder().add_system(Mine { rate: 0 });
    assert_eq!(
        score_either_way(
            build,
            |world, pipeline| pipeline.run(world).unwrap(),
            |_| {}
        ),
        125
    );
}

#[test]
fn a_resource_of_the_builder_that_play_has_removed_stays_removed() {
    fn count(hit: Option<Res<Hit>>, mut score: ResMut<Score>) {
        score.0 += u32::from(hit.is_some());
    }
    let build = || Pipeline::builder().init_resource(Hit(1)).add_system(count);
    assert_eq!(
        score_either_way(build, |world, _| _ = world.remove_resource::<Hit>(), |_| {}),
        0
    );
}

#[test]
fn a_switch_that_a_system_has_thrown_is_saved() {
    fn game_over(score: Res<Score>, mut control: Control) {
        if score.0 == 1 {
            control.set_enabled("count", false);
        }
    }
    let build = || {
        Pipeline::builder().add_systems((add(1).named("count"), game_over, add(10).named("clock")))
    };
    assert_eq!(
        score_either_way(
            build,
            |world, pipeline| pipeline.run(world).unwrap(),
            |_| {}
        ),
        41
    );
}

#[test]
fn a_save_in_the_middle_of_a_change_of_state_does_the_rest_once() {
    fn autosave(world: &mut World, mut file: Lent<Vec<u8>>) -> Result<(), ecs::Error> {
        world.save(&SaveOptions::binary()).map(|save| *file = save)
    }
    for saves_on_exit in [false, true] {
        let build = || {
            let exit = |points| {
                add(points)
                    .named(&format!("exit {points}"))
                    .on_exit(Screen::Menu)
            };
            let enter = |points| {
                add(points)
                    .named(&format!("enter {points}"))
                    .on_enter(Screen::Playing)
            };
            let builder = Pipeline::builder().add_state(Screen::Menu);
            let autosave = if saves_on_exit {
                autosave.on_exit(Screen::Menu)
            } else {
                autosave.on_enter(Screen::Playing)
            };
            builder.add_systems((exit(1), enter(10), autosave, exit(100), enter(1000)))
        };
        let (mut world, mut file) = (scored(), Vec::<u8>::new());
        let mut pipeline = build().build_and_init(&mut world).unwrap();
        pipeline.lend(&mut file).run(&mut world).unwrap();
        world
            .resource_mut::<State<Screen>>()
            .unwrap()
            .set(Screen::Playing);
        pipeline.lend(&mut file).run(&mut world).unwrap();
        assert_eq!(score(&world), 1111);

        for (mut world, mut pipeline) in resumed(&file, build, |_| {}) {
            let mut file = Vec::<u8>::new();
            (0..2).for_each(|_| pipeline.lend(&mut file).run(&mut world).unwrap());
            assert_eq!((score(&world), file.len()), (1111, 0));
        }
    }
}

#[test]
fn the_settings_that_change_a_game_come_with_it() {
    let config = WorldConfig::new()
        .keep_empty_entities(true)
        .regroup_on_flush(false);
    let go_on = |world: &mut World| {
        world.spawn(());
        let late = world.spawn(Gold(1));
        world.insert(late, Hit(1)).unwrap();
        (0..5).for_each(|damage| world.send(Hit(damage)));
        world.flush();
        (world.checksum().unwrap(), world.events::<Hit>().to_vec())
    };
    let mut world = World::with_config(config);
    world.set_event_capacity::<Hit>(2);
    let snapshot = world.snapshot().unwrap();
    let saves = forms().map(|form| world.save(&form).unwrap());
    let straight = go_on(&mut world);
    assert_ne!(go_on(&mut World::new()), straight);

    for save in saves {
        let mut other = World::new();
        other.register::<Hit>().unwrap();
        other.load(save, &LoadOptions::replace()).unwrap();
        assert_eq!(go_on(&mut other), straight);
    }
    let mut other = World::new();
    other.restore(&snapshot).unwrap();
    assert_eq!(go_on(&mut other), straight);
}

#[test]
fn an_init_that_panics_on_a_loaded_world_is_undone_too() {
    let build = |fails: bool| {
        let check = (move || assert!(!fails)).named("check");
        let spawn = (|mut commands: Commands| _ = commands.spawn(Gold(1))).named("spawn");
        Pipeline::builder().add_systems((spawn.on::<ecs::Init>(), check.on::<ecs::Init>()))
    };
    let mut world = scored();
    let _pipeline = build(false).build_and_init(&mut world).unwrap();
    let mut later = scored();
    later
        .load(
            world.save(&SaveOptions::binary()).unwrap(),
            &LoadOptions::replace(),
        )
        .unwrap();
    common::panic_message(|| build(true).build_and_init(&mut later));
    assert_eq!(later.diff(&world).unwrap(), None);
}
