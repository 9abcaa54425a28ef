//! The three ways to reach a type: as a compiled component, as a relation, and by its id.

use std::marker::PhantomData;

use ecs::{ChangeReader, ComponentId, Definition, ErrorKind};
use ecs::{Component, ComponentRef, ComponentValue, EntityMap, Error, Holder, Relation, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::kind::{Codec, Kind, Place};
use crate::schema::read_defined;
use crate::wire::{EncodedRef, Reader};

pub struct OfComponent<T>(pub PhantomData<fn() -> T>);

impl<T: Component + Serialize + DeserializeOwned> Codec for OfComponent<T> {
    fn write(
        &self,
        kind: &Kind,
        value: ComponentRef<'_>,
        out: &mut Vec<u8>,
    ) -> Result<bool, Error> {
        kind.write::<T>(value.downcast().expect("it has the kind's id"), out)
    }

    fn specialize(&self, reader: &mut ChangeReader) {
        reader.specialize::<T>();
    }

    fn try_decoding(&self, kind: &Kind, value: EncodedRef<'_>) -> Result<(), Error> {
        kind.decode::<T>(value, None).map(drop)
    }

    fn put(
        &self,
        kind: &Kind,
        value: EncodedRef<'_>,
        map: &EntityMap,
        place: Place<'_>,
    ) -> Result<bool, Error> {
        let value: T = kind.decode(value, Some(map))?;
        match place {
            Place::World(world, Holder::Entity(entity)) => {
                Ok(world.insert(entity, value)?.is_some())
            }
            place => put_value(value.into(), place),
        }
    }
}

pub struct OfRelation<R>(pub PhantomData<fn() -> R>);

impl<R: Relation + Serialize + DeserializeOwned> Codec for OfRelation<R> {
    fn write(
        &self,
        kind: &Kind,
        value: ComponentRef<'_>,
        out: &mut Vec<u8>,
    ) -> Result<bool, Error> {
        kind.write::<R>(value.downcast().expect("it has the kind's id"), out)
    }

    fn try_decoding(&self, kind: &Kind, value: EncodedRef<'_>) -> Result<(), Error> {
        kind.decode::<R>(value, None).map(drop)
    }

    fn put(
        &self,
        kind: &Kind,
        value: EncodedRef<'_>,
        map: &EntityMap,
        place: Place<'_>,
    ) -> Result<bool, Error> {
        let Place::World(world, Holder::Link(source, target)) = place else {
            unreachable!("only a link holds the data of a relation");
        };
        let data: R = kind.decode(value, Some(map))?;
        Ok(world.link(source, data, target)?.is_some())
    }
}

/// A run-time type, a tag, or a compiled type of which only the id is known.
pub struct ById;

impl ById {
    fn decode(kind: &Kind, value: EncodedRef<'_>) -> Result<ComponentValue, Error> {
        if value.is_text {
            let text = str::from_utf8(value.bytes).map_err(|_| kind.unreadable())?;
            return ComponentValue::from_text(kind.id, text).map_err(|cause| kind.misspelt(cause));
        }
        let tree = match kind.id.definition() {
            Some(definition) => read_defined(definition.fields(), &mut Reader(value.bytes)),
            None => Ok(Value::Unit),
        };
        let value = tree.and_then(|tree| ComponentValue::new(kind.id, tree));
        value.map_err(|cause| kind.misspelt(cause))
    }
}

impl Codec for ById {
    fn write(
        &self,
        kind: &Kind,
        value: ComponentRef<'_>,
        out: &mut Vec<u8>,
    ) -> Result<bool, Error> {
        if kind.schema.write(&value, out).is_ok() {
            return Ok(false);
        }
        let fields = |id: ComponentId| id.definition().map(Definition::fields);
        if fields(value.id()) != fields(kind.id) {
            let message = format!(
                "`{}` has other fields than when the protocol was made; make a new `Server`, and \
                 have its clients connect again",
                kind.name
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        let text = value.to_text()?;
        ComponentValue::from_text(kind.id, &text).map_err(|cause| kind.unwritable(cause))?;
        *out = text.into_bytes();
        Ok(true)
    }

    fn try_decoding(&self, kind: &Kind, value: EncodedRef<'_>) -> Result<(), Error> {
        Self::decode(kind, value).map(drop)
    }

    fn put(
        &self,
        kind: &Kind,
        value: EncodedRef<'_>,
        map: &EntityMap,
        place: Place<'_>,
    ) -> Result<bool, Error> {
        let decoded = kind.mapping(value, Some(map), || Self::decode(kind, value));
        put_value(decoded?, place)
    }
}

fn put_value(value: ComponentValue, place: Place<'_>) -> Result<bool, Error> {
    match place {
        Place::World(world, holder) => Ok(world.insert_value(holder, value)?.is_some()),
        Place::Bundle(bundle) => bundle.insert_value(value).map(|()| false),
    }
}
