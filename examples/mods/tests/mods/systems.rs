//! What the systems of scripts can rely on.

use ecs::{Entity, Holder, Value};

use crate::harness::Game;

#[test]
fn a_script_is_not_called_for_an_entity_that_it_has_despawned() {
    // Whichever row comes first despawns both entities, so there must be no other call.
    let script = r#"
        const HEALTH = game_component("health");
        const MONSTER = game_component("monster");
        const NOTES = resource("notes", [["calls", "u8"], ["doomed", "list of entity"]]);
        const CALLS = NOTES.field("calls");
        const DOOMED = NOTES.field("doomed");
        system("list", #{ reads: [HEALTH], writes: [NOTES] }, |row| {
            row.set(DOOMED, row.get(DOOMED) + [row.entity]);
        });
        system("slay", #{ reads: [HEALTH], writes: [NOTES], commands: true }, |row| {
            row.set(CALLS, row.get(CALLS) + 1);
            for entity in row.get(DOOMED) {
                row.insert(entity, HEALTH, #{ now: 1 });
                row.despawn(entity);
                row.insert(entity, HEALTH, #{ now: 2 });
                row.remove(entity, MONSTER);
            }
        });
    "#;
    let mut game = Game::new(&[("test.rhai", script)]);
    game.play(3);
    let notes = game.world.component_with_id("test.notes").unwrap();
    let field = |path: &str| game.world.field(Holder::World, notes, path).unwrap();
    assert_eq!(field("doomed").to::<Vec<Entity>>().unwrap().len(), 2);
    assert_eq!(field("calls"), Value::from(1));
    assert!(game.world.is_empty());
}

#[test]
fn fields_keep_the_order_in_which_they_were_written() {
    let script =
        r#"resource("all", [["z", "bool"], ["a", "optional i64", 4], ["m", "f64", 0.5]]);"#;
    let mut game = Game::new(&[("test.rhai", script)]);
    game.play(1);
    assert_eq!(game.values("test.all"), ["(z: false, a: Some(4), m: 0.5)"]);
}
