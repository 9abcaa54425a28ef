//! A client has views, and a server has none. Both do the same, restores and loads included. The mirrors that only the
//! views keep equal the client's world, and the two worlds stay equal down to their saves.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ecs::prelude::*;
use ecs::{LoadOptions, SaveOptions, Snapshot, Trigger, resource_changed};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "coin", track)]
struct Coin(u8);

/// It is not `Copy`, so a restore writes every one.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "name", track)]
struct Name(u8);

/// It is not tracked, so only triggers tell of it.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "shape")]
struct Shape(u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "score", track)]
struct Score(u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "noise")]
struct Noise(u8);

#[derive(Component)]
#[component(transient)]
struct Sprite;

#[derive(Process)]
struct Draw;

type Table<T> = Mutex<BTreeMap<Entity, T>>;

#[derive(Default)]
struct Mirror {
    coins: Table<u8>,
    names: Table<u8>,
    shapes: Table<u8>,
    parents: Table<Entity>,
    score: Mutex<Option<u8>>,
    noises: Mutex<Vec<u8>>,
    is_doomed: AtomicBool,
}

fn forget_coins(left: Collected, mirror: Injected<Mirror>) {
    let mut table = mirror.coins.lock().unwrap();
    for entity in left {
        table.remove(&entity);
    }
}

fn copy_coins(
    mut changed: (Entities, Inc<&Coin>, Changed<&Coin>, Opt<&Disabled>),
    mirror: Injected<Mirror>,
) {
    changed.for_each(|(entity, coin, ..)| _ = mirror.coins.lock().unwrap().insert(entity, coin.0));
}

/// This one hears only of the entities that have ended. `Removed` tells of the rest.
fn forget_names(ended: Collected, mirror: Injected<Mirror>) {
    for entity in ended {
        mirror.names.lock().unwrap().remove(&entity);
    }
}

fn copy_names(
    removed: (Removed<&Name>, Opt<&Disabled>),
    mut changed: (Entities, Inc<&Name>, Changed<&Name>, Opt<&Disabled>),
    mirror: Injected<Mirror>,
) {
    let mut table = mirror.names.lock().unwrap();
    for entity in removed.entities() {
        table.remove(&entity);
    }
    changed.for_each(|(entity, name, ..)| _ = table.insert(entity, name.0));
}

fn copy_shapes(collected: Collected, shapes: Inc<&Shape>, mirror: Injected<Mirror>) {
    let mut table = mirror.shapes.lock().unwrap();
    for entity in collected {
        table.remove(&entity);
        if shapes.contains(entity) {
            table.insert(entity, shapes[entity].0);
        }
    }
}

fn copy_parents(
    changed: (Changed<&Outgoing<ChildOf>>, Opt<&Disabled>),
    links: &Links<ChildOf>,
    mirror: Injected<Mirror>,
) {
    for child in changed.entities() {
        let parent = links.target(child).unwrap();
        mirror.parents.lock().unwrap().insert(child, parent);
    }
}

fn give_sprites(added: (Added<&Coin>, Opt<&Disabled>), mut sprites: Opt<&mut Sprite>) {
    for entity in added.entities() {
        sprites.insert(entity, Sprite).unwrap();
    }
}

fn copy_score(score: Res<Score>, mirror: Injected<Mirror>) {
    *mirror.score.lock().unwrap() = Some(score.0);
}

fn listen(noises: EventReader<Noise>, mirror: Injected<Mirror>) {
    assert_eq!(noises.missed(), 0);
    let heard = noises.iter().map(|noise| noise.0);
    mirror.noises.lock().unwrap().extend(heard);
    if mirror.is_doomed.swap(false, Relaxed) {
        // This is a panic that prints nothing.
        std::panic::resume_unwind(Box::new(()));
    }
}

fn earn(mut coins: (Changed<&Name>, Inc<&mut Coin>), noises: EventReader<Noise>) {
    let count = noises.len() as u8;
    coins.for_each(|(_, mut coin)| coin.0 = coin.0.wrapping_add(count + 1));
}

struct Peer {
    world: World,
    pipeline: Pipeline,
    snapshots: Vec<Snapshot>,
    saves: Vec<Vec<u8>>,
}

impl Peer {
    fn new(has_views: bool) -> Self {
        let mut world = World::new();
        world
            .register::<(Coin, Name, Shape, Score, Noise)>()
            .unwrap();
        world.register_relation::<ChildOf>().unwrap();
        world.register::<Disabled>().unwrap();
        let mut builder = Pipeline::builder().parallel().add_system(earn.every(2));
        if has_views {
            builder = builder.inject(Mirror::default()).add_system(views());
        }
        Self {
            pipeline: builder.build_and_init(&mut world).unwrap(),
            world,
            snapshots: Vec::new(),
            saves: Vec::new(),
        }
    }

    fn play(&mut self, op: u8, [a, b]: [Entity; 2], value: u8) -> Option<Entity> {
        let world = &mut self.world;
        let pick = |count: usize| usize::from(value) % count.max(1);
        match op {
            0 => return Some(world.spawn(Coin(value))),
            1 => return Some(world.spawn((Coin(value), Name(value), Shape(value)))),
            2 => return Some(world.spawn(Shape(value))),
            3 => _ = world.despawn(a),
            4 => _ = world.insert(a, Coin(value)),
            5 => _ = world.insert(a, Name(value)),
            6 => _ = world.insert(a, Shape(value)),
            7 => _ = world.remove::<Coin>(a),
            8 => _ = world.remove::<Name>(a),
            9 => _ = world.remove::<Shape>(a),
            10 => _ = world.get_mut::<Name>(a).map(|mut name| name.0 = value),
            11 => _ = world.insert(a, Disabled),
            12 => _ = world.remove::<Disabled>(a),
            13 => _ = world.link(a, ChildOf, b),
            14 if value < 64 => _ = world.remove_resource::<Score>(),
            14 => _ = world.insert_resource(Score(value)),
            SEND => world.send(Noise(value)),
            16 => _ = world.regroup(),
            17 | 18 => self.pipeline.run(world).unwrap(),
            19 | 20 => self.snapshots.push(world.snapshot().unwrap()),
            21 => self.saves.push(world.save(&SaveOptions::binary()).unwrap()),
            RESTORE..LOAD => {
                let snapshot = &self.snapshots[pick(self.snapshots.len())];
                world.restore(snapshot).unwrap();
            }
            _ => {
                let save = &self.saves[pick(self.saves.len())];
                world.load(save, &LoadOptions::replace()).unwrap();
            }
        }
        None
    }

    fn draw(&mut self, panics: bool, sent: &[u8]) {
        let mirror = self.pipeline.injected::<Mirror>().unwrap();
        mirror.is_doomed.store(panics, Relaxed);
        let draw = AssertUnwindSafe(|| self.pipeline.process::<Draw>(&mut self.world).unwrap());
        assert_eq!(catch_unwind(draw).is_err(), panics);
        if panics {
            self.pipeline.process::<Draw>(&mut self.world).unwrap();
        }

        let all = self.world.aspect::<(Entities, Opt<&Disabled>)>().entities();
        let world = &self.world;
        let table = |value_of: &dyn Fn(Entity) -> Option<u8>| -> BTreeMap<_, _> {
            let pairs = all.iter().map(|&entity| Some((entity, value_of(entity)?)));
            pairs.flatten().collect()
        };
        let coins = table(&|entity| Some(world.get::<Coin>(entity)?.0));
        assert_eq!(*mirror.coins.lock().unwrap(), coins);
        assert!(coins.keys().all(|&entity| world.has::<Sprite>(entity)));
        let names = table(&|entity| Some(world.get::<Name>(entity)?.0));
        assert_eq!(*mirror.names.lock().unwrap(), names);
        let enabled = |entity| !world.has::<Disabled>(entity);
        let shapes =
            table(&|entity| Some(world.get::<Shape>(entity).filter(|_| enabled(entity))?.0));
        assert_eq!(*mirror.shapes.lock().unwrap(), shapes);
        for child in &all {
            if let Some(parent) = world.links::<ChildOf>().target(child) {
                assert_eq!(mirror.parents.lock().unwrap().get(&child), Some(&parent));
            }
        }
        if let Some(score) = world.resource::<Score>() {
            assert_eq!(*mirror.score.lock().unwrap(), Some(score.0));
        }
        assert_eq!(std::mem::take(&mut *mirror.noises.lock().unwrap()), sent);
    }
}

fn views() -> ecs::SystemConfig {
    let coins = Mask::builder().inc::<Coin>().include_disabled();
    let everyone = Mask::builder().include_disabled();
    let shapes = Mask::builder().inc::<Shape>();
    let all_triggers = [Trigger::Entered, Trigger::Updated, Trigger::Left];
    SystemGroup::new("views")
        .add_system(forget_coins.reacts_to(&coins.build().unwrap(), [Trigger::Left]))
        .add_system(forget_names.reacts_to(&everyone.build().unwrap(), [Trigger::Left]))
        .add_system(copy_shapes.reacts_to(&shapes.build().unwrap(), all_triggers))
        .add_systems((listen, copy_parents, give_sprites))
        .add_system(copy_coins.after(forget_coins))
        .add_system(copy_names.after(forget_names))
        .add_system(copy_score.run_if(resource_changed::<Score>))
        .on::<Draw>()
        .view()
}

const SEND: u8 = 15;
const RESTORE: u8 = 22;
const LOAD: u8 = 25;
/// The operations below this are those of both peers.
const DRAW: u8 = 26;

fn check(ops: &[(u8, [u8; 2], u8)]) {
    let [mut server, mut client] = [false, true].map(Peer::new);
    let [_, first] = [&mut server, &mut client].map(|peer| peer.world.spawn(Coin(0)));
    let mut all = vec![first];
    let mut sent = Vec::new();
    let opening = [(1, [0; 2], 0), (19, [0; 2], 0), (21, [0; 2], 0)];
    for &(op, picks, value) in opening.iter().chain(ops).chain(&[(DRAW, [0; 2], 1)]) {
        if op >= DRAW {
            client.draw(value.is_multiple_of(4), &std::mem::take(&mut sent));
        } else {
            let ends = picks.map(|pick| all[all.len() - 1 - usize::from(pick) % all.len()]);
            let spawned = server.play(op, ends, value);
            assert_eq!(client.play(op, ends, value), spawned);
            all.extend(spawned);
            match op {
                SEND => sent.push(value),
                RESTORE.. => sent.clear(),
                _ => {}
            }
        }
        assert_eq!(
            client.world.checksum().unwrap(),
            server.world.checksum().unwrap()
        );
    }
    let [ours, theirs] = [client, server].map(|mut peer| {
        let save = peer.world.save(&SaveOptions::text()).unwrap();
        (String::from_utf8(save).unwrap(), peer.saves)
    });
    assert_eq!(ours.0, theirs.0);
    assert!(ours.1 == theirs.1);
}

proptest! {
    #![proptest_config(crate::common::seeded(80))]

    #[test]
    fn views_keep_a_mirror_and_steer_nothing(
        ops in prop::collection::vec((0..32_u8, [0..6_u8, 0..6_u8], any::<u8>()), 0..100),
    ) {
        // In a new pool, the first call of each batch is shared among the threads.
        crate::common::on_threads(2, || check(&ops));
    }
}
