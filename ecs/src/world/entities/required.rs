//! Giving entities the components that others require.
//!
//! The values are made and checked before anything changes, as that may panic or fail.

use smallvec::SmallVec;

use super::insertion::Insertion;
use crate::component::{ComponentId, Requirement, Requirements};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::Boxed;
use crate::world::World;

pub(crate) type RequiredValues = SmallVec<[Boxed; 4]>;

impl World {
    /// There is no entity if it is being spawned.
    pub(crate) fn make_required(
        &mut self,
        entity: Option<Entity>,
        required: &Requirements,
    ) -> Result<RequiredValues, Error> {
        let mut values = RequiredValues::new();
        for requirement in required {
            self.register_id(requirement.id())?;
            let value = Boxed::required(requirement);
            self.cell().check_value(entity, value.id(), value.value())?;
            values.push(value);
        }
        Ok(values)
    }

    /// What the entity needs besides, if it is given `ids`. One that it has already is only
    /// replaced, and brings nothing with it.
    pub(super) fn required_beside(
        &mut self,
        entity: Entity,
        ids: &[ComponentId],
    ) -> Result<RequiredValues, Error> {
        let gained = ids.iter().filter(|&&id| !self.has_id(entity, id));
        let has = |id| ids.contains(&id) || self.has_id(entity, id);
        let missing = Requirement::missing(&mut gained.flat_map(|id| id.requirements()), &has);
        self.make_required(Some(entity), &missing)
    }

    pub(in crate::world) fn add_required(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Result<(), Error> {
        let missing =
            Requirement::missing(&mut id.requirements().iter(), &|id| self.has_id(entity, id));
        let values = self.make_required(Some(entity), &missing)?;
        let mut insertion = Insertion::new(self, entity);
        insertion.put_required(values);
        insertion.finish();
        Ok(())
    }
}
