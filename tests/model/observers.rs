//! Observers against a plain model, with failures, panics, rollback and threads.
//!
//! Blows bubble along a relation that may have cycles. Each unit owns a body in an engine, which observers keep in step.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs::prelude::*;
use ecs::{Add, Excerpt, Link, On, Remove, Snapshot, Unlink};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::common::{Company, on_threads};

#[derive(Component, Clone, Copy)]
#[component(requires(Body))]
struct Life(u8);

#[derive(Component, Default)]
#[component(transient)]
struct Body(u32);

impl Excerpt<Body> for u32 {
    fn of(body: &Body) -> u32 {
        body.0
    }
}

#[derive(Relation, Clone, Copy)]
struct Serves;

#[derive(Component, Clone, Copy, Debug)]
#[component(bubble = Serves)]
struct Blow {
    force: u8,
    flaw: Flaw,
}

/// What the first observer does when a blow kills.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    Fails,
    Panics,
}

#[derive(Component, Default)]
#[component(transient)]
struct Engine {
    bodies: BTreeSet<u32>,
    made: u32,
}

/// What observers have worked out. It rolls back with the rest.
#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Ledger {
    masters: BTreeMap<Entity, Entity>,
    /// Each entity that a blow has passed, with the force that was left.
    passed: Vec<(Entity, u8)>,
}

/// The blows of a frame, by their targets.
#[derive(Component, Clone, Default)]
struct Volley(BTreeMap<Entity, Blow>);

fn wound(
    mut blow: On<Blow>,
    mut lives: Inc<&mut Life>,
    mut commands: Commands,
) -> Result<(), &'static str> {
    let target = blow.target();
    let life = &mut lives[target].0;
    if blow.force < *life {
        *life -= blow.force;
        blow.stop();
        return Ok(());
    }
    blow.force -= *life;
    commands.despawn(target);
    match blow.flaw {
        Flaw::None => Ok(()),
        Flaw::Fails => Err("flawed"),
        // This prints nothing.
        Flaw::Panics => resume_unwind(Box::new(())),
    }
}

fn pass(blow: On<Blow>, mut ledger: ResMut<Ledger>) {
    ledger.passed.push((blow.target(), blow.force));
}

fn make_body(new: On<Add<Body, ()>>, mut bodies: Inc<&mut Body>, mut engine: ResMut<Engine>) {
    engine.made += 1;
    let body = engine.made;
    engine.bodies.insert(body);
    bodies[new.target()].0 = body;
}

fn free_body(gone: On<Remove<Body, u32>>, mut engine: ResMut<Engine>) {
    assert!(engine.bodies.remove(&gone.value));
}

fn swear(link: On<Link<Serves>>, mut ledger: ResMut<Ledger>) {
    assert_eq!(ledger.masters.insert(link.source, link.target), None);
}

fn release(link: On<Unlink<Serves>>, mut ledger: ResMut<Ledger>) {
    assert_eq!(ledger.masters.remove(&link.source), Some(link.target));
}

#[derive(Clone, Default)]
struct Model {
    lives: BTreeMap<Entity, u8>,
    ledger: Ledger,
}

impl Model {
    fn despawn(&mut self, unit: Entity) {
        self.lives.remove(&unit);
        let masters = &mut self.ledger.masters;
        masters.retain(|&servant, &mut master| servant != unit && master != unit);
    }

    /// Returns the flaw, if it has shown.
    fn strike(&mut self, origin: Entity, mut blow: Blow) -> Flaw {
        let mut path = Vec::new();
        let mut next = Some(origin).filter(|unit| self.lives.contains_key(unit));
        while let Some(unit) = next.filter(|unit| !path.contains(unit)) {
            path.push(unit);
            next = self.ledger.masters.get(&unit).copied();
        }
        for unit in path {
            let life = self.lives.get_mut(&unit).unwrap();
            if blow.force < *life {
                *life -= blow.force;
                break;
            }
            blow.force -= *life;
            self.ledger.passed.push((unit, blow.force));
            if blow.flaw != Flaw::None {
                return blow.flaw;
            }
            self.despawn(unit);
        }
        Flaw::None
    }

    fn check(&self, world: &World) {
        let units: (Entities, Inc<&Life>, Inc<&Body>) = world.aspect_ref();
        let lives = BTreeMap::from_iter(units.iter().map(|(unit, life, _)| (unit, life.0)));
        assert_eq!(lives, self.lives);
        assert_eq!(world.resource(), Some(&self.ledger));
        let bodies = BTreeSet::from_iter(units.iter().map(|(_, _, body)| body.0));
        assert_eq!(bodies, world.resource::<Engine>().unwrap().bodies);
        assert_eq!((bodies.len(), world.len()), (lives.len(), lives.len()));
    }
}

fn flaw_of(call: impl FnOnce() -> Result<(), ecs::Error>) -> Flaw {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => Flaw::None,
        Ok(Err(error)) => {
            assert_eq!(error.problems()[0].system(), Some("wound"), "{error}");
            Flaw::Fails
        }
        Err(payload) if payload.is::<()>() => Flaw::Panics,
        Err(payload) => resume_unwind(payload),
    }
}

/// Plays the operations, and returns the ledger.
fn play(ops: &[[u8; 4]], threads: usize) -> Ledger {
    // Only the first loop of a pool is sure to be shared.
    let company = Company::of(threads);
    let fire =
        move |mut units: (Entities, Inc<&Life>), volley: Res<Volley>, mut commands: Commands| {
            units.par_for_each_with(&mut commands, |(unit, _), commands| {
                company.wait();
                if let Some(&blow) = volley.0.get(&unit) {
                    commands.trigger(unit, blow);
                }
            });
        };
    let mut world = World::new();
    let mut pipeline = Pipeline::builder()
        .init_resource(Engine::default())
        .init_resource(Ledger::default())
        .add_system(fire)
        .add_observer(wound)
        .add_observer(pass)
        .add_observer(make_body)
        .add_observer(free_body)
        .add_observer(swear)
        .add_observer(release)
        .parallel()
        .build_and_init(&mut world)
        .unwrap();
    let mut model = Model::default();
    // The first operation is a volley among enough units to share.
    for unit in &world.spawn_batch([Life(9); 130]) {
        model.lives.insert(unit, 9);
    }
    let mut saved: Option<(Snapshot, Model)> = None;
    for &[kind, a, b, c] in [[0, 1, 2, 3]].iter().chain(ops) {
        // Picking among a few units, from all over the world, makes long paths and cycles likely.
        let few = Vec::from_iter(model.lives.keys().copied().step_by(16));
        let pick = |number: u8| few[usize::from(number) % few.len()];
        let blow = |force: u8| Blow {
            force: force % 40,
            flaw: match force / 40 {
                0 => Flaw::Fails,
                1 => Flaw::Panics,
                _ => Flaw::None,
            },
        };
        match kind % 16 {
            0 | 1 => {
                let volley = BTreeMap::from([a, b, c].map(|n| (pick(n), blow(n ^ kind))));
                let units: (Entities, Inc<&Life>) = world.aspect_ref();
                let mut flaws = Vec::new();
                for (unit, _) in units.iter() {
                    flaws.extend(volley.get(&unit).map(|&blow| model.strike(unit, blow)));
                }
                let worst = [Flaw::Panics, Flaw::Fails]
                    .into_iter()
                    .find(|flaw| flaws.contains(flaw));
                world.insert_resource(Volley(volley));
                assert_eq!(
                    flaw_of(|| pipeline.run(&mut world)),
                    worst.unwrap_or(Flaw::None)
                );
            }
            2..=4 => {
                let flaw = flaw_of(|| world.trigger(pick(a), blow(b)));
                assert_eq!(flaw, model.strike(pick(a), blow(b)));
            }
            5..=10 => {
                world.link(pick(a), Serves, pick(b)).unwrap();
                model.ledger.masters.insert(pick(a), pick(b));
            }
            11 => {
                world.unlink_all::<Serves>(pick(a));
                model.ledger.masters.remove(&pick(a));
            }
            12 => _ = model.lives.insert(world.spawn(Life(a % 20)), a % 20),
            13 => {
                world.despawn(pick(a));
                model.despawn(pick(a));
            }
            14 => saved = Some((world.snapshot().unwrap(), model.clone())),
            _ => {
                if let Some((snapshot, earlier)) = &saved {
                    world.restore(snapshot).unwrap();
                    model = earlier.clone();
                }
            }
        }
        model.check(&world);
    }
    model.ledger
}

proptest! {
    #![proptest_config(crate::common::seeded(16))]

    #[test]
    fn observers_agree_with_the_model_on_any_number_of_threads(
        ops in vec(any::<[u8; 4]>(), 0..crate::common::sized(80))
    ) {
        let [alone, shared] = [1, 4].map(|threads| on_threads(threads, || play(&ops, threads)));
        prop_assert_eq!(alone, shared);
    }
}
