//! Mods leave the game deterministic.

use ecs::Pipeline;

use crate::harness::{BOTH, Game, LOOT, POISON};

#[test]
fn rollbacks_and_saves_change_nothing() {
    let build = || {
        let game = Game::new(BOTH);
        Ok((game.world, game.pipeline))
    };
    ecs::check_determinism(24, build, |_, world, pipeline| pipeline.run(world)).unwrap();
}

#[test]
fn threads_change_nothing() {
    let mut serial = Game::built_by(Pipeline::builder(), BOTH);
    let mut parallel = Game::built_by(Pipeline::builder().parallel(), BOTH);
    for _ in 0..24 {
        serial.play(1);
        parallel.play(1);
        assert_eq!(serial.checksum(), parallel.checksum());
    }
    assert_eq!(parallel.values("loot.purse"), ["(coins: 10)"]);
}

#[test]
fn the_order_of_loading_does_not_decide_the_order_of_systems() {
    let names = |game: Game| {
        Vec::from_iter(
            game.pipeline
                .systems()
                .map(|system| system.name().to_owned()),
        )
    };
    let reversed = Game::new(&[("poison.rhai", POISON), ("loot.rhai", LOOT)]);
    assert_eq!(names(reversed), names(Game::new(BOTH)));
}

#[test]
fn a_script_saved_on_windows_means_the_same() {
    let clean = "resource(\"note\", [[\"text\", \"text\", `one\ntwo`]]);\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for script in [clean, &windows] {
        let mut game = Game::new(&[("test.rhai", script)]);
        game.play(1);
        assert_eq!(game.values("test.note"), [r#"(text: "one\ntwo")"#]);
    }
}
