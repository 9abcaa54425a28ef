//! Declaring what travels.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use ecs::{Component, ComponentId, Disabled, Error, Relation, TagComponent};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{ById, OfComponent, OfRelation};
use super::kind::{Blend, Kind, LinkOrder, Mail, Role};
use super::kinds::Kinds;
use crate::components::Owner;
use crate::schema::Schema;
use crate::wire::Encoded;

/// The types that travel between a server and its clients. Both sides must list the same, in any order.
///
/// A type is known by its `save` or `#[meta(id)]`, or else by its name. [`Owner`] and [`Disabled`] are always listed.
/// [`Server::new`](crate::Server::new) and [`Client::new`](crate::Client::new) report any mistake.
///
/// ```
/// # use ecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Component, Serialize, Deserialize)] struct Position(f32);
/// # #[derive(Component, Serialize, Deserialize)] struct Purse(u32);
/// # #[derive(Component, Serialize, Deserialize)] struct Chat(String);
/// # #[derive(Component, Default, Serialize, Deserialize)] struct Keys(u8);
/// let protocol = ecs_net::Protocol::new()
///     .interpolated::<Position>(|from, to, t| Position(from.0 + (to.0 - from.0) * t))
///     .private::<Purse>()
///     .relation::<ChildOf>()
///     .input::<Keys>()
///     .request::<Chat>()
///     .event::<Chat>();
/// ```
#[derive(Clone)]
#[must_use = "give it to `Server::new` or `Client::new`"]
pub struct Protocol {
    kinds: Vec<Kind>,
    default_input: Option<EncodeDefault>,
}

type EncodeDefault = fn(&Kind) -> Result<Encoded, Error>;

impl Protocol {
    /// A protocol with none of the game's types.
    pub fn new() -> Self {
        let empty = Self {
            kinds: Vec::new(),
            default_input: None,
        };
        empty.component::<Owner>().tag::<Disabled>()
    }

    /// Sends this component of each replicated entity to the clients that see it.
    pub fn component<T: Component + Serialize + DeserializeOwned>(self) -> Self {
        self.with(compiled::<T>(Role::Component), |_| ())
    }

    /// As [`component`](Self::component), for a tag, which needs no serde.
    pub fn tag<T: TagComponent>(self) -> Self {
        let id = ComponentId::of::<T>();
        let kind = Kind::new(id, Role::Component, Schema::unit(), &ById);
        self.with(kind, |_| ())
    }

    /// As [`component`](Self::component), but only the entity's [`Owner`] gets it.
    pub fn private<T: Component + Serialize + DeserializeOwned>(self) -> Self {
        let kind = compiled::<T>(Role::Component);
        self.with(kind, |kind| kind.is_private = true)
    }

    /// As [`component`](Self::component), and a client moves smoothly from each value to the next.
    ///
    /// `blend` gives the value that lies a fraction of the way between two. If any type is interpolated, a client shows
    /// the world as many ticks late as it takes to have the next value at hand.
    pub fn interpolated<T: Component + Serialize + DeserializeOwned>(
        self,
        blend: fn(&T, &T, f32) -> T,
    ) -> Self {
        let blend: Arc<Blend> = Arc::new(move |kind, [from, to], fraction, map| {
            let from = kind.decode(from, map)?;
            let to = kind.decode(to, map)?;
            Ok(blend(&from, &to, fraction).into())
        });
        let kind = compiled::<T>(Role::Component);
        self.with(kind, |kind| kind.blend = Some(blend))
    }

    /// As [`component`](Self::component), for a type that is [defined at run time](ecs::World::define).
    ///
    /// A compiled type can be given too, but it then travels as text.
    pub fn component_by_id(self, id: ComponentId) -> Self {
        self.with(by_id(id, Role::Component), |_| ())
    }

    /// As [`private`](Self::private), by [id](Self::component_by_id).
    pub fn private_by_id(self, id: ComponentId) -> Self {
        self.with(by_id(id, Role::Component), |kind| kind.is_private = true)
    }

    /// Sends this resource to all clients.
    pub fn resource<T: Component + Serialize + DeserializeOwned>(self) -> Self {
        self.with(compiled::<T>(Role::Resource), |_| ())
    }

    /// As [`resource`](Self::resource), by [id](Self::component_by_id).
    pub fn resource_by_id(self, id: ComponentId) -> Self {
        self.with(by_id(id, Role::Resource), |_| ())
    }

    /// Sends each link of this relation, with its data and its order, to the clients that see both its ends.
    pub fn relation<R: Relation + Serialize + DeserializeOwned>(self) -> Self {
        let id = ComponentId::of_relation::<R>();
        let codec = &OfRelation::<R>(PhantomData);
        let kind = Kind::new(id, Role::Relation, Schema::of::<R>(), codec);
        let order = LinkOrder {
            rank: |world, source, target| world.links::<R>().rank(source, target),
            move_to_end: |world, source, target| {
                world.links_mut::<R>().move_to_end(source, target);
            },
        };
        self.with(kind, |kind| kind.order = Some(order))
    }

    /// An `E` that is sent in the server's world is also sent in those of its clients, reliably and in order.
    ///
    /// A client gets it after the entities that it names, and not at all if one of those is hidden from it. To reach one
    /// client, send [`ToClient`](crate::ToClient).
    pub fn event<E: Component + Serialize + DeserializeOwned>(self) -> Self {
        let kind = compiled::<E>(Role::Event);
        self.with(kind, |kind| kind.mail = Some(Mail::of::<E>()))
    }

    /// An `E` that is sent in a client's world is sent in the server's as [`FromClient<E>`](crate::FromClient), reliably
    /// and in order. The client's own systems can read it too, as they can any event.
    pub fn request<E: Component + Serialize + DeserializeOwned>(self) -> Self {
        let kind = compiled::<E>(Role::Request);
        self.with(kind, |kind| kind.mail = Some(Mail::of::<E>()))
    }

    /// Makes `I` what a player [asks for](crate::Client::set_input) in each tick.
    ///
    /// The server writes a client's input to each replicated entity that has both its [`Owner`] and an `I`. If an input is
    /// late, the last one holds for up to 30 ticks, and then the default does. It is a [private](Self::private)
    /// component.
    pub fn input<I: Component + Default + Serialize + DeserializeOwned>(mut self) -> Self {
        self.default_input = Some(|kind| kind.to_encoded(&I::default()));
        self.with(compiled::<I>(Role::Component), |kind| {
            kind.is_private = true;
            kind.is_input = true;
        })
    }

    /// Adds a type unless it is there, and then gives it a setting.
    fn with(mut self, kind: Kind, set: impl FnOnce(&mut Kind)) -> Self {
        let is_same = |own: &Kind| (own.id, own.role) == (kind.id, kind.role);
        let position = self.kinds.iter().position(is_same);
        let position = position.unwrap_or(self.kinds.len());
        if position == self.kinds.len() {
            self.kinds.push(kind);
        }
        set(&mut self.kinds[position]);
        self
    }

    /// Also gives the default input, if there is one.
    pub(crate) fn finish(self) -> Result<(Kinds, Option<Encoded>), Error> {
        let kinds = Kinds::new(self.kinds)?;
        let input = kinds.input.zip(self.default_input);
        let default = input.map(|(input, encode)| encode(&kinds[input]));
        Ok((kinds, default.transpose()?))
    }
}

fn compiled<T: Component + Serialize + DeserializeOwned>(role: Role) -> Kind {
    let codec = &OfComponent::<T>(PhantomData);
    Kind::new(ComponentId::of::<T>(), role, Schema::of::<T>(), codec)
}

fn by_id(id: ComponentId, role: Role) -> Kind {
    let definition = id.definition();
    let schema = definition.map_or_else(Schema::unknown, Schema::of_definition);
    Kind::new(id, role, schema, &ById)
}

impl Default for Protocol {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.kinds.iter().map(|kind| (kind.role, &kind.name));
        f.write_str("Protocol ")?;
        f.debug_list().entries(entries).finish()
    }
}
