use ecs::{ByTrait, ByTraitMut, Disabled, IntoSystem};

use crate::*;

trait Number {
    fn get(&self) -> i32;
    fn double(&mut self);
}

#[derive(Component, Clone, Copy)]
#[component(track, storage = Packed)]
struct Armour(i32);

#[derive(Component)]
#[component(replace_only)]
struct Fixed(i32);

macro_rules! numbers {
    ($($T:ty),*) => {$(
        impl Number for $T {
            fn get(&self) -> i32 {
                self.0
            }
            fn double(&mut self) {
                self.0 *= 2;
            }
        }
    )*};
}
numbers!(Position, Health, Armour, Fixed);

fn registering() -> PipelineBuilder {
    Pipeline::builder()
        .register_as::<Position, dyn Number>(|c| c, |c| c)
        .register_as::<Armour, dyn Number>(|c| c, |c| c)
        .register_as::<Health, dyn Number>(|c| c, |c| c)
}

fn double(mut all: ByTraitMut<dyn Number>) {
    Vec::from_iter(all.iter_mut())
        .into_iter()
        .for_each(|(_, number)| number.double());
}

#[test]
fn types_come_by_name_and_only_look_ups_see_disabled_entities() {
    let mut world = World::new();
    registering().build(&mut world).unwrap();
    let both = world.spawn((Position(1), Armour(2), Velocity(9)));
    let [hurt, asleep, dead] = [
        world.spawn(Health(3)),
        world.spawn((Health(4), Disabled)),
        world.spawn(Health(5)),
    ];
    world.despawn(dead);
    let system = move |mut all: ByTraitMut<dyn Number>| {
        all.get_mut(asleep).for_each(|number| number.double());
        assert!(all.iter().map(|(e, number)| (e, number.get())).eq([
            (both, 2),
            (hurt, 3),
            (both, 1)
        ]));
        assert_eq!(
            [both, asleep, dead].map(|e| Vec::from_iter(all.get(e).map(Number::get))),
            [vec![2, 1], vec![8], vec![]]
        );
    };
    world.run_once(system).unwrap();
}

#[test]
fn writes_are_tracked_and_roll_back() {
    let watch = |changed: Changed<&Armour>, mut seen: ResMut<Seen>| {
        seen.0.push(changed.entities().to_vec())
    };
    let mut game = Game::new(
        registering()
            .parallel()
            .add_systems((double.every(2), watch)),
    );
    let knight = game.world.spawn((Armour(1), Position(1)));
    let snapshot = game.world.snapshot().unwrap();
    assert_eq!(
        [(); 3].map(|()| game.seen().concat()),
        [vec![knight], vec![knight], vec![]]
    );
    assert_eq!(game.world.get(knight), Some(&Position(2)));
    game.world.restore(&snapshot).unwrap();
    assert_eq!(game.world.get(knight), Some(&Position(1)));
}

#[test]
fn each_way_of_aliasing_is_refused() {
    #[track_caller]
    fn refused<M>(system: impl IntoSystem<M>, word: &str) {
        let error = build_error(registering().add_system(system));
        assert_eq!(error.kind(), ErrorKind::Conflict);
        assert_mentions(error, &[word]);
    }
    refused(|_: ByTrait<dyn Number>, _: Opt<&mut Health>| {}, "`Health`");
    refused(|_: Inc<&Health>, _: ByTraitMut<dyn Number>| {}, "`Health`");
    refused(
        |_: ByTraitMut<dyn Number>, _: ByTrait<dyn Number>| {},
        "`Armour`",
    );
    refused(
        |_: ByTraitMut<dyn Number>, _: ecs::Disjoint<Inc<&Health>>| {},
        "`Health`",
    );
    refused(
        |_: ByTraitMut<dyn Number>, _: ecs::Target<ChildOf, Inc<&Health>>| {},
        "`Health`",
    );
    refused(|_: ByTraitMut<dyn Number>, _: &World| {}, "`&World`");
    refused(|_: ByTrait<dyn Number>, _: &mut World| {}, "whole world");
    let two_traits = registering()
        .register_as::<Health, dyn Send>(|c| c, |c| c)
        .add_system(|_: ByTraitMut<dyn Number>, _: ByTrait<dyn Send>| {});
    assert_mentions(build_error(two_traits), &["`Health`"]);
    let fixed = registering()
        .register_as::<Fixed, dyn Number>(|c| c, |c| c)
        .add_system(double);
    assert_mentions(build_error(fixed), &["`Fixed` is `replace_only`"]);
}

#[test]
fn a_new_type_is_refused_while_a_system_takes_the_trait() {
    let mut world = World::new();
    let first = registering().add_system(double).build(&mut world).unwrap();
    let second = registering().add_system(double).build(&mut world).unwrap();
    assert_mentions(
        world
            .register_as::<Fixed, dyn Number>(|c| c, |c| c)
            .unwrap_err(),
        &["`Fixed`", "Number", "before building"],
    );
    drop((first, second));
    world
        .register_as::<Fixed, dyn Number>(|c| c, |c| c)
        .unwrap();
}
