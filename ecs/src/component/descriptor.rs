//! The optional abilities of a component type, as its derive reports them.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;

use super::copier::TypedCopier;
use super::defined::DefinedType;
use super::{AnyValue, Component, Copier, HasDefault, Requirement, TagComponent};
use crate::entity::Entity;

type MapHandles = dyn Fn(&mut AnyValue, &mut dyn FnMut(Entity) -> Entity) + Send + Sync;
type FirstRepeat = fn(&[&AnyValue]) -> Option<usize>;
type DebugFn = fn(&AnyValue) -> Option<&dyn fmt::Debug>;

/// The optional abilities and settings of one component type, in a form that untyped code can use.
#[derive(Default)]
pub(crate) struct ComponentVTable {
    /// Makes an exact copy, as a snapshot wants.
    pub clone: Option<Box<dyn Copier>>,
    /// Takes the place of `clone` when entities are copied.
    pub custom_copy: Option<Box<dyn Copier>>,
    /// Copying the bytes makes an exact copy, and there is nothing to drop. Unsafe code trusts this.
    pub(super) is_copy: bool,
    /// The Rust type is an array of bytes, so any bytes make a value. Unsafe code trusts this.
    #[cfg(feature = "serde")]
    pub(super) is_byte_array: bool,
    /// No value changes behind a shared reference, although the type may not be `Copy`.
    pub is_frozen: bool,
    /// The type holds a relation's links, whose data is `Clone`.
    pub has_cloneable_links: bool,
    /// Copies of entities leave the type out.
    pub skips_copy: bool,
    /// Replaces each handle in a value with the one that a function gives for it.
    pub map_entities: Option<Box<MapHandles>>,
    /// `map_entities` is the derive's, which may not reach every handle. The user's own function is trusted to.
    pub is_mapping_derived: bool,
    /// A field's type names `Entity`, but the derive cannot reach inside it.
    pub has_unreached_field: bool,
    /// Snapshots and saves leave the type out.
    pub is_transient: bool,
    /// Saves leave the type out, but snapshots hold it.
    pub is_unsaved: bool,
    /// A resource of this type stays when a save that replaces the world lacks it.
    pub is_kept_if_missing: bool,
    /// An event of this type is dropped after this many frames.
    pub event_lifetime: Option<u32>,
    /// A feature keeps the type for itself, so it does not go with a copied or moved entity.
    pub is_internal: bool,
    /// For a `State<S>`, the type `S`.
    pub state_of: Option<TypeId>,
    /// For a type with a unique key, finds the first of some values whose key an earlier one has.
    pub first_repeat: Option<FirstRepeat>,
    pub debug: Option<DebugFn>,
    /// Only a type that is defined at run time has this.
    pub defined: Option<&'static dyn DefinedType>,
    pub(super) requirements: Vec<Requirement>,
    attachments: Vec<Box<AnyValue>>,
}

impl ComponentVTable {
    /// Makes a new vtable for `T`. Unlike asking for the type's id, this is allowed in a `describe`.
    pub fn of<T: Component>() -> Self {
        let mut descriptor = Descriptor::new();
        T::describe(&mut descriptor);
        descriptor.vtable
    }

    /// Takes the last attachment of type `A`.
    #[cfg(feature = "serde")]
    pub fn into_attachment<A: Any>(self) -> Option<Box<A>> {
        self.attachments
            .into_iter()
            .filter_map(|any| any.downcast().ok())
            .next_back()
    }

    /// Stores something that this layer knows nothing about.
    pub fn attach(&mut self, attachment: impl Any + Send + Sync) {
        self.attachments.push(Box::new(attachment));
    }

    /// What a higher layer attached to the type.
    pub fn attachments<A: Any>(&self) -> impl Iterator<Item = &A> {
        self.attachments.iter().filter_map(|any| any.downcast_ref())
    }

    pub fn attachment_mut<A: Any>(&mut self) -> Option<&mut A> {
        self.attachments
            .iter_mut()
            .find_map(|any| any.downcast_mut())
    }
}

/// The attachment which says that serde skips a field of the type.
pub(crate) struct SkipsFields;

/// Collects the abilities of `T`.
pub struct Descriptor<T> {
    pub(crate) vtable: ComponentVTable,
    component: PhantomData<fn(T) -> T>,
}

impl<T: Component> Descriptor<T> {
    fn new() -> Self {
        Self {
            vtable: ComponentVTable::default(),
            component: PhantomData,
        }
    }

    /// Has an entity that gains a `T` get an `R` too, unless it has one.
    pub fn requires<R: Component>(&mut self, make: fn() -> R) {
        let requirement = Requirement::new::<T, R>(make, false);
        self.vtable.requirements.push(requirement);
    }

    /// As [`requires`](Self::requires), with the default value.
    pub fn requires_default<R: Component + HasDefault>(&mut self) {
        let requirement = Requirement::new::<T, R>(R::default, true);
        self.vtable.requirements.push(requirement);
    }

    /// Sets how values are copied from one entity to another.
    pub fn copy_with(&mut self, copy: fn(&T) -> T) {
        self.vtable.custom_copy = Some(Box::new(TypedCopier { copy, assign: None }));
    }

    /// Has copies of entities leave the type out.
    pub fn skip_copy(&mut self) {
        self.vtable.skips_copy = true;
    }

    /// Says that serde skips one of the type's fields.
    pub fn skips_fields(&mut self) {
        self.attach(SkipsFields);
    }

    /// Sets how the handles in a value are changed in a copy of a tree. `V` is `T`, or a link's data.
    pub fn map_entities<V: 'static>(&mut self, map: fn(&mut V, &mut dyn FnMut(Entity) -> Entity)) {
        self.vtable.map_entities = Some(Box::new(move |value, new| {
            if let Some(value) = value.downcast_mut() {
                map(value, new);
            }
        }));
    }

    /// As [`map_entities`](Self::map_entities), for a function that the derive has written.
    pub fn map_fields<V: 'static>(&mut self, map: fn(&mut V, &mut dyn FnMut(Entity) -> Entity)) {
        self.map_entities(map);
        self.vtable.is_mapping_derived = true;
    }

    /// Says that a field holds handles which the derive cannot reach.
    pub fn has_unreached_field(&mut self) {
        self.vtable.has_unreached_field = true;
    }

    /// Has snapshots and saves leave the type out.
    pub fn transient(&mut self) {
        self.vtable.is_transient = true;
    }

    /// Has saves leave the type out, although it rolls back.
    pub fn unsaved(&mut self) {
        self.vtable.is_unsaved = true;
    }

    /// Has snapshots and saves treat the type as they do `Model`.
    pub(crate) fn persist_like<Model: Component>(&mut self) {
        let model = ComponentVTable::of::<Model>();
        self.vtable.is_transient = model.is_transient;
        self.vtable.is_unsaved = model.is_unsaved;
    }

    /// Has the resource stay when a save that replaces the world lacks it.
    pub fn keep_if_missing(&mut self) {
        self.vtable.is_kept_if_missing = true;
    }

    /// Has events of the type dropped after this many frames.
    pub fn event_lifetime(&mut self, frames: u32) {
        self.vtable.event_lifetime = Some(frames);
    }

    /// Copies a tag by making another.
    pub fn tag(&mut self)
    where
        T: TagComponent,
    {
        self.clone_with(|_| T::make_tag());
        #[cfg(feature = "serde")]
        self.tag_as_text();
    }

    /// Sets how exact copies are made. Values without a size or a destructor count as `Copy`.
    pub(crate) fn clone_with(&mut self, copy: fn(&T) -> T) {
        self.vtable.clone = Some(Box::new(TypedCopier { copy, assign: None }));
        self.vtable.is_copy = size_of::<T>() == 0 && !std::mem::needs_drop::<T>();
    }

    /// Says that no value changes behind a shared reference, so that snapshots can share their clones.
    pub(crate) fn frozen(&mut self) {
        self.vtable.is_frozen = true;
    }

    /// Stores something that this layer knows nothing about.
    pub(crate) fn attach(&mut self, attachment: impl Any + Send + Sync) {
        self.vtable.attach(attachment);
    }
}

/// Finds out whether a type has a standard trait, without a bound.
///
/// Method look-up prefers an inherent method whose bounds hold, and else falls back on
/// [`Lacks`](probe::Lacks), whose methods do nothing.
pub mod probe {
    use std::fmt;

    use super::{Component, Descriptor, TypedCopier};

    /// Asks about `T`.
    pub struct Probe<'a, T>(pub &'a mut Descriptor<T>);

    impl<T: Component + Clone> Probe<'_, T> {
        /// `T` is `Clone`.
        pub fn find_clone(self) {
            self.0.vtable.clone = Some(Box::new(TypedCopier {
                copy: T::clone,
                assign: Some(T::clone_from),
            }));
        }
    }

    impl<T: Component + Copy> Probe<'_, T> {
        /// `T` is `Copy`.
        pub fn find_copy(self) {
            self.0.vtable.is_copy = true;
        }
    }

    impl<T: Component + fmt::Debug> Probe<'_, T> {
        /// `T` is `Debug`.
        pub fn find_debug(self) {
            self.0.vtable.debug = Some(|value| Some(value.downcast_ref::<T>()?));
        }
    }

    /// The answers for a type without the trait.
    pub trait Lacks: Sized {
        /// The type is not `Clone`.
        fn find_clone(self) {}

        /// The type is not `Copy`.
        fn find_copy(self) {}

        /// The relation is not `Clone`.
        fn find_link_clone(self) {}

        /// The relation is not `Copy`.
        fn find_link_copy(self) {}

        /// The type is not `Debug`.
        fn find_debug(self) {}

        /// The type is not `Serialize` and `Deserialize`, or the `serde` feature is off.
        fn find_serde(self) {}

        /// As [`find_serde`](Self::find_serde), for a relation.
        fn find_link_serde(self) {}
    }

    impl<T> Lacks for Probe<'_, T> {}
}
