//! Required components, states and disabled entities, in saves from another version of a game.

use ecs::{DespawnOnExit, Disabled, State};

use crate::*;

saved! {
    "wool" struct Wool(u8);
    "bell" struct Bell(u8);
}

#[derive(TagComponent)]
#[component(save, requires(Wool = Wool(1)))]
#[meta(id = "sheep")]
struct OldSheep;

#[derive(Component, Default)]
#[component(transient)]
struct Mesh;

#[derive(TagComponent)]
#[component(save, requires(Wool = Wool(2), Bell = Bell(3), Mesh))]
#[meta(id = "sheep")]
struct Sheep;

#[test]
fn a_load_adds_only_what_was_not_required_or_could_not_be_saved() {
    for (form, options) in forms()
        .into_iter()
        .zip([LoadOptions::replace(), LoadOptions::additive()])
    {
        let (mut old, mut new) = (World::new(), World::new());
        let shorn = old.spawn(OldSheep);
        old.remove::<Wool>(shorn);
        new.register::<Sheep>().unwrap();
        let e = new
            .load(old.save(&form).unwrap(), &options)
            .unwrap()
            .entities()[0];
        assert_eq!(
            (new.get::<Wool>(e), new.get(e), new.has::<Mesh>(e)),
            (None, Some(&Bell(3)), true)
        );

        new.remove::<Bell>(e);
        let save = new.save(&form).unwrap();
        new.load(save, &LoadOptions::replace()).unwrap();
        assert!(!new.has::<Bell>(e) && new.has::<Mesh>(e));

        let typed = r#"(format: 2, entities: { "dolly": { "sheep": (), "bell": (9) } })"#;
        let e = new.load(typed, &options).unwrap().entities()[0];
        assert_eq!((new.get(e), new.get(e)), (Some(&Wool(2)), Some(&Bell(9))));
    }
}

#[test]
fn a_load_is_refused_if_what_it_must_add_is_not_unique() {
    #[derive(Component, Clone, Default, PartialEq, Eq, Hash)]
    #[component(unique)]
    struct Crown;
    #[derive(TagComponent)]
    #[component(save, requires(Crown))]
    #[meta(id = "king")]
    struct King;

    let mut world = World::new();
    let king = world.spawn(King);
    let two = r#"(format: 2, entities: { "a": { "king": () }, "b": { "king": () } })"#;
    assert_eq!(
        world.load(two, &LoadOptions::replace()).unwrap_err().kind(),
        ErrorKind::Duplicate
    );
    let one = r#"(format: 2, entities: { "a": { "king": () } })"#;
    assert_eq!(
        world
            .load(one, &LoadOptions::additive())
            .unwrap_err()
            .kind(),
        ErrorKind::Duplicate
    );
    assert!(world.len() == 1 && world.is_alive(king));
}

#[test]
fn a_state_follows_the_id_and_the_versions_of_its_type() {
    saved! { "screen" enum Old { Menu, Level(u8) } }
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, version = 2, migrate(1 = Old))]
    #[meta(id = "screen")]
    struct Screen(Option<u8>);
    impl From<Old> for Screen {
        fn from(old: Old) -> Self {
            Self(if let Old::Level(level) = old {
                Some(level)
            } else {
                None
            })
        }
    }

    for form in forms() {
        let (mut old, mut new) = (World::new(), World::new());
        Pipeline::builder()
            .add_state(Old::Menu)
            .build(&mut old)
            .unwrap();
        old.resource_mut::<State<Old>>().unwrap().set(Old::Level(3));
        let e = old.spawn(DespawnOnExit(Old::Level(4)));
        Pipeline::builder()
            .add_state(Screen(Some(9)))
            .build(&mut new)
            .unwrap();

        new.load(World::new().save(&form).unwrap(), &LoadOptions::replace())
            .unwrap();
        assert_eq!(
            new.resource::<State<Screen>>().unwrap().get(),
            &Screen(Some(9))
        );

        new.load(old.save(&form).unwrap(), &LoadOptions::replace())
            .unwrap();
        let state = new.resource::<State<Screen>>().unwrap();
        assert_eq!(
            (state.get(), state.next()),
            (&Screen(None), Some(&Screen(Some(3))))
        );
        assert_eq!(new.get(e), Some(&DespawnOnExit(Screen(Some(4)))));
    }
}

#[test]
fn a_partial_save_keeps_disabled_entities_and_any_world_loads_them() {
    let (mut old, mut new) = (World::new(), World::new());
    let e = old.spawn((Wool(1), Disabled));
    new.register::<Wool>().unwrap();
    let mask = Mask::builder().inc::<Wool>().build().unwrap();
    for part in [
        SaveOptions::text().matching(&mask),
        SaveOptions::binary().only([e]),
    ] {
        let loaded = new
            .load(old.save(&part).unwrap(), &LoadOptions::additive())
            .unwrap();
        assert!(new.has::<Disabled>(loaded.entities()[0]));
    }
}
