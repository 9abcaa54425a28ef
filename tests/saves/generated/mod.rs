//! Generated types change between a save and its load. The two forms always agree, and no value is misread.

mod types;

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use types::{Data, Generated, Member, TYPE, Type};

use crate::*;

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];
const LEAVES: [Type; 10] = {
    use Type::*;
    [Bool, U8, U32, I32, I64, F32, F64, Char, Text, Unit]
};

fn a_type() -> impl Strategy<Value = Type> {
    select(LEAVES.to_vec()).prop_recursive(3, 12, 3, |inner| {
        let member = |(name, (of_type, has_default))| Member {
            name,
            of_type,
            has_default,
        };
        let parts = prop::collection::vec((inner.clone(), any::<bool>()), 3);
        let members = (subsequence(NAMES.to_vec(), 1..4), parts)
            .prop_map(move |(names, parts)| names.into_iter().zip(parts).map(member).collect());
        let wrapper = select(vec![Type::Option, Type::List, Type::Map, Type::Newtype]);
        prop_oneof![
            3 => (wrapper, inner.clone()).prop_map(|(wrap, inner)| wrap(inner.into())),
            1 => prop::collection::vec(inner, 1..4).prop_map(Type::Tuple),
            3 => members.clone().prop_map(Type::Struct),
            2 => members.prop_map(Type::Enum),
        ]
    })
}

fn a_value(of_type: &Type) -> BoxedStrategy<Data> {
    let whole = |least: i64, most: i64| {
        prop_oneof![3 => 0..100_i64, 1 => least..=most, 1 => select(vec![least, most])]
            .prop_map(Data::Whole)
            .boxed()
    };
    let each = |types: &mut dyn Iterator<Item = &Type>| Vec::from_iter(types.map(a_value));
    match of_type {
        Type::Bool => any::<bool>().prop_map(Data::Bool).boxed(),
        Type::U8 => whole(0, 255),
        Type::U32 => whole(0, u32::MAX.into()),
        Type::I32 => whole(i32::MIN.into(), i32::MAX.into()),
        Type::I64 => whole(i64::MIN, i64::MAX),
        Type::F32 => select(vec![0.0, 2.0, -0.1, f32::MAX, f32::INFINITY])
            .prop_map(|number| Data::Float(number.into()))
            .boxed(),
        Type::F64 => select(vec![0.0, 2.0, -0.1, 1e300, f64::INFINITY])
            .prop_map(Data::Float)
            .boxed(),
        Type::Char => any::<char>().prop_map(Data::Char).boxed(),
        Type::Text => select(vec!["", "a", "7", "\"é\\\r\n"])
            .prop_map(|text| Data::Text(text.into()))
            .boxed(),
        Type::Unit => Just(Data::Tuple(Vec::new())).boxed(),
        Type::Option(inner) => prop::option::of(a_value(inner).prop_map(Box::new))
            .prop_map(Data::Option)
            .boxed(),
        Type::List(inner) => prop::collection::vec(a_value(inner), 0..3)
            .prop_map(Data::List)
            .boxed(),
        Type::Map(inner) => prop::collection::vec(a_value(inner), 0..3)
            .prop_map(|all| Data::Map((0..).zip(all).collect()))
            .boxed(),
        Type::Newtype(inner) => vec![a_value(inner)].prop_map(Data::Tuple).boxed(),
        Type::Tuple(types) => each(&mut types.iter()).prop_map(Data::Tuple).boxed(),
        Type::Struct(members) => {
            let names: Vec<_> = members.iter().map(|member| member.name).collect();
            each(&mut members.iter().map(|member| &member.of_type))
                .prop_map(move |all| Data::Struct(names.iter().copied().zip(all).collect()))
                .boxed()
        }
        Type::Enum(variants) => {
            let variant = |&Member {
                               name, ref of_type, ..
                           }: &Member| {
                a_value(of_type).prop_map(move |data| Data::Variant(name, data.into()))
            };
            prop::strategy::Union::new(variants.iter().map(variant)).boxed()
        }
    }
}

/// Something that a programmer does to a type.
#[derive(Clone, Debug)]
struct Edit {
    path: Vec<Index>,
    kind: u8,
    pick: Index,
    other: Type,
}

impl Edit {
    /// Returns whether every old value must still load.
    fn apply(&self, mut place: &mut Type) -> bool {
        for step in &self.path {
            place = match place {
                Type::Option(inner)
                | Type::List(inner)
                | Type::Map(inner)
                | Type::Newtype(inner) => inner,
                Type::Tuple(types) => step.get_mut(types),
                Type::Struct(members) | Type::Enum(members) => &mut step.get_mut(members).of_type,
                leaf => leaf,
            };
        }
        match (self.kind, place) {
            (0..7, Type::Struct(members) | Type::Enum(members)) => self.apply_to_members(members),
            (0..3, number @ (Type::U8 | Type::U32 | Type::I32)) => {
                *number = Type::I64;
                true
            }
            (0..7, Type::Tuple(types)) => {
                types.truncate(self.pick.index(types.len() + 1));
                types.push(self.other.clone());
                false
            }
            (0..7, place) => {
                *place = self.pick.get(&LEAVES).clone();
                false
            }
            (_, place) => {
                *place = self.other.clone();
                false
            }
        }
    }

    fn apply_to_members(&self, members: &mut Vec<Member>) -> bool {
        let at = self.pick.index(members.len());
        let unused = NAMES
            .into_iter()
            .find(|&name| members.iter().all(|member| member.name != name));
        match (self.kind, unused) {
            (0..3, Some(name)) => {
                let has_default = self.kind > 0;
                members.insert(
                    at,
                    Member {
                        name,
                        of_type: self.other.clone(),
                        has_default,
                    },
                );
                has_default
            }
            (3, Some(name)) => {
                members[at].name = name;
                false
            }
            (4, _) if members.len() > 1 => {
                members.remove(at);
                false
            }
            _ => {
                members.rotate_left(1);
                true
            }
        }
    }
}

fn an_edit() -> impl Strategy<Value = Edit> {
    let parts = (
        prop::collection::vec(any::<Index>(), 0..3),
        0..8_u8,
        any::<Index>(),
        a_type(),
    );
    parts.prop_map(|(path, kind, pick, other)| Edit {
        path,
        kind,
        pick,
        other,
    })
}

/// Whether `new` says all that `old` does, and nothing else.
fn means(old: &Data, new: &Data) -> bool {
    let all = |old: &[Data], new: &[Data]| {
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| means(old, new))
    };
    match (old, new) {
        (&Data::Whole(old), &Data::Float(new)) => {
            i128::from(old) == new as i128 && new.fract() == 0.0
        }
        // A float in another width is the nearest that there is to its decimal digits.
        (&Data::Float(old), &Data::Float(new)) => {
            old == new || (old as f32 == new as f32 && (old as f32).is_finite())
        }
        (Data::Option(Some(old)), Data::Option(Some(new))) => means(old, new),
        (Data::List(old), Data::List(new)) | (Data::Tuple(old), Data::Tuple(new)) => all(old, new),
        (Data::Map(old), Data::Map(new)) => {
            old.len() == new.len()
                && old
                    .iter()
                    .zip(new)
                    .all(|(old, new)| old.0 == new.0 && means(&old.1, &new.1))
        }
        (Data::Tuple(unit), Data::Struct(defaults)) => unit.is_empty() && defaults.is_empty(),
        (Data::Struct(old), Data::Struct(new)) => {
            let is_kept =
                |(name, old): &(_, _)| new.iter().any(|new| new.0 == *name && means(old, &new.1));
            old.len() == new.len() && old.iter().all(is_kept)
        }
        (Data::Variant(was, old), Data::Variant(is, new)) => was == is && means(old, new),
        _ => old == new,
    }
}

fn a_case() -> impl Strategy<Value = (Type, Vec<Data>)> {
    a_type().prop_flat_map(|of_type| {
        let values = prop::collection::vec(a_value(&of_type), 1..4);
        (Just(of_type), values)
    })
}

proptest! {
    #![proptest_config(common::seeded(4000))]

    #[test]
    fn a_changed_type_is_read_rightly_or_refused_in_both_forms(
        (old_type, values) in a_case(),
        edits in prop::collection::vec(an_edit(), 0..3),
    ) {
        let mut new_type = old_type.clone();
        let harmless = edits.iter().filter(|edit| edit.apply(&mut new_type)).count();
        let mut world = World::new();
        let entities = world.spawn_batch(values.iter().cloned().map(Generated));
        TYPE.set(old_type);
        let saves = forms().map(|form| world.save(&form).unwrap());

        TYPE.set(new_type);
        let [binary, text] = saves.map(|save| {
            world.load(save, &LoadOptions::replace()).map_err(|error| error.to_string())?;
            let loaded = entities.iter().map(|&entity| world.get::<Generated>(entity).unwrap().0.clone());
            Ok::<Vec<_>, String>(loaded.collect())
        });
        match (binary, text) {
            (Ok(binary), Ok(text)) => {
                prop_assert!(values.iter().zip(&binary).all(|(old, new)| means(old, new)), "{binary:?}");
                prop_assert_eq!(binary, text);
            }
            (Err(binary), Err(text)) => {
                prop_assert!(harmless < edits.len(), "{binary}");
                prop_assert!(binary.contains("`Generated`") && text.contains("`Generated`"), "{binary}; {text}");
            }
            different => prop_assert!(false, "{different:?}"),
        }
    }
}
