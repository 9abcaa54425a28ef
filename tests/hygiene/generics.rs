//! Type, const and defaulted parameters, inline bounds and `where` clauses.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::AddAssign;

use ecs::access::Direct;
use ecs::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(clone, debug)]
struct Samples<T: Copy = u8, const N: usize = 2>([T; N])
where
    T: Debug;

#[derive(Component)]
enum Either<A, B: ?Sized> {
    Plain(A),
    Boxed(Box<B>),
}

#[derive(Component)]
struct Next<I: Iterator>(Option<I::Item>);

#[derive(TagComponent)]
struct Owned<T, const TEAM: u8 = 0>(PhantomData<T>);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Count(u32);

impl AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

#[derive(Bundle)]
struct Kit<T = Count, const N: usize = 2>
where
    T: Clone,
{
    value: T,
    samples: Samples<u8, N>,
}

#[derive(Aspect)]
#[aspect(exc(Owned<T, 1>))]
struct Sampled<'w, T: Copy = Count, const N: usize = 2>
where
    T: Default,
{
    value: Inc<&'w mut T>,
    samples: Inc<&'w Samples<u8, N>>,
}

#[derive(SystemParam)]
struct Step<'w, T: Component = Count>(Res<'w, T>)
where
    T: Copy;

#[derive(Process)]
struct Phase<const N: usize>;

#[derive(Meta)]
struct Described<'a, T: ?Sized>(PhantomData<&'a T>);

#[derive(System, Default)]
#[system(on(Phase<N> = add))]
struct Adder<T: AddAssign + Copy + Default = Count, const N: usize = 2>(PhantomData<T>)
where
    T: Component<Access = Direct>;

impl<T: AddAssign + Copy + Default + Component<Access = Direct>, const N: usize> Adder<T, N> {
    #[allow(clippy::unused_self)]
    fn add(&self, mut sampled: Sampled<T, N>, step: Step<T>) {
        sampled.for_each(|row| row.samples.0.iter().for_each(|_| *row.value += *step.0));
    }
}

#[test]
fn every_derive_takes_generics() {
    let mut world = World::new();
    world.insert_resource(Count(5));
    let kit = || Kit {
        value: Count(0),
        samples: Samples([1, 2]),
    };
    let free = world.spawn((kit(), Owned::<Count>(PhantomData)));
    let owned = world.spawn((kit(), Owned::<Count, 1>(PhantomData)));
    world.run_once(<Adder>::default()).unwrap();
    assert_eq!(
        [free, owned].map(|e| world.get::<Count>(e).unwrap().0),
        [10, 0]
    );

    let twin = world.clone_entity(free).unwrap();
    assert_eq!(world.get::<Samples>(twin), Some(&Samples([1, 2])));
    assert_eq!(Described::<str>::meta().name(), "Described<str>");
}

#[test]
fn instances_of_one_type_are_different_components() {
    let mut world = World::new();
    let e = world.spawn((
        Either::<u8, str>::Boxed("a".into()),
        Either::<i8, str>::Plain(-1),
        Next::<std::ops::Range<u8>>(Some(3)),
    ));
    assert!(matches!(world.get::<Either<u8, str>>(e), Some(Either::Boxed(text)) if &**text == "a"));
    assert!(matches!(
        world.get::<Either<i8, str>>(e),
        Some(Either::Plain(-1))
    ));
    assert_eq!(
        world.get::<Next<std::ops::Range<u8>>>(e).unwrap().0,
        Some(3)
    );
}
