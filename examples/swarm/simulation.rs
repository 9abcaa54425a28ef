//! Two swarms of drones hunt each other in a square arena, and the fallen are replaced.

use ecs::prelude::*;

/// The side of a grid cell, which holds about four drones.
const CELL: f32 = 8.0;
const WEAPON_RANGE: f32 = 3.0;
const RELOAD_FRAMES: u8 = 4;

#[derive(Component)]
struct Position([f32; 2]);

#[derive(Component)]
struct Velocity([f32; 2]);

#[derive(Component)]
struct Health(i32);

#[derive(Component)]
struct Team(usize);

#[derive(Component)]
struct Target(Entity);

#[derive(Component)]
struct Reloading(u8);

/// For each cell and team, one drone that is there.
#[derive(Component)]
struct Radar {
    cells_per_side: usize,
    sightings: Vec<[Option<Entity>; 2]>,
}

impl Radar {
    fn side(&self) -> f32 {
        self.cells_per_side as f32 * CELL
    }

    fn cell(&self, position: &Position) -> usize {
        let [x, y] = position
            .0
            .map(|at| ((at / CELL) as usize).min(self.cells_per_side - 1));
        y * self.cells_per_side + x
    }
}

#[derive(Component, Default)]
pub struct Casualties(pub u64);

#[derive(Aspect)]
struct Drones<'w> {
    position: Inc<&'w Position>,
    team: Inc<&'w Team>,
}

#[derive(Aspect)]
struct Idle<'w> {
    #[aspect(combine)]
    drone: Drones<'w>,
    target: Exc<&'w mut Target>,
}

#[derive(Aspect)]
struct Hunters<'w> {
    position: Inc<&'w Position>,
    velocity: Inc<&'w mut Velocity>,
    target: Inc<&'w Target>,
}

#[derive(Aspect)]
struct Gunners<'w> {
    position: Inc<&'w Position>,
    target: Inc<&'w Target>,
    reloading: Exc<&'w mut Reloading>,
}

fn scan(mut drones: Drones, mut radar: ResMut<Radar>) {
    radar.sightings.fill([None; 2]);
    drones.for_each(|drone| {
        let cell = radar.cell(drone.position);
        radar.sightings[cell][drone.team.0] = Some(drone.entity);
    });
}

fn pick_targets(mut idle: Idle, radar: Res<Radar>) -> Result<(), ecs::Error> {
    for drone in idle.entities() {
        let cell = radar.cell(&idle.drone.position[drone]);
        if let Some(enemy) = radar.sightings[cell][1 - idle.drone.team[drone].0] {
            idle.target.insert(drone, Target(enemy))?;
        }
    }
    Ok(())
}

fn offset(from: &Position, to: &Position) -> ([f32; 2], f32) {
    let [x, y] = [to.0[0] - from.0[0], to.0[1] - from.0[1]];
    ([x, y], (x * x + y * y).sqrt())
}

fn steer(mut hunters: Hunters, positions: Inc<&Position>, mut commands: Commands) {
    hunters.for_each(|hunter| match positions.get(hunter.target.0) {
        Some(prey) => {
            let (towards, distance) = offset(hunter.position, prey);
            for (speed, towards) in hunter.velocity.0.iter_mut().zip(towards) {
                *speed = *speed * 0.9 + towards / (distance + 1.0) * 0.05;
            }
        }
        None => commands.remove::<Target>(hunter.entity),
    });
}

fn fly(mut drones: (Inc<&mut Position>, Inc<&Velocity>), radar: Res<Radar>) {
    let side = radar.side();
    drones.for_each(|(position, velocity)| {
        for (at, speed) in position.0.iter_mut().zip(velocity.0) {
            *at = (*at + speed).clamp(0.0, side);
        }
    });
}

fn shoot(mut gunners: Gunners, mut health: Opt<&mut Health>) -> Result<(), ecs::Error> {
    for gunner in gunners.entities() {
        let prey = gunners.target[gunner].0;
        let distance = |to| offset(&gunners.position[gunner], to).1;
        if gunners
            .position
            .get(prey)
            .is_some_and(|to| distance(to) < WEAPON_RANGE)
        {
            health[prey].0 -= 3;
            gunners.reloading.insert(gunner, Reloading(RELOAD_FRAMES))?;
        }
    }
    Ok(())
}

fn reload(mut reloading: Inc<&mut Reloading>) {
    for gunner in reloading.entities() {
        reloading[gunner].0 -= 1;
        if reloading[gunner].0 == 0 {
            reloading.remove(gunner);
        }
    }
}

fn die(
    mut drones: (Entities, Inc<&Health>),
    mut casualties: ResMut<Casualties>,
    mut commands: Commands,
) {
    drones.for_each(|(drone, health)| {
        if health.0 <= 0 {
            casualties.0 += 1;
            commands.despawn(drone);
        }
    });
}

/// Keeps the arena full.
#[derive(System)]
#[system(init = run, run, layer = Layer::END)]
struct Factory {
    population: usize,
    seed: u64,
}

impl Factory {
    fn run(&mut self, world: &mut World) {
        let side = world.resource::<Radar>().map_or(0.0, Radar::side);
        world.spawn_batch((world.len()..self.population).map(|_| {
            let position = Position([self.fraction() * side, self.fraction() * side]);
            let velocity = Velocity([self.fraction() - 0.5, self.fraction() - 0.5]);
            let health = Health(40 + (self.fraction() * 120.0) as i32);
            (
                position,
                velocity,
                health,
                Team(usize::from(self.fraction() < 0.5)),
            )
        }));
    }

    fn fraction(&mut self) -> f32 {
        self.seed = scramble(self.seed, 1);
        (self.seed >> 40) as f32 / (1 << 24) as f32
    }
}

fn scramble(state: u64, input: u64) -> u64 {
    (state.rotate_left(29) ^ input).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

pub fn start(population: usize) -> Result<(World, Pipeline), ecs::Error> {
    let cells_per_side = (population / 4).isqrt().max(1);
    let mut world = World::new();
    world.insert_resource(Casualties::default());
    world.insert_resource(Radar {
        cells_per_side,
        sightings: vec![[None; 2]; cells_per_side * cells_per_side],
    });
    let pipeline = Pipeline::builder()
        .add_system(Factory {
            population,
            seed: 1,
        })
        .add_system(scan)
        .add_system(pick_targets)
        .add_system(steer)
        .add_system(fly)
        .add_system(reload)
        .add_system(shoot)
        .add_system(die)
        .build_and_init(&mut world)?;
    Ok((world, pipeline))
}

/// Depends on every drone's handle, position and health, and on their order.
pub fn checksum(world: &World) -> u64 {
    let drones: (Entities, Inc<&Position>, Inc<&Health>) = world.aspect_ref();
    drones.iter().fold(0, |sum, (drone, position, health)| {
        let [x, y] = position.0.map(|at| u64::from(at.to_bits()));
        [drone.to_bits(), x, y, health.0 as u64]
            .into_iter()
            .fold(sum, scramble)
    })
}
