//! Listing the types that a holder has, and the holders that a type has.

use super::holder::Holder;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::relation::{LinkStore, Relation, RelationVTable};
use crate::world::World;

impl ComponentId {
    /// The id of the relation `R`. The values that go by it are the data of its links.
    pub fn of_relation<R: Relation>() -> Self {
        Self::of::<LinkStore<R>>()
    }

    /// Whether this is the id of a relation.
    pub fn is_relation(self) -> bool {
        RelationVTable::find(self).is_some()
    }
}

impl World {
    /// Every relation that this world, or a pipeline built on it, has used, sorted.
    pub fn relations(&self) -> Vec<ComponentId> {
        let all = self.store.pools().map(|pool| pool.id());
        let mut relations: Vec<_> = all.filter(|id| id.is_relation()).collect();
        relations.sort_unstable();
        relations
    }

    /// The types of which a holder has values, sorted: the components of an entity, the resources of the world, or the
    /// relations that link a source to a target.
    pub fn components_of(&self, holder: impl Into<Holder>) -> Vec<ComponentId> {
        match holder.into() {
            Holder::Entity(entity) => self.own_components(entity).into_vec(),
            Holder::World => self.resources.ids(),
            link @ Holder::Link(..) => {
                let mut relations = self.relations();
                relations.retain(|&id| self.get_by_id(link, id).is_some());
                relations
            }
        }
    }

    /// All that have a value of a type: first the world, then the entities in the order of their slots, whether or not
    /// they are disabled. The links of a relation are in the order of [`Links::iter`](crate::Links::iter).
    pub fn holders_of(&self, id: ComponentId) -> Vec<Holder> {
        if let Some(relation) = RelationVTable::find(id) {
            let link = |([source, target], _): ([Entity; 2], _)| Holder::Link(source, target);
            return (relation.links)(self, None).into_iter().map(link).collect();
        }
        let mut holders = Vec::new();
        if self.resources.value(id).is_some() {
            holders.push(Holder::World);
        }
        if !id.is_internal() {
            let slots = self.store.table(id).slots();
            holders.extend(slots.map(|slot| Holder::Entity(self.store.entities.entity_at(slot))));
        }
        holders
    }
}
