//! The values that a system has claimed by their ids, behind a safe interface.
#![allow(unsafe_code)]

use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use crate::aspect::{DynamicAspect, ValueUse};
use crate::component::{AnyValue, ChangeFlag, ComponentId};
use crate::entity::Slot;
use crate::error::{Error, ErrorKind};
use crate::mask::Mask;
use crate::storage::RawPool;
use crate::system::access::PlannedAspect;
use crate::system::{AccessTarget, Context, ParamHook, Setup};
use crate::world::{World, WorldCell};

/// Shows that a function has claimed what a [`DynamicAspect`] uses.
pub struct DynamicClaims {
    planned: PlannedAspect,
    components: Vec<ValueUse>,
    resources: Vec<ValueUse>,
    /// The [`Setup::serial`] of the function, so that no other can use the claims.
    function: u64,
}

/// The parameter hook that gives each of an aspect's types a pool, and checks it against its present definition.
struct TypeCheck {
    ids: Vec<ComponentId>,
    tracked: Vec<ComponentId>,
}

impl ParamHook for TypeCheck {
    fn before(&mut self, world: &mut World) -> Result<(), Error> {
        for &id in &self.ids {
            world.register_id(id)?;
        }
        let is_untracked = |&&id: &&ComponentId| !world.store.version_of(id).is_tracked();
        let Some(id) = self.tracked.iter().find(is_untracked) else {
            return Ok(());
        };
        let message = format!(
            "its aspect asks for the changes of `{id}`, which is not tracked; give the type `track`"
        );
        Err(Error::new(ErrorKind::Missing, message))
    }
}

impl DynamicClaims {
    /// Claims what the function's next aspect uses. `None` means that the build fails.
    pub(crate) fn new(setup: &mut Setup<'_>) -> Option<Self> {
        let Some(aspect) = setup.dynamic_aspects.pop_front() else {
            let message = "each `DynamicRows` needs an aspect of its own; add \
                           `.with_aspect(DynamicAspect::new()..)` to the system";
            setup.report(message.to_owned());
            return None;
        };
        // This comes first, as a plan may have the ids of other versions than the aspect was given.
        setup.add_hook(TypeCheck {
            ids: aspect.ids(),
            tracked: aspect.changes.iter().map(|&(id, _)| id).collect(),
        });
        let planned = setup.aspect(aspect.plan())?;
        let DynamicAspect {
            components,
            resources,
            ..
        } = aspect;
        for used in &resources {
            setup.claim(AccessTarget::Resource(used.id), used.usage());
        }
        Some(Self {
            planned,
            components,
            resources,
            function: setup.serial,
        })
    }

    /// `None` if the claims are those of another function.
    pub(crate) fn open<'w>(&'w mut self, context: Context<'w>) -> Option<ClaimedValues<'w>> {
        if self.function != context.call.state.serial {
            return None;
        }
        // SAFETY: the function has claimed something in this world, so nobody has `&mut World`.
        let world = unsafe { context.world() };
        let with_pools = |uses: &[ValueUse]| {
            let claimed = |used: &ValueUse| {
                let pool = world.presence().pool(used.id)?;
                Some(ClaimedPool::new(pool, used.may_write))
            };
            uses.iter().map(claimed).collect::<Option<_>>()
        };
        Some(ClaimedValues {
            world,
            mask: context.call.state.mask(self.planned),
            components: with_pools(&self.components)?,
            resources: with_pools(&self.resources)?,
        })
    }
}

/// The pool of a claimed type, with what a loop needs of it at hand.
#[derive(Clone, Copy)]
struct ClaimedPool<'w> {
    pool: &'w RawPool,
    /// The pool's version of the type.
    id: ComponentId,
    may_write: bool,
    /// The size of a value if that is an array of bytes, and otherwise zero.
    array_len: usize,
}

impl<'w> ClaimedPool<'w> {
    fn new(pool: &'w RawPool, may_write: bool) -> Self {
        let id = pool.id();
        let size = id.info().layout.size();
        Self {
            pool,
            id,
            may_write,
            array_len: if id.is_byte_array() { size } else { 0 },
        }
    }
}

/// Where a claimed value is.
#[derive(Clone, Copy)]
pub(crate) enum ValuePlace {
    Component(Slot),
    Resource,
}

/// The pools and resources that a running function has claimed. It reads them through `&self`, and writes them through
/// `&mut self`. It must not be `Clone`.
pub(crate) struct ClaimedValues<'w> {
    pub world: WorldCell<'w>,
    pub mask: &'w Mask,
    components: SmallVec<[ClaimedPool<'w>; 4]>,
    resources: SmallVec<[ClaimedPool<'w>; 4]>,
}

impl<'w> ClaimedValues<'w> {
    fn find(&self, id: ComponentId, place: ValuePlace) -> Option<ClaimedPool<'w>> {
        let claimed = match place {
            ValuePlace::Component(_) => &self.components[..],
            ValuePlace::Resource => &self.resources[..],
        };
        claimed.iter().find(|claimed| claimed.id == id).copied()
    }

    /// The world's version of a type and whether it may be written, if it has been claimed for such a place.
    pub fn claim(&self, id: ComponentId, place: ValuePlace) -> Option<(ComponentId, bool)> {
        let claimed = self.find(id, place)?;
        Some((claimed.id, claimed.may_write))
    }

    /// The value, if there is one and its type has been claimed.
    pub fn value(&self, id: ComponentId, place: ValuePlace) -> Option<&AnyValue> {
        let claimed = self.find(id, place)?;
        // SAFETY: the function reads or writes the pool or the resource, and writing takes `&mut self`.
        unsafe {
            match place {
                ValuePlace::Component(slot) => claimed.pool.value(slot),
                ValuePlace::Resource => Some(self.world.resource(id.index())?.as_ref()),
            }
        }
    }

    /// As [`value`](Self::value), if the type may be written. The value counts as changed from now on.
    pub fn value_mut(&mut self, id: ComponentId, place: ValuePlace) -> Option<&mut AnyValue> {
        let claimed = self.find(id, place).filter(|claimed| claimed.may_write)?;
        // SAFETY: the function writes the pool or the resource, and `self` stays borrowed exclusively.
        unsafe {
            match place {
                ValuePlace::Component(slot) => claimed.pool.value_mut(slot),
                ValuePlace::Resource => {
                    claimed.pool.resource_has_changed.store(true, Relaxed);
                    Some(self.world.resource(id.index())?.as_mut())
                }
            }
        }
    }

    /// The claimed pool of exactly this version with the address of the slot's value, if that is an array of bytes.
    #[inline]
    fn find_array(&self, version: ComponentId, slot: Slot) -> Option<(&ClaimedPool<'w>, *mut u8)> {
        let mut all = self.components.iter();
        let claimed = all.find(|claimed| claimed.id.is_same_version(version))?;
        if claimed.array_len == 0 {
            return None;
        }
        let page = claimed.pool.page_with(slot)?;
        Some((
            claimed,
            page.wrapping_add(slot.offset() * claimed.array_len),
        ))
    }

    /// A quicker [`value`](Self::value), for a component that is an array of bytes in exactly this version.
    #[inline]
    pub fn array(&self, version: ComponentId, slot: Slot) -> Option<&[u8]> {
        let (claimed, start) = self.find_array(version, slot)?;
        // SAFETY: a pool of arrays that have a size is paged, so the slot's array is at this address. The function
        // reads or writes the pool, and writing takes `&mut self`.
        Some(unsafe { slice::from_raw_parts(start, claimed.array_len) })
    }

    /// As [`array`](Self::array), if the type may be written. The value counts as changed once the result is called.
    #[inline]
    pub fn array_mut<'a>(
        &'a mut self,
        version: ComponentId,
        slot: Slot,
    ) -> Option<impl FnOnce() -> &'a mut [u8]> {
        let (claimed, start) = self.find_array(version, slot)?;
        if !claimed.may_write {
            return None;
        }
        Some(move || {
            // SAFETY: as in `array`. The function writes the pool, `self` stays borrowed exclusively, and any bytes
            // make an array.
            unsafe {
                let (block, bit) = slot.locate();
                claimed.pool.note_change(block, bit, ChangeFlag::Changed);
                slice::from_raw_parts_mut(start, claimed.array_len)
            }
        })
    }
}
