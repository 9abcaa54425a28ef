//! A mod is replaced while the game runs.

use std::fs;
use std::path::Path;

use mods::Folder;

use crate::harness::{BOTH, Game, POISON, changed_poison, edited};

#[test]
fn a_reload_keeps_values_and_runs_the_new_systems() {
    let mut game = Game::new(BOTH);
    game.play(1);
    assert_eq!(game.values("health"), ["(now: 100)", "(now: 9)"]);

    game.load("poison.rhai", &changed_poison()).unwrap();
    assert_eq!(
        game.values("poison.poisoned"),
        [r#"(turns: 2, kind: "venom", source: "0v0")"#]
    );
    game.play(1);
    assert_eq!(game.values("health"), ["(now: 100)", "(now: 7)"]);
}

#[test]
fn a_refused_reload_changes_nothing() {
    // Each of these also drops a field, which would show if a part of it were taken in.
    let changed = changed_poison();
    let refused = [
        (format!("{changed} let = ;"), "let = ;"),
        (format!("{changed} POISONED.field(\"tuns\");"), "tuns"),
        (
            edited(&changed, r#""source", "entity""#, r#""source", "text""#),
            "const POISONED",
        ),
        (
            edited(&changed, "order: 10", "excludes: [HEALTH]"),
            "system(\"hurt\"",
        ),
    ];
    let mut untouched = Game::new(BOTH);
    let mut game = Game::new(BOTH);
    untouched.play(1);
    game.play(1);
    for (script, culprit) in refused {
        let mistake = game.load("poison.rhai", &script).unwrap_err();
        let line = script.lines().nth(mistake.line - 1).unwrap();
        assert!(line.contains(culprit), "{mistake}");
        assert_eq!(game.save(), untouched.save(), "{mistake}");
    }
    untouched.play(12);
    game.play(12);
    assert_eq!(game.checksum(), untouched.checksum());
}

#[test]
fn a_rollback_across_a_reload_keeps_the_new_version() {
    let new_version = changed_poison() + r#"resource("doses", [["count", "u8", 5]]);"#;
    let mut straight = Game::new(BOTH);
    straight.play(1);
    straight.load("poison.rhai", &new_version).unwrap();
    straight.play(2);

    let mut rolled = Game::new(BOTH);
    rolled.play(1);
    let before = rolled.world.snapshot().unwrap();
    rolled.play(1);
    rolled.load("poison.rhai", &new_version).unwrap();
    rolled.play(8);
    rolled.world.restore(&before).unwrap();
    rolled.play(2);

    assert_eq!(rolled.values("poison.doses"), ["(count: 5)"]);
    assert_eq!(rolled.checksum(), straight.checksum());
}

#[test]
fn a_folder_gives_each_change_once() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("watched_mods");
    let file = path.join("poison.rhai");
    fs::create_dir_all(&path).unwrap();
    fs::write(path.join("notes.txt"), "not a mod").unwrap();
    let mut folder = Folder::new(path);
    for text in [POISON, "// Emptied."] {
        fs::write(&file, text).unwrap();
        let changes = Vec::from_iter(folder.changes().unwrap());
        assert_eq!(changes, [(file.clone(), Ok(text.to_owned()))]);
        assert!(folder.changes().unwrap().is_empty());
    }
}
