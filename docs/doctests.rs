//! Makes every Rust block of the README and the manual a test.
#![cfg(doctest)]

macro_rules! pages {
    ($($Name:ident: $path:literal,)*) => {$(
        #[doc = include_str!($path)]
        struct $Name;
    )*};
}

pages! {
    Readme: "../README.md",
    FirstGame: "guide/first-game.md",
    Recipes: "guide/recipes.md",
    World: "guide/world.md",
    Aspects: "guide/aspects.md",
    Pipeline: "guide/pipeline.md",
    Composing: "guide/composing.md",
    Reacting: "guide/reacting.md",
    Relations: "guide/relations.md",
    Prefabs: "guide/prefabs.md",
    Rollback: "guide/rollback.md",
    Saves: "guide/saves.md",
    Scripting: "guide/scripting.md",
    Online: "guide/online.md",
    Debugging: "guide/debugging.md",
    Attributes: "attributes.md",
}
