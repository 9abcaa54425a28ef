use proptest::prelude::*;

use crate::*;

#[test]
fn a_mistake_in_text_is_given_with_its_place() {
    let cases = [
        (
            "entities: {\"é\": {\"team\": (300)}}",
            "line 2, column 27",
            "\"team\"",
        ),
        (
            "entities: {\"a\": {\"position\": (x: 1.0,\n y: \"2\")}}",
            "line 3",
            "float",
        ),
        (
            "entities: {\"a\": {\"position\": (x: 1.0)}}",
            "line 2",
            "`y`",
        ),
        (
            "entities: {\"a\": {\"speed\": (1)}}",
            "line 2, column 18",
            "no type has the id \"speed\"",
        ),
        (
            "entities: {\"a\": {\"plan\": Follow(\"b\")}}",
            "line 2, column 34",
            "no entity is labelled \"b\"",
        ),
        (
            "entities: {\"a\": {}, \"a\": {}}",
            "line 2, column 21",
            "two entities",
        ),
        (
            "entities: {\"a\": {\"mark\": (), \"mark\": ()}}",
            "line 2",
            "twice",
        ),
        (
            "entities: {\"a\": {\"name\": (\"x\")}, \"b\": {\"name\": (\"x\")}}",
            "line 2, column 48",
            "unique",
        ),
        (
            "entities: {\"a\": {\"likes\": (1)}}",
            "line 2, column 18",
            "under `links`",
        ),
        ("entities: {a: {}}", "line 2", "double quotes"),
        ("entities: {\"a\": {} \"b\": {}}", "line 2", "comma"),
        ("entites: {}", "line 2, column 1", "entites"),
        (
            "resources: {\"fate\": (1), \"fate\": (2)}",
            "line 2, column 26",
            "twice",
        ),
        (
            "entities: {\"a\": {}}, links: {\"likes\": [(\"a\", (1), \"b\")]}",
            "line 2, column 51",
            "labelled \"b\"",
        ),
        (
            "entities: {\"a\": {}}, links: {\"ecs.child_of\": [(\"a\", (), \"a\")]}",
            "line 2, column 53",
            "cycle",
        ),
        (
            "entities: {\"a\": {}}, links: {\"team\": [(\"a\", (1), \"a\")]}",
            "line 2, column 30",
            "not a relation",
        ),
        (
            "layout: [(kind: 0, generations: [1])]",
            "block 0",
            "64 generations",
        ),
        (
            "layout: [], progress: [(key: \"k\", slots: [(4000000000, 1)])]",
            "\"k\"",
            "outside",
        ),
    ];
    for (body, place, cause) in cases {
        assert_mentions(refusal(format!("(format: 1,\n{body})")), &[place, cause]);
    }
    assert_mentions(refusal("(format: 4, worlds: [])"), &["format 4", "newer"]);
    assert_mentions(
        refusal(b"(format: 1,\n  \xe9"),
        &["line 2, column 3", "UTF-8"],
    );
    assert_mentions(refusal(""), &["empty"]);
    assert_mentions(
        refusal(format!(
            "(format: 1, resources: {{\"fate\": {}",
            "[".repeat(100_000)
        )),
        &["line 1", "recursion"],
    );
}

/// Gives a changed binary save the checksum that lets it in.
fn sealed(mut save: Vec<u8>) -> Vec<u8> {
    save.truncate(save.len().saturating_sub(8));
    save.extend(xxhash_rust::xxh3::xxh3_64(&save).to_le_bytes());
    save
}

/// A binary save of one entity with a `Plan`.
fn with_plan(value: &[u8]) -> Vec<u8> {
    let len = [
        value.len() as u8 | 0x80,
        (value.len() >> 7) as u8 | 0x80,
        (value.len() >> 14) as u8,
    ];
    sealed(
        [
            b"\x89ECS\x01\0\0\0\0\x01\0\0\x01\x04plan\x01\0\x01\0\x01",
            &len[..],
            value,
            &[0; 9],
        ]
        .concat(),
    )
}

#[test]
fn a_hostile_value_is_stopped_by_the_limits() {
    assert_eq!(
        loaded(with_plan(&[0])).aspect::<Inc<&Plan>>().iter().next(),
        Some(&Plan::Rest)
    );
    assert_mentions(
        refusal(with_plan(&[2, 1].repeat(100_000))),
        &["byte 26", "nested more than 128"],
    );
    assert_mentions(
        refusal(with_plan(&[2, 0xff, 0xff, 0xff, 0xff, 0x0f])),
        &["ends early"],
    );
    assert_mentions(refusal(with_plan(&[0, 0])), &["1 bytes are left over"]);

    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    #[meta(id = "plan")]
    struct Weightless(Vec<()>);

    let mut world = World::new();
    world.register::<Weightless>().unwrap();
    let error = world
        .load(
            with_plan(&[0xff, 0xff, 0xff, 0xff, 0x0f]),
            &LoadOptions::replace(),
        )
        .unwrap_err();
    assert_mentions(error, &["far longer than its data"]);
}

#[test]
fn every_prefix_and_every_flipped_bit_of_a_binary_save_is_refused() {
    let mut world = Game::after(3).world;
    let save = world.save(&SaveOptions::binary()).unwrap();
    for at in 0..save.len() {
        let mut flipped = save.clone();
        flipped[at] ^= 1 << (at % 8);
        for bad in [&save[..at], &flipped, &sealed(save[..at].to_vec())] {
            assert_eq!(
                world.load(bad, &LoadOptions::replace()).unwrap_err().kind(),
                ErrorKind::BadSave
            );
        }
    }
    assert!(world.save(&SaveOptions::binary()).unwrap() == save);
    assert_mentions(
        refusal([&save[..4], &[4], &save[5..]].concat()),
        &["byte 4", "format 4", "newer"],
    );
}

proptest! {
    #![proptest_config(common::seeded(600))]

    #[test]
    fn a_changed_save_gives_an_error_or_a_world_that_works(
        is_text: bool,
        format in 1..=3,
        replaces: bool,
        edits in prop::collection::vec((any::<usize>(), 0..3_usize, prop::collection::vec(any::<u8>(), 0..2)), 1..3),
    ) {
        let name = format!("v{format}-world.{}", if is_text { "ron" } else { "bin" });
        let mut save = std::fs::read(fixtures::fixture(&name)).unwrap();
        for (at, removed, added) in edits {
            let at = at % (save.len() - removed);
            let added = added.into_iter().map(|byte| if is_text { b"0123456789,v()-"[byte as usize % 15] } else { byte });
            save.splice(at..at + removed, added);
        }
        let mut game = Game::after(1);
        game.world.clear_pool::<Name>();
        let before = game.world.checksum().unwrap();
        let options = if replaces { LoadOptions::replace() } else { LoadOptions::additive() };
        if game.world.load(if is_text { save } else { sealed(save) }, &options).is_err() {
            prop_assert_eq!(game.world.checksum().unwrap(), before);
        } else if game.world.resource::<Fate>().is_some() && !game.suspects_a_rename() {
            let mut twin = Game::on(loaded(game.world.save(&SaveOptions::binary()).unwrap()));
            prop_assert_eq!(twin.play(2), game.play(2));
        }
    }
}
