//! Copying the values of components and links.

use std::sync::Arc;

use smallvec::SmallVec;

#[cfg(feature = "serde")]
use crate::codec::single::{hidden_handles, map_handles};
use crate::component::{AnyValue, ComponentId};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::relation::RelationVTable;
use crate::storage::Boxed;
use crate::world::COPY_REMEDY;

/// Fails if any of these components and relations cannot be copied. The error names them.
pub(super) fn check_copyable(ids: impl Iterator<Item = ComponentId>) -> Result<(), Error> {
    let (relations, components): (Vec<_>, Vec<_>) = ids
        .filter(|id| !id.is_cloneable())
        .partition(|id| id.is_internal());
    if let Some(relation) = relations.first() {
        let message = format!("the links of `{relation}` cannot be copied; derive `Clone`");
        return Err(Error::new(ErrorKind::NotCloneable, message));
    }
    ComponentId::refuse_copying(components.into_iter(), COPY_REMEDY)
}

/// A copy for another entity. The type must have passed [`check_copyable`].
pub(super) fn copy(id: ComponentId, value: &AnyValue) -> Box<AnyValue> {
    let copy = if id.is_internal() {
        RelationVTable::clone_data(id, value)
    } else {
        Boxed::copy_of(id, value).map(Boxed::into_value)
    };
    copy.expect("the type can be copied")
}

/// The value is shared by all the prefabs that inherit it.
#[derive(Clone)]
enum TemplateValue {
    Component(Arc<Boxed>),
    Link(ComponentId, Arc<AnyValue>),
}

/// A value in a prefab. Its handles of other parts are placeholders.
#[derive(Clone)]
pub(super) struct Template {
    held: TemplateValue,
    /// For each placeholder, the position of its part.
    pub targets: SmallVec<[u32; 2]>,
    /// The derive cannot reach some placeholder. A capture refuses that, so the value has been read from a file.
    #[cfg(feature = "serde")]
    needs_serde: bool,
}

impl Template {
    pub fn new(id: ComponentId, value: Box<AnyValue>, targets: SmallVec<[u32; 2]>) -> Self {
        #[cfg(feature = "serde")]
        let mut value = value;
        #[cfg(feature = "serde")]
        let needs_serde = !targets.is_empty() && {
            let hidden = hidden_handles(id, &mut *value);
            hidden
                .iter()
                .any(|handle| handle.placeholder_number().is_some())
        };
        let held = if id.is_internal() {
            TemplateValue::Link(id, Arc::from(value))
        } else {
            TemplateValue::Component(Arc::new(Boxed::from_value(id, value)))
        };
        Self {
            held,
            targets,
            #[cfg(feature = "serde")]
            needs_serde,
        }
    }

    pub fn id(&self) -> ComponentId {
        let (id, _) = self.id_and_value();
        id
    }

    fn id_and_value(&self) -> (ComponentId, &AnyValue) {
        match &self.held {
            TemplateValue::Component(value) => (value.id(), value.value()),
            TemplateValue::Link(id, value) => (*id, &**value),
        }
    }

    /// The component, if a copy of it needs no change.
    #[inline]
    pub fn plain(&self) -> Option<&Arc<Boxed>> {
        match &self.held {
            TemplateValue::Component(value) if self.targets.is_empty() => Some(value),
            _ => None,
        }
    }

    /// A value for the instance whose parts have these handles.
    pub fn make(&self, handles: &[Entity]) -> Result<Box<AnyValue>, Error> {
        let (id, value) = self.id_and_value();
        let mut value = copy(id, value);
        let mut map = |handle: Entity| {
            let part = *self.targets.get(handle.placeholder_number()?)?;
            Some(handles[part as usize])
        };
        #[cfg(feature = "serde")]
        if self.needs_serde {
            map_handles(id, &mut value, &mut map)?;
            return Ok(value);
        }
        if !self.targets.is_empty() {
            id.map_entities(&mut *value, &mut map);
        }
        Ok(value)
    }
}
