//! One type in one role.

use std::fmt::{self, Display};
use std::sync::Arc;

use ecs::{ChangeReader, Error, ErrorKind, Holder, PipelineBuilder, World};
use ecs::{ComponentId, ComponentRef, ComponentValue, DynamicBundle, Entity, EntityMap};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::components::ClientId;
use crate::schema::Schema;
use crate::wire::{Encoded, EncodedRef, Reader, malformed};

/// The position of a [`Kind`] among those of its protocol.
pub type KindId = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    Component,
    Resource,
    Relation,
    Event,
    Request,
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The operations that need a value's Rust type or its definition. Plain bytes must have passed the schema.
pub trait Codec: Send + Sync {
    /// Appends a value, and says whether that is text.
    fn write(&self, kind: &Kind, value: ComponentRef<'_>, out: &mut Vec<u8>)
    -> Result<bool, Error>;

    /// See [`ChangeReader::specialize`].
    fn specialize(&self, _: &mut ChangeReader) {}

    /// Decodes a value and drops it.
    fn try_decoding(&self, kind: &Kind, value: EncodedRef<'_>) -> Result<(), Error>;

    /// Says whether the value has replaced one.
    fn put(
        &self,
        kind: &Kind,
        value: EncodedRef<'_>,
        map: &EntityMap,
        place: Place<'_>,
    ) -> Result<bool, Error>;
}

/// Where a decoded value goes.
pub enum Place<'a> {
    World(&'a mut World, Holder),
    Bundle(&'a mut DynamicBundle),
}

/// Gives the value that lies a fraction of the way between two. Without a map, it has the server's handles.
pub type Blend = dyn Fn(&Kind, [EncodedRef<'_>; 2], f32, Option<&EntityMap>) -> Result<ComponentValue, Error>
    + Send
    + Sync;

/// Reads and changes the order of a relation's links.
#[derive(Clone, Copy)]
pub struct LinkOrder {
    pub rank: fn(&World, Entity, Entity) -> Option<u64>,
    pub move_to_end: fn(&mut World, Entity, Entity),
}

/// The client that a request is from, and the tick that it was showing.
pub type Sender = (ClientId, u64);

/// Takes an event or a request out of one world, and puts it in another.
#[derive(Clone, Copy)]
pub struct Mail {
    pub add_readers: fn(PipelineBuilder, KindId, &Kind) -> PipelineBuilder,
    pub deliver: Deliver,
}

type Deliver =
    fn(&Kind, EncodedRef<'_>, &EntityMap, Option<Sender>, &mut World) -> Result<(), Error>;

#[derive(Clone)]
pub struct Kind {
    /// The type's id, or else its name.
    pub name: String,
    pub id: ComponentId,
    pub role: Role,
    pub schema: Arc<Schema>,
    pub codec: &'static dyn Codec,
    /// Whether only the owner of an entity gets it.
    pub is_private: bool,
    pub is_input: bool,
    pub blend: Option<Arc<Blend>>,
    pub order: Option<LinkOrder>,
    pub mail: Option<Mail>,
}

impl Kind {
    pub fn new(id: ComponentId, role: Role, schema: Schema, codec: &'static dyn Codec) -> Self {
        Self {
            name: name_of(id),
            id,
            role,
            schema: Arc::new(schema),
            codec,
            is_private: false,
            is_input: false,
            blend: None,
            order: None,
            mail: None,
        }
    }

    /// Encodes a world's value in `buffer`.
    #[inline]
    pub fn encode<'b>(
        &self,
        value: ComponentRef<'_>,
        buffer: &'b mut Vec<u8>,
    ) -> Result<EncodedRef<'b>, Error> {
        buffer.clear();
        let is_text = self.codec.write(self, value, buffer)?;
        let bytes = buffer;
        Ok(EncodedRef { is_text, bytes })
    }

    /// The value that a client's world has at a holder, with the server's handles.
    pub fn encode_at(&self, world: &World, holder: Holder, map: &EntityMap) -> Option<Encoded> {
        let value = world.get_by_id(holder, self.id)?;
        let mut buffer = Vec::new();
        let encode = || self.encode(value, &mut buffer).map(EncodedRef::to_owned);
        map.encoding(encode).0.ok()
    }

    /// Writes a value to an empty buffer, and says whether that is text.
    ///
    /// The value is also read back. A peer refuses a whole update for one value that it cannot read.
    #[inline]
    pub fn write<T: Serialize + DeserializeOwned>(
        &self,
        value: &T,
        out: &mut Vec<u8>,
    ) -> Result<bool, Error> {
        if self.schema.write(value, out).is_ok() && from_postcard::<T>(out).is_some() {
            return Ok(false);
        }
        let text = ron::to_string(value).map_err(|cause| self.unwritable(cause))?;
        ron::from_str::<T>(&text).map_err(|error| self.unwritable(error.code))?;
        *out = text.into_bytes();
        Ok(true)
    }

    /// As [`write`](Self::write), to a buffer of its own.
    pub fn to_encoded<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Encoded, Error> {
        let mut bytes = Vec::new();
        let is_text = self.write(value, &mut bytes)?;
        let bytes = bytes.into();
        Ok(Encoded { is_text, bytes })
    }

    #[cold]
    pub fn unwritable(&self, cause: impl Display) -> Error {
        let message = format!(
            "a `{}` cannot be sent, as it would not be read back: {cause}",
            self.name
        );
        Error::new(ErrorKind::BadValue, message)
    }

    #[cold]
    pub fn unreadable(&self) -> Error {
        malformed(format_args!("a value is not a `{}`", self.name))
    }

    /// As [`unreadable`](Self::unreadable), with a cause that may quote a peer's text at any length.
    #[cold]
    pub fn misspelt(&self, cause: impl Display) -> Error {
        let cause: String = cause.to_string().chars().take(200).collect();
        malformed(format_args!("{}: {cause:?}", self.unreadable()))
    }

    /// Checks a value from a peer.
    pub fn check(&self, value: EncodedRef<'_>) -> Result<(), Error> {
        if !value.is_text {
            let mut reader = Reader(value.bytes);
            let whole = self.schema.take_value(&mut reader);
            let whole = whole.and_then(|_| reader.finish());
            whole.map_err(|cause| malformed(format_args!("{}: {cause}", self.unreadable())))?;
        }
        self.codec.try_decoding(self, value)
    }

    /// Decodes a value that has been checked. Without a map, its handles stay as they are.
    #[inline]
    pub fn decode<T: DeserializeOwned>(
        &self,
        value: EncodedRef<'_>,
        map: Option<&EntityMap>,
    ) -> Result<T, Error> {
        if self.may_have_handles(value) {
            return self.decode_with_handles(value, map);
        }
        from_postcard(value.bytes).ok_or_else(|| self.unreadable())
    }

    #[inline(never)]
    fn decode_with_handles<T: DeserializeOwned>(
        &self,
        value: EncodedRef<'_>,
        map: Option<&EntityMap>,
    ) -> Result<T, Error> {
        self.mapping(value, map, || {
            if value.is_text {
                return ron::de::from_bytes(value.bytes).map_err(|error| self.misspelt(error.code));
            }
            from_postcard(value.bytes).ok_or_else(|| self.unreadable())
        })
    }

    /// Calls `decode` with the map in force, if the value may need that.
    #[inline]
    pub fn mapping<R>(
        &self,
        value: EncodedRef<'_>,
        map: Option<&EntityMap>,
        decode: impl FnOnce() -> R,
    ) -> R {
        match map {
            Some(map) if self.may_have_handles(value) => map.decoding(decode).0,
            _ => decode(),
        }
    }

    #[inline]
    pub fn may_have_handles(&self, value: EncodedRef<'_>) -> bool {
        value.is_text || self.schema.has_handles
    }

    /// The handles in a value, sorted.
    pub fn handles(&self, value: EncodedRef<'_>) -> Vec<Entity> {
        if !self.may_have_handles(value) {
            return Vec::new();
        }
        let decode = || self.codec.try_decoding(self, value);
        EntityMap::new().decoding(decode).1
    }

    /// Gives a value to a holder, through its hooks and tracking. It says whether that has replaced one.
    #[inline]
    pub fn put(
        &self,
        value: EncodedRef<'_>,
        map: &EntityMap,
        world: &mut World,
        holder: Holder,
    ) -> Result<bool, Error> {
        let place = Place::World(world, holder);
        self.codec.put(self, value, map, place)
    }

    pub fn add_to(
        &self,
        value: EncodedRef<'_>,
        map: &EntityMap,
        bundle: &mut DynamicBundle,
    ) -> Result<(), Error> {
        self.codec
            .put(self, value, map, Place::Bundle(bundle))
            .map(drop)
    }

    /// Sends an event or a request in a world.
    pub fn deliver(
        &self,
        value: EncodedRef<'_>,
        map: &EntityMap,
        sender: Option<Sender>,
        world: &mut World,
    ) -> Result<(), Error> {
        let mail = self.mail.expect("the kind is an event or a request");
        (mail.deliver)(self, value, map, sender, world)
    }

    pub fn order(&self) -> LinkOrder {
        self.order.expect("the kind is a relation")
    }
}

/// What a type is called on the wire and in figures.
pub fn name_of(id: ComponentId) -> String {
    let meta = id.meta();
    meta.id().unwrap_or(meta.name()).to_owned()
}

#[inline]
fn from_postcard<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    rest.is_empty().then_some(value)
}
