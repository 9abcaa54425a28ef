//! A game with mods, as the tests use it.

use ecs::prelude::*;
use ecs::{Holder, LoadOptions, Loaded, PipelineBuilder, SaveOptions};
use mods::game::new_game;
use mods::{Mistake, Mods};

pub const POISON: &str = include_str!("../../mods/poison.rhai");
pub const LOOT: &str = include_str!("../../mods/loot.rhai");
pub const BOTH: &[(&str, &str)] = &[("loot.rhai", LOOT), ("poison.rhai", POISON)];

pub struct Game {
    pub world: World,
    pub pipeline: Pipeline,
    pub mods: Mods,
}

impl Game {
    pub fn new(scripts: &[(&str, &str)]) -> Self {
        Self::built_by(Pipeline::builder().parallel(), scripts)
    }

    pub fn built_by(builder: PipelineBuilder, scripts: &[(&str, &str)]) -> Self {
        let (mut world, mut pipeline) = new_game(builder).unwrap();
        let mods = Mods::new(&mut world, &mut pipeline).unwrap();
        let mut game = Self {
            world,
            pipeline,
            mods,
        };
        for (file, text) in scripts {
            game.load(file, text).unwrap();
        }
        game
    }

    pub fn load(&mut self, file: &str, text: &str) -> Result<(), Mistake> {
        self.mods
            .load(file.as_ref(), text, &mut self.world, &mut self.pipeline)
    }

    /// Runs some frames, and returns the mistakes that were reported.
    pub fn try_play(&mut self, frames: u32) -> Vec<Mistake> {
        for _ in 0..frames {
            self.pipeline.run(&mut self.world).unwrap();
        }
        self.mods.mistakes()
    }

    pub fn play(&mut self, frames: u32) {
        let mistakes = self.try_play(frames);
        assert!(mistakes.is_empty(), "{mistakes:?}");
    }

    pub fn checksum(&mut self) -> u64 {
        self.world.checksum().unwrap()
    }

    pub fn save(&mut self) -> Vec<u8> {
        self.world.save(&SaveOptions::binary()).unwrap()
    }

    pub fn open(&mut self, save: &[u8]) -> Loaded {
        self.world.load(save, &LoadOptions::replace()).unwrap()
    }

    /// Every value of a type, as text.
    pub fn values(&self, id: &str) -> Vec<String> {
        let id = self.world.component_with_id(id).unwrap();
        let text = |holder: Holder| self.world.get_by_id(holder, id).unwrap().to_text().unwrap();
        self.world.holders_of(id).into_iter().map(text).collect()
    }
}

/// Changes a part of a script that must be there.
pub fn edited(script: &str, old: &str, new: &str) -> String {
    assert!(script.contains(old), "the script lacks {old}");
    script.replace(old, new)
}

/// The poison mod without the field `damage`, and with the new field `kind`.
pub fn changed_poison() -> String {
    let script = edited(
        POISON,
        r#"["damage", "u8", 2]"#,
        r#"["kind", "text", "venom"]"#,
    );
    let script = edited(&script, r#"const DAMAGE = POISONED.field("damage");"#, "");
    edited(&script, "row.get(DAMAGE)", "1")
}
