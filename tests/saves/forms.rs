use std::collections::BTreeMap;

use crate::*;

const PREFAB: &str = include_str!("fixtures/v1-prefab.ron");

#[test]
fn text_loads_alike_however_it_was_saved() {
    let reordered = r#"Save(links: {"likes": [("hero", Likes(9), "pet",),], "ecs.child_of": [("pet", (), "hero")]},
        entities: {"hero": {"position": /* high */ (y: inf, x: 1.5,), /* her */ "name": ("Zo\u{eb}") // name
        }, "pet": {"mark": (), "plan": Follow("hero")}}, format: 1) // end"#;
    let variants = [
        format!("\u{feff}{PREFAB}"),
        PREFAB.replace('\n', "\r\n"),
        PREFAB.replace('\n', "\r"),
        PREFAB.replace("    ", "\t"),
        reordered.to_owned(),
    ];
    for variant in variants {
        assert_eq!(loaded(&variant).diff(&loaded(PREFAB)).unwrap(), None);
    }
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[component(save)]
#[meta(id = "oddities")]
struct Oddities {
    floats: [f64; 6],
    small: Vec<f32>,
    text: String,
    letter: char,
    wide: (u128, i128, u64),
    nested: Option<Option<()>>,
    map: BTreeMap<(i8, bool), std::ops::Range<u8>>,
}

#[test]
fn any_value_survives_either_form() {
    for form in forms() {
        let mut world = World::new();
        world.spawn(Oddities {
            floats: [
                f64::NAN,
                f64::INFINITY,
                f64::NEG_INFINITY,
                -0.0,
                f64::MAX,
                5e-324,
            ],
            small: vec![f32::NAN, f32::MIN_POSITIVE, 0.1, f32::MIN],
            text: "\"\\\r\n\0\u{feff}é👩‍👩‍👧\u{2028}שלום /* */".to_owned(),
            letter: '\'',
            wide: (u128::MAX, i128::MIN, u64::MAX),
            nested: Some(None),
            map: BTreeMap::from([((-1, true), 2..5)]),
        });
        let (before, save) = (format!("{world:?}"), world.save(&form).unwrap());
        world.despawn_all();
        world.load(save, &LoadOptions::replace()).unwrap();
        assert_eq!(format!("{world:?}"), before);
    }
}

mod first_release {
    use super::*;

    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    #[meta(id = "health")]
    pub struct HitPoints(pub u8);
}

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, version = 3, migrate(1 = first_release::HitPoints))]
#[meta(id = "health")]
struct Health {
    now: u32,
    most: u32,
}

impl From<first_release::HitPoints> for Health {
    fn from(old: first_release::HitPoints) -> Self {
        Self {
            now: old.0.into(),
            most: 100,
        }
    }
}

#[test]
fn a_renamed_type_reads_its_older_versions_and_refuses_others() {
    for form in forms() {
        let (mut old, mut new) = (World::new(), World::new());
        let e = old.spawn(first_release::HitPoints(7));
        new.register::<Health>().unwrap();
        new.load(old.save(&form).unwrap(), &LoadOptions::replace())
            .unwrap();
        assert_eq!(new.get(e), Some(&Health { now: 7, most: 100 }));

        let error = old
            .load(new.save(&form).unwrap(), &LoadOptions::replace())
            .unwrap_err();
        assert_mentions(error, &["\"health\" has version 3", "newer"]);
        let unlisted = r#"(format: 1, entities: {"a": {"health": (now: 1, most: 2)}})"#;
        assert_mentions(
            new.load(unlisted, &LoadOptions::replace()).unwrap_err(),
            &[r#"add `versions: {"health": 3}`"#],
        );
        let second = r#"(format: 1, versions: {"health": 2}, entities: {"a": {"health": (1)}})"#;
        assert_mentions(
            new.load(second, &LoadOptions::replace()).unwrap_err(),
            &["migrate(2 = "],
        );
    }
}

#[test]
fn a_value_that_would_not_load_is_not_saved() {
    let mut world = World::new();
    world.spawn((0..200).fold(Plan::Rest, |plan, _| Plan::Choose {
        options: vec![plan],
        grudges: Default::default(),
    }));
    for form in forms() {
        assert_mentions(world.save(&form).unwrap_err(), &["cannot save", "Plan"]);
    }
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("saves-{}", std::process::id()));
    std::fs::create_dir_all(folder.join("taken")).unwrap();
    let (path, mut world) = (folder.join("slot é.save"), Game::after(2).world);
    std::fs::write(&path, "older").unwrap();
    let still_open = std::fs::File::open(&path).unwrap();
    world.save_to(&path, &SaveOptions::binary()).unwrap();
    assert_eq!(std::io::read_to_string(still_open).unwrap(), "older");
    assert_eq!(
        loaded(std::fs::read(&path).unwrap()).diff(&world).unwrap(),
        None
    );

    for bad in [folder.join("taken"), folder.join("missing/slot")] {
        let error = world.save_to(&bad, &SaveOptions::binary()).unwrap_err();
        assert!(error.kind() == ErrorKind::Io && error.downcast_ref::<std::io::Error>().is_some());
        assert_mentions(
            world.load_from(&bad, &LoadOptions::replace()).unwrap_err(),
            &[bad.to_str().unwrap()],
        );
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
#[cfg(unix)]
fn a_link_stays_and_a_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("links-{}", std::process::id()));
    std::fs::create_dir_all(folder.join("cloud")).unwrap();
    let link = folder.join("slot");
    std::os::unix::fs::symlink("cloud/slot", &link).unwrap();
    let mut world = Game::after(2).world;
    world.save_to(&link, &SaveOptions::text()).unwrap();
    assert!(link.is_symlink() && folder.join("cloud/slot").is_file());

    // A new save is as readable as any other new file.
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    std::fs::write(folder.join("plain"), "").unwrap();
    assert_eq!(mode(&link), mode(&folder.join("plain")));
    for kept in [0o600, 0o666] {
        std::fs::set_permissions(&link, PermissionsExt::from_mode(kept)).unwrap();
        world.save_to(&link, &SaveOptions::binary()).unwrap();
        assert_eq!(mode(&link), kept);
    }

    let circle = folder.join("circle");
    std::os::unix::fs::symlink("circle", &circle).unwrap();
    assert_mentions(
        world.save_to(&circle, &SaveOptions::text()).unwrap_err(),
        &["loop"],
    );
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
#[cfg(unix)]
fn a_read_only_file_and_a_special_one_are_not_replaced() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt};
    // The path of a socket must be short.
    let folder = std::env::temp_dir().join(format!("ecs-kept-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let [locked, socket, link] = ["locked", "socket", "link"].map(|name| folder.join(name));
    std::fs::write(&locked, "kept").unwrap();
    std::fs::set_permissions(&locked, PermissionsExt::from_mode(0o444)).unwrap();
    std::os::unix::fs::symlink("locked", &link).unwrap();
    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();

    for (path, cause) in [
        (&locked, "read-only"),
        (&link, "read-only"),
        (&socket, "not a plain file"),
    ] {
        let error = World::new()
            .save_to(path, &SaveOptions::binary())
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert_mentions(error, &[path.to_str().unwrap(), cause]);
    }
    assert_eq!(std::fs::read(&locked).unwrap(), b"kept");
    assert!(socket.metadata().unwrap().file_type().is_socket());
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 3);
    std::fs::remove_dir_all(folder).unwrap();
}
