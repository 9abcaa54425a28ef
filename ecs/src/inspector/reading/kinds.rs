//! What a value's tree does not say about its parts.
//!
//! serde writes sets, `Vec`s and tuples all as lists, and an enum with `#[serde(tag)]` as a record. An edit has to treat
//! them differently, so they are told apart by what they do. Given an element twice, a set keeps it once and a tuple
//! fails. A tagged enum fails if its first field is given a text that names no variant.

use std::collections::HashMap;

use super::parts::{all_inside, opened, opened_mut, part_at_mut, parts};
use crate::by_id::ComponentValue;
use crate::component::ComponentId;
use crate::value::Value;

/// A trial makes the whole value again, so there are only this many for one value.
const MOST_TRIALS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum PartKind {
    Set,
    Growable,
    Tagged,
    /// Its parts keep their places, and may have different types.
    Fixed,
}

/// The kinds of the parts of one tree. Those are known by where they are in memory, so the tree must stay as it is.
#[derive(Default)]
pub(crate) struct PartKinds<'t> {
    places: HashMap<*const Value, PartKind>,
    tree: std::marker::PhantomData<&'t Value>,
}

impl<'t> PartKinds<'t> {
    pub fn find(id: ComponentId, tree: &'t Value) -> Self {
        let mut finder = KindFinder {
            id,
            tree,
            tried: HashMap::new(),
            kinds: Self::default(),
        };
        finder.visit(tree, &mut Vec::new(), "");
        finder.kinds
    }

    /// Whether the parts that are listed under `part` are the elements of a set.
    pub fn is_set(&self, part: &Value) -> bool {
        self.kind_of(part) == Some(PartKind::Set)
    }

    /// Whether `part` is a list whose elements can change places, as those of a tuple cannot.
    pub fn is_growable(&self, part: &Value) -> bool {
        self.kind_of(part) == Some(PartKind::Growable)
    }

    /// Whether `part` is an enum whose variant is its [`tag`].
    pub fn is_tagged(&self, part: &Value) -> bool {
        self.kind_of(part) == Some(PartKind::Tagged)
    }

    fn kind_of(&self, part: &Value) -> Option<PartKind> {
        self.places.get(&std::ptr::from_ref(opened(part))).copied()
    }
}

/// The name and the text of the field in which a tagged enum would have its variant.
pub(crate) fn tag(part: &Value) -> Option<(&str, &str)> {
    let Value::Record(fields) = opened(part) else {
        return None;
    };
    match fields.first()? {
        (name, Value::Text(text)) => Some((name, text)),
        _ => None,
    }
}

struct KindFinder<'t> {
    id: ComponentId,
    tree: &'t Value,
    /// The kind of each part, by a path that all parts of the same Rust type share.
    tried: HashMap<String, PartKind>,
    kinds: PartKinds<'t>,
}

impl<'t> KindFinder<'t> {
    fn visit(&mut self, part: &'t Value, path: &mut Vec<String>, type_path: &str) {
        let mut type_path = match part {
            Value::Variant(name, _) => format!("{type_path}/{name}"),
            _ => type_path.to_owned(),
        };
        let kind = self.kind_at(part, path, &type_path);
        if kind != PartKind::Fixed {
            self.kinds.places.insert(opened(part), kind);
        }
        match (kind, tag(part)) {
            (PartKind::Set, _) => return,
            (PartKind::Tagged, Some((_, variant))) => type_path = format!("{type_path}/{variant}"),
            _ => {}
        }
        for (label, child) in parts(part) {
            // A struct with a flattened field is written as a map, so the values of a map may differ in type.
            let step = if kind == PartKind::Growable {
                "*"
            } else {
                &label
            };
            let child_type_path = format!("{type_path}/{step}");
            path.push(label);
            self.visit(child, path, &child_type_path);
            path.pop();
        }
    }

    fn kind_at(&mut self, part: &Value, path: &[String], type_path: &str) -> PartKind {
        let is_list = matches!(opened(part), Value::List(elements) if !elements.is_empty());
        if !is_list && tag(part).is_none() {
            return PartKind::Fixed;
        }
        if let Some(&kind) = self.tried.get(type_path) {
            return kind;
        }
        if self.tried.len() == MOST_TRIALS {
            return PartKind::Fixed;
        }
        let kind = match self.remade(path) {
            None if is_list => PartKind::Fixed,
            None => PartKind::Tagged,
            Some(_) if !is_list => PartKind::Fixed,
            Some(made) if all_inside(&made).count() > all_inside(self.tree).count() => {
                PartKind::Growable
            }
            Some(_) => PartKind::Set,
        };
        self.tried.insert(type_path.to_owned(), kind);
        kind
    }

    /// What the type makes of the tree, when the list at `path` has an element twice, or the record there begins with a "?".
    /// `None` if it refuses that.
    fn remade(&self, path: &[String]) -> Option<Value> {
        let mut given = self.tree.clone();
        match opened_mut(part_at_mut(&mut given, path)?) {
            Value::List(elements) => elements.push(elements.first()?.clone()),
            Value::Record(fields) => fields.first_mut()?.1 = "?".into(),
            _ => {}
        }
        let made = ComponentValue::new(self.id, given).ok()?;
        made.view().to_value().ok()
    }
}
