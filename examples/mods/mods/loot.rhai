// A monster that dies drops a bag, which its foe picks up a little later.

const NAME = game_component("name");
const HEALTH = game_component("health");
const MONSTER = game_component("monster");
const CLOCK = game_resource("clock");

const BAG = component("bag", [
    ["owner", "entity"],
    ["items", "list of text"],
    ["coins", "u32"],
    ["glow", "f32", 1.0],
]);
const PURSE = resource("purse", [["coins", "u32"]]);

const CALLED = NAME.field("");
const LIFE = HEALTH.field("now");
const FOE = MONSTER.field("foe");
const FRAME = CLOCK.field("frame");
const ITEMS = BAG.field("items");
const COINS = BAG.field("coins");
const GLOW = BAG.field("glow");
const SAVINGS = PURSE.field("coins");

fn items_of(monster) {
    switch monster {
        "skeleton" => ["bone", "rusty sword"],
        _ => ["tail"],
    }
}

system("age", #{ writes: [BAG], order: 10 }, |row| {
    row.set(GLOW, row.get(GLOW) - 0.25);
});

system("drop", #{ reads: [MONSTER, HEALTH, NAME, CLOCK], commands: true, order: 30 }, |row| {
    if row.get(LIFE) > 0 {
        return;
    }
    let monster = row.get(CALLED);
    let coins = 1 + row.get(FRAME) % 5;
    let bag = #{ owner: row.get(FOE), items: items_of(monster), coins: coins };
    row.create([[BAG, bag]]);
    print(`  The ${monster} dies and drops a bag.`);
});

system("pick_up", #{ reads: [BAG], writes: [PURSE], commands: true, order: 40 }, |row| {
    if row.get(GLOW) > 0.0 {
        return;
    }
    row.set(SAVINGS, row.get(SAVINGS) + row.get(COINS));
    row.despawn(row.entity);
    print(`  The hero picks up ${row.get(ITEMS)}, and now has ${row.get(SAVINGS)} coins.`);
});
