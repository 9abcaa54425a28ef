//! Types that are made up at run time, and that serde treats as it does derived ones.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Mutex;

use ecs::Component;
use serde::de::{self, DeserializeSeed, Error as _, IgnoredAny, VariantAccess};
use serde::ser::{SerializeStruct, SerializeStructVariant, SerializeTuple};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    U8,
    U32,
    I32,
    I64,
    F32,
    F64,
    Char,
    Text,
    Unit,
    Option(Box<Type>),
    List(Box<Type>),
    Map(Box<Type>),
    Newtype(Box<Type>),
    Tuple(Vec<Type>),
    Struct(Vec<Member>),
    /// A variant whose type is `Unit` or a `Struct` is a unit or a struct variant. Any other is a newtype variant.
    Enum(Vec<Member>),
}

/// A field or a variant.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: &'static str,
    pub of_type: Type,
    pub has_default: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Bool(bool),
    Whole(i64),
    Float(f64),
    Char(char),
    Text(String),
    Option(Option<Box<Data>>),
    List(Vec<Data>),
    Map(Vec<(u8, Data)>),
    /// A tuple, a newtype or a unit.
    Tuple(Vec<Data>),
    /// Only the fields that were there. The others have their defaults.
    Struct(Vec<(&'static str, Data)>),
    Variant(&'static str, Box<Data>),
}

thread_local!(pub static TYPE: RefCell<Type> = const { RefCell::new(Type::Unit) });

/// A value of the thread's present [`TYPE`].
#[derive(Component)]
#[component(save = "generated")]
pub struct Generated(pub Data);

impl Serialize for Generated {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        TYPE.with_borrow(|of_type| Typed(of_type, &self.0).serialize(to))
    }
}

impl<'de> Deserialize<'de> for Generated {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        TYPE.with_borrow(|of_type| of_type.deserialize(from).map(Self))
    }
}

/// serde wants lists of names that live for ever.
fn names(members: &[Member]) -> &'static [&'static str] {
    static ALL: Mutex<BTreeSet<&[&str]>> = Mutex::new(BTreeSet::new());
    let names: Vec<_> = members.iter().map(|member| member.name).collect();
    let mut all = ALL.lock().unwrap();
    let kept = all.get(&names[..]).copied().unwrap_or_else(|| names.leak());
    all.insert(kept);
    kept
}

fn position(members: &[Member], name: &str) -> Option<usize> {
    members.iter().position(|member| member.name == name)
}

struct Typed<'a>(&'a Type, &'a Data);

fn fields<'a>(
    members: &'a [Member],
    data: &'a Data,
) -> impl Iterator<Item = (&'static str, Typed<'a>)> {
    let Data::Struct(fields) = data else {
        unreachable!()
    };
    let typed = |(name, data): &'a (&'static str, Data)| {
        (
            *name,
            Typed(&members[position(members, name).unwrap()].of_type, data),
        )
    };
    fields.iter().map(typed)
}

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match (self.0, self.1) {
            (Type::U8, &Data::Whole(number)) => to.serialize_u8(number as u8),
            (Type::U32, &Data::Whole(number)) => to.serialize_u32(number as u32),
            (Type::I32, &Data::Whole(number)) => to.serialize_i32(number as i32),
            (Type::F32, &Data::Float(number)) => to.serialize_f32(number as f32),
            (_, Data::Whole(number)) => number.serialize(to),
            (_, Data::Float(number)) => number.serialize(to),
            (_, Data::Bool(truth)) => truth.serialize(to),
            (_, Data::Char(letter)) => letter.serialize(to),
            (_, Data::Text(text)) => text.serialize(to),
            (Type::Unit, _) => to.serialize_unit(),
            (Type::Option(inner), Data::Option(data)) => {
                data.as_ref().map(|data| Typed(inner, data)).serialize(to)
            }
            (Type::List(inner), Data::List(all)) => {
                to.collect_seq(all.iter().map(|data| Typed(inner, data)))
            }
            (Type::Map(inner), Data::Map(all)) => {
                to.collect_map(all.iter().map(|(key, data)| (key, Typed(inner, data))))
            }
            (Type::Newtype(inner), Data::Tuple(only)) => {
                to.serialize_newtype_struct("Wrapper", &Typed(inner, &only[0]))
            }
            (Type::Tuple(types), Data::Tuple(all)) => {
                let mut tuple = to.serialize_tuple(all.len())?;
                for (of_type, data) in types.iter().zip(all) {
                    tuple.serialize_element(&Typed(of_type, data))?;
                }
                tuple.end()
            }
            (Type::Struct(members), data) => {
                let mut record = to.serialize_struct("Record", members.len())?;
                for (name, field) in fields(members, data) {
                    record.serialize_field(name, &field)?;
                }
                record.end()
            }
            (Type::Enum(variants), Data::Variant(name, data)) => {
                let at = position(variants, name).unwrap();
                match &variants[at].of_type {
                    Type::Unit => to.serialize_unit_variant("Choice", at as u32, name),
                    Type::Struct(members) => {
                        let mut record =
                            to.serialize_struct_variant("Choice", at as u32, name, members.len())?;
                        for (name, field) in fields(members, data) {
                            record.serialize_field(name, &field)?;
                        }
                        record.end()
                    }
                    other => {
                        to.serialize_newtype_variant("Choice", at as u32, name, &Typed(other, data))
                    }
                }
            }
            mismatch => unreachable!("{mismatch:?}"),
        }
    }
}

impl<'de> DeserializeSeed<'de> for &Type {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Data, D::Error> {
        Ok(match self {
            Type::Bool => Data::Bool(bool::deserialize(from)?),
            Type::U8 => Data::Whole(u8::deserialize(from)?.into()),
            Type::U32 => Data::Whole(u32::deserialize(from)?.into()),
            Type::I32 => Data::Whole(i32::deserialize(from)?.into()),
            Type::I64 => Data::Whole(i64::deserialize(from)?),
            Type::F32 => Data::Float(f32::deserialize(from)?.into()),
            Type::F64 => Data::Float(f64::deserialize(from)?),
            Type::Char => Data::Char(char::deserialize(from)?),
            Type::Text => Data::Text(String::deserialize(from)?),
            Type::Unit => <()>::deserialize(from).map(|()| Data::Tuple(Vec::new()))?,
            Type::Option(_) => from.deserialize_option(self)?,
            Type::List(_) => from.deserialize_seq(self)?,
            Type::Map(_) => from.deserialize_map(self)?,
            Type::Newtype(_) => from.deserialize_newtype_struct("Wrapper", self)?,
            Type::Tuple(types) => from.deserialize_tuple(types.len(), self)?,
            Type::Struct(members) => from.deserialize_struct("Record", names(members), self)?,
            Type::Enum(variants) => from.deserialize_enum("Choice", names(variants), self)?,
        })
    }
}

impl Type {
    fn inner(&self) -> &Self {
        match self {
            Self::Option(inner) | Self::List(inner) | Self::Map(inner) | Self::Newtype(inner) => {
                inner
            }
            _ => unreachable!("{self:?}"),
        }
    }
}

impl<'de> de::Visitor<'de> for &Type {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a generated value")
    }

    fn visit_none<E>(self) -> Result<Data, E> {
        Ok(Data::Option(None))
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Data, D::Error> {
        Ok(Data::Option(Some(self.inner().deserialize(from)?.into())))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Data, D::Error> {
        Ok(Data::Tuple(vec![self.inner().deserialize(from)?]))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<Data, A::Error> {
        let mut next = |of_type| seq.next_element_seed(of_type).transpose();
        let short = || Err(A::Error::custom("there are too few elements"));
        match self {
            Type::Tuple(types) => {
                let all = types
                    .iter()
                    .map(|of_type| next(of_type).unwrap_or_else(short));
                all.collect::<Result<_, _>>().map(Data::Tuple)
            }
            Type::Struct(members) => {
                let field = |member: &'_ Member, data: Result<_, _>| Ok((member.name, data?));
                let all = members
                    .iter()
                    .map(|member| field(member, next(&member.of_type).unwrap_or_else(short)));
                all.collect::<Result<_, _>>().map(Data::Struct)
            }
            _ => std::iter::from_fn(|| next(self.inner()))
                .collect::<Result<_, _>>()
                .map(Data::List),
        }
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Data, A::Error> {
        let Type::Struct(members) = self else {
            let next = || {
                map.next_entry_seed(std::marker::PhantomData, self.inner())
                    .transpose()
            };
            return std::iter::from_fn(next)
                .collect::<Result<_, _>>()
                .map(Data::Map);
        };
        let mut found = Vec::new();
        while let Some(member) = map.next_key_seed(Name(members))? {
            match member {
                Ok(member) => found.push((member.name, map.next_value_seed(&member.of_type)?)),
                Err(_) => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        let is_missing = |member: &&Member| {
            let is_optional = member.has_default || matches!(member.of_type, Type::Option(_));
            !is_optional && found.iter().all(|(name, _)| *name != member.name)
        };
        match members.iter().find(is_missing) {
            Some(member) => Err(A::Error::missing_field(member.name)),
            None => Ok(Data::Struct(found)),
        }
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, access: A) -> Result<Data, A::Error> {
        let Type::Enum(variants) = self else {
            unreachable!()
        };
        let (variant, content) = access.variant_seed(Name(variants))?;
        let variant = variant.map_err(|name| A::Error::unknown_variant(&name, names(variants)))?;
        let data = match &variant.of_type {
            Type::Unit => content.unit_variant().map(|()| Data::Tuple(Vec::new()))?,
            Type::Struct(members) => content.struct_variant(names(members), &variant.of_type)?,
            other => content.newtype_variant_seed(other)?,
        };
        Ok(Data::Variant(variant.name, data.into()))
    }
}

/// Reads which member is meant, or else the unknown name.
struct Name<'a>(&'a [Member]);

impl<'de, 'a> DeserializeSeed<'de> for Name<'a> {
    type Value = Result<&'a Member, String>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl<'a> de::Visitor<'_> for Name<'a> {
    type Value = Result<&'a Member, String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_u64<E>(self, position: u64) -> Result<Self::Value, E> {
        Ok(self.0.get(position as usize).ok_or(position.to_string()))
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(position(self.0, name)
            .map(|at| &self.0[at])
            .ok_or(name.to_owned()))
    }
}
