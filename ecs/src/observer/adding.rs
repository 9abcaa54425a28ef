//! Making an observer of a function, and adding it to a world.

use std::any::TypeId;
use std::sync::Arc;

use super::bubbling::Bubbling;
use super::entry::ObserverEntry;
use super::on::{Delivery, On};
use super::subject::{ChangeHook, Observable, Recipient, Subject};
use super::tie::{PipelineStatus, PipelineTie};
use crate::component::ComponentId;
use crate::error::Error;
use crate::meta::{MetaSpec, TypeMeta};
use crate::storage::Store;
use crate::system::{Call, CallableMethod, Function, Injections, Layer, Signature, SystemInfo};
use crate::world::{ChangeEvent, Commands, Follower, ListenerId, ObserverStore, Rank, World};

/// A function or closure whose first parameter is an [`On`], and whose others are
/// [`SystemParam`](crate::SystemParam)s.
///
/// It returns `()` or `Result<(), E>`. `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observer",
    label = "not an observer",
    note = "an observer is a function or closure whose first parameter is an `On<E>`"
)]
pub trait IntoObserver<M> {
    #[doc(hidden)]
    fn into_observer(self) -> NewObserver;
}

// As for systems, there is only one impl, so that rustc reports the bound that fails inside it.
impl<F, M> IntoObserver<M> for F
where
    F: Signature<M> + 'static,
    M: ObserverSignature + CallableMethod<Delivery<M::Event>, F, ()>,
{
    fn into_observer(self) -> NewObserver {
        NewObserver {
            function: M::boxed(self),
            meta: MetaSpec::DEFAULT.of::<F>(),
            identity: (size_of::<F>() == 0).then(TypeId::of::<F>),
            subject: M::Event::subject(),
            #[cfg(feature = "inspector")]
            event: std::any::type_name::<M::Event>(),
        }
    }
}

/// The signature of a function that begins with an [`On`].
#[diagnostic::on_unimplemented(
    message = "this function is not an observer, as its first parameter is not an `On`",
    label = "not an observer",
    note = "begin its parameters with `event: On<E>`, or add it with `add_system`"
)]
pub trait ObserverSignature {
    /// The `E` of the `On`.
    type Event: Observable;
}

macro_rules! observer_signature {
    ($First:ident $first:ident $(, $P:ident $p:ident)*) => {
        impl<'w, $First: Observable, R, $($P),*> ObserverSignature for fn(On<'w, $First>, $($P),*) -> R {
            type Event = $First;
        }
    };
}

for_each_arity!(observer_signature);

/// An observer that no world has yet.
pub struct NewObserver {
    function: Box<dyn Function<()>>,
    meta: &'static TypeMeta,
    /// See [`ObserverEntry::function`].
    identity: Option<TypeId>,
    subject: Result<Subject, Error>,
    #[cfg(feature = "inspector")]
    event: &'static str,
}

impl NewObserver {
    /// The same observer, for another subject than its event's type names.
    #[cfg(feature = "serde")]
    pub(crate) fn about(self, subject: Result<Subject, Error>) -> Self {
        Self { subject, ..self }
    }
}

/// The hook that queues the calls of an observer of changes.
struct ObserverHook {
    hook: ChangeHook,
    recipient: Recipient,
    owner: Option<Arc<PipelineStatus>>,
}

impl ObserverHook {
    fn has_lost_its_pipeline(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.is_dropped())
    }
}

impl Follower for ObserverHook {
    fn components(&self) -> Vec<ComponentId> {
        vec![self.recipient.subject]
    }

    fn on_change(&mut self, change: ChangeEvent<'_>, commands: &mut Commands<'_>) {
        if !self.has_lost_its_pipeline() {
            (self.hook)(change, self.recipient, commands);
        }
    }

    fn is_expired(&self, _: &Store) -> bool {
        self.has_lost_its_pipeline()
    }
}

impl World {
    /// Adds an observer: a system that is called for each event which its first parameter, an [`On`], names.
    ///
    /// The observers of a [`trigger`](Self::trigger) are called at once. Those of a change, such as
    /// [`Remove`](crate::Remove), are called when the commands of hooks are applied: when the system or the world's
    /// method that made the change returns. If one fails, so does that system, or else the next run of a pipeline.
    ///
    /// Observers belong to the program, so a restore or a load leaves them as they are.
    /// [`remove_listener`](Self::remove_listener) removes one.
    ///
    /// ```
    /// # use ecs::{Add, On, prelude::*};
    /// # #[derive(TagComponent)] struct Dead;
    /// # #[derive(Component)] struct Score(u32);
    /// let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// let scoring = world.add_observer(|_: On<Add<Dead>>, mut score: ResMut<Score>| score.0 += 1)?;
    /// world.spawn(Dead);
    /// world.remove_listener(scoring);
    /// world.spawn(Dead);
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - If its parameters conflict, or it takes one that only a system in a pipeline can have: `&mut World`,
    ///   `Control`, anything that is lent, or one that asks what has happened since its last run, such as
    ///   `EventReader` and `Changed`.
    /// - If its event cannot bubble along the relation that it names.
    /// - If it needs a clone of a component that has none. See [`Excerpt`](crate::Excerpt).
    #[doc(alias = "observe")]
    pub fn add_observer<M>(&mut self, observer: impl IntoObserver<M>) -> Result<ListenerId, Error> {
        self.add_new_observer(observer.into_observer())
    }

    pub(crate) fn add_new_observer(&mut self, observer: NewObserver) -> Result<ListenerId, Error> {
        self.check_linkage()?;
        let added = self.install(observer, &Injections::default(), None);
        added.map_err(|problems| Error::check_all(problems).expect_err("there is a problem"))
    }

    /// Adds the observers of a pipeline that is being built. They last as long as the result.
    pub(crate) fn tie_pipeline(
        &mut self,
        observers: Vec<NewObserver>,
        injections: &Injections,
        problems: &mut Vec<Error>,
    ) -> PipelineTie {
        let table = self.observer_table_or_new();
        table.remove_expired();
        let status = Arc::<PipelineStatus>::default();
        table.pipelines.push(status.clone());
        let tie = PipelineTie(Some(status));
        for observer in observers {
            if let Err(own) = self.install(observer, injections, tie.0.clone()) {
                problems.extend(own);
            }
        }
        tie
    }

    /// Adds an observer, or returns its problems.
    fn install(
        &mut self,
        observer: NewObserver,
        injections: &Injections,
        owner: Option<Arc<PipelineStatus>>,
    ) -> Result<ListenerId, Vec<Error>> {
        let name = observer.meta.name();
        let mut call = Call::of_observer(observer.function);
        let mut problems = call.set_up([name, name], self, injections);
        problems.extend(call.access.problems_as_observer());
        let subject = observer
            .subject
            .and_then(|subject| self.prepare_subject(subject));
        let (subject, bubbling) = match subject {
            Ok(prepared) if problems.is_empty() => prepared,
            outcome => {
                problems.extend(outcome.err());
                let named = problems.into_iter().map(|problem| problem.in_system(name));
                return Err(named.collect());
            }
        };

        let id = ListenerId::next();
        if let Some(hook) = subject.hook {
            let recipient = Recipient {
                subject: subject.id,
                observer: id,
            };
            let hook = ObserverHook {
                hook,
                recipient,
                owner: owner.clone(),
            };
            self.add_follower_as(id, Rank::Hook, Box::new(hook));
            self.observers.have_heard_changes = true;
        }
        let info = SystemInfo {
            name: name.into(),
            meta: observer.meta,
            layer: Layer::BASIC,
            order: 0,
        };
        let entry = ObserverEntry {
            call,
            id,
            info,
            is_for_triggers: subject.hook.is_none(),
            owner,
            function: observer.identity,
            successors: Vec::new(),
            #[cfg(feature = "inspector")]
            hears: (observer.event, subject.id),
        };
        self.observer_table_or_new()
            .add(subject.id, bubbling, entry);
        // A flush looks for observers whose pipeline is gone only if this is set.
        self.observers.exist = true;
        Ok(id)
    }

    fn prepare_subject(&mut self, subject: Subject) -> Result<(Subject, Option<Bubbling>), Error> {
        self.register_id(subject.id)?;
        let bubbling = match subject.hook {
            Some(_) => None,
            None => Bubbling::of(subject.id)?,
        };
        Ok((subject, bubbling))
    }
}
