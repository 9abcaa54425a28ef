//! A server plays straight on. A client does the same, but it also draws, saves, loads and rolls back. They agree.

use ecs::prelude::*;
use ecs::{LoadOptions, SaveOptions, Trigger};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "room")]
struct Room(u8);

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "coin", track)]
struct Coin(u8);

#[derive(TagComponent)]
#[component(save = "orc", requires(Coin = Coin(1)))]
struct Orc;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save = "order")]
struct Order(u8);

/// A hash of all that the systems have been told, in order.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "story")]
struct Story(u64);

impl Story {
    fn tell(&mut self, number: u64) {
        self.0 = (self.0 ^ number)
            .wrapping_mul(0x0100_0000_01b3)
            .rotate_left(7);
    }

    fn tell_of(&mut self, entities: impl IntoIterator<Item = Entity>) {
        entities
            .into_iter()
            .for_each(|entity| self.tell(entity.to_bits()));
        self.tell(0);
    }
}

#[derive(Component)]
#[component(transient)]
struct Sprite;

#[derive(Relation)]
#[relation(transient, on_target_despawn = despawn)]
struct PinnedTo;

#[derive(Component, Clone, PartialEq)]
#[component(transient)]
struct Overlay(u8);

#[derive(System)]
#[system(init)]
struct SetUp;

impl SetUp {
    fn init(&self, world: &mut World) {
        world.insert_resource(Story(1));
        world.spawn(Orc);
    }
}

fn track(
    added: Added<&Coin>,
    changed: Changed<&Coin>,
    removed: Removed<&Coin>,
    mut story: ResMut<Story>,
) {
    for seen in [added.entities(), changed.entities(), removed.entities()] {
        story.tell_of(seen);
    }
}

fn obey(orders: EventReader<Order>, mut control: Control, mut story: ResMut<Story>) {
    for order in orders.iter() {
        story.tell(order.0.into());
        control.set_enabled(walk, order.0 % 2 == 0);
    }
}

fn walk(all: Entities, mut story: ResMut<Story>) {
    story.tell_of(all.entities());
}

fn react(collected: Collected, mut story: ResMut<Story>) {
    story.tell_of(collected);
}

struct Peer {
    world: World,
    /// After some loads, this is built only when the next frame is due.
    pipeline: Option<Pipeline>,
    draws: bool,
}

impl Peer {
    fn new(draws: bool) -> Self {
        let mut world = World::new();
        world
            .register::<(Coin, Orc, Order, Story, State<Room>, DespawnOnExit<Room>)>()
            .unwrap();
        Self {
            world,
            pipeline: None,
            draws,
        }
    }

    fn build(&mut self) -> Pipeline {
        let rich = Mask::builder().inc::<Coin>().build().unwrap();
        let react = react.reacts_to(&rich, [Trigger::Entered, Trigger::Left]);
        let systems = (SetUp, track, obey.every(2), walk, react.every(3));
        let mut builder = Pipeline::builder().add_state(Room(0)).add_systems(systems);
        for room in 0..2 {
            let tell = move |mut story: ResMut<Story>| story.tell(room.into());
            builder = builder.add_system(tell.named(&format!("enter {room}")).on_enter(Room(room)));
        }
        if self.draws {
            builder = builder.add_state(Overlay(0));
        }
        builder.build_and_init(&mut self.world).unwrap()
    }

    fn play(&mut self, op: u8, [a, b]: [Entity; 2], value: u8) -> Option<Entity> {
        let world = &mut self.world;
        match op {
            0 => return Some(world.spawn(())),
            1 => return Some(world.spawn(Coin(value))),
            2 => return Some(world.spawn((Orc, DespawnOnExit(Room(value % 2))))),
            3 => _ = world.despawn(a),
            4 => _ = world.insert(a, Coin(value)),
            5 | 6 => _ = world.remove::<Coin>(a),
            7 => _ = world.insert(a, Orc),
            8 => _ = world.remove::<Orc>(a),
            9 => _ = world.insert(a, Disabled),
            10 => _ = world.remove::<Disabled>(a),
            11 => _ = world.link(a, ChildOf, b),
            12 => world.send(Order(value)),
            13 => world
                .resource_mut::<State<Room>>()
                .unwrap()
                .set(Room(value % 2)),
            14 => _ = world.regroup(),
            15 => world.flush(),
            _ => {
                let mut pipeline = self.pipeline.take().unwrap_or_else(|| self.build());
                pipeline.run(&mut self.world).unwrap();
                self.pipeline = Some(pipeline);
            }
        }
        None
    }

    fn draw(&mut self, [a, b]: [Entity; 2], value: u8) {
        let world = &mut self.world;
        // An entity that has only ever had transient components is not one of the simulation.
        if !world.has::<Coin>(a) || !world.has::<Coin>(b) {
            world.remove::<Sprite>(a);
            return;
        }
        match value % 4 {
            0 => _ = world.insert(a, Sprite),
            1 => _ = world.link(a, PinnedTo, b),
            2 => _ = world.insert(a, DespawnOnExit(Overlay(0))),
            _ => {
                _ = world
                    .resource_mut::<State<Overlay>>()
                    .map(|state| state.set(Overlay(value / 4)))
            }
        }
    }

    fn save_and_load(&mut self, value: u8) {
        let form = if value.is_multiple_of(2) {
            SaveOptions::binary()
        } else {
            SaveOptions::text()
        };
        let save = self.world.save(&form).unwrap();
        // A quick load keeps the world. Otherwise the game is started again, and builds its pipeline early or late.
        if value / 2 > 0 {
            *self = Self::new(self.draws);
        }
        if value / 2 == 1 {
            self.pipeline = Some(self.build());
        }
        self.world.load(save, &LoadOptions::replace()).unwrap();
    }

    fn take_a_detour(&mut self, ends: [Entity; 2], ops: [u8; 2], value: u8) {
        let snapshot = self.world.snapshot().unwrap();
        for op in ops {
            self.play(op % PLAYING, ends, value);
            self.draw(ends, value);
        }
        self.world.restore(&snapshot).unwrap();
    }
}

/// The operations below this are those of both peers.
const PLAYING: u8 = 21;

proptest! {
    #![proptest_config(crate::common::seeded(200))]

    #[test]
    fn a_client_that_draws_saves_and_rolls_back_agrees_with_its_server(
        ops in prop::collection::vec((0..32_u8, any::<[u8; 2]>(), 0..8_u8), 0..100),
    ) {
        let [mut server, mut client] = [false, true].map(|draws| {
            let mut peer = Peer::new(draws);
            peer.pipeline = Some(peer.build());
            peer
        });
        let mut all = server.world.aspect::<Entities>().entities().to_vec();
        for (op, picks, value) in ops {
            let ends = picks.map(|pick| all[all.len() - 1 - usize::from(pick) % all.len().min(5)]);
            match op {
                ..PLAYING => {
                    let spawned = server.play(op, ends, value);
                    prop_assert_eq!(client.play(op, ends, value), spawned);
                    all.extend(spawned);
                }
                PLAYING..27 => client.draw(ends, value),
                27..30 => client.save_and_load(value),
                _ => client.take_a_detour(ends, picks, value),
            }
            prop_assert_eq!(client.world.diff(&server.world).unwrap(), None);
        }
    }
}
