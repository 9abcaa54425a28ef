//! Finding where two worlds differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::hashing::unserialisable;
use crate::codec::fault::WriteResult;
use crate::codec::handles::Label;
use crate::codec::hasher::StableHasher;
use crate::codec::table::{Codec, SavedType};
use crate::codec::text::write_value;
use crate::component::{AnyValue, ComponentId};
use crate::entity::Entity;
use crate::error::Error;
use crate::save::format::document::Role;
use crate::save::gather::{self, LiveDocument};
use crate::world::{Shown, World};

/// The first thing in which two worlds differ. It prints as a sentence. See [`World::diff`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    entity: Option<Entity>,
    component: Option<ComponentId>,
    description: String,
}

impl Difference {
    /// The entity, unless the difference is in a resource or in the handles that come next.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The component, resource or relation, if the difference is in one.
    pub fn component(&self) -> Option<ComponentId> {
        self.component
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl World {
    /// Why the [`checksum`](Self::checksum)s of two worlds differ, if they do: the first resource,
    /// or else the first entity and component. To hunt a desync, load one peer's save beside the other.
    ///
    /// # Errors
    /// As `checksum`.
    pub fn diff(&self, other: &World) -> Result<Option<Difference>, Error> {
        if self.checksum()? == other.checksum()? {
            return Ok(None);
        }
        let ours = gather::state(self, None);
        let theirs = gather::state(other, None);
        if let Some(difference) = first_difference(&facts(&ours)?, &facts(&theirs)?) {
            return Ok(Some(difference));
        }
        let description = if ours.extras.moved != theirs.extras.moved {
            "the worlds will walk in different orders, as their entities have been regrouped \
             differently"
        } else if ours.layout != theirs.layout {
            "the worlds will give out different handles, as their spawns or despawns have differed"
        } else {
            "the worlds have the same links, made in a different order"
        };
        Ok(Some(Difference {
            entity: None,
            component: None,
            description: description.to_owned(),
        }))
    }
}

/// An entity, one of its components or relations, or a resource.
type FactSubject = (Option<Entity>, Option<ComponentId>);

type Facts<'w> = BTreeMap<FactSubject, Fact<'w>>;

/// What a world holds about one subject.
#[derive(Default)]
struct Fact<'w> {
    hash: u64,
    /// The value, with the version of the type that its world has.
    value: Option<(ComponentId, &'w AnyValue)>,
    targets: Vec<Entity>,
}

impl<'w> Fact<'w> {
    /// Takes in a value, or one more link.
    fn add(
        &mut self,
        of_type: SavedType,
        value: &'w AnyValue,
        target: Option<Entity>,
    ) -> WriteResult {
        let mut hasher = StableHasher::default();
        (self.hash, target).serialize(&mut hasher)?;
        of_type.hash(&[value], &mut hasher)?;
        self.hash = hasher.finish();
        self.value = Some((of_type.id, value));
        self.targets.extend(target);
        Ok(())
    }
}

fn facts<'w>(document: &LiveDocument<'w>) -> Result<Facts<'w>, Error> {
    let entity = |position: usize| match document.entities[position] {
        Label::Handle(handle) => Some(handle),
        Label::Name(_) => None,
    };
    let mut facts = Facts::new();
    for position in 0..document.entities.len() {
        facts.insert((entity(position), None), Fact::default());
    }
    for section in &document.sections {
        let ends: Vec<[Option<Entity>; 2]> = match &section.role {
            Role::Components(owners) => owners.positions().map(|at| [entity(at), None]).collect(),
            Role::Links(links) => links
                .iter()
                .map(|ends| ends.map(|end| entity(end as usize)))
                .collect(),
            Role::Resource | Role::Events { .. } => vec![[None, None]],
        };
        let of_type = section.values.of_type;
        for ([owner, target], &value) in ends.into_iter().zip(&section.values.values) {
            let fact = facts.entry((owner, Some(of_type.id))).or_default();
            fact.add(of_type, value, target)
                .map_err(unserialisable(of_type.id))?;
        }
    }
    Ok(facts)
}

fn first_difference(ours: &Facts<'_>, theirs: &Facts<'_>) -> Option<Difference> {
    let hash = |facts: &Facts<'_>, subject| facts.get(subject).map(|fact| fact.hash);
    let subjects: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    let subject = subjects
        .into_iter()
        .find(|&subject| hash(ours, subject) != hash(theirs, subject))?;
    let &(entity, component) = subject;
    let name = match (entity, component) {
        (Some(entity), Some(id)) => format!("`{id}` of entity {entity}"),
        (Some(entity), None) => format!("entity {entity}"),
        (None, id) => format!("resource `{}`", id?),
    };
    let here = describe(ours.get(subject));
    let there = describe(theirs.get(subject));
    Some(Difference {
        entity,
        component,
        description: format!("{name}: {here} here, and {there} in the other world"),
    })
}

fn describe(fact: Option<&Fact<'_>>) -> String {
    let Some(fact) = fact else {
        return "none".to_owned();
    };
    let Some((id, value)) = fact.value else {
        return "alive".to_owned();
    };
    if !fact.targets.is_empty() {
        return format!("links to {:?}", fact.targets);
    }
    if id.has_debug() {
        return format!("{:?}", Shown(id, value));
    }
    let text = Codec::of(id).and_then(|codec| write_value(&codec.erase.of(value)).ok());
    text.unwrap_or_else(|| "a value".to_owned())
}
