//! Declaring a protocol, and refusing another.

use ecs::prelude::*;
use ecs::{ComponentId, ErrorKind};
use ecs_net::{Client, Protocol, Replicated, Server};
use serde::{Deserialize, Serialize};

use crate::game::*;

/// The errors of the server and of the client, if they refuse each other.
fn refusals(on_server: Protocol, on_client: Protocol) -> Option<[String; 2]> {
    let [mut world, mut mirror] = [(); 2].map(|()| World::new());
    world.spawn(Replicated);
    let mut server = Server::new(on_server, &mut world).unwrap();
    let mut client = Client::new(on_client, &mut mirror).unwrap();
    let id = server.connect();
    let mut errors = [None, None];
    for _ in 0..3 {
        for (channel, bytes) in client.outgoing() {
            errors[0] = server.receive(id, channel, &bytes).err();
        }
        server.tick(&mut world).unwrap();
        for (_, channel, bytes) in server.outgoing() {
            errors[1] = client.receive(channel, &bytes).err();
        }
        client.tick(&mut mirror).unwrap();
    }
    assert_eq!(mirror.is_empty(), errors[0].is_some());
    let [on_server, on_client] = errors;
    let errors = [on_server?, on_client.unwrap()];
    assert!(
        errors
            .iter()
            .all(|error| error.kind() == ErrorKind::Conflict)
    );
    Some(errors.map(|error| error.to_string()))
}

macro_rules! unit {
    ($($item:item)*) => {{
        $(#[derive(Component, Serialize, Deserialize)] #[allow(dead_code)] $item)*
        Protocol::new().component::<Unit>()
    }};
}

#[test]
fn one_field_more_is_refused_with_the_difference() {
    let old = unit! { struct Unit { x: f32 } };
    let new = unit! { struct Unit { x: f32, y: Option<Entity> } };
    let [on_server, on_client] = refusals(new, old).unwrap();
    assert_eq!(
        on_server,
        "client 1 is refused: the protocols differ, so update one side: the component `Unit` is \
         `{x: f32, y: optional entity}` on the server, and `{x: f32}` on the client"
    );
    assert!(
        on_client.contains("`{x: f32}` on the client, and `{x: f32, y:"),
        "{on_client}"
    );
}

#[test]
fn any_difference_at_any_depth_is_found() {
    let all = [
        unit! { struct Unit(Vec<Task>); enum Task { Rest, Go { to: (u32, u32) } } },
        unit! { struct Unit(Vec<Task>); enum Task { Rest, Go { to: Entity } } },
        unit! { struct Unit(Vec<Task>); enum Task { Rest, Go { to: (u32, Entity) } } },
        unit! { struct Unit(Vec<Task>); enum Task { Rest, Go { to: (u32, u16) } } },
        unit! { struct Unit(Vec<Task>); enum Task { Rest, Go { at: (u32, u32) } } },
        unit! { struct Unit(Vec<Task>); enum Task { Go { to: (u32, u32) }, Rest } },
        unit! { struct Unit(Vec<Task>); enum Task { Rest, Go { to: (u32, u32) }, Die } },
        unit! { struct Unit(Vec<Task>); enum Task { Rest, Go { to: Box<Task> } } },
        unit! { struct Unit(Vec<Task>); enum Task { Rest, Go { to: Box<Unit> } } },
        unit! { struct Unit([u8; 8]); },
        unit! { struct Unit([u8; 9]); },
    ];
    for (first, on_server) in all.iter().enumerate() {
        for (second, on_client) in all.iter().enumerate() {
            let refusals = refusals(on_server.clone(), on_client.clone());
            assert_eq!(refusals.is_some(), first != second, "{first} and {second}");
        }
    }
}

#[test]
fn the_order_plays_no_part_but_the_roles_do() {
    let one = Protocol::new().component::<Health>().resource::<Score>();
    let other = Protocol::new().resource::<Score>().component::<Health>();
    assert_eq!(refusals(one.clone(), other.component::<Health>()), None);

    let [lacks, has] = refusals(one.clone().event::<Shout>(), one.clone()).unwrap();
    assert!(lacks.ends_with("the server has the event `Shout`, and the client does not"));
    assert!(has.ends_with("the server has the event `Shout`, and the client does not"));
    assert!(refusals(one.clone().private::<Health>(), one).is_some());
}

#[test]
fn mistakes_say_what_to_do() {
    #[derive(Component)]
    struct Opaque;
    #[derive(Component)]
    struct Mute(#[allow(dead_code)] u8);

    let error = |protocol: Protocol| {
        let on_client = Client::new(protocol.clone(), &mut World::new()).unwrap_err();
        let on_server = Server::new(protocol, &mut World::new()).unwrap_err();
        assert_eq!(on_client.to_string(), on_server.to_string());
        on_server.to_string()
    };
    #[derive(Component, Serialize, Deserialize)]
    struct Unit;
    let twice = unit! { struct Unit(u8); }.component::<Unit>();
    assert!(error(twice).contains("give one a `#[meta(id)]`"));
    assert!(error(with_input().input::<Health>()).contains("put them in one struct"));
    let by_id = |id| error(Protocol::new().component_by_id(id));
    assert!(by_id(ComponentId::of::<Mute>()).contains("derive `Serialize`"));
    assert!(by_id(ComponentId::of_relation::<Owes>()).contains("add it with `relation`"));

    let mut client = Client::new(protocol(), &mut World::new()).unwrap();
    let error = client.set_input(Opaque).unwrap_err().to_string();
    assert!(error.contains("add `.input::<Opaque>()`"));
    let error = client.predict(rules(1)).unwrap_err().to_string();
    assert!(error.contains("`Protocol::input`"));
}
