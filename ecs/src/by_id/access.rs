//! Getting, inserting and removing values by id.

use super::holder::Holder;
use super::values::{ComponentRef, ComponentValue, not_a_component};
use crate::component::ComponentId;
use crate::entity::{Entity, EntityTable};
use crate::error::{Error, ErrorKind};
use crate::relation::RelationVTable;
use crate::storage::Boxed;
use crate::value::{FieldPath, Value};
use crate::world::World;

/// Says why a holder has no value to give.
#[cold]
pub(super) fn lacking(holder: Holder, id: ComponentId, entities: &EntityTable) -> Error {
    let message = match holder {
        Holder::Entity(_) | Holder::World if id.is_internal() => return not_a_component(id),
        Holder::Entity(entity) if !entities.is_alive(entity) => {
            return entities.not_alive(entity, &format!("it has no `{id}`"));
        }
        Holder::Entity(entity) => format!("entity {entity} has no `{id}`"),
        Holder::World => format!("the world has no resource `{id}`"),
        Holder::Link(source, target) => format!("no `{id}` links entity {source} to {target}"),
    };
    Error::new(ErrorKind::Missing, message)
}

impl World {
    /// The value of a type that an entity, a link or the world has. The type may be compiled or
    /// [defined at run time](Self::define).
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// use ecs::{ComponentId, Holder};
    ///
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// #[meta(id = "gold")]
    /// struct Gold { coins: u32 }
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Gold { coins: 5 });
    /// world.insert_resource(Gold { coins: 900 });
    /// let purse = world.spawn_child(hero, ())?;
    ///
    /// let gold = world.component_with_id("gold").unwrap();
    /// assert_eq!(world.get_by_id(hero, gold).unwrap().to_text()?, "(coins: 5)");
    /// assert_eq!(world.get_by_id(Holder::World, gold).unwrap().to_text()?, "(coins: 900)");
    /// assert!(world.get_by_id((purse, hero), ComponentId::of_relation::<ChildOf>()).is_some());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn get_by_id(
        &self,
        holder: impl Into<Holder>,
        id: ComponentId,
    ) -> Option<ComponentRef<'_>> {
        self.value_of(holder.into(), id)
    }

    fn value_of(&self, holder: Holder, id: ComponentId) -> Option<ComponentRef<'_>> {
        let value = match holder {
            Holder::Entity(_) if id.is_internal() => None,
            Holder::Entity(entity) => self.store.value(id, entity),
            Holder::World => self.resources.value(id),
            Holder::Link(source, target) => {
                let relation = RelationVTable::find(id)?;
                let link = (relation.graph)(self).find([source, target])?;
                (relation.data)(self, link as usize)
            }
        };
        Some(ComponentRef::new(self.store.version_of(id), value?))
    }

    fn existing_value(&self, holder: Holder, id: ComponentId) -> Result<ComponentRef<'_>, Error> {
        self.check_linkage()?;
        self.store.linkage.check_same(id.linkage())?;
        let missing = || lacking(holder, id, &self.store.entities);
        self.value_of(holder, id).ok_or_else(missing)
    }

    /// One field of a value. See [`FieldPath`] for the path, and [`set_field`](Self::set_field) for an example.
    ///
    /// # Errors
    /// If the holder has no such value, or the value no such field.
    pub fn field(
        &self,
        holder: impl Into<Holder>,
        id: ComponentId,
        path: impl FieldPath,
    ) -> Result<Value, Error> {
        self.existing_value(holder.into(), id)?.field(path)
    }

    /// Writes one field of a value, and leaves the others as they were. Hooks and tracking see a replacement.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// use ecs::{ComponentId, Value};
    ///
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// struct Health { now: u8, most: u8 }
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Health { now: 20, most: 20 });
    /// let health = ComponentId::of::<Health>();
    /// world.set_field(hero, health, "now", 19)?;
    /// assert_eq!(world.field(hero, health, "now")?, Value::from(19));
    ///
    /// let error = world.set_field(hero, health, "now", 300).unwrap_err();
    /// assert_eq!(error.to_string(), "`Health`, field `now`: 300 is out of range; it takes 0 to 255");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Nothing changes in any of these cases.
    /// - The holder has no such value, or the value no such field.
    /// - `new` has the wrong type or is out of range, or the type's `Deserialize` refuses or alters it.
    /// - The value of a compiled type is made anew through serde, and that would change another field. It would for
    ///   `#[serde(skip)]`, which in a struct inside the type can be ruled out only if the type is `Debug`.
    /// - The value would take a unique key that another entity has.
    pub fn set_field(
        &mut self,
        holder: impl Into<Holder>,
        id: ComponentId,
        path: impl FieldPath,
        new: impl Into<Value>,
    ) -> Result<(), Error> {
        let holder = holder.into();
        let edited = self.existing_value(holder, id)?.with_field(path, new)?;
        self.insert_value(holder, edited).map(drop)
    }

    /// Makes a value from a tree, as [`ComponentValue::new`] does, and [inserts](Self::insert_value) it.
    ///
    /// # Errors
    /// As those two. Nothing changes then.
    pub fn insert_by_id(
        &mut self,
        holder: impl Into<Holder>,
        id: ComponentId,
        value: impl Into<Value>,
    ) -> Result<Option<ComponentValue>, Error> {
        self.store.linkage.check_same(id.linkage())?;
        let value = ComponentValue::new(self.store.version_of(id), value)?;
        self.insert_value(holder, value)
    }

    /// As [`insert`](Self::insert), [`insert_resource`](Self::insert_resource) or [`link`](Self::link), whichever suits
    /// the holder. It returns the value that this replaces.
    ///
    /// # Errors
    /// As those, and if the holder is a link and the type no relation, or the reverse. Nothing changes then.
    pub fn insert_value(
        &mut self,
        holder: impl Into<Holder>,
        value: ComponentValue,
    ) -> Result<Option<ComponentValue>, Error> {
        self.put_value(holder.into(), value)
    }

    fn put_value(
        &mut self,
        holder: Holder,
        value: ComponentValue,
    ) -> Result<Option<ComponentValue>, Error> {
        self.check_linkage()?;
        let id = value.id();
        self.store.linkage.check_same(id.linkage())?;
        // A hook may define the type again, so the version of the old value is noted first.
        let version = self.store.version_of(id);
        let old = match holder {
            Holder::Entity(entity) => {
                let old = self.insert_boxed(entity, value.into_boxed()?)?;
                old.map(Boxed::into_value)
            }
            Holder::World => self.insert_boxed_resource(value.into_boxed()?)?,
            Holder::Link(source, target) => {
                let link = relation_of(id)?.link;
                link(self, [source, target], value.into_box())?
            }
        };
        Ok(old.map(|old| ComponentValue::of_box(version, old)))
    }

    /// As [`remove`](Self::remove), [`remove_resource`](Self::remove_resource) or [`unlink`](Self::unlink), whichever
    /// suits the holder.
    pub fn remove_by_id(
        &mut self,
        holder: impl Into<Holder>,
        id: ComponentId,
    ) -> Option<ComponentValue> {
        self.take_value(holder.into(), id)
    }

    fn take_value(&mut self, holder: Holder, id: ComponentId) -> Option<ComponentValue> {
        self.assert_linkage();
        let version = self.value_of(holder, id)?.id();
        let value = match holder {
            Holder::Entity(entity) => self.take_boxed(entity, id)?.into_value(),
            Holder::World => self.resources.take(id)?,
            Holder::Link(source, target) => {
                (RelationVTable::find(id)?.unlink)(self, [source, target])?
            }
        };
        Some(ComponentValue::of_box(version, value))
    }

    /// As [`Links::targets`](crate::Links::targets), by the id of the relation.
    pub fn targets_by_id(&self, source: Entity, relation: ComponentId) -> Vec<Entity> {
        let graph = RelationVTable::find(relation).map(|relation| (relation.graph)(self));
        graph.map_or_else(Vec::new, |graph| graph.targets(source))
    }

    /// As [`Links::sources`](crate::Links::sources), by the id of the relation.
    pub fn sources_by_id(&self, target: Entity, relation: ComponentId) -> Vec<Entity> {
        let graph = RelationVTable::find(relation).map(|relation| (relation.graph)(self));
        graph.map_or_else(Vec::new, |graph| graph.sources(target))
    }
}

fn relation_of(id: ComponentId) -> Result<&'static RelationVTable, Error> {
    RelationVTable::find(id).ok_or_else(|| {
        let message = format!("`{id}` is not a relation, so a link cannot hold it");
        Error::new(ErrorKind::BadValue, message)
    })
}
