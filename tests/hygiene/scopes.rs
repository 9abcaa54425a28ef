//! Scopes in which the standard names are missing or mean something else.

macro_rules! one_of_each {
    () => {
        /// Documented.
        #[derive(::ecs::Component)]
        #[meta(
            name = "Level",
            id = "level",
            color = "red",
            tags("a"),
            group = "b",
            hidden
        )]
        #[component(storage = Packed)]
        struct Level(::core::primitive::u8);

        #[derive(::ecs::TagComponent)]
        struct Marked;

        #[derive(::ecs::Relation)]
        #[relation(hierarchy, on_target_despawn = despawn)]
        struct Under;

        #[derive(::ecs::Bundle)]
        struct Both(Level, Marked);

        #[derive(::ecs::Aspect)]
        #[aspect(inc(Marked))]
        struct Levels<'w> {
            level: ::ecs::Inc<&'w mut Level>,
        }

        #[derive(::ecs::SystemParam)]
        struct Tools<'w> {
            levels: Levels<'w>,
        }

        #[derive(::ecs::Process)]
        struct Raise;

        #[derive(::ecs::System)]
        #[system(on(Raise = raise), order = 1)]
        struct Raiser {
            #[inject]
            unused: ::core::option::Option<::ecs::Injected<()>>,
        }

        impl Raiser {
            fn raise(&mut self, mut tools: Tools) {
                ::core::assert!(self.unused.is_none());
                ::ecs::Aspect::for_each(&mut tools.levels, |row| row.level.0 += 1);
            }
        }

        pub fn raised() -> ::core::primitive::u8 {
            let mut world = ::ecs::World::new();
            let e = world.spawn(Both(Level(1), Marked));
            let top = world.spawn(Marked);
            world.link(e, Under, top).unwrap();
            world
                .run_once(Raiser {
                    unused: ::core::option::Option::None,
                })
                .unwrap();
            world.get::<Level>(e).unwrap().0
        }
    };
}

#[no_implicit_prelude]
mod without_prelude {
    one_of_each!();
}

#[allow(dead_code, non_camel_case_types, unused_macros)]
mod shadowed {
    macro_rules! shadow {
        ($($name:ident)*) => { $(struct $name;)* };
    }
    shadow!(Vec Option Some None Result Ok Err Box String Default Clone Copy Send Sync Sized);
    shadow!(FnOnce IntoIterator PhantomData Entity World Component Aspect usize u64 bool str);
    mod std {}
    mod core {}
    mod ecs {}
    macro_rules! assert {
        () => {};
    }

    one_of_each!();
}

#[test]
fn no_prelude_is_needed() {
    assert_eq!(without_prelude::raised(), 2);
}

#[test]
fn standard_names_may_be_shadowed() {
    assert_eq!(shadowed::raised(), 2);
}

#[test]
fn types_may_be_inside_a_function() {
    one_of_each!();
    assert_eq!(raised(), 2);
}
