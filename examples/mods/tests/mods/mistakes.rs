//! A mistake is reported once, with its file and line, and all else goes on.

use mods::Mistake;

use crate::harness::{BOTH, Game};

/// `TOP` is on line 6, and `BODY` on line 9.
const TEMPLATE: &str = r#"const HEALTH = game_component("health");
const LIFE = HEALTH.field("now");
const NAME = game_component("name");
const CALLED = NAME.field("");
const FOE = game_component("monster").field("foe");
TOP
system("test", #{ reads: [NAME], writes: [HEALTH], commands: true }, |row| {
    let life = row.get(LIFE);
    BODY
    life
});
"#;

fn script(top: &str, body: &str) -> String {
    TEMPLATE.replace("TOP", top).replace("BODY", body)
}

#[track_caller]
fn assert_names(mistake: &Mistake, line: usize, cause: &str) {
    let text = mistake.to_string();
    assert!(text.starts_with(&format!("bad.rhai:{line}: ")), "{text}");
    assert!(text.contains(cause), "{text}");
}

#[test]
fn a_mistake_at_the_top_level_refuses_the_mod() {
    let cases = [
        ("let = 1;", "Syntax error"),
        ("HEALTH.field(\"nwo\");", "`nwo`"),
        ("component(\"tag\", []).field(\"size\");", "`size`"),
        ("component(\"a\", [[\"b\", \"u8\", 256]]);", "out of range"),
        ("component(\"a\", [[\"b\", \"number\"]]);", "`number`"),
        ("game_component(\"mana\");", "no type `mana`"),
        ("game_component(\"loot.bag\");", "cannot have a dot"),
        ("game_component(\"name\");", "declared twice"),
        (
            "system(\"a\", #{ read: [] }, |row| 1);",
            "no setting `read`",
        ),
        ("system(\"a\", #{}, || 1);", "one parameter"),
        ("loop {}", "Too many operations"),
        ("eval(\"1\");", "eval"),
        ("Fn(\"f\").curry(1);", "Syntax error"),
        ("curry(Fn(\"f\"), 1);", "curry"),
        ("2.0 ** 0.5;", "**"),
    ];
    let mut game = Game::new(&[]);
    for (top, cause) in cases {
        let mistake = game.load("bad.rhai", &script(top, "")).unwrap_err();
        assert_names(&mistake, 6, cause);
    }
}

/// Plays beside a game that lacks the bad mod, to show that the game and the other mods go on undisturbed.
fn assert_reported_once(cases: &[(&str, &str)]) {
    let mut undisturbed = Game::new(BOTH);
    let mut game = Game::new(BOTH);
    for (body, cause) in cases {
        game.load("bad.rhai", &script("", body)).unwrap();
        let mistakes = game.try_play(3);
        assert_eq!(mistakes.len(), 1, "{body}: {mistakes:?}");
        assert_names(&mistakes[0], 9, cause);
        undisturbed.play(3);
        assert_eq!(game.checksum(), undisturbed.checksum(), "{body}");
    }
}

#[test]
fn a_run_time_error_is_reported_and_undoes_the_call() {
    assert_reported_once(&[
        ("life / 0;", "Division by zero"),
        (
            "row.set(LIFE, 1); row.despawn(row.entity); throw \"oops\";",
            "oops",
        ),
        ("row.get(LIVE);", "LIVE"),
        ("LIFE = 1;", "LIFE"),
        ("sleep(1000);", "sleep"),
        ("component(\"late\", []);", "component"),
    ]);
}

#[test]
fn a_value_that_does_not_fit_is_reported() {
    assert_reported_once(&[
        ("row.set(LIFE, \"full\");", "field `now`"),
        ("row.set(LIFE, 1.5);", "field `now`"),
        ("row.set(LIFE, 256);", "out of range"),
        (
            "row.insert(row.entity, HEALTH, #{ now: -1 });",
            "out of range",
        ),
        ("row.create([[HEALTH, #{ now: 1, most: 2 }]]);", "`most`"),
        ("row.despawn(0);", "despawn (Row, i64)"),
    ]);
}

#[test]
fn undeclared_access_is_reported() {
    assert_reported_once(&[
        ("row.get(FOE);", "needs `monster` in its `reads`"),
        ("row.set(CALLED, \"Bob\");", "needs `name` in its `writes`"),
    ]);

    let script = script("", "row.despawn(row.entity);").replace("commands: true", "");
    let mistakes = Game::new(&[("bad.rhai", &script)]).try_play(1);
    assert_names(&mistakes[0], 9, "needs `commands: true`");
}

#[test]
fn going_past_a_limit_is_reported() {
    assert_reported_once(&[
        ("loop {}", "Too many operations"),
        ("let text = \"x\"; loop { text += text; }", "too large"),
        ("let list = []; list.pad(1 << 40, 0);", "too large"),
        (
            "let list = [0, 0]; loop { list[0] = list; list[1] = list; }",
            "too large",
        ),
        (
            "let dive = |again| again.call(again); dive.call(dive);",
            "Stack overflow",
        ),
        (
            "let deep = []; for i in 0..200 { deep = [deep]; } row.set(LIFE, deep);",
            "inside each other",
        ),
    ]);
}
