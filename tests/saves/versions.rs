//! One game in three versions. Each opens the saves of all before it.

use ecs::{Disabled, Loaded, Migration, Trigger};

use crate::*;

#[derive(TagComponent)]
#[component(save)]
#[meta(id = "colonist")]
struct Colonist;

/// What systems have done since the game was started or loaded.
#[derive(Component, Default)]
#[component(transient)]
struct Log(Vec<String>);

mod one {
    use super::*;

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save, track)]
    #[meta(id = "hp")]
    pub struct Health(pub u32);

    saved! {
        "stats" pub struct Stats { pub strength: u32, pub wits: u32 }
        "cry" pub struct Cry(pub u32);
    }

    pub fn game(world: &mut World) -> Pipeline {
        world.register::<(Colonist, Stats)>().unwrap();
        shared::<Health, Cry>().build_and_init(world).unwrap()
    }
}

/// Renames two ids, and adds a field and a resource.
mod two {
    use super::*;

    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, track, version = 2, migrate(1 = one::Health))]
    #[meta(id = "body", alias = "hp")]
    pub struct Health {
        pub now: u32,
        pub most: u32,
    }

    impl From<one::Health> for Health {
        fn from(old: one::Health) -> Self {
            Self {
                now: old.0,
                most: 100,
            }
        }
    }

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save)]
    #[meta(id = "shout", alias = "cry")]
    pub struct Shout(u32);

    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, keep_if_missing)]
    #[meta(id = "season")]
    pub struct Season(pub u8);

    pub fn game(world: &mut World) -> Pipeline {
        world.register::<(Colonist, one::Stats)>().unwrap();
        shared::<Health, Shout>()
            .init_resource(Season(1))
            .build_and_init(world)
            .unwrap()
    }
}

/// Splits a component, and adds a system.
mod three {
    use super::*;

    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, track)]
    #[meta(id = "strength")]
    pub struct Strength(pub u32);

    saved! { "wits" pub struct Wits(pub u32); }

    pub fn game(world: &mut World) -> Pipeline {
        world.register::<(Colonist, Wits)>().unwrap();
        let train = |new: Added<&Strength>, mut log: ResMut<Log>| {
            log.0.push(format!("train {}", new.count()))
        };
        shared::<two::Health, two::Shout>()
            .init_resource(two::Season(1))
            .add_system(train.named("train"))
            .build_and_init(world)
            .unwrap()
    }

    pub fn migration() -> Migration<'static> {
        let split = |world: &mut World, _: &Loaded| {
            for e in world
                .aspect::<(Inc<&one::Stats>, Opt<&Disabled>)>()
                .entities()
            {
                let stats = world.get::<one::Stats>(e).unwrap().clone();
                world.insert_bundle(e, (Strength(stats.strength), Wits(stats.wits)))?;
            }
            Ok(())
        };
        Migration::new(3, split).retired::<one::Stats>()
    }
}

/// The systems that every version has, each with progress that must outlast the updates.
fn shared<Health: Component<Access: ecs::access::Tracks>, Cry: Component>() -> PipelineBuilder {
    let mask = Mask::builder()
        .inc::<Health>()
        .inc::<Colonist>()
        .build()
        .unwrap();
    let heal =
        |hurt: Changed<&Health>, mut log: ResMut<Log>| log.0.push(format!("heal {}", hurt.count()));
    let hear =
        |cries: EventReader<Cry>, mut log: ResMut<Log>| log.0.push(format!("hear {}", cries.len()));
    let greet = |new: Collected, mut log: ResMut<Log>| log.0.push(format!("greet {}", new.len()));
    Pipeline::builder()
        .init_resource(Log::default())
        .add_systems((
            heal.named("heal"),
            hear.named("hear"),
            greet.named("greet").reacts_to(&mask, [Trigger::Entered]),
        ))
}

/// Three colonists, of whom one is new, and one asleep.
fn first_save(form: &SaveOptions) -> (Vec<u8>, [Entity; 3]) {
    let mut world = World::new();
    let mut pipeline = one::game(&mut world);
    let colonist = |n| {
        (
            Colonist,
            one::Health(n),
            one::Stats {
                strength: n + 1,
                wits: n + 2,
            },
        )
    };
    let [old, asleep] = [10, 20].map(|n| world.spawn(colonist(n)));
    world.send(one::Cry(1));
    pipeline.run(&mut world).unwrap();
    world.insert(asleep, Disabled).unwrap();
    world.send(one::Cry(2));
    let new = world.spawn(colonist(30));
    (world.save(form).unwrap(), [old, asleep, new])
}

fn frame(pipeline: &mut Pipeline, world: &mut World) -> String {
    pipeline.run(world).unwrap();
    world.resource::<Log>().unwrap().0.join(", ")
}

#[test]
fn each_version_opens_all_earlier_saves_in_both_forms() {
    for form in forms() {
        let (first, colonists) = first_save(&form);

        let mut world = World::new();
        let mut pipeline = two::game(&mut world);
        let loaded = world.load(&first, &LoadOptions::replace()).unwrap();
        assert_eq!(
            (loaded.game_version(), loaded.unclaimed_progress()),
            (None, &[][..])
        );
        assert_eq!(
            world.get(colonists[1]),
            Some(&two::Health { now: 20, most: 100 })
        );
        world.resource_mut::<two::Season>().unwrap().0 += 1;
        let second = world.save(&form.clone().game_version(2)).unwrap();
        assert_eq!(frame(&mut pipeline, &mut world), "heal 1, hear 1, greet 1");

        let mut saves = vec![(first, None, 1), (second, Some(2), 2)];
        for at in 0..3 {
            let ((save, version, season), mut world) = (saves[at].clone(), World::new());
            let mut pipeline = three::game(&mut world);
            let loaded = world
                .load_migrated(save, &LoadOptions::replace(), three::migration())
                .unwrap();
            assert_eq!(
                (loaded.game_version(), loaded.unclaimed_progress()),
                (version, &[][..])
            );
            for (e, n) in colonists.into_iter().zip([10, 20, 30]) {
                assert_eq!(
                    (world.get(e), world.get(e)),
                    (Some(&three::Strength(n + 1)), Some(&three::Wits(n + 2)))
                );
                assert_eq!(world.get::<two::Health>(e).unwrap().now, n);
                assert_eq!(loaded.entity(&e.to_string()), Some(e));
            }
            assert_eq!(
                (world.resource(), world.component_with_id("stats")),
                (Some(&two::Season(season)), None)
            );
            saves.push((
                world.save(&form.clone().game_version(3)).unwrap(),
                Some(3),
                season,
            ));
            assert_eq!(
                frame(&mut pipeline, &mut world),
                "heal 1, hear 1, greet 1, train 2"
            );
        }
    }
}

#[test]
fn a_migration_that_fails_leaves_the_world_as_it_was() {
    #[derive(Component)]
    struct Unsaved;
    let (save, [e, ..]) = first_save(&SaveOptions::binary().game_version(1));
    let mut world = World::new();
    three::game(&mut world);
    world.spawn(Colonist);
    let before = world.checksum().unwrap();
    let mut load = |migration: Migration| {
        world
            .load_migrated(
                &save,
                &LoadOptions::replace(),
                migration.retired::<one::Stats>(),
            )
            .unwrap_err()
    };
    assert_mentions(
        load(Migration::new(3, |_, _| Err(ecs::Error::other("too old")))),
        &["migration", "too old"],
    );
    assert_mentions(
        load(Migration::new(3, |world, _| world.add(e, Unsaved))),
        &["`Unsaved`", "`save`"],
    );
    assert_mentions(
        load(Migration::new(0, |_, _| Ok(()))),
        &["version 1 of the game"],
    );
    assert_eq!(
        common::panic_message(|| load(Migration::new(3, |_, _| panic!("oops")))),
        "oops"
    );
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn a_migrated_level_is_spawned_with_its_labels_and_calls_each_hook_once() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save, on_add = Self::echo)]
    #[meta(id = "follows")]
    struct Follows(Entity);
    impl Follows {
        fn echo(_: Entity, _: &Self, commands: &mut Commands) {
            commands.spawn(Colonist);
        }
    }
    #[derive(Relation, Serialize, Deserialize)]
    #[relation(save)]
    #[meta(id = "leash")]
    struct Leash;

    let level = r#"(format: 2, entities: { "dog": {}, "man": {} }, links: { "leash": [("dog", (), "man")] })"#;
    let migrate = |world: &mut World, loaded: &Loaded| {
        let dog = loaded.entity("dog").unwrap();
        world.add(dog, Follows(world.links::<Leash>().target(dog).unwrap()))
    };
    let mut world = World::new();
    world.spawn(Colonist);
    let loaded = world
        .load_migrated(
            level,
            &LoadOptions::additive(),
            Migration::new(1, migrate).retired_relation::<Leash>(),
        )
        .unwrap();
    assert_eq!(
        world
            .get::<Follows>(loaded.entity("dog").unwrap())
            .map(|follows| follows.0),
        loaded.entity("man")
    );
    assert_eq!(world.len(), 4);
}

#[test]
fn an_alias_may_not_be_the_id_of_another_type() {
    let error = World::new()
        .register::<(one::Health, two::Health)>()
        .unwrap_err();
    assert_mentions(error, &["\"hp\"", "alias"]);
}
