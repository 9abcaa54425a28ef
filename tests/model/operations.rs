//! Each operation, done to the world and to the model.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ecs::prelude::*;
use ecs::{ComponentId, Prefab, WorldEvent};
use ecs::{LoadOptions, SaveOptions};

use crate::op::{Filter, Op, Route};
use crate::values::*;

pub type Row = BTreeMap<usize, i32>;
pub type Model = BTreeMap<Entity, Row>;

pub fn id(kind: usize) -> ComponentId {
    with_type!(kind, T => ComponentId::of::<T>())
}

fn kinds(set: u8) -> impl Iterator<Item = usize> {
    (0..KINDS).filter(move |kind| set >> kind & 1 == 1)
}

fn row(set: u8, value: i32) -> Row {
    kinds(set).map(|kind| (kind, stored(kind, value))).collect()
}

fn bundle(set: u8, value: i32) -> DynamicBundle {
    kinds(set).fold(
        DynamicBundle::new(),
        |bundle, kind| with_type!(kind, T => bundle.with(T::new(value))),
    )
}

impl Filter {
    fn mask(self) -> Mask {
        let mask = kinds(self.inc).fold(Mask::builder(), |mask, kind| mask.inc_id(id(kind)));
        let mask = kinds(self.exc).fold(mask, |mask, kind| mask.exc_id(id(kind)));
        kinds(self.any)
            .fold(mask, |mask, kind| mask.any_id(id(kind)))
            .build()
            .unwrap()
    }

    fn matches(self, row: &Row) -> bool {
        let has = row.keys().fold(0, |set, kind| set | 1 << kind);
        has & self.inc == self.inc && has & self.exc == 0 && (self.any == 0 || has & self.any != 0)
    }
}

/// It has the id of another type, so no world that knows that one takes it.
#[derive(Component)]
#[meta(id = "plain")]
struct Impostor;

pub struct Subject {
    pub world: World,
    pub model: Model,
    pub handles: Vec<Entity>,
    /// The world as its hooks and its listener have told it.
    pub mirror: Option<Arc<Mutex<Model>>>,
    /// With the model and the handles as they were then.
    pub snapshot: (ecs::Snapshot, Model, Vec<Entity>),
}

fn mirror_values<T: Value>(world: &mut World, mirror: &Arc<Mutex<Model>>) {
    let [added, replaced, removed] = [(); 3].map(|()| mirror.clone());
    world.on_add::<T>(move |e, new, _| {
        assert_eq!(
            added
                .lock()
                .unwrap()
                .get_mut(&e)
                .unwrap()
                .insert(T::KIND, new.get()),
            None
        );
    });
    world.on_replace::<T>(move |e, old, new, _| {
        assert_eq!(
            replaced
                .lock()
                .unwrap()
                .get_mut(&e)
                .unwrap()
                .insert(T::KIND, new.get()),
            Some(old.get())
        );
    });
    world.on_remove::<T>(move |e, old, _| {
        assert_eq!(
            removed
                .lock()
                .unwrap()
                .get_mut(&e)
                .unwrap()
                .remove(&T::KIND),
            Some(old.get())
        );
    });
}

impl Subject {
    pub fn new(is_hooked: bool) -> Self {
        let (mut world, mirror) = (World::new(), is_hooked.then(Arc::<Mutex<Model>>::default));
        if let Some(mirror) = mirror.clone() {
            (0..KINDS)
                .for_each(|kind| with_type!(kind, T => mirror_values::<T>(&mut world, &mirror)));
            world.listen(move |event, _| match event {
                WorldEvent::Spawned(e) => {
                    assert_eq!(mirror.lock().unwrap().insert(e, Row::new()), None)
                }
                WorldEvent::Despawned(e) => {
                    assert_eq!(mirror.lock().unwrap().remove(&e), Some(Row::new()))
                }
                _ => {}
            });
        }
        // Never issued, so that there is always a handle to pick.
        let handles = vec![Entity::from_bits(u64::MAX).unwrap()];
        Self {
            world,
            model: Model::new(),
            snapshot: (
                World::new().snapshot().unwrap(),
                Model::new(),
                handles.clone(),
            ),
            handles,
            mirror,
        }
    }

    pub fn matching(&self, mask: &Mask) -> Vec<Entity> {
        self.world.matching(mask).entities().to_vec()
    }

    fn pick(&self, pick: usize) -> Entity {
        self.handles[pick % self.handles.len()]
    }

    fn born(&mut self, entity: Entity, row: Row) {
        assert!(!self.handles.contains(&entity), "{entity} was issued twice");
        self.handles.push(entity);
        self.model.insert(entity, row);
    }

    fn flush_model(&mut self) {
        self.model.retain(|_, row| !row.is_empty());
    }

    /// The model is changed first, as the flush at the end applies to it too.
    fn with_commands(&mut self, queue: impl Fn(&mut Commands) + Send + 'static) {
        self.world
            .run_once(move |mut commands: Commands| queue(&mut commands))
            .unwrap();
        self.flush_model();
    }

    pub fn apply(&mut self, op: &Op) {
        match *op {
            Op::Spawn(set, value, route) => self.spawn(set, value, route),
            Op::SpawnBatch(shape, count) => self.spawn_batch(shape, count as i32),
            Op::Despawn(e, route) => self.despawn(self.pick(e), route),
            Op::DespawnMany(first, stride) => {
                (0..60).for_each(|i| self.despawn(self.pick(first + i * stride), Route::World))
            }
            Op::Insert(e, kind, value, route) => {
                with_type!(kind, T => self.insert::<T>(self.pick(e), value, route))
            }
            Op::InsertMany(first, kind, stride) => {
                for i in 0..80 {
                    with_type!(kind, T => self.insert::<T>(self.pick(first + i * stride), i as i32, Route::Pool));
                }
            }
            Op::Remove(e, kind, route) => {
                with_type!(kind, T => self.remove::<T>(self.pick(e), route))
            }
            Op::Bump(kind, way) => with_type!(kind, T => self.bump::<T>(way)),
            Op::Sift(kind, value) => with_type!(kind, T => self.sift::<T>(value)),
            Op::Add(e, set, value) => {
                let e = self.pick(e);
                let vacant = self
                    .model
                    .get_mut(&e)
                    .filter(|held| kinds(set).all(|kind| !held.contains_key(&kind)));
                assert_eq!(
                    self.world.add_bundle(e, bundle(set, value)).is_ok(),
                    vacant.is_some()
                );
                vacant
                    .into_iter()
                    .for_each(|held| held.extend(row(set, value)));
            }
            Op::RemovePair(e) => {
                let e = self.pick(e);
                let both = self
                    .model
                    .get_mut(&e)
                    .filter(|row| row.contains_key(&Rare::KIND) && row.contains_key(&Custom::KIND));
                let expected = both
                    .map(|row| [Rare::KIND, Custom::KIND].map(|kind| row.remove(&kind).unwrap()));
                assert_eq!(
                    self.world
                        .take_bundle::<(Rare, Custom)>(e)
                        .map(|(a, b)| [a.get(), b.get()]),
                    expected
                );
            }
            Op::Copy(from, to) => {
                let (from, to) = (self.pick(from), self.pick(to));
                let both = self.model.get(&from).cloned().zip(self.model.get_mut(&to));
                assert_eq!(self.world.copy_entity(from, to).is_ok(), both.is_some());
                both.into_iter()
                    .for_each(|(source, target)| target.extend(source));
            }
            Op::Clone(e, route) => match (
                self.model.get(&self.pick(e)).cloned(),
                self.copy(self.pick(e), route),
            ) {
                (Some(row), twin) => self.born(twin.unwrap(), row),
                (None, twin) => assert!(twin.is_err()),
            },
            Op::RoundTrip(e) => {
                let (e, mut elsewhere) = (self.pick(e), World::new());
                match (
                    self.model.remove(&e),
                    self.world.move_entity_to(e, &mut elsewhere),
                ) {
                    (Some(row), moved) => {
                        let back = self.world.spawn(elsewhere.take(moved.unwrap()).unwrap());
                        self.born(back, row);
                    }
                    (None, moved) => assert!(moved.is_err()),
                }
            }
            Op::DespawnMatching(filter) => {
                let before = self.model.len();
                self.model.retain(|_, row| !filter.matches(row));
                assert_eq!(
                    self.world.despawn_matching(&filter.mask()),
                    before - self.model.len()
                );
            }
            Op::TagMatching(filter) => {
                let rows = self.model.values_mut().filter(|row| filter.matches(row));
                let tagged = rows
                    .map(|row| row.insert(Tag::KIND, 0))
                    .filter(Option::is_none)
                    .count();
                assert_eq!(self.world.tag_matching::<Tag>(&filter.mask()), tagged);
            }
            Op::RemoveMatching(filter, kind) => {
                let rows = self.model.values_mut().filter(|row| filter.matches(row));
                let removed = rows.filter_map(|row| row.remove(&kind)).count();
                assert_eq!(
                    with_type!(kind, T => self.world.remove_matching::<T>(&filter.mask())),
                    removed
                );
            }
            Op::Clear(kind, route) => {
                let removed = self
                    .model
                    .values_mut()
                    .filter_map(|row| row.remove(&kind))
                    .count();
                with_type!(kind, T => match route {
                    Route::Pool => self.world.aspect::<Opt<&mut T>>().clear(),
                    _ => assert_eq!(self.world.clear_pool::<T>(), removed),
                });
            }
            Op::Flush => {
                self.world.flush();
                self.flush_model();
            }
            Op::Shrink => self.world.shrink_to_fit(),
            Op::Regroup(limit) => {
                let limit = limit.unwrap_or(usize::MAX);
                assert!(self.world.regroup_at_most(limit) <= limit);
            }
            Op::Reload(is_text) => {
                let order = self.matching(&Mask::default());
                let options = if is_text {
                    SaveOptions::text()
                } else {
                    SaveOptions::binary()
                };
                let save = self.world.save(&options).unwrap();
                self.world.load(save, &LoadOptions::replace()).unwrap();
                assert_eq!(self.matching(&Mask::default()), order);
            }
            Op::Snapshot => {
                self.world.snapshot_into(&mut self.snapshot.0).unwrap();
                (self.snapshot.1, self.snapshot.2) = (self.model.clone(), self.handles.clone());
            }
            Op::Restore => {
                self.world.restore(&self.snapshot.0).unwrap();
                (self.model, self.handles) = (self.snapshot.1.clone(), self.snapshot.2.clone());
                self.mirror
                    .iter()
                    .for_each(|mirror| mirror.lock().unwrap().clone_from(&self.model));
            }
        }
    }

    fn spawn(&mut self, set: u8, value: i32, route: Route) {
        let all = move || {
            (
                Plain::new(value),
                (Owning::new(value), Rare::new(value)),
                Custom::new(value),
                Empty::new(0),
                Tag(),
                Aligned::new(value),
            )
        };
        let (entity, set) = match route {
            Route::World => (self.world.spawn(all()), 0b111_1111),
            Route::Pool => (
                self.world.spawn((Owning::new(value), Empty::new(0))),
                0b1_0010,
            ),
            Route::Dynamic => (self.world.spawn(bundle(set, value)), set),
            Route::Commands => {
                let (sender, reserved) = std::sync::mpsc::channel();
                self.with_commands(move |commands| sender.send(commands.spawn(all())).unwrap());
                (reserved.recv().unwrap(), 0b111_1111)
            }
        };
        self.born(entity, row(set, value));
    }

    fn copy(&mut self, e: Entity, route: Route) -> Result<Entity, ecs::Error> {
        match route {
            Route::World => self.world.clone_entity(e),
            Route::Pool => self.world.clone_tree(e),
            Route::Dynamic => self
                .world
                .instantiate(&Prefab::capture(&self.world, e)?, ()),
            Route::Commands => {
                // A batch that fails must leave no trace in what follows.
                let prefab = Prefab::capture(&self.world, e)?;
                self.world.register::<Plain>()?;
                let overrides = (0..70).map(|n| {
                    if n < 69 {
                        DynamicBundle::new()
                    } else {
                        DynamicBundle::new().with(Impostor)
                    }
                });
                assert!(self.world.instantiate_batch(&prefab, overrides).is_err());
                self.world.instantiate(&prefab, self.world.to_bundle(e)?)
            }
        }
    }

    fn spawn_batch(&mut self, shape: usize, count: i32) {
        let (world, values) = (&mut self.world, 0..count);
        let (spawned, set) = match shape {
            0 => (world.spawn_batch(values.map(Plain::new)), 0b1),
            1 => (
                world.spawn_batch(values.map(|v| (Owning::new(v), Empty::new(v)))),
                0b1_0010,
            ),
            2 => (
                world.spawn_batch(values.map(|v| (Plain::new(v), Aligned::new(v), Tag()))),
                0b110_0001,
            ),
            _ => (
                world.spawn_batch(values.map(|v| (Plain::new(v), Rare::new(v), Custom::new(v)))),
                0b1101,
            ),
        };
        assert_eq!(spawned.len(), count as usize);
        (0..)
            .zip(spawned)
            .for_each(|(value, entity)| self.born(entity, row(set, value)));
    }

    fn despawn(&mut self, e: Entity, route: Route) {
        let was_alive = self.model.remove(&e).is_some();
        match route {
            Route::Commands => self.with_commands(move |commands| commands.despawn(e)),
            _ => assert_eq!(self.world.despawn(e), was_alive),
        }
    }

    fn insert<T: Value>(&mut self, e: Entity, value: i32, route: Route) {
        let expected = self
            .model
            .get_mut(&e)
            .map(|row| row.insert(T::KIND, stored(T::KIND, value)));
        let read = |old: Result<Option<T>, _>| old.ok().map(|old| old.map(|old| old.get()));
        match route {
            Route::World => assert_eq!(read(self.world.insert(e, T::new(value))), expected),
            Route::Pool => assert_eq!(
                read(self.world.aspect::<Exc<&mut T>>().insert(e, T::new(value))),
                expected
            ),
            Route::Commands => {
                self.with_commands(move |commands| commands.insert(e, T::new(value)))
            }
            Route::Dynamic => assert_eq!(
                self.world
                    .insert_bundle(e, bundle(1 << T::KIND, value))
                    .is_ok(),
                expected.is_some()
            ),
        }
    }

    fn remove<T: Value>(&mut self, e: Entity, route: Route) {
        let expected = self.model.get_mut(&e).and_then(|row| row.remove(&T::KIND));
        match route {
            Route::World => assert_eq!(self.world.remove::<T>(e).map(|old| old.get()), expected),
            Route::Pool => assert_eq!(
                self.world
                    .aspect::<Inc<&mut T>>()
                    .remove(e)
                    .map(|old| old.get()),
                expected
            ),
            Route::Commands => self.with_commands(move |commands| commands.remove::<T>(e)),
            Route::Dynamic => assert_eq!(self.world.remove_id(e, id(T::KIND)), expected.is_some()),
        }
    }

    /// Takes the `T` from every third entity that has one, and gives the next a `Rare`, in the midst of the loop.
    fn sift<T: Value>(&mut self, value: i32) {
        if T::KIND == Rare::KIND {
            return;
        }
        let mut all: (Inc<&mut T>, Opt<&mut Rare>) = self.world.aspect();
        let mut expected = all.entities().into_iter();
        for (turn, e) in (value..).zip(all.locations()) {
            assert_eq!(Some(e.entity()), expected.next());
            let row = self.model.get_mut(&e.entity()).unwrap();
            assert_eq!(all.0[e].get(), row[&T::KIND]);
            if turn % 3 == 0 {
                assert_eq!(all.0.remove(e).map(|old| old.get()), row.remove(&T::KIND));
            } else if turn % 3 == 1 {
                let old = all.1.insert(e, Rare::new(turn)).unwrap();
                let modelled = row.insert(Rare::KIND, stored(Rare::KIND, turn));
                assert_eq!(old.map(|old| old.get()), modelled);
            }
            assert_eq!(all.0.has(e), row.contains_key(&T::KIND));
            assert_eq!(all.1.get(e).map(Rare::get), row.get(&Rare::KIND).copied());
        }
        assert_eq!(expected.next(), None);
    }

    /// Adds one to every `T` whose entity is not tagged, in place, which no hook sees.
    fn bump<T: Value>(&mut self, way: usize) {
        if T::KIND == Tag::KIND {
            return;
        }
        let mut untagged: (Inc<&mut T>, Exc<&Tag>) = self.world.aspect();
        let bump = |value: &mut T| value.set(value.get() + 1);
        match way {
            0 => untagged.0.for_each(bump),
            1 => untagged.for_each_chunk(|(run, ())| run.iter_mut().for_each(bump)),
            _ => untagged
                .0
                .iter_mut()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(bump),
        }
        let mut mirror = self.mirror.as_ref().map(|mirror| mirror.lock().unwrap());
        let rows = self
            .model
            .values_mut()
            .chain(mirror.iter_mut().flat_map(|mirror| mirror.values_mut()));
        for value in rows
            .filter(|row| !row.contains_key(&Tag::KIND))
            .filter_map(|row| row.get_mut(&T::KIND))
        {
            *value = stored(T::KIND, *value + 1);
        }
    }
}
