//! The list of a bundle's components.

use std::any::{TypeId, type_name};

use super::{Bundle, ComponentId, Requirement, Requirements};
use crate::entity::Kind;
use crate::error::{Error, ErrorKind};
use crate::meta::short_name;
use crate::util::per_type::PerManyTypes;

/// A set of component types, each named once.
#[derive(Default)]
pub struct BundleLayout {
    pub(crate) ids: Vec<ComponentId>,
    /// The components that a new entity gets as well, because those in `ids` require them. Unsafe code never writes
    /// these, as they are not in `ids`.
    pub(crate) required: Requirements,
    /// Some of `ids` require others, even if those are all among `ids`.
    pub(crate) has_requirements: bool,
    /// The required components that are not added, because this is the layout of a copy whose original lacks them.
    pub(crate) waived: Vec<ComponentId>,
    /// The kind of `ids` and `required` together.
    pub(crate) kind: Kind,
    /// The bundle type that has this layout, unless it was put together at run time. Spawning trusts it.
    bundle: Option<TypeId>,
}

static LAYOUTS: PerManyTypes<Result<BundleLayout, Error>> = PerManyTypes::new();

impl BundleLayout {
    #[inline]
    pub(crate) fn of<B: Bundle>() -> Result<&'static Self, Error> {
        match LAYOUTS.at_root(TypeId::of::<B>()) {
            Some(Ok(layout)) => Ok(layout),
            _ => Self::cached(TypeId::of::<B>(), B::list, type_name::<B>()),
        }
    }

    #[inline(never)]
    fn cached(
        key: TypeId,
        list: fn(&mut Vec<ComponentId>),
        bundle: &str,
    ) -> Result<&'static Self, Error> {
        let layout = LAYOUTS.get_or_init(key, &|| Self::of_listed(key, list, bundle));
        layout.as_ref().map_err(Error::clone)
    }

    fn of_listed(
        key: TypeId,
        list: fn(&mut Vec<ComponentId>),
        bundle: &str,
    ) -> Result<Self, Error> {
        let mut ids = Vec::new();
        list(&mut ids);
        let mut layout = Self::default();
        for id in ids {
            if layout.ids.contains(&id) {
                let message = format!(
                    "bundle `{}` names component `{id}` twice; an entity has at most one of each, \
                     so leave one out",
                    short_name(bundle)
                );
                return Err(Error::new(ErrorKind::Duplicate, message));
            }
            layout.push(id);
        }
        layout.bundle = Some(key);
        Ok(layout)
    }

    pub(crate) fn bundle(&self) -> Option<TypeId> {
        self.bundle
    }

    /// Adds a component, and brings `required` and `kind` up to date.
    pub(crate) fn push(&mut self, id: ComponentId) {
        self.ids.push(id);
        if self.required.is_empty() && id.requirements().is_empty() {
            self.kind = self.kind.with(id.info().kind);
            return;
        }
        self.has_requirements = true;
        if !self.waived.is_empty() {
            // The new component brings what it requires, as it would if the original were given it.
            let has = |id| self.ids.contains(&id);
            let brought = Requirement::missing(&mut id.requirements().iter(), &has);
            let is_brought = |id| brought.iter().any(|required| required.id() == id);
            self.waived.retain(|&id| !is_brought(id));
        }
        // The new component may add requirements or meet some, so work them all out again.
        self.find_required();
    }

    /// Keeps these components from being added for a requirement.
    pub(crate) fn waive(&mut self, ids: impl IntoIterator<Item = ComponentId>) {
        let before = self.waived.len();
        self.waived.extend(ids);
        if self.waived.len() > before {
            self.find_required();
        }
    }

    /// Those of `other.waived` that stay waived when its components join these.
    pub(crate) fn waivers_from(&self, other: &Self) -> Vec<ComponentId> {
        let is_required = |id| self.required.iter().any(|required| required.id() == id);
        let waived = other.waived.iter().copied();
        waived.filter(|&id| !is_required(id)).collect()
    }

    fn find_required(&mut self) {
        let mut direct = self.ids.iter().flat_map(|id| id.requirements());
        let is_settled = |id| self.ids.contains(&id) || self.waived.contains(&id);
        self.required = Requirement::missing(&mut direct, &is_settled);
        let required_ids = self.required.iter().map(|required| required.id());
        let all_ids = self.ids.iter().copied().chain(required_ids);
        self.kind = all_ids.fold(Kind::default(), |kind, id| kind.with(id.info().kind));
    }
}

impl FromIterator<ComponentId> for BundleLayout {
    fn from_iter<I: IntoIterator<Item = ComponentId>>(ids: I) -> Self {
        let mut layout = Self::default();
        for id in ids {
            layout.push(id);
        }
        layout
    }
}
