//! Running a fixed step an exact number of times.

use std::time::Duration;

use ecs::{FixedSteps, IntoSystem, PostRun};

use super::*;

const STEP: Duration = Duration::from_millis(10);

#[derive(Component, Clone, Debug, PartialEq)]
enum Screen {
    Playing,
    Over,
}

/// A fixed step named "sim", whose clock fails unless it is lent.
fn sim<M>(systems: impl IntoSystem<M>) -> SystemConfig {
    let group = SystemGroup::new("sim").add_system(systems);
    group.fixed_step(STEP, 2, |elapsed: LentRef<Duration>| *elapsed)
}

fn game_of<M>(systems: impl IntoSystem<M>) -> Game {
    let builder = Pipeline::builder().add_state(Screen::Playing);
    Game::new(builder.init_resource(Health(0)).add_system(systems))
}

impl Game {
    fn steps(&mut self, steps: u32) -> Result<u32, ecs::Error> {
        self.pipeline.run_steps("sim", steps, &mut self.world)
    }

    fn run_for(&mut self, elapsed: Duration) {
        let mut lending = self.pipeline.lend_ref(&elapsed);
        lending.run(&mut self.world).unwrap();
    }

    fn ticks(&self) -> i32 {
        self.world.resource::<Health>().unwrap().0
    }
}

fn tick(mut ticks: ResMut<Health>) {
    ticks.0 += 1;
}

fn end_at_two(ticks: Res<Health>, mut screen: ResMut<State<Screen>>) {
    if ticks.0 == 2 {
        screen.set(Screen::Over);
    }
}

#[test]
fn only_the_group_runs_with_no_clock_and_no_cap() {
    let group = sim((says("a"), says("post").on::<PostRun>(), says("b").every(2)));
    let mut game = game_of((group.disabled(), says("outside")));
    assert_eq!(game.steps(0).unwrap(), 0);
    assert_eq!(game.steps(3).unwrap(), 3);
    assert_eq!(game.said(), "a post a b post a post");
}

#[test]
fn the_time_that_is_left_over_stays() {
    let check = |steps: FixedSteps| assert_eq!(steps.fraction("sim").unwrap(), 0.5);
    let mut game = game_of(sim((tick, check)));
    game.run_for(STEP / 2);
    game.steps(1000).unwrap();
    assert_eq!(game.world.step_fraction("sim").unwrap(), 0.5);
    game.run_for(STEP);
    assert_eq!(game.ticks(), 1001);
}

#[test]
fn a_state_changes_between_two_steps() {
    let mut game = game_of((
        sim((tick, end_at_two, says("step"))),
        says("start").on_enter(Screen::Playing),
        says("over").on_enter(Screen::Over),
    ));
    assert_eq!(game.steps(3).unwrap(), 3);
    assert_eq!(game.said(), "start step step over step");
    assert_eq!(game.world.step_fraction("sim").unwrap(), 0.0);
}

#[test]
fn the_steps_end_with_the_state_or_a_condition() {
    let group = || sim((tick, end_at_two));
    let outer = SystemGroup::new("play").add_system(group());
    for systems in [
        group().in_state(Screen::Playing),
        outer.in_state(Screen::Playing),
        group().run_if(|ticks: Res<Health>| ticks.0 < 2),
    ] {
        let mut game = game_of(systems);
        assert_eq!((game.steps(9).unwrap(), game.ticks()), (2, 2));
        assert_eq!(game.steps(9).unwrap(), 0);
    }
}

#[test]
fn steps_give_the_world_of_frames_with_one_step_and_roll_back() {
    fn churn(ticks: Res<Health>, mut all: Inc<&mut Position>, mut commands: Commands) {
        for entity in all.entities() {
            if all[entity].0 + 3 < ticks.0 {
                all.remove(entity);
            }
        }
        let entity = commands.spawn(());
        commands.insert(entity, Position(ticks.0));
    }
    let entities = |game: &mut Game| {
        let positions = game.world.aspect::<Inc<&Position>>().entities();
        let handles: Vec<Entity> = positions.into_iter().collect();
        (handles, game.world.len(), game.ticks())
    };
    let new_game = || game_of(sim((tick, churn, end_at_two, tick.every(3))));

    let mut clocked = new_game();
    (0..20).for_each(|_| clocked.run_for(STEP));
    let mut counted = new_game();
    counted.steps(2).unwrap();
    let snapshot = counted.world.snapshot().unwrap();
    counted.steps(18).unwrap();
    assert_eq!(entities(&mut counted), entities(&mut clocked));

    counted.world.restore(&snapshot).unwrap();
    (0..18).for_each(|_| assert_eq!(counted.steps(1).unwrap(), 1));
    assert_eq!(entities(&mut counted), entities(&mut clocked));
}

#[test]
fn steps_age_events_only_for_the_readers_in_the_group() {
    #[derive(Component)]
    #[component(event_lifetime = 2)]
    struct Ping;

    fn reader(word: &'static str) -> SystemConfig {
        let read = move |pings: EventReader<Ping>, mut said: ResMut<Said>| {
            if !pings.is_empty() {
                said.0.push(word);
            }
        };
        read.named(word)
    }

    let inside = (reader("soon").every(2), reader("late").every(5));
    let mut game = game_of((sim(inside), reader("outside")));
    game.world.send(Ping);
    game.steps(5).unwrap();
    game.run_for(Duration::ZERO);
    assert_eq!(game.said(), "soon outside");
}

#[test]
fn events_without_a_reader_do_not_pile_up() {
    let mut game = game_of(sim(|mut out: EventWriter<Position>| out.send(Position(0))));
    game.steps(100).unwrap();
    assert!(game.world.events::<Position>().len() < 10);
}

#[test]
fn a_system_can_be_stepped_with_lent_values_in_any_process() {
    let count = |mut count: Lent<u32>| *count += 1;
    let system = count.named("sim").on::<Draw>();
    let mut game = game_of(system.fixed_step(STEP, 1, || STEP));
    let mut count = 0_u32;
    let mut lending = game.pipeline.lend(&mut count);
    lending.run_steps("sim", 4, &mut game.world).unwrap();
    drop(lending);
    assert_eq!(count, 4);
}

#[test]
fn a_failure_or_a_break_ends_the_steps() {
    let fail = |ticks: Res<Health>| if ticks.0 == 2 { Err("no") } else { Ok(()) };
    let mut game = game_of(sim((tick, fail)));
    assert!(game.steps(5).is_err());
    assert_eq!((game.steps(5).unwrap(), game.ticks()), (5, 7));

    let mut game = game_of(sim((|mut control: Control| control.request_break(), tick)));
    assert_eq!((game.steps(5).unwrap(), game.ticks()), (1, 1));
    assert!(game.pipeline.is_paused());
    assert_eq!(game.steps(5).unwrap(), 0);
}

#[test]
fn what_has_no_steps_to_count_is_refused() {
    let refusal = |systems: SystemConfig| game_of(systems).steps(0).unwrap_err();
    let other = tick.named("other").fixed_step(STEP, 1, || STEP);
    let error = refusal(((tick,).named("sim"), other).into_system());
    assert_mentions(error, &["named `sim` has a fixed step", "`other`"]);

    let namesake = tick.named("sim").fixed_step(STEP, 1, || STEP);
    let error = refusal((sim(tick), namesake).into_system());
    assert_eq!(error.kind(), ErrorKind::Duplicate);

    let error = refusal(tick.named("sim").every(2).fixed_step(STEP, 1, || STEP));
    assert_mentions(error, &["`every`", "a group around it"]);
    let error = refusal(sim(tick.on::<ecs::Init>()));
    assert_mentions(error, &["no system takes the steps"]);
    let error = refusal(sim((tick.on::<Draw>(), tick.on::<PostRun>())));
    assert_mentions(error, &["a group for each process"]);

    let mut world = World::new();
    let builder = Pipeline::builder().add_system(sim(tick));
    let mut pipeline = builder.build(&mut world).unwrap();
    let error = pipeline.run_steps("sim", 1, &mut world).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WrongState);
}
