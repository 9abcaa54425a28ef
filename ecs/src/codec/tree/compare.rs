//! Comparing the tree that a type was given with the tree of the value that it has made.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use crate::value::{FieldError, FieldResult, FromValue, Value};

/// How often a value is made again to try a field, so that the time stays in proportion to its size.
pub(super) const MOST_TRIALS: usize = 64;

/// A field that was given, and that the new value does not write. Its type may not know it.
pub(super) struct UnwrittenField {
    /// The names that lead to it, from its own outwards.
    pub path: Vec<String>,
    /// The fields beside it that the value does write.
    pub siblings: Vec<String>,
}

/// Fails if serde has let a part through as another type or number than it was given as.
///
/// The elements of a set may be paired with others than they have become. So this looks only for what is a mistake in
/// any pair.
pub(super) fn check_taken(
    given: &Value,
    taken: &Value,
    unwritten: &mut Vec<UnwrittenField>,
) -> FieldResult {
    match (given, taken) {
        (Value::Text(_), Value::Entity(_)) => Err(FieldError::wrong_type("a handle", given)),
        (Value::Entity(_), Value::Text(_)) => Err(FieldError::wrong_type("text", given)),
        (Value::Float(wide), Value::Float(number)) if number.is_infinite() && wide != number => {
            f32::from_value(given).map(drop)
        }
        (&Value::Int(whole), &Value::Float(number)) if number == whole as f64 => {
            f64::from_value(given).map(drop)
        }
        (&Value::Int(whole), &Value::Float(number)) if number == f64::from(whole as f32) => {
            f32::from_value(given).map(drop)
        }
        (_, Value::Optional(Some(taken))) => match given.as_optional() {
            Some(given) => check_taken(given, taken, unwritten),
            None => Ok(()),
        },
        (Value::Variant(name, given), Value::Variant(taken_name, taken)) if name == taken_name => {
            check_taken(given, taken, unwritten)
        }
        (Value::Record(given), Value::Variant(name, taken)) => match &given[..] {
            [(own_name, given)] if own_name == name => check_taken(given, taken, unwritten),
            _ => Ok(()),
        },
        (Value::List(given), Value::List(taken)) => {
            for (position, (given, taken)) in given.iter().zip(taken).enumerate() {
                check_part(&position, [given, taken], unwritten)?;
            }
            Ok(())
        }
        (Value::Record(given), Value::Record(taken)) => {
            for (position, (name, given)) in given.iter().enumerate() {
                let in_order = taken.get(position).filter(|(own, _)| own == name);
                match in_order.or_else(|| taken.iter().find(|(own, _)| own == name)) {
                    Some((_, taken)) => check_part(name, [given, taken], unwritten)?,
                    None => unwritten.push(UnwrittenField {
                        path: vec![name.to_string()],
                        siblings: taken.iter().map(|(name, _)| name.to_string()).collect(),
                    }),
                }
            }
            Ok(())
        }
        (Value::Map(_) | Value::Record(_), Value::Map(_) | Value::Record(_)) => {
            check_entries(given, taken, unwritten)
        }
        _ => Ok(()),
    }
}

/// As [`check_taken`], where at least one is a map. That is also how serde writes a struct with a flattened field.
fn check_entries(given: &Value, taken: &Value, unwritten: &mut Vec<UnwrittenField>) -> FieldResult {
    if let (Value::Map(given), Value::Map(taken)) = (given, taken) {
        for ((key, _), (taken_key, _)) in given.iter().zip(taken) {
            check_taken(key, taken_key, &mut Vec::new())?;
        }
    }
    // A hash table has an order of its own, so the entries are paired by name.
    let taken: BTreeMap<_, _> = named_entries(taken).into_iter().collect();
    for (name, given) in named_entries(given) {
        match taken.get(&name) {
            Some(taken) => check_part(&name, [given, taken], unwritten)?,
            None if unwritten.len() < MOST_TRIALS => unwritten.push(UnwrittenField {
                path: vec![name.into_owned()],
                siblings: taken.keys().map(ToString::to_string).collect(),
            }),
            None => {}
        }
    }
    Ok(())
}

/// The parts of a record or a map, each under the name that a path has for it.
fn named_entries(value: &Value) -> Vec<(Cow<'_, str>, &Value)> {
    match value {
        Value::Record(fields) => fields
            .iter()
            .map(|(name, part)| (name[..].into(), part))
            .collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, part)| (key.key_name(), part))
            .collect(),
        _ => Vec::new(),
    }
}

fn check_part(
    name: &dyn std::fmt::Display,
    [given, taken]: [&Value; 2],
    unwritten: &mut Vec<UnwrittenField>,
) -> FieldResult {
    let earlier = unwritten.len();
    check_taken(given, taken, unwritten).map_err(|error| error.within(name))?;
    for field in &mut unwritten[earlier..] {
        field.path.push(name.to_string());
    }
    Ok(())
}

/// Whether a field that was given a number, a boolean, a text or a handle has taken it as it is, or rounded to an `f32`.
pub(super) fn is_taken_as_given(given: &Value, taken: &Value) -> bool {
    match (given, taken) {
        (_, Value::Optional(taken)) => match (given.as_optional(), taken) {
            (Some(given), Some(taken)) => is_taken_as_given(given, taken),
            (given, taken) => given.is_none() && taken.is_none(),
        },
        (Value::Int(_) | Value::Float(_), &Value::Float(taken)) => {
            let wide = f64::from_value(given).is_ok_and(|given| is_same_float(given, taken));
            let rounded = |given: f32| is_same_float(given.into(), taken);
            wide || f32::from_value(given).is_ok_and(rounded)
        }
        (Value::Bool(_) | Value::Int(_) | Value::Text(_) | Value::Entity(_), _) => {
            discriminant(given) != discriminant(taken) || given == taken
        }
        _ => true,
    }
}

fn is_same_float(first: f64, second: f64) -> bool {
    first.to_bits() == second.to_bits() || (first.is_nan() && second.is_nan())
}

/// The first place where two trees differ, as the names that lead there from the innermost. `None` if they are the same.
pub(super) fn first_difference(first: &Value, second: &Value) -> Option<Vec<String>> {
    let within = |name: &dyn std::fmt::Display, first, second| {
        let mut path = first_difference(first, second)?;
        path.push(name.to_string());
        Some(path)
    };
    match (first, second) {
        (Value::Float(first), Value::Float(second)) if is_same_float(*first, *second) => None,
        (Value::Optional(Some(first)), Value::Optional(Some(second))) => {
            first_difference(first, second)
        }
        (Value::Variant(name, first), Value::Variant(other, second)) if name == other => {
            first_difference(first, second)
        }
        (Value::List(first), Value::List(second)) if first.len() == second.len() => {
            let mut pairs = first.iter().zip(second).enumerate();
            pairs.find_map(|(position, (first, second))| within(&position, first, second))
        }
        (Value::Map(first), Value::Map(second)) if first.len() == second.len() => first
            .iter()
            .zip(second)
            .find_map(|((key, first), (other, second))| {
                first_difference(key, other).or_else(|| within(key, first, second))
            }),
        (Value::Record(first), Value::Record(second)) if first.len() == second.len() => first
            .iter()
            .zip(second)
            .find_map(|((name, first), (other, second))| {
                if name != other {
                    return Some(Vec::new());
                }
                within(name, first, second)
            }),
        (Value::Float(_), _) => Some(Vec::new()),
        _ => (first != second).then(Vec::new),
    }
}

/// A hash in which the order of elements, entries and fields does not count. It is only compared within one call.
pub(super) fn unordered_hash(value: &Value) -> u64 {
    fn hash_of(data: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        data.hash(&mut hasher);
        hasher.finish()
    }
    fn sum(hashes: impl Iterator<Item = u64>) -> u64 {
        hashes.fold(0, u64::wrapping_add)
    }
    let content = match value {
        Value::Unit => 0,
        Value::Bool(truth) => hash_of(truth),
        Value::Int(number) => hash_of(number),
        Value::LargeInt(number) => hash_of(number),
        Value::Float(number) if number.is_nan() => 0,
        Value::Float(number) => hash_of(number.to_bits()),
        Value::Text(text) => hash_of(text),
        Value::Entity(entity) => hash_of(entity),
        Value::Optional(content) => hash_of(content.as_deref().map(unordered_hash)),
        Value::List(elements) => sum(elements.iter().map(unordered_hash)),
        Value::Record(fields) => sum(fields
            .iter()
            .map(|(name, value)| hash_of((name, unordered_hash(value))))),
        Value::Map(entries) => sum(entries
            .iter()
            .map(|(key, value)| hash_of([key, value].map(unordered_hash)))),
        Value::Variant(name, content) => hash_of((name, unordered_hash(content))),
    };
    hash_of((discriminant(value), content))
}
