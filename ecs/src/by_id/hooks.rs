//! Hooks and observers for a type that is given by its id.

use super::values::{ComponentRef, codec_of};
use crate::component::{AnyValue, ComponentId};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, or_panic};
use crate::observer::{IntoObserver, Observable, ObserverSignature, Subject};
use crate::pipeline::PipelineBuilder;
use crate::value::Value;
use crate::world::{ChangeEvent, Commands, ListenerId, World};

/// What an observer from [`World::add_observer_by_id`] hears when a component is added, replaced or removed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValueChange {
    /// The component's type.
    pub id: ComponentId,
    /// The value that has gone. There is none if the component was added.
    pub old: Option<Value>,
    /// The value that has come. There is none if the component was removed.
    pub new: Option<Value>,
}

impl Observable for ValueChange {
    fn subject() -> Result<Subject, Error> {
        let message = "`On<ValueChange>` does not say which type it is about; add the observer with \
                       `add_observer_by_id`";
        Err(Error::new(ErrorKind::Missing, message))
    }
}

/// The entity of a change, with the old and the new value.
fn parts(change: ChangeEvent<'_>) -> (Entity, ComponentId, [Option<ComponentRef<'_>>; 2]) {
    let Some((entity, Some(id))) = change.event.parts() else {
        unreachable!("a hook hears only of its component")
    };
    let with_id = |value: Option<_>| value.map(|value: &AnyValue| ComponentRef::new(id, value));
    (entity, id, [change.old, change.new].map(with_id))
}

fn check_component(id: ComponentId) -> Result<(), Error> {
    if !id.is_internal() {
        return Ok(());
    }
    let message = format!("`{id}` is not a component; follow links with a `ChangeReader`");
    Err(Error::new(ErrorKind::BadValue, message))
}

fn subject_of(id: ComponentId) -> Result<Subject, Error> {
    check_component(id)?;
    codec_of(id)?;
    Ok(Subject {
        id,
        hook: Some(|change, recipient, commands| {
            let (entity, id, values) = parts(change);
            let tree = |value: ComponentRef<'_>| or_panic(value.to_value());
            let [old, new] = values.map(|value| value.map(tree));
            recipient.send(ValueChange { id, old, new }, entity, commands);
        }),
    })
}

impl World {
    /// [`on_add`](Self::on_add), [`on_replace`](Self::on_replace) and [`on_remove`](Self::on_remove) in one, by id.
    /// `hook` gets the old value and the new, of which an addition or a removal has only one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use ecs::Definition;
    /// let mut world = World::new();
    /// let [wet, burning] = ["mod.wet", "mod.burning"].map(|id| world.define(Definition::new(id)).unwrap());
    /// world.on_change_by_id(wet, move |entity, _old, new, commands| {
    ///     if new.is_some() {
    ///         commands.remove_by_id(entity, burning);
    ///     }
    /// })?;
    /// let log = world.spawn(());
    /// world.insert_by_id(log, burning, ())?;
    /// world.insert_by_id(log, wet, ())?;
    /// assert!(!world.has_id(log, burning));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the id is that of a relation, or another type in this world has its `#[meta(id)]`.
    pub fn on_change_by_id(
        &mut self,
        id: ComponentId,
        mut hook: impl FnMut(
            Entity,
            Option<ComponentRef<'_>>,
            Option<ComponentRef<'_>>,
            &mut Commands<'_>,
        ) + Send
        + 'static,
    ) -> Result<ListenerId, Error> {
        check_component(id)?;
        self.add_hook_for(
            id,
            Box::new(move |change, commands| {
                let (entity, _, [old, new]) = parts(change);
                hook(entity, old, new, commands);
            }),
        )
    }

    /// As [`on_despawn`](Self::on_despawn), by id. The hook reads the value from the world.
    ///
    /// # Errors
    /// As [`on_change_by_id`](Self::on_change_by_id).
    pub fn on_despawn_by_id(
        &mut self,
        id: ComponentId,
        hook: impl FnMut(Entity, &World, &mut Commands<'_>) + Send + 'static,
    ) -> Result<ListenerId, Error> {
        check_component(id)?;
        self.add_despawn_hook_for(id, Box::new(hook))
    }

    /// As [`add_observer`](Self::add_observer), for the changes of a component that is given by its id. The observer's
    /// first parameter is an `On<ValueChange>`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Cures(u32);
    /// use ecs::{Definition, On, ValueChange};
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Cures(0));
    /// let poison = world.define(Definition::new("mod.poison").field("turns", 3))?;
    /// world.add_observer_by_id(poison, |change: On<ValueChange>, mut cures: ResMut<Cures>| {
    ///     cures.0 += u32::from(change.new.is_none());
    /// })?;
    /// let hero = world.spawn(());
    /// world.insert_by_id(hero, poison, ())?;
    /// world.remove_by_id(hero, poison);
    /// assert_eq!(world.resource::<Cures>().unwrap().0, 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As `add_observer`, and if the type is a relation or [has no fields](ComponentId::has_fields).
    pub fn add_observer_by_id<M: ObserverSignature<Event = ValueChange>>(
        &mut self,
        id: ComponentId,
        observer: impl IntoObserver<M>,
    ) -> Result<ListenerId, Error> {
        self.add_new_observer(observer.into_observer().about(subject_of(id)))
    }
}

impl PipelineBuilder {
    /// As [`World::add_observer_by_id`], for as long as the pipeline exists.
    pub fn add_observer_by_id<M: ObserverSignature<Event = ValueChange>>(
        self,
        id: ComponentId,
        observer: impl IntoObserver<M>,
    ) -> Self {
        self.add_new_observer(observer.into_observer().about(subject_of(id)))
    }
}
