//! Systems that are made at run time.

use ecs::{DynamicAspect, DynamicRow, DynamicRows, Field, SystemConfig};

use crate::common::{Company, on_threads};
use crate::*;

fn for_each_row(
    aspect: DynamicAspect,
    mut visit: impl FnMut(DynamicRow) -> Result<(), ecs::Error> + Send + 'static,
) -> SystemConfig {
    (move |mut rows: DynamicRows| rows.for_each(&mut visit))
        .with_aspect(aspect)
        .named("script")
}

fn field(id: ComponentId, path: &str) -> Field {
    Field::new(id, path).unwrap()
}

#[test]
fn a_system_reaches_only_what_it_has_declared() {
    let (mut world, hero, poison) = world_with(poison());
    world.insert(hero, FULL).unwrap();
    world.insert_resource(FULL);
    let health = id::<Health>();
    world.flush();
    let before = world.checksum().unwrap();
    let system = for_each_row(
        DynamicAspect::new().read(poison).inc(health),
        move |mut row| {
            let [turns, now] = [field(poison, "turns"), field(health, "now")];
            assert_mentions(row.set(&turns, 1).unwrap_err(), &["may write `mod.poison`"]);
            assert_mentions(row.get::<u8>(&now).unwrap_err(), &["may read `Health`"]);
            assert_mentions(
                row.rows().resource::<u8>(&now).unwrap_err(),
                &["`read_resource`"],
            );
            assert_mentions(
                row.get::<bool>(&turns).unwrap_err(),
                &["`turns`", "true or false"],
            );
            row.set(&now, 1)
        },
    );
    assert_mentions(
        world.run_once(system).unwrap_err(),
        &["system `script`", "may write `Health`"],
    );
    assert_eq!(world.checksum().unwrap(), before);
    assert_mentions(
        Field::new(poison, "trns").unwrap_err(),
        &["the nearest is `turns`"],
    );
}

#[test]
fn a_row_reaches_other_entities_and_any_kind_of_field() {
    let (mut world, hero, poison) = world_with(poison().field("log", vec!["bitten"]));
    let snake = world.spawn(FULL);
    world.set_field(hero, poison, "source", snake).unwrap();
    let health = id::<Health>();
    let aspect = DynamicAspect::new().write(poison).write_optional(health);
    let system = for_each_row(aspect, move |mut row| {
        assert!(row.has(poison) && !row.has(health));
        assert_mentions(
            row.set(&field(health, "now"), 1).unwrap_err(),
            &["0v0 has no `Health`"],
        );
        let source = row
            .get::<Option<Entity>>(&field(poison, "source"))?
            .unwrap();
        let mut snake = row.rows().row(source).unwrap();
        assert!(snake.set(&field(health, "now"), 256).is_err());
        snake.set(&field(health, "now"), 4)?;
        row.set(&field(poison, "log.0"), "healed")?;
        row.set(&field(poison, "turns"), 0)
    });
    world.run_once(system).unwrap();
    assert_eq!(world.get(snake), Some(&Health { now: 4, most: 20 }));
    assert_eq!(world.field(hero, poison, "log").unwrap(), ["healed"].into());
    assert_eq!(world.field(hero, poison, "turns").unwrap(), 0.into());
}

#[test]
fn mistakes_in_the_declaration_fail_the_build() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(replace_only)]
    struct Team(u8);
    let (mut world, _, poison) = world_with(poison());
    let new = DynamicAspect::new;
    let health = id::<Health>();
    let rows = |_: DynamicRows| {};
    let beside_compiled = |_: DynamicRows, _: Inc<&Health>| {};
    let beside_resource = |_: DynamicRows, _: Res<Health>| {};
    let two = |_: DynamicRows, _: DynamicRows| {};
    for (system, word) in [
        (rows.named("bare"), "with_aspect"),
        ((|| {}).with_aspect(new()), "no parameter takes"),
        (
            rows.with_aspect(new().read(poison).exc(poison)),
            "both included and excluded",
        ),
        (rows.with_aspect(new().changed(poison)), "not tracked"),
        (rows.with_aspect(new().write(id::<Team>())), "replace_only"),
        (
            rows.with_aspect(new().read(ComponentId::of_relation::<ChildOf>())),
            "not a component",
        ),
        (
            rows.with_aspect(new().write(poison)).view(),
            "a view may write only",
        ),
        (
            beside_compiled.with_aspect(new().write(health)),
            "both borrow `Health`",
        ),
        (
            beside_resource.with_aspect(new().write_resource(health)),
            "both borrow resource",
        ),
        // Each reaches any entity, so filters do not keep them apart.
        (
            two.with_aspect(new().write(health).inc(poison))
                .with_aspect(new().read(health).exc(poison)),
            "both borrow `Health`",
        ),
    ] {
        assert_mentions(
            Pipeline::builder()
                .add_system(system)
                .build(&mut world)
                .unwrap_err(),
            &[word],
        );
    }
}

#[test]
fn a_filter_holds_for_each_kind_of_storage() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(storage = Packed)]
    struct Rare(u32);
    #[derive(Component, Serialize, Deserialize)]
    #[component(storage = common::Tree<Self>)]
    struct Custom(u32);
    let mut world = World::new();
    let skipped = world.define(Definition::new("mod.skipped")).unwrap();
    let all = Vec::from_iter((0..200).map(|n| world.spawn((Rare(n), Custom(n)))));
    for &e in all.iter().step_by(3) {
        world.insert_by_id(e, skipped, ()).unwrap();
    }
    world.insert(all[1], Disabled).unwrap();
    for id in [id::<Rare>(), id::<Custom>()] {
        let number = field(id, "");
        let system = for_each_row(
            DynamicAspect::new().write(id).exc(skipped),
            move |mut row| {
                let old = row.get::<u32>(&number)?;
                row.set(&number, old + 1000)
            },
        );
        world.run_once(system).unwrap();
        for (n, &e) in (0..).zip(&all) {
            let expected = if n % 3 == 0 || n == 1 { n } else { n + 1000 };
            assert_eq!(world.field(e, id, "").unwrap(), expected.into());
        }
    }
}

#[test]
fn systems_on_different_types_run_at_once_and_those_on_one_in_order() {
    let (mut world, e, poison) = world_with(poison());
    let aura = world
        .define(Definition::new("mod.aura").field("turns", 1))
        .unwrap();
    world.insert_by_id(e, aura, ()).unwrap();
    let company = std::sync::Arc::new(Company::of(2));
    let change = |id, name, change: fn(i32) -> i32| {
        let (turns, company) = (field(id, "turns"), company.clone());
        let system = for_each_row(DynamicAspect::new().write(id), move |mut row| {
            company.wait();
            let old = row.get(&turns)?;
            row.set(&turns, change(old))
        });
        system.named(name)
    };
    let builder = Pipeline::builder().parallel().add_systems((
        change(aura, "glow", |n| n + 5),
        change(poison, "double", |n| n * 2).after("add"),
        change(poison, "add", |n| n + 1),
    ));
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    on_threads(2, || pipeline.run(&mut world)).unwrap();
    assert_eq!(world.field(e, poison, "turns").unwrap(), 8.into());
    assert_eq!(world.field(e, aura, "turns").unwrap(), 6.into());
}

#[test]
fn a_system_follows_its_type_through_a_reload() {
    let (mut world, e, id) = world_with(poison().track());
    let turns = field(id, "turns");
    let tick = for_each_row(DynamicAspect::new().write(id), move |mut row| {
        let left = row.get::<i32>(&turns)?;
        row.set(&turns, left - 1)
    });
    let count = |rows: DynamicRows, mut seen: Lent<Vec<usize>>| seen.push(rows.matching().count());
    let builder = Pipeline::builder().add_systems((
        tick,
        count
            .with_aspect(DynamicAspect::new().added(id))
            .named("added"),
    ));
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let mut seen = Vec::<usize>::new();
    let moved = Definition::new("mod.poison")
        .field("first", 9_u64)
        .field("turns", 0_i8);
    for definition in [poison(), moved.clone(), moved.clone().field("note", "heap")] {
        world.define(definition.track()).unwrap();
        pipeline.lend(&mut seen).run(&mut world).unwrap();
    }
    assert_eq!(text(&world, e, id), r#"(first: 9, turns: 0, note: "heap")"#);
    assert_eq!(seen, [1, 0, 0]);

    world.define(moved).unwrap();
    assert_mentions(
        pipeline.lend(&mut seen).run(&mut world).unwrap_err(),
        &["`added`", "not tracked"],
    );
    world.define(Definition::new("mod.poison")).unwrap();
    assert_mentions(
        pipeline.lend(&mut seen).run(&mut world).unwrap_err(),
        &["no field `turns`"],
    );
}

#[test]
fn only_a_write_that_succeeds_counts_as_a_change() {
    let (mut world, first, poison) = world_with(poison().track());
    let second = world.clone_entity(first).unwrap();
    let turns = field(poison, "turns");
    let write = for_each_row(DynamicAspect::new().write(poison), move |mut row| {
        let new = if row.entity() == first { i64::MAX } else { 1 };
        assert_eq!(row.set(&turns, new).is_ok(), row.entity() == second);
        Ok(())
    });
    let list = |rows: DynamicRows, mut seen: Lent<Vec<Entity>>| {
        *seen = rows.matching().entities().to_vec()
    };
    let list = list.with_aspect(DynamicAspect::new().changed(poison));
    let mut pipeline = Pipeline::builder()
        .add_systems((write, list))
        .build_and_init(&mut world)
        .unwrap();
    let mut seen = Vec::<Entity>::new();
    for expected in [vec![first, second], vec![second]] {
        pipeline.lend(&mut seen).run(&mut world).unwrap();
        seen.sort();
        assert_eq!(seen, expected);
    }
}
