//! The ways in which other ECS libraries have broken, each in every storage. `docs/safety.md` lists
//! those that are tested elsewhere.

#[path = "../common/mod.rs"]
mod common;

use std::mem::forget;

use common::{Tree, assert_mentions, panic_message, sized};
use ecs::prelude::*;
use ecs::{Collector, ErrorKind, LoadOptions, SaveOptions, Trigger};
use serde::{Deserialize, Serialize};

macro_rules! in_every_storage {
    ($($module:ident: $storage:ty),*) => {$(
        #[path = "."]
        mod $module {
            use super::*;

            /// Owns memory, so that the sanitizers see a value that is lost or used after its end.
            #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
            #[component(save, track, storage = $storage)]
            #[meta(id = "value")]
            #[repr(align(256))]
            struct Value(Box<usize>);

            #[allow(clippy::duplicate_mod)]
            mod scenarios;
        }
    )*};
}

in_every_storage!(paged: Paged, packed: Packed, custom: Tree<Self>);

#[derive(TagComponent)]
#[component(save)]
#[meta(id = "unit")]
struct Unit;

#[test]
fn an_entity_is_made_a_child_of_itself_or_of_a_descendant() {
    let mut world = World::new();
    let line = world.spawn_batch((0..4).map(|_| Unit));
    line.windows(2)
        .for_each(|pair| _ = world.link(pair[1], ChildOf, pair[0]).unwrap());
    let before = world.checksum().unwrap();
    for (child, parent) in [(0, 0), (2, 2), (0, 1), (0, 3), (1, 3)] {
        assert_mentions(
            world.link(line[child], ChildOf, line[parent]).unwrap_err(),
            &["its own ancestor"],
        );
    }
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn public_types_cross_threads_unless_they_are_tied_to_one() {
    fn shared<T: Send + Sync + std::fmt::Debug>() {}
    fn movable<T: Send + std::fmt::Debug>() {}

    macro_rules! each {
        ($check:ident: $($Type:ty),*) => { $($check::<$Type>();)* };
    }
    each!(shared: World, ecs::Error, Entity, Mask, Span, Group, DynamicBundle, ecs::Snapshot, ecs::History, Collector, ecs::Loaded);
    each!(shared: Inc<&mut Unit>, ecs::Rows<Inc<&mut Unit>>, Links<ChildOf>, EventWriter<Unit>, ecs::Profile, ecs::TypeMeta, ecs::Memory);
    each!(movable: Pipeline, PipelineBuilder, ecs::SystemConfig, ecs::Inspector);

    /// Naming `answer` is ambiguous, and so does not compile, for a type that is `Send`.
    trait NotSend<Marker> {
        fn answer() {}
    }
    impl<T> NotSend<()> for T {}
    impl<T: Send> NotSend<u8> for T {}
    macro_rules! tied {
        ($($Type:ty),*) => { $(<$Type as NotSend<_>>::answer();)* };
    }
    tied!(
        Commands,
        &Commands,
        Control,
        ecs::Lending,
        ecs::Marker,
        ParamSet<(Res<Unit>, Res<Unit>)>,
        Lent<std::rc::Rc<u8>>,
        LentRef<std::cell::Cell<u8>>
    );
}

#[test]
fn the_pools_of_two_kinds_of_term_are_swapped() {
    macro_rules! swap {
        ($($Ours:ident $Theirs:ident),*) => {$(
            let (mut world, mut other) = (World::new(), World::new());
            other.spawn(Unit);
            let mut ours = world.aspect::<$Ours<&mut Unit>>();
            let (mut theirs, entities) = other.aspect::<($Theirs<&mut Unit>, Entities)>();
            std::mem::swap(&mut *ours, &mut *theirs);
            let both = (ours, entities);
            let entity = entities.single().ok();
            assert_mentions(panic_message(|| both.iter().count()), &["swapped pools"]);
            assert_mentions(panic_message(|| both.0.count()), &["swapped pools"]);
            if let Some(entity) = entity {
                assert_mentions(panic_message(|| both.contains(entity)), &["swapped pools"]);
            }
        )*};
    }
    swap!(Exc Inc, Inc Exc, Opt Inc, Inc Opt, Exc Opt, Opt Exc, Exc AnyOf);
}

#[test]
fn a_resource_cannot_go_back_after_its_scope() {
    /// Its destructor panics if it holds `true`.
    #[derive(Component)]
    #[meta(id = "level")]
    struct Level(bool);

    impl Drop for Level {
        fn drop(&mut self) {
            assert!(!self.0, "in the destructor");
        }
    }

    #[derive(Component)]
    #[meta(id = "level")]
    struct OldLevel;

    let scope = |level: Level, then: fn()| {
        let mut world = World::new();
        world.insert_resource(level);
        world.resource_scope::<Level, ()>(|world, _| {
            *world = World::new();
            world.insert_resource(OldLevel);
            then();
        })
    };
    let error = scope(Level(false), || {}).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Duplicate);
    for drop_panics in [false, true] {
        let message = panic_message(|| scope(Level(drop_panics), || panic!("in the scope")));
        assert_eq!(message, "in the scope");
    }
}
