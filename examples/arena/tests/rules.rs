//! The game, played without a window.

use arena::components::*;
use arena::waves::Wave;
use arena::{Aim, Input, Rules, Session};
use ecs::prelude::*;
use macroquad::math::{Vec2, vec2};

const FIRING: Input = Input {
    heading: Vec2::ZERO,
    fire: Some(Aim::Nearest),
};

fn session() -> Session {
    Session::new(Rules::default(), 7, Pipeline::builder()).unwrap()
}

fn play(session: &mut Session, ticks: u32, input: Input) -> u64 {
    (0..ticks).for_each(|_| session.tick(&input).unwrap());
    session.world.checksum().unwrap()
}

fn play_until(session: &mut Session, input: Input, is_done: impl Fn(&Session) -> bool) {
    assert!((0..20_000).any(|_| session.tick(&input).is_ok() && is_done(session)));
}

fn wave(session: &Session) -> u32 {
    session.world.resource::<Wave>().unwrap().number
}

fn count<T: Component>(session: &Session) -> usize {
    session.world.aspect_ref::<Inc<&T>>().count()
}

#[test]
fn clearing_a_wave_scores_each_enemy_once_and_earns_a_turret() {
    let mut session = session();
    play_until(&mut session, FIRING, |session| wave(session) == 2);
    assert_eq!(session.world.resource::<Score>().unwrap().0, 5 * 10 + 15);
    assert_eq!(
        (count::<Enemy>(&session), count::<Turret>(&session)),
        (11, 1)
    );
    let player = session.world.aspect::<Inc<&Player>>().single().unwrap();
    let turret = session
        .world
        .links::<ChildOf>()
        .children(player)
        .next()
        .unwrap();
    let [centre, place] =
        [player, turret].map(|entity| session.world.get::<Position>(entity).unwrap().0);
    assert!((centre.distance(place) - 38.0).abs() < 0.01);
}

#[test]
fn the_player_stays_in_the_arena() {
    let mut session = session();
    play(
        &mut session,
        130,
        Input {
            heading: vec2(0.0, -1.0),
            fire: None,
        },
    );
    let players = session.world.aspect::<(Inc<&Position>, Inc<&Player>)>();
    assert!(
        players
            .0
            .iter()
            .map(|position| position.0)
            .eq([vec2(480.0, 0.0)])
    );
}

#[test]
fn death_takes_the_turrets_and_can_be_undone() {
    let mut session = session();
    play_until(&mut session, FIRING, |session| wave(session) == 3);
    play_until(&mut session, Input::default(), Session::is_over);
    play(&mut session, 1000, Input::default());
    assert_eq!(
        (count::<Turret>(&session), count::<Spark>(&session)),
        (0, 0)
    );
    session.rewind().unwrap();
    assert!(!session.is_over() && count::<Turret>(&session) >= 2);
    session.restart().unwrap();
    assert_eq!(
        play(&mut session, 300, FIRING),
        play(&mut self::session(), 300, FIRING)
    );
}

#[test]
fn a_rewound_mistake_leaves_no_trace() {
    let mut session = session();
    play(&mut session, 300, FIRING);
    play(
        &mut session,
        200,
        Input {
            heading: Vec2::ONE,
            fire: None,
        },
    );
    (0..200).for_each(|_| session.rewind().unwrap());
    assert_eq!(
        play(&mut session, 600, FIRING),
        play(&mut self::session(), 900, FIRING)
    );
}

#[test]
fn a_loaded_game_goes_on_as_the_saved_one_does() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("arena.save");
    let (mut saved, mut loaded) = (session(), session());
    play_until(&mut saved, FIRING, |session| {
        wave(session) == 3 && count::<Spark>(session) > 0
    });
    saved.save(&path).unwrap();
    loaded.load(&path).unwrap();
    assert_eq!(
        play(&mut loaded, 600, FIRING),
        play(&mut saved, 600, FIRING)
    );
}
