//! Taking events and requests out of a world.

use ecs::prelude::*;
use ecs::{EntityMap, Error};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::kind::{Kind, KindId, Mail, Role, Sender};
use super::kinds::Kinds;
use crate::components::{ClientId, FromClient, ToClient};
use crate::wire::{Encoded, EncodedRef};

/// An event or a request on its way out.
pub struct Letter {
    pub kind: KindId,
    /// The one client that it is for.
    pub to: Option<ClientId>,
    pub value: Encoded,
}

type Letters = Vec<Result<Letter, Error>>;

impl Mail {
    pub fn of<E: Component + Serialize + DeserializeOwned>() -> Self {
        Self {
            add_readers: add_readers::<E>,
            deliver: deliver::<E>,
        }
    }
}

fn add_readers<E: Component + Serialize + DeserializeOwned>(
    builder: PipelineBuilder,
    id: KindId,
    kind: &Kind,
) -> PipelineBuilder {
    let name = format!("net.{}", kind.name);
    let kind = kind.clone();
    let letter = move |to, event: &E| {
        let value = kind.to_encoded(event)?;
        Ok(Letter {
            kind: id,
            to,
            value,
        })
    };
    let read = move |for_all: EventReader<E>,
                     for_one: EventReader<ToClient<E>>,
                     mut letters: Lent<Letters>| {
        letters.extend(for_all.iter().map(|event| letter(None, event)));
        letters.extend(for_one.iter().map(|sent| letter(Some(sent.0), &sent.1)));
    };
    // As a view, the reader is no part of the game's snapshots and saves, and does not flush its world.
    builder.add_system(read.named(&name).view())
}

fn deliver<E: Component + DeserializeOwned>(
    kind: &Kind,
    value: EncodedRef<'_>,
    map: &EntityMap,
    sender: Option<Sender>,
    world: &mut World,
) -> Result<(), Error> {
    let event: E = kind.decode(value, Some(map))?;
    match sender {
        Some((client, seen_tick)) => world.send(FromClient {
            client,
            seen_tick,
            event,
        }),
        None => world.send(event),
    }
    Ok(())
}

/// Reads all the events, or all the requests, that are sent in one world.
pub struct Mailroom(Option<Pipeline>);

impl Mailroom {
    pub fn new(kinds: &Kinds, role: Role, world: &mut World) -> Result<Self, Error> {
        let mut builder = None;
        for (id, kind) in kinds.with_role(role) {
            let mail = kind.mail.expect("the kind is an event or a request");
            let so_far = builder.unwrap_or_else(Pipeline::builder);
            builder = Some((mail.add_readers)(so_far, id, kind));
        }
        let pipeline = builder.map(|builder| builder.build_and_init(world));
        let mut mailroom = Self(pipeline.transpose()?);
        // What is still in the world's queues may have gone out on an earlier connection.
        mailroom.collect(world);
        Ok(mailroom)
    }

    /// What has been sent since the last call, type by type, with an error for each that cannot be.
    pub fn collect(&mut self, world: &mut World) -> Letters {
        let mut letters = Letters::new();
        if let Some(pipeline) = &mut self.0 {
            let outcome = pipeline.lend(&mut letters).run(world);
            letters.extend(outcome.err().map(Err));
        }
        letters
    }
}
