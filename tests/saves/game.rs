//! A small game that uses every feature, and whose course depends on all that its systems see.
//!
//! The committed saves hold these types, so changing one takes a new `version`.

use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::time::Duration;

use ecs::Trigger;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, track)]
#[meta(id = "position")]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save, unique)]
#[meta(id = "name")]
pub struct Name(pub String);

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save, index, storage = Packed)]
#[meta(id = "team")]
pub struct Team(pub u8);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, storage = crate::common::Tree<Plan>)]
#[meta(id = "plan")]
pub enum Plan {
    Rest,
    Follow(Entity),
    Choose {
        options: Vec<Plan>,
        grudges: HashMap<Entity, Option<Box<Plan>>>,
    },
}

#[derive(TagComponent)]
#[component(save)]
#[meta(id = "mark")]
pub struct Mark;

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(save, many_to_many)]
#[meta(id = "likes")]
pub struct Likes(pub u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "shout")]
pub struct Shout(pub Entity);

#[derive(Component, Serialize, Deserialize)]
#[component(save, event_lifetime = 3)]
#[meta(id = "echo")]
pub struct Echo(pub u8);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "every_shape")]
pub enum EveryShape {
    Unit,
    Numbers(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, f32, f64),
    Texts {
        letter: char,
        text: String,
        bytes: CString,
        truth: bool,
    },
    Lists(Vec<Option<Self>>, BTreeMap<u8, ()>),
    Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        first: Option<u8>,
        loose: Loose,
    },
    Newtype(Team),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Loose {
    Number(u8),
    Text(String),
}

/// The game's dice, into which everything that a system sees is stirred.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "fate")]
pub struct Fate(pub u64);

impl Fate {
    fn stir(&mut self, seen: impl IntoIterator<Item = Entity>) {
        for entity in seen {
            self.0 ^= entity.to_bits();
            self.roll(1);
        }
    }

    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }
}

fn act(world: &mut World) {
    let mut fate = *world.resource::<Fate>().unwrap();
    for _ in 0..12 {
        let all = world.aspect::<Entities>().entities();
        let [a, b] = [(); 2].map(|()| {
            all.get(fate.roll(all.len().max(1)))
                .copied()
                .unwrap_or_else(|| world.spawn(Mark))
        });
        let number = fate.roll(5) as u8;
        let position = Position {
            x: number.into(),
            y: 0.1,
        };
        match fate.roll(14) {
            0 => _ = world.spawn_batch((0..number * 5).map(|_| (position, Mark))),
            1 => _ = world.spawn((position, Team(number))),
            2 => _ = world.try_spawn((Name(format!("n{number}")), Plan::Follow(a))),
            3 | 4 => _ = world.despawn(a),
            5 => _ = world.insert(a, position),
            6 => {
                _ = world
                    .get_mut::<Position>(a)
                    .map(|mut position| position.x += 0.3)
            }
            7 => _ = world.remove::<Position>(a),
            8 => _ = world.insert(a, Team(number)),
            9 => _ = world.link(a, ChildOf, b),
            10 => _ = world.link(a, Likes(number), b),
            11 => world.send(Shout(a)),
            12 => {
                _ = world.insert(
                    a,
                    Plan::Choose {
                        options: vec![Plan::Rest, Plan::Follow(b)],
                        grudges: HashMap::from([(b, None)]),
                    },
                )
            }
            _ => _ = world.remove::<Mark>(a),
        }
    }
    match fate.roll(8) {
        0 => _ = world.regroup(),
        1 => _ = world.regroup_at_most(5),
        _ => {}
    }
    world.insert_resource(fate);
}

fn track(
    added: Added<&Position>,
    changed: Changed<&Position>,
    removed: Removed<&Position>,
    mut fate: ResMut<Fate>,
) {
    [added.entities(), changed.entities(), removed.entities()]
        .into_iter()
        .for_each(|seen| fate.stir(seen));
}

fn look(
    teams: &Index<Team>,
    names: &Index<Name>,
    tree: &Links<ChildOf>,
    likes: &Links<Likes>,
    marked: Inc<&Mark>,
    mut fate: ResMut<Fate>,
) {
    fate.stir(teams.all(&Team(1)).chain(names.get(&Name("n2".into()))));
    fate.stir(
        tree.parents_first()
            .map(|(child, _)| child)
            .chain(likes.iter().map(|(_, _, idol)| idol)),
    );
    fate.stir(marked.entities());
}

fn listen(shouts: EventReader<Shout>, mut fate: ResMut<Fate>) {
    fate.stir(shouts.iter().map(|shout| shout.0));
}

fn react(collected: Collected, mut fate: ResMut<Fate>) {
    fate.stir(collected);
}

pub fn empty_world() -> World {
    let mut world = World::new();
    world
        .register::<(
            Position,
            Name,
            Team,
            Plan,
            Mark,
            Shout,
            Fate,
            Echo,
            EveryShape,
        )>()
        .unwrap();
    world.register_relation::<Likes>().unwrap();
    world
}

pub struct Game {
    pub world: World,
    pipeline: Pipeline,
}

impl Game {
    pub fn on(mut world: World) -> Self {
        let teamed = Mask::builder().inc::<Team>().build().unwrap();
        let builder = Pipeline::builder()
            .parallel()
            .add_system(track)
            .add_system(listen)
            .add_system(act)
            .add_system(track.every(3))
            .add_system(listen.fixed_step(Duration::from_secs(7), 1, || Duration::from_secs(2)))
            .add_system(
                react
                    .reacts_to(&teamed, [Trigger::Entered, Trigger::Left])
                    .every(4),
            )
            .add_system(look);
        Self {
            pipeline: builder.build_and_init(&mut world).unwrap(),
            world,
        }
    }

    pub fn new(seed: u64) -> Self {
        let mut world = empty_world();
        world.insert_resource(Fate(seed));
        Self::on(world)
    }

    pub fn after(frames: usize) -> Self {
        let mut game = Self::new(1);
        game.play(frames);
        game
    }

    /// Whether the names in a loaded save have been damaged so that the pipeline refuses to run.
    pub fn suspects_a_rename(&mut self) -> bool {
        let save = self.world.save(&ecs::SaveOptions::binary());
        save.is_err_and(|error| error.to_string().contains("retired_system"))
    }

    /// The checksum after each frame.
    pub fn play(&mut self, frames: usize) -> Vec<u64> {
        let frame = |_| {
            self.pipeline
                .run(&mut self.world)
                .and_then(|()| self.world.checksum())
                .unwrap()
        };
        (0..frames).map(frame).collect()
    }
}
