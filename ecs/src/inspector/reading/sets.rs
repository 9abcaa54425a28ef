//! Finding the lists in a value's tree that are sets.
//!
//! A position means nothing in a set, so its elements have to be named by their content. serde writes a set as it does
//! a list, and the two are told apart by what they do: given an element twice, a set keeps it once.

use std::collections::{HashMap, HashSet};

use super::parts::{all_inside, opened, opened_mut, part_at_mut, parts};
use crate::by_id::ComponentValue;
use crate::component::ComponentId;
use crate::value::Value;

/// A trial makes the whole value again, so there are only this many for one value.
const MOST_TRIALS: usize = 64;

/// The sets of one tree. They are known by where they are in memory, so the tree must stay as it is.
#[derive(Default)]
pub(crate) struct Sets<'t> {
    places: HashSet<*const Value>,
    tree: std::marker::PhantomData<&'t Value>,
}

impl<'t> Sets<'t> {
    pub fn find(id: ComponentId, tree: &'t Value) -> Self {
        let mut finder = SetFinder {
            id,
            tree,
            tried: HashMap::new(),
            sets: Self::default(),
        };
        // A run-time type has no sets.
        if id.definition().is_none() {
            finder.visit(tree, &mut Vec::new(), "");
        }
        finder.sets
    }

    /// Whether the parts that are listed under `part` are the elements of a set.
    pub fn contains(&self, part: &Value) -> bool {
        self.places.contains(&std::ptr::from_ref(opened(part)))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ListKind {
    Set,
    Growable,
    /// A tuple or an array, whose elements may have different types.
    Fixed,
}

struct SetFinder<'t> {
    id: ComponentId,
    tree: &'t Value,
    /// The kind of each list, by a path that all lists of the same Rust type share.
    tried: HashMap<String, ListKind>,
    sets: Sets<'t>,
}

impl<'t> SetFinder<'t> {
    fn visit(&mut self, part: &'t Value, path: &mut Vec<String>, type_path: &str) {
        let type_path = match part {
            Value::Variant(name, _) => format!("{type_path}/{name}"),
            _ => type_path.to_owned(),
        };
        let kind = match opened(part) {
            Value::List(elements) if !elements.is_empty() => self.kind_at(path, &type_path),
            _ => ListKind::Fixed,
        };
        if kind == ListKind::Set {
            self.sets.places.insert(opened(part));
            return;
        }
        for (label, child) in parts(part) {
            // A struct with a flattened field is written as a map, so the values of a map may differ in type.
            let step = if kind == ListKind::Growable {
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

    fn kind_at(&mut self, path: &[String], type_path: &str) -> ListKind {
        if let Some(&kind) = self.tried.get(type_path) {
            return kind;
        }
        if self.tried.len() == MOST_TRIALS {
            return ListKind::Fixed;
        }
        let kind = self.try_doubling(path).unwrap_or(ListKind::Fixed);
        self.tried.insert(type_path.to_owned(), kind);
        kind
    }

    /// `None` if the type refuses a list with one more element.
    fn try_doubling(&self, path: &[String]) -> Option<ListKind> {
        let mut given = self.tree.clone();
        if let Value::List(elements) = opened_mut(part_at_mut(&mut given, path)?) {
            elements.push(elements.first()?.clone());
        }
        let made = ComponentValue::new(self.id, given).ok()?;
        let taken = made.view().to_value().ok()?;
        let has_grown = all_inside(&taken).count() > all_inside(self.tree).count();
        Some(if has_grown {
            ListKind::Growable
        } else {
            ListKind::Set
        })
    }
}
