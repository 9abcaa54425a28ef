//! Finding where two worlds differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use crate::codec::handles::Label;
use crate::codec::hasher::{Hasher, Unhashable};
use crate::codec::table::{Codec, Live};
use crate::codec::value::write_value;
use crate::component::{ComponentId, Value};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::save::format::document::{Document, Role, Section};
use crate::save::gather;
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

pub(super) fn refusal(what: impl fmt::Display) -> impl Fn(Unhashable) -> Error {
    move |cause| {
        Error::new(
            ErrorKind::BadSave,
            format!("`{what}` cannot be serialised: {cause}"),
        )
    }
}

fn handles<'a>(document: &'a Document<Live<'_>>) -> impl Iterator<Item = Entity> + use<'a> {
    document.entities.iter().filter_map(|label| match label {
        Label::Handle(handle) => Some(*handle),
        Label::Name(_) => None,
    })
}

impl World {
    /// Why the [`checksum`](Self::checksum)s of two worlds differ, if they do: the first resource,
    /// or else the first entity and component. To hunt a desync, load one peer's save beside the other.
    ///
    /// # Errors
    /// If the `Serialize` of a value fails.
    pub fn diff(&self, other: &World) -> Result<Option<Difference>, Error> {
        let [ours, theirs] = [self, other].map(|world| gather::state(world, None).0);
        let (our_facts, their_facts) = (facts(&ours)?, facts(&theirs)?);
        let subjects: BTreeSet<_> = our_facts.keys().chain(their_facts.keys()).collect();
        let hash = |fact: Option<&Fact<'_>>| fact.map(|fact| fact.hash);
        if let Some(&subject) = subjects
            .into_iter()
            .find(|subject| hash(our_facts.get(subject)) != hash(their_facts.get(subject)))
        {
            let [here, there] =
                [&our_facts, &their_facts].map(|facts| describe(subject.1, facts.get(&subject)));
            let name = match subject {
                (Some(entity), Some(id)) => format!("`{id}` of entity {entity}"),
                (Some(entity), None) => format!("entity {entity}"),
                (None, id) => id.map(|id| format!("resource `{id}`")).unwrap_or_default(),
            };
            let description = format!("{name}: {here} here, and {there} in the other world");
            return Ok(Some(Difference {
                entity: subject.0,
                component: subject.1,
                description,
            }));
        }
        let description = match ours.layout == theirs.layout {
            _ if ours.extras.moved != theirs.extras.moved => {
                "the worlds will walk in different orders, as their entities have been regrouped differently"
            }
            false => {
                "the worlds will give out different handles, as their spawns or despawns have differed"
            }
            true if self.checksum()? == other.checksum()? => return Ok(None),
            true => "the worlds have the same links, made in a different order",
        };
        Ok(Some(Difference {
            entity: None,
            component: None,
            description: description.to_owned(),
        }))
    }
}

/// An entity, one of its components or relations, or a resource.
type Subject = (Option<Entity>, Option<ComponentId>);

#[derive(Default)]
struct Fact<'w> {
    hash: u64,
    value: Option<&'w Value>,
    targets: Vec<Entity>,
}

fn facts<'w>(document: &Document<Live<'w>>) -> Result<BTreeMap<Subject, Fact<'w>>, Error> {
    let entities: Vec<_> = handles(document).collect();
    let mut facts: BTreeMap<_, _> = entities
        .iter()
        .map(|&entity| ((Some(entity), None), Fact::default()))
        .collect();
    for Section {
        role, values: live, ..
    } in &document.sections
    {
        let ends: Vec<(Option<Entity>, Option<Entity>)> = match role {
            Role::Components(owners) => owners
                .positions()
                .map(|at| (Some(entities[at]), None))
                .collect(),
            Role::Links(links) => links
                .iter()
                .map(|ends| ends.map(|end| Some(entities[end as usize])).into())
                .collect(),
            Role::Resource | Role::Events { .. } => vec![(None, None)],
        };
        for ((owner, target), &value) in ends.into_iter().zip(&live.values) {
            let (fact, mut hasher) = (
                facts.entry((owner, Some(live.id))).or_default(),
                Hasher::default(),
            );
            let hashed = (fact.hash, target)
                .serialize(&mut hasher)
                .and_then(|()| (live.codec.hash)(&[value], &mut hasher));
            hashed.map_err(refusal(live.id))?;
            (fact.hash, fact.value) = (hasher.finish(), Some(value));
            fact.targets.extend(target);
        }
    }
    Ok(facts)
}

fn describe(id: Option<ComponentId>, fact: Option<&Fact<'_>>) -> String {
    match (id, fact) {
        (_, None) => "none".to_owned(),
        (_, Some(fact)) if !fact.targets.is_empty() => format!("links to {:?}", fact.targets),
        (Some(id), Some(fact)) => {
            let debug = fact.value.filter(|_| id.info().vtable.debug.is_some());
            let as_text = || write_value((Codec::of(id)?.to_text)(fact.value?)).ok();
            let text = debug.map(|value| format!("{:?}", Shown(id, value)));
            text.or_else(as_text).unwrap_or("a value".to_owned())
        }
        _ => "alive".to_owned(),
    }
}
