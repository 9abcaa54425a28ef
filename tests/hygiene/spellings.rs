//! Unusual ways to write a struct.

use ecs::prelude::*;

#[derive(Component)]
struct Number<const N: usize>(usize);

fn world_with_two() -> World {
    let mut world = World::new();
    world.spawn((Number::<0>(10), Number::<1>(1)));
    world.spawn(Number::<0>(500));
    world
}

#[test]
fn tuple_structs() {
    #[derive(Aspect)]
    struct Both<'w>(Inc<&'w Number<0>>, Inc<&'w Number<1>>);
    let mut world = world_with_two();
    let both: Both = world.aspect();
    assert_eq!(
        both.iter()
            .map(|BothRow { _0: a, _1: b, .. }| a.0 + b.0)
            .sum::<usize>(),
        11
    );
    assert_eq!(both.0.stored(), 2);
}

#[test]
fn raw_identifiers() {
    #[allow(non_camel_case_types)]
    #[derive(Component)]
    struct r#enum(u8);
    #[derive(Aspect)]
    struct r#Keywords<'w> {
        r#type: Inc<&'w mut r#enum>,
    }
    #[derive(System)]
    #[system(run = r#loop)]
    struct Looper {
        #[inject]
        r#in: Injected<u8>,
    }
    impl Looper {
        fn r#loop(&self, mut keywords: Keywords) {
            keywords.for_each(|row: KeywordsRow| row.r#type.0 = *self.r#in);
        }
    }
    let mut world = World::new();
    let e = world.spawn(r#enum(0));
    world
        .run_once(Looper {
            r#in: Injected::from(std::sync::Arc::new(4)),
        })
        .unwrap();
    assert_eq!(world.get::<r#enum>(e).unwrap().0, 4);
}

#[test]
fn cfg_on_fields() {
    #[derive(Aspect)]
    struct Configured<'w> {
        #[cfg(false)]
        gone: Inc<&'w DoesNotExist>,
        #[cfg(test)]
        kept: Inc<&'w Number<1>>,
    }
    #[derive(Bundle)]
    struct Partial(#[cfg(false)] DoesNotExist, Number<1>);
    let mut world = world_with_two();
    world.spawn(Partial(Number(2)));
    assert_eq!(
        world
            .aspect::<Configured>()
            .iter()
            .map(|row| row.kept.0)
            .sum::<usize>(),
        3
    );
}

#[test]
fn aliases_for_terms() {
    type Write<'w, T> = Inc<&'w mut T>;
    type Second<'w> = Inc<&'w Number<1>>;
    #[derive(Aspect)]
    struct Aliased<'w> {
        first: Write<'w, Number<0>>,
        second: Second<'w>,
    }
    let mut world = world_with_two();
    let mut aliased: Aliased = world.aspect();
    aliased.for_each(|row| row.first.0 += row.second.0);
    assert_eq!(aliased.iter().map(|row| row.first.0).sum::<usize>(), 11);
}

#[test]
fn structs_made_by_macros() {
    macro_rules! declare {
        ($name:ident<$life:lifetime>, $field:ident: $term:ty, #[meta($setting:meta)], $lacking:path) => {
            #[derive(Aspect)]
            #[meta($setting)]
            #[aspect(exc($lacking))]
            struct $name<$life> {
                $field: $term,
            }
        };
    }
    declare!(Lone<'x>, number: Inc<&'x Number<0>>, #[meta(name = "Alone")], Number<1>);
    assert_eq!(
        world_with_two()
            .aspect::<Lone>()
            .iter()
            .map(|row| row.number.0)
            .sum::<usize>(),
        500
    );
    assert_eq!(Lone::meta().name(), "Alone");
}

#[test]
fn thirty_two_fields() {
    macro_rules! wide {
        ($($field:ident $n:literal)*) => {{
            #[derive(Bundle)]
            struct All($(Number<$n>),*);
            #[derive(Aspect)]
            struct Wide<'w> {
                $($field: Inc<&'w mut Number<$n>>),*
            }
            let mut world = World::new();
            world.spawn_batch((0..70).map(|_| All($(Number($n)),*)));
            let mut wide: Wide = world.aspect();
            wide.for_each(|row| { $(row.$field.0 += 1;)* });
            wide.iter().map(|row| 0 $(+ row.$field.0)*).sum::<usize>()
        }};
    }
    let sum = wide!(
        f0 0 f1 1 f2 2 f3 3 f4 4 f5 5 f6 6 f7 7 f8 8 f9 9 f10 10 f11 11 f12 12 f13 13 f14 14 f15 15
        f16 16 f17 17 f18 18 f19 19 f20 20 f21 21 f22 22 f23 23 f24 24 f25 25 f26 26 f27 27 f28 28
        f29 29 f30 30 f31 31
    );
    assert_eq!(sum, 70 * (1..=32).sum::<usize>());
}
