//! Giving a world a run-time type, or another version of one.

use super::registry::intern;
use crate::component::ComponentId;
use crate::definition::{Definition, Schema};
use crate::error::{Error, ErrorKind};
use crate::storage::Boxed;
use crate::world::World;

/// The values that a world has of one type, in another version.
struct NewValues {
    /// In the order of their slots.
    components: Vec<Boxed>,
    resource: Option<Boxed>,
}

impl World {
    /// Defines a component type at run time, and returns its id.
    ///
    /// Defining an id again, as when a script is reloaded, returns an equal id, and all that holds the earlier one
    /// goes on working. Each value keeps its fields by name. A new field has its default, and one that is gone is
    /// dropped. No hook is called, but a tracked value counts as changed. Older snapshots, prefabs and bundles are
    /// converted in the same way when they are used. Definitions belong to the program, so they do not roll back.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// use ecs::{Definition, Value};
    ///
    /// let mut world = World::new();
    /// let poison = world.define(Definition::new("mod.poison").field("turns", 3))?;
    /// let hero = world.spawn(());
    /// world.insert_by_id(hero, poison, Value::record([("turns", 7)]))?;
    ///
    /// world.define(Definition::new("mod.poison").field("strength", 1.5).field("turns", 3))?;
    /// assert_eq!(world.get_by_id(hero, poison).unwrap().to_text()?, "(strength: 1.5, turns: 7)");
    /// assert!(world.define(Definition::new("mod.poison").field("turns", "many")).is_err());
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Nothing changes in any of these cases.
    /// - A name is malformed or comes twice, or a default does not fit its field.
    /// - The definition is past [a limit](crate::guide::scripting#limits).
    /// - A compiled type of this world has the id.
    /// - A value that the world has does not fit the new definition, or the type would become transient or cease to be.
    pub fn define(&mut self, definition: Definition) -> Result<ComponentId, Error> {
        let ids = self.define_all([definition])?;
        Ok(ids[0])
    }

    /// As [`define`](Self::define), for all the types of a script at once. If one is refused, none is defined.
    ///
    /// # Errors
    /// As `define`, and if two of them have one id.
    pub fn define_all(
        &mut self,
        definitions: impl IntoIterator<Item = Definition>,
    ) -> Result<Vec<ComponentId>, Error> {
        self.check_linkage()?;
        let ids = definitions.into_iter().map(intern);
        let ids = ids.collect::<Result<Vec<_>, _>>()?;
        self.take_versions(&ids)?;
        Ok(ids)
    }

    fn take_versions(&mut self, ids: &[ComponentId]) -> Result<(), Error> {
        let refusal = |id, error: Error| error.while_doing(format_args!("cannot define `{id}`"));
        let mut sorted = ids.to_vec();
        sorted.sort_unstable();
        if let Some(pair) = sorted
            .windows(2)
            .find(|pair| pair[0].meta().id() == pair[1].meta().id())
        {
            let error = Error::new(ErrorKind::Duplicate, "it is there twice");
            return Err(refusal(pair[0], error));
        }
        let mut converted = Vec::new();
        for &id in ids {
            let values = self
                .check_no_clash(id)
                .and_then(|()| self.convert_values(id));
            converted.push(values.map_err(|error| refusal(id, error))?);
        }
        for (&id, values) in ids.iter().zip(converted) {
            self.change_version(id, values);
            self.adopted.remove(&id);
        }
        Ok(())
    }

    /// Takes on the definition that a save has for a type which the program has not defined. If the world has values of
    /// an earlier one, the load is about to drop them.
    pub(crate) fn adopt(&mut self, id: ComponentId) {
        let schema = Schema::of(id).expect("a save defines only run-time types");
        let default = || Boxed::from_value(id, schema.default_value());
        let values = self.convert_values(id).unwrap_or_else(|_| {
            Some(NewValues {
                components: self.store.table(id).slots().map(|_| default()).collect(),
                resource: self.resources.value(id).map(|_| default()),
            })
        });
        self.change_version(id, values);
        self.adopted.insert(id);
    }

    fn check_no_clash(&self, id: ComponentId) -> Result<(), Error> {
        let holder = self.component_with_id(id.meta().stable_name());
        let Some(holder) = holder.filter(|&holder| holder != id) else {
            return Ok(());
        };
        if holder.definition().is_some() {
            let message = "a type cannot become transient or cease to be, while its world lives; \
                           give it another id";
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        let message = format!(
            "the compiled type `{}` has this id; choose another",
            holder.meta().type_name()
        );
        Err(Error::new(ErrorKind::Duplicate, message))
    }

    /// `None` if the world has this very version, or has never met the type.
    fn convert_values(&self, id: ComponentId) -> Result<Option<NewValues>, Error> {
        let present = self.store.version_of(id);
        if present.is_same_version(id) {
            return Ok(None);
        }
        let mut components = Vec::new();
        for slot in self.store.table(id).slots() {
            let value = self.store.value_at(id, slot).expect("the slot has a value");
            let entity = self.store.entities.entity_at(slot);
            let at_entity = |error: Error| error.while_doing(format_args!("at entity {entity}"));
            components.push(Boxed::converted(present, value, id).map_err(at_entity)?);
        }
        let resource = self.resources.value(id);
        let resource = resource.map(|value| Boxed::converted(present, value, id));
        let in_resource = |error: Error| error.while_doing("in the resource");
        Ok(Some(NewValues {
            components,
            resource: resource.transpose().map_err(in_resource)?,
        }))
    }

    fn change_version(&mut self, id: ComponentId, values: Option<NewValues>) {
        let Some(values) = values else {
            return self.register_id(id).expect("no other type has its id");
        };
        self.store.change_version(id, values.components);
        if let Some(resource) = values.resource {
            self.resources.put(resource);
        }
        self.note_version(id);
    }
}
