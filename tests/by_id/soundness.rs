//! The versions of a type have equal ids and different layouts. These tests have their values meet in every way, and are
//! most useful under a sanitizer.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};

use ecs::{DynamicAspect, DynamicRows, Field, History, Prefab, Snapshot};
use proptest::prelude::*;

use crate::*;

const NAME: &str = "mod.shifting";
const VERSIONS: usize = 7;
const TAG: usize = 0;

/// A tag, arrays of several sizes, and values on the heap. All but the tag have a `power`, which is 0 by default.
fn version(number: usize) -> Definition {
    let tag = Definition::new(NAME);
    let padded =
        |fields| (0..fields).fold(tag.clone(), |all, at| all.field(&format!("f{at}"), 7.0));
    match number {
        TAG => tag,
        1 => tag.field("power", 0_u8),
        2 => tag.field("power", 0_u8).track(),
        3 => padded(5).field("power", 0_i64),
        4 => padded(30).field("power", 0_i16).track(),
        5 => padded(40).field("power", 0),
        _ => tag.field("note", "heap").field("power", 0).track(),
    }
}

/// The power of each entity, if it has the component, and that of the resource. A tag counts as 0.
#[derive(Clone, Debug, Default)]
struct Model {
    entities: BTreeMap<Entity, Option<u8>>,
    resource: Option<u8>,
}

impl Model {
    fn powers(&mut self) -> impl Iterator<Item = &mut u8> {
        let components = self.entities.values_mut().flatten();
        components.chain(&mut self.resource)
    }
}

struct Game {
    world: World,
    model: Model,
    pipeline: Pipeline,
    history: History,
    recorded: Vec<Model>,
    /// The version that the world's hook defines when it is next called.
    pending: Arc<Mutex<Option<usize>>>,
}

impl Game {
    fn new(first: usize, is_observed: bool) -> Self {
        let mut world = World::new();
        world.register::<Health>().unwrap();
        let id = world.define(version(first)).unwrap();
        let pending = Arc::new(Mutex::new(None));
        if is_observed {
            let pending = pending.clone();
            let hook = world.on_change_by_id(id, move |_, old, new, commands| {
                for value in old.into_iter().chain(new) {
                    assert!(power_of(value) < 100);
                }
                if let Some(next) = pending.lock().unwrap().take() {
                    commands.run(move |world| _ = world.define(version(next)).unwrap());
                }
            });
            hook.unwrap();
        }
        let power = Field::new(id, "power").unwrap();
        let grow = move |mut rows: DynamicRows| {
            rows.for_each(|mut row| {
                let old = row.get::<u8>(&power)?;
                row.set(&power, (old + 1) % 100)
            })
        };
        let grow = grow.with_aspect(DynamicAspect::new().write(id));
        let builder = Pipeline::builder().add_system(grow.named("mod.grow"));
        Self {
            pipeline: builder.build_and_init(&mut world).unwrap(),
            world,
            model: Model::default(),
            history: History::new(3),
            recorded: Vec::new(),
            pending,
        }
    }

    fn id(&self) -> ComponentId {
        self.world.component_with_id(NAME).unwrap()
    }

    fn has_tag(&self) -> bool {
        self.id().definition().unwrap().fields().is_empty()
    }

    fn check(&mut self) {
        if self.has_tag() {
            self.model.powers().for_each(|power| *power = 0);
        }
        let power = |holder: Holder| self.world.get_by_id(holder, self.id()).map(power_of);
        assert_eq!(self.world.len(), self.model.entities.len());
        for (&entity, &expected) in &self.model.entities {
            assert_eq!(power(entity.into()), expected);
        }
        assert_eq!(power(Holder::World), self.model.resource);
    }
}

fn power_of(value: ecs::ComponentRef<'_>) -> u8 {
    if value.id().definition().unwrap().fields().is_empty() {
        return 0;
    }
    // Reading all of the value shows whether it has the layout of its id.
    value.to_text().unwrap();
    value.field("power").unwrap().to().unwrap()
}

/// What has been taken from either world, and is used after any number of new definitions.
#[derive(Default)]
struct Kept {
    snapshot: Snapshot,
    snapshot_model: Option<Model>,
    save: Option<(Vec<u8>, Model)>,
    prefab: Option<(Prefab, Option<u8>)>,
    bundle: Option<(DynamicBundle, Option<u8>)>,
}

const ACTIONS: u8 = 22;

fn act(action: u8, number: usize, [game, other]: [&mut Game; 2], kept: &mut Kept) {
    let (id, has_tag) = (game.id(), game.has_tag());
    let Game { world, model, .. } = game;
    let chosen = model
        .entities
        .iter()
        .nth(number % model.entities.len().max(1));
    let chosen = chosen.map(|(&entity, &power)| (entity, power));
    // A value of any version, which the world need not have.
    let power = (number % 100) as u8;
    let value = || {
        let id = World::new().define(version(1 + number % (VERSIONS - 1)));
        ComponentValue::new(id.unwrap(), Value::record([("power", power)])).unwrap()
    };
    let bundle = || {
        let mut bundle = DynamicBundle::new().with(FULL);
        bundle.insert_value(value()).unwrap();
        bundle
    };
    match (action, chosen) {
        (0 | 1, _) => _ = world.define(version(number % VERSIONS)).unwrap(),
        (2, _) => {
            for _ in 0..number % 70 {
                model.entities.insert(world.spawn(bundle()), Some(power));
            }
        }
        (3, Some((entity, _))) => {
            world.insert_value(entity, value()).unwrap();
            model.entities.insert(entity, Some(power));
        }
        (4, Some((entity, power))) => {
            let old = world.remove_by_id(entity, id);
            assert_eq!(old.map(|old| power_of(old.view())), power);
            model.entities.insert(entity, None);
        }
        (5, _) => {
            world.insert_value(Holder::World, value()).unwrap();
            model.resource = Some(power);
        }
        (6, _) => {
            world.snapshot_into(&mut kept.snapshot).unwrap();
            kept.snapshot_model = Some(model.clone());
        }
        (7, _) => {
            if let Some(saved) = &kept.snapshot_model {
                world.restore(&kept.snapshot).unwrap();
                model.clone_from(saved);
            }
        }
        (8, _) => {
            let frame = game.recorded.len() as u64;
            game.history.record(frame, world).unwrap();
            game.recorded.push(model.clone());
        }
        (9, _) => {
            if let Some(frame) = game.history.frames().nth(number % 3) {
                game.history.restore(frame, world).unwrap();
                model.clone_from(&game.recorded[frame as usize]);
            }
        }
        (10, _) => kept.save = Some((world.save(&forms()[number % 2]).unwrap(), model.clone())),
        (11, _) => {
            if let Some((save, saved)) = &kept.save {
                world.load(save, &LoadOptions::replace()).unwrap();
                model.clone_from(saved);
            }
        }
        (12, Some((entity, power))) => {
            kept.prefab = Some((Prefab::capture(world, entity).unwrap(), power));
        }
        (13, _) => {
            if let Some((prefab, power)) = &kept.prefab {
                let instance = world.instantiate(prefab, ()).unwrap();
                model.entities.insert(instance, *power);
            }
        }
        (14, Some((entity, power))) => {
            kept.bundle = Some((world.take(entity).unwrap(), power));
            model.entities.remove(&entity);
        }
        (15, _) => {
            if let Some((bundle, power)) = kept.bundle.take() {
                model.entities.insert(world.spawn(bundle), power);
            }
        }
        (16, Some((entity, power))) => {
            let moved = world.move_entity_to(entity, &mut other.world).unwrap();
            model.entities.remove(&entity);
            other.model.entities.insert(moved, power);
        }
        (17, Some((entity, power))) => {
            let copy = world.clone_entity_to(entity, &mut other.world).unwrap();
            other.model.entities.insert(copy, power);
        }
        (18, _) if !has_tag => {
            game.pipeline.run(world).unwrap();
            for power in model.entities.values_mut().flatten() {
                *power = (*power + 1) % 100;
            }
        }
        (19, _) => world.shrink_to_fit(),
        (20, _) => *game.pending.lock().unwrap() = Some(number % VERSIONS),
        (21, Some((entity, _))) => {
            let (queued, next) = (Mutex::new(Some(bundle())), version(1 + number / 7 % 6));
            let queue = move |mut commands: Commands| {
                let next = next.clone();
                commands.run(move |world| _ = world.define(next).unwrap());
                commands.insert(entity, queued.lock().unwrap().take().unwrap());
            };
            world.run_once(queue).unwrap();
            model.entities.insert(entity, Some(power));
        }
        _ => {}
    }
}

proptest! {
    #![proptest_config(common::seeded(64))]

    #[test]
    fn values_of_all_versions_meet_in_two_worlds(
        firsts in [1..VERSIONS, 1..VERSIONS],
        steps in prop::collection::vec((any::<bool>(), 0..ACTIONS, 0..10_000_usize), 0..80),
    ) {
        let mut games = [Game::new(firsts[0], false), Game::new(firsts[1], true)];
        let mut kept = Kept::default();
        for (swaps, action, number) in steps {
            if swaps {
                games.swap(0, 1);
            }
            for game in &games {
                // Were a tag to gain fields in mid-operation, the model could not tell which values had lost theirs.
                if game.has_tag() {
                    *game.pending.lock().unwrap() = None;
                }
            }
            act(action, number, games.each_mut(), &mut kept);
            games.iter_mut().for_each(Game::check);
        }
    }
}

/// Two aspects, of the same type in different versions.
fn aspects_of_two_versions(world: &mut World) -> [DynamicAspect; 2] {
    let [old, new] = [1, 6].map(|number| world.define(version(number)).unwrap());
    [
        DynamicAspect::new().write(old),
        DynamicAspect::new().read(new),
    ]
}

#[test]
fn claims_of_two_versions_alias() {
    let mut world = World::new();
    let [writing, reading] = aspects_of_two_versions(&mut world);
    let both = |_: DynamicRows, _: DynamicRows| {};
    let both = both.with_aspect(writing).with_aspect(reading);
    let built = Pipeline::builder()
        .add_system(both)
        .build_and_init(&mut world);
    assert_mentions(built.err().unwrap(), &["both borrow", NAME]);
}

/// Which systems may run together is worked out in a hash table, and masks keep their ids sorted.
#[test]
fn the_ids_of_all_versions_hash_and_sort_alike() {
    let renamed = version(1).name("Another name");
    let definitions = (0..VERSIONS).map(version).chain([renamed]);
    let ids = Vec::from_iter(definitions.map(|each| World::new().define(each).unwrap()));
    let hasher = RandomState::new();
    for id in &ids {
        assert_eq!(hasher.hash_one(id), hasher.hash_one(ids[0]));
        assert!(id.cmp(&ids[0]).is_eq());
    }
}

#[test]
fn a_bundle_has_the_version_of_its_last_value() {
    let mut bundle = DynamicBundle::new();
    for number in [1, 6] {
        let id = World::new().define(version(number)).unwrap();
        bundle
            .insert_value(ComponentValue::blank(id).unwrap())
            .unwrap();
    }
    let id = bundle.components()[0];
    let mut world = World::new();
    let entity = world.spawn(bundle);
    assert_eq!(text(&world, entity, id), r#"(note: "heap", power: 0)"#);
}

/// A spawn leaves addresses of the pool's table in a cache. That table is gone by the time its version comes back.
#[test]
fn a_spawn_finds_the_new_pool_of_a_version_that_has_come_back() {
    let mut world = World::new();
    let id = world.define(version(3)).unwrap();
    for (between, power) in (1..VERSIONS).zip(1..) {
        let value = ComponentValue::new(id, Value::record([("power", power)]));
        let mut bundle = DynamicBundle::new();
        bundle.insert_value(value.unwrap()).unwrap();
        let entity = world.spawn(bundle);
        assert_eq!(world.get_by_id(entity, id).map(power_of), Some(power));
        for number in [between, 3] {
            world.define(version(number)).unwrap();
        }
    }
}
