//! Peers that do not play by the rules. `fuzzing.rs` tries random bytes.

use ecs::ErrorKind;
use ecs::prelude::*;
use ecs_net::{Channel, FromClient, Protocol, Replicated};
use serde::{Deserialize, Serialize};

use crate::fuzzing::{Victim, attack};
use crate::game::*;
use crate::harness::{Ear, Net, varints};

#[test]
fn damaged_messages_are_refused_or_harmless() {
    let mut random = fastrand::Rng::with_seed(0);
    for victim in [Victim::Server, Victim::Client] {
        let mut refused = 0;
        for _ in 0..40 {
            let script = Vec::from_iter((0..200).map(|_| random.u8(..)));
            refused += attack(victim, &script);
        }
        assert!(refused > 200, "{refused}");
    }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Tree {
    Leaf(Vec<()>),
    Branch(Box<Tree>),
}

/// Sends the last piece of a request, which is the third kind of its protocol.
fn request(net: &mut Net, is_text: bool, value: &[u8]) -> Result<(), ecs::Error> {
    let head = (value.len() as u64) << 1 | u64::from(is_text);
    let message = [&varints(&[2, 2, 2, 0, head]), value].concat();
    net.server
        .receive(net.players[0].id, Channel::Reliable, &message)
}

#[test]
fn a_request_cannot_overflow_the_stack_or_loop_for_ever() {
    let mut net = Net::with_players(Protocol::new().request::<Tree>(), 1);
    let mut ear = Ear::<FromClient<Tree>>::new(&mut net.world);
    let mut refusal =
        |is_text, value: &[u8]| request(&mut net, is_text, value).unwrap_err().to_string();
    assert_eq!(
        refusal(false, &[1; 16_000]),
        "client 1 has sent a bad message: a value is not a `Tree`: a value is nested too deeply"
    );
    assert!(refusal(false, &varints(&[0, 1 << 59])).contains("take no bytes"));
    assert!(refusal(true, "Branch(".repeat(2000).as_bytes()).contains("recursion"));
    assert!(refusal(true, &[b'a'; 16_000]).len() < 400);
    assert!(refusal(false, &[0; 17_000]).contains("longer than the limit"));

    request(&mut net, false, &[1, 0, 0]).unwrap();
    net.serve();
    let heard = ear.heard(&mut net.world);
    let tree = Tree::Branch(Box::new(Tree::Leaf(Vec::new())));
    assert!(heard.len() == 1 && heard[0].event == tree);
}

#[test]
fn a_flood_of_requests_is_cut_off() {
    let mut net = Net::with_players(Protocol::new().request::<Tree>(), 1);
    let accepted = (0..100_000).take_while(|_| request(&mut net, false, &[0, 0]).is_ok());
    assert!((10_000..20_000).contains(&accepted.count()));
}

#[test]
fn a_client_cannot_acknowledge_what_was_never_sent() {
    let mut net = Net::with_players(protocol(), 1);
    let id = net.players[0].id;
    for report in [[9, 99, 0, 0, 0], [9, 0, 0, 1, 0]] {
        let error = net
            .server
            .receive(id, Channel::Unreliable, &varints(&report));
        assert!(error.unwrap_err().to_string().contains("never sent"));
    }
}

#[test]
fn a_client_that_takes_no_events_is_given_up() {
    #[derive(Component, Serialize, Deserialize)]
    struct Speech(String);

    let mut net = Net::with_players(protocol().event::<Speech>(), 1);
    let id = net.players[0].id;
    let mut reliable_bytes = 0;
    for _ in 0..40 {
        net.world.send(Speech("a".repeat(1 << 20)));
        let sent = net.serve().into_iter();
        let reliable = sent.filter(|(channel, _)| *channel == Channel::Reliable);
        reliable_bytes += reliable.map(|(_, bytes)| bytes.len()).sum::<usize>();
    }
    assert!(net.server.clients().next().is_none() && reliable_bytes < 2 << 20);
    let error = net
        .server
        .receive(id, Channel::Unreliable, &[])
        .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("client 1 is refused: more than")
    );
    net.server.disconnect(id);
    let error = net
        .server
        .receive(id, Channel::Unreliable, &[])
        .unwrap_err();
    assert_eq!(error.to_string(), "client 1 is not connected");
}

#[test]
fn an_update_with_one_bad_record_changes_nothing() {
    let mut net = Net::with_players(protocol(), 1);
    let hero = net.world.spawn((Replicated, at(1.0)));
    let (channel, good) = net.serve().remove(0);
    let player = &mut net.players[0];
    // This is a change of the next id, which was never sent.
    let bad = [&good[..], &varints(&[2 << 1, 0])].concat();
    let error = player.client.receive(channel, &bad).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the server has sent a bad message: it changes an entity that was never sent"
    );
    player.take(&[]);
    assert!(player.world.is_empty());
    player.take(&[(channel, good)]);
    assert!(player.has(hero));
}

#[test]
fn a_server_cannot_fill_a_clients_memory() {
    let mut net = Net::with_players(protocol(), 1);
    net.players[0].client.set_memory_limit(100_000);
    // What comes and goes does not add up.
    for _ in 0..100 {
        net.world.despawn_all();
        net.world
            .spawn_batch((0..50).map(|_| (Replicated, Blob(vec![0; 100]))));
        net.run(1);
    }
    net.world.spawn_batch((0..1000).map(|_| Replicated));
    let player_errors = net
        .serve()
        .into_iter()
        .filter_map(|(channel, bytes)| net.players[0].client.receive(channel, &bytes).err());
    let kinds = Vec::from_iter(player_errors.map(|error| error.kind()));
    assert_eq!(kinds, [ErrorKind::Limit]);
    net.players[0].take(&[]);
    assert_eq!(net.players[0].world.len(), 50);
}

#[test]
fn handles_that_are_chosen_to_collide_stay_apart() {
    let mut net = Net::with_players(Protocol::new().request::<Shout>(), 1);
    let mut ear = Ear::<FromClient<Shout>>::new(&mut net.world);
    let mut value = varints(&[0, 2000]);
    for index in 0..2000_u32 {
        value.extend(varints(&[index.into(), (index << 1).reverse_bits().into()]));
    }
    request(&mut net, false, &value).unwrap();
    net.serve();
    let named = ear.heard(&mut net.world).remove(0).event.1;
    assert_eq!(std::collections::BTreeSet::from_iter(named).len(), 2000);
}

#[test]
fn large_records_cannot_get_round_the_memory_limit() {
    let mut net = Net::with_players(protocol(), 1);
    let client = &mut net.players[0].client;
    client.set_memory_limit(100_000);
    // One despawn with a header, and many that share it.
    let many = [varints(&[2, 1, 99, 4, 2]), vec![6; 1000]].concat();
    let error = client.receive(Channel::Reliable, &many).unwrap_err();
    assert!(error.to_string().ends_with("it has too many records"));

    // Each puts another generation in the place of the first entity.
    let accepted = (100..10_000).take_while(|&tick| {
        let message = varints(&[2, 1, tick, 4, 1, tick]);
        client.receive(Channel::Reliable, &message).is_ok()
    });
    assert!((1000..2000).contains(&accepted.count()));
}
