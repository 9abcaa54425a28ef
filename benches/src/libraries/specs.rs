use std::ops::Range;

use specs::prelude::*;

use super::{Library, Registered, Schedule};
use crate::data::*;

struct Target(Entity);

impl Component for Target {
    type Storage = VecStorage<Self>;
}

#[derive(Default)]
struct Counter(u64);

struct Count;

impl<'a> System<'a> for Count {
    type SystemData = Write<'a, Counter>;

    fn run(&mut self, mut counter: Self::SystemData) {
        counter.0 += 1;
    }
}

/// specs has no bundles, so this stands in for them.
trait Bundle: Sized {
    /// Fetches each storage once for all the entities.
    fn spawn_all(
        world: &mut World,
        bundles: impl Iterator<Item = Self>,
        spawned: impl FnMut(Entity),
    );
}

macro_rules! bundle {
    ($($T:ident $at:tt),+) => {
        impl<$($T: Component),+> Bundle for ($($T,)+) {
            #[inline]
            fn spawn_all(world: &mut World, bundles: impl Iterator<Item = Self>, mut spawned: impl FnMut(Entity)) {
                // Allocating through the world is quicker than the atomic way, and needs no `maintain`.
                let entities: Vec<_> = world.create_iter().take(bundles.size_hint().0).collect();
                let mut storages = ($(world.write_storage::<$T>(),)+);
                for (entity, bundle) in entities.into_iter().zip(bundles) {
                    $(storages.$at.insert(entity, bundle.$at).unwrap();)+
                    spawned(entity);
                }
            }
        }
    };
}

bundle!(A 0);
bundle!(A 0, B 1);
bundle!(A 0, B 1, C 2);
bundle!(A 0, B 1, C 2, D 3);

pub struct Specs(World);

impl Specs {
    #[inline]
    fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let mut spawned = None;
        B::spawn_all(&mut self.0, std::iter::once(bundle), |entity| {
            spawned = Some(entity)
        });
        spawned.unwrap()
    }

    fn add_all<T: Component + Copy>(&mut self, entities: &[Entity], value: T) {
        let mut storage = self.0.write_storage();
        entities
            .iter()
            .for_each(|&entity| _ = storage.insert(entity, value).unwrap());
    }

    fn remove_all<T: Component>(&mut self, entities: &[Entity]) {
        let mut storage = self.0.write_storage::<T>();
        entities
            .iter()
            .for_each(|&entity| _ = storage.remove(entity));
    }
}

impl Library for Specs {
    const NAME: &'static str = "specs";
    type Entity = Entity;

    fn new(registered: Registered) -> Self {
        let mut world = World::new();
        macro_rules! register {
            ($($T:ty),*) => {{ $(world.register::<$T>();)* }};
        }
        register!(Transform, Position, Rotation, Velocity);
        if registered == Registered::All {
            register!(Data, Health, Lifetime, Burning, Frozen, Tag, Target);
        }
        Self(world)
    }

    fn spawn_batch(&mut self, ids: Range<u32>, mut handles: Option<&mut Vec<Entity>>) {
        Bundle::spawn_all(&mut self.0, ids.map(body), |entity| {
            handles.iter_mut().for_each(|list| list.push(entity))
        });
    }

    #[inline]
    fn spawn_body(&mut self, id: u32) -> Entity {
        self.spawn(body(id))
    }

    // Its storages are fetched once for a loop of single spawns too.
    fn spawn_each(&mut self, ids: Range<u32>, mut spawned: impl FnMut(Entity)) {
        Bundle::spawn_all(&mut self.0, ids.map(body), &mut spawned);
    }

    fn spawn_kind(&mut self, kind: Kind, id: u32) -> Entity {
        with_bundle!(kind, id, |bundle| self.spawn(bundle))
    }

    fn spawn_fragments(&mut self) {
        macro_rules! spawn {
            ($n:literal) => {
                self.0.register::<Marker<$n>>();
                (0..20).for_each(|i| _ = self.spawn((Marker::<$n>, Data(($n * 20 + i) as f32))))
            };
        }
        each_marker!(spawn);
    }

    fn despawn(&mut self, entities: &[Entity]) {
        self.0.delete_entities(entities).unwrap();
    }

    fn give_velocity(&mut self, entity: Entity, id: u32) {
        self.add_all(&[entity], velocity(id));
    }

    fn freeze(&mut self, entity: Entity) {
        self.add_all(&[entity], Frozen);
    }

    fn aim(&mut self, turret: Entity, target: Entity) {
        self.0
            .write_storage()
            .insert(turret, Target(target))
            .unwrap();
    }

    fn move_all(&mut self) {
        let (mut positions, velocities) = (
            self.0.write_storage::<Position>(),
            self.0.read_storage::<Velocity>(),
        );
        (&mut positions, &velocities)
            .join()
            .for_each(|(position, velocity)| step(position, velocity));
    }

    fn move_unfrozen(&mut self) {
        let (mut positions, velocities) = (
            self.0.write_storage::<Position>(),
            self.0.read_storage::<Velocity>(),
        );
        let frozen = self.0.read_storage::<Frozen>();
        (&mut positions, &velocities, !&frozen)
            .join()
            .for_each(|(position, velocity, ())| step(position, velocity));
    }

    fn move_heavily(&mut self) {
        let (mut positions, velocities) = (
            self.0.write_storage::<Position>(),
            self.0.read_storage::<Velocity>(),
        );
        (&mut positions, &velocities)
            .par_join()
            .for_each(|(position, velocity)| heavy(position, velocity));
    }

    fn bump_data(&mut self) {
        (&mut self.0.write_storage::<Data>())
            .join()
            .for_each(|data| data.0 += 1.0);
    }

    fn add_health(&mut self, entities: &[Entity]) {
        self.add_all(entities, Health(100));
    }

    fn remove_health(&mut self, entities: &[Entity]) {
        self.remove_all::<Health>(entities);
    }

    fn add_tag(&mut self, entities: &[Entity]) {
        self.add_all(entities, Tag);
    }

    fn remove_tag(&mut self, entities: &[Entity]) {
        self.remove_all::<Tag>(entities);
    }

    fn read_positions(&mut self, entities: &[Entity]) -> u64 {
        let positions = self.0.read_storage();
        total(
            entities
                .iter()
                .map(|&entity| reading(positions.get(entity))),
        )
    }

    fn renew_bullets(&mut self, next_id: &mut u32, expired: &mut Vec<Entity>) {
        {
            // Joining on the mask rather than on the entities makes a handle only when it is needed.
            let (entities, mut lifetimes) = (self.0.entities(), self.0.write_storage::<Lifetime>());
            let indices = lifetimes.mask().clone();
            (&indices, &mut lifetimes)
                .join()
                .for_each(|(index, lifetime)| {
                    if age(lifetime) {
                        expired.push(entities.entity(index));
                    }
                });
        }
        self.despawn(expired);
        let first = *next_id;
        *next_id += expired.len() as u32;
        Bundle::spawn_all(&mut self.0, (first..*next_id).map(fresh_bullet), |_| {});
    }

    fn burn(&mut self, out: &mut Vec<Entity>) {
        let (mut health, mut burning) = (
            self.0.write_storage::<Health>(),
            self.0.write_storage::<Burning>(),
        );
        (&self.0.entities(), &mut health, &mut burning)
            .join()
            .for_each(|(entity, health, burning)| {
                if burn(health, burning) {
                    out.push(entity);
                }
            });
        out.iter().for_each(|&entity| _ = burning.remove(entity));
    }

    fn ignite(&mut self, units: &[Entity]) {
        self.add_all(units, Burning(5));
    }

    fn shoot(&mut self) {
        let mut health = self.0.write_storage::<Health>();
        self.0.read_storage::<Target>().join().for_each(|target| {
            if let Some(health) = health.get_mut(target.0) {
                health.0 -= 3;
            }
        });
    }

    fn schedule() -> Option<Schedule> {
        let mut world = World::new();
        let mut dispatcher = (0..100)
            .fold(DispatcherBuilder::new(), |builder, _| {
                builder.with(Count, "", &[])
            })
            .build();
        dispatcher.setup(&mut world);
        Some(Box::new(move |is_asked| {
            dispatcher.dispatch_seq(&world);
            if is_asked {
                world.read_resource::<Counter>().0
            } else {
                0
            }
        }))
    }

    fn read_positions_through_world(&mut self, entities: &[Entity]) -> u64 {
        total(
            entities
                .iter()
                .map(|entity| self.read_positions(std::slice::from_ref(entity))),
        )
    }

    fn checksum(&mut self) -> u64 {
        macro_rules! sum {
            ($T:ty) => {{
                self.0.register::<$T>();
                total(self.0.read_storage::<$T>().join().map(Digest::digest))
            }};
        }
        let values = [sum_of_plain!(sum), sum!(Burning), sum!(Tag)];
        total(values).wrapping_add(self.0.entities().join().count() as u64)
    }
}
