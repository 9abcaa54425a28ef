//! A server and a predicting client over a bad line.

use ecs::prelude::*;
use ecs_net::{Client, LossyLink, Owner, Protocol, Replicated, Server};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position(f32);

#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
struct Speed(u8);

fn rules() -> PipelineBuilder {
    Pipeline::builder().add_system(|mut movers: (Inc<&mut Position>, Inc<&Speed>)| {
        movers.for_each(|(position, speed)| position.0 += f32::from(speed.0) / 7.0);
    })
}

/// A hash of all the bytes that are sent, and of where the client shows each entity.
pub fn play(ticks: u32) -> Result<u64, ecs::Error> {
    let protocol = Protocol::new()
        .interpolated::<Position>(|from, to, t| Position(from.0 + (to.0 - from.0) * t))
        .input::<Speed>();
    let [mut world, mut mirror] = [(); 2].map(|()| World::new());
    let mut game = rules().build_and_init(&mut world)?;
    let mut server = Server::new(protocol.clone(), &mut world)?;
    let mut client = Client::new(protocol, &mut mirror)?;
    client.predict(rules())?;
    let id = server.connect();
    world.spawn((Replicated, Owner(id), Position(0.0), Speed(0)));
    let [mut up, mut down] = [1, 2].map(|seed| LossyLink::new(seed).loss(0.2).delay(1..=4));

    let mut hash = 0_u64;
    let mut add = |bytes: &[u8]| {
        for &byte in bytes {
            hash = hash.wrapping_mul(31).wrapping_add(byte.into());
        }
    };
    for tick in 0..ticks {
        world.spawn((Replicated, Position(0.0), Speed(tick as u8)));
        for (channel, bytes) in up.tick() {
            server.receive(id, channel, &bytes)?;
        }
        game.run(&mut world)?;
        server.tick(&mut world)?;
        for (_, channel, bytes) in server.outgoing() {
            add(&bytes);
            down.send(channel, bytes);
        }
        for (channel, bytes) in down.tick() {
            client.receive(channel, &bytes)?;
        }
        client.set_input(Speed(tick as u8 / 8))?;
        client.tick(&mut mirror)?;
        for (channel, bytes) in client.outgoing() {
            add(&bytes);
            up.send(channel, bytes);
        }
        let mut shown = mirror.aspect::<Inc<&Position>>();
        shown.for_each(|position| add(&position.0.to_le_bytes()));
    }
    Ok(hash)
}
