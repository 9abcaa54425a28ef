use ecs::prelude::*;
use serde_json::{Value, json};

use crate::*;

trait Traced: Component {
    fn new(value: i32) -> Self;
    fn value(&self) -> i32;
}

impl<const N: usize> Traced for Number<N> {
    fn new(value: i32) -> Self {
        Self(value)
    }
    fn value(&self) -> i32 {
        self.0
    }
}

impl<const N: usize> Traced for Flag<N> {
    fn new(_: i32) -> Self {
        Self
    }
    fn value(&self) -> i32 {
        0
    }
}

fn through_world<T: Traced>(world: &mut World, op: &str, e: Entity, value: i32) -> Value {
    match op {
        "add" => json!(world.add(e, T::new(value)).is_ok()),
        "set" => json!(world.insert(e, T::new(value)).map(|_| value).unwrap()),
        "remove" => json!(world.remove::<T>(e).is_some()),
        "has" => json!(world.has::<T>(e)),
        "get" => json!(world.get::<T>(e).map(T::value)),
        other => panic!("unknown op {other}"),
    }
}

fn through_pool<T: Traced>(world: &mut World, op: &str, e: Entity, value: i32) -> Value {
    let mut pool: Opt<&mut T> = world.aspect();
    match op {
        "add" => json!(pool.add(e, T::new(value)).is_ok()),
        "set" => json!(pool.insert(e, T::new(value)).map(|_| value).unwrap()),
        "remove" => json!(pool.remove(e).is_some()),
        "has" => json!(pool.has(e)),
        "get" => json!(pool.get(e).map(T::value)),
        other => panic!("unknown op {other}"),
    }
}

pub type Route = [fn(&mut World, &str, Entity, i32) -> Value; 8];

macro_rules! route {
    ($f:ident) => {
        [
            $f::<Number<0>>,
            $f::<Number<1>>,
            $f::<Number<2>>,
            $f::<Number<3>>,
            $f::<Number<4>>,
            $f::<Number<5>>,
            $f::<Flag<6>>,
            $f::<Flag<7>>,
        ]
    };
}

pub const ROUTES: [Route; 2] = [route!(through_world), route!(through_pool)];

fn replay(case: &Value, route: Route) {
    let (mut world, mut all) = (World::new(), Vec::new());
    for op in list(&case["ops"]) {
        let entity = |at: usize| all[number(&op[at])];
        let expected = list(op).last().unwrap();
        match op[0].as_str().unwrap() {
            "spawn" => all.push(world.spawn(())),
            "despawn" => assert!(world.despawn(entity(1))),
            "copy" => world.copy_entity(entity(1), entity(2)).unwrap(),
            "clone" => all.push(world.clone_entity(entity(1)).unwrap()),
            "flush" => world.flush(),
            "alive" => assert_eq!(&json!(world.is_alive(entity(1))), expected, "{op}"),
            "query" => {
                let mask = mask([&op[1], &op[2], &op[3]]);
                assert_eq!(
                    ordinals(world.matching(&mask).entities(), &all),
                    numbers(expected),
                    "{op}"
                );
                assert_eq!(
                    ordinals(world.matching(&mask).iter(), &all),
                    numbers(expected),
                    "{op}"
                );
            }
            name => {
                let value = op[3].as_i64().unwrap_or(0) as i32;
                assert_eq!(
                    &route[number(&op[2])](&mut world, name, entity(1), value),
                    expected,
                    "{op}"
                );
            }
        }
    }
}

#[test]
fn through_the_world() {
    each_case("world", |case| replay(case, ROUTES[0]));
}

#[test]
fn through_pools() {
    each_case("world", |case| replay(case, ROUTES[1]));
}
