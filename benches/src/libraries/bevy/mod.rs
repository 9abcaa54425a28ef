mod systems;

use std::ops::Range;

use bevy_ecs::component::{Mutable, StorageType};
use bevy_ecs::prelude::*;
use bevy_ecs::query::{QueryData, QueryFilter};
use bevy_ecs::schedule::SingleThreadedExecutor;

use super::{FrameSystems, Library, Registered};
use crate::data::*;

#[derive(Component)]
struct Target(Entity);

#[derive(Resource)]
struct Counter(u64);

/// A component that workloads add and remove, in either of bevy's storages.
#[derive(Clone, Copy)]
struct Toggled<T, const SPARSE: bool>(T);

impl<T: Send + Sync + 'static, const SPARSE: bool> Component for Toggled<T, SPARSE> {
    const STORAGE_TYPE: StorageType = if SPARSE {
        StorageType::SparseSet
    } else {
        StorageType::Table
    };
    type Mutability = Mutable;
}

type Movers = (&'static mut Position, &'static Velocity);
type Ablaze<const SPARSE: bool> = (
    Entity,
    &'static mut Health,
    &'static mut Toggled<Burning, SPARSE>,
);

/// A query that is made on first use, so that the spawn workloads don't pay for it.
struct Cached<D: QueryData, F: QueryFilter = ()>(Option<QueryState<D, F>>);

impl<D: QueryData, F: QueryFilter> Cached<D, F> {
    #[inline]
    fn get(&mut self, world: &mut World) -> &mut QueryState<D, F> {
        self.0.get_or_insert_with(|| world.query_filtered())
    }
}

impl<F: bevy_ecs::query::ArchetypeFilter> Cached<Movers, F> {
    #[inline]
    fn step_all(&mut self, world: &mut World) {
        for (mut positions, velocities) in self.get(world).contiguous_iter_mut(world).unwrap() {
            let positions = positions.bypass_change_detection();
            positions
                .iter_mut()
                .zip(velocities)
                .for_each(|(position, velocity)| step(position, velocity));
        }
    }
}

pub struct Bevy<const SPARSE: bool> {
    world: World,
    /// A new world has entities of its own.
    built_in: u32,
    movers: Cached<Movers>,
    unfrozen: Cached<Movers, Without<Frozen>>,
    data: Cached<&'static mut Data>,
    positions: Cached<&'static Position>,
    bullets: Cached<(Entity, &'static mut Lifetime)>,
    burning: Cached<Ablaze<SPARSE>>,
    turrets: Cached<&'static Target>,
    health: Cached<&'static mut Health>,
    targets: Vec<Entity>,
}

impl<const SPARSE: bool> Bevy<SPARSE> {
    fn add_all<T: Copy + Send + Sync + 'static>(&mut self, entities: &[Entity], value: T) {
        self.world.insert_batch(
            entities
                .iter()
                .map(|&entity| (entity, Toggled::<T, SPARSE>(value))),
        );
    }

    fn remove_all<T: Send + Sync + 'static>(&mut self, entities: &[Entity]) {
        entities
            .iter()
            .for_each(|&entity| _ = self.world.entity_mut(entity).remove::<Toggled<T, SPARSE>>());
    }
}

impl<const SPARSE: bool> Library for Bevy<SPARSE> {
    const NAME: &'static str = if SPARSE {
        "bevy_ecs sparse"
    } else {
        "bevy_ecs"
    };
    type Entity = Entity;

    fn new(_: Registered) -> Self {
        let world = World::new();
        Self {
            built_in: world.entities().count_spawned(),
            world,
            movers: Cached(None),
            unfrozen: Cached(None),
            data: Cached(None),
            positions: Cached(None),
            bullets: Cached(None),
            burning: Cached(None),
            turrets: Cached(None),
            health: Cached(None),
            targets: Vec::new(),
        }
    }

    fn spawn_batch(&mut self, ids: Range<u32>, handles: Option<&mut Vec<Entity>>) {
        let spawned = self.world.spawn_batch(ids.map(body));
        if let Some(handles) = handles {
            handles.extend(spawned);
        }
    }

    #[inline]
    fn spawn_body(&mut self, id: u32) -> Entity {
        self.world.spawn(body(id)).id()
    }

    fn spawn_kind(&mut self, kind: Kind, id: u32) -> Entity {
        with_bundle!(kind, id, |bundle| self.world.spawn(bundle).id())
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
        self.world.entity_mut(entity).insert(velocity(id));
    }

    fn freeze(&mut self, entity: Entity) {
        self.world.entity_mut(entity).insert(Frozen);
    }

    fn aim(&mut self, turret: Entity, target: Entity) {
        self.world.entity_mut(turret).insert(Target(target));
    }

    fn move_all(&mut self) {
        self.movers.step_all(&mut self.world);
    }

    fn move_unfrozen(&mut self) {
        self.unfrozen.step_all(&mut self.world);
    }

    fn move_heavily(&mut self) {
        let movers = self
            .movers
            .get(&mut self.world)
            .par_iter_mut(&mut self.world);
        movers.for_each(|(mut position, velocity)| {
            heavy(position.bypass_change_detection(), velocity)
        });
    }

    fn bump_data(&mut self) {
        for mut data in self
            .data
            .get(&mut self.world)
            .contiguous_iter_mut(&mut self.world)
            .unwrap()
        {
            data.bypass_change_detection()
                .iter_mut()
                .for_each(|data| data.0 += 1.0);
        }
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
        let positions = self.positions.get(&mut self.world).query(&self.world);
        total(
            entities
                .iter()
                .map(|&entity| reading(positions.get(entity).ok())),
        )
    }

    fn renew_bullets(&mut self, next_id: &mut u32, expired: &mut Vec<Entity>) {
        let bullets = self.bullets.get(&mut self.world);
        for (entities, mut lifetimes) in bullets.contiguous_iter_mut(&mut self.world).unwrap() {
            for (&entity, lifetime) in entities.iter().zip(lifetimes.bypass_change_detection()) {
                if age(lifetime) {
                    expired.push(entity);
                }
            }
        }
        self.despawn(expired);
        let first = *next_id;
        *next_id += expired.len() as u32;
        self.world.spawn_batch((first..*next_id).map(fresh_bullet));
    }

    fn burn(&mut self, out: &mut Vec<Entity>) {
        let burning = self.burning.get(&mut self.world).iter_mut(&mut self.world);
        burning.for_each(|(entity, mut health, mut burning)| {
            if burn(
                health.bypass_change_detection(),
                &mut burning.bypass_change_detection().0,
            ) {
                out.push(entity);
            }
        });
        self.remove_all::<Burning>(out);
    }

    fn ignite(&mut self, units: &[Entity]) {
        self.add_all(units, Burning(5));
    }

    fn shoot(&mut self) {
        let turrets = self.turrets.get(&mut self.world);
        for turrets in turrets.contiguous_iter(&self.world).unwrap() {
            self.targets.extend(turrets.iter().map(|target| target.0));
        }
        let mut health = self.health.get(&mut self.world).query_mut(&mut self.world);
        for target in self.targets.drain(..) {
            if let Ok(mut health) = health.get_mut(target) {
                health.bypass_change_detection().0 -= 3;
            }
        }
    }

    // Without this, the lists of removed components would grow for ever.
    fn end_run(&mut self) {
        self.world.clear_trackers();
    }

    fn frame_systems(&mut self, next_id: u32) -> Option<FrameSystems<Self>> {
        let before = self.world.entities().count_spawned();
        let systems = systems::frame(&mut self.world, next_id);
        self.built_in += self.world.entities().count_spawned() - before;
        Some(systems)
    }

    fn toggle_health_through_world(&mut self, entities: &[Entity]) {
        entities.iter().for_each(|&entity| {
            _ = self
                .world
                .entity_mut(entity)
                .insert(Toggled::<_, SPARSE>(Health(100)))
        });
        self.remove_health(entities);
    }

    fn read_positions_through_world(&mut self, entities: &[Entity]) -> u64 {
        total(
            entities
                .iter()
                .map(|&entity| reading(self.world.get(entity))),
        )
    }

    fn schedule() -> Option<super::Schedule> {
        let (mut world, mut schedule) = (World::new(), Schedule::default());
        world.insert_resource(Counter(0));
        schedule.set_executor(SingleThreadedExecutor::new());
        for _ in 0..100 {
            schedule.add_systems(|mut counter: ResMut<Counter>| {
                counter.bypass_change_detection().0 += 1
            });
        }
        Some(Box::new(move |is_asked| {
            schedule.run(&mut world);
            if is_asked {
                world.resource::<Counter>().0
            } else {
                0
            }
        }))
    }

    fn checksum(&mut self) -> u64 {
        macro_rules! sum {
            ($T:ty $(, $inner:tt)?) => {
                total(self.world.query::<&$T>().iter(&self.world).map(|value| value$(.$inner)?.digest()))
            };
        }
        total([
            sum_of_plain!(sum),
            sum!(Toggled<Health, SPARSE>, 0),
            sum!(Toggled<Burning, SPARSE>, 0),
            sum!(Toggled<Tag, SPARSE>, 0),
            u64::from(self.world.entities().count_spawned() - self.built_in),
        ])
    }
}
