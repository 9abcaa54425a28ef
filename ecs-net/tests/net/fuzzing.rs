//! Plays a game in which a script damages the messages to one side. The fuzzers run this too.

use ecs::ErrorKind;
use ecs::prelude::*;
use ecs_net::{Channel, Replicated};

use crate::game::*;
use crate::harness::{Message, Net};

#[derive(Clone, Copy, PartialEq)]
pub enum Victim {
    Server,
    Client,
}

/// Nothing may panic or fail in a tick, and a message that is refused must change nothing. It returns how many were.
pub fn attack(victim: Victim, mut script: &[u8]) -> usize {
    let mut net = Net::playing(smooth(with_input()), rules(3), World::new());
    net.join().client.predict(rules(3)).unwrap();
    net.server.set_budget(net.players[0].id, 2000).unwrap();
    let hero = net.spawn_hero(0);
    net.join();
    let mut refused = 0;
    let mut tick = 0;
    while !script.is_empty() && tick < 40 {
        tick += 1;
        stir(&mut net, hero, tick);
        net.serve();
        let mut to_client = std::mem::take(&mut net.players[0].sent);
        if victim == Victim::Client {
            to_client = damage(to_client, &mut script);
        }
        let player = &mut net.players[0];
        for (channel, bytes) in to_client {
            let before = (player.client.stats(), player.client.confirmed_tick());
            let error = player.client.receive(channel, &bytes).err();
            if error.is_some_and(|error| error.kind() != ErrorKind::Conflict) {
                assert_eq!(
                    (player.client.stats(), player.client.confirmed_tick()),
                    before
                );
                refused += usize::from(victim == Victim::Client);
            }
        }
        net.carry();

        let id = net.players[0].id;
        let mut to_server = net.players[0].up.tick();
        if victim == Victim::Server {
            to_server = damage(to_server, &mut script);
        }
        for (channel, bytes) in to_server {
            let before = net.server.stats(id);
            if let Err(error) = net.server.receive(id, channel, &bytes) {
                assert!(error.to_string().starts_with("client 1 "));
                assert!(error.kind() == ErrorKind::Conflict || net.server.stats(id) == before);
                refused += usize::from(victim == Victim::Server);
            }
        }
    }

    // The other client has not suffered.
    net.leave(0);
    net.run(12);
    assert_eq!(
        net.players[0].get(hero).as_ref(),
        net.world.get::<Position>(hero)
    );
    refused
}

/// Has each kind of message and of record sent.
fn stir(net: &mut Net, hero: Entity, tick: u8) {
    let order = Order::Guard { ward: hero };
    let pet = net
        .world
        .spawn((Replicated, Follows(hero), order, Seat(tick), Knight));
    net.world.link(pet, ChildOf, hero).unwrap();
    net.world.link(hero, Owes(tick.into()), pet).unwrap();
    net.world.insert_resource(Score(tick.into()));
    net.world.send(Shout(1, vec![pet]));
    if tick.is_multiple_of(3) {
        net.world.despawn_matching(Inc::<&Knight>::mask().unwrap());
    }
    if tick.is_multiple_of(7) {
        net.world.spawn((Replicated, Blob(vec![tick; 1300])));
    }
    let player = &mut net.players[0];
    let keys = Keys {
        heading: 1,
        shots: tick % 2,
    };
    player.client.set_input(keys).unwrap();
    player
        .world
        .send(Shout(2, Vec::from_iter(player.client.local(hero))));
}

/// Puts a damaged copy in front of some of the messages.
fn damage(messages: Vec<Message>, script: &mut &[u8]) -> Vec<Message> {
    let mut all = Vec::new();
    for (channel, bytes) in messages {
        let mut next = || script.split_off_first().copied().unwrap_or(0);
        let mut copy = (channel, bytes.clone());
        let operation = next() % 8;
        if operation >= 3 {
            let position = usize::from(next()) % bytes.len();
            match operation {
                3 => copy.1[position] = next(),
                4 => copy.1[position] ^= 1 << (next() % 8),
                5 => copy.1.truncate(position),
                6 => {
                    let [inserted, removed] = [next(), next()].map(|len| usize::from(len % 16));
                    let end = bytes.len().min(position + removed);
                    copy.1.splice(position..end, (0..inserted).map(|_| next()));
                }
                _ => {
                    let channels = [Channel::Reliable, Channel::Unreliable];
                    copy.0 = channels[position % 2];
                    copy.1 = (0..next() % 32).map(|_| next()).collect();
                }
            }
            all.push(copy);
        }
        all.push((channel, bytes));
    }
    all
}
