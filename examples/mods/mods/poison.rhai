// The hero's blade is poisoned. A monster takes one dose, and is immune once that has worn off.

const NAME = game_component("name");
const HEALTH = game_component("health");
const MONSTER = game_component("monster");

const POISONED = component("poisoned", [
    ["turns", "u8", 3],
    ["damage", "u8", 2],
    ["source", "entity"],
]);
const IMMUNE = component("immune", []);

const CALLED = NAME.field("");
const LIFE = HEALTH.field("now");
const FOE = MONSTER.field("foe");
const TURNS = POISONED.field("turns");
const DAMAGE = POISONED.field("damage");

system("infect", #{ reads: [MONSTER, NAME], excludes: [POISONED, IMMUNE], commands: true }, |row| {
    if row.get(CALLED) == "skeleton" {
        row.insert(row.entity, IMMUNE, ());
        return;
    }
    row.insert(row.entity, POISONED, #{ source: row.get(FOE) });
    print(`  The ${row.get(CALLED)} is poisoned.`);
});

// This takes no commands, so it can run at the same time as `loot.age`.
system("hurt", #{ writes: [HEALTH, POISONED], order: 10 }, |row| {
    let left = row.get(LIFE) - row.get(DAMAGE);
    row.set(LIFE, max(left, 0));
    row.set(TURNS, row.get(TURNS) - 1);
});

system("wear_off", #{ reads: [POISONED, NAME], commands: true, order: 20 }, |row| {
    if row.get(TURNS) == 0 {
        row.remove(row.entity, POISONED);
        row.insert(row.entity, IMMUNE, ());
        print(`  The ${row.get(CALLED)} gets over the poison.`);
    }
});
