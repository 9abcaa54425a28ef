//! The operations of the main model again, by id and on run-time twins of its types, which are defined again and again.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::{ChangeKind, ChangeReader, ComponentId, ComponentValue, Definition, Holder};
use ecs::{LoadOptions, Prefab, SaveOptions, Snapshot};

use crate::op::{Filter, Op, Route};
use crate::operations::{Model, Subject, id};
use crate::values::{Custom, Empty, KINDS, Rare, Tag, Value};

/// How many versions each twin has. The first is written just as the compiled type is.
const VERSIONS: usize = 3;

fn has_value(kind: usize) -> bool {
    kind != Empty::KIND && kind != Tag::KIND
}

fn definition(kind: usize, version: usize) -> Definition {
    let definition = Definition::new(id(kind).meta().id().unwrap());
    // A tag stays one, as a flush places tags by other rules.
    match (version, has_value(kind)) {
        (0, false) => definition,
        (1, false) => definition.description("Another version."),
        (_, false) => definition.track(),
        (0, true) => definition.field("value", 0),
        (1, true) => definition.field("note", "heap").field("value", 0_i64),
        (_, true) => definition.field("odd", true).field("value", 0).track(),
    }
}

struct Twin {
    world: World,
    /// The ids of the first version, which stay in use throughout.
    ids: Vec<ComponentId>,
    snapshot: Snapshot,
}

fn kinds(set: u8) -> impl Iterator<Item = usize> {
    (0..KINDS).filter(move |kind| set >> kind & 1 == 1)
}

fn tree(kind: usize, value: i32) -> ecs::Value {
    ecs::Value::record(has_value(kind).then_some(("value", value)))
}

impl Twin {
    fn new() -> Self {
        let mut twin = Self {
            world: World::new(),
            ids: Vec::new(),
            snapshot: World::new().snapshot().unwrap(),
        };
        twin.ids = twin.define(0);
        twin
    }

    fn define(&mut self, version: usize) -> Vec<ComponentId> {
        let definitions = (0..KINDS).map(|kind| definition(kind, version));
        self.world.define_all(definitions).unwrap()
    }

    fn bundle(&self, set: u8, value: i32) -> DynamicBundle {
        let mut bundle = DynamicBundle::new();
        for kind in kinds(set) {
            let value = ComponentValue::new(self.ids[kind], tree(kind, value));
            bundle.insert_value(value.unwrap()).unwrap();
        }
        bundle
    }

    fn mask(&self, filter: Filter) -> Mask {
        let mask = kinds(filter.inc).fold(Mask::builder(), |mask, k| mask.inc_id(self.ids[k]));
        let mask = kinds(filter.exc).fold(mask, |mask, k| mask.exc_id(self.ids[k]));
        let mask = kinds(filter.any).fold(mask, |mask, k| mask.any_id(self.ids[k]));
        mask.build().unwrap()
    }

    fn matching(&self, filter: Filter) -> Vec<Entity> {
        self.world.matching(&self.mask(filter)).entities().to_vec()
    }

    fn having(&self, kind: usize, exc: u8) -> Vec<Entity> {
        let inc = 1 << kind;
        self.matching(Filter { inc, exc, any: 0 })
    }

    fn insert(&mut self, entity: Entity, kind: usize, value: i32) {
        let inserted = self
            .world
            .insert_by_id(entity, self.ids[kind], tree(kind, value));
        assert_eq!(inserted.is_ok(), self.world.is_alive(entity));
    }

    fn remove_from(&mut self, entities: Vec<Entity>, kind: usize) {
        for entity in entities {
            self.world.remove_by_id(entity, self.ids[kind]);
        }
    }

    fn with_commands(&mut self, queue: impl FnOnce(&mut Commands) + Send + 'static) {
        let mut queue = Some(queue);
        let system = move |mut commands: Commands| queue.take().unwrap()(&mut commands);
        self.world.run_once(system).unwrap();
    }

    fn apply(&mut self, op: &Op, handles: &[Entity]) {
        let pick = |pick: usize| handles[pick % handles.len()];
        match *op {
            Op::Spawn(set, value, route) => {
                let set = match route {
                    Route::World | Route::Commands => 0b111_1111,
                    Route::Pool => 0b1_0010,
                    Route::Dynamic => set,
                };
                let bundle = self.bundle(set, value);
                match route {
                    Route::Commands => self.with_commands(|commands| _ = commands.spawn(bundle)),
                    _ => _ = self.world.spawn(bundle),
                }
            }
            Op::SpawnBatch(shape, count) => {
                let set = [0b1, 0b1_0010, 0b110_0001, 0b1101][shape];
                let bundles = Vec::from_iter((0..count as i32).map(|n| self.bundle(set, n)));
                self.world.spawn_batch(bundles);
            }
            Op::Despawn(e, Route::Commands) => {
                let e = pick(e);
                self.with_commands(move |commands| commands.despawn(e));
            }
            Op::Despawn(e, _) => _ = self.world.despawn(pick(e)),
            Op::DespawnMany(first, stride) => {
                for i in 0..60 {
                    self.world.despawn(pick(first + i * stride));
                }
            }
            Op::Insert(e, kind, value, Route::Commands) => {
                let (e, id) = (pick(e), self.ids[kind]);
                self.with_commands(move |commands| commands.insert_by_id(e, id, tree(kind, value)));
            }
            Op::Insert(e, kind, value, Route::Dynamic) => {
                _ = self
                    .world
                    .insert_bundle(pick(e), self.bundle(1 << kind, value));
            }
            Op::Insert(e, kind, value, _) => self.insert(pick(e), kind, value),
            Op::InsertMany(first, kind, stride) => {
                for i in 0..80 {
                    self.insert(pick(first + i * stride), kind, i as i32);
                }
            }
            Op::Add(e, set, value) => _ = self.world.add_bundle(pick(e), self.bundle(set, value)),
            Op::Remove(e, kind, Route::Commands) => {
                let (e, id) = (pick(e), self.ids[kind]);
                self.with_commands(move |commands| commands.remove_by_id(e, id));
            }
            Op::Remove(e, kind, Route::Dynamic) => {
                _ = self.world.remove_id(pick(e), self.ids[kind])
            }
            Op::Remove(e, kind, _) => self.remove_from(vec![pick(e)], kind),
            Op::RemovePair(e) => {
                let pair = [Rare::KIND, Custom::KIND];
                if pair
                    .iter()
                    .all(|&kind| self.world.has_id(pick(e), self.ids[kind]))
                {
                    for kind in pair {
                        self.remove_from(vec![pick(e)], kind);
                    }
                }
            }
            Op::Copy(from, to) => _ = self.world.copy_entity(pick(from), pick(to)),
            Op::Clone(e, route) => _ = self.copy(pick(e), route),
            Op::RoundTrip(e) => {
                // The other world has another version, so the values are converted on both ways.
                let mut elsewhere = Self::new();
                elsewhere.define(1);
                if let Ok(moved) = self.world.move_entity_to(pick(e), &mut elsewhere.world) {
                    self.world.spawn(elsewhere.world.take(moved).unwrap());
                }
            }
            Op::Bump(kind, _) if has_value(kind) => {
                for e in self.having(kind, 1 << Tag::KIND) {
                    let value = self.value(e, kind).unwrap();
                    self.world
                        .set_field(e, self.ids[kind], "value", value + 1)
                        .unwrap();
                }
            }
            Op::Bump(..) | Op::Sift(Rare::KIND, _) => {}
            Op::Sift(kind, value) => {
                for (turn, e) in (value..).zip(self.having(kind, 0)) {
                    match turn % 3 {
                        0 => self.remove_from(vec![e], kind),
                        1 => self.insert(e, Rare::KIND, turn),
                        _ => {}
                    }
                }
            }
            Op::DespawnMatching(filter) => _ = self.world.despawn_matching(&self.mask(filter)),
            Op::TagMatching(filter) => {
                for e in self.matching(filter) {
                    self.insert(e, Tag::KIND, 0);
                }
            }
            Op::RemoveMatching(filter, kind) => self.remove_from(self.matching(filter), kind),
            Op::Clear(kind, _) => self.remove_from(self.having(kind, 0), kind),
            Op::Flush => self.world.flush(),
            Op::Shrink => self.world.shrink_to_fit(),
            Op::Regroup(limit) => _ = self.world.regroup_at_most(limit.unwrap_or(usize::MAX)),
            Op::Snapshot => self.world.snapshot_into(&mut self.snapshot).unwrap(),
            Op::Restore => self.world.restore(&self.snapshot).unwrap(),
            Op::Reload(is_text) => {
                let form = if is_text {
                    SaveOptions::text()
                } else {
                    SaveOptions::binary()
                };
                let save = self.world.save(&form).unwrap();
                self.define(handles.len() % VERSIONS);
                self.world.load(save, &LoadOptions::replace()).unwrap();
            }
        }
    }

    fn copy(&mut self, e: Entity, route: Route) -> Result<Entity, ecs::Error> {
        match route {
            Route::World => self.world.clone_entity(e),
            Route::Pool => self.world.clone_tree(e),
            Route::Dynamic | Route::Commands => {
                let prefab = Prefab::capture(&self.world, e)?;
                let overrides = match route {
                    Route::Commands => self.world.to_bundle(e)?,
                    _ => DynamicBundle::new(),
                };
                self.define(e.index() as usize % VERSIONS);
                self.world.instantiate(&prefab, overrides)
            }
        }
    }

    fn value(&self, entity: Entity, kind: usize) -> Option<i32> {
        let held = self.world.get_by_id(entity, self.ids[kind])?;
        if !has_value(kind) {
            return Some(0);
        }
        Some(held.field("value").unwrap().to().unwrap())
    }

    fn model(&self) -> Model {
        let row = |e| {
            (0..KINDS)
                .filter_map(|kind| Some((kind, self.value(e, kind)?)))
                .collect()
        };
        let all = self.world.matching(&Mask::default()).entities();
        all.into_iter().map(|e| (e, row(e))).collect()
    }
}

/// A reader of changes, and the model as it was when that last looked.
struct Watcher {
    reader: ChangeReader,
    ids: Vec<ComponentId>,
    seen: Model,
}

impl Watcher {
    fn new(ids: Vec<ComponentId>) -> Self {
        let reader = ChangeReader::new(ids.clone()).unwrap();
        let seen = Model::new();
        Self { reader, ids, seen }
    }

    /// Defining a type again changes each of its values, which the model does not show.
    fn check(&mut self, world: &World, model: &Model, may_report_more: bool) {
        let mut expected = BTreeMap::new();
        for &e in self.seen.keys().chain(model.keys()) {
            for kind in 0..KINDS {
                let [old, new] = [&self.seen, model].map(|model| model.get(&e)?.get(&kind));
                let change = match (old, new) {
                    _ if old == new => continue,
                    (None, _) => ChangeKind::Added,
                    (_, Some(_)) => ChangeKind::Changed,
                    _ if model.contains_key(&e) => ChangeKind::Removed,
                    _ => ChangeKind::Despawned,
                };
                expected.insert((self.ids[kind], Holder::Entity(e)), change);
            }
        }
        let changes = self.reader.read(world).unwrap().into_iter();
        let mut changes = Vec::from_iter(changes.map(|c| ((c.id, c.holder), c.kind)));
        if may_report_more {
            changes
                .retain(|(key, kind)| *kind != ChangeKind::Changed || expected.contains_key(key));
        }
        assert_eq!(changes, Vec::from_iter(expected));
        self.seen.clone_from(model);
    }
}

/// Runs the operations on compiled types and on their twins. Both must have the same handles, order and values.
pub fn check(ops: &[Op]) {
    let mut subject = Subject::new(false);
    let mut twin = Twin::new();
    let mut of_compiled = Watcher::new((0..KINDS).map(id).collect());
    let mut of_twins = Watcher::new(twin.ids.clone());
    for (step, op) in ops.iter().enumerate() {
        if step % 7 == 6 {
            assert_eq!(twin.define(step / 7 % VERSIONS), twin.ids);
        }
        twin.apply(op, &subject.handles);
        subject.apply(op);
        let all = Mask::default();
        let order = twin.world.matching(&all).entities();
        assert!(*order == subject.matching(&all), "after {op:?}");
        if step % 4 == 0 {
            assert_eq!(twin.model(), subject.model);
            of_compiled.check(&subject.world, &subject.model, false);
            of_twins.check(&twin.world, &subject.model, true);
        }
    }
    twin.define(0);
    assert_eq!(
        twin.world.checksum().unwrap(),
        subject.world.checksum().unwrap()
    );
}
