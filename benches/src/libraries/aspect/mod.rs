mod systems;

use std::ops::Range;

use ecs::prelude::{Aspect as _, *};

use super::{FrameSystems, Library, Registered, Schedule};
use crate::data::*;

#[derive(Component)]
struct Target(Entity);

#[derive(Component)]
struct Counter(u64);

pub struct Aspect(pub World);

impl Aspect {
    fn add_all<T: Component + Copy>(&mut self, entities: &[Entity], value: T) {
        let mut pool: Opt<&mut T> = self.0.aspect();
        for &entity in entities {
            pool.insert(entity, value).unwrap();
        }
    }

    fn remove_all<T: Component>(&mut self, entities: &[Entity]) {
        let mut pool: Opt<&mut T> = self.0.aspect();
        for &entity in entities {
            pool.remove(entity);
        }
    }
}

impl Library for Aspect {
    const NAME: &'static str = "aspect-ecs";
    type Entity = Entity;

    fn new(_: Registered) -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, ids: Range<u32>, handles: Option<&mut Vec<Entity>>) {
        let spawned = self.0.spawn_batch(ids.map(body));
        if let Some(handles) = handles {
            handles.extend_from_slice(&spawned);
        }
    }

    #[inline]
    fn spawn_body(&mut self, id: u32) -> Entity {
        self.0.spawn(body(id))
    }

    fn spawn_kind(&mut self, kind: Kind, id: u32) -> Entity {
        with_bundle!(kind, id, |bundle| self.0.spawn(bundle))
    }

    fn spawn_fragments(&mut self) {
        macro_rules! spawn {
            ($n:literal) => {
                (0..20).for_each(|i| _ = self.0.spawn((Marker::<$n>, Data(($n * 20 + i) as f32))))
            };
        }
        each_marker!(spawn);
    }

    fn despawn(&mut self, entities: &[Entity]) {
        entities
            .iter()
            .for_each(|&entity| _ = self.0.despawn(entity));
    }

    fn give_velocity(&mut self, entity: Entity, id: u32) {
        self.0.insert(entity, velocity(id)).unwrap();
    }

    fn freeze(&mut self, entity: Entity) {
        self.0.insert(entity, Frozen).unwrap();
    }

    fn aim(&mut self, turret: Entity, target: Entity) {
        self.0.insert(turret, Target(target)).unwrap();
    }

    fn move_all(&mut self) {
        let mut movers: (Inc<&mut Position>, Inc<&Velocity>) = self.0.aspect();
        movers.for_each(|(position, velocity)| step(position, velocity));
    }

    fn move_unfrozen(&mut self) {
        let mut movers: (Inc<&mut Position>, Inc<&Velocity>, Exc<&Frozen>) = self.0.aspect();
        movers.for_each(|(position, velocity, ())| step(position, velocity));
    }

    fn move_heavily(&mut self) {
        let mut movers: (Inc<&mut Position>, Inc<&Velocity>) = self.0.aspect();
        movers.par_for_each(|(position, velocity)| heavy(position, velocity));
    }

    fn bump_data(&mut self) {
        self.0
            .aspect::<Inc<&mut Data>>()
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
        let positions: Inc<&Position> = self.0.aspect();
        total(
            entities
                .iter()
                .map(|&entity| reading(positions.get(entity))),
        )
    }

    fn renew_bullets(&mut self, next_id: &mut u32, expired: &mut Vec<Entity>) {
        self.0
            .aspect::<(Entities, Inc<&mut Lifetime>)>()
            .for_each(|(entity, lifetime)| {
                if age(lifetime) {
                    expired.push(entity);
                }
            });
        self.despawn(expired);
        let first = *next_id;
        *next_id += expired.len() as u32;
        self.0.spawn_batch((first..*next_id).map(fresh_bullet));
    }

    fn burn(&mut self, out: &mut Vec<Entity>) {
        let mut burning: (Entities, Inc<&mut Health>, Inc<&mut Burning>) = self.0.aspect();
        burning.for_each(|(entity, health, burning)| {
            if burn(health, burning) {
                out.push(entity);
            }
        });
        out.iter().for_each(|&entity| _ = burning.2.remove(entity));
    }

    fn ignite(&mut self, units: &[Entity]) {
        self.add_all(units, Burning(5));
    }

    fn shoot(&mut self) {
        let (mut targets, mut health): (Inc<&Target>, Opt<&mut Health>) = self.0.aspect();
        targets.for_each(|target| {
            if let Some(health) = health.get_mut(target.0) {
                health.0 -= 3;
            }
        });
    }

    fn end_run(&mut self) {
        self.0.flush();
    }

    fn regroup(&mut self) {
        self.0.regroup();
    }

    fn frame_systems(&mut self, next_id: u32) -> Option<FrameSystems<Self>> {
        Some(systems::frame(&mut self.0, next_id))
    }

    fn toggle_health_through_world(&mut self, entities: &[Entity]) {
        entities
            .iter()
            .for_each(|&entity| _ = self.0.insert(entity, Health(100)).unwrap());
        entities
            .iter()
            .for_each(|&entity| _ = self.0.remove::<Health>(entity));
    }

    fn read_positions_through_world(&mut self, entities: &[Entity]) -> u64 {
        total(entities.iter().map(|&entity| reading(self.0.get(entity))))
    }

    fn schedule() -> Option<Schedule> {
        let mut world = World::new();
        world.insert_resource(Counter(0));
        let add = |builder: PipelineBuilder, _| {
            builder.add_system(|mut counter: ResMut<Counter>| counter.0 += 1)
        };
        let mut pipeline = (0..100)
            .fold(Pipeline::builder(), add)
            .build_and_init(&mut world)
            .unwrap();
        Some(Box::new(move |is_asked| {
            pipeline.run(&mut world).unwrap();
            if is_asked {
                world.resource::<Counter>().unwrap().0
            } else {
                0
            }
        }))
    }

    fn checksum(&mut self) -> u64 {
        macro_rules! sum {
            ($T:ty) => {
                total(self.0.aspect::<Inc<&$T>>().iter().map(Digest::digest))
            };
        }
        total([
            sum_of_plain!(sum),
            sum!(Burning),
            sum!(Tag),
            self.0.len() as u64,
        ])
    }
}
