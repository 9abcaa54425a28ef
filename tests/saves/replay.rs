use proptest::prelude::*;

use crate::*;

proptest! {
    #![proptest_config(common::seeded(24))]

    #[test]
    fn a_restored_run_equals_an_uninterrupted_one(seed: u64, detours in prop::collection::vec((0..8_usize, 0..8_usize), 1..6)) {
        let (mut straight, mut game, mut snapshot) = (Game::new(seed), Game::new(seed), ecs::Snapshot::new());
        for (frames, wrong_frames) in detours {
            game.world.snapshot_into(&mut snapshot).unwrap();
            game.world.resource_mut::<Fate>().unwrap().0 ^= 1;
            game.play(wrong_frames);
            game.world.shrink_to_fit();
            game.world.restore(&snapshot).unwrap();
            prop_assert_eq!(game.play(frames), straight.play(frames));
        }
        let mut elsewhere = World::new();
        elsewhere.restore(&game.world.snapshot().unwrap()).unwrap();
        prop_assert!(elsewhere.save(&SaveOptions::binary()).is_ok());
prop_assert_eq!(Game::on(elsewhere).play(10), straight.play(10));
    }

    #[test]
    fn a_loaded_run_equals_an_uninterrupted_one(seed: u64, stretches in prop::collection::vec((0..10_usize, 0..2_usize, any::<bool>()), 1..5)) {
        let (mut straight, mut game) = (Game::new(seed), Game::new(seed));
        for (frames, form, is_built_first) in stretches {
            prop_assert_eq!(game.play(frames), straight.play(frames));
            let save = game.world.save(&forms()[form]).unwrap();
            if is_built_first {
                game = Game::after(frames);
                game.world.load(&save, &LoadOptions::replace()).unwrap();
            } else {
                game = Game::on(loaded(&save));
            }
            prop_assert!(game.world.save(&forms()[form]).unwrap() == save);
        }
        prop_assert_eq!(game.play(10), straight.play(10));
    }
}
