use ecs::{Color, ComponentId};

use crate::*;

/// Weight, in kilograms.
///
/// Never | negative.
#[derive(Component)]
#[meta(
    name = "Body mass",
    group = "Physics/Bodies",
    color = "#0080ff",
    id = "mass",
    tags("core", "tunable")
)]
struct Mass;

#[derive(TagComponent)]
#[meta(hidden, description = "For tools only.", color = rgb(1, 2, 3))]
/// Not this.
struct Internal;

/// Makes things fall.
///
/// More than the table needs.
#[derive(System)]
#[system(run)]
#[meta(name = "Gravity", group("Physics", "Forces"))]
struct Fall;

impl Fall {
    fn run(
        &self,
        _: (Inc<&mut Velocity>, Inc<&Mass>, Opt<&Internal>),
        _: Res<Health>,
        _: Commands,
    ) {
    }
}

#[test]
fn metadata_is_reachable_from_everywhere() {
    let mut world = World::new();
    let pipeline = Pipeline::builder()
        .add_system(Fall)
        .build(&mut world)
        .unwrap();
    let by_id = world.component_with_id("mass").unwrap().meta();
    for meta in [
        Mass::meta(),
        Mass.type_meta(),
        world.aspect::<Inc<&Mass>>().meta(),
        by_id,
    ] {
        assert_eq!(
            (meta.name(), meta.id(), meta.color().to_string()),
            ("Body mass", Some("mass"), "#0080ff".into())
        );
        assert_eq!(
            (meta.tags(), meta.description()),
            (
                &["core", "tunable"][..],
                "Weight, in kilograms.\n\nNever | negative."
            )
        );
    }
    assert_eq!(
        pipeline.systems().next().unwrap().meta().group(),
        ["Physics", "Forces"]
    );
    assert_eq!(
        world.components_in_group("Physics/"),
        [ComponentId::of::<Mass>()]
    );
    assert!(
        world.components_in_group("Phys").is_empty() && world.components_with_tag("cor").is_empty()
    );

    let meta = Internal::meta();
    assert_eq!(
        (meta.is_hidden(), meta.description(), meta.color()),
        (true, "For tools only.", Color::rgb(1, 2, 3))
    );
    let meta = Movers::meta();
    assert_eq!(
        (meta.name(), meta.is_hidden(), meta.color(), meta.id()),
        ("Movers", false, Color::WHITE, None)
    );
}

#[test]
fn every_derive_takes_meta() {
    macro_rules! named {
        ($($Derive:ident $Name:ident)*) => {$({
            #[derive($Derive)]
            #[meta(name = "renamed")]
            struct $Name;
            assert_eq!($Name.type_meta().name(), "renamed");
        })*};
    }
    named!(Bundle Parts Process Pass SystemParam Nothing Meta Module);
}

#[test]
fn two_types_with_one_id_are_refused_by_name() {
    #[derive(Component)]
    #[meta(id = "mass")]
    struct Weight;
    let words = ["metadata::Mass`", "Weight`", "\"mass\""];
    let (mut world, mut other) = (World::new(), World::new());
    let (e, stranger) = (world.spawn(Mass), other.spawn(Weight));
    assert_mentions(world.add(e, Weight).unwrap_err(), &words);
    assert_mentions(world.try_spawn(Weight).unwrap_err(), &words);
    assert_mentions(world.add_resource(Weight).unwrap_err(), &words);
    assert_mentions(world.run_once(|_: Inc<&Weight>| {}).unwrap_err(), &words);
    assert_mentions(
        other.move_entity_to(stranger, &mut world).unwrap_err(),
        &words,
    );
    assert_eq!((world.len(), other.has::<Weight>(stranger)), (1, true));
}

#[test]
fn instances_of_a_generic_type_have_distinct_ids() {
    mod other {
        pub struct Position;
    }
    #[derive(Component)]
    #[meta(id = "previous")]
    struct Previous<T>(T);
    let mut world = World::new();
    world.spawn((
        Previous(Position(0)),
        Previous(other::Position),
        Previous(String::new()),
    ));
    let ids: Vec<_> = world
        .components()
        .iter()
        .map(|id| id.meta().id().unwrap())
        .collect();
    assert_eq!(
        (ids.len(), ids[0], ids[2]),
        (3, "previous<api::Position>", "previous<String>")
    );
    // Saves hold these ids, so the library's own paths may not change either.
    assert_eq!(
        Previous::<Entity>::meta().id(),
        Some("previous<ecs::entity::Entity>")
    );
}

#[test]
fn describe_writes_an_architecture_page() {
    struct Physics;
    impl Module for Physics {
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            builder.add_system(Fall)
        }
    }
    fn sprites(_: Read<Movers>, _: Lent<Vec<u8>>) {}
    let drawing = SystemGroup::new("drawing")
        .add_system(sprites)
        .on::<Draw>()
        .layer(Layer::END)
        .disabled();
    let page = Game::new(Pipeline::builder().add_system(drawing).add_module(Physics))
        .pipeline
        .describe();
    let head =
        "| System | Runs in | Matches | Reads | Writes | Description |\n|---|---|---|---|---|---|";
    let expected = format!(
        "# Pipeline\n\n## BASIC\n\n{head}\n\
         | Gravity (Physics) | Run | inc(Velocity, Body mass) | Body mass, resource Health | Velocity, commands | Makes things fall. |\n\
         \n## END\n\n{head}\n\
         | drawing | Draw, off |  |  |  |  |\n\
         | drawing / sprites | Draw | inc(Position, Velocity) exc(Frozen) | Position, Velocity | lent Vec\\<u8> |  |\n"
    );
    assert_eq!(page, expected);
}
