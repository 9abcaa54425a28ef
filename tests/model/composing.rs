//! Disabled entities, required components and states against a model, through rollback and saves.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::{DespawnOnExit, Disabled, LoadOptions, SaveOptions, State, Trigger};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "room")]
struct Room(u8);

#[derive(TagComponent)]
#[component(save)]
#[meta(id = "unit")]
struct Unit;

#[derive(TagComponent)]
#[component(save, requires(Wool = Wool(7)))]
#[meta(id = "sheep")]
struct Sheep;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, track, requires(Fleas))]
#[meta(id = "wool")]
struct Wool(u8);

#[derive(TagComponent, Default)]
#[component(save, requires(Wool = Wool(1)))]
#[meta(id = "fleas")]
struct Fleas;

/// What systems are told in one frame.
#[derive(Clone, Debug, Default, PartialEq)]
struct Told {
    changes_of_room: Vec<(&'static str, u8)>,
    changed: BTreeSet<Entity>,
    updated: BTreeSet<Entity>,
    left: BTreeSet<Entity>,
}

fn pipeline(world: &mut World) -> Pipeline {
    let woolly = Mask::builder().inc::<Wool>().build().unwrap();
    let mut builder = Pipeline::builder().add_state(Room(0)).add_systems((
        (|wool: Changed<&Wool>, mut told: Lent<Told>| told.changed.extend(wool.entities()))
            .named("changed"),
        (|all: Collected, mut told: Lent<Told>| told.updated.extend(all))
            .named("updated")
            .reacts_to(&woolly, [Trigger::Updated]),
        (|all: Collected, mut told: Lent<Told>| told.left.extend(all))
            .named("left")
            .reacts_to(&woolly, [Trigger::Left]),
    ));
    for room in 0..3 {
        let tell = |word| move |mut told: Lent<Told>| told.changes_of_room.push((word, room));
        builder = builder.add_systems((
            tell("exit").on_exit(Room(room)),
            tell("enter").on_enter(Room(room)),
            tell("in").in_state(Room(room)),
        ));
    }
    world.register::<(Unit, Sheep)>().unwrap();
    builder.build_and_init(world).unwrap()
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Row {
    is_sheep: bool,
    wool: Option<u8>,
    has_fleas: bool,
    is_disabled: bool,
    room: Option<u8>,
}

#[derive(Clone, Default)]
struct Model {
    rows: BTreeMap<Entity, Row>,
    /// `None` before the first frame.
    room: Option<u8>,
    next_room: Option<u8>,
    unseen: Told,
}

impl Model {
    fn is_seen(&self, e: Entity) -> bool {
        self.rows
            .get(&e)
            .is_some_and(|row| row.wool.is_some() && !row.is_disabled)
    }

    /// Changes a row, and notes what the change means to systems.
    fn change(&mut self, e: Entity, change: impl FnOnce(&mut Row)) {
        let was_seen = self.is_seen(e);
        self.rows.get_mut(&e).map(change);
        self.unseen
            .left
            .extend((was_seen && !self.is_seen(e)).then_some(e));
        if self.rows.get(&e).is_none_or(|row| row.wool.is_none()) {
            self.unseen.updated.remove(&e);
            self.unseen.changed.remove(&e);
        }
    }

    fn set_wool(&mut self, e: Entity, wool: u8) {
        let Some(row) = self.rows.get_mut(&e) else {
            return;
        };
        match row.wool.replace(wool) {
            Some(_) => _ = self.unseen.updated.insert(e),
            None => row.has_fleas = true,
        }
        self.unseen.changed.insert(e);
    }

    fn make_sheep(&mut self, e: Entity) {
        if let Some(row) = self.rows.get_mut(&e)
            && !std::mem::replace(&mut row.is_sheep, true)
            && row.wool.is_none()
        {
            self.set_wool(e, 7);
        }
    }

    fn despawn(&mut self, e: Entity) {
        self.change(e, |row| row.wool = None);
        self.rows.remove(&e);
    }

    fn frame(&mut self) -> Told {
        let mut changes_of_room = Vec::new();
        let (old, next) = (self.room.unwrap_or(0), self.next_room.take());
        if next.is_some() && self.room.is_some() {
            changes_of_room.push(("exit", old));
            let scoped = self
                .rows
                .clone()
                .into_iter()
                .filter(|(_, row)| row.room == Some(old));
            scoped.for_each(|(e, _)| self.despawn(e));
        }
        let room = next.unwrap_or(old);
        if self.room.replace(room).is_none() || next.is_some() {
            changes_of_room.push(("enter", room));
        }
        changes_of_room.push(("in", room));
        let unseen = std::mem::take(&mut self.unseen);
        let [changed, updated] = [unseen.changed, unseen.updated].map(|all| {
            all.into_iter()
                .partition::<BTreeSet<_>, _>(|&e| self.is_seen(e))
        });
        (self.unseen.changed, self.unseen.updated) = (changed.1, updated.1);
        Told {
            changes_of_room,
            changed: changed.0,
            updated: updated.0,
            left: unseen.left,
        }
    }
}

fn insert<T: Component>(world: &mut World, e: Entity, value: T, route: u8) {
    let mut value = Some(value);
    let mut value = move || value.take().unwrap();
    match route % 3 {
        0 => _ = world.insert(e, value()),
        1 => world
            .run_once(move |mut pool: Opt<&mut T>| _ = pool.insert(e, value()))
            .unwrap(),
        _ => world
            .run_once(move |mut commands: Commands| commands.insert(e, value()))
            .unwrap(),
    }
}

fn verify(world: &World, model: &Model) {
    let all = world.aspect_ref::<(Entities, Opt<&Disabled>)>();
    let row = |(e, disabled): (Entity, Option<&Disabled>)| {
        let (wool, room) = (world.get::<Wool>(e), world.get::<DespawnOnExit<Room>>(e));
        (
            e,
            Row {
                is_sheep: world.has::<Sheep>(e),
                wool: wool.map(|wool| wool.0),
                has_fleas: world.has::<Fleas>(e),
                is_disabled: disabled.is_some(),
                room: room.map(|room| room.0.0),
            },
        )
    };
    assert_eq!(BTreeMap::from_iter(all.iter().map(row)), model.rows);
    let walked = world.aspect_ref::<(Entities, Inc<&Wool>)>();
    assert!(
        BTreeSet::from_iter(walked.iter().map(|(e, _)| e))
            .into_iter()
            .eq(model.rows.keys().copied().filter(|&e| model.is_seen(e)))
    );
}

proptest! {
    #![proptest_config(crate::common::seeded(200))]

    #[test]
    fn a_composed_game_agrees_with_its_model(ops in prop::collection::vec((0..27_u8, any::<u8>(), 0..6_u8), 0..120)) {
        let (mut world, mut model) = (World::new(), Model::default());
        let mut pipeline = pipeline(&mut world);
        let mut all = vec![Entity::from_bits(u64::MAX).unwrap()];
        let mut kept = (world.snapshot().unwrap(), model.clone(), all.clone());
        for (op, pick, value) in ops {
            let e = all[all.len() - 1 - usize::from(pick) % all.len().min(5)];
            match op {
                0..2 => {
                    let (room, is_sheep) = (value % 3, op == 0);
                    let rest = (Unit, DespawnOnExit(Room(room)));
                    let e = if is_sheep { world.spawn((rest, Sheep)) } else { world.spawn(rest) };
                    model.rows.insert(e, Row { room: Some(room), ..Row::default() });
                    is_sheep.then(|| model.make_sheep(e));
                    all.push(e);
                }
                2 => { world.despawn(e); model.despawn(e); }
                3 => { insert(&mut world, e, Sheep, value); model.make_sheep(e); }
                4..7 => { insert(&mut world, e, Wool(value), value); model.set_wool(e, value); }
                7..10 => { insert(&mut world, e, Disabled, value); model.change(e, |row| row.is_disabled = true); }
                10..13 => { world.remove::<Disabled>(e); model.change(e, |row| row.is_disabled = false); }
                13 => { world.remove::<Wool>(e); model.change(e, |row| row.wool = None); }
                14 => { world.remove::<Fleas>(e); model.change(e, |row| row.has_fleas = false); }
                15 => { world.remove::<Sheep>(e); model.change(e, |row| row.is_sheep = false); }
                16 => {
                    world.resource_mut::<State<Room>>().unwrap().set(Room(value % 3));
                    model.next_room = Some(value % 3);
                }
                17 => _ = world.regroup(),
                18 => kept = (world.snapshot().unwrap(), model.clone(), all.clone()),
                19 => {
                    world.restore(&kept.0).unwrap();
                    (model, all) = (kept.1.clone(), kept.2.clone());
                }
                20..22 => {
                    let form = if op == 20 { SaveOptions::binary() } else { SaveOptions::text() };
                    let (save, checksum) = (world.save(&form).unwrap(), world.checksum().unwrap());
                    world = World::new();
                    pipeline = self::pipeline(&mut world);
                    world.load(save, &LoadOptions::replace()).unwrap();
                    prop_assert_eq!(world.checksum().unwrap(), checksum);
                }
                _ => {
                    let mut told = Told::default();
                    pipeline.lend(&mut told).run(&mut world).unwrap();
                    prop_assert_eq!(told, model.frame());
                }
            }
            verify(&world, &model);
        }
    }
}
