//! Saves open with other mods than those that wrote them.

use crate::harness::{BOTH, Game, LOOT, changed_poison};

#[test]
fn a_save_loses_nothing_while_its_mods_are_missing() {
    let mut original = Game::new(BOTH);
    original.play(19);
    assert_eq!(original.values("loot.bag").len(), 2);

    let mut without = Game::new(&[BOTH[1]]);
    let loaded = without.open(&original.save());
    let undefined = Vec::from_iter(loaded.undefined().iter().map(|id| id.to_string()));
    assert_eq!(undefined, ["loot.bag", "loot.purse"]);

    let mut back = Game::new(BOTH);
    let loaded = back.open(&without.save());
    assert!(loaded.undefined().is_empty());
    assert_eq!(back.checksum(), original.checksum());
    back.play(6);
    original.play(6);
    assert_eq!(back.checksum(), original.checksum());
}

#[test]
fn a_save_opens_with_a_field_added_and_another_dropped() {
    let mut original = Game::new(BOTH);
    original.play(1);

    let mut changed = Game::new(&[("loot.rhai", LOOT), ("poison.rhai", &changed_poison())]);
    let loaded = changed.open(&original.save());
    assert_eq!(loaded.ignored_fields().len(), 1);
    assert!(loaded.ignored_fields()[0].contains("`damage`"));
    changed.play(1);
    assert_eq!(
        changed.values("poison.poisoned"),
        [r#"(turns: 1, kind: "venom", source: "0v0")"#]
    );
}
