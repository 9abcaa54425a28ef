use std::ops::Range;

use hecs::{ColumnBatchType, Entity, PreparedQuery, Without, World};
use rayon::prelude::*;

use super::{Library, Registered};
use crate::data::*;

struct Target(Entity);

type Movers = (&'static mut Position, &'static Velocity);

#[derive(Default)]
pub struct Hecs {
    pub world: World,
    movers: PreparedQuery<Movers>,
    unfrozen: PreparedQuery<Without<Movers, &'static Frozen>>,
    data: PreparedQuery<&'static mut Data>,
    bullets: PreparedQuery<(Entity, &'static mut Lifetime)>,
    burning: PreparedQuery<(Entity, &'static mut Health, &'static mut Burning)>,
    turrets: PreparedQuery<&'static Target>,
}

impl Hecs {
    fn add_all<T: hecs::Component + Copy>(&mut self, entities: &[Entity], value: T) {
        entities
            .iter()
            .for_each(|&entity| self.world.insert_one(entity, value).unwrap());
    }

    fn remove_all<T: hecs::Component>(&mut self, entities: &[Entity]) {
        entities
            .iter()
            .for_each(|&entity| _ = self.world.remove_one::<T>(entity));
    }
}

impl Library for Hecs {
    const NAME: &'static str = "hecs";
    type Entity = Entity;

    fn new(_: Registered) -> Self {
        Self::default()
    }

    fn spawn_batch(&mut self, ids: Range<u32>, handles: Option<&mut Vec<Entity>>) {
        let mut columns = ColumnBatchType::new();
        columns.add_bundle::<(Transform, Position, Rotation, Velocity)>();
        let batch = columns.into_batch(ids.len() as u32);
        macro_rules! fill {
            ($($make:ident),*) => {$({
                let mut column = batch.writer().unwrap();
                ids.clone().for_each(|id| _ = column.push($make(id)));
            })*};
        }
        fill!(transform, position, rotation, velocity);
        let spawned = self.world.spawn_column_batch(batch.build().unwrap());
        if let Some(handles) = handles {
            handles.extend(spawned);
        }
    }

    #[inline]
    fn spawn_body(&mut self, id: u32) -> Entity {
        self.world.spawn(body(id))
    }

    fn spawn_kind(&mut self, kind: Kind, id: u32) -> Entity {
        with_bundle!(kind, id, |bundle| self.world.spawn(bundle))
    }

    fn spawn_fragments(&mut self) {
        macro_rules! spawn {
            ($n:literal) => {
                (0..20)
                    .for_each(|i| _ = self.world.spawn((Marker::<$n>, Data(($n * 20 + i) as f32))))
            };
        }
        each_marker!(spawn);
    }

    fn despawn(&mut self, entities: &[Entity]) {
        entities
            .iter()
            .for_each(|&entity| _ = self.world.despawn(entity));
    }

    fn give_velocity(&mut self, entity: Entity, id: u32) {
        self.add_all(&[entity], velocity(id));
    }

    fn freeze(&mut self, entity: Entity) {
        self.add_all(&[entity], Frozen);
    }

    fn aim(&mut self, turret: Entity, target: Entity) {
        self.world.insert_one(turret, Target(target)).unwrap();
    }

    fn move_all(&mut self) {
        self.movers
            .query_mut(&mut self.world)
            .for_each(|(position, velocity)| step(position, velocity));
    }

    fn move_unfrozen(&mut self) {
        self.unfrozen
            .query_mut(&mut self.world)
            .for_each(|(position, velocity)| step(position, velocity));
    }

    fn move_heavily(&mut self) {
        let batches = self
            .world
            .query_mut::<Movers>()
            .into_iter_batched(1024)
            .par_bridge();
        batches.for_each(|batch| batch.for_each(|(position, velocity)| heavy(position, velocity)));
    }

    fn bump_data(&mut self) {
        self.data
            .query_mut(&mut self.world)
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
        let positions = self.world.view_mut::<&Position>();
        total(
            entities
                .iter()
                .map(|&entity| reading(positions.get(entity))),
        )
    }

    fn renew_bullets(&mut self, next_id: &mut u32, expired: &mut Vec<Entity>) {
        self.bullets
            .query_mut(&mut self.world)
            .for_each(|(entity, lifetime)| {
                if age(lifetime) {
                    expired.push(entity);
                }
            });
        self.despawn(expired);
        let first = *next_id;
        *next_id += expired.len() as u32;
        self.world.spawn_batch((first..*next_id).map(fresh_bullet));
    }

    fn burn(&mut self, out: &mut Vec<Entity>) {
        self.burning
            .query_mut(&mut self.world)
            .for_each(|(entity, health, burning)| {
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
        let mut health = self.world.view::<&mut Health>();
        self.turrets.query(&self.world).iter().for_each(|target| {
            if let Some(health) = health.get_mut(target.0) {
                health.0 -= 3;
            }
        });
    }

    fn read_positions_through_world(&mut self, entities: &[Entity]) -> u64 {
        total(
            entities
                .iter()
                .map(|&entity| reading(self.world.query_one_mut::<&Position>(entity).ok())),
        )
    }

    fn checksum(&mut self) -> u64 {
        macro_rules! sum {
            ($T:ty) => {
                total(
                    self.world
                        .query_mut::<&$T>()
                        .into_iter()
                        .map(Digest::digest),
                )
            };
        }
        total([
            sum_of_plain!(sum),
            sum!(Burning),
            sum!(Tag),
            u64::from(self.world.len()),
        ])
    }
}
