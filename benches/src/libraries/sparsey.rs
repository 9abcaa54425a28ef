use std::ops::Range;

use sparsey::component::Component;
use sparsey::{Entity, World};

use super::{Library, Registered};
use crate::data::*;

struct Target(Entity);

pub struct Sparsey<const GROUPED: bool>(World);

impl<const GROUPED: bool> Sparsey<GROUPED> {
    fn add_all<T: Component + Copy>(&mut self, entities: &[Entity], value: T) {
        entities
            .iter()
            .for_each(|&entity| _ = self.0.insert(entity, (value,)));
    }

    fn remove_all<T: Component>(&mut self, entities: &[Entity]) {
        entities
            .iter()
            .for_each(|&entity| self.0.delete::<(T,)>(entity));
    }
}

impl<const GROUPED: bool> Library for Sparsey<GROUPED> {
    const NAME: &'static str = if GROUPED {
        "sparsey grouped"
    } else {
        "sparsey"
    };
    type Entity = Entity;

    fn new(registered: Registered) -> Self {
        let mut builder = World::builder();
        builder
            .register::<Transform>()
            .register::<Position>()
            .register::<Rotation>()
            .register::<Velocity>();
        if GROUPED {
            builder.add_group::<(Position, Velocity)>();
        }
        if registered == Registered::All {
            builder
                .register::<Data>()
                .register::<Health>()
                .register::<Lifetime>()
                .register::<Burning>();
            builder
                .register::<Frozen>()
                .register::<Tag>()
                .register::<Target>();
            if GROUPED {
                builder
                    .add_group::<(Position, Velocity, Frozen)>()
                    .add_group::<(Health, Burning)>();
            }
        }
        Self(builder.build())
    }

    fn spawn_batch(&mut self, ids: Range<u32>, handles: Option<&mut Vec<Entity>>) {
        let spawned = self.0.extend(ids.map(body));
        if let Some(handles) = handles {
            handles.extend_from_slice(spawned);
        }
    }

    #[inline]
    fn spawn_body(&mut self, id: u32) -> Entity {
        self.0.create(body(id))
    }

    fn spawn_kind(&mut self, kind: Kind, id: u32) -> Entity {
        with_bundle!(kind, id, |bundle| self.0.create(bundle))
    }

    fn spawn_fragments(&mut self) {
        macro_rules! spawn {
            ($n:literal) => {
                self.0.register::<Marker<$n>>();
                (0..20).for_each(|i| _ = self.0.create((Marker::<$n>, Data(($n * 20 + i) as f32))))
            };
        }
        each_marker!(spawn);
    }

    fn despawn(&mut self, entities: &[Entity]) {
        entities
            .iter()
            .for_each(|&entity| _ = self.0.destroy(entity));
    }

    fn give_velocity(&mut self, entity: Entity, id: u32) {
        self.add_all(&[entity], velocity(id));
    }

    fn freeze(&mut self, entity: Entity) {
        self.add_all(&[entity], Frozen);
    }

    fn aim(&mut self, turret: Entity, target: Entity) {
        self.0.insert(turret, (Target(target),));
    }

    fn move_all(&mut self) {
        let mut movers = self.0.query_all::<(&mut Position, &Velocity)>();
        match movers.slice() {
            Some((positions, velocities)) => positions
                .iter_mut()
                .zip(velocities)
                .for_each(|(p, v)| step(p, v)),
            None => movers.for_each(|(position, velocity)| step(position, velocity)),
        }
    }

    // `slice` gives wrong rows under `exclude`.
    fn move_unfrozen(&mut self) {
        let mut movers = self
            .0
            .query_all::<(&mut Position, &Velocity)>()
            .exclude::<&Frozen>();
        movers.for_each(|(position, velocity)| step(position, velocity));
    }

    fn move_heavily(&mut self) {
        self.0
            .par_for_each::<(&mut Position, &Velocity)>(|(position, velocity)| {
                heavy(position, velocity)
            });
    }

    fn bump_data(&mut self) {
        self.0
            .borrow_mut::<Data>()
            .as_mut_slice()
            .iter_mut()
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
        let positions = self.0.borrow::<Position>();
        total(
            entities
                .iter()
                .map(|&entity| reading(positions.get(entity))),
        )
    }

    fn renew_bullets(&mut self, next_id: &mut u32, expired: &mut Vec<Entity>) {
        self.0
            .for_each::<(Entity, &mut Lifetime)>(|(entity, lifetime)| {
                if age(lifetime) {
                    expired.push(entity);
                }
            });
        self.despawn(expired);
        let first = *next_id;
        *next_id += expired.len() as u32;
        self.0.extend((first..*next_id).map(fresh_bullet));
    }

    fn burn(&mut self, out: &mut Vec<Entity>) {
        self.0
            .for_each::<(Entity, &mut Health, &mut Burning)>(|(entity, health, burning)| {
                if burn(health, burning) {
                    out.push(entity);
                }
            });
        self.remove_all::<Burning>(out);
    }

    fn ignite(&mut self, units: &[Entity]) {
        self.add_all(units, Burning(5));
    }

    fn shoot(&mut self) {
        let mut health = self.0.borrow_mut::<Health>();
        for target in self.0.borrow::<Target>().as_slice() {
            if let Some(health) = health.get_mut(target.0) {
                health.0 -= 3;
            }
        }
    }

    fn read_positions_through_world(&mut self, entities: &[Entity]) -> u64 {
        total(
            entities
                .iter()
                .map(|&entity| reading(self.0.borrow::<Position>().get(entity))),
        )
    }

    fn checksum(&mut self) -> u64 {
        macro_rules! sum {
            ($T:ty) => {{
                self.0.register::<$T>();
                total(self.0.borrow::<$T>().as_slice().iter().map(Digest::digest))
            }};
        }
        let values = [sum_of_plain!(sum), sum!(Burning), sum!(Tag)];
        total(values).wrapping_add(self.0.entities().len() as u64)
    }
}
