//! Random games, against a plain record of what each client was allowed to see in each tick.
//!
//! `NET_GAMES` says how many are played, and `NET_SEED` with which seed the first is.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::{ComponentId, Definition, Holder, LoadOptions, SaveOptions, Snapshot, Value};
use ecs_net::{ClientId, FromClient, LossyLink, Owner, Replicated, Room};
use fastrand::Rng;

use crate::game::*;
use crate::harness::{Ear, Net, Player};

/// An entity, with the server's handles.
#[derive(Clone, Debug, PartialEq)]
struct Portrait {
    position: Option<Position>,
    /// The values without handles, as text.
    plain: String,
    /// What `Follows` and `Order` name. The inner `None` is an entity that the world does not have.
    named: [Option<Option<Entity>>; 2],
    seat: Option<Seat>,
    links: Vec<(String, Entity)>,
    sources: Vec<Entity>,
}

fn portrait(
    world: &World,
    entity: Entity,
    is_owned: bool,
    curse: ComponentId,
    remote: impl Fn(Entity) -> Option<Entity>,
) -> Portrait {
    let plain = (
        world.get::<Health>(entity),
        world
            .get::<Blob>(entity)
            .map(|blob| (blob.0.len(), blob.0.first())),
        world.get::<Bullet>(entity),
        world.get::<Owner>(entity),
        world.get::<Purse>(entity).filter(|_| is_owned),
        world.has::<Knight>(entity),
        world.has::<Disabled>(entity),
        world.has::<Order>(entity),
        world.get_by_id(entity, curse),
    );
    let ward = match world.get(entity) {
        Some(&Order::Guard { ward }) => Some(ward),
        _ => None,
    };
    let follows = world.get::<Follows>(entity).map(|follows| follows.0);
    let tree = world.links::<ChildOf>();
    let debts = world.links::<Owes>();
    let parent = tree
        .target(entity)
        .map(|parent| ("parent".to_owned(), parent));
    let owed = debts
        .targets(entity)
        .map(|(to, owes)| (owes.0.to_string(), to));
    let links = parent.into_iter().chain(owed);
    let sources = tree
        .children(entity)
        .chain(debts.sources(entity).map(|own| own.0));
    Portrait {
        position: world.get(entity).copied(),
        plain: format!("{plain:?}"),
        named: [follows, ward].map(|named| named.map(&remote)),
        seat: world.get(entity).copied(),
        links: links
            .filter_map(|(data, to)| Some((data, remote(to)?)))
            .collect(),
        sources: sources.filter_map(&remote).collect(),
    }
}

/// What the model knows of one client.
struct Seen {
    rooms: BTreeSet<Room>,
    choices: BTreeMap<Entity, bool>,
    /// Each way in which each entity has been while the client could see it.
    past: BTreeMap<Entity, Vec<Portrait>>,
    predicts: bool,
    ear: Ear<Shout>,
    /// The numbers of the events that it has yet to get, and of the requests that it has yet to get through.
    events: BTreeSet<u32>,
    requests: BTreeSet<u32>,
}

struct Model {
    net: Net,
    random: Rng,
    seen: BTreeMap<ClientId, Seen>,
    curse: ComponentId,
    interpolates: bool,
    snapshot: Option<Snapshot>,
    ear: Ear<FromClient<Shout>>,
    shouts: u32,
    /// As of the last tick.
    replicated: Vec<Entity>,
    /// A dead handle, which tells the server's events from a client's own requests.
    nobody: Entity,
}

fn replicated(world: &World) -> Vec<Entity> {
    let holders = world
        .holders_of(ComponentId::of::<Replicated>())
        .into_iter();
    let entity = |holder| match holder {
        Holder::Entity(entity) => entity,
        _ => unreachable!(),
    };
    holders.map(entity).collect()
}

impl Model {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut world = World::new();
        let nobody = world.spawn(());
        world.despawn(nobody);
        let curse = Definition::new("mod.curse")
            .field("turns", 0)
            .field("word", "");
        let curse = world.define(curse).unwrap();
        let mut protocol = with_input().component_by_id(curse);
        let interpolates = random.u8(..3) == 0;
        if interpolates {
            protocol = smooth(protocol);
        }
        let mut net = Net::playing(protocol, rules(6).parallel(), world);
        net.server
            .set_send_interval(random.u32(..6).saturating_sub(3) + 1)
            .unwrap();
        net.server.keep_past(random.usize(..3));
        Self {
            ear: Ear::new(&mut net.world),
            net,
            random,
            seen: BTreeMap::new(),
            curse,
            interpolates,
            snapshot: None,
            shouts: 0,
            replicated: Vec::new(),
            nobody,
        }
    }

    fn join(&mut self, world: World) {
        let random = &mut self.random;
        let player = self.net.join_with(world);
        let (seed, loss, delay) = (random.u64(..), random.f64() * 0.3, random.u32(..4));
        let link = |side| LossyLink::new(seed ^ side).loss(loss).doubling(0.1);
        player.set_links(|side| link(side).delay(delay..=2 * delay));
        let predicts = random.bool();
        if predicts {
            player.client.predict(rules(6)).unwrap();
        }
        let mut ear = Ear::new(&mut player.world);
        ear.heard(&mut player.world);
        let seen = Seen {
            rooms: BTreeSet::new(),
            choices: BTreeMap::new(),
            past: BTreeMap::new(),
            predicts,
            ear,
            events: BTreeSet::new(),
            requests: BTreeSet::new(),
        };
        let id = player.id;
        self.seen.insert(id, seen);
        let budget = [256, 400, 1500, 32_768][random.usize(..4)];
        self.net.server.set_budget(id, budget).unwrap();
        self.net.spawn_hero(self.net.players.len() - 1);
    }

    fn change_the_world(&mut self) {
        let Self { net, random, .. } = self;
        let world = &mut net.world;
        let all = replicated(world);
        let Some((a, b)) = random
            .choice(&all)
            .copied()
            .zip(random.choice(&all).copied())
        else {
            world.spawn(Replicated);
            return;
        };
        let number = random.u8(..4);
        // A change that the world refuses, such as a cycle, is simply not made.
        match random.u8(..30) {
            0..3 if all.len() < 40 => drop(world.spawn((Replicated, at(random.f32()), Follows(a)))),
            3 => drop(world.spawn_child(a, (Replicated, Knight, Room(number.into())))),
            4 => drop(world.despawn(a)),
            5 => drop(world.remove::<Replicated>(a)),
            6 => drop(world.insert(a, Health(number.into()))),
            7 => drop(world.remove::<Health>(a)),
            8 => drop(world.insert(
                a,
                Position {
                    x: number.into(),
                    y: random.u8(..2).into(),
                },
            )),
            9 => drop(world.insert(a, Follows(b))),
            10 => drop(world.insert(a, Blob(vec![number; [0, 60, 200, 1500][random.usize(..4)]]))),
            11 => drop(world.remove_bundle::<(Blob, Order, Seat, Disabled)>(a)),
            12 => drop(world.insert(a, Purse(number.into()))),
            13 => drop(world.insert(
                a,
                [Order::Rest, Order::Guard { ward: b }][random.usize(..2)].clone(),
            )),
            14 => drop(world.insert(a, Seat(number))),
            15 => drop(world.insert(a, Knight)),
            16 => drop(world.link(a, ChildOf, b)),
            17 => drop(world.unlink_all::<ChildOf>(a)),
            18 | 19 => drop(world.link(a, Owes(number.into()), b)),
            20 => drop(world.unlink_all::<Owes>(a)),
            21 => world
                .links_mut::<ChildOf>()
                .sort_sources_by_key(a, |_| random.u8(..)),
            22 => world
                .links_mut::<Owes>()
                .sort_sources_by_key(a, |_| random.u8(..)),
            23 => drop(world.insert(a, Room(number.into()))),
            24 => drop(world.remove::<Room>(a)),
            25 if number == 0 => drop(world.remove_resource::<Score>()),
            25 => drop(world.insert_resource(Score(number.into()))),
            26 => drop(world.insert_by_id(a, self.curse, Value::record([("turns", number)]))),
            27 => drop(world.set_field(a, self.curse, "word", "hex".repeat(number.into()))),
            // A bullet that sleeps would never end.
            28 if !world.has::<Bullet>(a) => drop(world.set_tree_enabled(a, number > 0)),
            _ => drop(world.regroup()),
        }
    }

    fn change_a_client(&mut self) {
        let Self { net, random, .. } = self;
        let Some(index) = random.choice(0..net.players.len()) else {
            return self.join(World::new());
        };
        let has_room = net.players.len() < 4;
        let player = &mut net.players[index];
        let id = player.id;
        let seen = self.seen.get_mut(&id).unwrap();
        let room = Room(random.u64(..4));
        let Some(entity) = random.choice(replicated(&net.world)) else {
            return;
        };
        match random.u8(..40) {
            0 => {
                self.seen.remove(&id);
                let world = net.leave(index).world;
                self.join(world);
            }
            1 => drop((self.seen.remove(&id), net.leave(index))),
            2..5 if has_room => self.join(World::new()),
            5..11 => drop((seen.rooms.insert(room), net.server.join(id, room))),
            11..15 => drop((seen.rooms.remove(&room), net.server.leave(id, room))),
            15..21 => {
                let is_visible = random.bool();
                seen.choices.insert(entity, is_visible);
                net.server.set_visible(id, entity, is_visible);
            }
            21..24 => drop((
                seen.choices.remove(&entity),
                net.server.reset_visible(id, entity),
            )),
            24..27 => drop(net.world.insert(entity, Owner(id))),
            27 => drop(net.world.remove::<Owner>(entity)),
            28..32 => {
                self.shouts += 1;
                seen.requests.insert(self.shouts);
                player.world.send(Shout(self.shouts, Vec::new()));
            }
            _ => {
                let keys = Keys {
                    heading: random.i8(-1..=1),
                    shots: random.u8(..4) / 3,
                };
                player.client.set_input(keys).unwrap();
            }
        }
    }

    fn turn_back_time(&mut self) {
        let world = &mut self.net.world;
        match (self.random.u8(..60), &self.snapshot) {
            (0 | 1, _) => self.snapshot = Some(world.snapshot().unwrap()),
            (2, Some(snapshot)) => world.restore(snapshot).unwrap(),
            (3, _) => {
                let save = world.save(&SaveOptions::binary()).unwrap();
                world.load(save, &LoadOptions::replace()).unwrap();
            }
            _ => {}
        }
    }

    fn visible(&self, id: ClientId) -> BTreeSet<Entity> {
        let (world, seen) = (&self.net.world, &self.seen[&id]);
        let is_visible = |entity: &Entity| {
            let is_near = world
                .get::<Room>(*entity)
                .is_none_or(|room| seen.rooms.contains(room));
            let by_rule = is_near || world.get(*entity) == Some(&Owner(id));
            seen.choices.get(entity).copied().unwrap_or(by_rule)
        };
        replicated(world).into_iter().filter(is_visible).collect()
    }

    fn on_server(&self, id: ClientId, entity: Entity, keeps: impl Fn(Entity) -> bool) -> Portrait {
        let world = &self.net.world;
        let is_owned = world.get(entity) == Some(&Owner(id));
        portrait(world, entity, is_owned, self.curse, |own| {
            keeps(own).then_some(own)
        })
    }

    fn on_client(&self, player: &Player) -> BTreeMap<Entity, Portrait> {
        let remote = |local| player.client.remote(local);
        let each = replicated(&player.world).into_iter().filter_map(|local| {
            Some((
                remote(local)?,
                portrait(&player.world, local, true, self.curse, remote),
            ))
        });
        each.collect()
    }

    fn tick(&mut self) {
        self.net.serve();
        for request in self.ear.heard(&mut self.net.world) {
            let due = self
                .seen
                .get_mut(&request.client)
                .unwrap()
                .requests
                .pop_first();
            assert_eq!(due, Some(request.event.0));
        }
        // A choice that shows an entity ends with its life, as a restore may give its handle to another.
        let world = &self.net.world;
        let has_died =
            |entity: &Entity| self.replicated.contains(entity) && !world.is_alive(*entity);
        for seen in self.seen.values_mut() {
            seen.choices
                .retain(|entity, is_visible| !(*is_visible && has_died(entity)));
        }
        self.replicated = replicated(world);
        for id in Vec::from_iter(self.seen.keys().copied()) {
            for entity in self.visible(id) {
                let now = self.on_server(id, entity, |_| true);
                let past = self
                    .seen
                    .get_mut(&id)
                    .unwrap()
                    .past
                    .entry(entity)
                    .or_default();
                if past.last() != Some(&now) {
                    past.push(now);
                }
            }
        }
        self.net.carry();
        for player in &mut self.net.players {
            let seen = self.seen.get_mut(&player.id).unwrap();
            for shout in seen.ear.heard(&mut player.world) {
                if shout.1.len() == 1 {
                    assert_eq!(seen.events.pop_first(), Some(shout.0));
                }
            }
            player.world.flush();
        }
        self.net
            .players
            .iter()
            .for_each(|player| self.check_past(player));
    }

    /// Each entity is as it was at some tick, as far as the client has the others that this involves.
    fn check_past(&self, player: &Player) {
        let seen = &self.seen[&player.id];
        for (entity, shown) in self.on_client(player) {
            let past = &seen.past[&entity];
            let owner = format!("{:?}", Owner(player.id));
            if seen.predicts && past.iter().any(|real| real.plain.contains(&owner)) {
                continue;
            }
            let is_it = |real: &Portrait| {
                let named = real
                    .named
                    .map(|named| named.map(|own| own.filter(|&own| player.has(own))));
                real.plain == shown.plain
                    && named == shown.named
                    && (self.interpolates || real.position == shown.position)
                    && (shown.seat.is_none() || real.seat == shown.seat)
                    && shown.links.iter().all(|link| real.links.contains(link))
            };
            assert!(
                past.iter().any(is_it),
                "{entity} was never {shown:#?}, but {past:#?}"
            );
        }
    }

    fn shout(&mut self) {
        self.shouts += 1;
        self.net.world.send(Shout(self.shouts, vec![self.nobody]));
        self.seen
            .values_mut()
            .for_each(|seen| _ = seen.events.insert(self.shouts));
    }

    /// How the first client that does not have exactly the server's state differs.
    fn disagreement(&self) -> Option<String> {
        self.net.players.iter().find_map(|player| {
            let visible = self.visible(player.id);
            let keeps = |entity| visible.contains(&entity);
            let real = visible
                .iter()
                .map(|&own| (own, self.on_server(player.id, own, keeps)));
            let real = BTreeMap::from_iter(real);
            let shown = self.on_client(player);
            let seen = &self.seen[&player.id];
            let scores = [&self.net.world, &player.world].map(World::resource::<Score>);
            let differing = real
                .keys()
                .chain(shown.keys())
                .find(|own| real.get(own) != shown.get(own));
            if let Some(entity) = differing {
                return Some(format!(
                    "{entity}: {:#?} is {:#?}",
                    real.get(entity),
                    shown.get(entity)
                ));
            }
            let is_done = seen.events.is_empty() && seen.requests.is_empty();
            let agrees = is_done && scores[0] == scores[1] && player.world.len() == real.len();
            (!agrees).then(|| {
                format!(
                    "{:?} {:?} {scores:?} {:?}",
                    seen.events, seen.requests, player.world
                )
            })
        })
    }

    fn play(&mut self) {
        for _ in 0..120 {
            self.turn_back_time();
            (0..self.random.u8(..6)).for_each(|_| self.change_the_world());
            if self.random.bool() {
                self.change_a_client();
            }
            if self.random.u8(..5) == 0 {
                self.shout();
            }
            self.tick();
        }
        for player in &mut self.net.players {
            player.client.set_input(Keys::default()).unwrap();
        }
        // A restore may have brought back keys that are held down.
        let mut keys = self.net.world.aspect::<(Inc<&mut Keys>, Opt<&Disabled>)>();
        keys.for_each(|(keys, _)| *keys = Keys::default());
        let mut agreed = 0;
        for _ in 0..1500 {
            self.tick();
            agreed = if self.disagreement().is_none() {
                agreed + 1
            } else {
                0
            };
            if agreed == 20 {
                return;
            }
        }
        panic!("{}", self.disagreement().unwrap_or_default());
    }
}

#[test]
fn clients_show_only_what_was_and_end_with_what_is() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("NET_SEED", 0);
    for seed in first..first + setting("NET_GAMES", 24) {
        println!("seed {seed}");
        Model::new(seed).play();
    }
}

#[test]
fn the_same_game_sends_the_same_bytes_and_gives_the_same_handles() {
    let [first, second] = [(); 2].map(|()| {
        let mut model = Model::new(1);
        model.play();
        let players = model.net.players.iter();
        Vec::from_iter(players.map(|own| (own.client.stats(), replicated(&own.world))))
    });
    assert!(!first.is_empty() && first == second);
}
