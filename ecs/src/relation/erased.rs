//! Copying the links of a relation whose type is known only at run time.

use super::loading::put_back;
use super::{LinkStore, Relation};
use crate::component::probe::Probe;
use crate::component::{ComponentId, Value};
use crate::entity::Entity;
use crate::world::World;

type Among =
    for<'w> fn(&'w World, &[Entity], &dyn Fn(Entity) -> bool) -> Vec<([Entity; 2], &'w Value)>;

pub(crate) struct ErasedLinks {
    /// The links among some entities, for which the last argument is a quick test.
    pub among: Among,
    /// Links two living entities without telling anyone. The relation must be registered.
    pub put: fn(&mut World, [Entity; 2], Box<Value>),
    #[cfg(feature = "serde")]
    pub is_many_to_many: bool,
    #[cfg(feature = "serde")]
    pub first_fault: FindFault,
    #[cfg(feature = "serde")]
    pub graph: fn(&World) -> &super::graph::Graph,
    /// That of the link at a position, unless it is vacant.
    #[cfg(feature = "serde")]
    pub data: fn(&World, usize) -> Option<&Value>,
}

/// See [`first_fault`](super::first_fault).
#[cfg(feature = "serde")]
type FindFault = fn(&[[u32; 2]]) -> Option<(usize, &'static str)>;

struct CloneData(fn(&Value) -> Option<Box<Value>>);

impl ErasedLinks {
    pub(super) fn of<R: Relation>() -> Self {
        Self {
            among: |world, entities, includes| {
                let links = world.links::<R>().among(entities, includes);
                links
                    .map(|(source, data, target)| ([source, target], data as _))
                    .collect::<Vec<_>>()
            },
            put: |world, ends, data| {
                put_back::<R>(world, ends, *data.downcast().expect("it is the relation's"))
            },
            #[cfg(feature = "serde")]
            is_many_to_many: R::IS_MANY_TO_MANY,
            #[cfg(feature = "serde")]
            first_fault: super::first_fault::<R>,
            #[cfg(feature = "serde")]
            graph: |world| &world.links::<R>().graph,
            #[cfg(feature = "serde")]
            data: |world, link| Some(world.links::<R>().data[link].as_ref()?),
        }
    }

    /// `None` unless the id is that of a relation.
    pub fn find(id: ComponentId) -> Option<&'static Self> {
        id.info().vtable.attachments().next()
    }

    /// `None` if the relation is not `Clone`.
    pub fn clone_data(id: ComponentId, data: &Value) -> Option<Box<Value>> {
        id.info().vtable.attachments::<CloneData>().next()?.0(data)
    }
}

impl<R: Relation + Clone> Probe<'_, LinkStore<R>> {
    /// The relation is `Clone`.
    pub fn find_link_clone(self) {
        self.0.vtable.has_cloneable_links = true;
        self.0.attach(super::snapshot::NewCopies::of::<R>());
        self.0.attach(CloneData(|data| {
            Some(Box::new(data.downcast_ref::<R>()?.clone()))
        }));
    }
}
