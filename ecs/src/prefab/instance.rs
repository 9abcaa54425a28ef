//! Making instances of a prefab.

use super::{Prefab, PrefabPart, Template};
use crate::component::{AnyValue, BundleLayout, ComponentId, Requirement, Requirements};
use crate::entity::{Entity, Kind};
use crate::error::{Error, or_panic};
use crate::relation::RelationVTable;
use crate::selection::Span;
use crate::storage::Boxed;
use crate::util::panics::DeferredPanic;
use crate::world::{Commands, Components, Draft, LoopCommands, World};

/// A link from an entity of a draft. It is made only once the draft is whole, as it cannot be taken back.
pub(super) struct DraftLink {
    pub relation: ComponentId,
    /// The source and the target.
    pub ends: [Entity; 2],
    /// The target is no part of the draft.
    pub leads_out: bool,
    pub data: Box<AnyValue>,
}

/// Makes the links of a draft that has been filled, and then announces it.
#[inline]
pub(super) fn finish(draft: &mut Draft<'_>, links: Vec<DraftLink>) {
    if links.is_empty() {
        draft.announce();
    } else {
        link_and_announce(draft, links);
    }
}

fn link_and_announce(draft: &mut Draft<'_>, links: Vec<DraftLink>) {
    let mut panics = DeferredPanic::default();
    let mut observed = Vec::new();
    for link in links {
        if draft.world.observers.have_heard_changes {
            observed.push((link.relation, link.ends));
        }
        let relation = RelationVTable::find(link.relation).expect("it is a relation");
        if link.leads_out {
            link_out(draft.world, relation, link, &mut panics);
        } else {
            (relation.put)(draft.world, link.ends, link.data);
        }
    }
    draft.is_observed = true;
    panics.catch(|| draft.announce_with(&observed));
    panics.resume();
}

/// The draft announces only its own entities, so this tells the observers of the target's tag.
fn link_out(
    world: &mut World,
    relation: &RelationVTable,
    link: DraftLink,
    panics: &mut DeferredPanic,
) {
    let [_, target] = link.ends;
    let [_, incoming] = (relation.tags)();
    let was_tagged = world.has_id(target, incoming);
    (relation.put)(world, link.ends, link.data);
    let old = world.store.value(incoming, target).filter(|_| was_tagged);
    world.notify_inserted(incoming, target, old, panics);
}

/// Gives an entity of an instance its copy of a value. `first` is the position of the instance's root in the draft.
#[inline(never)]
fn put_copy(
    draft: &mut Draft<'_>,
    template: &Template,
    entity: Entity,
    first: usize,
) -> Result<(), Error> {
    if let Some(value) = template.plain() {
        return draft.put_copy(entity, value);
    }
    let value = template.make(&draft.entities[first..])?;
    draft.put(entity, Boxed::from_value(template.id(), value))
}

impl PrefabPart {
    /// The kind and the required components of a root that is given these overrides.
    #[inline]
    fn with_overrides(&self, overrides: &BundleLayout) -> (Kind, Requirements) {
        let own = &self.layout;
        let add_to_kind = |kind: Kind, id: ComponentId| kind.with(id.info().kind);
        let overriding = overrides.ids.iter().copied();
        let added = overriding.filter(|id| !own.ids.contains(id));
        if !own.waived.is_empty() || !overrides.waived.is_empty() {
            let mut layout: BundleLayout = own.ids.iter().copied().collect();
            layout.waive(own.waived.iter().copied());
            let waived = layout.waivers_from(overrides);
            added.for_each(|id| layout.push(id));
            layout.waive(waived);
            return (layout.kind, layout.required);
        }
        if own.required.is_empty() && overrides.required.is_empty() {
            return (added.fold(own.kind, add_to_kind), Requirements::new());
        }

        let given = own.ids.iter().copied().chain(added);
        let is_given = |id| given.clone().any(|given| given == id);
        let mut direct = given.clone().flat_map(ComponentId::requirements);
        let required = Requirement::missing(&mut direct, &is_given);
        let all = given.chain(required.iter().map(|requirement| requirement.id()));
        let kind = all.fold(Kind::default(), add_to_kind);
        (kind, required)
    }
}

impl Prefab {
    /// The prefab as it is in this world.
    #[inline]
    fn for_world(&self, world: &World) -> Result<&Self, Error> {
        match &self.0.home {
            Some(home) if home.world != world.id() => home.abroad.as_ref().map_err(Error::clone),
            _ => Ok(self),
        }
    }

    /// One entity of plain values that nothing observes cannot fail halfway, and so needs no draft.
    /// `None` if this is any other prefab, or the world has yet to register one of its components.
    fn spawn_plainly(
        &self,
        world: &mut World,
        reserved: Option<Entity>,
    ) -> Option<Result<Entity, Error>> {
        let [part] = &self.0.parts[..] else {
            return None;
        };
        let is_plain =
            part.others.is_empty() && part.layout.required.is_empty() && self.0.links.is_empty();
        if !is_plain || world.observers.is_listening {
            return None;
        }
        let spawner = world
            .store
            .erased_spawner(part.layout.kind, &part.bitwise)?;
        if spawner.is_observed() {
            return None;
        }
        Some(spawner.spawn_copies(reserved))
    }

    /// Adds an instance to a draft, and returns its root. The caller puts in the values of the overrides.
    fn draft(
        &self,
        draft: &mut Draft<'_>,
        overrides: &BundleLayout,
        links: &mut Vec<DraftLink>,
    ) -> Result<Entity, Error> {
        let parts = &self.0.parts;
        let first = draft.entities.len();
        let (kind, root_required) = parts[0].with_overrides(overrides);
        // Spawn every part first, as a value may hold the handle of any of them. A bitwise value that is overridden is
        // written too, and replaced later.
        let root = draft.spawn_with(kind, &parts[0].bitwise)?;
        for part in &parts[1..] {
            draft.spawn_with(part.layout.kind, &part.bitwise)?;
        }
        for (at, part) in parts.iter().enumerate() {
            let entity = draft.entities[first + at];
            let is_root = at == 0;
            for template in &part.others {
                let is_overridden = is_root && overrides.ids.contains(&template.id());
                if !is_overridden {
                    put_copy(draft, template, entity, first)?;
                }
            }
            let required = if is_root {
                &root_required
            } else {
                &part.layout.required
            };
            draft.put_required(entity, required)?;
        }
        let handles = &draft.entities[first..];
        for &([source, target], ref data) in &self.0.links {
            let outsider = (target as usize).checked_sub(parts.len());
            let target = match outsider {
                Some(at) => self.0.outsiders[at],
                None => handles[target as usize],
            };
            // The link would have been cut when its target was despawned.
            if outsider.is_some() && !draft.world.is_alive(target) {
                continue;
            }
            draft.world.register_id(data.id())?;
            links.push(DraftLink {
                relation: data.id(),
                ends: [handles[source as usize], target],
                leads_out: outsider.is_some(),
                data: data.make(handles)?,
            });
        }
        Ok(root)
    }
}

impl World {
    /// Spawns an instance of a prefab, and returns its root. The root has `overrides`, which may be
    /// `()`, in place of the prefab's own values of those types.
    ///
    /// Hooks are called only when the whole instance is there.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let model = world.spawn((Health(3), Position(0)));
    /// let orc = ecs::Prefab::capture(&world, model)?;
    /// let guard = world.instantiate(&orc, Position(5))?;
    /// assert_eq!((world.get(guard), world.get(guard)), (Some(&Health(3)), Some(&Position(5))));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a unique key is taken, the overrides name a component twice, or the world is full. Nothing changes
    /// then.
    #[inline]
    pub fn instantiate(
        &mut self,
        prefab: &Prefab,
        overrides: impl Components,
    ) -> Result<Entity, Error> {
        self.instantiate_as(prefab, overrides, None)
    }

    /// As [`instantiate`](Self::instantiate). The root gets the `reserved` handle, if there is one.
    #[inline]
    fn instantiate_as(
        &mut self,
        prefab: &Prefab,
        overrides: impl Components,
        reserved: Option<Entity>,
    ) -> Result<Entity, Error> {
        let prefab = prefab.for_world(self)?;
        if overrides.layout()?.ids.is_empty()
            && let Some(spawned) = prefab.spawn_plainly(self, reserved)
        {
            return spawned;
        }
        let mut draft = Draft::new(self, reserved);
        let mut links = Vec::new();
        draft.fill(|draft| {
            let root = prefab.draft(draft, overrides.layout()?, &mut links)?;
            draft.put_all(root, overrides)
        })?;
        finish(&mut draft, links);
        Ok(draft.entities[0])
    }

    /// Spawns an instance for each of `overrides`, and returns their roots.
    ///
    /// # Errors
    /// As [`instantiate`](Self::instantiate). No instance is spawned then.
    pub fn instantiate_batch<C: Components>(
        &mut self,
        prefab: &Prefab,
        overrides: impl IntoIterator<Item = C>,
    ) -> Result<Span, Error> {
        let prefab = prefab.for_world(self)?;
        let mut draft = Draft::new(self, None);
        let mut links = Vec::new();
        draft.fill(|draft| {
            for overrides in overrides {
                let root = prefab.draft(draft, overrides.layout()?, &mut links)?;
                draft.put_all(root, overrides)?;
            }
            Ok(())
        })?;
        finish(&mut draft, links);
        let roots = draft.entities.iter().step_by(prefab.0.parts.len());
        Ok(Span::without_repeats(roots.copied().collect()))
    }
}

impl Commands<'_> {
    /// Queues [`World::instantiate`], and returns the root's handle as [`spawn`](Self::spawn) does.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(i32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(i32);
    /// # let mut world = World::new();
    /// let model = world.spawn((Health(3), Position(0)));
    /// let orc = ecs::Prefab::capture(&world, model)?;
    /// world.run_once(move |mut commands: Commands| {
    ///     commands.instantiate(&orc, Position(5));
    /// })?;
    /// assert_eq!(world.aspect::<Inc<&Health>>().count(), 2);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// As [`spawn`](Self::spawn).
    #[track_caller]
    pub fn instantiate(&mut self, prefab: &Prefab, overrides: impl Components) -> Entity {
        let (kind, _) = prefab.0.parts[0].with_overrides(or_panic(overrides.layout()));
        let prefab = prefab.clone();
        self.push_spawn(kind, move |world, _, root| {
            world.instantiate_as(&prefab, overrides, root)
        })
    }

    /// Queues [`World::instantiate_batch`], which gives no handles yet.
    pub fn instantiate_batch<C: Components>(
        &mut self,
        prefab: &Prefab,
        overrides: impl IntoIterator<Item = C> + Send + 'static,
    ) {
        let prefab = prefab.clone();
        self.push(move |world, _| {
            let outcome = world.instantiate_batch(&prefab, overrides).map(drop);
            world.report_command("instantiate_batch", outcome)
        });
    }
}

impl LoopCommands<'_> {
    /// As [`Commands::instantiate`], without the handle.
    #[track_caller]
    pub fn instantiate(&mut self, prefab: &Prefab, overrides: impl Components) {
        or_panic(overrides.layout());
        let prefab = prefab.clone();
        self.queue(move |commands| _ = commands.instantiate(&prefab, overrides));
    }

    /// As [`Commands::instantiate_batch`].
    pub fn instantiate_batch<C: Components>(
        &mut self,
        prefab: &Prefab,
        overrides: impl IntoIterator<Item = C> + Send + 'static,
    ) {
        let prefab = prefab.clone();
        self.queue(move |commands| commands.instantiate_batch(&prefab, overrides));
    }
}
