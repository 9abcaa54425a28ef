use crate::*;

#[derive(Component, Clone)]
struct Word(&'static str);

fn repeat(words: EventReader<Word>, mut said: ResMut<Said>) {
    said.0.extend(words.iter().map(|word| word.0));
    said.0.extend((0..words.missed()).map(|_| "?"));
}

#[test]
fn each_reader_gets_each_event_once_at_its_own_rate() {
    let send = |mut words: EventWriter<Word>, mut commands: Commands| {
        commands.send(Word("b"));
        words.send(Word("a"));
    };
    let builder = Pipeline::builder()
        .add_system(repeat.every(3))
        .add_system(says("|"))
        .add_system(send)
        .add_system(repeat);
    let mut game = Game::new(builder);
    assert_eq!(
        [(); 4].map(|()| game.frame()),
        ["| a b", "| a b", "a b a b | a b", "| a b"]
    );
}

#[test]
fn a_full_queue_drops_the_oldest_and_says_so() {
    let mut game = Game::new(Pipeline::builder().add_system(repeat));
    game.world.set_event_capacity::<Word>(2);
    ["a", "b", "c", "d", "e"]
        .into_iter()
        .for_each(|word| game.world.send(Word(word)));
    assert_eq!(game.frame(), "d e ? ? ?");
    assert_eq!(game.frame(), "");
}

#[test]
fn a_system_cannot_read_and_write_one_queue_at_once() {
    let both = |_: EventReader<Word>, _: EventWriter<Word>| {};
    assert_mentions(
        build_error(Pipeline::builder().add_system(both)),
        &["events `Word`", "ParamSet"],
    );
}
