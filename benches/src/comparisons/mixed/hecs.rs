//! The mixed game in hecs: closures with prepared queries and views.
//!
//! A system lists its changes and makes them after its loop, as a `CommandBuffer` gives no handle for a spawn.

use hecs::{Entity, PreparedQuery, With, Without, World};

use super::components::*;
use super::population::{Birth, Kind, populate, with_bundle};
use super::rules::{self, Player};

struct Target(Entity);

type System = Box<dyn FnMut(&mut World, Frame)>;

#[inline(always)]
fn spawn(world: &mut World, birth: Birth<Entity>) -> Entity {
    let entity = with_bundle!(birth, |bundle| world.spawn(bundle));
    if let Some(target) = birth.target {
        world.insert_one(entity, Target(target)).unwrap();
    }
    if birth.is_elite() {
        world.insert_one(entity, Elite).unwrap();
    }
    entity
}

fn steer() -> System {
    let mut all =
        PreparedQuery::<Without<(&mut Velocity, &Position, &Speed, &Target), &Stunned>>::new();
    let mut positions = PreparedQuery::<&Position>::new();
    Box::new(move |world, _| {
        let mut positions = positions.query(world);
        let positions = positions.view();
        all.query(world)
            .iter()
            .for_each(|(velocity, position, speed, target)| {
                if let Some(goal) = positions.get(target.0) {
                    rules::steer(velocity, position, speed, goal);
                }
            });
    })
}

fn fall() -> System {
    let mut all = PreparedQuery::<(&mut Velocity, &Weight)>::new();
    Box::new(move |world, _| {
        all.query_mut(world)
            .for_each(|(velocity, weight)| rules::fall(velocity, weight));
    })
}

fn advance() -> System {
    let mut all = PreparedQuery::<Without<(&mut Position, &Velocity), &Stunned>>::new();
    Box::new(move |world, _| {
        all.query_mut(world)
            .for_each(|(position, velocity)| rules::advance(position, velocity));
    })
}

fn face() -> System {
    let mut all = PreparedQuery::<(&mut Facing, &Velocity)>::new();
    Box::new(move |world, _| {
        all.query_mut(world)
            .for_each(|(facing, velocity)| rules::face(facing, velocity));
    })
}

fn bound() -> System {
    let mut all = PreparedQuery::<(&mut Bounds, &Position)>::new();
    Box::new(move |world, _| {
        all.query_mut(world)
            .for_each(|(bounds, position)| rules::bound(bounds, position));
    })
}

fn animate() -> System {
    let mut all = PreparedQuery::<Without<&mut Animation, &Stunned>>::new();
    Box::new(move |world, _| {
        all.query_mut(world).for_each(rules::animate);
    })
}

fn heal() -> System {
    let mut all = PreparedQuery::<Without<&mut Health, &Burning>>::new();
    Box::new(move |world, _| {
        all.query_mut(world).for_each(rules::heal);
    })
}

fn tire() -> System {
    let mut all = PreparedQuery::<(&mut Energy, &Velocity)>::new();
    Box::new(move |world, _| {
        all.query_mut(world)
            .for_each(|(energy, velocity)| rules::tire(energy, velocity));
    })
}

fn rally() -> System {
    let mut all = PreparedQuery::<With<&mut Energy, &Elite>>::new();
    Box::new(move |world, _| {
        all.query_mut(world).for_each(rules::rally);
    })
}

fn produce() -> System {
    let mut all = PreparedQuery::<(&mut Stock, &Health)>::new();
    Box::new(move |world, _| {
        all.query_mut(world)
            .for_each(|(stock, health)| rules::produce(stock, health));
    })
}

fn gather() -> System {
    let mut all = PreparedQuery::<(&mut Cargo, &Target)>::new();
    let mut stocks = PreparedQuery::<&Stock>::new();
    Box::new(move |world, _| {
        let mut stocks = stocks.query(world);
        let stocks = stocks.view();
        all.query(world).iter().for_each(|(cargo, target)| {
            if let Some(stock) = stocks.get(target.0) {
                rules::gather(cargo, stock);
            }
        });
    })
}

fn strike() -> System {
    let mut all = PreparedQuery::<(&Damage, &Target)>::new();
    let mut healths = PreparedQuery::<&mut Health>::new();
    Box::new(move |world, _| {
        let mut healths = healths.query(world);
        let mut healths = healths.view();
        all.query(world).iter().for_each(|(damage, target)| {
            if let Some(health) = healths.get_mut(target.0) {
                rules::strike(health, damage);
            }
        });
    })
}

fn shine() -> System {
    let mut all = PreparedQuery::<(&mut Glow, &Target)>::new();
    let mut energies = PreparedQuery::<&Energy>::new();
    Box::new(move |world, _| {
        let mut energies = energies.query(world);
        let energies = energies.view();
        all.query(world).iter().for_each(|(glow, target)| {
            rules::shine(glow, energies.get(target.0));
        });
    })
}

fn stun() -> System {
    let mut all = PreparedQuery::<Without<With<(Entity, &Id), &Speed>, &Stunned>>::new();
    let mut picked = Vec::new();
    Box::new(move |world, frame| {
        all.query_mut(world).for_each(|(entity, id)| {
            if rules::is_stunned_now(id, frame) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.insert_one(entity, Stunned).unwrap();
        }
    })
}

fn wake() -> System {
    let mut all = PreparedQuery::<With<(Entity, &Id), &Stunned>>::new();
    let mut picked = Vec::new();
    Box::new(move |world, frame| {
        all.query_mut(world).for_each(|(entity, id)| {
            if rules::wakes_now(id, frame) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.remove_one::<Stunned>(entity).unwrap();
        }
    })
}

fn ignite() -> System {
    let mut all = PreparedQuery::<Without<With<(Entity, &Id), &Health>, &Burning>>::new();
    let mut picked = Vec::new();
    Box::new(move |world, frame| {
        all.query_mut(world).for_each(|(entity, id)| {
            if rules::ignites_now(id, frame) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.insert_one(entity, rules::FRESH_FIRE).unwrap();
        }
    })
}

fn burn() -> System {
    let mut all = PreparedQuery::<(Entity, &mut Health, &mut Burning)>::new();
    let mut picked = Vec::new();
    Box::new(move |world, _| {
        all.query_mut(world).for_each(|(entity, health, burning)| {
            if rules::burn(health, burning) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.remove_one::<Burning>(entity).unwrap();
        }
    })
}

fn expire() -> System {
    let mut all = PreparedQuery::<(Entity, &mut Lifetime)>::new();
    let mut picked = Vec::new();
    Box::new(move |world, _| {
        all.query_mut(world).for_each(|(entity, lifetime)| {
            if rules::count_down(&mut lifetime.0) {
                picked.push(entity);
            }
        });
        for entity in picked.drain(..) {
            world.despawn(entity).unwrap();
        }
    })
}

fn relieve() -> System {
    let mut all = PreparedQuery::<(Entity, &mut Service, &Id, &Position, &Target)>::new();
    let mut relieved = Vec::new();
    Box::new(move |world, frame| {
        let rows = all.query_mut(world);
        rows.for_each(|(entity, service, id, position, target)| {
            if rules::count_down(&mut service.0) {
                relieved.push((entity, rules::recruit(id, frame, position, target.0)));
            }
        });
        for (entity, recruit) in relieved.drain(..) {
            world.despawn(entity).unwrap();
            spawn(world, recruit);
        }
    })
}

fn fire() -> System {
    let mut all = PreparedQuery::<With<(Entity, &Id, &Position, &Target), &Service>>::new();
    let mut births = Vec::new();
    Box::new(move |world, frame| {
        let rows = all.query_mut(world);
        rows.for_each(|(entity, id, position, target)| {
            if rules::fires_now(id, frame) {
                births.extend(rules::shot(id, frame, position, entity, target.0));
            }
        });
        for birth in births.drain(..) {
            spawn(world, birth);
        }
    })
}

pub struct Hecs {
    pub world: World,
    systems: Vec<System>,
    frame: Frame,
}

pub fn game(entities: usize) -> Hecs {
    let mut world = World::new();
    populate(entities, |birth| spawn(&mut world, birth));
    let systems = [
        steer, fall, advance, face, bound, animate, heal, tire, rally, produce, gather, strike,
        shine, stun, wake, ignite, burn, expire, relieve, fire,
    ];
    Hecs {
        world,
        systems: systems.map(|make| make()).into(),
        frame: Frame(0),
    }
}

impl Player for Hecs {
    fn frame(&mut self) {
        self.frame.0 += 1;
        for system in &mut self.systems {
            system(&mut self.world, self.frame);
        }
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        let ids = self.world.view::<&Id>();
        for (id, target) in &mut self.world.query::<(&Id, &Target)>() {
            sum ^= digest_target(id, ids.get(target.0));
        }
        macro_rules! add {
            ($($T:ty),*) => {$(
                for (id, value) in &mut self.world.query::<(&Id, &$T)>() {
                    sum ^= value.digest(id);
                }
            )*};
        }
        with_components!(add);
        sum
    }
}
