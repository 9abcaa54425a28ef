//! The manual. It holds no code, and exists only in the documentation.
//!
//! Begin with [`first_game`]. Then read [`world`], [`aspects`] and [`pipeline`], and the rest as you need them.

macro_rules! pages {
    ($($name:ident: $path:tt,)*) => {$(
        #[doc = aspect_ecs_derive::manual_page!($path)]
        pub mod $name {}
    )*};
}

pages! {
    first_game: "guide/first-game.md",
    world: "guide/world.md",
    aspects: "guide/aspects.md",
    pipeline: "guide/pipeline.md",
    composing: "guide/composing.md",
    reacting: "guide/reacting.md",
    relations: "guide/relations.md",
    prefabs: "guide/prefabs.md",
    rollback: "guide/rollback.md",
    saves: "guide/saves.md",
    scripting: "guide/scripting.md",
    online: "guide/online.md",
    debugging: "guide/debugging.md",
    recipes: "guide/recipes.md",
    glossary: "guide/glossary.md",
    attributes: "attributes.md",
    coming_from: "coming-from.md",
    performance: "performance.md",
    design: "design.md",
    safety: "safety.md",
    save_format: "save-format.md",
    wire_format: "wire-format.md",
}
