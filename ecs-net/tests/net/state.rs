//! What a client's world is given, and how.

use std::sync::mpsc::channel;

use ecs::prelude::*;
use ecs::{ComponentId, Definition, Holder, LoadOptions, SaveOptions, Value, WorldEvent};
use ecs_net::{Owner, Replicated, Room, Server};

use crate::game::*;
use crate::harness::Net;

#[test]
fn an_update_with_a_missing_packet_changes_nothing() {
    let mut net = Net::with_players(protocol(), 1);
    let crowd = net
        .world
        .spawn_batch((0..500).map(|_| (Replicated, at(0.0))));
    net.run(2);
    net.world
        .aspect::<Inc<&mut Position>>()
        .for_each(|mut own| own.x = 1.0);
    net.world.insert_resource(Score(1));
    let mut sent = net.serve();
    assert!(sent.len() > 2);
    let late = sent.remove(1);
    let moved = |net: &Net| {
        let has_moved = |entity: &&Entity| net.players[0].get(**entity) == Some(at(1.0));
        let score = net.players[0].world.resource::<Score>().copied();
        (crowd.iter().filter(has_moved).count(), score)
    };
    net.players[0].take(&sent);
    assert_eq!(moved(&net), (0, None));
    net.players[0].take(&[late]);
    assert_eq!(moved(&net), (500, Some(Score(1))));
}

#[test]
fn only_the_fields_that_differ_are_sent_and_only_until_they_are_acknowledged() {
    let mut net = Net::with_players(protocol(), 1);
    let hero = net
        .world
        .spawn((Replicated, at(0.0), Health(1), Blob(vec![7; 500])));
    net.run(3);
    let bytes = |net: &Net| net.server.stats(net.players[0].id).unwrap().bytes_by_type;
    let before = bytes(&net);
    net.world.insert_bundle(hero, (at(1.0), Health(1))).unwrap();
    net.run(30);
    let mut expected = before;
    *expected.get_mut("position").unwrap() += 4;
    assert_eq!(bytes(&net), expected);
    assert_eq!(net.players[0].client.stats().bytes_by_type, expected);
}

#[test]
fn a_world_that_stands_still_sends_next_to_nothing() {
    let mut net = Net::with_players(protocol(), 1);
    net.world
        .spawn_batch((0..500).map(|_| (Replicated, at(0.0))));
    net.run(3);
    let sent = |net: &Net| net.server.stats(net.players[0].id).unwrap().bytes_sent;
    let before = sent(&net);
    net.run(160);
    assert!((1..160).contains(&(sent(&net) - before)));
    assert_eq!(sent(&net), net.players[0].client.stats().bytes_received);
}

#[test]
fn hooks_and_tracking_see_each_change_once() {
    let mut net = Net::with_players(protocol(), 1);
    let (sender, heard) = channel();
    net.players[0]
        .world
        .listen(move |event, _| _ = sender.send(event));
    let count = |mut changed: Changed<&Position>, mut count: Lent<usize>| {
        changed.for_each(|_| *count += 1);
    };
    let counter = Pipeline::builder().add_system(count);
    let mut counter = counter.build_and_init(&mut net.players[0].world).unwrap();
    let mut changes = 0_usize;
    let mut step = |net: &mut Net| {
        // The server hears nothing at first, so it sends each change twice.
        let both = [net.serve(), net.serve()];
        for sent in both {
            net.players[0].take(&sent);
            counter
                .lend(&mut changes)
                .run(&mut net.players[0].world)
                .unwrap();
        }
        Vec::from_iter(heard.try_iter())
    };
    let [position, health] = [ComponentId::of::<Position>(), ComponentId::of::<Health>()];

    let hero = net.world.spawn((Replicated, at(0.0), Health(3)));
    let born = step(&mut net);
    let local = net.players[0].client.local(hero).unwrap();
    assert!(born.len() == 4 && born.contains(&WorldEvent::Added(local, health)));
    net.world.insert(hero, at(1.0)).unwrap();
    assert_eq!(step(&mut net), [WorldEvent::Replaced(local, position)]);
    net.world.remove::<Health>(hero);
    assert_eq!(step(&mut net), [WorldEvent::Removed(local, health)]);
    net.world.remove::<Replicated>(hero);
    assert_eq!(step(&mut net).last(), Some(&WorldEvent::Despawned(local)));
    assert_eq!(changes, 2);
}

#[test]
fn a_required_component_that_the_server_has_removed_stays_away() {
    let mut net = Net::with_players(protocol(), 1);
    let [early, late] = [(); 2].map(|()| net.world.spawn((Replicated, at(0.0))));
    for knight in [early, late] {
        net.world.insert(knight, Knight).unwrap();
        net.world.remove::<Health>(knight);
        net.run(2);
        assert!(net.players[0].get::<Knight>(knight).is_some());
        assert_eq!(net.players[0].get::<Health>(knight), None);
    }
}

#[test]
fn unique_keys_can_be_swapped() {
    let mut net = Net::with_players(protocol(), 1);
    let [a, b] = [1, 2].map(|seat| net.world.spawn((Replicated, Seat(seat))));
    net.run(2);
    net.world.remove::<Seat>(a);
    net.world.insert(b, Seat(1)).unwrap();
    net.world.insert(a, Seat(2)).unwrap();
    net.run(1);
    let seats = [a, b].map(|entity| net.players[0].get(entity));
    assert_eq!(seats, [Some(Seat(2)), Some(Seat(1))]);
}

#[test]
fn children_keep_their_order_and_a_tree_can_be_turned_over() {
    let mut net = Net::with_players(protocol(), 1);
    let root = net.world.spawn(Replicated);
    let [a, b, c] = [(); 3].map(|()| net.world.spawn_child(root, Replicated).unwrap());
    let children = |net: &Net, parent| {
        let player = &net.players[0];
        let tree = player.world.links::<ChildOf>();
        let own = tree.children(player.client.local(parent).unwrap());
        Vec::from_iter(own.map(|child| player.client.remote(child).unwrap()))
    };
    net.run(1);
    let tree = net.world.links_mut::<ChildOf>();
    tree.sort_sources_by_key(root, |child| [c, a, b].iter().position(|&own| own == child));
    net.run(1);
    assert_eq!(children(&net, root), [c, a, b]);

    net.world.unlink::<ChildOf>(a, root);
    net.world.link(root, ChildOf, a).unwrap();
    net.run(1);
    assert_eq!(
        (children(&net, a), children(&net, root)),
        (vec![root], vec![c, b])
    );
}

#[test]
fn an_entity_that_the_client_has_despawned_comes_back_whole_with_its_next_change() {
    let mut net = Net::with_players(protocol(), 1);
    let hero = net.world.spawn((Replicated, at(0.0), Health(3)));
    let dog = net.world.spawn((Replicated, Follows(hero)));
    net.run(2);
    let player = &mut net.players[0];
    player.world.despawn(player.client.local(hero).unwrap());
    net.world.insert(hero, at(1.0)).unwrap();
    net.run(1);
    let player = &net.players[0];
    assert_eq!(
        (player.get(hero), player.get(hero)),
        (Some(at(1.0)), Some(Health(3)))
    );
    assert_eq!(player.get(dog), player.client.local(hero).map(Follows));
}

#[test]
fn run_time_types_travel_field_by_field() {
    let definition = Definition::new("mod.curse")
        .field("turns", 3)
        .field("caster", None::<Entity>)
        .field("words", vec!["hex"]);
    let mut world = World::new();
    let curse = world.define(definition).unwrap();
    let mark = world.define(Definition::new("mod.mark")).unwrap();
    let protocol = protocol()
        .component_by_id(curse)
        .resource_by_id(curse)
        .private_by_id(mark);
    let mut net = Net::playing(protocol, Pipeline::builder(), world);
    let id = net.join().id;
    net.players[0].world.spawn(at(0.0));
    let witch = net.world.spawn((Replicated, Owner(id)));
    net.world.insert_by_id(witch, mark, ()).unwrap();
    for holder in [witch.into(), Holder::World] {
        let value = Value::record([("caster", witch)]);
        net.world.insert_by_id(holder, curse, value).unwrap();
    }
    net.run(4);
    let before = net.players[0].client.stats().bytes_by_type["mod.curse"];
    net.world.set_field(witch, curse, "turns", -2).unwrap();
    net.run(4);

    let player = &net.players[0];
    assert_eq!(player.client.stats().bytes_by_type["mod.curse"], before + 1);
    let its_witch = player.client.local(witch).unwrap();
    let text = |holder: Holder| {
        player
            .world
            .get_by_id(holder, curse)
            .unwrap()
            .to_text()
            .unwrap()
    };
    let rest = format!(r#"caster: Some("{its_witch}"), words: ["hex"])"#);
    assert_eq!(text(its_witch.into()), format!("(turns: -2, {rest}"));
    assert_eq!(text(Holder::World), format!("(turns: 3, {rest}"));
    assert!(player.world.has_id(its_witch, mark));
}

#[test]
fn a_server_leaves_no_trace_in_a_save_and_gives_no_saved_owner_to_a_stranger() {
    let save = |is_online: bool| {
        let mut world = World::new();
        world.register::<Room>().unwrap();
        let mut game = rules(5).build_and_init(&mut world).unwrap();
        let mut server = Server::new(with_input(), &mut World::new()).unwrap();
        let owner = Owner(server.connect());
        if is_online {
            server = Server::new(with_input(), &mut world).unwrap();
        }
        world.spawn((Replicated, owner, at(1.0)));
        game.run(&mut world).unwrap();
        if is_online {
            server.tick(&mut world).unwrap();
        }
        (world.save(&SaveOptions::text()).unwrap(), owner)
    };
    let (saved, owner) = save(true);
    assert_eq!(
        String::from_utf8_lossy(&saved),
        String::from_utf8_lossy(&save(false).0)
    );

    let mut world = World::new();
    world
        .register::<(Replicated, Owner, Position, Keys, Bullet)>()
        .unwrap();
    world.load(&saved, &LoadOptions::replace()).unwrap();
    let mut server = Server::new(with_input(), &mut world).unwrap();
    assert_ne!(server.connect(), owner.0);
}

#[test]
fn a_type_that_is_given_other_fields_is_named() {
    let first = || Definition::new("mod.charm").field("turns", 3);
    let mut world = World::new();
    let charm = world.define(first()).unwrap();
    let mut net = Net::playing(
        protocol().component_by_id(charm),
        Pipeline::builder(),
        world,
    );
    let witch = net.world.spawn(Replicated);
    net.world.insert_by_id(witch, charm, ()).unwrap();
    net.world.define(first().name("Charm")).unwrap();
    net.run(1);
    net.world.define(first().field("power", 1)).unwrap();
    let error = net.try_serve().unwrap_err().to_string();
    assert!(error.contains("`mod.charm` has other fields"), "{error}");
}

#[test]
fn each_side_can_move_to_a_thread_of_its_own() {
    let mut net = Net::with_players(with_input(), 1);
    let hero = net.spawn_hero(0);
    let mut net = std::thread::spawn(move || net).join().unwrap();
    net.run(1);
    assert!(net.players[0].has(hero));
}
