//! "Who wrote this?", against a record that the real writers keep.

use std::sync::{Arc, Mutex};

use ecs::prelude::*;
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::common::{assert_mentions, seeded};
use crate::game::{Game, Sprite};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Small(u32);

/// Only its last element changes, which is far past what the page shows.
#[derive(Component, Clone, Debug)]
struct Large(String, u32);

/// A hook gives it the number of each new `Small`.
#[derive(Component, Clone, Debug)]
struct Echo(#[allow(dead_code)] u32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Score(u32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Level(u32);

const TYPES: [&str; 5] = ["Small", "Large", "Echo", "Score", "State<Level>"];
const OUTSIDE: &str = "outside";

/// The type and the author of each write.
type Writes = Vec<(&'static str, String)>;

/// The latest number that was written, and the writes of the present frame.
#[derive(Clone, Default)]
struct Record(Arc<Mutex<(u32, Writes)>>);

impl Record {
    /// Notes a write, and returns a number that no value has had.
    fn write(&self, name: &'static str, author: &str) -> u32 {
        let (last, writes) = &mut *self.0.lock().unwrap();
        writes.push((name, author.to_owned()));
        *last += 1;
        *last
    }

    fn writes(&self) -> Writes {
        self.0.lock().unwrap().1.clone()
    }
}

#[derive(Clone, Copy, Debug)]
enum Deed {
    WriteSmall,
    WriteLarge,
    WriteScore,
    SetState,
    InsertSmall,
    /// It may write everything, and changes nothing.
    Idle,
    /// It writes, and then fails.
    Fail,
}

fn add_system(
    builder: ecs::PipelineBuilder,
    name: String,
    deed: Deed,
    turns: u32,
    hero: Entity,
    record: Record,
) -> ecs::PipelineBuilder {
    let own = name.clone();
    macro_rules! add {
        ($system:expr) => {
            builder.add_system($system.named(&name).every(turns))
        };
    }
    match deed {
        Deed::WriteSmall => add!(move |mut all: Inc<&mut Small>| {
            all.for_each(|small| small.0 = record.write("Small", &own));
        }),
        Deed::WriteLarge => add!(move |mut all: Inc<&mut Large>| {
            all.for_each(|large| large.1 = record.write("Large", &own));
        }),
        Deed::WriteScore => {
            add!(move |mut score: ResMut<Score>| score.0 = record.write("Score", &own))
        }
        Deed::SetState => add!(move |mut level: ResMut<State<Level>>| {
            level.set(Level(record.write("State<Level>", &own)));
        }),
        Deed::InsertSmall => add!(move |mut commands: Commands| {
            let author = format!("{own}, by a command, a hook or an observer");
            record.write("Echo", &author);
            commands.insert(hero, Small(record.write("Small", &author)));
        }),
        Deed::Idle => add!(
            |mut all: (Inc<&mut Small>, Inc<&mut Large>), _: ResMut<Score>| {
                all.for_each(|(small, large)| large.0.reserve(usize::from(small.0 == 0)));
            }
        ),
        Deed::Fail => add!(move |mut score: ResMut<Score>| {
            score.0 = record.write("Score", &own);
            Err(ecs::Error::other("it has failed"))
        }),
    }
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Step(&'static str),
    Edit,
    WriteFromOutside,
    LookBack,
}

struct Inspected {
    game: Game,
    hero: Entity,
    keys: [Value; 5],
    record: Record,
    /// The moment before the present one, and its writes, if it is of the same frame.
    earlier: Option<(Value, Writes)>,
}

impl Inspected {
    fn new(systems: &[(Deed, u32)]) -> Self {
        let record = Record::default();
        let mut world = World::new();
        let hero = world.spawn((Small(0), Large("x".repeat(21_000), 0), Echo(0)));
        world.on_replace::<Small>(|entity, _, new, commands| commands.insert(entity, Echo(new.0)));
        let mut builder = Pipeline::builder()
            .parallel()
            .init_resource(Score(0))
            .add_state(Level(0));
        for (number, &(deed, turns)) in systems.iter().enumerate() {
            builder = add_system(
                builder,
                format!("system {number}"),
                deed,
                turns,
                hero,
                record.clone(),
            );
        }
        let mut game = Game::with(world, builder);
        Self {
            keys: TYPES.map(|name| game.key(name)),
            game,
            hero,
            record,
            earlier: None,
        }
    }

    fn act(&mut self, action: Action) {
        let Self {
            game, hero, record, ..
        } = self;
        match action {
            Action::Step(by) => {
                let now = game.time()["now"].take();
                game.ask(json!({"ask": "advance", "by": by})).unwrap();
                self.earlier = now["step"].is_u64().then(|| (now, record.writes()));
                if self.earlier.is_none() {
                    record.0.lock().unwrap().1.clear();
                    if game
                        .world
                        .resource::<State<Level>>()
                        .unwrap()
                        .next()
                        .is_some()
                    {
                        record.write("State<Level>", "The change of state");
                    }
                }
                _ = game.pipeline.run(&mut game.world);
            }
            Action::Edit => {
                record.write("Echo", "Your edit");
                let text = record.write("Small", "Your edit").to_string();
                game.edit(*hero, &self.keys[0], &[], &text).unwrap();
            }
            Action::WriteFromOutside => {
                game.world
                    .insert_resource(Score(record.write("Score", OUTSIDE)));
            }
            Action::LookBack => {
                if let Some((moment, writes)) = self.earlier.clone() {
                    let present = game.time()["now"].take();
                    self.game.scrub(moment);
                    // What was written from outside after that moment's snapshot is not in it.
                    self.check(&writes, &TYPES[..3]);
                    self.game.scrub(present);
                }
            }
        }
        self.check(&self.record.writes(), &TYPES);
    }

    fn check(&mut self, writes: &[(&str, String)], types: &[&str]) {
        let entity = |at| (at < 3).then_some(self.hero);
        let ask = |at: usize| json!({"ask": "writers", "entity": entity(at), "key": self.keys[at]});
        let asks = json!({"ask": "together", "asks": Vec::from_iter((0..types.len()).map(ask))});
        let replies = loop {
            let replies = self.game.ask(asks.clone()).unwrap();
            if !replies.to_string().contains("searching") {
                break replies;
            }
        };
        for (at, name) in types.iter().enumerate() {
            let changes = replies[at]["answer"]["changes"].as_array();
            let changes = changes.unwrap_or_else(|| panic!("{}", replies[at])).iter();
            let said = changes.map(|change| match change["author"].as_str().unwrap() {
                "Code outside the systems" | "The game, during the pause" => OUTSIDE,
                author => author,
            });
            let real = writes
                .iter()
                .filter(|(own, _)| own == name)
                .map(|(_, author)| author.as_str());
            // Writes from outside that follow each other are one turn.
            let [said, real] = [Vec::from_iter(said), Vec::from_iter(real)].map(|mut authors| {
                authors.dedup_by(|later, earlier| *later == OUTSIDE && *earlier == OUTSIDE);
                authors
            });
            assert_eq!(said, real, "{name}");
        }
    }
}

fn deeds() -> impl Strategy<Value = Deed> {
    use Deed::*;
    prop::sample::select(
        &[
            WriteSmall,
            WriteLarge,
            WriteScore,
            SetState,
            InsertSmall,
            Idle,
            Fail,
        ][..],
    )
}

fn actions() -> impl Strategy<Value = Action> {
    use Action::*;
    prop::sample::select(
        &[
            Step("frame"),
            Step("system"),
            Step("system"),
            Edit,
            WriteFromOutside,
            LookBack,
        ][..],
    )
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_writers_that_are_named_are_the_real_ones(
        systems in prop::collection::vec((deeds(), 1..3_u32), 1..7),
        actions in prop::collection::vec(actions(), 4..10),
    ) {
        let mut inspected = Inspected::new(&systems);
        inspected.act(Action::Step("frame"));
        actions.into_iter().for_each(|action| inspected.act(action));
    }
}

#[test]
fn a_value_that_no_snapshot_has_is_traced_once_it_is_watched() {
    #[derive(Component, Debug)]
    #[component(transient)]
    struct Fade(u8);
    #[derive(Component, Debug)]
    struct Unclonable(u8);
    fn fade(mut all: (Inc<&mut Fade>, Opt<&mut Unclonable>)) {
        all.for_each(|(fade, other)| {
            fade.0 += 1;
            other.into_iter().for_each(|other| other.0 += 1);
        });
    }

    for (name, cause) in [("Fade", "transient"), ("Unclonable", "Clone")] {
        let mut game = Game::with(World::new(), Pipeline::builder().add_system(fade));
        let entity = game.world.spawn((Fade(0), Unclonable(0)));
        let place = json!({"ask": "writers", "entity": entity, "key": game.key(name)});
        game.step("frame");
        let answer = game.ask_fully(place.clone());
        assert_mentions(&answer["unknown"], &[cause]);
        assert_eq!(answer["possible"], json!(["fade"]));

        game.ask(json!({"ask": "advance", "by": "frame", "watched": place}))
            .unwrap();
        game.frame();
        assert_eq!(game.ask_fully(place)["changes"][0]["author"], "fade");
    }
}

#[test]
fn a_state_that_cannot_be_compared_is_not_said_to_be_unchanged() {
    #[derive(Component, Clone, PartialEq)]
    struct Mode(u8);

    let change = |mut mode: ResMut<State<Mode>>| mode.set(Mode(1));
    let mut game = Game::with(
        World::new(),
        Pipeline::builder().add_state(Mode(0)).add_system(change),
    );
    game.step("frame");
    let key = game.key("State<Mode>");
    let answer = game.ask_fully(json!({"ask": "writers", "key": key}));
    assert_mentions(&answer["unknown"], &["Debug"]);
}

#[test]
fn the_present_value_of_a_transient_is_not_taken_for_that_of_an_earlier_step() {
    let fade = |mut all: Inc<&mut Sprite>| all.for_each(|sprite| sprite.0 += 1);
    let mut game = Game::with(
        World::new(),
        Pipeline::builder().add_systems((|| {}, fade, || {})),
    );
    let entity = game.world.spawn((Small(0), Sprite(0)));
    let place = json!({"ask": "writers", "entity": entity, "key": game.key("Sprite")});
    for _ in 0..2 {
        game.ask(json!({"ask": "advance", "by": "system", "watched": place}))
            .unwrap();
        game.frame();
    }
    game.scrub(json!({"frame": 1, "step": 0}));
    assert_eq!(game.ask_fully(place)["changes"], json!([]));
}

#[test]
fn a_huge_value_is_said_to_be_too_large_to_compare() {
    let mut game = Game::with(World::new(), Pipeline::builder());
    game.world.insert_resource(Large("x".repeat(3 << 20), 0));
    game.step("frame");
    let key = game.key("Large");
    let answer = game.ask_fully(json!({"ask": "writers", "key": key}));
    assert_mentions(&answer["unknown"], &["too large"]);
    assert_eq!(answer["can_run_again"], false);
}
