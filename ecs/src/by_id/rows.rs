//! The parameter through which a system that is made at run time reaches its values.

use std::fmt;

use super::access::lacking;
use super::field::Field;
use super::holder::Holder;
use super::values::editor_of;
use crate::aspect::Entities;
use crate::codec::tree::TreeEditor;
use crate::component::{AnyValue, ComponentId};
use crate::definition::Schema;
use crate::entity::{Entity, Slot};
use crate::error::{Error, ErrorKind};
use crate::mask::Scan;
use crate::storage::swap_values;
use crate::system::{ClaimedValues, DynamicClaims, ValuePlace};
use crate::system::{Context, SafeParam, Setup, Unavailable, safe_params};
use crate::util::bits::{Fours, cold_path};
use crate::value::{FieldPath, FromValue, PlainValue, Value};

/// The rows of a [`DynamicAspect`](crate::DynamicAspect), as a parameter of a system.
///
/// The system is an ordinary one in all else. It may take other parameters, is checked for conflicts, takes any
/// setting, and runs in parallel with those that use other types.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::{Definition, DynamicAspect, DynamicRows, Field, Value};
///
/// let mut world = World::new();
/// let poison = world.define(Definition::new("mod.poison").field("turns", 2))?;
/// let turns = Field::new(poison, "turns")?;
///
/// let wear_off = move |mut rows: DynamicRows, mut commands: Commands| {
///     rows.for_each(|mut row| {
///         let left = row.get::<i32>(&turns)? - 1;
///         if left == 0 {
///             commands.remove_by_id(row.entity(), poison);
///         }
///         row.set(&turns, left)
///     })
/// };
/// let wear_off = wear_off.with_aspect(DynamicAspect::new().write(poison)).named("mod.wear_off");
/// let mut pipeline = Pipeline::builder().add_system(wear_off).build_and_init(&mut world)?;
///
/// let hero = world.spawn(());
/// world.insert_by_id(hero, poison, ())?;
/// pipeline.run(&mut world)?;
/// assert_eq!(world.field(hero, poison, "turns")?, Value::from(1));
/// pipeline.run(&mut world)?;
/// assert!(!world.has_id(hero, poison));
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct DynamicRows<'w> {
    values: ClaimedValues<'w>,
    /// One for each compiled type that has been used.
    editors: Vec<(ComponentId, TreeEditor)>,
}

impl<'w> DynamicRows<'w> {
    /// The entities that match, as an aspect: to count or list them, or to test one.
    pub fn matching(&self) -> Entities<'w> {
        Entities::of(self.values.world, self.values.mask)
    }

    /// Calls `visit` with each row, in the order in which a compiled aspect is walked.
    ///
    /// # Errors
    /// The first that `visit` returns, which ends the loop.
    #[inline]
    pub fn for_each(
        &mut self,
        mut visit: impl FnMut(DynamicRow<'_, 'w>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let scan = Scan::new(self.values.world.presence(), self.values.mask, 0);
        for (block, slots) in scan.one_by_one() {
            for part in Fours::parts(slots) {
                for slot in Slot::each((block, part)) {
                    visit(DynamicRow { rows: self, slot })?;
                }
            }
        }
        Ok(())
    }

    /// The row of any living entity, whether or not it matches.
    pub fn row(&mut self, entity: Entity) -> Option<DynamicRow<'_, 'w>> {
        let slot = self.values.world.entities().slot_of(entity)?;
        Some(DynamicRow { rows: self, slot })
    }

    /// As [`DynamicRow::get`], for a field of a resource.
    pub fn resource<T: FromValue>(&mut self, field: &Field) -> Result<T, Error> {
        self.get(ValuePlace::Resource, field)
    }

    /// As [`DynamicRow::set`], for a field of a resource.
    pub fn set_resource(&mut self, field: &Field, new: impl Into<Value>) -> Result<(), Error> {
        self.set(ValuePlace::Resource, field, new.into())
    }

    #[inline(never)]
    fn get<T: FromValue>(&mut self, place: ValuePlace, field: &Field) -> Result<T, Error> {
        let (id, value) = self.values.existing(field.id, place, false)?;
        let path = &field.path.names();
        let convert = |value: &Value| T::from_value(value).map_err(|error| error.within_all(path));
        let read = match (Schema::of(id), field.scalar_in(id)) {
            (Some(schema), Some(scalar)) => convert(&scalar.read(schema.bytes(value))),
            (Some(schema), None) => schema.field(value, path).and_then(|value| convert(&value)),
            (None, _) => editor(&mut self.editors, id)?
                .field(value, path)
                .and_then(convert),
        };
        read.map_err(|error| error.of(id))
    }

    #[inline(never)]
    fn set(&mut self, place: ValuePlace, field: &Field, new: Value) -> Result<(), Error> {
        let (id, value) = self.values.existing(field.id, place, true)?;
        let path = &field.path.names();
        let written = match (Schema::of(id), field.scalar_in(id)) {
            (Some(schema), Some(scalar)) => {
                // A value counts as changed once it has been borrowed for a write, so the check comes first.
                let written = scalar.check(&new).and_then(|()| {
                    let value = self.values.existing_mut(id, place);
                    scalar.write(&new, schema.bytes_mut(value))
                });
                written.map_err(|error| error.within_all(path))
            }
            (Some(schema), None) => {
                let write = schema.prepare_write(value, path, &new);
                write.map(|write| write(self.values.existing_mut(id, place)))
            }
            (None, _) => {
                let edited = editor(&mut self.editors, id)?.with_field(value, path, new);
                edited.map(|edited| swap_values(edited, self.values.existing_mut(id, place)))
            }
        };
        written.map_err(|error| error.of(id))
    }
}

fn editor(
    editors: &mut Vec<(ComponentId, TreeEditor)>,
    id: ComponentId,
) -> Result<&mut TreeEditor, Error> {
    let position = editors.iter().position(|(own, _)| *own == id);
    let position = position.unwrap_or(editors.len());
    if position == editors.len() {
        editors.push((id, editor_of(id)?));
    }
    Ok(&mut editors[position].1)
}

impl ClaimedValues<'_> {
    /// The world's version of the type, and the value. An error says why it cannot be read, or be written if that is
    /// wanted.
    fn existing(
        &self,
        id: ComponentId,
        place: ValuePlace,
        is_write: bool,
    ) -> Result<(ComponentId, &AnyValue), Error> {
        let claim = self.claim(id, place);
        let Some((id, _)) = claim.filter(|&(_, may_write)| may_write || !is_write) else {
            let verb = if is_write { "write" } else { "read" };
            let suffix = match place {
                ValuePlace::Component(_) => "",
                ValuePlace::Resource => "_resource",
            };
            let message = format!(
                "the system has not said that it may {verb} `{id}`; add `{verb}{suffix}` for it to \
                 its aspect"
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        };
        let entities = self.world.entities();
        let missing = || match place {
            ValuePlace::Component(slot) => lacking(entities.entity_at(slot).into(), id, entities),
            ValuePlace::Resource => lacking(Holder::World, id, entities),
        };
        Ok((id, self.value(id, place).ok_or_else(missing)?))
    }

    /// The value, which has passed [`existing`](Self::existing) for a write.
    fn existing_mut(&mut self, id: ComponentId, place: ValuePlace) -> &mut AnyValue {
        self.value_mut(id, place).expect("it has been checked")
    }
}

/// The components of one entity that a system has claimed. See [`DynamicRows`].
///
/// For a number, a boolean or a handle in a run-time type, `get` and `set` look no name up. A compiled type goes through
/// serde, which is slower. Neither allocates for each row of numbers.
pub struct DynamicRow<'r, 'w> {
    rows: &'r mut DynamicRows<'w>,
    slot: Slot,
}

impl<'w> DynamicRow<'_, 'w> {
    /// The row's entity.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.rows.values.world.entities().entity_at(self.slot)
    }

    /// Whether the entity has a component that the aspect reads or writes.
    pub fn has(&self, id: ComponentId) -> bool {
        let place = ValuePlace::Component(self.slot);
        self.rows.values.value(id, place).is_some()
    }

    /// All the rows, to reach another entity or a resource.
    pub fn rows(&mut self) -> &mut DynamicRows<'w> {
        self.rows
    }

    /// Reads a field, as a number or the like, or as a [`Value`].
    ///
    /// # Errors
    /// If the aspect does not use the type, the entity lacks the component, or the field is missing or no `T`.
    #[inline(always)]
    pub fn get<T: FromValue>(&mut self, field: &Field) -> Result<T, Error> {
        if let Some(scalar) = field.scalar
            && let Some(bytes) = self.rows.values.array(field.id, self.slot)
            && let Some(read) = scalar.read_plain(bytes)
        {
            return Ok(read);
        }
        cold_path();
        self.rows.get(ValuePlace::Component(self.slot), field)
    }

    /// Writes a field in place, as `&mut` would: a tracked value counts as changed, and no hook is called.
    ///
    /// # Errors
    /// If the aspect does not write the type, and as [`World::set_field`](crate::World::set_field). Nothing changes then.
    #[inline(always)]
    pub fn set(&mut self, field: &Field, new: impl Into<Value>) -> Result<(), Error> {
        let place = ValuePlace::Component(self.slot);
        let new = new.into();
        let Some(plain) = PlainValue::of(&new) else {
            return self.rows.set(place, field, new);
        };
        // The value owns nothing, and a call to drop it would keep it in memory.
        std::mem::forget(new);
        if let Some(scalar) = field.scalar
            && scalar.takes(plain)
            && let Some(bytes) = self.rows.values.array_mut(field.id, self.slot)
            && scalar.write_plain(plain, bytes).is_some()
        {
            return Ok(());
        }
        cold_path();
        self.rows.set(place, field, plain.into())
    }
}

impl SafeParam for DynamicRows<'_> {
    type Param<'w> = DynamicRows<'w>;
    type State = Option<DynamicClaims>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        DynamicClaims::new(setup)
    }

    fn get<'w>(
        claims: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<DynamicRows<'w>, Unavailable> {
        let values = claims.as_mut().and_then(|claims| claims.open(context));
        Ok(DynamicRows {
            values: values.ok_or(Unavailable::Skip)?,
            editors: Vec::new(),
        })
    }
}

safe_params! {
    #[diagnostic::do_not_recommend] [] DynamicRows<'_>;
}

impl fmt::Debug for DynamicRows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DynamicRows({})", self.values.mask)
    }
}

impl fmt::Debug for DynamicRow<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DynamicRow({})", self.entity())
    }
}
