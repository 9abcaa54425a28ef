//! The values that a system has claimed by their ids, behind a safe interface.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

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
                let may_write = used.may_write;
                Some(ClaimedPool { pool, may_write })
            };
            uses.iter().map(claimed).collect::<Option<SmallVec<_>>>()
        };
        let components = with_pools(&self.components)?;
        let mut pages = [ArrayPage::UNUSED; MOST_ARRAY_PAGES];
        for (entry, page) in pages
            .iter_mut()
            .zip(components.iter().filter_map(ArrayPage::of))
        {
            *entry = page;
        }
        Some(ClaimedValues {
            world,
            mask: context.call.state.mask(self.planned),
            components,
            block: usize::MAX,
            pages,
            resources: with_pools(&self.resources)?,
        })
    }
}

/// The pool of a claimed type.
#[derive(Clone, Copy)]
struct ClaimedPool<'w> {
    pool: &'w RawPool,
    may_write: bool,
}

/// How many of an aspect's types have an [`ArrayPage`]. The values of any others take longer to find.
const MOST_ARRAY_PAGES: usize = 8;

/// The page that a claimed pool of byte arrays has in one block. No value comes or goes while the claim lasts.
#[derive(Clone, Copy)]
struct ArrayPage<'w> {
    /// The pool's version of the type. It is `None` if the entry is unused.
    version: Option<ComponentId>,
    claimed: Option<ClaimedPool<'w>>,
    /// The length of each array.
    len: usize,
    start: *mut u8,
    /// The slots that have a value.
    present: u64,
    /// Whether the function may write the page, and it has been marked as written.
    is_open: bool,
    /// The block's change flags, if the page is open and the type is tracked.
    flags: *mut u8,
}

// SAFETY: the pointers lead into the pool, which is `Sync`, and only `ClaimedValues` follows them.
unsafe impl Send for ArrayPage<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for ArrayPage<'_> {}

impl<'w> ArrayPage<'w> {
    const UNUSED: Self = Self {
        version: None,
        claimed: None,
        len: 0,
        start: ptr::null_mut(),
        present: 0,
        is_open: false,
        flags: ptr::null_mut(),
    };

    /// `None` unless the pool's values are arrays that have a size, which makes it a paged one.
    fn of(claimed: &ClaimedPool<'w>) -> Option<Self> {
        let id = claimed.pool.id();
        let len = id.info().layout.size();
        (id.is_byte_array() && len > 0).then_some(Self {
            version: Some(id),
            claimed: Some(*claimed),
            len,
            ..Self::UNUSED
        })
    }

    /// Marks the page as written, and says whether the function may write it.
    #[cold]
    fn open(&mut self, block: usize) -> bool {
        let Some(ClaimedPool { pool, .. }) = self.claimed.filter(|claimed| claimed.may_write)
        else {
            return false;
        };
        pool.versions.mark_written(block);
        if pool.id().is_tracked() {
            self.flags = pool.flags.open(block);
        }
        self.is_open = true;
        true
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
    /// The block that `pages` are of.
    block: usize,
    pages: [ArrayPage<'w>; MOST_ARRAY_PAGES],
}

impl<'w> ClaimedValues<'w> {
    fn find(&self, id: ComponentId, place: ValuePlace) -> Option<ClaimedPool<'w>> {
        let claimed = match place {
            ValuePlace::Component(_) => &self.components[..],
            ValuePlace::Resource => &self.resources[..],
        };
        claimed
            .iter()
            .find(|claimed| claimed.pool.id() == id)
            .copied()
    }

    /// The world's version of a type and whether it may be written, if it has been claimed for such a place.
    pub fn claim(&self, id: ComponentId, place: ValuePlace) -> Option<(ComponentId, bool)> {
        let claimed = self.find(id, place)?;
        Some((claimed.pool.id(), claimed.may_write))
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

    /// The page of exactly this version in the slot's block, if the slot has a value there.
    #[inline(always)]
    fn page(&mut self, version: ComponentId, slot: Slot) -> Option<&mut ArrayPage<'w>> {
        if self.block != slot.block() {
            self.turn_to(slot.block());
        }
        let is_wanted = |own: ComponentId| own.is_same_version(version);
        let mut pages = self.pages.iter_mut();
        let page = pages.find(|page| page.version.is_some_and(is_wanted))?;
        (page.present & slot.bit() != 0).then_some(page)
    }

    #[cold]
    fn turn_to(&mut self, block: usize) {
        self.block = block;
        for page in &mut self.pages {
            let Some(claimed) = page.claimed else {
                return;
            };
            (page.present, page.start) = claimed.pool.page(block);
            page.is_open = false;
        }
    }

    /// A quicker [`value`](Self::value), for a component that is an array of bytes in exactly this version.
    #[inline(always)]
    pub fn array(&mut self, version: ComponentId, slot: Slot) -> Option<&[u8]> {
        let page = self.page(version, slot)?;
        // SAFETY: the slot has a value, which in a paged pool is at its offset. The function reads or writes the pool,
        // and `self` stays borrowed.
        Some(unsafe { slice::from_raw_parts(page.start.add(slot.offset() * page.len), page.len) })
    }

    /// As [`array`](Self::array), if the type may be written. The value counts as changed from now on.
    #[inline(always)]
    pub fn array_mut(&mut self, version: ComponentId, slot: Slot) -> Option<&mut [u8]> {
        let page = self.page(version, slot)?;
        if !page.is_open && !page.open(slot.block()) {
            return None;
        }
        // SAFETY: as in `array`. The function writes the pool, so only it uses the values and their 64 flags. `self`
        // stays borrowed exclusively, and any bytes make an array.
        unsafe {
            if !page.flags.is_null() {
                *page.flags.add(slot.offset()) |= ChangeFlag::Changed as u8;
            }
            let start = page.start.add(slot.offset() * page.len);
            Some(slice::from_raw_parts_mut(start, page.len))
        }
    }
}
